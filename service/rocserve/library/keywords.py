"""Converts keyword arguments, in the forms that Python users pass, to request fields."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

import numpy as np

from rocserve.endpoints.endpoint import AnyEndpoint
from rocserve.errors import InputError
from rocserve.library.signatures import parameters
from rocserve.schemas.cells import are_class_names, first_values
from rocserve.schemas.fields import COLUMN_FIELDS, OUTPUT_FIELDS
from rocserve.schemas.times import NOW

_BY_NAME = ("models", *(name for name, field in COLUMN_FIELDS.items() if field.named))
_BY_MODEL = (*OUTPUT_FIELDS, "confidences")
# As numpy, pandas, polars and Arrow name them.
_NUMERIC_TYPE = re.compile(r"(u?int|float|double)[0-9]*", re.IGNORECASE)


def request_fields(endpoint: AnyEndpoint, keywords: Mapping[str, Any], table: Any) -> dict[str, Any]:
    fields = {}
    known = parameters(endpoint.request)
    for name, value in keywords.items():
        value = list(value) if isinstance(value, range) or _are_columns(value, table) else with_clock(name, value)
        if name in _BY_NAME:
            value = _by_name(name, value)
        elif value is None and name in known and name not in endpoint.request.model_fields:
            continue  # An option for reading a table, at its default.
        elif name in known and name not in COLUMN_FIELDS and known[name][0]["type"] == "array" and np.isscalar(value):
            value = [value]
        fields[name] = value
    _check_row_order({"the table": table, **fields})
    if isinstance(fields.get("models"), Mapping):
        fields["models"] = [_model(name, output) for name, output in fields["models"].items()]
    if "models" in endpoint.request.model_fields:
        _gather_models(fields)
    return fields


def _are_columns(value: Any, table: Any) -> bool:
    """Whether the value is a pandas index of the table's own column names, such as `frame.columns[1:]`."""
    return hasattr(value, "get_indexer") and hasattr(table, "iloc") and value.isin(table.columns).all()


def _gather_models(fields: dict[str, Any]) -> None:
    """Moves outputs that are given by model, as in `predictions={"v1": ..., "v2": ...}`, into `models`."""
    by_model = {field: fields.pop(field) for field in _BY_MODEL if isinstance(fields.get(field), Mapping)}
    if not by_model:
        return
    given = fields.get("models") or []
    if not isinstance(given, list) or not all(isinstance(model, Mapping) and "name" in model for model in given):
        raise InputError("models: Beside outputs by model, this must be a mapping from names to outputs too.")
    models = {model["name"]: dict(model) for model in given}
    for field, outputs in by_model.items():
        for name, output in outputs.items():
            if isinstance(output, str):
                raise InputError(f"{field}: A mapping holds the data itself. To name columns, give a list of names.")
            models.setdefault(str(name), {"name": str(name)})[field] = output
    fields["models"] = list(models.values())


def with_clock(name: str, value: Any) -> Any:
    """A field's value, with the current time in place of `as_of="now"`."""
    is_now = name == "as_of" and isinstance(value, str) and value == NOW
    return datetime.now(UTC).isoformat(timespec="seconds") if is_now else value


def is_series(value: object) -> bool:
    """Whether the value is a pandas or polars Series."""
    return hasattr(type(value), "name") and len(getattr(value, "shape", ())) == 1


def _by_name(field: str, columns: Any) -> Any:
    """A frame, a series or a list of series, as a mapping from their names."""
    if hasattr(columns, "columns") and hasattr(columns, "shape"):
        return {str(name): columns[name] for name in getattr(columns, "column_names", columns.columns)}
    listed = [columns] if is_series(columns) else columns
    if not (isinstance(listed, list | tuple) and listed and all(map(is_series, listed))):
        return columns
    named = {str(field if series.name in (None, "") else series.name): series for series in listed}
    if len(named) < len(listed):
        raise InputError(f"{field}: Two series have the same name. Name each, as in {field}={{'a': ..., 'b': ...}}.")
    return named


def _model(name: object, output: Any) -> dict[str, Any]:
    if isinstance(output, str):
        raise InputError("models: A mapping holds the scores themselves. To name columns, give a list of names.")
    if re.match(r"(torch\.|<dtype: ')?bool", str(getattr(output, "dtype", "")).lower()):
        return {"name": str(name), "predictions": output}
    cells = _first_cells(output)
    if are_class_names(cells) or bool in map(type, cells):
        return {"name": str(name), "predictions": output}
    if any(isinstance(cell, set | frozenset) or (isinstance(cell, list) and are_class_names(cell)) for cell in cells):
        return {"name": str(name), "prediction_sets": output}
    first = cells[0] if cells else None
    row = [len(first)] if isinstance(first, list) else getattr(first, "shape", getattr(output, "shape", [])[1:])
    return {"name": str(name), "score_matrix" if len(row) == 1 and row[0] > 1 else "scores": output}


def _first_cells(column: Any) -> list[Any]:
    """The first cells that are not missing, as Python values, if the column is of a type that can hold text."""
    if _NUMERIC_TYPE.fullmatch(str(getattr(column, "dtype", getattr(column, "type", "")))):
        return []
    if isinstance(column, list | tuple) or (isinstance(column, np.ndarray) and column.ndim) or is_series(column):
        return first_values(cell.to_list() if is_series(cell) else cell for cell in column)
    is_arrow_array = hasattr(column, "to_pylist") and hasattr(column, "type")
    return first_values(cell.as_py() for cell in column) if is_arrow_array else []


def _check_row_order(fields: Mapping[str, Any]) -> None:
    """Rejects pandas indexes with the same entries in different orders, because rows are paired by position."""
    indexes = list(_indexes(fields))
    for name, index in indexes[1:]:
        first_name, first = indexes[0]
        if len(index) == len(first) and not index.equals(first) and index.isin(first).all() and first.isin(index).all():
            raise InputError(
                f"{name}: Its pandas index is that of {first_name} in another order. "
                "Match the rows with `reindex`, or pair them by position with `to_numpy()`."
            )


def _indexes(fields: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        for column in value.values() if isinstance(value, Mapping) else [value]:
            if hasattr(column, "iloc"):
                yield name, column.index
