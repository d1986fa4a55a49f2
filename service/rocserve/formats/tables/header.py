"""Detects the header and the separator of a delimited table.

Space-separated tables, such as TREC files and the output of R's `write.table`, are converted to TSV.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from rocserve.errors import malformed
from rocserve.formats.tables.selection import ColumnSelection
from rocserve.formats.upload import Upload
from rocserve.frozen import frozen

SEARCHED_LINES = 100

_SEPARATORS = ",;\t|"
_SEARCHED_BYTES = 2**20
_SAMPLED_BYTES = 2**16
_TAB, _NEWLINE, _RETURN, _SPACE, _QUOTE = b'\t\n\r "'
# A spreadsheet's cell may hold line breaks.
_MOST_LINES_IN_HEADER = 10
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_FILLED = re.compile(rb'[^\s,;|"]')
_NUMBER = re.compile(r"\s*+(?:[+-]?[0-9.,]++(?:[eE][+-]?[0-9]++)?|NA|NaN|nan|#?N/A)\s*+")
# numpy's `savetxt` writes this before its header, and by default separates the cells with a space.
_COMMENT = b"# "


@frozen
class Header:
    names: list[str]
    separator: str
    end: int
    """The byte offset at which the data rows begin."""
    is_quoted: bool


def find_header(upload: Upload, selection: ColumnSelection) -> tuple[bytes, Header]:
    """The table's text, with tabs in place of any spaces that separate its cells, and its header."""
    text = upload.as_utf8()
    header = _best_header(text, upload, selection, _SEPARATORS)
    if not _is_space_separated(text, header, upload, selection):
        return text, header
    text = _spaces_to_tabs(text)
    return text, _best_header(text, upload, selection, "\t")


def _best_header(text: bytes, upload: Upload, selection: ColumnSelection, separators: str) -> Header:
    """The first line that has all requested columns, or else the likeliest, whose names an error can then list."""
    lines = []
    for line in _lines(text, separators):
        if selection.has_header and selection.are_among(line.names):
            return line
        lines.append(line)
    if b"\0" in text[:_SEARCHED_BYTES].partition(b"\n")[0]:
        raise malformed(f"{upload.subject} is not a table of text, or is UTF-16. {upload.encoding_remedy('utf-16le')}")
    if text[:_SEARCHED_BYTES].lstrip().startswith((b'{"', b"[{", b"{\n")):
        raise upload.not_a("CSV")
    if not lines:
        raise malformed("The table has no header. Begin it with a line that names the columns.")
    alike = _most_consistent(lines)
    if not selection.has_header:
        return replace(alike[0], names=numbered(len(alike[0].names)), end=0)
    nearest = max(lines, key=lambda line: selection.count_among(line.names))
    if selection.count_among(nearest.names) > max(selection.count_among(line.names) for line in alike):
        return nearest
    return alike[choose_line([line.names for line in alike], selection)]


def choose_line(lines: Sequence[Sequence[str]], selection: ColumnSelection) -> int:
    """The index of the header among the first lines: it has the requested names, or is the fullest above the data."""
    for at, line in enumerate(lines):
        if selection.are_among(line):
            return at
    counts = [selection.count_among(line) for line in lines]
    if max(counts):
        return counts.index(max(counts))
    filled = [sum(bool(cell.strip()) for cell in line) for line in lines]
    # A title may have a number too, but it does not fill its line.
    full = [at for at, count in enumerate(filled) if 2 * count > max(filled)] or [0]
    numbers = next((at for at in full if any(map(_NUMBER.fullmatch, lines[at]))), full[0])
    return max((at for at in full if at < numbers), key=lambda at: (filled[at], at), default=full[0])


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
    return bool(row and all(map(_NUMBER.fullmatch, row[0].decode(errors="replace").split(" "))) and b" " in row[0])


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


def _is_space_separated(text: bytes, header: Header, upload: Upload, selection: ColumnSelection) -> bool:
    """Whether spaces separate the cells, given the best `header` under the usual separators."""
    found = selection.count_among(header.names)
    if selection.are_among(header.names) or not header.names or b" " not in text[:_SAMPLED_BYTES]:
        return False
    sample = _spaces_to_tabs(text[:_SAMPLED_BYTES])
    if not sample.strip(b'\t\r\n,;|"'):
        return False
    spaced = _best_header(sample, upload, selection, "\t")
    row = next(filter(None, sample[spaced.end :].splitlines()), b"").decode(errors="replace")
    cells = next(csv.reader([row], delimiter="\t"), [])
    # R leaves out the name of a first column that holds row names.
    if len(spaced.names) < 2 or len(cells) - len(spaced.names) not in (0, 1):
        return False
    if len(header.names) > 1 and any(header.separator in name for name in spaced.names):
        return False
    if selection.count_among(spaced.names) > found:
        return True
    # No requested name settles the question, so a single column of text, such as people's names, is not split.
    return not found and len(header.names) == 1 and any(map(_NUMBER.fullmatch, cells))


def _spaces_to_tabs(text: bytes) -> bytes:
    """The text with one tab for each run of spaces and tabs between cells. Those within quotes stay."""
    codes = np.frombuffer(b"\n" + text + b"\n", np.uint8)
    is_blank = (codes == _SPACE) | (codes == _TAB)
    if _QUOTE in text:
        is_blank &= ~np.logical_xor.accumulate(codes == _QUOTE)
    is_end = (codes == _NEWLINE) | (codes == _RETURN)
    # Only the last blank of a run is kept, and not even that at either end of a line.
    keep = ~(is_blank & np.roll(is_blank | is_end, -1))
    codes, is_blank, is_end = codes[keep], is_blank[keep], is_end[keep]
    codes[is_blank] = _TAB
    return bytes(codes[~(is_blank & np.roll(is_end, 1))][1:-1])
