"""Parses the query for a table: the options, the names of the data columns, and how to read the table."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from rocserve.errors import MOST_FAULTS, Fault, RequestError, echo
from rocserve.formats.places import parameter_place, placed
from rocserve.formats.query_string import Query, cut, literal
from rocserve.formats.validation import unknown_name
from rocserve.frozen import frozen
from rocserve.schemas.cells import CellError, describe
from rocserve.schemas.fields import COLUMN_FIELDS
from rocserve.schemas.requests import Fields

Schema = dict[str, Any]

_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}
_DESCRIPTIONS = {
    "labels": "The column that holds `labels`. By default `label` or `labels`.",
    "scores": "The column that holds `scores`. By default `score` or `scores`.",
    "score_matrix": "The columns of scores, one per class; or one column of lists or of scores by class.",
    "label_matrix": "The columns of 0 and 1, one per class; or one column of lists.",
    "segments": "The columns that define segments. The result is repeated for each of their values.",
    "models": "A column for each model: of scores, of lists of scores by class, or of predicted class names.",
}
# On an endpoint that takes `models`, these may be repeated.
_PER_MODEL = {
    "predictions": "The columns of predicted labels, one per model.",
    "prediction_sets": "The columns of lists of predicted labels, one per model.",
    "confidences": "The columns of confidences, one for each column of predicted labels, in the same order.",
}
# These parameters say how to read the tables, and are not fields of a request.
_READING: dict[str, tuple[Schema, str]] = {
    "header": ({"type": "boolean"}, "False for a CSV or a sheet without a header. Its columns are then named 1, 2, 3."),
    "sheet": (_TEXT, "The sheet of a workbook. By default, the visible one that has the wanted columns."),
}
_JOINING: dict[str, tuple[Schema, str]] = {
    "join": (
        _TEXTS,
        "The column of ids on which `truth` is joined to `rows`. Several columns are a composite key; two that the "
        "tables do not both have are the key's name in `rows` and in `truth`. `position` pairs the rows in order.",
    ),
    "unmatched_label": (_TEXT, "The label of a row that `truth` does not have. By default null."),
}
_ONE_COLUMN_OF_SCORES = (
    "This names one column. Name a column for each model in `models`, where the endpoint compares them, or for each "
    "class in `score_matrix`."
)
_NUMBER = re.compile(r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?")
_WHOLE = re.compile(r"[+-]?[0-9]{1,30}")


@frozen
class TableQuery:
    options: dict[str, Any]
    columns: list[tuple[str, str]]
    """Pairs of a data field and a column's name, in the order of the query."""
    reading: dict[str, Any]
    """The parameters that say how to read and join the tables."""


def query_parameters(request_type: type[Fields]) -> list[dict[str, Any]]:
    """The endpoint's query parameters, as OpenAPI parameter objects."""
    return [
        {
            "name": name,
            "in": "query",
            "description": f"With a table body only. {text}" + " Each is `key:value`." * (schema["type"] == "object"),
            "schema": dict(_TEXTS if schema["type"] == "object" else schema),
        }
        for name, (schema, text) in _parameters(request_type).items()
    ]


def names_data(query: Query) -> bool:
    return any(_is_data(name) for name, _ in query)


def parse_query(request_type: type[Fields], query: Query, fields: Mapping[str, Any] | None = None) -> TableQuery:
    """The parsed query. `query` has text and `fields` typed values. Errors already include their location."""
    parameters = _parameters(request_type)
    parsed, faults, seen = TableQuery({}, [], {}), [], set()
    given: list[tuple[str, Any, Any]] = [(name, text, _add_text) for name, text in query]
    given += [(name, value, _add_value) for name, value in (fields or {}).items()]
    for name, value, add in given:
        try:
            if name not in parameters:
                raise CellError((), unknown_name(name, parameters))
            if name == "scores" and (name in seen or (isinstance(value, list | tuple) and _are_names(value))):
                raise CellError((), _ONE_COLUMN_OF_SCORES)
            if name in seen and parameters[name][0]["type"] not in ("array", "object"):
                raise CellError((), "This takes one value, and is given more than once. Give it once.")
            seen.add(name)
            add(parsed, name, value, parameters[name][0])
        except CellError as error:
            faults.append(Fault((name,), str(error)))
            if len(faults) >= MOST_FAULTS:
                break
    for name in (*_READING, *_JOINING):
        if (value := parsed.options.pop(name, None)) is not None:
            parsed.reading[name] = value
    if not isinstance(header := parsed.reading.get("header", True), bool):
        faults.append(Fault(("header",), f"Found {describe(header)}. Send true or false."))
    if faults:
        raise placed(RequestError(422, "invalid_request", faults), parameter_place)
    return parsed


