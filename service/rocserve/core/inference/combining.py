"""Linear combinations of statistics: weighted sums, and averages over classes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from rocserve.core.arrays import Amount, Floats, Ints, any_of
from rocserve.core.counting.cells import Cells, ClassCells, EffectiveSize
from rocserve.core.counting.stacking import Stack, by_class, for_each_class
from rocserve.core.inference import corrections, intervals
from rocserve.core.inference.choice_error import ChoiceError
from rocserve.core.inference.influence import Influence, times
from rocserve.core.inference.statistic import Bounds, Corrections, Statistic
from rocserve.core.inference.unseen_rows import UnseenRows
from rocserve.frozen import frozen

Weighted = Sequence[tuple[Amount, Statistic]]


@frozen
class _Sum:
    """The terms of a weighted sum. A part with more than `slices` slices is a stack, with a term for each class."""

    parts: Weighted
    slices: int

    def reduce(self, operation: np.ufunc, values: Iterable[Amount]) -> Amount:
        """The reduction of `values` over all terms. `values` has one number or array for each part."""
        total = None
        for (_, part), value in zip(self.parts, values, strict=True):
            if part.slices != self.slices:
                stacked = value if isinstance(value, np.ndarray) and value.ndim else np.full(part.slices, value)
                value = operation.reduce(by_class([stacked], self.slices), axis=-1)
            total = value if total is None else operation(total, value)
        return total

    def total(self, values: Sequence[Amount], power: int = 1) -> Amount:
        if not any(any_of(value != 0) for value in values):
            return 0.0
        terms = zip(self.parts, values, strict=True)
        return self.reduce(np.add, (times(factor**power, value) for (factor, _), value in terms))

    def least(self, values: Sequence[Amount]) -> Amount:
        """The minimum of size / |factor| over the terms: the sample size that limits the precision of the sum."""
        if all(isinstance(value, float) and value == np.inf for value in values):
            return np.inf
        terms = zip(self.parts, values, strict=True)
        return self.reduce(np.fmin, (np.divide(value, abs(factor)) for (factor, _), value in terms))

    def largest(self, values: Sequence[Amount]) -> Amount:
        """The maximum over the terms with a nonzero factor, and at least 1."""
        if all(isinstance(value, float) and value == 1 for value in values):
            return 1.0
        terms = zip(self.parts, values, strict=True)
        return np.fmax(self.reduce(np.fmax, (times(factor != 0, value) for (factor, _), value in terms)), 1.0)

    def first_reason(self) -> Amount:
        is_cause = by_class([part.is_undefined & (factor != 0) for factor, part in self.parts], self.slices)
        reasons = by_class([np.full(part.value.shape, part.reason, object) for _, part in self.parts], self.slices)
        first = np.take_along_axis(reasons, is_cause.argmax(axis=-1, keepdims=True), axis=-1)[..., 0]
        return np.where(is_cause.any(axis=-1), first, "")

    def corrections(self) -> Corrections:
        own = [part.corrections for _, part in self.parts]
        pseudo_counts = [each.pseudo_count for each in own]
        is_constant = all(isinstance(each, float) for each in pseudo_counts)
        return Corrections(
            unseen_variance=self.total([each.unseen_variance for each in own], power=2),
            bias=self.total([each.bias for each in own]),
            largest_bias=self.total([each.largest_bias for each in own]),
            pseudo_count=max(pseudo_counts) if is_constant else self.reduce(np.fmax, pseudo_counts),
            degrees_of_freedom=self.least([each.degrees_of_freedom for each in own]),
            largest_loss=self.largest([each.largest_loss for each in own]),
            unseen_rows=self._unseen_rows() if any(each.unseen_rows for each in own) else None,
        )

    def _unseen_rows(self) -> UnseenRows:
        terms = [(factor, part.corrections.unseen_rows or UnseenRows()) for factor, part in self.parts]
        falls = [np.where(factor > 0, each.squared_fall, each.squared_rise) for factor, each in terms]
        rises = [np.where(factor > 0, each.squared_rise, each.squared_fall) for factor, each in terms]
        changes = Influence.sum((factor, each.changes) for factor, each in terms)
        return UnseenRows(changes, self.total(falls, power=2), self.total(rises, power=2))

    def interval_from_parts(self, value: Floats, z: Amount) -> intervals.Interval:
        """The confidence interval of the sum, by the method of variance estimates recovery (MOVER)."""
        below, above = [], []
        for factor, part in self.parts:
            assert part.interval is not None
            limits = part.interval(for_each_class(z, part.slices))
            fall, rise = corrections.squared_distances_to_limits(factor, part.value, part.bounds, limits)
            below.append(fall)
            above.append(rise)
        return value - np.sqrt(self.reduce(np.add, below)), value + np.sqrt(self.reduce(np.add, above))


def combine(parts: Weighted, bounds: Bounds, slices: int | None = None) -> Statistic:
    """A weighted sum of statistics, whose rows may be the same, disjoint or overlapping.

    A part whose factor is 0 in a slice is left out there. With `slices`, a stack of classes is summed over them.
    """
    terms = _Sum(parts, slices or parts[0][1].slices)
    sizes = [part.size for _, part in parts]
    value = terms.reduce(np.add, (times(factor, part.value) for factor, part in parts))
    influence = Influence.sum((factor, part.influence) for factor, part in parts)
    has_single_draw = any(any_of(part.single_draw) for _, part in parts)
    return Statistic(
        value,
        influence if slices is None else sum_over_classes(influence),
        EffectiveSize(
            terms.least([size.observations for size in sizes]),
            terms.least([size.clusters for size in sizes]),
            terms.largest([size.per_cluster for size in sizes]),
        ),
        bounds,
        terms.first_reason() if any_of(np.isnan(value)) else "",
        has_single_draw and terms.reduce(np.logical_or, ((factor != 0) & part.single_draw for factor, part in parts)),
        corrections=terms.corrections(),
        choice=ChoiceError.sum((factor, part.choice) for factor, part in parts),
    )


def sum_over_classes(influence: Influence) -> Influence:
    """The influence on a statistic's sum over classes: that of each (row, class) entry is added to its row."""
    terms: dict[Cells, Floats] = {}
    for cells, values in influence.terms.items():
        if isinstance(stack := cells.sample, Stack):
            cells, values = stack.base, stack.sum_over_classes(cells.by_row(values))
        terms[cells] = terms[cells] + values if cells in terms else values
    return Influence(terms)


