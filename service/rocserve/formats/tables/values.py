"""Converts a list of parsed JSON values to a column, with the type checks of a JSON request."""

import ast
import json
from contextlib import suppress
from decimal import Decimal
from itertools import chain, repeat
from types import NoneType
from typing import Any

import numpy as np
import orjson
import polars as pl
from numpy.typing import NDArray

from rocserve.errors import echo
from rocserve.formats import json_text, texts
from rocserve.formats.tables import pointers
from rocserve.formats.tables.class_scores import ClassScores, gather_scores
from rocserve.formats.tables.columns import Column
from rocserve.formats.tables.specs import JOIN, ColumnSpec
from rocserve.formats.tables.tensors import dense_vector, is_tensor, is_vector, tensor_entries
from rocserve.schemas import quantities
from rocserve.schemas.categories import Categories, spell, to_categories, to_names
from rocserve.schemas.cells import CellError, are_class_names, describe
from rocserve.schemas.fields import Kind
from rocserve.schemas.label_sets import LabelSets, to_label_sets

_NESTED = {list, dict}
_ENCODER = json.JSONEncoder(default=str)


def to_column(spec: ColumnSpec, values: list[Any]) -> Column:
    """The values, or a pointer's targets within them, as the kind of column that is requested. Raises `CellError`."""
    values = pointers.follow(values, spec.steps)
    if spec.kind is Kind.LABEL_SETS or (spec.field == "models" and _lists_names(values)):
        return _label_sets(values)
    if spec.kind is not None and _may_be_wrapped(values):
        takes_lists = spec.takes_lists
        values = [_unwrapped(value, row, takes_lists) for row, value in enumerate(values)]
    if spec.keeps_its_type:
        return _series(spec, values)
    if spec.is_categorical:
        return _encodable(to_names(values) if spec.is_named else to_categories(values))
    first = next((value for value in values if value is not None), None)
    if spec.field == "models" and isinstance(first, str) and are_class_names(values):
        return _encodable(to_categories(values))
    if spec.takes_lists and _names_classes(first):
        return _class_scores(spec, values)
    if spec.takes_lists and isinstance(first, list) and (len(first) != 1 or spec.field != "models"):
        return _matrix(spec, values, len(first))
    return _numbers(spec, [_unwrapped(value, 0, False) for value in values] if isinstance(first, list) else values)


def of_object(value: Any) -> object:
    """The JSON value nearest to a Python object. A date or a UUID becomes its text."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple | set | frozenset):
        return list(map(of_object, value))
    if isinstance(value, dict):
        return {str(key): of_object(entry) for key, entry in value.items()}
    if isinstance(value, Decimal):
        return float(value)
    return value if isinstance(value, str | int | float | None) else str(value)


def _lists_names(values: list[Any]) -> bool:
    """Whether the values are lists of names. A list of numbers in quotes is a row of scores."""
    entries = next((value for value in values if value), None)
    return isinstance(entries, list) and are_class_names(entries)


def _label_sets(values: list[Any]) -> LabelSets:
    sets = to_label_sets(values)
    try:
        _encodable(sets.entries)
    except CellError as error:
        raise CellError((int(sets.row_of_entry[int(error.path[0])]),), str(error)) from None
    return sets


def parse_cells(cells: pl.Series) -> list[Any]:
    """The values that cells of text hold, in JSON's or Python's notation."""
    return [_parse_cell(cell, row) if cell else None for row, cell in enumerate(cells.to_list())]


def _parse_cell(cell: str, row: int) -> object:
    with suppress(json.JSONDecodeError):
        return json_text.parse_logged(cell.encode())
    try:
        return orjson.loads(orjson.dumps(ast.literal_eval(cell), option=orjson.OPT_NON_STR_KEYS))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        raise CellError((row,), f"Found the text {echo(cell)}, which is no list or object. Write it as JSON.") from None


def _may_be_wrapped(values: list[Any]) -> bool:
    types = set(map(type, values))
    if types == {list}:
        return 1 in map(len, values)
    if types == {dict}:
        return any(any(map(dict.__contains__, values, repeat(key))) for key in ("data", "values"))
    return not _NESTED.isdisjoint(types)


def _unwrapped(value: object, row: int, takes_lists: bool) -> object:
    """The value with a vector or a tensor converted to a list, and a batch of one to its only entry."""
    if isinstance(value, dict) and is_tensor(value):
        value = tensor_entries(value, (row,))
    elif is_vector(value):
        value = dense_vector(value, row)
    while isinstance(value, list) and len(value) == 1 and (isinstance(value[0], list) or not takes_lists):
        value = value[0]
    return value


def _names_classes(value: object) -> bool:
    entry = value[0] if isinstance(value, list) and value else value
    return isinstance(entry, dict) or _is_pair(entry)


def _is_pair(entry: Any) -> bool:
    """Whether the entry is a pair of a label and its score, as TensorFlow Serving's `classify` returns."""
    return isinstance(entry, list) and len(entry) == 2 and isinstance(entry[0], str)


