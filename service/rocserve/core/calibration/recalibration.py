"""Mean and weak calibration (Van Calster et al. 2016): the O/E ratio, and the calibration intercept and slope."""

import numpy as np

from rocserve.core.arrays import Amount
from rocserve.core.calibration.log_odds import TRUTH, LogOdds
from rocserve.core.calibration.logistic import Fit, OffsetFit, fit
from rocserve.core.inference import corrections, intervals
from rocserve.core.inference.influence import Influence
from rocserve.core.inference.statistic import NON_NEGATIVE, UNBOUNDED, Corrections, Statistic
from rocserve.core.inference.unseen_rows import UnseenRows

_ONE_CLASS = "the probabilities strictly between 0 and 1 do not include both classes"
_NO_FIT = "the logistic fit has no finite solution"


def observed_expected(log_odds: LogOdds) -> Statistic:
    """The O/E ratio: the weight of the positives divided by the weighted sum of the probabilities."""
    cells = log_odds.cells
    mass, repeat = cells.tally.mass, cells.layout.repeat
    observed, negatives = cells.totals * cells.scale
    total = observed + negatives
    (expected,) = log_odds.dot(log_odds.probabilities[None], log_odds.at_values(*mass))
    ratio = np.where(expected > 0, observed / expected, np.nan)
    gradient = cells.from_tally((TRUTH - repeat(ratio) * log_odds.probabilities) / repeat(expected))
    influence = Influence({cells: gradient})
    size, mean_score = log_odds.size, expected / total
    error = np.sqrt(influence.independent_variance) * mean_score

    def interval(z: Amount) -> intervals.Interval:
        low, high = corrections.limits_of_few_events(observed / total, error, size.observations, z)
        return low / mean_score, high / mean_score

    reason = "every probability is 0"
    found = Statistic(ratio + 0 * ratio, influence, size, NON_NEGATIVE, reason, size.is_single_draw, interval=interval)
    if not cells.sample.is_stratified:
        return found
    return found.corrected(unseen_rows=UnseenRows.of_cells(cells, gradient, corrections.UNSEEN_ROWS_IN_COUNTS))


def intercept(log_odds: LogOdds) -> Statistic:
    """The calibration intercept: a in the logistic regression logit P(y = 1) = a + logit(p) (Cox 1958)."""
    # The start is exact if all probabilities are equal.
    expected = log_odds.mean(log_odds.probabilities), log_odds.mean(1 - log_odds.probabilities)
    start = np.log(log_odds.totals[0] / log_odds.totals[1]) - np.log(expected[0]) + np.log(expected[1])
    fitted = fit(OffsetFit(log_odds, np.ones((1, 1)), start[None]), log_odds.has_both_classes)
    return _coefficient(fitted, 0, 1.0).only(log_odds.has_both_classes, _ONE_CLASS)


def slope(log_odds: LogOdds) -> Statistic:
    """The calibration slope: b in the logistic regression logit P(y = 1) = a + b * logit(p) (Cox 1958)."""
    repeat, (mean, spread) = log_odds.cells.layout.repeat, log_odds.mean_and_spread
    features = np.array([np.ones(log_odds.values.shape), (log_odds.values - repeat(mean)) / repeat(spread)])
    a, b = log_odds.discriminant
    fitted = fit(Fit(log_odds, features, np.array([a + b * mean, b * spread])), log_odds.overlaps)
    return (
        _coefficient(fitted, 1, 1 / spread)
        .only(log_odds.overlaps, "the probabilities separate the classes, so the slope is infinite")
        .only(log_odds.varies, "the probabilities between 0 and 1 are all the same")
        .only(log_odds.has_both_classes, _ONE_CLASS)
    )


def _coefficient(fitted: Fit, which: int, unit: Amount) -> Statistic:
    cells = fitted.log_odds.cells
    excess, values = fitted.expected_squares, fitted.influence(which, unit)
    excess -= cells.squares
    excess *= values
    unseen = np.maximum(fitted.log_odds.dot(values[None], excess)[0], 0)
    rows = UnseenRows.of_cells(cells, values, corrections.UNSEEN_ROWS_IN_AREAS) if cells.sample.is_stratified else None
    value, influence = fitted.coefficients[which] * unit, Influence({cells: values})
    own = Corrections(unseen_variance=unseen, unseen_rows=rows)
    return Statistic(value, influence, cells.smaller_class, UNBOUNDED, _NO_FIT, cells.has_single_draw, corrections=own)