def rescaled(statistic: Statistic, factor: float, offset: float) -> Statistic:
    """The statistic times a positive factor, plus an offset."""
    least, most = statistic.bounds
    scaled = combine([(factor, statistic)], (factor * least + offset, factor * most + offset))
    scaled = replace(scaled, value=scaled.value + offset, size=statistic.size)
    return scaled.corrected(degrees_of_freedom=statistic.corrections.degrees_of_freedom)


def average(parts: Sequence[Statistic], weights: Sequence[Floats], slices: int, reason: str) -> Statistic:
    """The weighted mean over classes, with the weights treated as fixed. `reason` applies where all weights are 0."""
    matrix = by_class(weights, slices)
    total = matrix.sum(axis=1)
    shares = [weight / for_each_class(np.where(total > 0, total, 1), weight.size) for weight in weights]
    mean = combine(
        [(share, _as_part(part)) for share, part in zip(shares, parts, strict=True)], parts[0].bounds, slices
    )
    # The weights are summed as the values are, so the mean of ones is exactly 1.
    value = times(matrix, by_class([part.value for part in parts], slices)).sum(axis=-1) / total
    single_draw: Amount = False
    if any(any_of(part.single_draw) for part in parts):
        alone = [part.single_draw & (weight > 0) for weight, part in zip(weights, parts, strict=True)]
        single_draw = by_class(alone, slices).any(axis=1) & (np.count_nonzero(matrix, axis=1) == 1)
    mean = with_own_intervals(mean, list(zip(shares, parts, strict=True)))
    mean = _with_absent_classes(mean, np.count_nonzero(matrix, axis=1))
    return replace(mean, value=mean.within_bounds(value), single_draw=single_draw).only(total > 0, reason)


def _with_absent_classes(mean: Statistic, present: Ints) -> Statistic:
    """The average, with its interval widened for the classes without a labelled row, which could have any value."""
    absent = max((each.design.absent_classes for each in mean.samples if each.design), default=0)
    if not absent:
        return mean
    own, share = mean.corrections.unseen_rows or UnseenRows(), absent / (absent + present)
    fall, rise = (np.square(share * np.nan_to_num(bound - mean.value, posinf=0, neginf=0)) for bound in mean.bounds)
    return mean.corrected(unseen_rows=UnseenRows(own.changes, own.squared_fall + fall, own.squared_rise + rise))


def with_own_intervals(total: Statistic, parts: Weighted) -> Statistic:
    """The weighted sum `total`, with its interval widened to contain the MOVER interval if every part has its own."""
    if not all(part.interval for _, part in parts):
        return total
    terms, value = _Sum(parts, total.slices), total.value
    return total.corrected(least_interval=lambda z: terms.interval_from_parts(value, z))


def average_by_positives(
    parts: Sequence[Statistic], weights: Sequence[Floats], classes: Sequence[ClassCells], slices: int, reason: str
) -> Statistic:
    """The mean over classes weighted by support, with the sampling variance of those weights included."""
    mean, total = average(parts, weights, slices, reason), by_class(weights, slices).sum(axis=1)
    shares: dict[Cells, Floats] = {}
    biases = []
    for cells, weight, part in zip(classes, weights, parts, strict=True):
        centre, positives = (for_each_class(each, weight.size) for each in (mean.value, total))
        of_positives = cells.layout.repeat(times(weight > 0, (part.value - centre) / positives))
        shares[cells] = np.stack([of_positives, np.zeros(of_positives.shape)], axis=-2)
        biases.append(times(weight > 0, corrections.covariance_with_positives(part.influence) / positives))
    influence = Influence.sum([(1, mean.influence), (1, sum_over_classes(Influence(shares)))])
    largest_bias = mean.corrections.largest_bias + by_class(biases, slices).sum(axis=-1)
    return replace(mean, influence=influence).corrected(largest_bias=largest_bias)


def _as_part(part: Statistic) -> Statistic:
    """One class's statistic, with the small-sample corrections that it needs as a term of an average."""
    if part.interval and not part.influence.is_clustered:
        factor = corrections.bessel_within_average(part.size.observations)
        part = replace(part, influence=Influence.sum([(factor, part.influence)]))
    if any_of(part.single_draw):
        uniform = corrections.variance_of_single_draw(part.bounds[1] - part.bounds[0])
        unseen = np.where(part.single_draw, uniform, part.corrections.unseen_variance)
        part = replace(part, single_draw=False).corrected(unseen_variance=unseen)
    return part.unpaired()  # An unseen row has one class, so the classes do not share their twins.
