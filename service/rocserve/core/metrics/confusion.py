"""The binary confusion matrix at a threshold, and any metric of it with its confidence interval."""

from collections.abc import Iterable, Sequence
from functools import partial, reduce
from operator import and_
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import ROUNDING, TINY, Amount, Bools, Floats, any_of, clipped
from rocserve.core.counting.cells import Cells, ClassCells, EffectiveSize
from rocserve.core.counting.sample import Sample
from rocserve.core.counting.stacking import by_class, for_each_class
from rocserve.core.counting.tally import Counts
from rocserve.core.inference import corrections, intervals
from rocserve.core.inference.choice_error import ChoiceError
from rocserve.core.inference.combining import sum_over_classes
from rocserve.core.inference.influence import Influence, times
from rocserve.core.inference.statistic import Corrections, Statistic
from rocserve.core.inference.unseen_rows import UnseenRows
from rocserve.core.metrics.count_formulas import COMPLEX_STEP, COMPLEX_STEPS, CountFormula, Outcomes
from rocserve.frozen import frozen
from rocserve.lazy import lazy

# Weights this close differ only by the rounding of the sums that they came from.
_SAME_WEIGHT = 1e-9
# Pseudo-observations for a candidate threshold at which a metric is undefined, such as precision with no positives.
_NEARLY_PERFECT = np.array([1, 0.05, 0.05, 1])[:, None, None]


@frozen
class WeightedCounts:
    """Confusion counts, in each slice or at each threshold, with the typical weight of an observation in each."""

    counts: Counts
    weights: Counts
    fixed_prevalence: bool

    @classmethod
    def of(cls, cells: ClassCells, counts: Counts, squares: Counts | None) -> "WeightedCounts":
        """The weighted counts of `cells`. `squares` are the observed sums of squared weights, if weights differ."""
        if squares is None and cells.prevalence is None:
            return cls(counts, Counts(1.0, 1.0, 1.0, 1.0), False)
        typical, scale = (
            (cells.typical_weights * corrections.weight_tail_factor(cells.sample)).repeat(2, axis=0),
            cells.scale.repeat(2, axis=0),
        )
        weights = Counts(*typical)
        if squares is not None:
            # An outcome's own weights, plus one pseudo-observation typical of its class, in case the outcome is empty.
            parts = zip(counts, squares, typical, scale, strict=True)
            weights = Counts(*((square * by * by + one * one) / (count + one) for count, square, one, by in parts))
        return cls(counts, weights, cells.prevalence is not None)

    def interval(self, metric: CountFormula, z: Amount) -> intervals.Interval:
        """The confidence limits. They are kept, since a class's interval serves the average's too."""
        if not isinstance(z, float):
            return self._interval(metric, z)
        if (metric, z) not in self._intervals:
            self._intervals[metric, z] = self._interval(metric, z)
        return self._intervals[metric, z]

    @lazy
    def _intervals(self) -> dict[tuple[CountFormula, float], intervals.Interval]:
        return {}

    def _interval(self, metric: CountFormula, z: Amount) -> intervals.Interval:
        """Binomial limits for a proportion whose hits have one weight, and whose misses do; otherwise MOVER."""
        if not metric.sides:
            return self._propagated(metric, z)
        (hit_weight, hits_alike), (miss_weight, misses_alike) = map(self._weight_of_side, metric.sides)
        hits, misses = metric.hits_and_misses(self.counts)
        is_binomial = metric.is_proportion & (metric.is_within_class | (not self.fixed_prevalence))
        binomial = partial(intervals.binomial, hits, misses, hit_weight, miss_weight, z)
        return intervals.where(is_binomial & hits_alike & misses_alike, binomial, partial(self._propagated, metric, z))

    def _weight_of_side(self, side: dict[int, Amount]) -> tuple[Amount, Amount]:
        """The weight of one observation of a side, and whether that is the same in all of the side's outcomes."""
        weights = [self.weights[at] * worth for at, worth in side.items()]
        if len(weights) == 1:
            return weights[0], True
        heaviest = reduce(np.maximum, weights)
        return heaviest, reduce(and_, ((each == 0) | (each >= (1 - _SAME_WEIGHT) * heaviest) for each in weights))

    def _propagated(self, metric: CountFormula, z: Amount) -> intervals.Interval:
        """The interval by the method of variance estimates recovery (MOVER; Zou and Donner 2008).

        Each count in turn is set to its Poisson limits, and the metric's changes on each side are added in quadrature.
        """
        value = metric(self.counts)
        changes = metric(self._moved(z)) - value
        falls, rises = np.minimum(changes, 0), np.maximum(changes, 0)
        return value - np.sqrt(np.add.reduce(falls * falls)), value + np.sqrt(np.add.reduce(rises * rises))

    @lazy
    def _moved_by_z(self) -> dict[float, Counts]:
        return {}

    def _moved(self, z: Amount) -> Counts:
        """Eight sets of counts along the first axis: each count at its lower limit, then each at its upper limit."""
        if isinstance(z, float) and z in self._moved_by_z:
            return self._moved_by_z[z]
        counts = np.array(np.broadcast_arrays(*self.counts, z)[:4])
        weights = np.array([np.broadcast_to(weight, counts.shape[1:]) for weight in self.weights])
        moves, own = np.arange(8), np.arange(8) % 4
        moved = np.repeat(counts[:, None], 8, axis=1)
        moved[own, moves] = np.concatenate(intervals.poisson(counts, weights, z))
        if self.fixed_prevalence:
            rest = own ^ 1  # The other outcome of the same class.
            restore = (counts[own] + counts[rest]) / (moved[own, moves] + counts[rest])
            moved[own, moves] *= restore
            moved[rest, moves] *= restore
        if isinstance(z, float):
            self._moved_by_z[z] = Counts(*moved)
        return Counts(*moved)


