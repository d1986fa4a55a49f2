"""Arrow's stream and file formats.

polars takes whatever memory the metadata asks for, and panics at some types even in columns that nobody wants. So the
wanted columns' buffers are measured first, and polars gets each column alone.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from rocserve.formats.allowance import Allowance
from rocserve.formats.tables.arrow_layout import CONTINUATION, FILE_MAGIC, Batch, Chunk, Span, read_layout, write_stream
from rocserve.formats.tables.arrow_types import LISTS, OFFSET_BITS, Field, Type, integers
from rocserve.formats.tables.series import allow_cells, allow_text, refusing_damage, to_column, unfit_type
from rocserve.formats.tables.upload import Upload
from rocserve.formats.tables.wanted import Column, Columns, Use, Wanted
from rocserve.refusal import over_limit
from rocserve.schemas.categories import Categories, recode

_MOST_CHUNKS = 100_000
_ENTRIES = {Type.NULL, Type.INT, Type.FLOAT, Type.BOOLEAN, Type.DECIMAL}
_UNREAD = {Type.INTERVAL, Type.STRUCT, Type.UNION, Type.MAP, Type.RUN_END_ENCODED, Type.LIST_VIEW, Type.LARGE_LIST_VIEW}


@dataclass
class _Gathered:
    """A column's chunks. With a dictionary, also that one's chunks, and which of their values each chunk may use."""

    span: Span
    chunks: list[Chunk] = field(default_factory=list)
    dictionary: list[Chunk] = field(default_factory=list)
    reaches: list[range] = field(default_factory=list)
    reach: range = range(0)

    def add(self, batch: Batch) -> Chunk | None:
        if batch.dictionary is None:
            self.chunks.append(chunk := batch.chunk(self.span))
            self.reaches.append(self.reach)
        elif self.span.field.dictionary and batch.dictionary == self.span.field.dictionary[0]:
            self.dictionary.append(chunk := batch.chunk(Span(self.span.field.dictionary[1])))
            self.reach = range(self.reach.start if batch.is_delta else self.reach.stop, self.reach.stop + chunk.rows)
        else:
            return None
        return chunk


def read(upload: Upload, wanted: Wanted, allowance: Allowance) -> Columns:
    if not upload.data.startswith((FILE_MAGIC, CONTINUATION)):
        raise upload.not_a("Arrow data")
    with refusing_damage("Arrow data"):
        spans, batches = read_layout(upload.data)
        gathered = {use: _Gathered(spans[at]) for use, at in wanted.choose([span.field.name for span in spans]).items()}
        for use, column in gathered.items():
            _check_type(use, column.span.field)
        _gather(batches, gathered, allowance)
        return {use: _column(use, column, allowance) for use, column in gathered.items()}


def _check_type(use: Use, column: Field) -> None:
    values = column.dictionary[1] if column.dictionary else column
    if values.type in _UNREAD:
        raise unfit_type(use, f"values of the type {values.type.name.lower()}")
    if len(values.children) != (values.type in LISTS):
        raise ValueError("a column's type does not fit its children")
    if values.type in LISTS and (column.dictionary or not use.takes_lists):
        raise unfit_type(use, "lists")
    if any(entry.type not in _ENTRIES or entry.dictionary or entry.children for entry in values.children):
        raise unfit_type(use, "lists of something else than numbers")
    if any(part.type is Type.DECIMAL and part.parameters.get(2) == 256 for part in values.walk()):
        raise unfit_type(use, "decimals of 256 bits")


def _gather(batches: Iterable[Batch], gathered: dict[Use, _Gathered], allowance: Allowance) -> None:
    size = 0
    for number, batch in enumerate(batches, 1):
        if number * len(gathered) > _MOST_CHUNKS:
            raise over_limit((), f"The columns come in over {_MOST_CHUNKS:,} chunks. Write larger batches.")
        for column in gathered.values():
            if chunk := column.add(batch):
                # Buffers can overlap, so what is stored counts too.
                size += sum(max(len(buffer), chunk.size_of(buffer)) for buffer in chunk.buffers)
                allowance.check_size(size, "once decompressed")
    allowance.reserve(2 * size)
    for use, column in gathered.items():
        allow_cells(use, sum(max(chunk.nodes)[0] for chunk in column.chunks + column.dictionary), allowance)


def _column(use: Use, column: _Gathered, allowance: Allowance) -> Column:
    series = _decode(column.span.field, column.chunks, allowance)
    if not column.span.field.dictionary:
        return to_column(use, series, allowance)
    values = _decode(column.span.field.dictionary[1], column.dictionary, allowance)
    keys = _keys_into_all(series, column)
    if use.kind.is_categorical and values.dtype == pl.String:
        names = to_column(use, values, allowance)
        assert isinstance(names, Categories)
        return recode(keys.fill_null(-1).to_numpy(), names)
    return to_column(use, values.gather(keys), allowance)


def _keys_into_all(keys: pl.Series, column: _Gathered) -> pl.Series:
    """A stream may replace its dictionary. These keys are positions among the values of all of them."""
    parts, start = [pl.Series(keys.name, dtype=pl.Int32)], 0
    for chunk, reach in zip(column.chunks, column.reaches, strict=True):
        part = keys.slice(start, chunk.rows).cast(pl.Int32)
        if not part.is_between(0, len(reach) - 1).all():
            raise ValueError("a key is not in its dictionary")
        parts.append(part + reach.start)
        start += chunk.rows
    return pl.concat(parts)


def _decode(column: Field, chunks: list[Chunk], allowance: Allowance) -> pl.Series:
    chunks = [chunk for chunk in chunks if chunk.rows]
    for chunk in chunks:
        _check_sizes(column, chunk)
    if (plain := _as_it_lies(column, chunks)) is not None:
        return plain
    if column.type in OFFSET_BITS:
        _check_offsets(integers(OFFSET_BITS[column.type]), [chunk for chunk in chunks if chunk.codec is not None])
    if column.type is not Type.TEXT_VIEW:
        return _by_polars(column, chunks)
    # Views can share their bytes, and polars would check every view's UTF-8 before their total is known.
    views = _by_polars(replace(column, type=Type.BINARY_VIEW), chunks)
    allow_text(views, allowance)
    return views.cast(pl.String)


def _as_it_lies(column: Field, chunks: list[Chunk]) -> pl.Series | None:
    """Numbers without nulls or compression need no decoding, and in one chunk no copy."""
    if not (chunks and column.numpy_type) or any(chunk.codec is not None or chunk.nodes[0][1] for chunk in chunks):
        return None
    parts = [np.frombuffer(chunk.buffers[1], column.numpy_type, chunk.rows) for chunk in chunks]
    return pl.Series("x", np.concatenate(parts) if len(parts) > 1 else np.require(parts[0], requirements="A"))


def _check_sizes(column: Field, chunk: Chunk) -> None:
    """A type's width must not ask for more than the buffers hold."""
    width = column.parameters.get(0, 0)
    if column.type is Type.FIXED_LIST:
        fits = 0 < width * chunk.rows <= chunk.nodes[1][0]
    elif column.type is Type.FIXED_BINARY:
        fits = 0 < width * chunk.rows <= chunk.size_of(chunk.buffers[1])
    else:
        fits = not column.numpy_type or np.dtype(column.numpy_type).itemsize * chunk.rows <= chunk.size_of(
            chunk.buffers[1]
        )
    if not fits:
        raise ValueError("a buffer is too short for its rows")


def _check_offsets(offsets: Field, chunks: list[Chunk]) -> None:
    """polars makes room for compressed text by its last offset, whatever size the buffer has."""
    for chunk in chunks:
        alone = Chunk([(chunk.rows + 1, 0)], [memoryview(b""), chunk.buffers[1]], chunk.codec)
        if not 0 <= _by_polars(offsets, [alone])[-1] <= chunk.size_of(chunk.buffers[2]):
            raise ValueError("a text ends outside its buffer")


def _by_polars(column: Field, chunks: list[Chunk]) -> pl.Series:
    series = pl.read_ipc_stream(write_stream(column, chunks)).to_series()
    if len(series) != sum(chunk.rows for chunk in chunks):
        raise ValueError("a column does not have the rows that it claims")
    return series
