"""Splits a query string into pairs, and resolves whether a bare + in a value is a plus or a space."""

import re
from collections.abc import Collection, Sequence
from urllib.parse import unquote, unquote_plus

from rocserve.errors import Path, echo, invalid

Query = Sequence[tuple[str, str]]

_OFFSET = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9:.]+) ([0-9]{2}(?::?[0-9]{2})?)")


class BarePlus(str):
    """A value with each bare + read as a space, as in HTML forms. `literal` keeps the plus, as typed URLs mean it."""

    literal: str

    @classmethod
    def of(cls, spaced: str, literal: str) -> str:
        if spaced == literal:
            return spaced
        value = cls(spaced)
        value.literal = literal
        return value


def split_query(query_string: bytes) -> list[tuple[str, str]]:
    try:
        pairs = [pair.partition("=") for pair in query_string.decode().split("&") if pair]
        return [
            (unquote_plus(name, errors="strict"), BarePlus.of(unquote_plus(value, errors="strict"), unquote(value)))
            for name, _, value in pairs
        ]
    except UnicodeDecodeError:
        raise invalid((), "The query string is not UTF-8. Percent-encode the UTF-8 bytes of each value.") from None


def literal(text: str) -> str:
    return text.literal if isinstance(text, BarePlus) else text


def cut(text: str, start: int, stop: int | None = None) -> str:
    """A slice of the text that keeps both readings of a bare +."""
    return BarePlus.of(text[start:stop], literal(text)[start:stop])


def meant(text: str, names: Collection[str], path: Path) -> str:
    """The reading of a bare + that is among `names`; otherwise a plus at either end or before a UTC offset."""
    if not isinstance(text, BarePlus):
        return text
    spaced = str.__str__(text)
    if text.literal in names and spaced in names:
        raise invalid(path, f"This could be {echo(text.literal)} or {echo(spaced)}. Write + as %2B, a space as %20.")
    if spaced in names:
        return spaced
    if text.literal.casefold() in map(str.casefold, names):
        return text.literal
    if time := _OFFSET.fullmatch(spaced):
        return "+".join(time.groups())
    # In `ER+/PR+` all are pluses, but in `grade+3+` only the last.
    start, stop = len(spaced) - len(spaced.lstrip()), len(spaced.rstrip())
    return text.literal[:start] + spaced[start:stop] + text.literal[max(start, stop) :]
