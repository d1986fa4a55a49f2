"""Where Arrow's stream and file formats keep each column's buffers, and how such buffers are put into a stream.

The numbers are those of the format's `Message.fbs` and `File.fbs`. A fault is a `ValueError`.
"""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from rocserve.formats.tables import flatbuffers
from rocserve.formats.tables.arrow_types import FIELDS, VIEWS, Field, read_fields
from rocserve.formats.tables.flatbuffers import Longs, Table

FILE_MAGIC = b"ARROW1"
CONTINUATION = b"\xff\xff\xff\xff"

# Message, and the types of its header
_VERSION, _HEADER_TYPE, _HEADER, _BODY_LENGTH = range(4)
_SCHEMA, _DICTIONARY_BATCH, _RECORD_BATCH = 1, 2, 3
_VERSION_5 = 4
# RecordBatch, and its BodyCompression
_ROWS, _NODES, _BUFFERS, _COMPRESSION, _VIEW_BUFFERS = range(5)
_CODEC = 0
# DictionaryBatch
_ID, _DATA, _IS_DELTA = range(3)
# Footer
_FOOTER_SCHEMA, _DICTIONARY_BLOCKS, _RECORD_BLOCKS = 1, 2, 3
_BLOCK = struct.Struct("<q16x")
_PAIR = struct.Struct("<qq")


@dataclass(frozen=True)
class Chunk:
    """One column's share of a batch. A node is the length and the null count of the column, or of a list's entries."""

    nodes: list[tuple[int, int]]
    buffers: list[memoryview]
    codec: int | None

    @property
    def rows(self) -> int:
        return self.nodes[0][0]

    def size_of(self, buffer: memoryview) -> int:
        """Once decompressed. A compressed buffer begins with that size, or with -1 if it was left as it is."""
        if self.codec is None or not buffer:
            return len(buffer)
        size = int.from_bytes(buffer[:8], "little", signed=True)
        if len(buffer) < 8 or size < -1:
            raise ValueError("a compressed buffer has no size")
        return len(buffer) - 8 if size == -1 else size


@dataclass(frozen=True)
class Span:
    """Where a column's nodes and buffers begin among a batch's, and how many arrays of views come before them."""

    field: Field
    node: int = 0
    buffer: int = 0
    views: int = 0

    def next(self, field: Field) -> "Span":
        arrays = list(self.field.walk())
        buffers, views = sum(array.buffers for array in arrays), sum(array.type in VIEWS for array in arrays)
        return Span(field, self.node + len(arrays), self.buffer + buffers, self.views + views)


@dataclass(frozen=True)
class Batch:
    """Some rows of the table or, with a `dictionary` id, some of a dictionary's values."""

    header: Table
    body: memoryview
    dictionary: int | None = None
    is_delta: bool = False

    def chunk(self, span: Span) -> Chunk:
        end = span.next(span.field)
        extra = self.header.items(_VIEW_BUFFERS, 8).cast("q")[: end.views].tolist()
        if len(extra) < end.views or min(extra, default=0) < 0:
            raise ValueError("a batch does not fit the schema")
        nodes = self._pairs(_NODES, span.node, end.node)
        places = self._pairs(_BUFFERS, span.buffer + sum(extra[: span.views]), end.buffer + sum(extra))
        if nodes[0][0] != self.header.number(_ROWS, "q") or not all(0 <= nulls <= rows for rows, nulls in nodes):
            raise ValueError("a column does not have the rows that it claims")
        codec = self.header.table(_COMPRESSION).number(_CODEC, "B") if self.header.has(_COMPRESSION) else None
        return Chunk(nodes, [_part(self.body, at, length) for at, length in places], codec)

    def _pairs(self, field: int, start: int, stop: int) -> list[tuple[int, int]]:
        pairs = self.header.items(field, _PAIR.size)
        return list(_PAIR.iter_unpack(_part(pairs, start * _PAIR.size, (stop - start) * _PAIR.size)))


