"""Normalizes the rows of a delimited table. polars silently pads a short row, and may truncate a long one."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from rocserve.errors import RequestError, echo, invalid, malformed
from rocserve.formats.byte_scans import BLOCK_BYTES, Bytes, blocks_of, count_byte
from rocserve.formats.tables.header import Header
from rocserve.frozen import frozen

_LONGEST_ROW = 2**22
_NEWLINE, _RETURN, _QUOTE, _SPACE = b'\n\r" '
_ESCAPED = re.compile(rb'\\["\\]')
# A cell between tabs that has a quote, but is not quoted as a whole.
_LONE_QUOTES = re.compile(rb'(?<![^\t\r\n])(?! *+"(?:[^"\t\r\n]|"")*+" *+(?![^\t\r\n]))[^"\t\r\n]*+"[^\t\r\n]*+')


@frozen
class TableRows:
    """Normalized text: an empty line, then `count` non-empty rows of `width` cells each, quoted as in RFC 4180."""

    text: bytes
    count: int
    width: int


class _IrregularText(Exception):
    """A quote is within a cell instead of around it, or a line ends in a lone carriage return."""


def count_lines(text: bytes, start: int) -> int:
    ends = count_byte(text, start, _NEWLINE)
    if text.find(b"\r", start) >= 0:
        ends += sum(int(np.count_nonzero(_lone_returns(block))) for block in blocks_of(text, start, overlap=1))
    return ends + (not text.endswith(b"\n"))


def _lone_returns(block: Bytes) -> NDArray[np.bool_]:
    """Whether each byte but the last is a carriage return without a line feed after it."""
    lone: NDArray[np.bool_] = (block[:-1] == _RETURN) & (block[1:] != _NEWLINE)
    return lone


def has_stray_quote(text: bytes, header: Header) -> bool:
    """Whether a quote is neither at an end of its cell nor beside another, or has a backslash before it."""
    for block in blocks_of(text, max(header.end - 1, 0), overlap=2):
        is_quote = block == _QUOTE
        is_edge = is_quote | (block == ord(header.separator)) | (block == _NEWLINE) | (block == _RETURN)
        if (is_quote[1:-1] > (is_edge[:-2] | is_edge[2:])).any():
            return True
    return text.find(b"\\", header.end) >= 0 and text.find(b'\\"', header.end) >= 0


def regular_rows(text: bytes, header: Header) -> TableRows:
    if header.separator == "\t" and (rows := _without_quoting(text, header)):
        return rows
    try:
        return _with_quoting(text, header.end, header)
    except RequestError as error:
        # Spark and R's `write.table` put a backslash before a quote within quotes.
        if text.find(b'\\"', header.end) >= 0:
            with suppress(RequestError):
                return _with_quoting(_ESCAPED.sub(_unescaped, text[header.end :]), 0, header)
        raise error from None


def _with_quoting(text: bytes, start: int, header: Header) -> TableRows:
    try:
        return _without_empty_rows(text, start, header)
    except _IrregularText:
        return _without_empty_rows(_rewritten(text[start:], header.separator), 0, header)


def _without_quoting(text: bytes, header: Header) -> TableRows | None:
    """The rows of a TSV file that uses no quoting, where a lone quote is text; None unless each line is a whole row."""
    if text.find(b'"', header.end) < 0:
        return None
    with suppress(RequestError):
        rows = _with_quoting(_LONE_QUOTES.sub(_quoted, text[header.end :]), 0, header)
        return rows if rows.width == len(header.names) else None
    return None


def _unescaped(found: re.Match[bytes]) -> bytes:
    return b'""' if found[0] == b'\\"' else b"\\"


def _quoted(found: re.Match[bytes]) -> bytes:
    return b'"%b"' % found[0].replace(b'"', b'""')


def wrong_width(header: Header, row: int, cells: int) -> RequestError:
    names = header.names
    if cells < len(names):
        cause = f"it ends before the column {echo(names[cells])}. Give it every cell, empty or not."
    else:
        cause = f"it goes on after the column {echo(names[-1])}. Put quotes around a cell that holds a separator"
        cause += ", such as a decimal comma." if header.separator == "," else "."
    return invalid((), f"Row {row + 1} has {cells} cell{'s' * (cells > 1)}, but the header has {len(names)}: {cause}")


def _without_empty_rows(text: bytes, start: int, header: Header) -> TableRows:
    """The non-empty rows, which must all have the same width. That width may exceed the header's."""
    kept, count, width = [np.array([_NEWLINE], np.uint8)], 0, 0
    for block, ends, widths in _blocks(text, start, ord(header.separator)):
        starts = np.concatenate([[0], ends[:-1]])
        is_content = (block > _SPACE) & (block != _QUOTE) & (block != ord(header.separator))
        filled = np.logical_or.reduceat(is_content, starts)
        kept.append(block if filled.all() else block[filled.repeat(ends - starts)])
        if not len(widths := widths[filled]):
            continue
        width = width or max(int(widths[0]), len(header.names))
        if (widths != width).any():
            row = int((widths != width).argmax())
            if width > len(header.names) == widths[row]:
                raise wrong_width(header, 0, width)
            raise wrong_width(header, count + row, int(widths[row]))
        count += len(widths)
    return TableRows(b"".join(kept), count, width or len(header.names))  # type: ignore[arg-type, unused-ignore]


