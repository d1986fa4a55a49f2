"""JSON parsing with orjson, with errors that give the line and the likely cause."""

import json
import re
from collections.abc import Collection
from typing import Any

import orjson

from rocserve.errors import RequestError, echo, malformed

# A parser may report a position anywhere within such a word.
_NOT_FINITE = re.compile(rb"(?:^|[\[,:\s])-?(NaN|Infinity|nan|inf)\b")
_NOT_UTF8 = "The body is not UTF-8, as JSON must be. Save it as UTF-8."
_LOGGED = json.JSONDecoder(
    parse_constant={"NaN": None, "Infinity": float("inf"), "-Infinity": float("-inf")}.get,
    # As in orjson, an integer that does not fit in 64 bits becomes a float.
    parse_int=lambda digits: int(digits) if len(digits) <= 20 and -(2**63) <= int(digits) < 2**64 else float(digits),
)


def parse(text: bytes, body: bytes, offset: int = 0) -> Any:
    """The parsed `text`, which starts at `offset` in `body`. Errors give positions in `body`."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if text and not error.doc:
            raise malformed(_NOT_UTF8) from None
        raise syntax_error(body, offset + len(error.doc[: error.pos].encode()), error.msg) from None


def parse_logged(text: bytes) -> Any:
    """Parsed JSON that may hold NaN (read as null) and Infinity, as Python writes. Raises `json.JSONDecodeError`."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        try:
            return _LOGGED.decode(text.decode())
        except (RecursionError, UnicodeDecodeError):
            raise error from None


def syntax_error(body: bytes, at: int, cause: str) -> RequestError:
    if not body:
        return malformed("The body is empty. Send a JSON object.")
    if body.startswith((b"{\0", b"\0{")):
        return malformed(_NOT_UTF8)
    at = min(max(at, 0), len(body))
    line, column = body.count(b"\n", 0, at) + 1, at - body.rfind(b"\n", 0, at)
    word = _NOT_FINITE.search(body, max(at - 2, 0), at + 10)
    if word and word.start(1) <= at + 1:
        remedy = f"JSON has no {word[1].decode()}. Send a finite number, or null for a missing value."
    elif at == len(body):
        remedy = "It ends too soon. Send the whole body."
    else:
        near = body[at : at + 20].decode(errors="replace")
        remedy = f"{cause.capitalize()}, at {echo(near)}. Correct it; for a table, set `Content-Type` to its format."
    return malformed(f"The body is not valid JSON at line {line}, column {column}. {remedy}")


def repeated_key(key: str) -> RequestError:
    return malformed(f"The key {echo(key)} occurs twice in one object, so its value is unclear. Send it once.")


def reject_repeated_keys(text: bytes, among: Collection[str] | None = None) -> None:
    """Raises if an object repeats a key. orjson silently keeps the last value, so this uses the standard parser."""

    def check(members: list[tuple[str, object]]) -> None:
        seen = set()
        for key, _ in members:
            if key in seen and (among is None or key in among):
                raise repeated_key(key)
            seen.add(key)

    try:
        json.loads(text, object_pairs_hook=check, parse_float=len, parse_int=len)
    except RecursionError:
        raise malformed("The body is nested too deeply. No field has more than four levels.") from None
