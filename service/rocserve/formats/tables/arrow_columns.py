"""Conversion from pyarrow to polars.

polars panics on Arrow types that it does not support, and a panic prints to standard error even when it is caught. So
polars only receives types that are listed here. Columns of any other type are converted through Python objects.
"""

from collections.abc import Sequence
from contextlib import suppress

import polars as pl
import pyarrow as pa
from pyarrow import types

from rocserve.formats import texts
from rocserve.formats.tables import pandas_types, series, values
from rocserve.formats.tables.columns import Column
from rocserve.formats.tables.specs import ColumnSpec
from rocserve.schemas import categories
from rocserve.schemas.categories import Categories
from rocserve.schemas.cells import CellError
from rocserve.schemas.fields import Kind

_MAX_DECIMAL_DIGITS = 38
_SMALL_DICTIONARY_BYTES = 2**12
_TEXT = (pa.string(), pa.large_string(), pa.string_view())
_SUPPORTED = (*_TEXT, pa.binary(), pa.large_binary(), pa.binary_view(), pa.null(), pa.bool_(), pa.date32(), pa.date64())
_SUPPORTED_FAMILIES = (types.is_integer, types.is_floating, types.is_time, types.is_duration)


def to_categories(spec: ColumnSpec, array: pa.Array) -> Categories | None:
    """A segment or a feature that is a small dictionary of texts, without expanding it; None for any other column."""
    dtype = array.type
    if spec.steps or not (spec.is_named and spec.is_categorical and types.is_dictionary(dtype)) or dtype.ordered:
        return None
    if dtype.value_type not in _TEXT or array.dictionary.nbytes > _SMALL_DICTIONARY_BYTES:
        return None
    indices = array.indices.cast(pa.int32()).fill_null(-1) if array.indices.null_count else array.indices
    return categories.recode(indices.to_numpy(), categories.to_categories(array.dictionary.to_pylist()))


def to_column(spec: ColumnSpec, parts: Sequence[pl.Series | Categories]) -> Column:
    """The column made of consecutive results of `to_series` or `to_categories`. Raises `CellError`."""
    if len(chunks := [part for part in parts if isinstance(part, pl.Series)]) < len(parts):
        return texts.concatenate([part if isinstance(part, Categories) else series.to_codes(part) for part in parts])
    if chunks[0].dtype == pl.Object:
        return values.to_column(spec, [cell for chunk in chunks for cell in chunk])
    if len({chunk.dtype for chunk in chunks}) > 1:
        # The chunks have different ordered dictionaries, so the column has no single order.
        chunks = [chunk.cast(pl.String) for chunk in chunks]
    return series.to_column(spec, pl.concat(chunks))


def to_series(
    spec: ColumnSpec, array: pa.Array, field: pa.Field | None = None, naive_is_utc: bool = False
) -> pl.Series:
    """A valid array as a series. `field` may name an extension type that pyarrow has not loaded."""
    if types.is_dictionary(array.type):
        dictionary = to_series(spec, array.dictionary)
        if array.type.ordered and (spec.is_categorical or not (spec.kind or dictionary.dtype.is_numeric())):
            names = texts.as_text(dictionary)
            dictionary = names.cast(pl.Enum(names.drop_nulls().unique(maintain_order=True)))
        return dictionary.gather(pl.Series(array.indices))
    extension, metadata = _extension(array.type, field)
    if isinstance(array, pa.ExtensionArray):
        array = array.storage
    with suppress(NotImplementedError):
        stored = pl.Series(array.cast(_supported_type(array.type, naive_is_utc)))
        if extension == "arrow.uuid" and stored.dtype == pl.Binary:
            return texts.as_uuids(stored)
        return pandas_types.decode(stored, extension, metadata, as_times=spec.kind is Kind.TIMES)
    try:
        return pl.Series(list(map(values.of_object, array.to_pylist())), dtype=pl.Object)
    except (ArithmeticError, LookupError, ValueError, pa.ArrowException):
        raise CellError((), "The values of this column's type cannot be read. Cast it to numbers or text.") from None


def _extension(dtype: pa.DataType, field: pa.Field | None) -> tuple[str, bytes]:
    """The name and the metadata of an extension type, or empty values."""
    if isinstance(dtype, pa.BaseExtensionType):
        return dtype.extension_name, dtype.__arrow_ext_serialize__() if isinstance(dtype, pa.ExtensionType) else b""
    metadata = {} if field is None else field.metadata or {}
    name = metadata.get(b"ARROW:extension:name", b"")
    return name.decode(errors="replace"), metadata.get(b"ARROW:extension:metadata", b"")


def _supported_type(dtype: pa.DataType, naive_is_utc: bool) -> pa.DataType:
    """The nearest type that polars supports, without metadata. Raises `NotImplementedError` if there is none."""

    def inner(dtype: pa.DataType) -> pa.DataType:
        # pyarrow corrupts nested values of the null type in a cast that keeps that type.
        return pa.int8() if types.is_null(dtype) else _supported_type(dtype, naive_is_utc)

    if dtype in _SUPPORTED or any(is_of_family(dtype) for is_of_family in _SUPPORTED_FAMILIES):
        return dtype
    if types.is_timestamp(dtype):
        # Only the instant matters, and polars rejects fixed offsets such as +05:30.
        return pa.timestamp(dtype.unit, "UTC" if dtype.tz or naive_is_utc else None)
    if types.is_decimal(dtype) and 0 <= dtype.scale <= dtype.precision <= _MAX_DECIMAL_DIGITS:
        return pa.decimal128(dtype.precision, dtype.scale)
    if types.is_fixed_size_binary(dtype):
        return pa.large_binary()
    if isinstance(dtype, pa.BaseExtensionType):
        return inner(dtype.storage_type)
    if types.is_dictionary(dtype):
        return inner(dtype.value_type)
    if types.is_map(dtype):
        return pa.map_(inner(dtype.key_type), inner(dtype.item_type))
    if types.is_list(dtype) or types.is_large_list(dtype) or types.is_fixed_size_list(dtype):
        return pa.large_list(inner(dtype.value_type))
    # A name is passed to polars as a C string, which ends at a NUL.
    if types.is_struct(dtype) and len({name for name in dtype.names if "\0" not in name}) == len(dtype) > 0:
        return pa.struct({field.name: inner(field.type) for field in dtype})
    raise NotImplementedError
