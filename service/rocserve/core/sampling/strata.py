"""Strata within which rows were labelled at about one rate, so that each label can stand for N / n rows.

Weighting by those strata is the correction for verification bias of Begg and Greenes (1983). The strata depend on
which rows have labels, and never on what the labels are. Every function returns a stratum for each cell of a table.
"""

from collections import deque
from itertools import pairwise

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
_FEWEST_PER_PREDICTION = 5
# A predicted class with this share of the rows must have a label, however few labels there are.
_LARGE_CLASS = 0.1


def by_selection(table: CovariateTable) -> Ints:
    """The strata by labelling rate, by the caller's strata and by predicted class."""
    strata = by_labelling_rate(table)
    splits = [(codes, 1, 0.0) for codes in table.levels("stratum")]
    splits += [(codes.astype(np.intp), _FEWEST_PER_PREDICTION, _LARGE_CLASS) for codes in table.predictions]
    for codes, fewest, least_share in splits:
        rows, labelled = table.totals(codes)
        # A large category without any label stays apart, since no other rows can stand for it.
        is_apart = ((labelled == 0) & (rows >= least_share * rows.sum()))[codes]
        if is_apart.any():
            strata = renumber(np.where(is_apart, strata.max() + 1 + codes, strata))[1]
        strata = _by_category(table, strata, codes, fewest)
    return strata


def by_labelling_rate(table: CovariateTable, design_effect: float = 1.0) -> Ints:
    """The leaves of a tree that splits wherever the labelled share changes significantly."""
    categories = [*table.levels("stratum"), *table.predictions]
    if len(table.predictions) > 1:  # Rows may have been picked because the models disagree.
        categories.append(np.logical_or.reduce([first != second for first, second in pairwise(table.predictions)]))
    columns = [*((levels, True) for levels in table.levels("score")), *((codes, False) for codes in categories)]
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


def _by_category(table: CovariateTable, strata: Ints, codes: Ints | Bools, fewest: int) -> Ints:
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
