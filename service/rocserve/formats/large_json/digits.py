"""The fast path for evenly spaced single digits, such as 0/1 labels, which are read at fixed byte offsets."""

import re

import numpy as np
from numpy.typing import NDArray

_SPACE = rb"[ \t\n\r]{0,64}+"
_DIGIT = rb"[0-9](?:\.0)?+"
_COMMA = _SPACE + b"," + _SPACE
_ENTRY = re.compile(rb"%b(%b)" % (_DIGIT, _COMMA))
_ROW = re.compile(rb"\[%b%b(?:%b%b){0,4096}+%b\](%b)" % (_SPACE, _DIGIT, _COMMA, _DIGIT, _SPACE, _COMMA))
_VALUE = re.compile(rb"(?<!\.)[0-9]")


def read_digits(text: memoryview, matrix: bool) -> NDArray[np.int8] | None:
    """The values, if every entry is formatted like the first apart from its digits; otherwise None."""
    first = (_ROW if matrix else _ENTRY).match(text)
    if not first:
        return None
    rows, leftover = divmod(len(text) + len(first[1]), len(first[0]))
    if leftover:
        return None
    places = [digit.start() for digit in _VALUE.finditer(first[0])]
    lowest, leeway = bytearray(first[0]), bytearray(len(first[0]))
    for place in places:
        lowest[place], leeway[place] = ord("0"), 9
    excess = np.frombuffer(lowest * rows, np.uint8)
    np.subtract(np.frombuffer(text, np.uint8), excess[: len(text)], out=excess[: len(text)])
    if (excess[: len(text)] > np.frombuffer(leeway * rows, np.uint8, len(text))).any():
        return None
    return np.ascontiguousarray(excess.reshape(rows, -1)[:, places if matrix else 0]).view(np.int8)