class Shifts(NamedTuple):
    """The differences between the counts at the `CandidateThresholds` and those at the tuned threshold."""

    changes: Floats
    """An array with the shape (outcomes, candidates, slices)."""
    lightest: float
    """The typical weight of an observation of the lighter class."""
    z: float
    """The critical value with which the candidates were found."""


def _by_outcome(cells: Floats) -> Counts:
    return Counts(cells[0, ..., 0::2], cells[0, ..., 1::2], cells[1, ..., 0::2], cells[1, ..., 1::2])


def _by_cell(outcomes: Floats) -> Floats:
    metrics = outcomes.shape[1:-1]
    return outcomes.reshape(2, 2, -1, outcomes.shape[-1]).transpose(2, 0, 3, 1).reshape(*metrics, 2, -1)


@frozen
class BinaryConfusion:
    """The binary confusion matrix of each slice. `cells` has two steps per slice: predicted positive, then negative."""

    cells: ClassCells
    shifts: Shifts | None = None
    """None unless the threshold was tuned, on these rows or on a sample that contains them."""

    @classmethod
    def of_rows(cls, sample: Sample, positive: Bools, flagged: Bools, prevalence: Amount = None) -> "BinaryConfusion":
        return cls(ClassCells.of_steps(sample, positive, ~flagged, 2, prevalence))

    @lazy
    def counts(self) -> Counts:
        return _by_outcome(self.cells.tally.mass)

    @lazy
    def weighted(self) -> WeightedCounts:
        squares = None if self.cells.sample.weights is None else _by_outcome(self.cells.squares)
        return WeightedCounts.of(self.cells, self.counts, squares)

    @lazy
    def _sizes(self) -> dict[Outcomes, EffectiveSize]:
        return {}

    def size(self, outcomes: Outcomes) -> EffectiveSize:
        """The effective sample size of these outcomes. The typical weight includes a pseudo-observation of each."""
        if outcomes not in self._sizes:
            counts, weights = ([of[at] for at in outcomes] for of in (self.counts, self.weighted.weights))
            size = EffectiveSize(sum(counts[1:], counts[0]))
            if not isinstance(weights[0], float):
                masses = [count + weight for count, weight in zip(counts, weights, strict=True)]
                typical = sum(mass * weight for mass, weight in zip(masses, weights, strict=True)) / sum(masses)
                size = EffectiveSize(size.observations / typical)
            if self.cells.sample.clusters is not None:
                chosen = np.tile(np.isin(np.arange(4), outcomes).reshape(2, 2), self.cells.sample.slices)
                size = self.cells.size(chosen.astype(np.float64))._replace(observations=size.observations)
            self._sizes[outcomes] = size
        return self._sizes[outcomes]

    def bias(self, metric: CountFormula) -> Amount:
        """The expected excess of a proportion over its true value, which is 0 if all observations count alike."""
        counts, weights = self.counts, self.weighted.weights
        is_uneven = any(any_of(worth != 1) for side in metric.sides for worth in side.values())
        if not metric.sides or (isinstance(weights[0], float) and not is_uneven):
            return 0.0
        squares = (sum(counts[at] * weights[at] * worth**2 for at, worth in side.items()) for side in metric.sides)
        return times(metric.is_proportion, corrections.bias_of_share(*metric.hits_and_misses(counts), *squares))

    def unseen_rows(self, metric: CountFormula) -> UnseenRows | None:
        """The exact changes in a metric from the rows that a stratified sample may have missed."""
        cells, rows, counts = self.cells, corrections.UNSEEN_ROWS_IN_COUNTS, np.array(self.counts)
        if cells.sample.design is None or not cells.sample.is_stratified:
            return None

        def changes(added: Amount) -> Floats:
            """The change from adding weight to each outcome in turn, along a first axis."""
            change = metric(Counts(*(counts[:, None] + np.eye(4)[..., None] * added))) - metric(self.counts)
            return np.where(np.isfinite(change), change, 0.0)

        twins = np.array(_by_outcome(rows * cells.largest_excess_weight[::-1] * cells.layout.repeat(cells.scale)))
        unseen = UnseenRows.of_cells(cells, cells.from_tally(_by_cell(changes(twins) / (twins + TINY))), rows)
        if not (unmatched := cells.sample.design.unmatched_mass):
            return unseen
        found = changes(unmatched)
        return UnseenRows(unseen.changes, np.minimum(found.min(axis=0), 0) ** 2, np.maximum(found.max(axis=0), 0) ** 2)

    def statistic(self, metric: CountFormula) -> Statistic:
        return PooledConfusion([self], self.cells.sample.slices).statistic(metric)


