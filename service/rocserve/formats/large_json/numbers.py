"""Runs of numbers, parsed by polars' CSV reader with the comma as its line end.

That reader rounds as orjson does, but it also takes `+1`, `01`, `.5`, `1.`, `nan` and `inf`. Those are ruled out here.
"""

import re
from typing import Any

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

_BETWEEN_ROWS = re.compile(rb"[ \t\n\r]{0,64}+\]([ \t\n\r]*+,[ \t\n\r]*+\[)")
_NEGATIVE_ZERO = np.float64(-0.0).view(np.int64)


def read_lines(text: bytes, dtype: type[pl.DataType], end: str = ",", blanks: int = 0) -> pl.Series | None:
    """The values after the first, which is a dummy: polars looks for a BOM or compression in the first bytes."""
    try:
        table = pl.read_csv(text, has_header=False, eol_char=end, separator="\0", quote_char=None, schema={"": dtype})
    except pl.exceptions.PolarsError:
        return None
    values = table.to_series().slice(1)
    return None if values.null_count() != blanks or b"\0" in text else values


def as_lines(text: bytes | memoryview) -> bytes:
    return b"".join((b"0,", text, b","))


def read_integers(text: memoryview) -> NDArray[np.int64] | None:
    values = _parse(as_lines(text), pl.Int64)
    return None if values is None else values.to_numpy()


def read_floats(text: memoryview) -> NDArray[Any] | None:
    return _floats(as_lines(text), rows=0)


def read_rows(text: memoryview, booleans: bool) -> NDArray[Any] | None:
    """A matrix, read as one run with a blank entry after each row. What parts the rows must be the same throughout."""
    closes = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("]"))
    if text[0] != ord("[") or len(closes) < 2 or closes[-1] != len(text) - 1:
        return None
    between = _BETWEEN_ROWS.search(text, max(int(closes[0]) - 64, 0), int(closes[0]) + 256)
    if not between or between.start(1) != closes[0] + 1 or len(closes) * len(between[0]) > 2 * len(text):
        return None
    flat = bytearray().join((b"0,", text[1:], between[1]))
    stretches = sliding_window_view(np.frombuffer(flat, np.uint8)[1:], len(between[0]), writeable=True)
    starts = closes - closes[0] + between.start()
    if stretches[starts].tobytes() != between[0] * len(closes):
        return None
    stretches[starts] = list(b",".ljust(len(between[0]) - 1) + b",")
    lines = bytes(flat)
    if booleans and b"e," in lines:
        lines = lines.replace(b"true,", b" 1,").replace(b"false,", b" 0,")
    return _floats(lines, len(closes))


def _floats(lines: bytes, rows: int) -> NDArray[Any] | None:
    """A matrix of so many rows; with none, a plain run."""
    if b"a" in lines or b"A" in lines:
        return None
    entries = _parse(lines.replace(b"null,", b" nan,") if b"n" in lines else lines, pl.Float64, rows)
    if entries is None:
        return None
    values = entries.to_numpy()
    if np.isinf(values).any():
        return None
    # orjson reads -0 as a whole number, which has no sign.
    if (values.view(np.int64) == _NEGATIVE_ZERO).any() and re.search(rb"(?<![eE])-0,", lines):
        return None
    if not rows:
        return values
    if len(values) % rows or not entries.is_null().to_numpy().reshape(rows, -1)[:, -1].all():
        return None
    return values.reshape(rows, -1)[:, :-1]


def _parse(lines: bytes, dtype: type[pl.DataType], blanks: int = 0) -> pl.Series | None:
    # polars skips only spaces and tabs before a number. This is several times as quick as `bytes.replace`.
    for line_end in b"\n\r":
        if line_end in lines:
            codes = np.frombuffer(lines, np.uint8)
            lines = (codes + (codes == line_end).view(np.uint8) * np.uint8(ord(" ") - line_end)).tobytes()
    values = read_lines(lines, dtype, blanks=blanks)
    return values if values is not None and _is_strict(lines) else None


def _is_strict(lines: bytes) -> bool:
    """Whether numbers that polars has accepted are JSON's too."""
    codes = np.frombuffer(lines, np.uint8)
    digit = codes - np.uint8(ord("0")) < 10
    before, here = codes[1:-2], codes[2:-1]
    if ((here == ord(".")) > (digit[1:-2] & digit[3:])).any():
        return False
    if b"+" in lines and not _is_e(before[here == ord("+")]).all():
        return False
    # A zero that starts a run of digits, after a comma, a space or a sign, is allowed only in an exponent.
    leading_zero = (here == ord("0")) & digit[3:] & (before < ord("."))
    return not leading_zero.any() or bool(_is_e(codes[np.flatnonzero(leading_zero)]).all())


def _is_e(codes: NDArray[np.uint8]) -> NDArray[np.bool_]:
    is_e: NDArray[np.bool_] = (codes == ord("e")) | (codes == ord("E"))
    return is_e
