"""The rows aggregated by class and by log odds: the input of every calibration fit."""

from dataclasses import dataclass

import numpy as np

from rocserve.core.arrays import ROUNDING, TINY, Bools, Floats, Ints, renumber, run_starts, sums_by_code
from rocserve.core.counting.cells import ClassCells
from rocserve.core.counting.problem import BinaryProblem
from rocserve.core.counting.runs import Runs
from rocserve.lazy import lazy

# The label y of each of the two rows of `ClassCells`.
TRUTH = np.array([[1.0], [0.0]])

_MOST_ROWS_APART = 2**15
# Of a single-precision float's 23 bits of fraction, this leaves 9.
_DROPPED_BITS = 14


@dataclass(frozen=True, eq=False)
class LogOdds:
    """Each slice's steps, in ascending order of probability. Arrays have the shape of the cells.

    A step is one distinct probability. In a large sample it is a narrow range, and a cell has the mean of its rows.
    """

    cells: ClassCells
    probabilities: Floats
    values: Floats
    """The log odds; 0 where the probability is 0 or 1."""
    is_finite: Bools

    @classmethod
    def of(cls, problem: BinaryProblem) -> "LogOdds":
        sample, scores = problem.sample, problem.scores.values
        log_odds = 1 - scores
        np.log(np.divide(scores, log_odds, out=log_odds), out=log_odds)
        step, runs = _steps(_ranks(log_odds), sample.slice_of_row, sample.slices)
        cells = ClassCells.of_runs(sample, problem.positive, step, runs, problem.prevalence)
        cell = cells.placement.astype(np.intp, copy=False)

        def means(values: Floats) -> Floats:
            sums = sums_by_code(cell, values if sample.mass is None else values * sample.mass, cells.mass.size)
            return _means(sums.reshape(2, -1), cells.mass)

        values = means(log_odds)
        is_finite = np.isfinite(values)
        return cls(cells, means(scores), np.where(is_finite, values, 0.0), is_finite)

    @lazy
    def mass(self) -> Floats:
        """The weight of the rows with finite log odds, reweighted to the stated prevalence if there is one."""
        return self.cells.tally.mass * self.is_finite

    @lazy
    def totals(self) -> Floats:
        """The sum of `mass` for each class and slice."""
        return self.cells.layout.total(self.mass)

    @property
    def of_base_rate(self) -> Floats:
        return np.log(self.totals[0] / self.totals[1])  # type: ignore[no-any-return]

    @lazy
    def has_both_classes(self) -> Bools:
        return np.minimum(self.totals[0], self.totals[1]) > 0  # type: ignore[no-any-return]

    @lazy
    def _ends(self) -> tuple[Floats, Floats]:
        """The first and the last step of each class."""
        runs, step = self.cells.layout, np.arange(self.mass.shape[1], dtype=np.float64)
        first, last = (runs.largest(np.where(self.mass > 0, signed, -np.inf)) for signed in (-step, step))
        return -first, last

    @property
    def varies(self) -> Bools:
        return self._ends[0].min(axis=0) < self._ends[1].max(axis=0)  # type: ignore[no-any-return, unused-ignore]

    @property
    def overlaps(self) -> Bools:
        """Whether the classes are not (quasi-)completely separated. Only then is the logistic slope finite."""
        first, last = self._ends
        return (first[0] < last[1]) & (first[1] < last[0])  # type: ignore[no-any-return]

    def mean(self, values: Floats) -> Floats:
        """Each slice's weighted mean of `values`, over the rows with finite log odds."""
        return self.cells.total(values * self.mass) / self.totals.sum(axis=0)  # type: ignore[no-any-return, unused-ignore]

    @lazy
    def _shares_up_to(self) -> Floats:
        """The cumulative distribution at each step, with both classes weighted equally."""
        runs = self.cells.layout
        return runs.up_to((self.mass / runs.repeat(2 * self.totals + TINY)).sum(axis=0))

    def quantiles(self, shares: Floats) -> Floats:
        """Each slice's quantiles of the log odds at the levels `shares`, with both classes weighted equally."""
        runs = self.cells.layout
        steps = runs.searchsorted(self._shares_up_to, shares * (1 - 100 * ROUNDING), np.arange(runs.count), "left")
        return self.values[0, np.minimum(steps, runs.lasts)]  # type: ignore[no-any-return]

    def merged(self, parts: Ints) -> "LogOdds":
        """A coarser copy, with each slice's steps merged into about `parts` steps of equal weight."""
        cells, runs = self.cells, self.cells.layout
        part = np.floor(self._shares_up_to * runs.repeat(parts * (1 + 100 * ROUNDING)))
        is_first = run_starts(part) | run_starts(self.is_finite[0])
        is_first[runs.starts] = True
        step, merge = is_first.cumsum() - 1, Runs(np.append(np.flatnonzero(is_first), is_first.size))
        mass = merge.total(cells.mass)

        def place() -> Ints:
            return np.concatenate([step, step + merge.count])[cells.placement]

        fewer = Runs(np.append(step[runs.starts], merge.count))
        return LogOdds(
            ClassCells(cells.sample, mass, merge.total(cells.squares), place, fewer, cells.prevalence),
            _means(merge.total(self.probabilities * cells.mass), mass),
            _means(merge.total(self.values * cells.mass), mass),
            self.is_finite[:, merge.starts],
        )


def _means(sums: Floats, mass: Floats) -> Floats:
    """Each cell's mean. An empty cell gets the mean of its step's other cell, or else 0."""
    own = np.where(mass > 0, sums / mass, 0.0)
    return np.where(mass > 0, own, own[::-1])


def _ranks(log_odds: Floats) -> Ints:
    """Integers in the order of the log odds. Large inputs are quantized instead of sorted.

    Values that share an integer differ by under 1/512 of their distance from the mean, whatever the scale.
    """
    if log_odds.size <= _MOST_ROWS_APART:
        return np.unique(log_odds, return_inverse=True)[1]
    if not np.isfinite(centre := log_odds.mean()):
        centre = np.nan_to_num(log_odds, posinf=0, neginf=0).sum() / (np.isfinite(log_odds).sum() or 1)
    bits = np.subtract(log_odds, centre, out=np.empty(log_odds.size, np.float32)).view(np.int32)
    bits >>= _DROPPED_BITS
    half = 1 << (31 - _DROPPED_BITS)
    bits ^= (bits >> 31) & (half - 1)  # The bits of negative floats run backwards.
    bits += half
    return bits  # type: ignore[no-any-return, unused-ignore]


def _steps(ranks: Ints, slice_of_row: Ints | None, slices: int) -> tuple[Ints, Runs]:
    """Each row's step among those of all slices. A slice without rows has one empty step."""
    distinct, step = renumber(ranks.astype(np.intp, copy=False))
    width = max(distinct.size, 1)
    if slice_of_row is None:
        return step, Runs.even(1, width)
    distinct, step = renumber(np.concatenate([np.arange(slices) * width, slice_of_row * width + step]))
    return step[slices:], Runs.of_lengths(np.bincount(distinct // width))