def read_layout(data: bytes) -> tuple[list[Span], Iterator[Batch]]:
    """A dictionary comes before the rows that use it."""
    schema, messages = (_of_file if data.startswith(FILE_MAGIC) else _of_stream)(memoryview(data))
    spans: list[Span] = []
    for field in read_fields(schema):
        spans.append(spans[-1].next(field) if spans else Span(field))
    return spans, (_batch(message, body) for message, body in messages)


def _of_file(data: memoryview) -> tuple[Table, Iterator[tuple[Table, memoryview]]]:
    if data[-len(FILE_MAGIC) :] != FILE_MAGIC:
        raise ValueError("its footer is missing")
    length = int.from_bytes(data[-10:-6], "little")
    footer = Table(_part(data, len(data) - 10 - length, length))
    blocks = (footer.items(field, _BLOCK.size) for field in (_DICTIONARY_BLOCKS, _RECORD_BLOCKS))
    return footer.table(_FOOTER_SCHEMA), (
        _message(data, at)[:2] for some in blocks for (at,) in _BLOCK.iter_unpack(some)
    )


def _of_stream(data: memoryview) -> tuple[Table, Iterator[tuple[Table, memoryview]]]:
    first, _, start = _message(data, 0)
    if first.number(_HEADER_TYPE, "B") != _SCHEMA:
        raise ValueError("it does not begin with a schema")

    def messages(at: int) -> Iterator[tuple[Table, memoryview]]:
        # Only its end marker tells a whole stream from one that was cut between two batches.
        while _part(data, at, 8) != CONTINUATION + bytes(4):
            message, body, at = _message(data, at)
            yield message, body
        if at + 8 < len(data):
            raise ValueError("it goes on after its end")

    return first.table(_HEADER), messages(start)


def _message(data: memoryview, at: int) -> tuple[Table, memoryview, int]:
    """With its body, and the position after that."""
    if _part(data, at, 8)[:4] != CONTINUATION:
        raise ValueError("a message is not where it should be")
    length = int.from_bytes(data[at + 4 : at + 8], "little")
    message = Table(_part(data, at + 8, length))
    body = _part(data, at + 8 + length, message.number(_BODY_LENGTH, "q"))
    return message, body, at + 8 + length + len(body)


def _batch(message: Table, body: memoryview) -> Batch:
    kind, header = message.number(_HEADER_TYPE, "B"), message.table(_HEADER)
    if kind == _DICTIONARY_BATCH:
        return Batch(header.table(_DATA), body, header.number(_ID, "q"), bool(header.number(_IS_DELTA, "B")))
    if kind != _RECORD_BATCH:
        raise ValueError("a message is not a batch")
    return Batch(header, body)


def _part(data: memoryview, at: int, length: int) -> memoryview:
    if not 0 <= at <= at + length <= len(data):
        raise ValueError("a part of it is missing")
    return data[at : at + length]


def write_stream(field: Field, chunks: Sequence[Chunk]) -> bytes:
    """A stream of this one column, which has no dictionary."""
    parts: list[bytes | memoryview] = [_framed(_SCHEMA, {FIELDS: [field.described()]}, 0)]
    for chunk in chunks:
        lengths = list(map(len, chunk.buffers))
        *starts, total = accumulate((length + -length % 8 for length in lengths), initial=0)
        places = list(zip(starts, lengths, strict=True))
        header: dict[int, Any] = {_ROWS: chunk.rows, _NODES: Longs(chunk.nodes), _BUFFERS: Longs(places)}
        if chunk.codec is not None:
            header[_COMPRESSION] = {_CODEC: chunk.codec}
        if field.type in VIEWS:
            header[_VIEW_BUFFERS] = Longs([[len(chunk.buffers) - field.buffers]])
        parts.append(_framed(_RECORD_BATCH, header, total))
        for buffer in chunk.buffers:
            parts += buffer, bytes(-len(buffer) % 8)
    return b"".join([*parts, CONTINUATION, bytes(4)])


def _framed(kind: int, header: dict[int, Any], body_length: int) -> bytes:
    message = flatbuffers.write({_VERSION: _VERSION_5, _HEADER_TYPE: kind, _HEADER: header, _BODY_LENGTH: body_length})
    return CONTINUATION + len(message).to_bytes(4, "little") + message
