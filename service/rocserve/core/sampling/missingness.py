"""Whether dropping the rows that lack a value would bias a result: a model's output, or a label.

Both guards pass when hardly any rows are dropped. Otherwise they reject only a bias that is both significant, so that
values missing at random pass, and material, so that a large sample passes with a harmless difference.
"""

import numpy as np

from rocserve.core.arrays import Floats, Ints, sums_by_code
from rocserve.core.contrasts.significance import DifferenceTest
from rocserve.core.inference.combining import combine
from rocserve.core.inference.statistic import UNBOUNDED, Statistic

# The probability of rejecting a request whose values are missing at random. It does not follow `confidence`.
_FALSE_REJECTIONS = 0.01
_NEGLIGIBLE_SHARE = 0.01
_NEGLIGIBLE_BIAS = 0.01
NEGLIGIBLE_SHIFT = 0.02


def drops_few(kept: Floats, full: Floats) -> bool:
    """Whether each class keeps nearly all of its observations. A few rows can hold most of a rare class."""
    return not np.any(kept < (1 - _NEGLIGIBLE_SHARE) * full)


def is_biased(kept: Statistic, full: Statistic, margin: float, tests: int) -> bool:
    """Whether a statistic of the kept rows differs from that of all rows, significantly and by over `margin`."""
    bias = DifferenceTest.of(combine([(1, kept), (-1, full)], UNBOUNDED), _FALSE_REJECTIONS / tests).estimate
    return bool(abs(bias.value[0]) > max(margin, _NEGLIGIBLE_BIAS) and (bias.low[0] > 0 or bias.high[0] < 0))


def class_by_stratum(is_second: Ints, strata: Ints, counts: Floats | None, stratum_count: int) -> Floats:
    """The labelled observations of each of two classes that has any, as classes by strata."""
    seen = sums_by_code(is_second * stratum_count + strata, counts, 2 * stratum_count).reshape(2, -1)
    return seen[seen.any(axis=1)]


def shift_from_weighting(seen: Floats, weights: Floats) -> float:
    """The largest total variation distance between a class's labelled and weighted distributions over the strata.

    Without labels on the dropped rows, no metric of all rows is known. This bounds the bias of a rate within a class.
    """
    own, weighted = (each / each.sum(axis=1, keepdims=True) for each in (seen, seen * weights))
    return float(np.abs(own - weighted).sum(axis=1).max() / 2)


def shift_from_unlabelled_strata(seen: Floats, weights: Floats, rows: Floats) -> float:
    """The share of the smaller class that would lie in the strata without a label, if all their rows were of it."""
    unknown = rows[weights == 0].sum()
    return float(unknown / (unknown + (seen @ weights).min()))
