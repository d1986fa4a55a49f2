"""Runs of numbers, parsed by polars' CSV reader with the comma as its line end.

That reader rounds as orjson does, but it also takes `+1`, `01`, `.5`, `1.`, `nan` and `inf`. Those are ruled out here.
"""

import re
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

# Small enough for the temporary arrays to stay in the processor's cache.
_BLOCK = 2**18
_BETWEEN_ROWS = re.compile(rb"[ \t\n\r]{0,64}+\](?:[ \t\n\r]*+,[ \t\n\r]*+\[)")
_ROW_MARK = b",1e999,"
_NEGATIVE_ZERO = np.float64(-0.0).view(np.int64)


def read_lines(text: bytes, dtype: type[pl.DataType], end: str = ",") -> pl.Series | None:
    """The values after the first, which is a dummy: polars looks for a BOM or compression in the first bytes."""
    try:
        table = pl.read_csv(text, has_header=False, eol_char=end, separator="\0", quote_char=None, schema={"": dtype})
    except pl.exceptions.PolarsError:
        return None
    values = table.to_series().slice(1)
    return None if values.has_nulls() or b"\0" in text else values


def as_lines(text: bytes | memoryview) -> bytes:
    return b"".join((b"0,", text, b","))


def read_integers(text: memoryview) -> NDArray[np.int64] | None:
    return _parse(as_lines(text), pl.Int64)


def read_floats(text: memoryview) -> NDArray[np.float64] | None:
    values = _floats(as_lines(text))
    return None if values is None or np.isinf(values).any() else values


def read_rows(text: memoryview, booleans: bool) -> NDArray[np.float64] | None:
    """A matrix, read as one run in which an infinity, which no JSON number is, marks the end of each row."""
    rows = int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("]")))
    flat = bytes(text)
    close = flat.find(b"]")
    between = _BETWEEN_ROWS.search(flat, max(close - 64, 0), close + 256)
    if not (between and flat.startswith(b"[") and flat.endswith(b"]")):
        return None
    lines = as_lines(flat[1:-1].rstrip(b" \t\n\r").replace(between[0], _ROW_MARK) + _ROW_MARK[:-1])
    if booleans and b"e," in lines:
        lines = lines.replace(b"true,", b" 1,").replace(b"false,", b" 0,")
    values = _floats(lines)
    if values is None or len(values) % rows or np.count_nonzero(np.isinf(values)) != rows:
        return None
    marked = values.reshape(rows, -1)
    return marked[:, :-1] if np.isinf(marked[:, -1]).all() else None


def _floats(lines: bytes) -> NDArray[np.float64] | None:
    if b"a" in lines or b"A" in lines:
        return None
    values = _parse(lines.replace(b"null,", b" nan,") if b"n" in lines else lines, pl.Float64)
    # orjson reads -0 as a whole number, which has no sign.
    if values is not None and b"-" in lines and (values.view(np.int64) == _NEGATIVE_ZERO).any():
        return None if re.search(rb"(?<![eE])-0,", lines) else values
    return values


def _parse(lines: bytes, dtype: type[pl.DataType]) -> NDArray[Any] | None:
    # polars skips only spaces and tabs before a number.
    for line_end in (b"\n", b"\r"):
        if line_end in lines:
            lines = lines.replace(line_end, b" ")
    values = read_lines(lines, dtype)
    if values is None:
        return None
    codes = np.frombuffer(lines, np.uint8)
    signed = b"+" in lines
    strict = all(_is_strict(codes[at : at + _BLOCK + 3], signed) for at in range(0, len(codes), _BLOCK))
    return values.to_numpy() if strict else None


def _is_strict(codes: NDArray[np.uint8], signed: bool) -> bool:
    """Whether numbers that polars has accepted are JSON's too, judging all bytes but the first two and the last."""
    digit = codes - np.uint8(ord("0")) < 10
    before, here = codes[1:-2], codes[2:-1]
    if ((here == ord(".")) > (digit[1:-2] & digit[3:])).any():
        return False
    if signed and not _is_e(before[here == ord("+")]).all():
        return False
    # A zero that starts a run of digits, after a comma, a space or a sign, is allowed only in an exponent.
    leading_zero = (here == ord("0")) & digit[3:] & (before < ord("."))
    return not leading_zero.any() or bool(_is_e(codes[np.flatnonzero(leading_zero)]).all())


def _is_e(codes: NDArray[np.uint8]) -> NDArray[np.bool_]:
    is_e: NDArray[np.bool_] = (codes == ord("e")) | (codes == ord("E"))
    return is_e
