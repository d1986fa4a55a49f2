"""Where a Parquet file keeps each column's pages, and how such pages are put into a file.

The numbers of the fields are those of the format's `parquet.thrift`. A fault is a `ValueError`.
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rocserve.formats.tables import thrift
from rocserve.formats.tables.thrift import Long, Struct
from rocserve.refusal import over_limit

MAGIC = b"PAR1"
INT32, BYTE_ARRAY, FIXED_LEN_BYTE_ARRAY = 1, 6, 7
DELTA_BINARY_PACKED, DELTA_BYTE_ARRAY = 5, 7

# FileMetaData
_VERSION, _SCHEMA, _FILE_ROWS, _ROW_GROUPS = 1, 2, 3, 4
# SchemaElement
_TYPE, _TYPE_LENGTH, _REPETITION, _NAME, _CHILDREN = 1, 2, 3, 4, 5
_REPEATED = 2
# RowGroup
_CHUNKS, _GROUP_BYTES, _GROUP_ROWS = 1, 2, 3
# ColumnChunk
_CHUNK_OFFSET, _METADATA = 2, 3
# ColumnMetaData
_ENCODINGS, _PATH, _CODEC, _CHUNK_VALUES, _CHUNK_SIZE, _CHUNK_STORED, _DATA_AT, _DICTIONARY_AT = 2, 3, 4, 5, 6, 7, 9, 11
# PageHeader
_PAGE_TYPE, _PAGE_SIZE, _PAGE_STORED, _CHECKSUM = 1, 2, 3, 4
_PAGE_VALUES = 1
_DICTIONARY_PAGE = 2
# For each type of page: the field that holds its details, and the field among those that holds the encoding.
_DETAILS = {0: (5, 2), _DICTIONARY_PAGE: (7, 2), 3: (8, 4)}

# Python reads some megabytes of metadata in a second.
_LONGEST_FOOTER = 2**23
_LONGEST_PAGE_HEADER = 2**15


@dataclass(frozen=True)
class Field:
    """One of the table's columns: its elements of the schema, and the positions of its chunks in a row group."""

    elements: Sequence[Any]
    leaves: range

    @property
    def name(self) -> str:
        return bytes(self.elements[0][_NAME]).decode(errors="replace")

    @property
    def list_depth(self) -> int:
        return sum(element.get(_REPETITION) == _REPEATED for element in self.elements)

    @property
    def type(self) -> int:
        return int(self.elements[-1][_TYPE])

    @property
    def fixed_bytes(self) -> int:
        return int(self.elements[-1].size(_TYPE_LENGTH)) if self.type == FIXED_LEN_BYTE_ARRAY else 0

    def retyped(self, type_: int) -> "Field":
        leaf = self.elements[-1]
        return Field([{_TYPE: type_, _REPETITION: leaf.size(_REPETITION), _NAME: leaf[_NAME]}], self.leaves)


@dataclass(frozen=True)
class Page:
    header: Any
    stored: memoryview
    size: int
    """Once decompressed."""
    values: int
    encoding: int
    is_dictionary: bool

    def read_as(self, encoding: int) -> "Page":
        details_at, encoding_at = _DETAILS[self.header[_PAGE_TYPE]]
        details = {at: value for at, value in sorted(self.header[details_at].items()) if at < 8 and _is_size(value)}
        header = {at: self.header[at] for at in (_PAGE_TYPE, _PAGE_SIZE, _PAGE_STORED)}
        header[details_at] = details | {encoding_at: encoding}
        return Page(header, self.stored, self.size, self.values, encoding, self.is_dictionary)


@dataclass(frozen=True)
class Chunk:
    """One column's pages in one row group."""

    codec: int
    pages: list[Page]

    @property
    def values(self) -> int:
        return sum(page.values for page in self.pages if not page.is_dictionary)


@dataclass(frozen=True)
class RowGroup:
    rows: int
    chunks: list[Chunk]


