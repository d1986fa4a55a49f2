"""Requests from Python and from the command line, built from paths, frames and arrays instead of a body."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from rocserve.errors import invalid
from rocserve.formats.byte_budget import ByteBudget
from rocserve.formats.parts import list_parts
from rocserve.formats.places import Parsed, R, json_place, placing
from rocserve.formats.query import parse_query
from rocserve.formats.query_string import Query
from rocserve.formats.tables.classes import validate_by_class, with_column_names
from rocserve.limits import Limits
from rocserve.schemas.cells import plain
from rocserve.schemas.fields import COLUMN_FIELDS


def read_tables(
    request_type: type[R],
    rows: object,
    *,
    truth: object = None,
    query: Query = (),
    fields: Mapping[str, Any] | None = None,
    limits: Limits,
) -> Parsed[R]:
    """The validated request for one or more tables. Errors raised here already include their location.

    `rows` and `truth` are each a path, a folder, bytes or a frame, or a list of these. `query` gives fields as text,
    and `fields` as typed values. In both, a data field names columns; in `fields` it may also hold the data itself.
    """
    from rocserve.formats.tables import assembly

    table_query = parse_query(request_type, query, fields)
    with placing(json_place):
        table_query.options.update(_with_columns(table_query.options))
    row_parts, truth_parts = list(list_parts(rows)), [] if truth is None else list(list_parts(truth))
    return assembly.assemble(request_type, row_parts, truth_parts, table_query, ByteBudget(limits))


def read_fields(request_type: type[R], fields: Mapping[str, Any]) -> Parsed[R]:
    """The request whose data fields hold lists, arrays, series or frames."""
    with placing(json_place):
        return validate_by_class(request_type, _with_columns(fields), json_place)


def _as_column(field: str, value: Any) -> object:
    """A data field's value in a form that validation accepts.

    The value may be a series or a frame of pandas, polars or Arrow, a tensor or a list of tensors, a sparse matrix, or
    anything with `__array__`.
    """
    if field not in COLUMN_FIELDS or isinstance(value, np.ndarray):
        return value
    try:
        if type(value).__module__.partition(".")[0] == "pandas" and not hasattr(value, "iloc"):
            value = sys.modules["pandas"].Series(value) if hasattr(value, "__array__") else value
        if not any(hasattr(value, method) for method in ("__arrow_c_stream__", "__arrow_c_array__", "iloc")):
            return _as_array(value)
    except (TypeError, ValueError, RuntimeError) as error:
        message = f"This {type(value).__name__} cannot be converted to an array. Pass a list or a numpy array."
        raise invalid((field,), message) from error
    from rocserve.formats.tables import frames

    return frames.as_column(field, value)


def _as_array(value: Any) -> object:
    if isinstance(value, list | tuple):
        first = next((entry for entry in value if entry is not None), None)
        holds_tensors = hasattr(first, "__array__") and not isinstance(first, np.ndarray | np.generic)
        return [plain(_as_array(entry)) for entry in value] if holds_tensors else value
    if hasattr(value, "detach"):
        # A PyTorch tensor may carry a gradient, be on a GPU, be sparse, or have a type that numpy lacks.
        value = value.detach().cpu().to_dense()
        value = value.float() if value.is_floating_point() and value.element_size() < 4 else value
    if hasattr(value, "toarray"):
        return value.toarray()
    return np.asarray(value) if hasattr(value, "__array__") else value


def _with_columns(fields: Mapping[str, Any]) -> dict[str, Any]:
    converted: dict[str, Any] = {}
    for name, value in fields.items():
        if name == "models" and isinstance(value, list):
            converted[name] = [_with_columns(model) if isinstance(model, Mapping) else model for model in value]
        elif name in COLUMN_FIELDS and COLUMN_FIELDS[name].named and isinstance(value, Mapping):
            converted[name] = {key: _as_column(name, column) for key, column in value.items()}
        else:
            converted[name] = with_column_names(name, value, _as_column(name, value))
    return converted
