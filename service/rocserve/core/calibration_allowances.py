"""The small-sample corrections of the calibration figures."""

import numpy as np

from rocserve.core import intervals
from rocserve.core.arrays import Amount, Floats
from rocserve.core.cells import ClassCells


def expected_squares(cells: ClassCells, chance: Floats) -> Floats:
    """The squared weights that cells would have if each step's rows had this `chance` of each cell's class.

    A variance is taken to be no less than these give: a few positives seldom show the surprises that more would.
    """
    return cells.tally.mass.sum(axis=0) * chance * cells.layout.repeat(cells.typical_weights / cells.scale**2)  # type: ignore[no-any-return]


def limits_of_few_events(share: Floats, error: Floats, observations: Amount, z: Amount) -> intervals.Interval:
    """A share's usual limits, or those on the scale of its root. Two events where 0.3 were due are no proof."""
    low, high = intervals.proportional(share, error, observations, z)
    least, least_other = (np.fmax(root - z * error / 2 / root, 0) ** 2 for root in np.sqrt([share, 1 - share]))
    return np.minimum(low, least), np.maximum(high, 1 - least_other)


def bias_of_square(mean: Floats, variance: Floats, concentration: Floats) -> Floats:
    """What sampling adds to a mean's square. `concentration` is 1 over its observations; one alone shows nothing."""
    return np.where(concentration < 1 - 1e-9, variance / (1 - concentration), mean * mean)
