"""Thrift's compact protocol, in which Parquet writes its footer and its page headers."""

from typing import Any, TypeVar

_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _MAP, _STRUCT = range(1, 13)
_LONG_LIST = 15
_DEEPEST = 12

Value = TypeVar("Value")


class Long(int):
    """Written with 64 bits, where a plain `int` has 32."""


class Struct(dict[int, Any]):
    """Values by their fields' numbers, as read. It is written back as the bytes that it came from."""

    source: memoryview

    def need(self, field: int, kind: type[Value]) -> Value:
        value = self.get(field)
        if not isinstance(value, kind):
            raise ValueError("its metadata lacks a field")
        return value

    def size(self, field: int) -> int:
        if (value := self.need(field, int)) < 0:
            raise ValueError("a size is negative")
        return value

    def structs(self, field: int) -> list["Struct"]:
        values = self.need(field, list)
        if values and not isinstance(values[0], Struct):
            raise ValueError("its metadata has a field of the wrong type")
        return values


class Reader:
    """`at` is the position of the next byte. A fault is a `ValueError`."""

    def __init__(self, data: memoryview) -> None:
        self.data, self.at = data, 0

    def struct(self) -> Struct:
        try:
            return self._struct(0)
        except IndexError:
            raise ValueError("its metadata ends too soon") from None

    def take(self, size: int) -> memoryview:
        self.at += size
        if self.at > len(self.data):
            raise ValueError("a part of it ends too soon")
        return self.data[self.at - size : self.at]

    def _struct(self, depth: int) -> Struct:
        fields, field, start = Struct(), 0, self.at
        while head := self.data[self.at]:
            self.at += 1
            kind, previous = head & 15, field
            field = field + (head >> 4) if head >> 4 else self._integer()
            # Another reader might keep the other of two values.
            if field <= previous and (field in fields or field <= 0):
                raise ValueError("its metadata repeats a field")
            fields[field] = kind == _TRUE if kind in (_TRUE, _FALSE) else self._value(kind, depth)
        self.at += 1
        fields.source = self.data[start : self.at]
        return fields

    def _value(self, kind: int, depth: int) -> Any:
        if _I16 <= kind <= _I64:
            return self._integer()
        if kind == _BINARY:
            return bytes(self.take(self._varint()))
        if kind in (_TRUE, _FALSE, _BYTE, _DOUBLE):
            return bytes(self.take(8 if kind == _DOUBLE else 1))
        if depth > _DEEPEST or kind not in (_STRUCT, _LIST, _SET):
            raise ValueError("its metadata cannot be read")
        if kind == _STRUCT:
            return self._struct(depth + 1)
        length, kind = divmod(self.take(1)[0], 16)
        return [self._value(kind, depth + 1) for _ in range(self._varint() if length == _LONG_LIST else length)]

    def _integer(self) -> int:
        zigzag = self._varint()
        return (zigzag >> 1) ^ -(zigzag & 1)

    def _varint(self) -> int:
        value = shift = 0
        while (byte := self.data[self.at]) > 127 and shift < 64:
            value |= (byte & 127) << shift
            shift += 7
            self.at += 1
        if (value := value | byte << shift) >> 64 or shift >= 64:
            raise ValueError("a number in its metadata is too long")
        self.at += 1
        return value


def write(value: Any) -> bytes:
    """A dict is a struct, whose fields must be in order and close together. Integers must not be negative."""
    if isinstance(value, Struct):
        return bytes(value.source)
    if isinstance(value, dict):
        steps = zip([0, *value], value.items(), strict=False)
        fields = (bytes([(field - last) << 4 | _kind(item)]) + write(item) for last, (field, item) in steps)
        return b"".join(fields) + b"\0"
    if isinstance(value, list):
        head = _LONG_LIST << 4 | (_kind(value[0]) if value else _STRUCT)
        return bytes([head]) + _varint(len(value)) + b"".join(map(write, value))
    if isinstance(value, bytes):
        return _varint(len(value)) + value
    return b"" if isinstance(value, bool) else _varint(2 * value)


def _kind(value: object) -> int:
    if isinstance(value, bool):
        return _TRUE if value else _FALSE
    return {int: _I32, Long: _I64, bytes: _BINARY, list: _LIST}.get(type(value), _STRUCT)


def _varint(value: int) -> bytes:
    written = bytearray()
    while value > 127:
        written.append(value & 127 | 128)
        value >>= 7
    return bytes([*written, value])
