"""The confusion counts at a threshold, and any metric of them with its uncertainty."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from rocserve.core import intervals
from rocserve.core.arrays import ROUNDING, Bools, Floats
from rocserve.core.bootstrap import Replicates
from rocserve.core.cells import Size, Split
from rocserve.core.influence import Influence
from rocserve.core.metrics import Metric, Outcomes
from rocserve.core.sample import Sample
from rocserve.core.statistic import Statistic
from rocserve.core.tally import Amount, Counts
from rocserve.lazy import lazy

Recount = Callable[[Replicates], Counts]

# The imaginary step of a derivative, relative to the count. Its error is of the order of its square.
_STEP = 1e-10
# Weights this close differ only by the rounding of the sums that they came from.
_SAME_WEIGHT = 1e-9


@dataclass(frozen=True, eq=False)
class Evidence:
    """Counts, at one threshold or at many, with what one observation of each outcome weighs."""

    counts: Counts
    weights: Counts
    fixed_prevalence: bool

    @classmethod
    def of(cls, split: Split, counts: Counts, squares: Counts | None) -> "Evidence":
        """`squares` are the observed sums of squared weights, if weights differ."""
        typical, scale = split.typical_weights.repeat(2).tolist(), split.scale.repeat(2).tolist()
        weights = Counts(*typical)
        if squares is not None:
            # An outcome's own weights, and one more that is typical of its class: an empty one has no other.
            parts = zip(counts, squares, typical, scale, strict=True)
            weights = Counts(*((square * by * by + one * one) / (count + one) for count, square, one, by in parts))
        return cls(counts, weights, split.prevalence is not None)

    def limits(self, metric: Metric, reach: float) -> intervals.Limits:
        if metric.sides and (metric.is_within_class or not self.fixed_prevalence):
            hit_weight, miss_weight = (self._common_weight(side) for side in metric.sides)
            if hit_weight is not None and miss_weight is not None:
                hits, misses = metric.hits_and_misses(self.counts)
                return intervals.wilson(hits, misses, hit_weight, miss_weight, reach)
        return self._propagated_limits(metric, reach)

    def _common_weight(self, side: dict[int, float]) -> Amount | None:
        first, *others = (self.weights[at] * worth for at, worth in side.items())
        is_same = (other is first or np.all(abs(other - first) <= _SAME_WEIGHT * first) for other in others)
        return first if all(is_same) else None

    def _propagated_limits(self, metric: Metric, reach: float) -> intervals.Limits:
        """Moves each count alone to its own limits, and adds up the metric's falls, and its rises, in quadrature."""
        value = metric.formula(self.counts)
        falls = rises = 0.0
        for moved in self._moves(reach):
            change = metric.formula(moved) - value
            falls += change * change * (change < 0)
            rises += change * change * (change > 0)
        return value - falls**0.5, value + rises**0.5

    @lazy
    def _moves_by_reach(self) -> dict[float, list[Counts]]:
        return {}

    def _moves(self, reach: float) -> list[Counts]:
        if reach not in self._moves_by_reach:
            limits = map(partial(intervals.poisson, reach=reach), self.counts, self.weights)
            self._moves_by_reach[reach] = [self._moved(at, end) for at, ends in enumerate(limits) for end in ends]
        return self._moves_by_reach[reach]

    def _moved(self, at: int, count: Amount) -> Counts:
        moved = list(self.counts)
        moved[at] = count
        if self.fixed_prevalence:
            rest = at ^ 1  # The other outcome of the same class.
            restore = (self.counts[at] + moved[rest]) / (count + moved[rest])
            moved[at], moved[rest] = count * restore, moved[rest] * restore
        return Counts(*moved)


