"""Metrics of the ROC curve. Values are meaningful only in slices that have both classes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import ROUNDING, TINY, Floats, Ints, clipped
from rocserve.core.counting.cells import ClassCells, EffectiveSize
from rocserve.core.counting.tally import Tally
from rocserve.core.inference import corrections
from rocserve.core.inference.combining import rescaled
from rocserve.core.inference.influence import Influence
from rocserve.core.inference.statistic import Corrections, Statistic
from rocserve.core.inference.unseen_rows import UnseenRows, heaviest_twins


def area(tally: Tally) -> Floats:
    """The probability that a positive outscores a negative, with ties counting half."""
    return tally.mean(_fraction_above(tally, 0, np.empty(tally.tp.shape)), tally.negatives)


def area_and_gradient(tally: Tally) -> tuple[Floats, Floats]:
    """The area, and its gradient in the weight of each cell: DeLong's placement values, less the area."""
    # The arrays are as long as the rows if the classes are balanced, so they are updated in place.
    gradient = np.empty(tally.mass.shape)
    value = tally.mean(_fraction_above(tally, 0, gradient[1]), tally.negatives)
    np.subtract(1, _fraction_above(tally, 1, gradient[0]), out=gradient[0])
    gradient -= tally.runs.repeat(value)
    gradient /= tally.runs.repeat(tally.totals)
    return value, gradient


def _fraction_above(tally: Tally, side: int, out: Floats) -> Floats:
    """The fraction of the positives (side 0) or the negatives that outscores each step, with ties counting half."""
    np.multiply(tally.mass[side], -0.5, out=out)
    out += tally.flagged[side]
    out /= tally.runs.repeat(tally.totals[side])
    return out


def auc(cells: ClassCells) -> Statistic:
    """The ROC AUC, with the influence function that gives the variance of DeLong et al. (1988)."""
    return _statistic(cells, *area_and_gradient(cells.tally), cells.smaller_class)


def _statistic(cells: ClassCells, value: Floats, gradient: Floats, size: EffectiveSize) -> Statistic:
    values, unseen = cells.from_tally(gradient), None
    if cells.sample.is_stratified:
        rows, totals = corrections.UNSEEN_ROWS_IN_AREAS, cells.tally.totals
        dilution = totals / (totals + heaviest_twins(cells, rows))
        unseen = UnseenRows.of_cells(cells, values * cells.layout.repeat(dilution), rows)
    for of_class, class_size in zip(values, cells.class_sizes, strict=True):
        of_class *= cells.layout.repeat(corrections.bessel(cells.sample, class_size))
    own = Corrections(unseen_rows=unseen)
    return Statistic(value, Influence({cells: values}), size, single_draw=cells.has_single_draw, corrections=own)


class Range(NamedTuple):
    """A range of the FPR axis or, for the area under specificity, of the TPR axis."""

    start: float
    stop: float
    of_tpr: bool = False

    @property
    def width(self) -> float:
        return self.stop - self.start

    def as_fpr(self) -> tuple[float, float]:
        """The range on the FPR axis; a TPR range is converted by swapping the classes."""
        return (1 - self.stop, 1 - self.start) if self.of_tpr else (self.start, self.stop)


def partial_auc(cells: ClassCells, within: Range) -> Statistic:
    """The partial AUC (McClish 1989) over a range of FPR or TPR, with its influence function."""
    runs, way = cells.layout, -1 if within.of_tpr else 1
    mirrored = Tally(cells.tally.mass[::way, ::way], runs.reversed() if within.of_tpr else runs)
    value, gradient = _partial_area_and_gradient(mirrored, *within.as_fpr())
    gradient = cells.centred(gradient[::way, ::way]) / runs.repeat(cells.tally.totals)
    # Of the class whose rate is restricted, only the fraction that can affect the range counts towards the size.
    ranged = 0 if within.of_tpr else 1
    height, along = cells.class_sizes[::way]
    in_range = along.observations * min(within.stop, 1 - within.start)
    size = height.or_smaller(along._replace(observations=in_range))
    statistic = _statistic(cells, clipped(value[::way], 0.0, within.width), gradient, size)

    first_step = gradient[ranged, runs.lasts if within.of_tpr else runs.starts]
    unseen = (
        corrections.UNSEEN_AT_THE_START * corrections.weight_tail_factor(cells.sample) * cells.typical_weights[ranged]
    )
    largest_bias = np.where(cells.has_single_draw, 0.0, -unseen * first_step)
    return replace(statistic, bounds=(0.0, within.width)).corrected(largest_bias=largest_bias)


def _partial_area_and_gradient(tally: Tally, start: float, stop: float) -> tuple[Floats, Floats]:
    positives = tally.positives / tally.all_positives
    ends = tally.fpr
    starts = np.roll(ends, 1)
    starts[tally.runs.starts] = 0
    widths = ends - starts
    # The fraction of each step at which the curve enters and leaves the range. A vertical step on an edge is inside.
    slanted = widths > ROUNDING * ends
    enters = np.where(slanted, clipped((start - starts) / (widths + TINY), 0, 1), ends < start * (1 - ROUNDING))
    leaves = np.where(slanted, clipped((stop - starts) / (widths + TINY), 0, 1), ends <= stop * (1 + ROUNDING))
    middles = (clipped(starts, start, stop) + clipped(ends, start, stop)) / 2
    range_to_the_right = enters * (stop - start) + (leaves - enters) * (stop - middles)
    inside = positives * (leaves - enters)
    pushed_right = tally.runs.from_on(inside) - inside * (1 - (leaves + enters) / 2)
    return tally.mean(range_to_the_right, positives), np.stack([range_to_the_right, -pushed_right])


def standardized(partial: Statistic, within: Range) -> Statistic:
    """The partial AUC with McClish's (1989) standardization: 0.5 for a random classifier and 1 for a perfect one."""
    middle = sum(within.as_fpr()) / 2
    factor = 0.5 / (within.width * (1 - middle))
    scaled = rescaled(partial, factor, 1 - factor * within.width)
    return replace(scaled, value=np.minimum(scaled.value, 1.0), bounds=(scaled.bounds[0], 1.0))


def largest_gap(tally: Tally) -> tuple[Floats, Ints]:
    """The Kolmogorov-Smirnov statistic max |TPR - FPR|, and the first step that attains it."""
    gaps = _sum_of_rates(tally, -1)
    np.abs(gaps, out=gaps)
    gaps[tally.runs.starts] = -1  # Step 0 has no threshold.
    steps = tally.runs.first(gaps >= tally.runs.repeat(tally.runs.largest(gaps) - ROUNDING))
    return gaps[steps], steps


def equal_error_rate(tally: Tally) -> Floats:
    """The equal error rate: the FPR at which the interpolated curve has FPR = FNR."""
    along = _sum_of_rates(tally, 1)
    after = tally.runs.first(along > 1)
    before = after - 1
    crossing = (1 - along[before]) / (along[after] - along[before])
    return (tally.fp[before] + tally.negatives[after] * crossing) / tally.totals[1]  # type: ignore[no-any-return]


def _sum_of_rates(tally: Tally, sign: int) -> Floats:
    """FPR plus or minus TPR at each step, in one new array."""
    total = tally.tp * tally.runs.repeat(sign * tally.totals[1] / tally.totals[0])
    total += tally.fp
    total /= tally.all_negatives
    return total  # type: ignore[no-any-return]


def tied_pairs(tally: Tally) -> Floats:
    """The fraction of positive-negative pairs whose scores are tied."""
    return tally.runs.total(tally.positives * tally.negatives) / (tally.totals[0] * tally.totals[1])  # type: ignore[no-any-return]
