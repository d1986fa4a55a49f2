"""The rows aggregated by class and by log odds: the input of every calibration fit."""

import numpy as np

from rocserve.core.arrays import (
    ROUNDING,
    TINY,
    Bools,
    Floats,
    Ints,
    any_of,
    clipped,
    renumber,
    run_starts,
    sort_with_order,
    sums_by_code,
)
from rocserve.core.counting.cells import ClassCells, EffectiveSize
from rocserve.core.counting.problem import BinaryProblem
from rocserve.core.counting.runs import Runs
from rocserve.frozen import frozen
from rocserve.lazy import lazy

# The label y of each of the two rows of `ClassCells`.
TRUTH = np.array([[1.0], [0.0]])

_MOST_ROWS_APART = 2**15
# Of a single-precision float's 23 bits of fraction, this leaves 9.
_DROPPED_BITS = 14
# The furthest that a fit's starting log odds may lie from those of the prevalence.
_MOST_CONFIDENT = 15


@frozen
class LogOdds:
    """Each slice's steps, in ascending order of probability.

    A step is one distinct probability, and `probabilities` and `values` lie along the steps. In a large sample a step
    is a narrow range, and they hold the mean of each cell. Either shape broadcasts to that of the cells.
    """

    cells: ClassCells
    probabilities: Floats
    values: Floats
    """The log odds; 0 where the probability is 0 or 1."""
    is_finite: Bools
    """Whether each step's probability is strictly between 0 and 1."""

    @classmethod
    def of(cls, problem: BinaryProblem) -> "LogOdds":
        sample, scores = problem.sample, problem.scores.values
        log_odds = 1 - scores
        np.log(np.divide(scores, log_odds, out=log_odds), out=log_odds)
        is_exact = sample.rows <= _MOST_ROWS_APART
        ranks = _exact_ranks(scores, log_odds) if is_exact else _quantized_ranks(log_odds)
        step, runs = _steps(ranks, sample.slice_of_row, sample.slices)
        cells = ClassCells.of_runs(sample, problem.positive, step, runs, problem.prevalence)
        if is_exact:
            probabilities, values = np.zeros((2, runs.edges[-1]))
            probabilities[step], values[step] = scores, log_odds
        else:
            cell = cells.placement.astype(np.intp, copy=False)
            weighted = (each if sample.mass is None else each * sample.mass for each in (scores, log_odds))
            probabilities, values = (_means(sums_by_code(cell, each, cells.mass.size), cells.mass) for each in weighted)
        is_finite = np.isfinite(values if is_exact else values[0])
        np.copyto(values, 0, where=~is_finite)
        return cls(cells, probabilities, values, is_finite)

    @lazy
    def size(self) -> EffectiveSize:
        return self.cells.size()

    @lazy
    def mass(self) -> Floats:
        """The weight of the rows with finite log odds, reweighted to the stated prevalence if there is one."""
        return self.where_finite(self.cells.tally.mass)

    def where_finite(self, values: Floats) -> Floats:
        """The values, with 0 at the steps whose log odds are infinite."""
        return values if self.are_all_finite else values * self.is_finite

    @lazy
    def are_all_finite(self) -> bool:
        return not any_of(~self.is_finite)

    @lazy
    def mass_at_values(self) -> Floats:
        return self.at_values(*self.mass) if self.values.ndim == 1 else self.mass

    def at_values(self, of_positives: Floats, of_negatives: Floats) -> Floats:
        """Two arrays along the steps, in the shape of `values`: summed if both classes share their log odds."""
        return of_positives + of_negatives if self.values.ndim == 1 else np.array([of_positives, of_negatives])

    @lazy
    def totals(self) -> Floats:
        """The sum of `mass` for each class and slice."""
        cells = self.cells
        return cells.totals if self.mass is cells.mass else cells.layout.total(self.mass)

    @lazy
    def has_both_classes(self) -> Bools:
        return np.minimum(self.totals[0], self.totals[1]) > 0  # type: ignore[no-any-return]

    @lazy
    def _ends(self) -> tuple[Ints, Ints]:
        """The first and the last step of each class. They are arbitrary in a slice that lacks the class."""
        runs, is_occupied = self.cells.layout, self.mass > 0
        backwards = runs.reversed()
        first = np.array([runs.first(of_class) for of_class in is_occupied])
        from_end = np.array([backwards.first(of_class[::-1])[::-1] for of_class in is_occupied])
        return first, runs.lasts[-1] - from_end

    @property
    def varies(self) -> Bools:
        return np.minimum(*self._ends[0]) < np.maximum(*self._ends[1])  # type: ignore[no-any-return, unused-ignore]

    @lazy
    def overlaps(self) -> Bools:
        """Whether the classes are not (quasi-)completely separated. Only then is the logistic slope finite."""
        first, last = self._ends
        return self.has_both_classes & (first[0] < last[1]) & (first[1] < last[0])  # type: ignore[no-any-return]

    @lazy
    def odds(self) -> Floats:
        return np.exp(self.values)

    def dot(self, variables: Floats, weights: Floats) -> Floats:
        """Each slice's weighted sum of each variable along the first axis. Both have the shape of `values`."""
        if self.cells.layout.count == 1:
            return np.vecdot(variables.reshape(len(variables), -1), weights.ravel())[:, None]  # type: ignore[no-any-return]
        return np.array([self.cells.total(variable * weights) for variable in variables])

    def linear(self, variables: Floats, factors: Floats) -> Floats:
        """The linear combination of the variables along the first axis, with each slice's own factors."""
        if self.cells.layout.count == 1:
            return factors.T.dot(variables.reshape(len(variables), -1)).reshape(self.values.shape)  # type: ignore[no-any-return]
        return np.einsum("ks,k...s->...s", self.cells.layout.repeat(factors), variables)  # type: ignore[no-any-return]

    def largest(self, values: Floats) -> Floats:
        largest = self.cells.layout.largest(values)
        return largest if largest.ndim == 1 else np.maximum(largest[0], largest[1])

    def mean(self, values: Floats) -> Floats:
        """Each slice's weighted mean of `values`, over the rows with finite log odds."""
        return self.dot(values[None], self.mass_at_values)[0] / (self.totals[0] + self.totals[1])  # type: ignore[no-any-return, unused-ignore]

    @lazy
    def mean_and_spread(self) -> tuple[Floats, Floats]:
        """The mean and the standard deviation of the log odds."""
        mean = self.mean(self.values)
        return mean, np.sqrt(self.mean(np.square(self.values - self.cells.layout.repeat(mean))))

    @lazy
    def discriminant(self) -> tuple[Floats, Floats]:
        """The intercept and the slope of linear discriminant analysis, from which the logistic fits start.

        They are the logistic regression's if both classes are normal with one variance. The slope is capped, so that
        no start is so confident as to leave the Hessian singular.
        """
        runs, (mean, spread) = self.cells.layout, self.mean_and_spread
        positive, negative = runs.total(self.mass * self.values) / self.totals
        within = np.maximum(spread * spread - (positive - mean) * (mean - negative), TINY)
        middle = (positive + negative) / 2
        steepest = _MOST_CONFIDENT / self.largest(np.abs(self.values - runs.repeat(middle)))
        slope = clipped((positive - negative) / within, -steepest, steepest)
        return np.log(self.totals[0] / self.totals[1]) - slope * middle, slope

    @lazy
    def _shares_up_to(self) -> Floats:
        """The cumulative distribution at each step, with both classes weighted equally."""
        runs = self.cells.layout
        positives, negatives = self.mass / runs.repeat(2 * self.totals + TINY)
        return runs.up_to(positives + negatives)

    def quantiles(self, shares: Floats) -> Floats:
        """Each slice's quantiles of the log odds at the levels `shares`, with both classes weighted equally."""
        runs = self.cells.layout
        steps = runs.searchsorted(self._shares_up_to, shares * (1 - 100 * ROUNDING), np.arange(runs.count), "left")
        return np.atleast_2d(self.values)[0, np.minimum(steps, runs.lasts)]  # type: ignore[no-any-return]

    def merged(self, parts: Ints) -> "LogOdds":
        """A coarser copy, with each slice's steps merged into about `parts` steps of equal weight."""
        cells, runs = self.cells, self.cells.layout
        part = np.floor(self._shares_up_to * runs.repeat(parts * (1 + 100 * ROUNDING)))
        is_first = run_starts(part) | run_starts(self.is_finite)
        is_first[runs.starts] = True
        merge = Runs.of_starts(is_first)
        mass, fewer = merge.total(cells.mass), Runs(merge.edges.searchsorted(runs.edges))
        squares = mass if cells.squares is cells.mass else merge.total(cells.squares)

        def place() -> Ints:
            return np.arange(mass.size).repeat(np.tile(merge.lengths, 2))[cells.placement]

        return LogOdds(
            ClassCells(cells.sample, mass, squares, place, fewer, cells.prevalence),
            _means(merge.total(self.probabilities * cells.mass), mass),
            _means(merge.total(self.values * cells.mass), mass),
            self.is_finite[merge.starts],
        )


