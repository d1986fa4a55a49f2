"""A flexible calibration curve, with a pointwise confidence band.

The model is a logistic regression on a restricted cubic spline of the log odds (Harrell 2015; Austin and Steyerberg
2019).
"""

from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import Amount, Bools, Floats, any_of, clipped
from rocserve.core.calibration.log_odds import LogOdds
from rocserve.core.calibration.logistic import Fit, fit
from rocserve.core.inference import intervals
from rocserve.core.inference.covariance import covariance, products_by_slice

POINTS = 50
FEWEST_OF_A_CLASS = 10

# There are three knots, and one more from each of these sizes of the smaller class.
_MORE_KNOTS_FROM = np.array([50, 200, 1000, 5000])
_OUTER_KNOTS = 0.05
_SHOWN = np.array([[0.01], [0.99]])
# The data is merged to this many steps, which is fine enough for a curve and bounds the time of the fit.
_PARTS = 250
# Just enough to keep the cubic terms finite where knots coincide, or where a range has only one class.
_RIDGE = 1e-8


class SplineCurves(NamedTuple):
    """Calibration curves, as arrays with the shape (slices, points). A slice without a curve has NaN."""

    scores: Floats
    positive_rate: Floats
    low: Floats
    high: Floats


def smooth_curve(log_odds: LogOdds, wanted: Bools, alpha: float) -> SplineCurves:
    """The curve of each wanted slice, from the 1st to the 99th percentile of its probabilities."""
    from scipy.special import expit, logit

    if not any_of(wanted):
        return SplineCurves(*np.full((4, wanted.size, POINTS), np.nan))
    size = log_odds.cells.smaller_class
    count = 3 + _MORE_KNOTS_FROM.searchsorted(np.where(wanted, size.observations, 0) + 1e-6)
    places = np.minimum(np.arange(count.max())[:, None] / (count - 1), 1)
    knots = log_odds.quantiles(_OUTER_KNOTS + (1 - 2 * _OUTER_KNOTS) * places)
    ends = log_odds.quantiles(_SHOWN)

    a, b = log_odds.discriminant
    log_odds = log_odds.merged(_PARTS * wanted)
    cells, repeat = log_odds.cells, log_odds.cells.layout.repeat
    ridge, start = np.zeros((2, len(knots), wanted.size))
    ridge[2:], start[:2] = _RIDGE * cells.typical_weights.min(axis=0), (a + b * ends[0], b * (ends[1] - ends[0]))
    features = _spline(log_odds.values, repeat(knots), repeat(ends))
    fitted = fit(Fit(log_odds, features, start, ridge=ridge), wanted)
    influences = np.array([fitted.influence(at) for at in range(len(knots))])
    covariances = covariance(cells, influences), products_by_slice(cells, influences, fitted.expected_squares)

    first, last = expit(ends)
    # The end points are omitted: their log odds can lie far beyond the next points', where the fit is uncertain.
    scores = first + (last - first) * (np.arange(POINTS)[:, None] + 0.5) / POINTS
    along = _spline(clipped(logit(scores), *ends), knots, ends).T
    centre = np.vecdot(along, fitted.coefficients.T[:, None])
    variance = np.maximum(*(np.vecdot(along @ each, along) for each in covariances))
    z = intervals.critical_value(alpha, np.maximum(size.clusters - 1, 1))
    margin = np.reshape(z, (-1, 1)) * np.sqrt(np.maximum(variance, 0))
    curve = np.ascontiguousarray([scores.T, expit(centre), expit(centre - margin), expit(centre + margin)])
    return SplineCurves(*curve)


def _spline(values: Floats, knots: Amount, ends: Amount) -> Floats:
    """The restricted cubic spline basis: 1, x and the cubic terms. Repeats of the last knot give columns of zeros."""
    values, knots = ((each - ends[0]) / (ends[1] - ends[0]) for each in (values, knots))
    knots = knots[:, None]
    beyond = np.maximum(values - knots, 0)
    cubes = beyond * beyond * beyond
    differences = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1])
    bends = np.where(knots[1:-1] < knots[-1], differences[0] - differences[1:], 0.0)
    return np.concatenate([[np.ones(values.shape), values], bends])
