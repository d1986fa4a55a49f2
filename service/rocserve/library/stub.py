"""Writes `functions.pyi`, from which editors learn the functions: `python -m rocserve.library.stub`."""

import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NotRequired, Required, Union, get_args, get_origin

import numpy as np
from numpy.typing import NDArray
from pydantic.fields import FieldInfo
from typing_extensions import get_type_hints, is_typeddict

from rocserve.endpoints import ENDPOINTS, Endpoint
from rocserve.library.signatures import Keyword, introduction, keywords
from rocserve.schemas.fields import COLUMN_FIELDS

FILE = Path(__file__).with_name("functions.pyi")

_HEAD = '''\
# Written by `python -m rocserve.library.stub` from the endpoints' schemas. Do not edit it.
# ruff: noqa
# fmt: off
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, type_check_only

from numpy.typing import NDArray

from rocserve.library.results import Record, Result

Table: TypeAlias = Any
"""A DataFrame, a path, a folder or a list of these."""
Column: TypeAlias = Any
"""A list or an array with an entry for each row; with a table, a column's name."""
Columns: TypeAlias = Mapping[str, Column] | Sequence[Any] | Any
"""Columns under their names; with a table, one name or several."""
'''
_LABEL = "str | int | bool"
_TAKE_LABELS = ("positive_label", "classes", "baseline", "ignore_labels")


def stub() -> str:
    records: dict[str, type] = {}
    functions = [_function(endpoint, records) for endpoint in ENDPOINTS]
    classes: dict[str, str] = {}
    # Writing a class comes upon further ones.
    while waiting := [name for name in records if name not in classes]:
        classes |= {name: _class(records[name], records) for name in waiting}
    exported = f"__all__ = {[endpoint.name for endpoint in ENDPOINTS]}\n"
    return "\n".join([_HEAD, exported, *functions, *(classes[name] for name in sorted(classes))])


def _function(endpoint: Endpoint, records: dict[str, type]) -> str:
    named = (f"{keyword.name}: {_taken(keyword)} = {keyword.default!r}," for keyword in keywords(endpoint))
    parameters = textwrap.indent("\n".join(["table: Table | None = None, /, *,", *named]), "    ")
    docstring = textwrap.indent(f'"""{introduction(endpoint)}\n"""', "    ")
    return f"def {endpoint.name}(\n{parameters}\n) -> {_written(endpoint.response, records)}:\n{docstring}\n"


def _taken(keyword: Keyword) -> str:
    """The type of an argument, which is wider than that of the field that it becomes."""
    if isinstance(keyword.annotation, str):
        return keyword.annotation
    if field := COLUMN_FIELDS.get(keyword.name):
        return "Columns | None" if field.named else "Column | None"
    if keyword.name == "models":
        return "Columns | None"
    written = _written(keyword.annotation, {}).replace("list[", "Sequence[").replace("dict[", "Mapping[")
    if keyword.name in _TAKE_LABELS:
        written = written.replace("str", _LABEL)
    if written.startswith("Sequence["):
        entry = written.removeprefix("Sequence[").rpartition("]")[0].removesuffix(" | None")
        return f"{entry} | NDArray[Any] | {written}"
    return written


def _class(record: type, records: dict[str, type]) -> str:
    bases = [base for base in getattr(record, "__orig_bases__", ()) if is_typeddict(base)]
    inherited = {name: hint for base in bases for name, hint in get_type_hints(base, include_extras=True).items()}
    own = {name: hint for name, hint in get_type_hints(record, include_extras=True).items() if name not in inherited}
    names = [_written(base, records) for base in bases]
    if any(record is endpoint.response for endpoint in ENDPOINTS):
        names.append("Result")
    lines = [line for name, hint in own.items() for line in _member(name, hint, records)] or ["..."]
    body = textwrap.indent("\n".join(lines), "    ")
    return f"@type_check_only\nclass {record.__name__}({', '.join(names) or 'Record'}):\n{body}\n"


def _member(name: str, hint: Any, records: dict[str, type]) -> Iterator[str]:
    yield f"{name}: {_written(hint, records)}"
    annotated = get_args(hint)[0] if get_origin(hint) in (NotRequired, Required) else hint
    for note in getattr(annotated, "__metadata__", ()):
        if isinstance(note, FieldInfo) and note.description:
            yield f'"""{note.description} """'.replace('. """', '."""')


def _written(hint: Any, records: dict[str, type]) -> str:
    """A type as the stub spells it. The typed dictionaries in it are added to `records`."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Annotated, NotRequired, Required):
        return _written(arguments[0], records)
    if origin in (Union, UnionType):
        return " | ".join(_written(argument, records) for argument in arguments)
    if origin is Literal:
        return f"Literal{list(arguments)}"
    if origin in (np.ndarray, NDArray):  # Newer numpys keep the alias.
        return "NDArray[Any]"
    if origin in (list, dict):
        return f"{origin.__name__}[{', '.join(_written(argument, records) for argument in arguments)}]"
    if is_typeddict(hint):
        if records.setdefault(hint.__name__, hint) is not hint:
            raise TypeError(f"Two schemas are named {hint.__name__}. Rename one.")
        return str(hint.__name__)
    return "None" if hint is NoneType else hint.__name__ if hint in (str, int, float, bool) else "Any"


if __name__ == "__main__":
    FILE.write_text(stub(), "utf-8")
