"""Metrics of the precision-recall curve. Values are meaningful only in slices that have both classes."""

import numpy as np

from rocserve.core.arrays import TINY, Amount, Floats, any_of, clipped
from rocserve.core.counting.cells import ClassCells
from rocserve.core.counting.tally import Tally
from rocserve.core.inference import corrections
from rocserve.core.inference.influence import Influence
from rocserve.core.inference.statistic import Corrections, Statistic
from rocserve.core.inference.unseen_rows import UnseenRows, heaviest_twins


def _precision(tally: Tally, fp: Floats | None = None) -> Floats:
    return tally.tp / (tally.tp + (tally.fp if fp is None else fp) + TINY)


def area(tally: Tally, fp: Floats | None = None) -> Floats:
    """Average precision: the mean, over the positives, of the precision at their scores. `fp` replaces the tally's."""
    return tally.mean(_precision(tally, fp), tally.positives)


def area_and_gradient(tally: Tally, left_out: Amount = (0.0, 0.0)) -> tuple[Floats, Floats]:
    """Average precision, and its loss per unit of weight when one observation of each cell is left out.

    `left_out` is the weight of one observation of each class. At 0 the result is the gradient; at the true weights it
    is the exact jackknife (Tukey 1958), which does not underestimate the variance when positives are few.
    """
    runs, precision = tally.runs, _precision(tally)
    value = tally.mean(precision, tally.positives)
    flagged = tally.tp + tally.fp + TINY
    one_positive, one_negative = map(runs.repeat, left_out)
    positive_out, negative_out = np.minimum(tally.tp, one_positive), np.minimum(tally.fp, one_negative)
    # Per unit left out, precision falls by the first of these for a positive and rises by the second for a negative.
    falls = tally.fp / flagged / (tally.tp - positive_out + tally.fp + TINY)
    rises = precision / (tally.fp - negative_out + tally.tp + TINY)
    lost = precision - positive_out * falls + runs.from_on(tally.positives * falls) - runs.repeat(value)
    gradient = np.empty(tally.mass.shape)
    np.divide(lost, tally.all_positives - one_positive, out=gradient[0])
    np.divide(runs.from_on(tally.positives * rises), -tally.all_positives, out=gradient[1])
    return value, gradient


def average_precision(cells: ClassCells) -> Statistic:
    """Average precision, with its jackknife influence function and bias estimate."""
    tally, size, runs, weights = cells.tally, cells.smaller_class, cells.layout, cells.typical_weights
    value, gradient = area_and_gradient(tally, weights * ~cells.has_single_draw)
    mean_influence = cells.total(gradient * tally.mass)
    gradient -= runs.repeat(mean_influence / (cells.totals[0] + cells.totals[1]))
    if cells.sample.clusters is None:
        gradient *= runs.repeat(np.sqrt(1 - 1 / cells.sample.observations))

    bias = largest_bias = corrections.jackknife_bias(mean_influence)
    if any_of((heavier := weights[1] - weights[0]) > 0):
        unseen = corrections.with_unseen_negatives(tally, runs.repeat(np.maximum(heavier, 0)))
        largest_bias = np.maximum(largest_bias, value - area(tally, unseen))
    own = Corrections(
        bias=bias,
        largest_bias=largest_bias,
        pseudo_count=corrections.PSEUDO_COUNT_OF_AREAS
        + corrections.UNSEEN_IN_A_DIFFERENCE * (largest_bias - bias) * size.observations,
        degrees_of_freedom=corrections.degrees_of_freedom_of_jackknife(size.observations),
        unseen_rows=_unseen_rows(cells) if cells.sample.is_stratified else None,
    )
    influence = Influence({cells: cells.from_tally(gradient)})
    return Statistic(value, influence, size, single_draw=cells.has_single_draw, corrections=own)


def _unseen_rows(cells: ClassCells) -> UnseenRows:
    """The exact changes from adding a heavy row, which is leaving one out with a negative weight."""
    rows = corrections.UNSEEN_ROWS_IN_AREAS
    _, gradient = area_and_gradient(cells.tally, -heaviest_twins(cells, rows))
    return UnseenRows.of_cells(cells, cells.from_tally(gradient), rows)


def integral(tally: Tally) -> Floats:
    """The area under the curve with the nonlinear interpolation of Davis and Goadrich (2006), integrated exactly."""
    steps = np.flatnonzero(tally.positives)
    positives, negatives = tally.positives[steps], tally.negatives[steps]
    tp, fp = tally.tp[steps - 1], tally.fp[steps - 1]
    added = positives + negatives
    bend = (tp * (negatives / added) - fp * (positives / added)) * np.log1p(added / (tp + fp + TINY))
    heights = np.zeros(tally.positives.size)
    heights[steps] = (positives + bend) / added
    return clipped(tally.mean(heights, tally.positives), 0.0, 1.0)


def trapezoid(tally: Tally) -> Floats:
    """The area by the trapezoidal rule, starting from recall 0 and precision 1."""
    precision = _precision(tally)
    precision[tally.runs.starts] = 1
    precision[1:] = (precision[:-1] + precision[1:]) / 2
    # A slice's first step has no weight, so its height only has to be finite.
    precision[tally.runs.starts] = 1
    return tally.mean(precision, tally.positives)


def baseline(tally: Tally) -> Floats:
    """The precision of a random classifier, which is the prevalence."""
    positives, negatives = tally.totals
    return positives / (positives + negatives)  # type: ignore[no-any-return]
