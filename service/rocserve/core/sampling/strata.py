"""Strata within which rows were labelled at about one rate, so that each label can stand for N / n rows.

Weighting by those strata is the correction for verification bias of Begg and Greenes (1983). The strata depend on
which rows have labels, and never on what the labels are. Every function returns a stratum for each cell of a table.
"""

from collections import deque
from collections.abc import Sequence

import numpy as np

from rocserve.core.arrays import TINY, Bools, Floats, Ints, combined, renumber, sums_by_code
from rocserve.core.sampling.covariates import CovariateTable

# These constants are tuned here, and measured by the study `labels`. A split must gain this much binomial deviance.
_DEVIANCE_OF_SCORES = 20.0
_DEVIANCE_OF_CATEGORIES = 12.0  # Plus the number of categories.
# The longest of n gaps between random labels passes this limit with a probability of exp(-8).
_LOG_ODDS_OF_GAP = 8.0
_MOST_STRATA = 200
_FEWEST_IN_A_RANGE = 20
_MOST_WEIGHTS = 100


def by_labelling_rate(
    table: CovariateTable, scores: Sequence[Ints], categories: Sequence[Ints | Bools], design_effect: float = 1.0
) -> Ints:
    """The leaves of a tree that splits wherever the labelled share changes significantly."""
    columns = [*((levels, True) for levels in scores), *((codes, False) for codes in categories)]
    strata = np.zeros(table.rows.size, np.intp)
    waiting, count = deque([np.arange(strata.size)]), 1
    while waiting and count < _MOST_STRATA:
        cells, best, is_below = waiting.popleft(), 0.0, None
        rows, labelled = table.rows[cells] / design_effect, table.labelled[cells] / design_effect
        if not labelled.any():
            continue
        for column, is_ordered in columns:
            levels = column[cells].astype(np.intp)
            excess, below = _best_split(sums_by_code(levels, rows, 0), sums_by_code(levels, labelled, 0), is_ordered)
            if excess > best:
                best, is_below = excess, np.isin(levels, below, kind="table")
        if is_below is not None:
            strata[cells[is_below]], count = count, count + 1
            waiting += cells[is_below], cells[~is_below]
    return strata


def _best_split(rows: Floats, labelled: Floats, is_ordered: bool) -> tuple[float, Ints]:
    """By how much the best split of a column's levels passes its limit, and the levels on one side of it."""
    levels = np.flatnonzero(rows)
    if levels.size < 2:
        return 0.0, levels
    if not is_ordered:
        levels = levels[np.argsort(labelled[levels] / rows[levels], kind="stable")]
    below, seen = rows[levels].cumsum(), labelled[levels].cumsum()
    total, labels = below[-1], seen[-1]
    sides = _log_likelihood(seen[:-1], below[:-1]) + _log_likelihood(labels - seen[:-1], total - below[:-1])
    deviance = 2 * (sides - _log_likelihood(seen[-1:], below[-1:]))
    excess = deviance.max() - (_DEVIANCE_OF_SCORES if is_ordered else _DEVIANCE_OF_CATEGORIES + levels.size)
    if excess > 0 or not is_ordered or labels >= total:
        return float(excess), levels[: deviance.argmax() + 1]
    # No single split finds a gap in the middle of the scores, so the longest one is tested by itself.
    stops = np.flatnonzero(labelled[levels])
    gaps = below[stops[1:] - 1] - below[stops[:-1]]
    if not gaps.size:
        return 0.0, levels
    surprise = -gaps.max() * np.log1p(-labels / total) - np.log(max(labels, 1))
    return float(surprise - _LOG_ODDS_OF_GAP), levels[: stops[gaps.argmax()] + 1]


def _log_likelihood(labelled: Floats, rows: Floats) -> Floats:
    others = np.maximum(rows - labelled, 0)
    return labelled * np.log(labelled / rows + TINY) + others * np.log(others / rows + TINY)  # type: ignore[no-any-return]


def by_category(table: CovariateTable, strata: Ints, codes: Ints | Bools, fewest: int) -> Ints:
    """The strata split by a category, with parts collapsed where they have and expect under `fewest` labels.

    A stratum's small parts are pooled. If that pool is small too, it joins the part with the most labels.
    """
    parts = combined([strata, codes])
    rows, labelled = table.totals(parts)
    parent = np.empty(rows.size, np.intp)
    parent[parts] = strata
    all_rows, all_labelled = table.totals(strata)
    rate = (all_labelled / np.maximum(all_rows, 1))[parent]

    def is_small(rows: Floats, labelled: Floats) -> Bools:
        return (labelled == 0) | (np.maximum(labelled, rows * rate) < fewest)  # type: ignore[no-any-return]

    small = is_small(rows, labelled)
    is_pool_small = is_small(*(sums_by_code(parent, each * small, 0)[parent] for each in (rows, labelled)))
    order, largest = np.lexsort((labelled, ~small)), np.empty(all_rows.size, np.intp)
    largest[parent[order]] = order
    collapsed = np.where(is_pool_small, largest[parent], rows.size + parent)
    return renumber(np.where(small, collapsed, np.arange(rows.size))[parts])[1]


def by_score(table: CovariateTable, strata: Ints, levels: Ints) -> Ints:
    """The strata cut into ranges of a score, each with about max(20, sqrt(n)) of all n labels. Ties stay together.

    This removes the bias from a labelling rate that changes too gradually for a significant split.
    """
    steps = combined([strata, levels])
    labelled, in_stratum = table.totals(steps)[1], table.totals(strata)[1]
    parent = np.empty(labelled.size, np.intp)
    parent[steps] = strata
    before = labelled.cumsum() - labelled - (in_stratum.cumsum() - in_stratum)[parent]
    ranges = in_stratum // max(_FEWEST_IN_A_RANGE, int(in_stratum.sum() ** 0.5))
    of_step = (before * ranges[parent] // np.maximum(in_stratum, 1)[parent]).astype(np.intp)
    # The rows above a stratum's last label belong to that label's range.
    last = np.zeros(in_stratum.size, np.intp)
    np.maximum.at(last, parent, of_step * (labelled > 0))
    return combined([parent, np.minimum(of_step, last[parent])])[steps]


def weights_of(table: CovariateTable, strata: Ints) -> Floats:
    """The observations per label in each stratum, and 0 where there is no label."""
    rows, labelled = table.totals(strata)
    return rows / np.maximum(labelled, 1) * (labelled > 0)


def largest_unlabelled_part(table: CovariateTable, strata: Ints, codes: Ints, rows_worth: float) -> float:
    """The most rows that share a stratum and a code with no labelled row, up to the weight of `rows_worth` labels."""
    parts = combined([strata, codes])
    rows, labelled = table.totals(parts)
    return float(np.minimum((rows * (labelled == 0))[parts], rows_worth * weights_of(table, strata)[strata]).max())


def are_stratum_weights(weights: Floats, labels: Ints | Bools) -> bool:
    """Whether weights take a few values, one of which rows with different labels share.

    Weights from sampling by label never do. `labels` may have a column for each label of a multilabel problem.
    """
    if np.unique(weights[:: max(weights.size // 1_000, 1)]).size > _MOST_WEIGHTS:
        return False
    distinct = np.unique(weights)
    if distinct.size > _MOST_WEIGHTS:
        return False
    codes, any_row = distinct.searchsorted(weights), np.empty(distinct.size, np.intp)
    any_row[codes] = np.arange(codes.size)
    return bool((labels != labels[any_row][codes]).any())
