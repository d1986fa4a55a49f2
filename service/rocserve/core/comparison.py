"""Differences between models: their intervals, tests and verdicts."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.special import betainc, ndtr

from rocserve.core import intervals
from rocserve.core.arrays import ROUNDING, Bools
from rocserve.core.bootstrap import Moments
from rocserve.core.cells import Cells
from rocserve.core.influence import Influence
from rocserve.core.sample import Sample
from rocserve.core.statistic import Estimate, Spread, Statistic, combine

Verdict = Literal["worse", "inconclusive", "non_inferior", "better"]
VERDICTS: tuple[Verdict, ...] = ("worse", "inconclusive", "non_inferior", "better")


def lined_up(statistics: Sequence[Statistic], sample: Sample) -> list[Statistic]:
    """Statistics of one sample with their influences set out by row, so that each pair costs one subtraction."""
    rows = Cells.of_rows(sample)
    return [replace(each, influence=Influence({rows: each.influence.by_row(sample)})) for each in statistics]


def difference(model: Statistic, baseline: Statistic) -> Statistic:
    gap = combine([(1, model), (-1, baseline)])
    return replace(gap, value=0.0) if abs(gap.value) < ROUNDING / 100 else gap


def resampled(gap: Statistic, spread: Spread | None, moments: Moments, confidence: float) -> Estimate:
    """A difference at chosen thresholds. Its interval reaches further to the side where the replicates lie."""
    if spread is None or math.isnan(error := float(moments.error)):
        return Estimate(gap.value)
    spread = spread._replace(error=error, independent_error=error / math.sqrt(spread.design_effect))
    # Twice their drift: they keep the sample's own lucky peak, so they stray less from it than the truth may.
    return estimate(replace(gap, excess=-2 * float(moments.deviations / moments.defined)), spread, confidence)


def estimate(gap: Statistic, spread: Spread | None, confidence: float) -> Estimate:
    """The interval allows for a little more than the data show, so a small sample proves nothing."""
    if spread is None:
        return Estimate(gap.value)
    span = max((gap.bounds[1] - gap.bounds[0]) / 2, 1)
    unseen = span * spread.design_effect * gap.grain / gap.size.observations
    error = math.hypot(spread.independent_error * math.sqrt(spread.design_effect), unseen)
    margin = intervals.quantile(confidence, min(spread.freedom, max(gap.size.observations - 1, 1))) * error
    low, high = gap.value - margin - max(gap.excess, 0), gap.value + margin - min(gap.excess, 0)
    return Estimate(gap.value, gap.within_bounds(low), gap.within_bounds(high), spread.error)


def z_test(gap: Estimate) -> float:
    if gap.standard_error == 0:
        return 1.0 if gap.value == 0 else math.nan
    return 2 * float(ndtr(-abs(gap.value) / gap.standard_error))


def mcnemar(sample: Sample, first_right: Bools, second_right: Bools) -> float:
    """The exact two-sided test: whether the rows that only one model gets right split evenly."""
    fewer, more = sorted(
        float(np.count_nonzero(only) if sample.counts is None else sample.counts[only].sum())
        for only in (first_right & ~second_right, second_right & ~first_right)
    )
    return min(2 * float(betainc(more, fewer + 1, 0.5)), 1.0) if more > fewer else 1.0


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjustment. An undefined p-value stays so, but counts among the tests."""
    values = np.array(p_values)
    order = values.argsort()
    values[order] = np.maximum.accumulate(values[order] * np.arange(values.size, 0, -1)).clip(max=1)
    return values.tolist()  # type: ignore[no-any-return]


def verdict(gap: Estimate, margin: float) -> Verdict:
    if gap.low > 0:
        return "better"
    if gap.low > -margin:
        return "non_inferior"
    return "worse" if gap.high < -margin else "inconclusive"
