"""Normalization of labels and names, and their sort order."""

import re
import unicodedata

BOOLEANS = {"true": "1", "false": "0"}
# Leading zeros mark an identifier: "007" is not the number 7.
_WHOLE_NUMBER = re.compile(r"([+-]?)(0|[1-9][0-9]*)(?:\.0*)?")
_NUMBER = re.compile(r"[+-]?(?:0|[1-9][0-9]*)(?:\.[0-9]*)?(?:e-[0-9]+)?")


def canonical(label: str) -> str:
    """The canonical form of a boolean or an integer label ("true" and "1.0" give "1"); other text in NFC."""
    if label in ("0", "1"):
        return label
    bare = label.strip()
    if number := _WHOLE_NUMBER.fullmatch(bare):
        return f"-{number[2]}" if number[1] == "-" and number[2] != "0" else number[2]
    return BOOLEANS.get(bare.lower()) or composed(label)


def composed(text: str) -> str:
    """The text in Unicode normalization form NFC, so that accented letters compare equal however they were typed."""
    return unicodedata.normalize("NFC", text)


def folded(label: str) -> str:
    """A label or a column name, case-folded and stripped of surrounding spaces."""
    return composed(composed(label).strip().casefold())


def natural_order(name: str) -> tuple[bool, float, str]:
    """A sort key that puts numbers first, by value, and then text."""
    return (False, float(name), name) if _NUMBER.fullmatch(name) else (True, 0, name)


def exact(number: float) -> str:
    """The shortest text that reads back as the number, without a trailing ".0"."""
    return repr(number).removesuffix(".0")