def _means(sums: Floats, mass: Floats) -> Floats:
    """Each cell's mean. An empty cell gets the mean of its step's other cell, or else 0."""
    own = np.where(is_occupied := mass > 0, sums.reshape(mass.shape) / mass, 0.0)
    return np.where(is_occupied, own, own[::-1])


def _exact_ranks(scores: Floats, log_odds: Floats) -> Ints:
    """Each row's position among the distinct log odds. The scores are sorted instead, because they are finite."""
    order, ranks = sort_with_order(scores + 0.0)[1], np.empty(scores.size, np.intp)
    ranks[order] = run_starts(log_odds[order]).cumsum() - 1
    return ranks


def _quantized_ranks(log_odds: Floats) -> Ints:
    """Each row's position among narrow ranges of the log odds, which takes no sort.

    Values in one range differ by under 1/512 of their distance from the mean, whatever the scale.
    """
    if not np.isfinite(centre := log_odds.mean()):
        centre = np.nan_to_num(log_odds, posinf=0, neginf=0).sum() / (np.isfinite(log_odds).sum() or 1)
    bits = np.subtract(log_odds, centre, out=np.empty(log_odds.size, np.float32)).view(np.int32)
    bits >>= _DROPPED_BITS
    half = 1 << (31 - _DROPPED_BITS)
    bits ^= (bits >> 31) & (half - 1)  # The bits of negative floats run backwards.
    return renumber(np.add(bits, half, dtype=np.intp))[1]


def _steps(ranks: Ints, slice_of_row: Ints | None, slices: int) -> tuple[Ints, Runs]:
    """Each row's step among those of all slices. A slice without rows has one empty step."""
    width = int(ranks.max(initial=0)) + 1
    if slice_of_row is None:
        return ranks, Runs.even(1, width)
    distinct, step = renumber(np.concatenate([np.arange(slices) * width, slice_of_row * width + ranks]))
    return step[slices:], Runs.of_lengths(np.bincount(distinct // width))
