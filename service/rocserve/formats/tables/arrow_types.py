"""Arrow's schema: each column's type, and how many buffers that type has.

The numbers are those of the format's `Schema.fbs`. A fault is a `ValueError`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import count
from typing import Any

from rocserve.formats.tables.flatbuffers import Table
from rocserve.refusal import malformed, over_limit


class Type(IntEnum):
    NULL = 1
    INT = 2
    FLOAT = 3
    BINARY = 4
    TEXT = 5
    BOOLEAN = 6
    DECIMAL = 7
    DATE = 8
    TIME = 9
    TIMESTAMP = 10
    INTERVAL = 11
    LIST = 12
    STRUCT = 13
    UNION = 14
    FIXED_BINARY = 15
    FIXED_LIST = 16
    MAP = 17
    DURATION = 18
    LARGE_BINARY = 19
    LARGE_TEXT = 20
    LARGE_LIST = 21
    RUN_END_ENCODED = 22
    BINARY_VIEW = 23
    TEXT_VIEW = 24
    LIST_VIEW = 25
    LARGE_LIST_VIEW = 26


LISTS = {Type.LIST, Type.LARGE_LIST, Type.FIXED_LIST}
VIEWS = {Type.BINARY_VIEW, Type.TEXT_VIEW}
# The bits in an offset, for the types that find their bytes by offsets.
OFFSET_BITS = {Type.BINARY: 32, Type.TEXT: 32, Type.LARGE_BINARY: 64, Type.LARGE_TEXT: 64}
# The other types have two buffers.
_BUFFERS = {
    **dict.fromkeys([Type.NULL, Type.RUN_END_ENCODED], 0),
    **dict.fromkeys([Type.STRUCT, Type.FIXED_LIST], 1),
    **dict.fromkeys([*OFFSET_BITS, Type.LIST_VIEW, Type.LARGE_LIST_VIEW], 3),
}
# Each type's parameters, as codes of the `struct` module. A time zone is left out, so times are in UTC.
_PARAMETERS = {
    Type.INT: "iB",
    Type.DECIMAL: "iii",
    Type.TIME: "hi",
    **dict.fromkeys([Type.FLOAT, Type.DATE, Type.TIMESTAMP, Type.DURATION, Type.UNION], "h"),
    **dict.fromkeys([Type.FIXED_BINARY, Type.FIXED_LIST], "i"),
}
_FLOATS = {0: "<f2", 1: "<f4", 2: "<f8"}

# Schema
_ENDIANNESS, FIELDS = 0, 1
# Field
_NAME, _NULLABLE, _TYPE, _TYPE_PARAMETERS, _DICTIONARY, _CHILDREN = range(6)
# DictionaryEncoding
_ID, _KEY_TYPE = 0, 1

_MOST_FIELDS = 50_000
_DEEPEST = 32
_LONGEST_NAME = 1024


@dataclass(frozen=True)
class Field:
    """A dictionary column is a field of integer keys, with the `dictionary`'s id and the field of its values."""

    name: str
    type: Type
    parameters: dict[int, int]
    children: tuple["Field", ...] = ()
    dictionary: tuple[int, "Field"] | None = None

    @property
    def buffers(self) -> int:
        """Without its children's, and without those that hold the bytes of views."""
        return 1 + self.parameters.get(0, 0) if self.type is Type.UNION else _BUFFERS.get(self.type, 2)

    @property
    def numpy_type(self) -> str | None:
        if self.type is Type.INT and self.parameters.get(0) in (8, 16, 32, 64):
            return f"<{'i' if self.parameters.get(1) else 'u'}{self.parameters[0] // 8}"
        return _FLOATS.get(self.parameters.get(0, 0)) if self.type is Type.FLOAT else None

    def walk(self) -> Iterator["Field"]:
        """In the order of a batch's arrays."""
        yield self
        for child in self.children:
            yield from child.walk()

    def described(self) -> dict[int, Any]:
        children = [child.described() for child in self.children]
        return {_NAME: b"x", _NULLABLE: 1, _TYPE: self.type, _TYPE_PARAMETERS: self.parameters, _CHILDREN: children}


def integers(bits: int) -> Field:
    return Field("", Type.INT, {0: bits, 1: True})


def read_fields(schema: Table) -> list[Field]:
    if schema.number(_ENDIANNESS, "h"):
        raise malformed("The Arrow data is big-endian. Write it in little-endian order.")
    counter = count()
    return [_field(field, 0, counter) for field in schema.tables(FIELDS)]


def _field(field: Table, depth: int, counter: Iterator[int]) -> Field:
    if next(counter) >= _MOST_FIELDS or depth > _DEEPEST:
        raise over_limit((), f"The schema has over {_MOST_FIELDS:,} fields or {_DEEPEST} levels. Send fewer columns.")
    name = str(field.items(_NAME)[:_LONGEST_NAME], errors="replace")
    if not 1 <= (number := field.number(_TYPE, "B")) <= len(Type):
        raise ValueError("a column is of no known type")
    children = tuple(_field(child, depth + 1, counter) for child in field.tables(_CHILDREN))
    values = Field(name, Type(number), _parameters(Type(number), field.table(_TYPE_PARAMETERS)), children)
    if not field.has(_DICTIONARY):
        return values
    encoding = field.table(_DICTIONARY)
    keys = _parameters(Type.INT, encoding.table(_KEY_TYPE)) if encoding.has(_KEY_TYPE) else integers(32).parameters
    return Field(name, Type.INT, keys, dictionary=(encoding.number(_ID, "q"), values))


def _parameters(type_: Type, table: Table) -> dict[int, int]:
    parameters = {at: table.number(at, code) for at, code in enumerate(_PARAMETERS.get(type_, "")) if table.has(at)}
    if type_ is not Type.DECIMAL and min(parameters.values(), default=0) < 0:
        raise ValueError("a type has a negative size")
    return parameters
