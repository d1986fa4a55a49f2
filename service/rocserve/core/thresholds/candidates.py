"""The thresholds that could be optimal in the population, from which a metric's `ChoiceError` is computed."""

import math
from dataclasses import replace

import numpy as np

from rocserve.core.arrays import ROUNDING, TINY, Floats
from rocserve.core.contrasts import comparison
from rocserve.core.counting.cells import ClassCells
from rocserve.core.counting.problem import BinaryProblem
from rocserve.core.inference import corrections, intervals
from rocserve.core.metrics.confusion import BinaryConfusion, Shifts
from rocserve.core.thresholds.confidence_set import ThresholdConfidenceSet
from rocserve.frozen import frozen
from rocserve.lazy import lazy

# The change in (tp, fn, fp, tn) from predicting positive one unit of positive weight, and one of negative weight.
_FLAGGING = np.array([[1.0, -1, 0, 0], [0, 0, 1, -1]])


@frozen
class CandidateThresholds:
    """The confusion counts at thresholds that could be optimal, in the order of `ChoiceError.of_changes`.

    A candidate's counts are shifted to their most likely values given that it is the population's optimum, so that the
    sampling error at a fixed threshold is not counted twice.
    """

    confidence_set: ThresholdConfidenceSet

    @lazy
    def _near_the_peak(self) -> list[int]:
        """The ends of the objective's confidence set, and the thresholds halfway to them, where a metric may peak."""
        grid, ends = self.confidence_set.grid, list(self.confidence_set.of_objective)
        flagged = grid.counts[::2].T @ (1 / (grid.counts[::2, -1] + TINY))
        halfway = flagged.searchsorted((flagged[ends] + flagged[grid.chosen]) / 2 * (1 - ROUNDING))
        return [*ends, *halfway.clip(*ends).tolist()]

    @lazy
    def _moves(self) -> Floats:
        """The shift of each candidate's counts, with a row for each outcome."""
        grid, confidence_set = self.confidence_set.grid, self.confidence_set
        near = np.outer(grid.shortfall(grid.chosen)[self._near_the_peak].clip(0), self._gain)
        ends = [
            move if end == inner else self._to_constraints(end)
            for end, inner, move in zip(confidence_set.span, confidence_set.of_objective, near, strict=False)
        ]
        return np.array([*ends, *near, *self._jumps(), -self._optimism()]).T

    @lazy
    def _gain(self) -> Floats:
        """The most likely change in the counts, among the rows near the optimum, that adds one unit of utility."""
        grid, (strictest, loosest) = self.confidence_set.grid, self.confidence_set.of_objective
        weights, (gain, loss) = grid.weights[::2], grid.marginal_utility
        variances = (grid.counts[::2, loosest] - grid.counts[::2, strictest] + weights) * weights
        return _smallest_change(np.array([gain, -loss]), variances) @ _FLAGGING  # type: ignore[no-any-return]

    def _to_constraints(self, end: int) -> Floats:
        """The most likely change in a threshold's counts that makes the constraints binding, within their limits."""
        grid, move = self.confidence_set.grid, np.zeros(4)
        if end == grid.keys.size - 1:
            return move  # The lowest score ends the range, whatever the constraints.
        weighted = grid.confusion.weighted
        weights = np.array([np.ravel(weight)[0] for weight in weighted.weights])
        counts = grid.counts[:, end] + weights / 2
        for constraint, value, low, high in self.confidence_set.binding:
            gradient, variances = constraint.metric.gradient(counts), counts * weights
            if weighted.fixed_prevalence:
                gradient -= np.average(gradient.reshape(2, 2), 1, variances.reshape(2, 2)).repeat(2)
            nearest = min(max(constraint.limit, low[end]), high[end])
            move += _smallest_change(gradient, variances) * (nearest - value[end])
        return np.nan_to_num(move)

    def _jumps(self) -> list[Floats]:
        """The change in counts across the largest tie on the stricter side, and on the looser side."""
        grid, (strictest, loosest) = self.confidence_set.grid, self.confidence_set.span
        at = grid.chosen
        looser = self._largest_tie(slice(at + 1, loosest + 1))
        # Negatives before the next positive add no recall, so the sample's optimum stops short of them. The
        # population's optimum does not, since it has positives at every score.
        last_as_good = np.flatnonzero(self.confidence_set.allowed & (grid.utility >= grid.utility[at])).max(initial=at)
        run = grid.counts[:, last_as_good] - grid.counts[:, at]
        return [-self._largest_tie(slice(strictest + 1, at + 1)), run if run[2] > looser[2] else looser]

    def _largest_tie(self, among: slice) -> Floats:
        """The counts at the score with the most tied observations, less one observation."""
        grid = self.confidence_set.grid
        observations = grid.tied_observations[among]
        if observations.max(initial=0) <= 1:
            return np.zeros(4)
        return grid.ties[:, among][:, observations.argmax()] * (1 - 1 / observations.max())  # type: ignore[no-any-return, unused-ignore]

    def _optimism(self) -> Floats:
        """The expected excess of the tuned threshold's counts over those on new data."""
        grid, (strictest, loosest) = self.confidence_set.grid, self.confidence_set.of_objective
        at, (tp, fn, _, tn) = grid.chosen, grid.counts[:, grid.chosen]
        noise = math.sqrt(max(grid.variance[loosest] - grid.variance[strictest], 0))
        hits, _, _, rejections = self._gain * corrections.OPTIMISM_AT_A_PEAK * noise
        if self.confidence_set.binding:
            # The threshold lies on a positive, and may stop just short of a negative. New data has no such alignment.
            one_positive = grid.weights[0] * min(2 * tp / (tp + fn + grid.weights[0]), 1)
            hits = max(hits, one_positive / max(grid.tied_observations[at], 1))
            if at + 1 < grid.keys.size and not self.confidence_set.allowed[at + 1 :].any():
                rejections = max(rejections, grid.weights[2] / max(grid.tied_observations[at + 1], 1))
        return np.array([min(hits, tp), -min(rejections, tn)]) @ _FLAGGING  # type: ignore[no-any-return]

    def with_shifts(self, confusion: BinaryConfusion, problem: BinaryProblem) -> BinaryConfusion:
        """`confusion`, of the tuning rows or of slices of them, with the changes in counts at each candidate."""
        grid = self.confidence_set.grid
        own = np.array(confusion.counts)[:, None]
        positions = [*self.confidence_set.span, *self._near_the_peak, *[grid.chosen] * 3]
        if problem is grid.choice.problem:
            counts = grid.counts[:, positions, None] + self._moves[..., None]
        else:
            whole = grid.choice.problem.tally.totals
            shares = np.nan_to_num(confusion.cells.tally.totals / whole).repeat(2, axis=0)
            counts = _counts_at(problem, grid.keys[positions]) + self._moves[..., None] * shares[:, None]
        z = intervals.critical_value(self.confidence_set.alpha)
        return replace(confusion, shifts=Shifts(np.maximum(counts, 0) - own, float(grid.weights.min()), z))

    def correlation(self, other: "CandidateThresholds") -> float:
        """The correlation of two models' estimates of a shared binding constraint; 0 if they share none."""
        metrics = [
            {each.constraint.metric for each in candidates.confidence_set.binding} for candidates in (self, other)
        ]
        if len(metrics[0]) != 1 or metrics[0] != metrics[1]:
            return 0.0
        first, second = (
            candidates.confidence_set.grid.confusion.statistic(*metrics[0]) for candidates in (self, other)
        )
        statistics = first, second, comparison.difference(first, second)
        one, another, apart = (each.standard_error().value[0] for each in statistics)
        if not one * another > 0:
            return 0.0
        return float(np.clip((one**2 + another**2 - apart**2) / (2 * one * another), 0, 1))


def _smallest_change(gradient: Floats, variances: Floats) -> Floats:
    """The change in independent counts with the least Mahalanobis norm that raises a linear function by 1."""
    return gradient * variances / (gradient * gradient @ variances + TINY)  # type: ignore[no-any-return, unused-ignore]


def _counts_at(problem: BinaryProblem, keys: Floats) -> Floats:
    """The counts, with the shape (outcomes, keys, slices)."""
    distinct, position = np.unique(keys, return_inverse=True)
    step = distinct.searchsorted(problem.scores.to_sort_keys(problem.scores.values))
    cells = ClassCells.of_steps(problem.sample, problem.positive, step, distinct.size + 1, problem.prevalence)
    flagged = cells.tally.mass.reshape(2, problem.sample.slices, -1).cumsum(axis=2).transpose(0, 2, 1)
    return np.stack([flagged[:, position], flagged[:, -1:] - flagged[:, position]], axis=1).reshape(4, keys.size, -1)
