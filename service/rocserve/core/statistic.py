"""A figure, with all that its uncertainty follows from."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from rocserve.core import intervals
from rocserve.core.arrays import ROUNDING, Floats
from rocserve.core.bootstrap import Replicates
from rocserve.core.cells import Cells, Size, Split
from rocserve.core.influence import Influence
from rocserve.core.sample import Sample
from rocserve.core.tally import Amount

Bounds = tuple[float, float]


class Estimate(NamedTuple):
    """NaN stands for undefined."""

    value: float
    low: float = math.nan
    high: float = math.nan
    standard_error: float = math.nan


class Spread(NamedTuple):
    """A standard error, and how it comes about: from independent observations, and from their being clustered."""

    error: float
    independent_error: float
    design_effect: float = 1.0
    freedom: float = math.inf

    def reach(self, confidence: float) -> float:
        """How many independent errors an interval reaches to each side."""
        return intervals.quantile(confidence, self.freedom) * math.sqrt(self.design_effect)


@dataclass(frozen=True, eq=False)
class Statistic:
    """What every metric returns. An undefined one has the value NaN, and a `reason`."""

    value: float
    influence: Influence = field(default_factory=lambda: Influence({}))
    size: Size = field(default_factory=lambda: Size(1.0))
    bounds: Bounds = (0.0, 1.0)
    reason: str = ""
    lone: bool = False
    """It rests on a single draw, so it has no standard error of its own."""
    unseen_variance: float = 0.0
    """What lone parts of an average add."""
    bias: float = 0.0
    """How far the value is expected to run above the truth. It does not average out over classes."""
    excess: float = 0.0
    """How far the value may run above the truth; below it, if negative."""
    grain: float = 0.5
    """How many observations more than the data show a difference allows for. Counts move in larger jumps than areas."""
    freedom: float = math.inf
    """Degrees of freedom, if its variance comes from only a few of its observations."""
    limits: Callable[[float], intervals.Limits] | None = None
    """From a reach to an interval, if the metric has a better rule than the general one."""
    replicate: Callable[[Replicates], Amount] | None = None
    """Its values in bootstrap replicates."""

    @classmethod
    def undefined(cls, reason: str) -> "Statistic":
        return cls(math.nan, reason=reason)

    def spread(self) -> Spread | None:
        if self.reason or self.lone:
            return None
        noise = ROUNDING / 10 * min(self.bounds[1] - self.bounds[0], 1)
        independent = math.sqrt(self.influence.independent_variance() + self.unseen_variance)
        independent *= independent > noise
        if not self.influence.is_clustered:
            return Spread(independent, independent, freedom=self.freedom)
        pulls = self.influence.by_cluster()
        if pulls is None:
            return None
        error = math.sqrt(pulls @ pulls + self.unseen_variance)
        freedom = min(max(min(self.size.clusters, pulls.size) - 1, 1), self.freedom)
        if error <= noise or not independent:
            return Spread(0.0, independent, self.size.per_cluster, freedom)
        # The fewer clusters the variance comes from, the more we lean to the worst case: that of identical rows.
        shares = np.square(pulls / error)
        evidence = min(2 / max(shares @ shares - 1 / pulls.size, ROUNDING), pulls.size - 1)
        effect = ((error / independent) ** 2) ** (evidence / (evidence + 1)) * self.size.per_cluster ** (
            1 / (evidence + 1)
        )
        return Spread(error, independent, effect, min(freedom, evidence))

    def estimate(self, confidence: float) -> Estimate:
        spread = self.spread()
        if spread is None:
            return Estimate(self.value)
        reach = spread.reach(confidence)
        if self.limits is not None:
            low, high = self.limits(reach)
        else:
            low, high = self._limits_around(self.value - self.bias, spread.independent_error, reach)
            if self.excess != self.bias:
                other_low, other_high = self._limits_around(self.value - self.excess, spread.independent_error, reach)
                low, high = min(low, other_low), max(high, other_high)
        low, high = self.within_bounds(min(low, self.value)), self.within_bounds(max(high, self.value))
        return Estimate(self.value, low, high, spread.error)

    def without_influence(self) -> "Statistic":
        return replace(self, influence=Influence({}))

    def within_bounds(self, value: float) -> float:
        return min(max(float(value), self.bounds[0]), self.bounds[1])

    def _limits_around(self, value: float, error: float, reach: float) -> intervals.Limits:
        (least, most), value = self.bounds, self.within_bounds(value)
        if most == math.inf:
            return intervals.positive(value, error, self.size.observations, reach)
        span = most - least or 1.0
        low, high = intervals.proportional((value - least) / span, error / span, self.size.observations, reach)
        return least + span * low, least + span * high


def combine(parts: Sequence[tuple[float, Statistic]]) -> Statistic:
    """A weighted sum of statistics: an average over classes, or a difference between models."""
    for _, part in parts:
        if part.reason:
            return part
    replicates = [(factor, part.replicate) for factor, part in parts if part.replicate]
    held = sum(factor * part.value for factor, part in parts if not part.replicate)
    ends = [sorted(factor * end for end in part.bounds) for factor, part in parts]
    return Statistic(
        math.fsum(factor * part.value for factor, part in parts),
        Influence.sum((factor, part.influence) for factor, part in parts),
        # One observation can move the sum most through the part where it counts for most.
        Size(
            min(part.size.observations / abs(factor) for factor, part in parts),
            min(part.size.clusters / abs(factor) for factor, part in parts),
            max(part.size.per_cluster for _, part in parts),
        ),
        (math.fsum(least for least, _ in ends), math.fsum(most for _, most in ends)),
        lone=any(part.lone for _, part in parts),
        unseen_variance=sum(factor * factor * part.unseen_variance for factor, part in parts),
        bias=sum(factor * part.bias for factor, part in parts),
        excess=sum(factor * part.excess for factor, part in parts),
        grain=max(part.grain for _, part in parts),
        freedom=min(part.freedom / abs(factor) for factor, part in parts),
        replicate=(lambda drawn: held + sum(factor * of(drawn) for factor, of in replicates)) if replicates else None,
    )


def average(parts: Sequence[Statistic], weights: Sequence[float] | None = None) -> Statistic:
    """The mean over classes, with weights that are held fixed."""
    weighted = list(zip(weights or [1.0] * len(parts), parts, strict=True))
    total = math.fsum(weight for weight, _ in weighted)
    mean = combine([(weight / total, _as_part(part)) for weight, part in weighted])
    if mean.reason:
        return mean
    first, value = parts[0], math.fsum(weight * part.value for weight, part in weighted) / total
    return replace(mean, value=first.within_bounds(value), bounds=first.bounds, lone=len(parts) == 1 and first.lone)


def average_by_positives(parts: Sequence[Statistic], splits: Sequence[Split]) -> Statistic:
    """The mean over classes, weighted by their positives, whose shares vary between samples too."""
    weights = [float(split.totals[0]) for split in splits]
    mean, total = average(parts, weights), math.fsum(weights)
    if mean.reason:
        return mean
    shares: dict[Cells, Floats] = {
        split: np.broadcast_to([[(part.value - mean.value) / total], [0.0]], split.mass.shape)
        for split, part in zip(splits, parts, strict=True)
    }
    # A class that happens to get more rows has both more weight and more precision. That does not average out.
    excess = mean.excess + sum(map(_covariance_with_positives, parts)) / total
    return replace(mean, influence=Influence.sum([(1, mean.influence), (1, Influence(shares))]), excess=excess)


def _covariance_with_positives(part: Statistic) -> float:
    terms = part.influence.terms.items()
    return sum(float(values[0] @ cells.squares[0]) for cells, values in terms if isinstance(cells, Split))


def _as_part(part: Statistic) -> Statistic:
    """Keeps small classes from leaving an average without an interval, or with too narrow a one."""
    if part.lone:
        span = min(part.bounds[1] - part.bounds[0], 1)
        part = replace(part, lone=False, unseen_variance=span * span / 12)  # That of a value that could lie anywhere.
    elif part.limits and not part.influence.is_clustered and (seen := part.size.observations) > 2:
        # The spread is taken around the class's own figure. Its own limits allow for that, but an average's do not.
        part = replace(part, influence=Influence.sum([(math.sqrt(seen / (seen - 1)), part.influence)]))
    if (replicate := part.replicate) is not None:
        value = part.value
        return replace(part, replicate=lambda drawn: np.nan_to_num(replicate(drawn), nan=value, posinf=value))
    return part


def rescaled(statistic: Statistic, factor: float, offset: float) -> Statistic:
    """The statistic times a positive factor, plus an offset."""
    if statistic.reason:
        return statistic
    scaled = combine([(factor, statistic)])
    least, most = scaled.bounds
    bounds = least + offset, most + offset
    return replace(scaled, value=scaled.value + offset, bounds=bounds, size=statistic.size, freedom=statistic.freedom)


def mean_over_rows(sample: Sample, values: Floats, bounds: Bounds) -> Statistic:
    if not sample.rows:
        return Statistic.undefined("there are no rows")
    cells = Cells.of_rows(sample)
    total = float(cells.mass.sum())
    mean = float((values if sample.mass is None else values * sample.mass).sum()) / total
    size = cells.size()
    influence = Influence({cells: (values - mean) * (small_sample_factor(sample, size) / total)})
    return Statistic(mean, influence, size, bounds, lone=size.is_lone)


def small_sample_factor(sample: Sample, size: Size) -> float:
    """Makes up for deviations being taken from the sample's own mean. Clusters have their own such factor."""
    if sample.clusters is not None or size.is_lone:
        return 1.0
    return math.sqrt(size.observations / (size.observations - 1))
