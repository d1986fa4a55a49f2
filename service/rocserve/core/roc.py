"""Figures of the ROC curve. Each needs both classes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import ROUNDING, TINY, Floats
from rocserve.core.cells import Size, Split
from rocserve.core.influence import Influence
from rocserve.core.statistic import Statistic, rescaled, small_sample_factor
from rocserve.core.tally import Amount, Tally

# In observations. The study of coverage settled it.
_UNSEEN_AT_THE_START = 0.25


def area(tally: Tally) -> Amount:
    """The chance that a positive outscores a negative, with ties counting half."""
    return tally.mean(_share_above(tally), tally.negatives)


def area_and_gradient(tally: Tally) -> tuple[Amount, Floats]:
    """The area, and how it changes with the weight in each cell: DeLong's placements, less the area."""
    above = _share_above(tally)
    value = tally.mean(above, tally.negatives)
    below = 1 - (tally.fp - tally.negatives / 2) / tally.all_negatives
    centre = tally.at_every_step(value)
    gradient = np.empty(tally.mass.shape)
    np.divide(below - centre, tally.all_positives, out=gradient[0])
    np.divide(above - centre, tally.all_negatives, out=gradient[1])
    return value, gradient


def _share_above(tally: Tally) -> Floats:
    return (tally.tp - tally.positives / 2) / tally.all_positives


def auc(split: Split) -> Statistic:
    return _statistic(split, *area_and_gradient(split.tally), min(split.class_sizes))


def _statistic(split: Split, value: float, gradient: Floats, size: Size) -> Statistic:
    values = split.from_tally(gradient)
    for of_class, class_size in zip(values, split.class_sizes, strict=True):
        of_class *= small_sample_factor(split.sample, class_size)
    lone = any(class_size.is_lone for class_size in split.class_sizes)
    return Statistic(float(value), Influence({split: values}), size, lone=lone)


class Range(NamedTuple):
    """Part of the FPR axis or, for the area under specificity, of the TPR axis."""

    start: float
    stop: float
    of_tpr: bool = False

    @property
    def width(self) -> float:
        return self.stop - self.start

    def as_fpr(self) -> tuple[float, float]:
        """The range once the classes have changed places, if it is of TPR."""
        return (1 - self.stop, 1 - self.start) if self.of_tpr else (self.start, self.stop)


def partial_auc(split: Split, within: Range) -> Statistic:
    flip = np.s_[::-1, ::-1] if within.of_tpr else np.s_[:, :]
    value, gradient = _partial_area_and_gradient(Tally(split.tally.mass[flip]), *within.as_fpr())
    gradient = split.centred(gradient[flip]) / split.tally.mass.sum(axis=1, keepdims=True)
    # The class whose rate is ranged over counts only as far as it lies on the near side of the range's far end.
    height, along = split.class_sizes[::-1] if within.of_tpr else split.class_sizes
    share = min(within.stop, 1 - within.start)
    size = min(height, along._replace(observations=along.observations * share))
    statistic = replace(_statistic(split, value, gradient, size), bounds=(0.0, within.width))
    if statistic.lone:
        return replace(statistic, value=statistic.within_bounds(value))
    # Satterthwaite's rule: that class's part of the variance is known only from those few observations.
    variances = np.vecdot(np.square(statistic.influence.terms[split]), split.squares)[flip[0]]
    doubt = (variances[1] / (variances.sum() + ROUNDING**2)) ** 2 / (along.observations * share + 1)
    # A sample tends to miss the few that lie at the start of the range, and they take most from the area.
    excess = -_UNSEEN_AT_THE_START * float(gradient[flip][1, 0] * split.typical_weights[flip][1, 0])
    return replace(statistic, value=statistic.within_bounds(value), freedom=1 / (doubt + TINY), excess=excess)


def _partial_area_and_gradient(tally: Tally, start: float, stop: float) -> tuple[float, Floats]:
    positives = tally.positives / tally.all_positives
    ends = tally.fpr
    starts = np.concatenate([[0.0], ends[:-1]])
    widths = ends - starts
    # How far along each step the curve enters the range, and leaves it. A vertical step on an edge lies inside.
    slanted = widths > ROUNDING * ends
    enters = np.where(slanted, np.clip((start - starts) / (widths + TINY), 0, 1), ends < start * (1 - ROUNDING))
    leaves = np.where(slanted, np.clip((stop - starts) / (widths + TINY), 0, 1), ends <= stop * (1 + ROUNDING))
    middles = (starts.clip(start, stop) + ends.clip(start, stop)) / 2
    range_to_the_right = enters * (stop - start) + (leaves - enters) * (stop - middles)
    inside = positives * (leaves - enters)
    pushed_right = tally.from_on(inside) - inside * (1 - (leaves + enters) / 2)
    return tally.mean(range_to_the_right, positives), np.stack([range_to_the_right, -pushed_right])


def standardized(partial: Statistic, within: Range) -> Statistic:
    """McClish's rescaling, which puts chance at 0.5 and a perfect model at 1."""
    middle = sum(within.as_fpr()) / 2
    factor = 0.5 / (within.width * (1 - middle))
    scaled = rescaled(partial, factor, 1 - factor * within.width)
    return replace(scaled, value=min(scaled.value, 1.0), bounds=(scaled.bounds[0], 1.0))


def largest_gap(tally: Tally) -> tuple[float, int]:
    """The Kolmogorov-Smirnov statistic, and the first step that has it."""
    gaps = np.abs(tally.tpr[1:] - tally.fpr[1:])
    step = int((gaps >= gaps.max() - ROUNDING).argmax())
    return float(gaps[step]), step + 1


def equal_error_rate(tally: Tally) -> float:
    """The false positive rate where the curve meets the line on which it equals the false negative rate."""
    return float(np.interp(1.0, tally.fpr + tally.tpr, tally.fpr))


def tied_pairs(tally: Tally) -> float:
    return float(tally.mean(tally.positives / tally.all_positives, tally.negatives))
