"""A length of time, such as `45d`, `12h` or ISO 8601's `P45D`."""

import re
from datetime import timedelta
from typing import Annotated

from rocserve.schemas.cells import CellError, describe
from rocserve.schemas.columns import Checked

_UNITS = ("weeks", "days", "hours", "minutes", "seconds")
_AMOUNT = r"(\d{1,9}(?:\.\d{1,9})?)"
# Months and years have no fixed length, and `m` could mean months or minutes.
_SHORT = rf"(?i)(?:{_AMOUNT}w)?(?:{_AMOUNT}d)?(?:{_AMOUNT}h)?(?:{_AMOUNT}min)?(?:{_AMOUNT}s)?"
_ISO = rf"(?i)P(?:{_AMOUNT}W)?(?:{_AMOUNT}D)?(?:T(?:{_AMOUNT}H)?(?:{_AMOUNT}M)?(?:{_AMOUNT}S)?)?"
_LONGEST = timedelta(days=36_525)


def to_duration(value: object) -> timedelta:
    """The duration that a text or a `timedelta` stands for.

    >>> to_duration("45d") == to_duration("P45D") == to_duration("6w72h")
    True
    """
    seconds = value.total_seconds() if isinstance(value, timedelta) else None
    found = isinstance(value, str) and (re.fullmatch(_SHORT, value) or re.fullmatch(_ISO, value))
    if found and found.lastindex:
        parts = zip(_UNITS, found.groups("0"), strict=True)
        seconds = sum(float(amount) * timedelta(**{unit: 1}).total_seconds() for unit, amount in parts)
    if seconds is None or not 0 <= seconds <= _LONGEST.total_seconds():
        remedy = "Send a length of time from 0 to 100 years, such as `6w`, `45d`, `12h`, `30min` or `P45D`."
        raise CellError((), f"Found {describe(value)}. {remedy}")
    return timedelta(seconds=seconds)


Duration = Annotated[timedelta, Checked(to_duration, {"type": "string"}, depth=0)]
