"""`Statistic`: a metric's value in each slice, with everything needed for its confidence interval."""

import math
from collections.abc import Callable
from dataclasses import field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import ROUNDING, Amount, Bools, Floats, any_of, clipped
from rocserve.core.counting.cells import Cells, EffectiveSize
from rocserve.core.counting.sample import Sample
from rocserve.core.inference import corrections, intervals
from rocserve.core.inference.choice_error import ChoiceError
from rocserve.core.inference.influence import Influence
from rocserve.core.inference.unseen_rows import UnseenRows
from rocserve.frozen import frozen
from rocserve.lazy import lazy

Bounds = tuple[Amount, Amount]

UNIT: Bounds = (0.0, 1.0)
NON_NEGATIVE: Bounds = (0.0, math.inf)
UNBOUNDED: Bounds = (-math.inf, math.inf)

_CANCELLED = 1e-10


class Estimate(NamedTuple):
    """A point estimate and its confidence interval in each slice. NaN means undefined."""

    value: Floats
    low: Floats
    high: Floats
    standard_error: Floats


class StandardError(NamedTuple):
    """A standard error, with its decomposition into the error of independent rows and the design effect of clusters."""

    value: Floats
    """NaN where it cannot be estimated."""
    independent: Floats
    design_effect: Amount = 1.0
    degrees_of_freedom: Amount = math.inf

    def critical_value(self, alpha: Amount) -> Amount:
        """The multiple of `independent` that is the half-width of a Wald interval: t * sqrt(design effect)."""
        return intervals.critical_value(alpha, self.degrees_of_freedom) * self.design_effect**0.5


@frozen
class Corrections:
    """The small-sample corrections of a statistic's intervals and tests. None of them changes its value."""

    unseen_variance: Amount = 0.0
    """Variance that the sample cannot estimate, such as that of a class with one row within an average."""
    bias: Amount = 0.0
    """The expected excess of the value over the truth. The interval is shifted by it."""
    largest_bias: Amount = 0.0
    """The largest plausible bias, of either sign. The interval is widened to allow for it."""
    pseudo_count: Amount = field(default_factory=lambda: corrections.PSEUDO_COUNT_OF_AREAS)
    """The number of pseudo-observations that widen the interval of a difference in this statistic."""
    degrees_of_freedom: Amount = math.inf
    """Student's degrees of freedom: finite if the variance comes from only a few observations."""
    largest_loss: Amount = 1.0
    """For an unbounded metric, about how much one unseen observation could add to its total."""
    least_interval: Callable[[Amount], intervals.Interval] | None = None
    """A function from the critical value to limits that the interval must contain."""
    unseen_rows: UnseenRows | None = None
    """For a stratified sample, the changes from heavy rows that it may have missed."""


