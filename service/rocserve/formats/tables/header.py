"""Detects the header and the separator of a delimited table."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from rocserve.errors import malformed
from rocserve.formats.tables.wanted import ColumnSelection
from rocserve.formats.upload import Upload

SEARCHED_LINES = 100

_SEPARATORS = ",;\t|"
_SEARCHED_BYTES = 2**20
# A spreadsheet's cell may hold line breaks.
_MOST_LINES_IN_HEADER = 10
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_FILLED = re.compile(rb'[^\s,;|"]')
_NUMBER = re.compile(r"\s*+(?:[+-]?[0-9.,]++(?:[eE][+-]?[0-9]++)?|NA|NaN|nan|#?N/A)\s*+")
# numpy's `savetxt` writes this before its header, and by default separates the cells with a space.
_COMMENT = b"# "


@dataclass(frozen=True)
class Header:
    names: list[str]
    separator: str
    end: int
    """The byte offset at which the data rows begin."""
    is_quoted: bool


def find_header(text: bytes, upload: Upload, wanted: ColumnSelection, separators: str = _SEPARATORS) -> Header:
    """The first line that has all requested columns, or else the likeliest, whose names an error can then list."""
    lines = []
    for line in _lines(text, separators):
        if wanted.has_header and wanted.are_among(line.names):
            return line
        lines.append(line)
    if b"\0" in text[:_SEARCHED_BYTES].partition(b"\n")[0]:
        raise malformed(f"{upload.subject} is not a table of text, or is UTF-16. {upload.encoding_remedy('utf-16le')}")
    if text[:_SEARCHED_BYTES].lstrip().startswith((b'{"', b"[{", b"{\n")):
        raise upload.not_a("CSV")
    if not lines:
        raise malformed("The table has no header. Begin it with a line that names the columns.")
    alike = _most_consistent(lines)
    if not wanted.has_header:
        return replace(alike[0], names=numbered(len(alike[0].names)), end=0)
    nearest = max(lines, key=lambda line: wanted.count_among(line.names))
    if wanted.count_among(nearest.names) > max(wanted.count_among(line.names) for line in alike):
        return nearest
    return alike[choose_line([line.names for line in alike], wanted)]


def choose_line(lines: Sequence[Sequence[str]], wanted: ColumnSelection) -> int:
    """The index of the header among the first lines: it has the requested names, or is the fullest above the data."""
    for at, line in enumerate(lines):
        if wanted.are_among(line):
            return at
    counts = [wanted.count_among(line) for line in lines]
    if max(counts):
        return counts.index(max(counts))
    filled = [sum(bool(cell.strip()) for cell in line) for line in lines]
    # A title may have a number too, but it does not fill its line.
    full = [at for at, count in enumerate(filled) if 2 * count > max(filled)] or [0]
    numbers = next((at for at in full if any(map(is_number, lines[at]))), full[0])
    return max((at for at in full if at < numbers), key=lambda at: (filled[at], at), default=full[0])


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def numbered(width: int) -> list[str]:
    return [str(number) for number in range(1, width + 1)]


def _lines(text: bytes, separators: str) -> Iterator[Header]:
    """Candidate headers: each of the first non-empty lines, split by each separator."""
    filled = (line for line in _LINE.finditer(text, 0, _SEARCHED_BYTES) if _FILLED.search(line[0]))
    for first in islice(filled, SEARCHED_LINES):
        yield from _splits(text, first.start(), separators)
        if first[0].startswith(_COMMENT):
            yield from _splits(text, first.start() + len(_COMMENT), separators + " " * _has_spaced_row(text, first))


def _has_spaced_row(text: bytes, line: re.Match[bytes]) -> bool:
    row = _LINE.match(text, line.end(), _SEARCHED_BYTES)
    return bool(row and all(map(is_number, row[0].decode(errors="replace").split(" "))) and b" " in row[0])


def _splits(text: bytes, start: int, separators: str) -> Iterator[Header]:
    lines = list(islice(_LINE.finditer(text, start, _SEARCHED_BYTES), _MOST_LINES_IN_HEADER))
    for separator in separators:
        decoded = (line[0].decode(errors="replace") for line in lines)
        records = csv.reader(decoded, delimiter=separator, skipinitialspace=True)
        with suppress(csv.Error, StopIteration):
            names = next(records)
            end = lines[records.line_num - 1].end()
            if end < _SEARCHED_BYTES:
                yield Header(names, separator, end, text.startswith(b'"', start))


def _most_consistent(lines: list[Header]) -> list[Header]:
    """The candidates for the separator that gives the most lines the same number of cells."""
    shapes = Counter((line.separator, len(line.names)) for line in lines if len(line.names) > 1)
    if not shapes:
        return lines[:1]
    separator, width = max(shapes, key=lambda shape: (shapes[shape], (" " + _SEPARATORS).index(shape[0])))
    return [line for line in lines if line.separator == separator and len(line.names) >= max(width - 1, 2)]
