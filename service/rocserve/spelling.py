"""When two labels are the same, and in what order names are listed."""

import re
import unicodedata

BOOLEANS = {"true": "1", "false": "0"}
# "007" is not the number 7: it is somebody's code.
_WHOLE_NUMBER = re.compile(r"([+-]?)(0|[1-9][0-9]*)(?:\.0*)?")
_NUMBER = re.compile(r"[+-]?(?:0|[1-9][0-9]*)(?:\.[0-9]*)?(?:e-[0-9]+)?")


def canonical(label: str) -> str:
    """A boolean or a whole number in its one spelling; other text as typed, in its composed form."""
    if label in ("0", "1"):
        return label
    bare = label.strip()
    if number := _WHOLE_NUMBER.fullmatch(bare):
        return f"-{number[2]}" if number[1] == "-" and number[2] != "0" else number[2]
    return BOOLEANS.get(bare.lower()) or composed(label)


def composed(text: str) -> str:
    """Text in Unicode's form NFC, where a letter and its accent are one character however they were typed."""
    return unicodedata.normalize("NFC", text)


def folded(label: str) -> str:
    """What is left of a label or a column's name without its letter case and surrounding spaces."""
    return composed(composed(label).strip().casefold())


def natural_order(name: str) -> tuple[bool, float, str]:
    """Numbers by value, then text."""
    return (False, float(name), name) if _NUMBER.fullmatch(name) else (True, 0, name)


def exact(number: float) -> str:
    """A number with every digit that it has, and no more."""
    return repr(number).removesuffix(".0")