@dataclass(frozen=True, eq=False)
class Confusion:
    """`split` has two steps: flagged, and not. `recount` is set where each replicate chooses its own threshold."""

    split: Split
    recount: Recount | None = None

    @classmethod
    def of_rows(cls, sample: Sample, positive: Bools, flagged: Bools, prevalence: float | None = None) -> "Confusion":
        return cls(Split.of_steps(sample, positive, ~flagged, 2, prevalence))

    @lazy
    def counts(self) -> Counts:
        return Counts(*self.split.tally.mass.ravel().tolist())

    @lazy
    def evidence(self) -> Evidence:
        squares = None if self.split.sample.weights is None else Counts(*self.split.squares.ravel().tolist())
        return Evidence.of(self.split, self.counts, squares)

    def counts_in(self, replicates: Replicates) -> Counts:
        if self.recount is not None:
            return replicates.once(self.recount)
        (tp, fn), (fp, tn) = replicates.tally(self.split).mass.transpose(0, 2, 1)
        return Counts(tp, fn, fp, tn)

    @lazy
    def _sizes(self) -> dict[Outcomes, Size]:
        return {}

    def size(self, outcomes: Outcomes) -> Size:
        """The evidence in these outcomes, allowing for an observation of each that the sample may have missed."""
        if outcomes not in self._sizes:
            counts, weights = ([of[at] for at in outcomes] for of in (self.counts, self.evidence.weights))
            masses = [count + weight for count, weight in zip(counts, weights, strict=True)]
            typical = sum(mass * weight for mass, weight in zip(masses, weights, strict=True)) / sum(masses)
            size = Size(sum(counts) / typical)
            if self.split.sample.clusters is not None:
                size = self.split.size(np.divmod(outcomes, 2))._replace(observations=size.observations)
            self._sizes[outcomes] = size
        return self._sizes[outcomes]

    def statistic(self, metric: Metric) -> Statistic:
        return Pool([self]).statistic(metric)


@dataclass(frozen=True, eq=False)
class Pool:
    """The summed counts of one sample's confusions. Of several, its metrics are micro averages."""

    confusions: Sequence[Confusion]

    @lazy
    def counts(self) -> Counts:
        return _summed([confusion.counts for confusion in self.confusions])

    def statistic(self, metric: Metric) -> Statistic:
        confusions = self.confusions
        try:
            value = metric.formula(self.counts)
        except ZeroDivisionError:
            return Statistic.undefined(metric.undefined_when)
        gradient = self._gradient(metric, value)
        observations, clusters, per_cluster = min(map(self._size, metric.evidence))
        return Statistic(
            min(max(value, metric.bounds[0]), metric.bounds[1]),
            Influence({confusion.split: confusion.split.from_tally(gradient) for confusion in confusions}),
            Size(observations or 1.0, clusters, per_cluster),
            metric.bounds,
            bias=self._bias(metric),
            grain=1.0,
            limits=partial(confusions[0].evidence.limits, metric) if len(confusions) == 1 else None,
            replicate=lambda drawn: metric.formula(_summed([confusion.counts_in(drawn) for confusion in confusions])),
        )

    def _bias(self, metric: Metric) -> float:
        """Of one class's share, to second order. It is 0 if hits and misses weigh the same, but not for F1."""
        if metric.sides is None or len(self.confusions) > 1:
            return 0.0
        counts, weights = self.counts, self.confusions[0].evidence.weights
        hits, misses = metric.hits_and_misses(counts)
        hit_squares, miss_squares = (
            sum(counts[at] * weights[at] * worth * worth for at, worth in side.items()) for side in metric.sides
        )
        total = hits + misses
        return float((hits / total * miss_squares - misses / total * hit_squares) / total / total)

    def _size(self, outcomes: Outcomes) -> Size:
        if len(self.confusions) == 1:
            return self.confusions[0].size(outcomes)
        observations, clusters, per_cluster = zip(*(each.size(outcomes) for each in self.confusions), strict=True)
        rows = self.confusions[0].split.sample.observations
        return Size(min(sum(observations), rows), sum(clusters), max(per_cluster))

    @lazy
    def _stepped(self) -> list[tuple[int, Counts]]:
        """The counts, each in turn with an imaginary step. An outcome without rows needs none."""
        counts = self.counts
        steps = ((at, count * complex(1, _STEP)) for at, count in enumerate(counts) if count)
        return [(at, Counts._make((*counts[:at], stepped, *counts[at + 1 :]))) for at, stepped in steps]

    def _gradient(self, metric: Metric, value: float) -> Floats:
        """By a complex step, which is exact to rounding."""
        gradient, noise = np.zeros((2, 2)), ROUNDING / 100 * abs(value)
        for at, stepped in self._stepped:
            if abs(change := metric.formula(stepped).imag / _STEP) > noise:
                gradient.flat[at] = change / self.counts[at]
        return gradient


def _summed(counts: Sequence[Counts]) -> Counts:
    return counts[0] if len(counts) == 1 else Counts(*map(sum, zip(*counts, strict=True)))