def _add_text(parsed: TableQuery, name: str, text: str, schema: Schema) -> None:
    if _is_data(name):
        parsed.columns.append((name, text))
    elif schema["type"] == "array":
        parsed.options.setdefault(name, []).append(_typed(text, schema["items"]["type"]))
    elif schema["type"] == "object":
        entry = schema["additionalProperties"]
        if (colon := text.rfind(":") if entry["type"] == "array" else text.find(":")) < 0:
            raise CellError((), f"Found {echo(text)}. Send a key and its value, as in `{name}=key:value`.")
        key, value, by_key = cut(text, 0, colon), cut(text, colon + 1), parsed.options.setdefault(name, {})
        if entry["type"] == "array":
            by_key.setdefault(key, []).append(_typed(value, entry["items"]["type"]))
        elif key in by_key:
            raise CellError((), f"The key {echo(key)} is given twice. Give it once.")
        else:
            by_key[key] = _typed(value, entry["type"])
    else:
        parsed.options[name] = _typed(text, schema["type"])


def _add_value(parsed: TableQuery, name: str, value: Any, schema: Schema) -> None:
    entries = value if isinstance(value, list | tuple) and schema["type"] == "array" else [value]
    if _is_data(name) and all(isinstance(entry, str | int) for entry in entries):
        parsed.columns.extend((name, str(entry)) for entry in entries)
    elif name == "join" and value is not None:
        parsed.options[name] = list(map(str, entries))
    # For an option, validation decides whether null means "omitted" or is a mistake.
    elif value is not None or not _is_data(name):
        parsed.options[name] = value


def _are_names(values: Sequence[object]) -> bool:
    return len(values) > 1 and all(isinstance(value, str) for value in values)


def _is_data(name: str) -> bool:
    return name in COLUMN_FIELDS or name == "models"


@cache
def _parameters(request_type: type[Fields]) -> dict[str, tuple[Schema, str]]:
    """Each parameter's schema and description, derived from those of the JSON body."""
    fields = request_type.model_json_schema().get("properties", {})
    parameters: dict[str, tuple[Schema, str]] = {}
    for name, described in fields.items():
        if name in _PER_MODEL and "models" in fields:
            parameters[name] = _TEXTS, _PER_MODEL[name]
        elif not _is_data(name):
            parameters[name] = _plain(described), described["description"]
        elif name == "models" or COLUMN_FIELDS[name].named or COLUMN_FIELDS[name].kind.is_matrix:
            parameters[name] = _TEXTS, _DESCRIPTIONS.get(name, f"The columns that are `{name}`.")
        else:
            parameters[name] = _TEXT, _DESCRIPTIONS.get(name, f"The column that holds `{name}`.")
    return parameters | _READING | (_JOINING if "labels" in fields else {})


def _plain(schema: Schema) -> Schema:
    """The schema with each union reduced to its first type, which drops null and makes a label text."""
    if "anyOf" in schema:
        return _plain(schema["anyOf"][0])
    # A default would make generated clients send it, with a JSON body too.
    plain = {key: value for key, value in schema.items() if key not in ("title", "description", "default")}
    return plain | {key: _plain(plain[key]) for key in ("items", "additionalProperties") if key in plain}


def _typed(text: str, kind: str) -> object:
    """The JSON value that a parameter represents. Other text is left for validation to reject."""
    if kind == "string":
        return text
    word = literal(text).strip().lower().rstrip("+")
    if kind == "boolean":
        return {"true": True, "1": True, "false": False, "0": False}.get(word, str(text))
    if word in ("", "null"):
        return None
    if _WHOLE.fullmatch(word):
        return int(word)
    return float(word) if _NUMBER.fullmatch(word) else str(text)
