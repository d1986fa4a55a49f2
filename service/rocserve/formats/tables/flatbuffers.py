"""FlatBuffers, in which Arrow writes its metadata. A fault is a `ValueError`."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

_SLOT = 8


class Table:
    """A table's fields are asked for by their positions in its definition."""

    def __init__(self, data: memoryview, pointer_at: int = 0) -> None:
        self._data = data
        self._at = self._follow(pointer_at)
        self._offsets_at = self._at - self._unpack("<i", self._at)
        self._fields = self._unpack("<H", self._offsets_at) // 2 - 2

    def has(self, field: int) -> bool:
        return bool(self._place(field))

    def number(self, field: int, code: str) -> int:
        """`code` is the `struct` module's. A field that is left out is 0."""
        return self._unpack(f"<{code}", at) if (at := self._place(field)) else 0

    def table(self, field: int) -> "Table":
        if not (at := self._place(field)):
            raise ValueError("its metadata lacks a field")
        return Table(self._data, at)

    def tables(self, field: int) -> Iterator["Table"]:
        return (Table(self._data, at) for at in self._vector(field, 4))

    def items(self, field: int, size: int = 1) -> memoryview:
        """The bytes of a string, or of a vector whose items have this size."""
        places = self._vector(field, size)
        return self._data[places.start : places.stop]

    def _place(self, field: int) -> int:
        offset = self._unpack("<H", self._offsets_at + 4 + 2 * field) if field < self._fields else 0
        return offset and self._at + offset

    def _vector(self, field: int, size: int) -> range:
        if not (at := self._place(field)):
            return range(0)
        start = self._follow(at) + 4
        end = start + size * self._unpack("<I", start - 4)
        if end > len(self._data):
            raise ValueError("its metadata ends too soon")
        return range(start, end, size)

    def _follow(self, at: int) -> int:
        return at + self._unpack("<I", at)

    def _unpack(self, code: str, at: int) -> int:
        if not 0 <= at <= len(self._data) - struct.calcsize(code):
            raise ValueError("its metadata points outside itself")
        return int(struct.unpack_from(code, self._data, at)[0])


@dataclass(frozen=True)
class Longs:
    """A vector of structs that are made of 64-bit integers."""

    structs: Sequence[Sequence[int]]


def write(root: dict[int, Any]) -> bytes:
    """A dict is a table, a list is a vector of tables, and bytes are a string."""
    out = bytearray(4)
    _write(out, 0, root)
    return bytes(out + bytes(-len(out) % _SLOT))


def _write(out: bytearray, pointer_at: int, value: Any) -> None:
    """Appends the value, and points at it."""
    if isinstance(value, dict):
        # Every field gets eight bytes: in little-endian order, a narrower number is their beginning.
        offsets = [4 + _SLOT * field if field in value else 0 for field in range(max(value, default=-1) + 1)]
        offsets_at = len(out)
        out += struct.pack(f"<{2 + len(offsets)}H", 4 + 2 * len(offsets), 4 + _SLOT * len(offsets), *offsets)
    out += bytes((4 - len(out)) % _SLOT)
    at = len(out)
    struct.pack_into("<I", out, pointer_at, at - pointer_at)
    if isinstance(value, dict):
        out += struct.pack("<i", at - offsets_at) + bytes(_SLOT * len(offsets))
        for field, item in value.items():
            if isinstance(item, int):
                struct.pack_into("<q", out, at + offsets[field], item)
            else:
                _write(out, at + offsets[field], item)
    elif isinstance(value, list):
        out += struct.pack("<I", len(value)) + bytes(4 * len(value))
        for index, item in enumerate(value):
            _write(out, at + 4 + 4 * index, item)
    elif isinstance(value, Longs):
        numbers = [number for item in value.structs for number in item]
        out += struct.pack(f"<I{len(numbers)}q", len(value.structs), *numbers)
    else:
        out += struct.pack("<I", len(value)) + value + bytes(2 - len(value) % 2)
