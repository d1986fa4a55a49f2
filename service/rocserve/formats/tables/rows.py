"""Makes the rows of a delimited table regular, since polars pads a short row unasked and may cut a long one."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rocserve.formats.tables.header import Header
from rocserve.refusal import Refusal, echo, invalid, malformed

Bytes = NDArray[np.uint8]

# Small enough to stay in the processor's cache.
_BLOCK_BYTES = 2**18
_LONGEST_ROW = 2**22
_NEWLINE, _RETURN, _QUOTE, _SPACE = b'\n\r" '


@dataclass(frozen=True)
class Rows:
    """After an empty line, `count` rows of `width` cells each, none of them empty, and quoted by the rules."""

    text: bytes
    count: int
    width: int


class _LooseText(Exception):
    """A quote is within a cell instead of around it, or a line ends in a lone carriage return."""


def count_byte(text: bytes, start: int, byte: int) -> int:
    """Four times as quick as `bytes.count`."""
    data = np.frombuffer(text, np.uint8)
    return sum(
        int(np.count_nonzero(data[at : at + _BLOCK_BYTES] == byte)) for at in range(start, len(text), _BLOCK_BYTES)
    )


def count_lines(text: bytes, start: int) -> int:
    ends = count_byte(text, start, _NEWLINE)
    if text.find(b"\r", start) >= 0:
        data = np.frombuffer(text, np.uint8)
        blocks = (data[at : at + _BLOCK_BYTES + 1] for at in range(start, len(text), _BLOCK_BYTES))
        ends += sum(int(np.count_nonzero(_lone_returns(block))) for block in blocks)
    return ends + (not text.endswith(b"\n"))


def _lone_returns(block: Bytes) -> NDArray[np.bool_]:
    """For all bytes but the last."""
    lone: NDArray[np.bool_] = (block[:-1] == _RETURN) & (block[1:] != _NEWLINE)
    return lone


def regular_rows(text: bytes, header: Header) -> Rows:
    try:
        return _without_empty_rows(text, header.end, header)
    except _LooseText:
        return _without_empty_rows(_rewritten(text[header.end :], header.separator), 0, header)


def wrong_width(header: Header, row: int, cells: int) -> Refusal:
    names = header.names
    if cells < len(names):
        cause = f"it ends before the column {echo(names[cells])}. Give it every cell, empty or not."
    else:
        cause = f"it goes on after the column {echo(names[-1])}. Put quotes around a cell that holds a separator"
        cause += ", such as a decimal comma." if header.separator == "," else "."
    return invalid((), f"Row {row + 1} has {cells} cell{'s' * (cells > 1)}, but the header has {len(names)}: {cause}")


def _without_empty_rows(text: bytes, start: int, header: Header) -> Rows:
    """All rows may be wider than the header, if they are so alike."""
    # Whatever the first cell is, polars will not take it for a byte order mark or for compression.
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
    return Rows(b"".join(kept), count, width or len(header.names))  # type: ignore[arg-type]


def _blocks(text: bytes, start: int, separator: int) -> Iterator[tuple[Bytes, NDArray[np.intp], NDArray[np.intp]]]:
    """Some whole rows at a time, with where each ends and how many cells it has."""
    size = _BLOCK_BYTES
    while start < len(text):
        is_last = start + size >= len(text)
        block = np.frombuffer(text[start : start + size] + b"\n" * is_last, np.uint8)
        marks = _marks(block, separator, is_last)
        row_ends = np.flatnonzero(block[marks] == _NEWLINE)
        if len(row_ends):
            ends = marks[row_ends] + 1
            yield block[: ends[-1]], ends, np.diff(row_ends, prepend=-1)
            start += int(ends[-1])
        elif size < _LONGEST_ROW:
            size *= 2
        else:
            raise malformed(f"A row is longer than {_LONGEST_ROW:,} bytes. Check that every quote is closed.")


def _marks(block: Bytes, separator: int, is_last: bool) -> NDArray[np.intp]:
    """The positions of the separators and line ends that are outside quotes."""
    is_mark, is_quote = (block == _NEWLINE) | (block == separator), block == _QUOTE
    stray_returns = _lone_returns(block)
    if is_quote.any():
        quoted = np.logical_xor.accumulate(is_quote)
        is_edge = is_mark | is_quote | (block == _RETURN)
        opens_late = is_quote[1:] & quoted[1:] & ~is_edge[:-1]
        closes_early = is_quote[:-1] & ~quoted[:-1] & ~is_edge[1:]
        if opens_late.any() or closes_early.any() or (is_last and quoted[-1]):
            raise _LooseText
        is_mark &= ~quoted
        stray_returns &= ~quoted[:-1]
    if stray_returns.any():
        raise _LooseText
    return np.flatnonzero(is_mark)


def _rewritten(text: bytes, separator: str) -> bytes:
    """The same cells, quoted by the rules. Python's reader is slow, but takes text as spreadsheets do."""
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
