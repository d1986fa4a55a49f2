"""Each function's parameters and docstring, from its endpoint's request."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from rocserve import formats
from rocserve.endpoints import Endpoint
from rocserve.library.examples import example
from rocserve.schemas.requests import Fields

_TABLE = (
    "A DataFrame, a path, a folder or a list of these. With it, the fields that hold data name its columns. "
    "Without it, they are lists or arrays: numpy's, pandas', polars' or Arrow's."
)
_TRUTH = "A second table, which holds the labels. It is joined to the first on the column that `join` names."
_READING_TYPES = {"boolean": "bool", "array": "str | Sequence[str]"}


@dataclass(frozen=True)
class Keyword:
    name: str
    default: Any
    description: str
    annotation: Any
    """A field's type in the request, or else the text of a type."""


def keywords(endpoint: Endpoint) -> Iterator[Keyword]:
    fields = endpoint.request.model_fields
    for name, field in fields.items():
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        yield Keyword(name, default, field.description or "", field.annotation)
    if takes_truth(endpoint):
        yield Keyword("truth", None, _TRUTH, "Table | None")
    # What says how a table is read is no field of the request.
    for name, (schema, description) in parameters(endpoint.request).items():
        if name not in fields:
            yield Keyword(name, None, description, f"{_READING_TYPES.get(schema['type'], 'str | int')} | None")


@cache
def parameters(request_type: type[Fields]) -> dict[str, tuple[dict[str, Any], str]]:
    """The schema and the description of each parameter that goes with a table."""
    return {
        each["name"]: (each["schema"], each["description"].removeprefix("With a table body only. "))
        for each in formats.query_parameters(request_type)
    }


def takes_truth(endpoint: Endpoint) -> bool:
    return "join" in parameters(endpoint.request)


def signature(endpoint: Endpoint) -> inspect.Signature:
    table = inspect.Parameter("table", inspect.Parameter.POSITIONAL_ONLY, default=None)
    named = (inspect.Parameter(k.name, inspect.Parameter.KEYWORD_ONLY, default=k.default) for k in keywords(endpoint))
    return inspect.Signature([table, *named])


def introduction(endpoint: Endpoint) -> str:
    return f"{endpoint.summary}, as `POST {endpoint.path}` gives.\n\n{example(endpoint)}"


def docstring(endpoint: Endpoint) -> str:
    described = {"table": _TABLE} | {keyword.name: keyword.description for keyword in keywords(endpoint)}
    listed = "\n".join(f"{name}\n    {text}" for name, text in described.items())
    raises = "InputError\n    If the input cannot be evaluated. The message names the place and the remedy."
    return f"{introduction(endpoint)}\n\nParameters\n----------\n{listed}\n\nRaises\n------\n{raises}\n"
