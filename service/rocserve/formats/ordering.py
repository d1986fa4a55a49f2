"""Natural sort order for names that contain numbers."""

import re

_DIGITS = re.compile(r"([0-9]{1,30})")


def by_number(name: str) -> tuple[list[str | int], str]:
    """A key that puts LABEL_2 before LABEL_10."""
    return [int(piece) if at % 2 else piece for at, piece in enumerate(_DIGITS.split(name))], name
