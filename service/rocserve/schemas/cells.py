"""What the column checks share: their error, and the words for a value of the wrong kind."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocserve.refusal import Path, echo

# Past this, a float64 no longer holds every whole number.
LARGEST_EXACT = 2**53


class CellError(ValueError):
    """A fault within a column. pydantic adds the column's own place to `path`."""

    def __init__(self, path: Path, message: str) -> None:
        super().__init__(message)
        self.path = path


def describe(value: object) -> str:
    """A caller's value in JSON's words, without walking through a large one."""
    match value:
        case None:
            return "null"
        case bool():
            return f"the boolean {str(value).lower()}"
        case int() | float():
            return f"the number {echo(value)}"
        case str():
            return f"the text {echo(value)}"
        case dict():
            return "an object"
        case _:
            return "an array"


def as_column(value: object) -> Sequence[Any] | NDArray[Any]:
    """The value, if it has rows. Arrays that hold Python objects or text are checked as lists are."""
    if isinstance(value, np.ndarray) and value.ndim:
        return value if value.dtype.kind in "biuf" else list(value.tolist())
    if isinstance(value, list):
        return value
    raise CellError((), f"Found {describe(value)}. Send an array with one entry per row.")


def first_misfit(values: Sequence[object], allowed: Collection[type]) -> int:
    """The position of the first value of another type; there must be one."""
    types = list(map(type, values))
    return min(types.index(kind) for kind in set(types) if kind not in allowed)


def first_true(mask: NDArray[np.bool_]) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(mask.argmax(), mask.shape)))
