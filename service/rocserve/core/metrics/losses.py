"""Proper scoring rules: how far probabilities are from the outcomes, as a mean over rows."""

import numpy as np

from rocserve.core.arrays import Floats, Ints
from rocserve.core.counting.problem import BinaryProblem
from rocserve.core.counting.sample import Sample
from rocserve.core.inference import corrections
from rocserve.core.inference.combining import combine
from rocserve.core.inference.statistic import NON_NEGATIVE, UNIT, Bounds, Statistic, mean_over_rows

_EPSILON = float(np.finfo(np.float64).eps)


def brier(problem: BinaryProblem) -> Statistic:
    """The mean squared error of the probabilities (Brier 1950)."""
    return mean_at_prevalence(problem, np.square(problem.scores.values - problem.positive), UNIT)


def log_loss(problem: BinaryProblem) -> Statistic:
    """The mean negative logarithm of the probability given to the truth (Good 1952)."""
    probabilities = problem.scores.values
    mean = mean_at_prevalence(problem, _surprise(np.abs(probabilities - ~problem.positive)), NON_NEGATIVE)
    least_likely = _surprise(np.minimum(probabilities, 1 - probabilities))
    return mean.corrected(largest_loss=corrections.largest_log_loss(problem.sample, least_likely))


def multiclass_brier(sample: Sample, actual: Ints, probabilities: Floats) -> Statistic:
    """The squared errors summed over classes; halved for two, so that it equals the binary score."""
    errors = probabilities.copy()
    errors[np.arange(sample.rows), actual] -= 1
    losses = np.vecdot(errors, errors)
    if probabilities.shape[1] == 2:
        return mean_over_rows(sample, losses / 2, UNIT)
    return mean_over_rows(sample, losses, (0.0, np.maximum(sample.largest(losses), 2.0)))


def multiclass_log_loss(sample: Sample, actual: Ints, probabilities: Floats) -> Statistic:
    mean = mean_over_rows(sample, _surprise(probabilities[np.arange(sample.rows), actual]), NON_NEGATIVE)
    return mean.corrected(largest_loss=corrections.largest_log_loss(sample, _surprise(probabilities.min(axis=1))))


def _surprise(probability: Floats) -> Floats:
    return np.negative(np.log(np.clip(probability, _EPSILON, 1 - _EPSILON)))


def mean_at_prevalence(problem: BinaryProblem, values: Floats, bounds: Bounds) -> Statistic:
    """The mean of a value that every row has, at the problem's share of positives."""
    sample, prevalence = problem.sample, problem.prevalence
    if prevalence is None:
        return mean_over_rows(sample, values, bounds)
    sides = [(prevalence, np.flatnonzero(problem.positive)), (1 - prevalence, np.flatnonzero(~problem.positive))]
    mean = combine([(share, mean_over_rows(sample.take(rows), values[rows], bounds)) for share, rows in sides], bounds)
    return mean.only(~mean.is_undefined, "one class cannot be brought to another prevalence")