def _blocks(text: bytes, start: int, separator: int) -> Iterator[tuple[Bytes, NDArray[np.intp], NDArray[np.intp]]]:
    """Blocks of whole rows, each with its rows' end offsets and numbers of cells."""
    size = BLOCK_BYTES
    while start < len(text):
        is_last = start + size >= len(text)
        block = np.frombuffer(text[start : start + size] + b"\n" * is_last, np.uint8)
        marks = _delimiters(block, separator, is_last)
        row_ends = np.flatnonzero(block[marks] == _NEWLINE)
        if len(row_ends):
            ends = marks[row_ends] + 1
            yield block[: ends[-1]], ends, np.diff(row_ends, prepend=-1)
            start += int(ends[-1])
        elif size < _LONGEST_ROW:
            size *= 2
        else:
            raise malformed(f"A row is longer than {_LONGEST_ROW:,} bytes. Check that every quote is closed.")


def _delimiters(block: Bytes, separator: int, is_last: bool) -> NDArray[np.intp]:
    """The positions of the separators and line ends that are outside quotes."""
    is_mark, is_quote = (block == _NEWLINE) | (block == separator), block == _QUOTE
    stray_returns = _lone_returns(block)
    if is_quote.any():
        quoted = np.logical_xor.accumulate(is_quote)
        is_edge = is_mark | is_quote | (block == _RETURN)
        opens_late = is_quote[1:] & quoted[1:] & ~is_edge[:-1]
        closes_early = is_quote[:-1] & ~quoted[:-1] & ~is_edge[1:]
        if opens_late.any() or closes_early.any() or (is_last and quoted[-1]):
            raise _IrregularText
        is_mark &= ~quoted
        stray_returns &= ~quoted[:-1]
    if stray_returns.any():
        raise _IrregularText
    return np.flatnonzero(is_mark)


def _rewritten(text: bytes, separator: str) -> bytes:
    """The text requoted as in RFC 4180. Python's reader is slow, but as lenient as a spreadsheet."""
    text = re.sub(rb'" ++(?=[%b\r\n]|\Z)' % separator.encode(), b'"', text)
    lines = io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")
    records = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rewritten, rows = io.BytesIO(), 0
    with io.TextIOWrapper(rewritten, "utf-8", newline="") as output:
        writer = csv.writer(output, delimiter=separator)
        try:
            for record in records:
                if "".join(record).strip():
                    writer.writerow(record)
                    rows += 1
        except csv.Error:
            raise malformed(
                f"Row {rows + 1} has a quote that is not closed at the end of its cell. Close it, and write a quote "
                'within quotes as "".'
            ) from None
        output.flush()
        return rewritten.getvalue()