def _numbers(spec: ColumnSpec, values: list[Any]) -> NDArray[np.float64]:
    if spec.kind is Kind.LABEL_MATRIX:
        values = [int(value) if isinstance(value, bool) else value for value in values]
    are_scores = spec.kind is Kind.SCORES
    with suppress(CellError):
        return quantities.to_floats(values, are_scores)
    return quantities.to_floats(_unquoted(values), are_scores)


def _unquoted(values: list[Any], width: int = 0) -> list[Any]:
    """The values, with each number in quotes as that number. `width` is that of a matrix whose cells these are."""
    numbers = list(values)
    for at, value in enumerate(values):
        if isinstance(value, str):
            try:
                # Python alone allows an underscore between digits.
                numbers[at] = float(value.replace("_", "?")) if value.strip() else None
            except ValueError:
                message = f"Found {describe(value)} where a number belongs. Send a number, or null if it is missing."
                raise CellError(divmod(at, width) if width else (at,), message) from None
    return numbers


def _matrix(spec: ColumnSpec, values: list[Any], width: int) -> NDArray[Any]:
    """The lists as the rows of a matrix. A null in place of a list is a row of nulls."""
    nulls = [None] * width
    rows = [nulls if row is None else row for row in values]
    quantities.check_rows(rows, width)
    to_matrix = quantities.to_label_cells if spec.kind is Kind.LABEL_MATRIX else quantities.to_score_matrix
    with suppress(CellError):
        return to_matrix(rows)
    cells = _unquoted(list(chain.from_iterable(rows)), width)
    return to_matrix([cells[row * width : (row + 1) * width] for row in range(len(rows))])


def _class_scores(spec: ColumnSpec, values: list[Any]) -> ClassScores:
    lengths, names, scores = np.zeros(len(values), np.intp), list[Any](), list[Any]()
    for row, value in enumerate(values):
        try:
            if isinstance(value, dict):
                names += value
                scores += value.values()
            elif value is not None:
                for entry in value:
                    name, score = entry if _is_pair(entry) else (entry["label"], entry["score"])
                    names.append(name)
                    scores.append(score)
        except (KeyError, TypeError):
            remedy = 'Send an object with a score per class, or a list of {"label": ..., "score": ...}.'
            raise CellError((row,), f"Found {describe(value)} of another form. {remedy}") from None
        lengths[row] = len(value or ())
    try:
        entries = _encodable(to_categories(names)), _numbers(spec, scores)
    except CellError as error:
        row = int(np.searchsorted(lengths.cumsum(), int(error.path[0]), side="right"))
        raise CellError((row,), f"For the class {echo(names[int(error.path[0])])}: {error}") from None
    return gather_scores(lengths, *entries)


def _encodable(column: Categories) -> Categories:
    """The column, checked for lone surrogates, which Python's JSON parser accepts and orjson does not."""
    for code, name in enumerate(column.names if isinstance(column.names, list) else ()):
        if not name.isascii() and name != name.encode(errors="replace").decode():
            raise CellError((int((column.codes == code).argmax()),), "This text is not valid Unicode. Correct it.")
    return column


def _as_json(value: object, row: int) -> str:
    try:
        return _ENCODER.encode(value)
    except RecursionError:
        raise CellError((row,), "This value is nested too deeply to be read. Flatten it, or remove it.") from None


def _series(spec: ColumnSpec, values: list[Any]) -> pl.Series:
    """The values as a series of the one type that holds them all, or as text if there is none."""
    types = set(map(type, values)) - {NoneType}
    if spec.field == JOIN and not (types <= {str} or types <= {int}):
        values = [None if value is None else spell(value, (row,)) for row, value in enumerate(values)]
        types = {str}
    for dtype in (pl.Int64, pl.Int128) if types == {int} else ():
        with suppress(OverflowError, TypeError):
            return pl.Series(values, dtype=dtype)
    if types == {int}:  # Integers too long for any numeric type can still be told apart as text.
        return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)
    if types and (types <= {int, float} or types == {bool}):
        return pl.Series(values, dtype=pl.Boolean if types == {bool} else pl.Float64, strict=False)
    if not types <= {str}:
        values = [value if isinstance(value, str | None) else _as_json(value, row) for row, value in enumerate(values)]
    try:
        text = pl.Series(values, dtype=pl.String)
    except (UnicodeEncodeError, TypeError):
        escaped = [value and value.encode(errors="backslashreplace").decode() for value in values]
        text = pl.Series(escaped, dtype=pl.String)
    return text if _NESTED.isdisjoint(types) else texts.as_nested(text)