class Layout:
    def __init__(self, data: bytes) -> None:
        length = int.from_bytes(data[-8:-4], "little")
        if not data.endswith(MAGIC) or length > len(data) - 12:
            raise ValueError("its footer is missing")
        if length > _LONGEST_FOOTER:
            raise over_limit((), f"The Parquet footer is over {_LONGEST_FOOTER:,} bytes. Write fewer row groups.")
        self._pages = memoryview(data)[: -8 - length]
        footer = thrift.Reader(memoryview(data)[-8 - length : -8]).struct()
        self.fields = list(_fields(footer.structs(_SCHEMA)))
        self.groups = [(group.size(_GROUP_ROWS), group.structs(_CHUNKS)) for group in footer.structs(_ROW_GROUPS)]
        leaves = sum(len(field.leaves) for field in self.fields)
        if any(len(chunks) != leaves for _, chunks in self.groups):
            raise ValueError("a row group does not fit the schema")
        if sum(rows for rows, _ in self.groups) != footer.size(_FILE_ROWS):
            raise ValueError("its row groups do not add up to its rows")

    def codec(self, chunk: Struct) -> int:
        return chunk.need(_METADATA, Struct).size(_CODEC)

    def pages(self, chunk: Struct) -> Iterator[Page]:
        metadata = chunk.need(_METADATA, Struct)
        # Some writers give 0 for a dictionary that is not there.
        start = metadata.size(_DICTIONARY_AT if metadata.get(_DICTIONARY_AT) else _DATA_AT)
        left, values = self._pages[start : start + metadata.size(_CHUNK_STORED)], 0
        while values < metadata.size(_CHUNK_VALUES):
            header = thrift.Reader(left[:_LONGEST_PAGE_HEADER]).struct()
            end = len(header.source) + header.size(_PAGE_STORED)
            if end > len(left):
                raise ValueError("a page ends too soon")
            page, left = _page(header, left[len(header.source) : end]), left[end:]
            values += 0 if page.is_dictionary else page.values
            yield page
        if values != metadata.size(_CHUNK_VALUES):
            raise ValueError("a column's pages do not add up to its values")


def _fields(schema: list[Struct]) -> Iterator[Field]:
    """The schema is a tree, written depth first after its root."""
    start, leaves, first_leaf, awaited = 1, 0, 0, 1
    for at, element in enumerate(schema[1:], 1):
        element.need(_NAME, bytes)
        children = element.size(_CHILDREN) if _CHILDREN in element else 0
        if not children and _TYPE in element:
            element.size(_TYPE)
            leaves += 1
        if not (awaited := awaited + children - 1):
            yield Field(schema[start : at + 1], range(first_leaf, leaves))
            start, first_leaf, awaited = at + 1, leaves, 1
    if start != len(schema):
        raise ValueError("its schema ends too soon")


def _page(header: Struct, stored: memoryview) -> Page:
    if (kind := header.size(_PAGE_TYPE)) not in _DETAILS:
        raise ValueError("a page is of no known type")
    if _CHECKSUM in header and header.need(_CHECKSUM, int) % 2**32 != zlib.crc32(stored):
        raise ValueError("a page does not match its checksum")
    details_at, encoding_at = _DETAILS[kind]
    details = header.need(details_at, Struct)
    size, values, encoding = header.size(_PAGE_SIZE), details.size(_PAGE_VALUES), details.size(encoding_at)
    return Page(header, stored, size, values, encoding, kind == _DICTIONARY_PAGE)


def _is_size(value: object) -> bool:
    return isinstance(value, int) and value >= 0


def write_file(fields: Sequence[Field], groups: Sequence[RowGroup]) -> bytes:
    """A file of these pages. Its footer has nothing but what they imply."""
    parts: list[bytes | memoryview] = [MAGIC]
    at, described = len(MAGIC), []
    for group in groups:
        chunks = []
        for field, chunk in zip(fields, group.chunks, strict=True):
            pages = [part for page in chunk.pages for part in (thrift.write(page.header), page.stored)]
            stored = sum(map(len, pages))
            metadata = {
                _TYPE: field.type,
                _ENCODINGS: sorted({page.encoding for page in chunk.pages}),
                _PATH: [element[_NAME] for element in field.elements],
                _CODEC: chunk.codec,
                _CHUNK_VALUES: Long(chunk.values),
                _CHUNK_SIZE: Long(sum(page.size for page in chunk.pages)),
                _CHUNK_STORED: Long(stored),
                _DATA_AT: Long(at),
            }
            chunks.append({_CHUNK_OFFSET: Long(at), _METADATA: metadata})
            parts += pages
            at += stored
        described.append({_CHUNKS: chunks, _GROUP_BYTES: Long(0), _GROUP_ROWS: Long(group.rows)})
    schema = [{_NAME: b"table", _CHILDREN: len(fields)}, *(element for field in fields for element in field.elements)]
    rows = Long(sum(group.rows for group in groups))
    footer = thrift.write({_VERSION: 1, _SCHEMA: schema, _FILE_ROWS: rows, _ROW_GROUPS: described})
    return b"".join([*parts, footer, len(footer).to_bytes(4, "little"), MAGIC])
