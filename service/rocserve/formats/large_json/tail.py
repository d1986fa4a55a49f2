"""The later part of a long column of numbers, which polars reads on other cores while simdjson reads the rest.

simdjson is the quicker, but holds the interpreter's lock. polars' CSV reader, with the comma as its line end, rounds
alike, but it also takes `+1`, `01`, `.5`, `1.`, `nan` and `inf`. Those are ruled out here.
"""

import os
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rocserve.formats.byte_scans import Bytes, blocks_of

if TYPE_CHECKING:
    from polars.lazyframe.in_process import InProcessQuery

LONG_BYTES = 2**22

# Both then finish together, on two cores.
_SHARE = 0.62
_NUMBERS = re.compile(rb"\[ ?[0-9-]")
_NEGATIVE_ZERO = np.float64(-0.0).view(np.int64)


@dataclass(frozen=True)
class Tail:
    seam: int
    """The comma before it."""
    end: int
    """The bracket that closes the array."""
    query: "InProcessQuery"
    is_strict: bool

    def numbers(self) -> NDArray[Any] | None:
        """Waits for them. None if anything is unusual."""
        import polars as pl

        try:
            entries = self.query.fetch_blocking().to_series().slice(1)
        except pl.exceptions.PolarsError:
            return None
        if not self.is_strict or entries.has_nulls() or entries.is_empty():
            return None
        values = np.concatenate([chunk.to_numpy() for chunk in entries.get_chunks()])
        # orjson reads -0 as a whole number, which has no sign. As an integer, -0.0 is the least of all.
        return values if np.isfinite(values).all() and values.view(np.int64).min() > _NEGATIVE_ZERO else None


def start_tail(body: bytes, bracket: int) -> Tail | None:
    """Starts on the array that opens at `bracket`, if it is long and has no null."""
    if len(body) - bracket < LONG_BYTES or (os.cpu_count() or 1) < 2 or not _NUMBERS.match(body, bracket):
        return None
    end = body.find(b"]", bracket)
    seam = body.find(b",", int(end - _SHARE * (end - bracket)), end)
    if end - bracket < LONG_BYTES or seam < 0 or body.find(b"n", seam, end) >= 0:
        return None
    import polars as pl

    # The first entry is a dummy: polars looks for a byte order mark or compression in the first bytes.
    lines = b"".join((b"0", memoryview(body)[seam:end], b","))
    table = pl.scan_csv(lines, has_header=False, eol_char=",", separator="\0", quote_char=None, schema={"": pl.Float64})
    query = table.collect(background=True)
    return Tail(seam, end, query, all(map(_is_strict, blocks_of(lines, 0, overlap=3))))


def _is_strict(codes: Bytes) -> bool:
    """Whether numbers that polars has accepted are JSON's too, leaving out the first two bytes and the last."""
    digit = codes - np.uint8(ord("0")) < 10
    before, here = codes[1:-2], codes[2:-1]
    if not codes.min() or ((here == ord(".")) > (digit[1:-2] & digit[3:])).any():
        return False
    if (plus := here == ord("+")).any() and not _is_e(before[plus]).all():
        return False
    # A zero that starts a run of digits, after a comma, a space or a sign, is allowed only in an exponent.
    leading_zero = (here == ord("0")) & digit[3:] & (before < ord("."))
    return not leading_zero.any() or bool(_is_e(codes[np.flatnonzero(leading_zero)]).all())


def _is_e(codes: Bytes) -> NDArray[np.bool_]:
    is_e: NDArray[np.bool_] = (codes == ord("e")) | (codes == ord("E"))
    return is_e
