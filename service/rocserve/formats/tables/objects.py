"""Python objects in the cells of a table."""

from decimal import Decimal
from typing import Any

import numpy as np


def as_json(value: Any) -> object:
    """The nearest JSON value. A date or a UUID becomes its text."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple | set | frozenset):
        return list(map(as_json, value))
    if isinstance(value, dict):
        return {str(key): as_json(entry) for key, entry in value.items()}
    if isinstance(value, Decimal):
        return float(value)
    return value if isinstance(value, str | int | float | None) else str(value)
