"""The reliability diagram: the fraction of positives in each bin of predicted probability."""

from dataclasses import replace
from functools import partial

import numpy as np

from rocserve.core.arrays import ROUNDING, Floats, Ints, clipped, stable_order, sums_by_code, sums_elsewhere
from rocserve.core.counting.cells import ClassCells
from rocserve.core.counting.problem import BinaryProblem
from rocserve.core.counting.runs import Runs
from rocserve.core.counting.tally import Counts
from rocserve.core.inference.intervals import Interval, critical_value
from rocserve.core.metrics.bands import in_blocks
from rocserve.core.metrics.confusion import BinaryConfusion
from rocserve.core.metrics.count_formulas import PRECISION
from rocserve.frozen import frozen


@frozen
class Reliability:
    """Reliability curves, as arrays with the shape (slices, bins). An empty bin has NaN."""

    mean_scores: Floats
    positive_rates: Floats
    low: Floats
    high: Floats
    observations: Floats
    error: Floats
    """Each slice's expected calibration error (ECE): the weighted mean of |mean score - positive rate| over bins."""


def reliability(problem: BinaryProblem, bins: int, by_quantile: bool, alpha: float) -> Reliability:
    """The curve of each slice. When classes are pooled, each (row, class) entry is binned as a separate row."""
    if problem.sample.entries_of:
        problem = replace(problem, sample=replace(problem.sample, entries_of=None))
    sample, scores = problem.sample, problem.scores.values
    bin_of_row = _quantile_bins(problem, bins) if by_quantile else _uniform_bins(scores, bins)
    cells = ClassCells.of_steps(sample, problem.positive, bin_of_row, bins, problem.prevalence)

    def by_bin(values: Floats | None) -> Floats:
        return sums_by_code(cells.placement, values, cells.mass.size).reshape(2, -1, bins)

    positives, negatives = cells.tally.mass.reshape(2, -1, bins)
    mass = positives + negatives
    score_sums = (by_bin(scores if sample.mass is None else scores * sample.mass) * cells.scale[:, :, None]).sum(axis=0)
    mean_scores, rates = clipped(score_sums / mass, 0, 1), positives / mass
    low, high = _limits(cells, bins, alpha)
    error = np.fmax(np.abs(mean_scores - rates) * mass, 0).sum(axis=1) / mass.sum(axis=1)
    observations = (cells.mass if sample.weights is None else by_bin(sample.counts)).sum(axis=0).reshape(-1, bins)
    return Reliability(mean_scores, rates, clipped(low, 0, rates), clipped(high, rates, 1), observations, error)


def _uniform_bins(scores: Floats, bins: int) -> Ints:
    """Each row's bin, among bins of equal width that include their upper edges."""
    lower_edges = np.arange(bins + 1) / bins
    lower_edges[0] = -np.inf
    found = (scores * bins).astype(np.intp)
    found -= scores <= lower_edges[found]
    return found


def _quantile_bins(problem: BinaryProblem, bins: int) -> Ints:
    """Each row's bin, where bins hold equal fractions of their slice as far as ties allow.

    The edges are the scores at or just below the usual interpolated quantiles, which give the same bins.
    """
    sample, scores, slices = problem.sample, problem.scores.values, np.arange(problem.sample.slices)
    if bins == 1 or not sample.rows:
        return np.zeros(sample.rows, np.intp)
    shares = np.arange(1, bins) / bins * (1 + ROUNDING)
    if sample.mass is None and problem.prevalence is None and sample.slice_of_row is None:
        return np.sort(scores)[(shares * (sample.rows - 1)).astype(np.intp)].searchsorted(scores)
    order = problem.scores.in_order[1][:: -1 if problem.scores.higher_is_positive else 1]
    if sample.slice_of_row is not None:
        order = order[stable_order(sample.slice_of_row[order])]
    runs = Runs.of_lengths(sample.total(None).astype(np.intp))
    scale = sample.repeat(ClassCells.of_steps(sample, problem.positive, 0, 1, problem.prevalence).scale)
    cumulative = runs.up_to((sample.filled(sample.mass) * np.where(problem.positive, *scale))[order])
    wanted = shares * (runs.last(cumulative) * (1 - 1 / sample.observations))[:, None]
    edges = np.minimum(runs.searchsorted(cumulative, wanted, slices[:, None], "right"), runs.lasts[:, None])
    of_row = sample.repeat(slices)
    found = Runs.even(sample.slices, bins - 1).searchsorted(scores[order[edges.ravel()]], scores, of_row, "left")
    return found - of_row * (bins - 1)  # type: ignore[no-any-return]


def _limits(cells: ClassCells, bins: int, alpha: float) -> Interval:
    """The confidence limits of each bin's fraction of positives: the precision of predicting only that bin positive."""
    sample = cells.sample

    def by_outcome(by_cell: Floats) -> Floats:
        """An array with the shape (outcomes, bins, slices)."""
        inside = by_cell.reshape(2, -1, bins)
        return np.concatenate([inside, sums_elsewhere(inside)], axis=1).reshape(4, -1, bins).transpose(0, 2, 1)

    limits, counts = np.full((2, bins, sample.slices), np.nan), by_outcome(cells.tally.mass)
    squares = counts if cells.squares is cells.tally.mass else by_outcome(cells.squares)
    if sample.clusters is None and not sample.is_stratified:
        for part, weighted in in_blocks(cells, Counts(*counts), Counts(*squares)):
            limits[:, part] = weighted.interval(PRECISION, critical_value(alpha))
        return limits[0].T, limits[1].T

    # A design effect, and the allowance for unseen rows, need the bin's influence function on all rows.
    def place(flagged: int) -> Ints:
        cell = np.arange(cells.mass.size)
        return (cell // bins * 2 + (cell % bins != flagged))[cells.placement]  # type: ignore[no-any-return, unused-ignore]

    mass, runs = by_outcome(cells.mass), Runs.even(sample.slices, 2)
    for at in np.flatnonzero(mass[::2].any(axis=(0, 2))).tolist():
        own = (of[:, at].reshape(2, 2, -1).transpose(0, 2, 1).reshape(2, -1) for of in (mass, squares))
        one = ClassCells(sample, next(own), next(own), partial(place, at), runs, cells.prevalence)
        limits[:, at] = BinaryConfusion(one).statistic(PRECISION).estimate(alpha)[1:3]
    return limits[0].T, limits[1].T
