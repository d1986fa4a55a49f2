"""Figures of the precision-recall curve. Each needs both classes."""

import math

import numpy as np

from rocserve.core.arrays import TINY, Floats
from rocserve.core.cells import Split
from rocserve.core.influence import Influence
from rocserve.core.statistic import Statistic
from rocserve.core.tally import Amount, Tally

# In sampled negatives. The study of coverage settled both.
_UNSEEN_ON_TOP = 0.25
_UNSEEN_AMONG_POSITIVES = 2


def _precision(tally: Tally, fp: Floats | None = None) -> Floats:
    return tally.tp / (tally.tp + (tally.fp if fp is None else fp) + TINY)


def area(tally: Tally, fp: Floats | None = None) -> Amount:
    """Average precision: the mean, over the positives, of the precision at their scores. `fp` replaces the tally's."""
    return tally.mean(_precision(tally, fp), tally.positives)


def area_and_gradient(tally: Tally, left_out: tuple[float, float] = (0.0, 0.0)) -> tuple[Amount, Floats]:
    """The area, and what it loses per unit of weight when an observation in each cell is left out.

    `left_out` is what one observation of each class weighs. At 0 this is the plain gradient; at the true weights it is
    the exact jackknife, whose variance is not too small when positives are few.
    """
    precision = _precision(tally)
    value = tally.mean(precision, tally.positives)
    flagged = tally.tp + tally.fp + TINY
    positive_out, negative_out = np.minimum(tally.tp, left_out[0]), np.minimum(tally.fp, left_out[1])
    # Per unit left out, precision falls by the first of these for a positive and rises by the second for a negative.
    falls = tally.fp / flagged / (tally.tp - positive_out + tally.fp + TINY)
    rises = precision / (tally.fp - negative_out + tally.tp + TINY)
    lost = precision - positive_out * falls + tally.from_on(tally.positives * falls) - tally.at_every_step(value)
    gradient = np.empty(tally.mass.shape)
    np.divide(lost, tally.all_positives - left_out[0], out=gradient[0])
    np.divide(tally.from_on(tally.positives * rises), -tally.all_positives, out=gradient[1])
    return value, gradient


def average_precision(split: Split) -> Statistic:
    tally, size = split.tally, min(split.class_sizes)
    positive_weight, negative_weight = split.typical_weights.ravel().tolist()
    lone = any(class_size.is_lone for class_size in split.class_sizes)
    value, gradient = area_and_gradient(tally, (0.0, 0.0) if lone else (positive_weight, negative_weight))
    pull = float(np.vdot(gradient, tally.mass))
    gradient -= pull / float(split.totals.sum())
    if split.sample.clusters is None:
        gradient *= math.sqrt(1 - 1 / split.sample.observations)

    bias = excess = max(-pull, 0.0)  # The jackknife's estimate.
    if (heavier := negative_weight - positive_weight) > 0:
        excess = max(excess, value - area(tally, _with_unseen_negatives(tally, heavier)))
    influence, freedom = Influence({split: split.from_tally(gradient)}), max(size.observations - 1, 1)
    return Statistic(float(value), influence, size, lone=lone, bias=bias, excess=excess, freedom=freedom)


def _with_unseen_negatives(tally: Tally, weight: float) -> Floats:
    """The false positives, with those that a sample of the negatives may well have missed.

    It tends to miss the few that score highest. It may also miss all that lie among the positives, or in one large tie.
    """
    passed = np.maximum(tally.tpr, tally.positives / (tally.tp + TINY))
    return np.maximum(tally.fp + _UNSEEN_ON_TOP * weight, passed * (_UNSEEN_AMONG_POSITIVES * weight))


def integral(tally: Tally) -> float:
    """The exact area when, within a step, false positives grow in proportion to true ones (Davis and Goadrich)."""
    steps = np.flatnonzero(tally.positives)
    positives, negatives = tally.positives[steps], tally.negatives[steps]
    tp, fp = tally.tp[steps - 1], tally.fp[steps - 1]
    added = positives + negatives
    bend = (tp * (negatives / added) - fp * (positives / added)) * np.log1p(added / (tp + fp + TINY))
    return min(max(float(tally.mean((positives + bend) / added, positives)), 0.0), 1.0)


def trapezoid(tally: Tally) -> float:
    """Straight lines between the points, from recall 0 and precision 1."""
    precision = _precision(tally)
    precision[0] = 1
    return float(tally.mean((precision[:-1] + precision[1:]) / 2, tally.positives[1:]))


def baseline(tally: Tally) -> float:
    """The precision of flagging at random."""
    return float(tally.tp[-1] / (tally.tp[-1] + tally.fp[-1]))
