"""The fast path for numbers, which simdjson validates and copies to an array without a Python object for each.

simdjson's buffers accept neither null nor booleans, and flatten nested arrays, so nulls and row ends are first replaced
by sentinel numbers. Text that already contains a sentinel is left to orjson.
"""

from importlib.util import find_spec
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rocserve.formats.byte_scans import blocks_of

# pysimdjson has no wheel for Python 3.14. Without it, orjson parses the numbers too.
HAS_SIMDJSON = find_spec("simdjson") is not None

_NULL, _ROW_END = -1e308, -2e307


def read_integers(array: bytes) -> NDArray[np.int64] | None:
    return None if array.find(b"[", 1) >= 0 else _parse(array, "i")[0]


def read_floats(array: bytes) -> NDArray[Any] | None:
    """The numbers, with NaN for null. Rows of one number each are accepted as a column too."""
    if array.find(b"[", 1) < 0:
        return _floats(array)[0]
    rows = read_rows(array, booleans=False)
    return rows[:, 0] if rows is not None and rows.shape[1] == 1 else None


def read_rows(array: bytes, booleans: bool) -> NDArray[Any] | None:
    if booleans and b"e" in array:
        array = array.replace(b"true", b" 1 ").replace(b"false", b" 0 ")
    # Digits, signs and commas come before the brackets in ASCII, so one comparison drops nearly everything.
    marks = b"".join(block.compress(block >= ord("[")).tobytes() for block in blocks_of(array, 0))
    rows = marks.count(b"]") - 1
    if not rows or marks.translate(None, b"enul") != b"[%b]" % (b"[]" * rows):
        return None
    values, entries = _floats(array.replace(b"]", b",%a]" % _ROW_END, rows))
    if values is None or entries != rows or len(values) % rows or np.count_nonzero(values == _ROW_END) != rows:
        return None
    matrix = values.reshape(rows, -1)
    return matrix[:, :-1] if (matrix[:, -1] == _ROW_END).all() else None


def _floats(array: bytes) -> tuple[NDArray[Any] | None, int]:
    if b"n" not in array:
        return _parse(array, "d")
    values, entries = _parse(array.replace(b"null", b" %a " % _NULL), "d")
    if values is None or np.count_nonzero(null := values == _NULL) != array.count(b"null"):
        return None, 0
    return np.where(null, np.nan, values), entries


def _parse(array: bytes, code: Literal["d", "i"]) -> tuple[NDArray[Any] | None, int]:
    """The flattened numbers, and the length of the outer array."""
    import simdjson

    try:
        parsed: Any = simdjson.Parser().parse(array)
        return np.frombuffer(parsed.as_buffer(of_type=code), np.float64 if code == "d" else np.int64), len(parsed)
    except (ValueError, TypeError, RuntimeError):
        return None, 0
