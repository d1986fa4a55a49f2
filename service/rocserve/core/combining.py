"""Statistics made of others: sums, averages over classes, and figures that several slices share."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from rocserve.core import allowances, intervals
from rocserve.core.arrays import Amount, Floats, any_of
from rocserve.core.cells import Cells, ClassCells, EffectiveSize
from rocserve.core.choice_error import ChoiceError
from rocserve.core.influence import Influence, times
from rocserve.core.statistic import Bounds, Statistic

Weighted = Sequence[tuple[Amount, Statistic]]


def combine(parts: Weighted, bounds: Bounds) -> Statistic:
    """A weighted sum of statistics of the same slices, whose rows may be the same, apart or overlapping.

    A part whose factor is 0 in a slice is left out there.
    """

    def total(values: Sequence[Amount], power: int = 1) -> Amount:
        terms = zip(parts, values, strict=True)
        return sum((times(factor**power, value) for (factor, _), value in terms if any_of(value != 0)), 0.0)

    def least(values: Sequence[Amount]) -> Amount:
        """One observation can move the sum most through the part where it counts for most."""
        if all(isinstance(value, float) and value == np.inf for value in values):
            return np.inf
        return reduce(
            np.fmin, (np.divide(value, abs(factor)) for (factor, _), value in zip(parts, values, strict=True))
        )

    statistics = [part for _, part in parts]
    value: Amount = sum(times(factor, part.value) for factor, part in parts)
    return Statistic(
        value,
        Influence.sum((factor, part.influence) for factor, part in parts),
        EffectiveSize(
            least([part.size.observations for part in statistics]),
            least([part.size.clusters for part in statistics]),
            reduce(np.fmax, (times(factor != 0, part.size.per_cluster) for factor, part in parts), 1.0),
        ),
        bounds,
        _first_reason(parts) if any_of(np.isnan(value)) else "",
        single_draw=reduce(np.logical_or, ((factor != 0) & part.single_draw for factor, part in parts)),
        unseen_variance=total([part.unseen_variance for part in statistics], power=2),
        bias=total([part.bias for part in statistics]),
        largest_bias=total([part.largest_bias for part in statistics]),
        pseudo_count=reduce(np.fmax, (part.pseudo_count for part in statistics)),
        degrees_of_freedom=least([part.degrees_of_freedom for part in statistics]),
        largest_loss=reduce(np.fmax, (times(factor != 0, part.largest_loss) for factor, part in parts), 1.0),
        choice=ChoiceError.sum((factor, part.choice) for factor, part in parts),
    )


def _first_reason(parts: Weighted) -> Amount:
    reason = np.array("", object)
    for factor, part in reversed(parts):
        reason = np.where(part.is_undefined & (factor != 0), np.asarray(part.reason, object), reason)
    return reason


def rescaled(statistic: Statistic, factor: float, offset: float) -> Statistic:
    """The statistic times a positive factor, plus an offset."""
    least, most = statistic.bounds
    scaled = combine([(factor, statistic)], (factor * least + offset, factor * most + offset))
    return replace(
        scaled, value=scaled.value + offset, size=statistic.size, degrees_of_freedom=statistic.degrees_of_freedom
    )


def average(parts: Sequence[Statistic], weights: Sequence[Floats], reason: str) -> Statistic:
    """The mean over classes, with weights that are held fixed. `reason` is for a slice where all of them are 0."""
    total: Amount = sum(weights)
    shares = [weight / np.where(total > 0, total, 1) for weight in weights]
    mean = combine([(share, _as_part(part)) for share, part in zip(shares, parts, strict=True)], parts[0].bounds)
    # The weights are summed as the values are, so the mean of ones is exactly 1.
    value = sum(times(weight, part.value) for weight, part in zip(weights, parts, strict=True)) / total
    single_draw: Amount = False
    if any(any_of(part.single_draw) for part in parts):
        alone = (part.single_draw & (weight > 0) for weight, part in zip(weights, parts, strict=True))
        single_draw = reduce(np.logical_or, alone) & (np.count_nonzero(weights, axis=0) == 1)
    mean = with_own_intervals(mean, list(zip(shares, parts, strict=True)))
    return replace(mean, value=mean.within_bounds(value), single_draw=single_draw).only(total > 0, reason)


def with_own_intervals(total: Statistic, parts: Weighted) -> Statistic:
    """A weighted sum, whose interval is to hold what its parts' own give, if all of them have a rule of their own."""

    def interval(z: Amount) -> intervals.Interval:
        limits = ((factor, part.value, part.bounds, part.interval(z)) for factor, part in parts if part.interval)
        return allowances.interval_from_parts(total.value, limits)

    return replace(total, least_interval=interval) if all(part.interval for _, part in parts) else total


def average_by_positives(
    parts: Sequence[Statistic], weights: Sequence[Floats], classes: Sequence[ClassCells], reason: str
) -> Statistic:
    """The mean over classes, weighted by their positives in `classes`, whose shares vary between samples too."""
    mean = average(parts, weights, reason)
    total: Amount = sum(weights)
    shares: dict[Cells, Floats] = {}
    largest_bias = mean.largest_bias
    for cells, weight, part in zip(classes, weights, parts, strict=True):
        shares[cells] = np.zeros(cells.mass.shape)
        shares[cells][0] = cells.layout.repeat(times(weight > 0, (part.value - mean.value) / total))
        largest_bias = largest_bias + times(weight > 0, allowances.covariance_with_positives(part.influence) / total)
    return replace(
        mean, influence=Influence.sum([(1, mean.influence), (1, Influence(shares))]), largest_bias=largest_bias
    )


def _as_part(part: Statistic) -> Statistic:
    """Keeps small classes from leaving an average without an interval, or with too narrow a one."""
    if part.interval and not part.influence.is_clustered:
        factor = allowances.bessel_within_average(part.size.observations)
        part = replace(part, influence=Influence.sum([(factor, part.influence)]))
    if any_of(part.single_draw):
        unseen = allowances.variance_of_single_draw(part.bounds[1] - part.bounds[0])
        part = replace(
            part, single_draw=False, unseen_variance=np.where(part.single_draw, unseen, part.unseen_variance)
        )
    return part