@frozen
class PooledConfusion:
    """Confusion counts summed over classes. With several classes, its metrics are micro averages."""

    confusions: Sequence[BinaryConfusion]
    slices: int

    @lazy
    def _is_pooled(self) -> bool:
        return len(self.confusions) > 1 or self.confusions[0].cells.sample.slices > self.slices

    def _by_class(self, values: Iterable[Amount]) -> Floats:
        sizes = (each.cells.sample.slices for each in self.confusions)
        return by_class(list(map(np.broadcast_to, values, sizes)), self.slices)

    @lazy
    def counts(self) -> Counts:
        if not self._is_pooled:
            return self.confusions[0].counts
        by_outcome = zip(*(each.counts for each in self.confusions), strict=True)
        return Counts(*(self._by_class(outcome).sum(axis=1) for outcome in by_outcome))

    def statistic(self, metric: CountFormula) -> Statistic:
        confusions, value = self.confusions, metric(self.counts)
        observations, clusters, per_cluster = self._size_of(metric)
        least = partial(corrections.limits_without_spread, value, observations, corrections.PSEUDO_COUNT_OF_AREAS)
        return Statistic(
            # Division by zero gives an infinity or NaN, and adding 0 * value turns both into NaN.
            clipped(value + 0.0 * value, *metric.bounds),
            self._influence(metric, value),
            EffectiveSize(observations + (observations == 0), clusters, per_cluster),
            metric.bounds,
            metric.undefined_when,
            interval=None if self._is_pooled else partial(confusions[0].weighted.interval, metric),
            corrections=Corrections(
                pseudo_count=corrections.PSEUDO_COUNT_OF_COUNTS,
                least_interval=least if self._is_pooled else None,
                unseen_rows=None if self._is_pooled else confusions[0].unseen_rows(metric),
            ),
            choice=ChoiceError.sum(
                (1, self._choice_error(metric, value, each.shifts)) for each in confusions if each.shifts
            ),
        )

    def _choice_error(self, metric: CountFormula, value: Floats, shifts: Shifts) -> ChoiceError:
        counts = np.array(self.counts)[:, None] + shifts.changes
        values = metric(Counts(*counts))
        if any_of(undefined := ~np.isfinite(values)):
            values = np.where(undefined, metric(Counts(*(counts + shifts.lightest * _NEARLY_PERFECT))), values)
        return ChoiceError.of_changes(values - value, shifts.z)

    def _size_of(self, metric: CountFormula) -> EffectiveSize:
        if metric.members:
            return EffectiveSize(np.array([self._size_of(each).observations for each in metric.members]))
        return reduce(EffectiveSize.or_smaller, map(self._size, metric.denominators))

    def _size(self, outcomes: Outcomes) -> EffectiveSize:
        if not self._is_pooled:
            return self.confusions[0].size(outcomes)
        sizes = zip(*(each.size(outcomes) for each in self.confusions), strict=True)
        observations, clusters, per_cluster = map(self._by_class, sizes)
        rows = self._by_class(each.cells.sample.observations for each in self.confusions).max(axis=1)
        return EffectiveSize(np.minimum(observations.sum(axis=1), rows), clusters.sum(axis=1), per_cluster.max(axis=1))

    @lazy
    def _stepped(self) -> tuple[Counts, Floats]:
        """The counts with an imaginary step in each in turn, along the first axis; and the steps' reciprocals."""
        counts = np.array(self.counts)
        return Counts(*(counts[:, None] * COMPLEX_STEPS[..., None])), np.where(
            counts > 0, 1 / COMPLEX_STEP / counts, 0.0
        )

    def _influence(self, metric: CountFormula, value: Floats) -> Influence:
        """The metric's gradient, by complex-step differentiation (Squire and Trapp 1998); 0 for an empty outcome."""
        stepped, per_step = self._stepped
        changes, per_step = metric(stepped).imag, per_step[:, None] if metric.members else per_step
        gradient = np.where(np.abs(changes) > COMPLEX_STEP * ROUNDING / 100 * np.abs(value), changes * per_step, 0.0)
        terms: dict[Cells, Floats] = {}
        for cells in (each.cells for each in self.confusions):
            own = for_each_class(gradient, cells.sample.slices)
            terms[cells] = cells.from_tally(_by_cell(own))
        return sum_over_classes(Influence(terms)) if self._is_pooled else Influence(terms)
