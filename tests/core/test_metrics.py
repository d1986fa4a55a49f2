from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, binomtest
from sklearn import metrics as sklearn

from tests import exact
from tests.answers import answer, close_to, codes, scored_rows

OPTIONS = {"beta": 2, "cost_fp": 3, "cost_fn": 7}
TABLE = {"labels": [1, 0, 1, 0], "predictions": [1, 1, 0, 0]}


@given(st.lists(st.sampled_from([0, 0, 1, 2, 17, 10**6, 10**15]), min_size=4, max_size=4).filter(any))
def test_every_metric_of_a_table_is_exact_or_null_with_a_reason(counts):
    found = answer("threshold", **TABLE, counts=counts, **OPTIONS)
    explained = {warning["pointer"] for warning in found["warnings"] if warning["code"] == "undefined"}
    expected = exact.metrics(*map(Fraction, counts), **OPTIONS)
    for name, estimate in found["metrics"].items():
        if expected[name] is None:
            assert set(estimate.values()) == {None}
            assert f"/metrics/{name}" in explained
        else:
            assert estimate["value"] == close_to(expected[name]), name
            assert estimate["low"] <= estimate["value"] <= estimate["high"], name


@given(exact.binary_rows(), st.integers(-5, 7).map(lambda threshold: threshold / 4))
def test_the_counts_at_a_threshold_and_in_a_sweep(rows, threshold):
    found = answer("threshold", **rows, threshold=threshold, threshold_sweep=[0.6, threshold])
    counts = exact.confusion(rows, threshold)
    assert found["confusion"] == close_to({name: float(count) for name, count in counts.items()})
    expected = {"thresholds": threshold, **counts, **exact.metrics(**counts)}
    for name, values in found["threshold_sweep"].items():
        assert values[1] == close_to(expected[name]), name


def test_agrees_with_scikit_learn():
    rows, weights = scored_rows(5), np.random.default_rng(6).exponential(size=400)
    found = answer("threshold", **rows, weights=weights, beta=2)["metrics"]
    theirs = {"y_true": rows["labels"], "y_pred": rows["scores"] >= 0.5, "sample_weight": weights}
    likelihood_ratios = sklearn.class_likelihood_ratios(**theirs)
    expected = {
        "accuracy": sklearn.accuracy_score(**theirs),
        "balanced_accuracy": sklearn.balanced_accuracy_score(**theirs),
        "precision": sklearn.precision_score(**theirs),
        "recall": sklearn.recall_score(**theirs),
        "f1": sklearn.f1_score(**theirs),
        "f_beta": sklearn.fbeta_score(**theirs, beta=2),
        "mcc": sklearn.matthews_corrcoef(**theirs),
        "kappa": sklearn.cohen_kappa_score(theirs["y_true"], theirs["y_pred"], sample_weight=weights),
        "positive_likelihood_ratio": likelihood_ratios[0],
        "negative_likelihood_ratio": likelihood_ratios[1],
    }
    assert {name: found[name]["value"] for name in expected} == close_to(expected)


@pytest.mark.parametrize("confidence", [0.8, 0.95, 0.999])
@pytest.mark.parametrize(("tp", "fp", "fn"), [(0, 3, 10), (10, 0, 0), (37, 12, 5), (1, 99, 2), (3, 4, 1), (4, 2, 400)])
def test_a_proportion_has_wilsons_interval_and_an_exact_limit_for_few_events(tp, fp, fn, confidence):
    found = answer("threshold", **TABLE, counts=[tp, fp, fn, 50], confidence=confidence)["metrics"]

    def limits(hits, rows):
        low, high = (
            binomtest(hits, rows).proportion_ci(confidence, "exact" if 1 <= events <= 3 else "wilson")[side]
            for side, events in enumerate([hits, rows - hits])
        )
        return np.array([low, high])

    jaccard = limits(tp, tp + fp + fn)
    expected = {"recall": limits(tp, tp + fn), "precision": limits(tp, tp + fp), "f1": 2 * jaccard / (1 + jaccard)}
    for name, interval in expected.items():
        assert [found[name]["low"], found[name]["high"]] == close_to(interval.tolist()), name


@pytest.mark.parametrize("expected_events", [0.05, 0.11, 0.17, 0.5, 0.54, 1.0, 1.02])
def test_the_fpr_is_covered_where_hardly_a_false_positive_is_expected(expected_events):
    """The coverage is summed exactly. Wilson's interval alone has 84% at 0.17."""
    truth, events = expected_events / 1000, np.arange(9)
    found = [answer("threshold", **TABLE, counts=[40, fp, 10, 1000 - fp])["metrics"]["fpr"] for fp in events]
    assert binom.pmf(events, 1000, truth) @ [each["low"] <= truth <= each["high"] for each in found] > 0.97


def test_precision_under_sampled_negatives_knows_what_one_more_would_do():
    precision = answer("threshold", **TABLE, counts=[30, 0, 20, 500], weights=[1, 100, 1, 100])["metrics"]["precision"]
    assert precision["value"] == 1
    assert precision["low"] < 30 / (30 + 100)


@pytest.mark.parametrize("weight", [1e-200, 1e200])
def test_extreme_weights_overflow_nothing(weight):
    found = answer("threshold", **TABLE, counts=[90, 10, 10, 90], weights=[weight, 2 * weight] * 2)
    assert found["metrics"]["mcc"]["value"] == close_to(exact.metrics(*map(Fraction, (90, 20, 10, 180)))["mcc"])
    assert codes(found) == set()
