"""The type of a column of times, shared by the parsers of numbers and of text."""

import numpy as np
from numpy.typing import NDArray

from rocserve.frozen import frozen
from rocserve.schemas.quantities import Floats

# The starts of the years 1900 and 3001, in seconds since 1970.
EARLIEST, LATEST = -2_208_988_800, 32_535_216_000
REMEDY = "Send ISO 8601, as in 2026-03-01T12:00:00Z, or seconds since 1970."


@frozen
class Times:
    """Seconds since 1970, with NaN for null. Where `is_local` is true, the time has no time zone yet."""

    seconds: Floats
    is_local: NDArray[np.bool_] | bool

    def __len__(self) -> int:
        return len(self.seconds)
