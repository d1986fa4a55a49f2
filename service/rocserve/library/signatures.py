"""Each function's parameters, derived from its endpoint's request schema."""

import inspect
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from rocserve import formats
from rocserve.endpoints.endpoint import AnyEndpoint
from rocserve.schemas.help_texts import help_text
from rocserve.schemas.requests import Fields

TABLE_HELP = (
    "A DataFrame, a path, a folder or a list of these. With a table, arguments such as `labels` are column names. "
    "Without one, they are lists or numpy, pandas, polars or Arrow arrays."
)
_TRUTH_HELP = "A second table, which holds the labels. It is joined to the first on the column that `join` names."
_TABLE_OPTION_TYPES = {"boolean": "bool", "array": "str | Sequence[str]"}


class Keyword(NamedTuple):
    name: str
    default: Any
    description: str
    annotation: Any
    """The type of a request field. For a parameter that is not a field, it is the type's source text."""


def keywords(endpoint: AnyEndpoint) -> Iterator[Keyword]:
    fields = endpoint.request.model_fields
    for name, field in fields.items():
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        yield Keyword(name, default, help_text(endpoint.request, name), field.annotation)
    if takes_truth(endpoint):
        yield Keyword("truth", None, _TRUTH_HELP, "Table")
    # Options for reading a table, such as `sheet`, are query parameters but not request fields.
    for name, (schema, description) in parameters(endpoint.request).items():
        if name not in fields:
            yield Keyword(name, None, description, f"{_TABLE_OPTION_TYPES.get(schema['type'], 'str | int')} | None")


@cache
def parameters(request_type: type[Fields]) -> dict[str, tuple[dict[str, Any], str]]:
    """The schema and the description of each query parameter that a table accepts."""
    return {
        each["name"]: (each["schema"], each["description"].removeprefix("With a table body only. "))
        for each in formats.query_parameters(request_type)
    }


def takes_truth(endpoint: AnyEndpoint) -> bool:
    return "labels" in endpoint.request.model_fields


def signature(endpoint: AnyEndpoint) -> inspect.Signature:
    table = inspect.Parameter("table", inspect.Parameter.POSITIONAL_ONLY, default=None)
    named = (inspect.Parameter(k.name, inspect.Parameter.KEYWORD_ONLY, default=k.default) for k in keywords(endpoint))
    return inspect.Signature([table, *named])
