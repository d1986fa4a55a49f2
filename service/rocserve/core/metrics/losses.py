"""Proper scoring rules: the Brier score and the log loss."""

from collections.abc import Callable

import numpy as np

from rocserve.core.arrays import Bools, Floats, Ints
from rocserve.core.counting.cells import Cells
from rocserve.core.counting.problem import BinaryProblem
from rocserve.core.counting.sample import Sample
from rocserve.core.inference import corrections
from rocserve.core.inference.combining import combine
from rocserve.core.inference.influence import Influence
from rocserve.core.inference.statistic import NON_NEGATIVE, UNIT, Bounds, Statistic, mean_over_rows
from rocserve.core.inference.unseen_rows import UnseenRows

_EPSILON = float(np.finfo(np.float64).eps)


def brier(problem: BinaryProblem) -> Statistic:
    """The Brier (1950) score: the mean of (p - y)²."""
    return _mean_loss(problem, lambda positive: np.square(problem.scores.values - positive), UNIT)


def log_loss(problem: BinaryProblem) -> Statistic:
    """The log loss (Good 1952): the mean of -ln of the probability given to the true class."""
    probabilities = problem.scores.values
    mean = _mean_loss(problem, lambda positive: _negative_log(np.abs(probabilities - ~positive)), NON_NEGATIVE)
    least_likely = _negative_log(np.minimum(probabilities, 1 - probabilities))
    return mean.corrected(largest_loss=corrections.largest_log_loss(problem.sample, least_likely))


def multiclass_brier(sample: Sample, actual: Ints, probabilities: Floats) -> Statistic:
    """The Brier score summed over classes; halved for two classes, so that it equals the binary score."""
    errors = probabilities.copy()
    errors[np.arange(sample.rows), actual] -= 1
    losses = np.vecdot(errors, errors)
    if probabilities.shape[1] == 2:
        return mean_over_rows(sample, losses / 2, UNIT)
    return mean_over_rows(sample, losses, (0.0, np.maximum(sample.largest(losses), 2.0)))


def multiclass_log_loss(sample: Sample, actual: Ints, probabilities: Floats) -> Statistic:
    mean = mean_over_rows(sample, _negative_log(probabilities[np.arange(sample.rows), actual]), NON_NEGATIVE)
    return mean.corrected(largest_loss=corrections.largest_log_loss(sample, _negative_log(probabilities.min(axis=1))))


def _negative_log(probability: Floats) -> Floats:
    """-ln of probabilities that are kept off 0 and 1. It overwrites them."""
    probability.clip(_EPSILON, 1 - _EPSILON, out=probability)
    return np.negative(np.log(probability, out=probability), out=probability)


def _mean_loss(problem: BinaryProblem, loss: Callable[[Bools], Floats], bounds: Bounds) -> Statistic:
    """The weighted mean of each row's loss, with the classes reweighted to `problem.prevalence` if that is set."""
    sample, prevalence, values = problem.sample, problem.prevalence, loss(problem.positive)
    if prevalence is None:
        mean = mean_over_rows(sample, values, bounds)
        if not sample.is_stratified:
            return mean
        gradient = (loss(~problem.positive) - sample.repeat(mean.value)) / sample.repeat(sample.total(sample.mass))
        changes = Influence({Cells.of_rows(sample): corrections.UNSEEN_ROWS_IN_AREAS * gradient})
        return mean.corrected(unseen_rows=UnseenRows(changes))
    sides = [(prevalence, np.flatnonzero(problem.positive)), (1 - prevalence, np.flatnonzero(~problem.positive))]
    mean = combine([(share, mean_over_rows(sample.take(rows), values[rows], bounds)) for share, rows in sides], bounds)
    return mean.only(~mean.is_undefined, "reweighting to a prevalence needs both classes")
