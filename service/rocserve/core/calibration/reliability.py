"""The reliability diagram: the fraction of positives in each bin of predicted probability."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rocserve.core.arrays import ROUNDING, Floats, Ints, clipped, stable_order, sums_by_code, sums_elsewhere
from rocserve.core.counting.cells import ClassCells
from rocserve.core.counting.grid import count_below
from rocserve.core.counting.problem import BinaryProblem
from rocserve.core.counting.runs import Runs
from rocserve.core.inference.statistic import Estimate
from rocserve.core.metrics.confusion import Confusion
from rocserve.core.metrics.count_formulas import PRECISION


@dataclass(frozen=True, eq=False)
class Reliability:
    """Reliability curves, as arrays with the shape (slices, bins). An empty bin has NaN."""

    mean_scores: Floats
    positive_rates: Estimate
    observations: Floats
    error: Floats
    """Each slice's expected calibration error (ECE): the weighted mean of |mean score - positive rate| over bins."""


def reliability(problem: BinaryProblem, bins: int, by_quantile: bool, alpha: float) -> Reliability:
    """The curve of each slice. When classes are pooled, each (row, class) entry is binned as a separate row."""
    if problem.sample.entries_of:
        problem = replace(problem, sample=replace(problem.sample, entries_of=None))
    sample, scores = problem.sample, problem.scores.values
    bin_of_row = bins_by_quantile(problem, bins) if by_quantile else count_below(np.arange(1, bins) / bins, scores)
    cells = ClassCells.of_steps(sample, problem.positive, bin_of_row, bins, problem.prevalence)

    def by_bin(values: Floats | None) -> Floats:
        return sums_by_code(cells.placement, values, cells.mass.size).reshape(2, -1, bins)

    mass = cells.tally.mass.sum(axis=0).reshape(-1, bins)
    score_sums = (by_bin(scores * sample.filled(sample.mass)) * cells.scale[:, :, None]).sum(axis=0)
    mean_scores, rates = clipped(score_sums / mass, 0, 1), _positive_rates(cells, bins, alpha)
    error = np.nansum(np.abs(mean_scores - rates.value) * mass, axis=1) / mass.sum(axis=1)
    return Reliability(mean_scores, rates, by_bin(sample.counts).sum(axis=0), error)


def bins_by_quantile(problem: BinaryProblem, bins: int) -> Ints:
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


def _positive_rates(cells: ClassCells, bins: int, alpha: float) -> Estimate:
    """Each bin's fraction of positives, computed as the precision of predicting only that bin positive."""
    slices, runs = cells.sample.slices, Runs.even(cells.sample.slices, 2)
    mass, squares = (
        np.stack([by_bin, sums_elsewhere(by_bin)], axis=3)
        for by_bin in (cells.mass.reshape(2, -1, bins), cells.squares.reshape(2, -1, bins))
    )

    def place(flagged: int) -> Ints:
        cell = np.arange(cells.mass.size)
        return (cell // bins * 2 + (cell % bins != flagged))[cells.placement]  # type: ignore[no-any-return, unused-ignore]

    rates = np.full((4, slices, bins), np.nan)
    for at in np.flatnonzero(mass[..., 0].any(axis=(0, 1))).tolist():
        own = (of[:, :, at].reshape(2, -1) for of in (mass, squares))
        one = ClassCells(cells.sample, next(own), next(own), partial(place, at), runs, cells.prevalence)
        rates[:, :, at] = Confusion(one).statistic(PRECISION).estimate(alpha)
    return Estimate(*rates)