@frozen
class Statistic:
    """The return type of every metric. Each member is an array along the slices, or one value for all of them.

    The statistic of a `CountFormula.stacked` has the metrics along a first axis. It can be averaged and estimated, if
    its sample has neither clusters nor strata.
    """

    value: Floats
    """NaN where the metric is undefined. The other members are then meaningless."""
    influence: Influence = field(default_factory=Influence)
    size: EffectiveSize = field(default_factory=lambda: EffectiveSize(1.0))
    bounds: Bounds = UNIT
    reason: Amount = ""
    """The reason given to the caller where the metric is undefined."""
    single_draw: Amount = False
    """Whether the value comes from a single observation or cluster, and so has no standard error."""
    interval: Callable[[Amount], intervals.Interval] | None = None
    """A function from the critical value to confidence limits, if the metric has its own method."""
    corrections: Corrections = field(default_factory=Corrections)
    choice: ChoiceError | None = None
    """The error from tuning the threshold on the same rows; None if the threshold was given."""

    @classmethod
    def undefined(cls, slices: int, reason: str) -> "Statistic":
        return cls(np.full(slices, np.nan), reason=reason)

    @property
    def slices(self) -> int:
        return int(self.value.shape[-1])

    @property
    def is_undefined(self) -> Bools:
        return np.isnan(self.value)

    def only(self, where: Bools, reason: str) -> "Statistic":
        """A copy that is undefined, for this reason, in the slices outside `where`."""
        if not any_of(~where):
            return self
        reasons = np.where(where, self.reason, np.array(reason, object))
        return replace(self, value=np.where(where, self.value, np.nan), reason=reasons)

    def corrected(self, **changes: Amount) -> "Statistic":
        """The statistic with some of its `Corrections` replaced."""
        return replace(self, corrections=replace(self.corrections, **changes))

    @property
    def expected(self) -> Floats:
        """The value expected on new data: the estimate less the optimism of a tuned threshold."""
        return self.value if self.choice is None else self.within_bounds(self.value - self.choice.optimism)

    @property
    def samples(self) -> set[Sample]:
        """The samples that the statistic is computed from."""
        return {cells.sample for cells in self.influence.terms}

    @property
    def cautious_observations(self) -> Amount:
        """The effective sample size, reduced for heavy-tailed weights."""
        return self.size.observations / corrections.weight_tail_factor(*self.samples)

    def standard_error(self) -> StandardError:
        """The standard error. Only its `value` includes threshold tuning, which widens an interval asymmetrically."""
        error = self._error_at_fixed_threshold
        return error if self.choice is None else error._replace(value=np.hypot(error.value, self.choice.standard_error))

    @lazy
    def _error_at_fixed_threshold(self) -> StandardError:
        span = self.bounds[1] - self.bounds[0]
        noise = ROUNDING / 10 * (min(span, 1) if isinstance(span, float) else np.minimum(span, 1))
        # Adding 0 * value broadcasts to an array, with NaN where the value is undefined.
        independent = np.sqrt(self.influence.independent_variance + self.corrections.unseen_variance + 0 * self.value)
        independent *= independent > noise
        if any_of(self.single_draw):
            independent = np.where(self.single_draw, np.nan, independent)
        if not self.influence.is_clustered:
            return StandardError(independent, independent, 1.0, self.corrections.degrees_of_freedom)

        clusters, squares, fourth_powers = self.influence.by_cluster(self.value.size)
        variance = squares + self.corrections.unseen_variance + 0 * independent
        error = np.sqrt(variance)
        degrees_of_freedom = np.minimum(
            np.maximum(np.minimum(self.size.clusters, clusters) - 1, 1), self.corrections.degrees_of_freedom
        )
        effective_df = corrections.satterthwaite(fourth_powers / variance / variance, clusters)
        effective_df = np.minimum(effective_df, corrections.degrees_of_freedom_of_cluster_sizes(*self.samples))
        effect = corrections.design_effect(np.square(error / independent), effective_df, self.size.per_cluster)
        # The rows' influences can cancel within each cluster, leaving only rounding error.
        shows_spread = (error > noise + _CANCELLED * independent) & (independent > 0)
        return StandardError(
            error * shows_spread,
            independent + 0 * error,
            np.where(shows_spread, effect, self.size.per_cluster),
            np.where(shows_spread, np.minimum(degrees_of_freedom, effective_df), degrees_of_freedom),
        )

    def estimate(self, alpha: Amount) -> Estimate:
        """The value with its confidence interval at level 1 - `alpha`."""
        error = self.standard_error()
        z = error.critical_value(alpha)
        if self.interval is not None:
            low, high = self.interval(z)
        else:
            bias, largest_bias = self.corrections.bias, self.corrections.largest_bias
            low, high = self._around(self.value - bias, error.independent, z)
            if any_of(largest_bias != bias):
                low, high = intervals.hull((low, high), self._around(self.value - largest_bias, error.independent, z))
        low, high = self.widened((low, high), z, error.independent)
        if self.choice is not None:
            low, high = self.choice.widened(self.value, (low, high), intervals.critical_value(alpha))
        centre = self.value + 0 * error.value
        return Estimate(
            self.value, clipped(low, self.bounds[0], centre), clipped(high, centre, self.bounds[1]), error.value
        )

    def widened(self, limits: intervals.Interval, z: Amount, error: Floats) -> intervals.Interval:
        """The limits, widened to contain the least interval and the one that allows for unseen rows."""
        least, unseen = self.corrections.least_interval, self.corrections.unseen_rows
        limits = limits if least is None else intervals.hull(limits, least(z))
        return limits if unseen is None else intervals.hull(limits, unseen.limits(self.value, z * error))

    def unpaired(self) -> "Statistic":
        """The statistic, with its unseen rows reduced to their largest changes. No other statistic then shares them."""
        unseen = self.corrections.unseen_rows
        return self if unseen is None else self.corrected(unseen_rows=unseen.unpaired())

    def within_bounds(self, values: Amount) -> Floats:
        return clipped(values, *self.bounds)

    def _around(self, value: Floats, error: Floats, z: Amount) -> intervals.Interval:
        """The interval around `value` that suits the bounds."""
        (least, most), value, observations = self.bounds, self.within_bounds(value), self.cautious_observations
        if self.bounds is UNIT:
            return intervals.proportional(value, error, observations, z)

        def bounded() -> intervals.Interval:
            span = most - least + (most == least)
            low, high = intervals.proportional((value - least) / span, error / span, observations, z)
            return least + span * low, least + span * high

        positive = partial(intervals.positive, value, error, observations, z, self.corrections.largest_loss)
        bounded_below = partial(intervals.where, most == math.inf, positive, bounded)
        return intervals.where(least == -math.inf, partial(intervals.signed, value, error, z), bounded_below)


def mean_over_rows(sample: Sample, values: Floats, bounds: Bounds) -> Statistic:
    """Each slice's weighted mean of `values`, which has one entry for each row."""
    cells = Cells.of_rows(sample)
    total = sample.total(sample.mass)
    mean = sample.total(values if sample.mass is None else values * sample.mass) / total
    size = (Cells.of_rows(sample.entries_of) if sample.entries_of else cells).size()
    influence = (values - sample.repeat(mean)) * sample.repeat(corrections.bessel(sample, size) / total)
    return Statistic(mean, Influence({cells: influence}), size, bounds, "there are no rows", size.is_single_draw)
