"""How far merging neighbouring scores can have moved the areas."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class ErrorBound:
    """The most by which each area can differ from that of the raw rows, however they lie within the bins."""

    auc: float
    average_precision: float


def bound_error(
    positives: NDArray[np.float64], negatives: NDArray[np.float64], merged: NDArray[np.bool_], prevalence: float | None
) -> ErrorBound:
    """The arrays describe the bins, strictest first. `merged` marks those that held more than one score."""
    all_positives, all_negatives = positives.sum(), negatives.sum()
    if all_positives == 0 or all_negatives == 0:
        return ErrorBound(0.0, 0.0)  # The areas are null either way.

    # A pair within a bin is counted as a tie, 1/2, and was worth 0, 1/2 or 1.
    auc = positives[merged] @ negatives[merged] / (2 * all_positives * all_negatives)

    if prevalence is not None:
        negatives = negatives * (all_positives / all_negatives * (1 - prevalence) / prevalence)
    in_doubt = merged & (positives > 0)
    tp, fp = positives.cumsum()[in_doubt], negatives.cumsum()[in_doubt]
    positives, negatives = positives[in_doubt], negatives[in_doubt]
    # Each positive is credited with the precision at the end of its bin. At best, all were tied ahead of the bin's
    # negatives. At worst they came after them, one by one; precision is concave along that way, so its mean is at
    # least that of the first and the last.
    credited = tp / (tp + fp)
    best = tp / (tp + fp - negatives)
    first = tp - positives + 1
    worst = (first / (first + fp) + credited) / 2
    average_precision = max(positives @ (best - credited), positives @ (credited - worst)) / all_positives
    return ErrorBound(float(auc), float(average_precision))
