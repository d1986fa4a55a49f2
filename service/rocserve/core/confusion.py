"""The confusion counts at a threshold, and any metric of them with its uncertainty."""

import math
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


@dataclass(frozen=True, eq=False)
class Evidence:
    """Counts, at one threshold or at many, with what one observation of each outcome weighs."""

    counts: Counts
    weights: Counts
    fixed_prevalence: bool

    @classmethod
    def of(cls, split: Split, counts: Counts, squares: Counts | None) -> "Evidence":
        """`squares` are the observed sums of squared weights, if weights differ."""
        typical, scale = split.typical_weights.repeat(2), split.scale.repeat(2)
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
                hits, misses = (sum(self.counts[at] * worth for at, worth in side.items()) for side in metric.sides)
                return intervals.wilson(hits, misses, hit_weight, miss_weight, reach)
        return self._propagated_limits(metric, reach)

    def _common_weight(self, side: dict[int, float]) -> Amount | None:
        first, *others = (self.weights[at] * worth for at, worth in side.items())
        return first if all(np.all(other == first) for other in others) else None

    def _propagated_limits(self, metric: Metric, reach: float) -> intervals.Limits:
        """Moves each count alone to its own limits, and adds up the metric's falls, and its rises, in quadrature."""
        value = metric.formula(self.counts)
        falls = rises = 0.0
        for at, (count, weight) in enumerate(zip(self.counts, self.weights, strict=True)):
            for limit in intervals.poisson(count, weight, reach):
                change = metric.formula(self._moved(at, limit)) - value
                falls += change * change * (change < 0)
                rises += change * change * (change > 0)
        return value - falls**0.5, value + rises**0.5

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
        return Counts(*self.split.tally.mass.ravel())

    @lazy
    def evidence(self) -> Evidence:
        squares = None if self.split.sample.weights is None else Counts(*self.split.squares.ravel())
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
            counts, weights = ([float(of[at]) for at in outcomes] for of in (self.counts, self.evidence.weights))
            masses = [count + weight for count, weight in zip(counts, weights, strict=True)]
            typical = sum(mass * weight for mass, weight in zip(masses, weights, strict=True)) / sum(masses)
            size = Size(sum(counts) / typical)
            if self.split.sample.clusters is not None:
                size = self.split.size(np.divmod(outcomes, 2))._replace(observations=size.observations)
            self._sizes[outcomes] = size
        return self._sizes[outcomes]

    def statistic(self, metric: Metric) -> Statistic:
        return pooled([self], metric)


@np.errstate(all="ignore")
def pooled(confusions: Sequence[Confusion], metric: Metric) -> Statistic:
    """A metric of the summed counts of one sample's confusions: of several, that is a micro average."""
    counts = _summed([confusion.counts for confusion in confusions])
    value = float(metric.formula(counts))
    if not math.isfinite(value):
        return Statistic.undefined(metric.undefined_when)
    gradient = _gradient(metric, counts, value)
    size = min(_pooled_size(confusions, outcomes) for outcomes in metric.evidence)
    return Statistic(
        min(max(value, metric.bounds[0]), metric.bounds[1]),
        Influence({confusion.split: confusion.split.from_tally(gradient) for confusion in confusions}),
        size._replace(observations=size.observations or 1.0),
        metric.bounds,
        limits=partial(confusions[0].evidence.limits, metric) if len(confusions) == 1 else None,
        replicate=lambda drawn: metric.formula(_summed([confusion.counts_in(drawn) for confusion in confusions])),
    )


def _summed(counts: Sequence[Counts]) -> Counts:
    return counts[0] if len(counts) == 1 else Counts(*map(sum, zip(*counts, strict=True)))


def _pooled_size(confusions: Sequence[Confusion], outcomes: Outcomes) -> Size:
    sizes = [confusion.size(outcomes) for confusion in confusions]
    if len(sizes) == 1:
        return sizes[0]
    observations = min(sum(size.observations for size in sizes), confusions[0].split.sample.observations)
    return Size(observations, sum(size.clusters for size in sizes), max(size.per_cluster for size in sizes))


def _gradient(metric: Metric, counts: Counts, value: float) -> Floats:
    """By a complex step, which is exact to rounding. An outcome without rows needs none."""
    gradient = [0.0] * 4
    for at, count in enumerate(counts):
        if count:
            stepped = counts._replace(**{Counts._fields[at]: count * (1 + _STEP * 1j)})
            change = metric.formula(stepped).imag / _STEP
            gradient[at] = change / count if abs(change) > ROUNDING / 100 * abs(value) else 0.0
    return np.array(gradient).reshape(2, 2)
