from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score, roc_curve

from tests import exact
from tests.answers import answer, close_to, scored_rows

RANGES = st.lists(st.sampled_from([0, 0.1, 0.25, 0.5, 0.8, 1]), min_size=2, max_size=2, unique=True).map(sorted)


def path_of(rows):
    return [(0, 0), *((point["fpr"], point["recall"]) for point in exact.operating_points(rows))]


@given(exact.binary_rows())
def test_the_area_is_the_share_of_pairs_in_order(rows):
    found = answer("roc", **rows)
    assert found["auc"]["value"] == close_to(exact.auc(rows))
    assert found["gini"] == close_to(2 * exact.auc(rows) - 1)
    assert found["tied_pairs"] == close_to(exact.share_of_pairs(rows, lambda high, low: high == low))


@given(exact.binary_rows())
def test_the_curve_has_every_operating_point(rows):
    curve, (fpr, tpr) = answer("roc", **rows)["curve"], zip(*path_of(rows), strict=True)
    assert curve["thresholds"] == [None, *sorted(set(rows["scores"]), reverse=True)]
    assert (curve["fpr"], curve["tpr"], curve["thinned"]) == (close_to(list(fpr)), close_to(list(tpr)), False)


@given(exact.binary_rows())
def test_ks_is_the_largest_gap_and_its_threshold_has_it(rows):
    ks = answer("roc", **rows)["ks"]
    gaps = {point["threshold"]: abs(point["youden"]) for point in exact.operating_points(rows)}
    assert ks["value"] == close_to(max(gaps.values()))
    assert ks["value"] == close_to(gaps[ks["threshold"]])


@given(exact.binary_rows())
def test_the_equal_error_rate_is_where_the_curve_crosses_the_other_diagonal(rows):
    (x0, y0), (x1, y1) = next(pair for pair in pairwise(path_of(rows)) if sum(pair[1]) >= 1)
    crossing = x0 + (x1 - x0) * (1 - x0 - y0) / (x1 + y1 - x0 - y0)
    assert answer("roc", **rows)["equal_error_rate"] == close_to(crossing)


@given(exact.binary_rows(), RANGES)
def test_partial_areas(rows, ends):
    path = path_of(rows)
    of_fpr, of_tpr = (answer("roc", **rows, **{axis: ends}) for axis in ("fpr_range", "tpr_range"))
    width, diagonal = ends[1] - ends[0], (ends[1] ** 2 - ends[0] ** 2) / 2
    for found, area, chance in (
        (of_fpr, exact.area_under(path, *ends), diagonal),
        (of_tpr, exact.area_under([(tpr, 1 - fpr) for fpr, tpr in path], *ends), width - diagonal),
    ):
        assert found["partial_auc"]["value"] == close_to(area)
        assert found["partial_auc_standardized"]["value"] == close_to((1 + (area - chance) / (width - chance)) / 2)


@pytest.mark.parametrize("decimals", [None, 2])
@pytest.mark.parametrize("weighted", [False, True])
def test_agrees_with_scikit_learn(decimals, weighted):
    rows = scored_rows(1, 30_000, 0.1, decimals=decimals)
    weights = np.random.default_rng(2).exponential(size=30_000) if weighted else None
    found = answer("roc", **rows, weights=weights, fpr_range=[0, 0.1], max_points=10**6)
    theirs = {"y_true": rows["labels"], "y_score": rows["scores"], "sample_weight": weights}
    assert found["auc"]["value"] == close_to(roc_auc_score(**theirs))
    assert found["partial_auc_standardized"]["value"] == close_to(roc_auc_score(**theirs, max_fpr=0.1))
    fpr, tpr, thresholds = roc_curve(**theirs, drop_intermediate=False)
    assert found["curve"]["thresholds"][1:] == thresholds[1:].tolist()
    np.testing.assert_allclose([found["curve"]["fpr"], found["curve"]["tpr"]], [fpr, tpr], atol=1e-12)


def test_ks_agrees_with_scipy():
    rows = scored_rows(3, decimals=2)
    statistic = ks_2samp(*(rows["scores"][rows["labels"] == label] for label in (0, 1))).statistic
    assert answer("roc", **rows)["ks"]["value"] == close_to(statistic)
