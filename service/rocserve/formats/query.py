"""The query string of a table body: options, and the names of the columns that hold the data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from rocserve.formats.fields import COLUMNS
from rocserve.formats.validation import unknown_name
from rocserve.refusal import MOST_FAULTS, Fault, Refusal
from rocserve.schemas.requests import Request

Query = Sequence[tuple[str, str]]

# The fields that may name several columns.
_MANY_COLUMNS = {
    "score_matrix": "The columns of scores, one per class; or one column of lists.",
    "label_matrix": "The columns of 0 and 1, one per class; or one column of lists.",
    "segments": "The columns for each of whose values the result is repeated.",
    "models": "The columns of scores, one per model. A column of lists is a model's `score_matrix`.",
}
_HARD_MODELS = "The columns of predicted labels, one per model."
_DEFAULT_COLUMNS = {"labels": " By default `label` or `labels`.", "scores": " By default `score` or `scores`."}
_NUMBER = re.compile(r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?")
_WHOLE = re.compile(r"[+-]?[0-9]{1,30}")


@dataclass(frozen=True)
class TableQuery:
    """`columns` pairs a data field with a column's name, in the order asked."""

    options: dict[str, Any]
    columns: list[tuple[str, str]]


def query_parameters(request_type: type[Request]) -> list[dict[str, Any]]:
    """OpenAPI's parameter objects."""
    return [
        {"name": name, "in": "query", "description": f"With a table body only. {text}", "schema": dict(schema)}
        for name, (schema, text) in _parameters(request_type).items()
    ]


def parse_query(request_type: type[Request], query: Query) -> TableQuery:
    parameters = _parameters(request_type)
    parsed, faults, seen = TableQuery({}, []), [], set()
    for name, text in query:
        if name not in parameters:
            faults.append(Fault((name,), unknown_name(name, parameters)))
            if len(faults) >= MOST_FAULTS:
                break
            continue
        schema = parameters[name][0]
        if name in seen and schema["type"] != "array":
            faults.append(Fault((name,), "This takes one value, and is given more than once. Give it once."))
        elif name in COLUMNS or name in _MANY_COLUMNS:
            parsed.columns.append((name, text))
        elif schema["type"] == "array":
            parsed.options.setdefault(name, []).append(_typed(text, schema["items"]["type"]))
        else:
            parsed.options[name] = _typed(text, schema["type"])
        seen.add(name)
    if faults:
        raise Refusal(422, "invalid_request", faults)
    return parsed


@cache
def _parameters(request_type: type[Request]) -> dict[str, tuple[dict[str, Any], str]]:
    """Each parameter's schema and description, from those of the JSON body."""
    fields = request_type.model_json_schema()["properties"]
    several = {**_MANY_COLUMNS, "predictions": _HARD_MODELS} if "models" in fields else _MANY_COLUMNS
    parameters: dict[str, tuple[dict[str, Any], str]] = {}
    for name, field in fields.items():
        if name in several:
            parameters[name] = {"type": "array", "items": {"type": "string"}}, several[name]
        elif name in COLUMNS:
            parameters[name] = {"type": "string"}, f"The column that holds `{name}`.{_DEFAULT_COLUMNS.get(name, '')}"
        else:
            parameters[name] = _plain(field), field["description"]
    return parameters


def _plain(schema: dict[str, Any]) -> dict[str, Any]:
    """A schema without null, and with a label as text: its first type."""
    if "anyOf" in schema:
        return _plain(schema["anyOf"][0])
    # A default would make generated clients send it, with a JSON body too.
    plain = {key: value for key, value in schema.items() if key not in ("title", "description", "default")}
    return {**plain, "items": _plain(plain["items"])} if "items" in plain else plain


def _typed(text: str, kind: str) -> object:
    """The JSON value that a parameter stands for. Text that is none is left for validation to refuse."""
    word = text.strip().lower()
    if kind == "boolean":
        return {"true": True, "1": True, "false": False, "0": False}.get(word, text)
    if kind == "string":
        return text
    if word in ("", "null"):
        return None
    if _WHOLE.fullmatch(word):
        return int(word)
    return float(word) if _NUMBER.fullmatch(word) else text
