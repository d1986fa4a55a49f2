"""Writes the type stub `functions.pyi` for editors and type checkers: `python -m rocserve.library.stub`.

Each function lists all its keywords. Shared TypedDicts with `Unpack` would be shorter, but they cannot show defaults,
and Jedi, which completes code in IPython and Spyder, does not read them.
"""

import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NotRequired, Required, Union, get_args, get_origin

import numpy as np
from numpy.typing import NDArray
from pydantic.fields import FieldInfo
from typing_extensions import get_type_hints, is_typeddict

from rocserve.endpoints.endpoint import AnyEndpoint
from rocserve.endpoints.registry import ENDPOINTS
from rocserve.library.docstrings import docstring
from rocserve.library.signatures import Keyword, keywords
from rocserve.schemas.fields import COLUMN_FIELDS

FILE = Path(__file__).with_name("functions.pyi")

_HEADER = '''\
# Written by `python -m rocserve.library.stub` from the endpoints' schemas. Do not edit it.
# ruff: noqa
# fmt: off
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypeVar

from numpy.typing import NDArray

from rocserve.library.results import Record, Result

Table: TypeAlias = Any
"""A DataFrame, a path, a folder or a list of these."""
Column: TypeAlias = Any
"""A list or an array with an entry for each row; with a table, a column's name."""
Columns: TypeAlias = Mapping[str, Column] | Sequence[Any] | Any
"""Columns under their names; with a table, one name or several."""
Label: TypeAlias = str | int | bool
_T = TypeVar("_T")
OneOrMany: TypeAlias = _T | Sequence[_T] | NDArray[Any]
'''
_TAKE_LABELS = ("positive_label", "classes", "baseline", "ignore_labels", "abstain")


def stub() -> str:
    records: dict[str, type] = {}
    functions = [_function(endpoint, records) for endpoint in ENDPOINTS]
    classes: dict[str, str] = {}
    # Writing a class can add the classes of its fields to `records`.
    while waiting := [name for name in records if name not in classes]:
        classes |= {name: _class(records[name], records) for name in waiting}
    exported = f"__all__ = {[endpoint.name for endpoint in ENDPOINTS]}\n"
    return "\n".join([_HEADER, exported, *functions, "".join(classes[name] for name in sorted(classes))])


def _function(endpoint: AnyEndpoint, records: dict[str, type]) -> str:
    lines = ["    table: Table = None, /, *,"]
    for keyword in keywords(endpoint):
        parameter = f" {keyword.name}: {_argument_type(keyword)} = {keyword.default!r},"
        if len(lines[-1] + parameter) > 120:
            lines.append("   ")
        lines[-1] += parameter
    body = textwrap.indent(f'"""{docstring(endpoint, brief=True)}"""', "    ")
    return "\n".join([f"def {endpoint.name}(", *lines, f") -> {_type_text(endpoint.response, records)}:", body, ""])


def _argument_type(keyword: Keyword) -> str:
    """The type that a keyword accepts, which is wider than the type of its request field."""
    if isinstance(keyword.annotation, str):
        return keyword.annotation
    if field := COLUMN_FIELDS.get(keyword.name):
        return "Columns" if field.named or field.per_model or keyword.name == "confidences" else "Column"
    if keyword.name == "models":
        return "Columns"
    text = _type_text(keyword.annotation, {}).replace("list[", "Sequence[").replace("dict[", "Mapping[")
    if keyword.name in _TAKE_LABELS:
        text = text.replace("str", "Label")
    return text.replace("Sequence[", "OneOrMany[", 1) if text.startswith("Sequence[") else text


def _class(record: type, records: dict[str, type]) -> str:
    bases = [base for base in getattr(record, "__orig_bases__", ()) if is_typeddict(base)]
    inherited = {name: hint for base in bases for name, hint in get_type_hints(base, include_extras=True).items()}
    own = {name: hint for name, hint in get_type_hints(record, include_extras=True).items() if name not in inherited}
    names = [_type_text(base, records) for base in bases]
    if any(record is endpoint.response for endpoint in ENDPOINTS):
        names.append("Result")
    body = "".join(f"\n    {line}" for name, hint in own.items() for line in _member(name, hint, records))
    return f"class {record.__name__}({', '.join(names) or 'Record'}):{body or ' ...'}\n"


def _member(name: str, hint: Any, records: dict[str, type]) -> Iterator[str]:
    yield f"{name}: {_type_text(hint, records)}"
    annotated = get_args(hint)[0] if get_origin(hint) in (NotRequired, Required) else hint
    for note in getattr(annotated, "__metadata__", ()):
        if isinstance(note, FieldInfo) and note.description:
            yield f'"""{note.description} """'.replace('. """', '."""')


def _type_text(hint: Any, records: dict[str, type]) -> str:
    """The source text of a type. Any TypedDict in it is added to `records`."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Annotated, NotRequired, Required):
        return _type_text(arguments[0], records)
    if origin in (Union, UnionType):
        return " | ".join(_type_text(argument, records) for argument in arguments)
    if origin is Literal:
        return f"Literal{list(arguments)}"
    if origin in (np.ndarray, NDArray):  # Newer versions of numpy keep the alias.
        return "NDArray[Any]"
    if origin in (list, dict):
        return f"{origin.__name__}[{', '.join(_type_text(argument, records) for argument in arguments)}]"
    if is_typeddict(hint):
        if records.setdefault(hint.__name__, hint) is not hint:
            raise TypeError(f"Two schemas are named {hint.__name__}. Rename one.")
        return str(hint.__name__)
    return "None" if hint is NoneType else hint.__name__ if hint in (str, int, float, bool) else "Any"


if __name__ == "__main__":
    FILE.write_text(stub(), "utf-8")
