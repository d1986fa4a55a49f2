"""Splitting of a JSON array into pieces of whole entries. The pieces are validated later, when they are parsed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocserve.formats.byte_scans import count_byte
from rocserve.formats.json_text import syntax_error

PIECE_BYTES = 2**21
SPACE = b" \t\n\r"

_SPACES = re.compile(rb"[ \t\n\r]*+")
# Smaller windows are tried first, so that a short array does not cost a scan of a whole piece.
_FIRST_LOOKS = (2**11, 2**16)
_DEPTH_STEPS = np.array([(code in b"[{") - (code in b"]}") for code in range(256)], np.int8)


class Piece(NamedTuple):
    """A range of comma-separated entries. `end` is the position of the comma or the bracket that follows."""

    start: int
    end: int


class LongEntry(Exception):
    """An entry, starting at `at`, that is longer than a piece."""

    def __init__(self, at: int) -> None:
        self.at = at


def skip_space(body: bytes, at: int) -> int:
    spaces = _SPACES.match(body, at)
    assert spaces
    return spaces.end()


def cut(body: bytes, bracket: int) -> Iterator[Piece]:
    """The pieces of the array that opens at `bracket`."""
    at = bracket
    looks = [*(size for size in _FIRST_LOOKS if size < PIECE_BYTES), PIECE_BYTES]
    while True:
        start = skip_space(body, at + 1)
        for size in looks:
            at = _boundary(body, start, min(start + size, len(body)))
            if at >= 0 and body[at] != ord(","):
                break
        looks = [PIECE_BYTES]
        if at < 0 and start + PIECE_BYTES < len(body):
            raise LongEntry(start)
        if at < 0 or body[at] == ord("}"):
            raise syntax_error(body, len(body) if at < 0 else at, "expected ',' or ']'")
        yield Piece(start, at)
        if body[at] == ord("]"):
            return


def in_strings(text: bytes) -> NDArray[np.bool_]:
    """A mask of the bytes within strings, opening quotes included. `text` must start outside a string."""
    if b"\\" in text:
        text = text.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    inside: NDArray[np.bool_] = np.logical_xor.accumulate(np.frombuffer(text, np.uint8) == ord('"'))
    return inside


def _boundary(body: bytes, start: int, stop: int) -> int:
    """The position of the array's closing bracket, or else of its last comma before `stop`, or else -1."""
    close = body.find(b"]", start, stop)
    likely = body.rfind(b",", start, stop) if close < 0 else close
    flat = all(body.find(mark, start, stop if close < 0 else close) < 0 for mark in b"[{}")
    if flat and _known_outside_strings(body, start, likely):
        return likely
    if (between := _between_rows(body, start, stop)) >= 0:
        return between
    text = body[start:stop]
    if b'"' in text:
        text = (np.frombuffer(text, np.uint8) * ~in_strings(text)).tobytes()
    found = _nested_boundary(text)
    return start + found if found >= 0 else -1


def _between_rows(body: bytes, start: int, stop: int) -> int:
    """Within a matrix of numbers, the position of the comma before the last row that starts; otherwise -1."""
    # Whatever follows an array in a request has one of these.
    if any(body.find(mark, start, stop) >= 0 for mark in b'"{}'):
        return -1
    comma = body.rfind(b",", start, max(body.rfind(b"[", start, stop), start))
    text = np.frombuffer(body, np.uint8)[: max(comma, start)]
    return comma if count_byte(text, start, ord("[")) == count_byte(text, start, ord("]")) else -1


def _known_outside_strings(body: bytes, start: int, at: int) -> bool:
    if at < 0 or body.find(b'"', start, at) < 0:
        return True
    quotes = np.count_nonzero(np.frombuffer(body, np.uint8)[start:at] == ord('"'))
    return body.find(b"\\", start, at) < 0 and not quotes % 2


def _nested_boundary(text: bytes) -> int:
    codes = np.frombuffer(text, np.uint8)
    # One comparison discards digits and commas, which are nearly all of the text.
    suspects = np.flatnonzero(codes >= ord("["))
    steps = _DEPTH_STEPS.take(codes.take(suspects))
    brackets, depths = suspects[steps != 0], np.cumsum(steps[steps != 0], dtype=np.int32)
    if (depths < 0).any():
        return int(brackets[(depths < 0).argmax()])
    # The ranges between entries' brackets. In valid JSON, only the last can be without a comma.
    starts, stops = np.append(0, brackets), np.append(brackets, len(text))
    outermost = np.flatnonzero(np.append(True, depths == 0))
    commas = [text.rfind(b",", starts[stretch], stops[stretch]) for stretch in outermost[-2:]]
    return max(commas)
