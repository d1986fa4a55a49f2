"""The distribution of the predicted probabilities, which the plot shows but the response does not contain."""

import math
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import Floats
from rocserve.endpoints.calibration.evaluate import curve_problem
from rocserve.evaluation.rows import Rows
from rocserve.evaluation.views import views_of
from rocserve.planning.plan import Plan

# Fine enough to be merged into bars, however far the plot zooms in.
_BINS = 5000


class RiskHistogram(NamedTuple):
    """The total weight of the negatives and of the positives, in equal bins from 0 to `end`."""

    weights: Floats
    end: float

    def bars(self, shown: float, most: int = 50) -> tuple[Floats, Floats]:
        """The edges and the two rows of heights, for about `most` bars between 0 and `shown`."""
        starts = np.arange(0, _BINS, max(1, round(_BINS * min(shown / self.end, 1) / most)))
        return np.append(starts, _BINS) * (self.end / _BINS), np.add.reduceat(self.weights, starts, axis=1)


def histogram(plan: Plan) -> RiskHistogram:
    (view,) = views_of(Rows.of_plan(plan))
    problem = curve_problem(view)
    scores = problem.scores.values
    end = 10.0 ** math.ceil(math.log10(scores.max(initial=1e-6)))
    # The small term keeps a rounded probability, such as 0.58, out of the bin below.
    codes = np.minimum(scores * (_BINS / end) + 1e-9, _BINS - 1).astype(np.intp) + _BINS * problem.positive
    return RiskHistogram(np.bincount(codes, problem.sample.mass, 2 * _BINS).reshape(2, -1).astype(float), end)
