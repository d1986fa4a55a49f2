"""Score bins whose counts can be added across machines, and bounds on the error that binning causes."""

import numpy as np
from numpy.typing import ArrayLike

from rocserve.core.arrays import TINY, Amount, Floats
from rocserve.core.counting.tally import Tally

_FRACTION_BITS = 52


def bin_scores(scores: ArrayLike, *, bits: int = 7) -> Floats:
    """The lower edge of each score's bin. Count the rows by label and edge, and send the counts with `binned`.

    An edge is the score rounded down to `bits` bits after its leading one. Between 0.5 and 1 the distance to 1 is
    rounded instead, so bins are as fine near 1 as near 0. Edges do not depend on the data, so any counts can be added.

    >>> import rocserve
    >>> rocserve.bin_scores([0.3, 0.5, 0.9999, -2.7]).tolist()
    [0.298828125, 0.5, 0.9998998641967773, -2.703125]
    """
    if not 0 <= bits <= _FRACTION_BITS:
        raise ValueError(f"bits: Found {bits}. Give a whole number from 0 to {_FRACTION_BITS}.")
    values, low_bits = np.asarray(scores, np.float64), (1 << _FRACTION_BITS - bits) - 1
    one = (values > 0.5) & (values < 1)
    rest = np.asarray(values - one)
    rounded: Amount = (rest.view(np.int64) + low_bits * (rest < 0)) & ~low_bits
    return one + rounded.view(np.float64)  # type: ignore[no-any-return, unused-ignore]


def auc_bound(tally: Tally, merged: Amount = True) -> Floats:
    """The largest possible difference from the ROC AUC of the raw scores, if the `merged` steps are bins.

    A positive-negative pair within a bin counts as a tie, 1/2, while its true value is 0, 1/2 or 1.
    """
    return tally.mean(merged * tally.negatives / tally.all_negatives, tally.positives) / 2


def average_precision_bound(tally: Tally, lightest: float, merged: Amount = True) -> Floats:
    """The largest possible difference from the raw scores' average precision. `lightest` is a positive's least weight.

    Each positive is credited with the precision at the end of its bin. At best, all were tied ahead of the bin's
    negatives. At worst they followed them one by one; precision is concave along that path, so its mean is at least the
    mean of its first and last values.
    """

    def precision(tp: Floats, fp: Floats) -> Floats:
        return (tp + TINY) / (tp + np.maximum(fp, 0) + TINY)  # type: ignore[no-any-return, unused-ignore]

    credited = precision(tally.tp, tally.fp)
    gain = precision(tally.tp, tally.fp - tally.negatives) - credited
    loss = (credited - precision(np.maximum(tally.tp - tally.positives, 0) + lightest, tally.fp)) / 2
    return np.maximum(tally.mean(merged * gain, tally.positives), tally.mean(merged * loss, tally.positives))
