"""How well probabilities match outcomes."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rocserve.core.arrays import ROUNDING, Bools, Floats, Ints, sort_with_order, sums_by_code, sums_elsewhere
from rocserve.core.cells import Placement, Split
from rocserve.core.confusion import Confusion
from rocserve.core.metrics import PRECISION
from rocserve.core.problem import Problem
from rocserve.core.sample import Sample
from rocserve.core.statistic import Bounds, Statistic, combine, mean_over_rows

_EPSILON = float(np.finfo(np.float64).eps)
_UNBOUNDED = (0.0, math.inf)


def brier(problem: Problem) -> Statistic:
    return _mean(problem, np.square(problem.scores - problem.positive), (0.0, 1.0))


def log_loss(problem: Problem) -> Statistic:
    return _mean(problem, _surprise(np.abs(problem.scores - ~problem.positive)), _UNBOUNDED)


def multiclass_brier(sample: Sample, actual: Ints, probabilities: Floats) -> Statistic:
    """The squared errors summed over classes; halved for two, so that it equals the binary score."""
    errors = probabilities.copy()
    errors[np.arange(sample.rows), actual] -= 1
    losses = np.vecdot(errors, errors)
    if probabilities.shape[1] == 2:
        return mean_over_rows(sample, losses / 2, (0.0, 1.0))
    return mean_over_rows(sample, losses, (0.0, float(losses.max(initial=2.0))))


def multiclass_log_loss(sample: Sample, actual: Ints, probabilities: Floats) -> Statistic:
    return mean_over_rows(sample, _surprise(probabilities[np.arange(sample.rows), actual]), _UNBOUNDED)


def _surprise(probability: Floats) -> Floats:
    return np.negative(np.log(np.clip(probability, _EPSILON, 1 - _EPSILON)))


def _mean(problem: Problem, losses: Floats, bounds: Bounds) -> Statistic:
    sample, prevalence = problem.sample, problem.prevalence
    if prevalence is None:
        return mean_over_rows(sample, losses.mean(axis=1) if losses.ndim > 1 else losses, bounds)
    sides = [(prevalence, np.flatnonzero(problem.positive)), (1 - prevalence, np.flatnonzero(~problem.positive))]
    mean = combine([(share, mean_over_rows(sample.take(rows), losses[rows], bounds)) for share, rows in sides])
    return replace(mean, bounds=bounds)


@dataclass(frozen=True, eq=False)
class Reliability:
    """The bins that have rows."""

    mean_scores: Floats
    positive_rates: list[Statistic]
    observations: Ints
    error: float
    """The expected calibration error: the mean gap between score and rate, by the bins' weight."""


def reliability(problem: Problem, bins: int, by_quantile: bool) -> Reliability:
    """With a matrix, every entry is binned as a row of its own."""
    sample, positive, scores = problem.sample, problem.positive.ravel(), problem.scores.ravel()
    if problem.scores.ndim > 1:
        rows = np.arange(sample.rows).repeat(problem.scores.shape[1])
        sample = sample.take(rows)
    edges = _quantiles(sample, positive, scores, bins, problem.prevalence) if by_quantile else np.arange(1, bins) / bins
    bin_of_row = edges.searchsorted(scores)
    split = Split.of_steps(sample, positive, bin_of_row, bins, problem.prevalence)
    score_sums = sums_by_code(split.placement.cells, scores * sample.filled(sample.mass), 2 * bins).reshape(2, bins)

    mass = split.tally.mass.sum(axis=0)
    used = np.flatnonzero(mass)
    mean_scores = ((score_sums * split.scale).sum(axis=0)[used] / mass[used]).clip(0, 1)
    rates = [Confusion(one).statistic(PRECISION) for one in _against_the_rest(split, used.tolist())]
    gaps = np.abs(mean_scores - [rate.value for rate in rates])
    observations = sums_by_code(bin_of_row, sample.counts, bins)[used].astype(np.int64)
    return Reliability(mean_scores, rates, observations, float(gaps @ mass[used] / mass.sum()))


def _quantiles(sample: Sample, positive: Bools, scores: Floats, bins: int, prevalence: float | None) -> Floats:
    """The scores at or just below the usual interpolated quantiles, which bin the rows in the same way."""
    shares = np.arange(1, bins) / bins * (1 + ROUNDING)
    if sample.mass is None and prevalence is None:
        return np.sort(scores)[(shares * (sample.rows - 1)).astype(np.intp)]
    scale = Split.of_steps(sample, positive, 0, 1, prevalence).scale
    ordered, order = sort_with_order(scores + 0.0)
    cumulative = (sample.filled(sample.mass) * np.where(positive, *scale))[order].cumsum()
    wanted = shares * cumulative[-1] * (1 - 1 / sample.observations)
    positions: Ints = cumulative[:-1].searchsorted(wanted, "right")
    return ordered[positions]


def _against_the_rest(split: Split, steps: list[int]) -> list[Split]:
    """For each of these steps, the split in two: that step, and all the others."""
    mass, squares = (np.stack([of.T, sums_elsewhere(of).T], axis=2) for of in (split.mass, split.squares))

    def place(flagged: int) -> Placement:
        is_other = np.arange(len(mass)) != flagged
        return Placement(np.concatenate([is_other, is_other + 2]).astype(np.int8)[split.placement.cells])

    return [Split(split.sample, mass[at], squares[at], partial(place, at), prevalence=split.prevalence) for at in steps]
