"""The sampling design of the kept rows: their weights, counts and clusters."""

import math
from dataclasses import replace

import numpy as np

from rocserve.core.arrays import Bools, Floats, Ints
from rocserve.core.counting.sample import Sample, StratifiedDesign
from rocserve.dataset.rows import RowFilter
from rocserve.errors import invalid
from rocserve.schemas.cells import LARGEST_EXACT
from rocserve.schemas.requests import Request

# Any wider, and the square of a light weight would underflow.
_WIDEST_WEIGHTS = 1e100
_MOST_STRATUM_WEIGHTS = 100


def sample_of(request: Request, row_filter: RowFilter, rows: int) -> Sample:
    if request.counts is not None and _exact_total(request.counts) > LARGEST_EXACT:
        raise invalid(("counts",), "The counts add up to more than 2^53. Send fewer, or use `weights`.")
    counts = None if request.counts is None else row_filter.of(request.counts)
    clusters = None if request.clusters is None else row_filter.ids(request.clusters)
    sample = Sample(rows if row_filter.kept is None else row_filter.kept.size, counts=counts, clusters=clusters)
    if request.weights is None:
        return sample
    weights = row_filter.of(request.weights)
    lightest, heaviest = float(weights.min()), float(weights.max())
    if lightest * _WIDEST_WEIGHTS < heaviest:
        message = "This weight is less than 1e-100 of the largest. Set it to 0, or narrow the range of the weights."
        raise invalid(("weights", *row_filter.first(weights == lightest)), message)
    sample = sample.weighted(weights)
    # Half the largest float, so that the sum cannot overflow in any order.
    if not math.isfinite(2 * sample.unit * float(sample.filled(sample.mass).sum())):
        raise invalid(("weights",), "The weights add up to more than a number can hold. Divide them all by a constant.")
    return sample


def _exact_total(counts: Floats) -> float:
    total = float(counts.sum())
    return int(counts.astype(np.int64).sum()) if LARGEST_EXACT / 2 < total < LARGEST_EXACT * 2 else total


def with_design(sample: Sample, labels: Ints | Bools) -> Sample:
    """The sample, marked as stratified if its weights take a few values, one of which rows of different labels share.

    Weights from sampling by label never do. `labels` may have a column for each label of a multilabel problem.
    """
    weights = sample.weights
    if weights is None or np.unique(weights[:: max(weights.size // 1_000, 1)]).size > _MOST_STRATUM_WEIGHTS:
        return sample
    if (distinct := np.unique(weights)).size > _MOST_STRATUM_WEIGHTS:
        return sample
    codes, any_row = distinct.searchsorted(weights), np.empty(distinct.size, np.intp)
    any_row[codes] = np.arange(codes.size)
    return replace(sample, design=StratifiedDesign()) if (labels != labels[any_row][codes]).any() else sample
