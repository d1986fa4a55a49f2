"""Finds a delimited table's header, and with it the separator."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from rocserve.formats.tables.wanted import Wanted
from rocserve.refusal import malformed

SEPARATORS = ",;\t|"

_SEARCHED_BYTES = 2**20
_SEARCHED_LINES = 100
# A spreadsheet's cell may hold line breaks.
_MOST_LINES_IN_HEADER = 10
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_FILLED = re.compile(rb'[^\s,;|"]')
_NUMBER = re.compile(r"\s*+[+-]?[0-9.,]++(?:[eE][+-]?[0-9]++)?\s*+")


@dataclass(frozen=True)
class Header:
    names: list[str]
    separator: str
    end: int
    """Where the rows begin."""
    is_quoted: bool


def find_header(text: bytes, wanted: Wanted) -> Header:
    """The first line with all the wanted columns; or else the likeliest, so that a refusal can list its names."""
    lines = []
    for line in _lines(text):
        if wanted.count_among(line.names) == len(wanted.uses):
            return line
        lines.append(line)
    if b"\0" in text[:_SEARCHED_BYTES]:
        raise malformed("The body is not a table of text. If it is UTF-16, add `; charset=utf-16le` to `Content-Type`.")
    if text.lstrip().startswith((b'{"', b"[{", b"{\n")):
        raise malformed("The body is JSON. Set `Content-Type` to application/json, or application/x-ndjson for lines.")
    if not lines:
        raise malformed("The table has no header. Begin it with a line that names the columns.")
    nearest = max(lines, key=lambda line: wanted.count_among(line.names))
    return nearest if wanted.count_among(nearest.names) else _above_the_numbers(lines)


def _lines(text: bytes) -> Iterator[Header]:
    """Each of the first lines that are not empty, under each separator."""
    filled = (line for line in _LINE.finditer(text, 0, _SEARCHED_BYTES) if _FILLED.search(line[0]))
    for first in islice(filled, _SEARCHED_LINES):
        lines = list(islice(_LINE.finditer(text, first.start(), _SEARCHED_BYTES), _MOST_LINES_IN_HEADER))
        for separator in SEPARATORS:
            decoded = (line[0].decode(errors="replace") for line in lines)
            records = csv.reader(decoded, delimiter=separator, skipinitialspace=True)
            with suppress(csv.Error):
                names = next(records)
                end = lines[records.line_num - 1].end()
                if end < _SEARCHED_BYTES:
                    yield Header(names, separator, end, first[0].startswith(b'"'))


def _above_the_numbers(lines: list[Header]) -> Header:
    """Under the separator that splits the most lines alike, the last line before the first that has a number."""
    shapes = Counter((line.separator, len(line.names)) for line in lines if len(line.names) > 1)
    if not shapes:
        return lines[0]
    separator, width = max(shapes, key=lambda shape: (shapes[shape], SEPARATORS.index(shape[0])))
    split = [line for line in lines if line.separator == separator and len(line.names) >= max(width - 1, 2)]
    numbers = (at for at, line in enumerate(split) if any(map(_NUMBER.fullmatch, line.names)))
    return split[max(next(numbers, 0) - 1, 0)]
