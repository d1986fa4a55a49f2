"""The uncertainty of a chosen threshold. `make study` measures how often its intervals cover."""

import numpy as np
import pytest
from sklearn.metrics import precision_recall_curve
from statsmodels.stats.proportion import proportion_confint

from tests.answers import answer, class_rows, close_to, codes, scored_rows
from tests.core.test_bootstrap import DESIGNS, ROWS, resampled_weights

RULES = [
    {"optimize": "f1"},
    {"optimize": "mcc", "min_recall": 0.8},
    {"optimize": "cost", "cost_fn": 4},
    {"optimize": "youden", "prevalence": 0.05},
    {"max_fpr": 0.1},
    {"min_precision": 0.6},
    {"max_flagged": 90},
]


def uncertainty(found):
    return {name: found[name] for name in ("metrics", "threshold_interval")}


@pytest.mark.parametrize("rule", RULES, ids=str)
def test_the_choice_only_widens_an_interval(rule):
    chosen = answer("threshold", **ROWS, **rule)
    kept = {name: rule[name] for name in rule.keys() & {"cost_fn", "prevalence"}}
    given = answer("threshold", **ROWS, **kept, threshold=chosen["threshold"])
    assert chosen["threshold_interval"]["low"] < chosen["threshold"] < chosen["threshold_interval"]["high"]
    for name, estimate in chosen["metrics"].items():
        fixed = given["metrics"][name]
        assert estimate["value"] == fixed["value"]
        assert estimate["low"] - 1e-12 <= fixed["low"] <= fixed["high"] <= estimate["high"] + 1e-12
        assert estimate["low"] <= estimate["expected"] <= estimate["high"]
        assert "expected" not in fixed


@pytest.mark.parametrize("rule", RULES, ids=str)
def test_neither_the_order_of_rows_nor_merging_them_matters(rule):
    rows, counts = scored_rows(2, decimals=2), np.arange(400) % 3 + 1
    order = np.random.default_rng(0).permutation(counts.sum())
    repeated = {name: column.repeat(counts)[order] for name, column in rows.items()}
    merged = answer("threshold", **rows, counts=counts, **rule)
    assert uncertainty(answer("threshold", **repeated, **rule)) == close_to(uncertainty(merged), 1e-8)


@pytest.mark.parametrize("rule", RULES, ids=str)
def test_a_segment_of_all_rows_has_their_intervals(rule):
    found = answer("threshold", **ROWS, **rule, segments={"shop": np.zeros(3_000, int)})
    assert uncertainty(found["segments"][0]) == close_to(uncertainty(found), 1e-8)


def test_a_threshold_that_is_beyond_doubt_adds_nothing():
    rows = {"labels": [1, 1, 0, 0], "scores": [0.9, 0.1, 0.9, 0.1], "counts": [800, 200, 100, 900]}
    recall = answer("threshold", **rows, optimize="f1")["metrics"]["recall"]
    assert [recall["low"], recall["high"]] == close_to(list(proportion_confint(800, 1000, method="wilson")))
    assert recall["expected"] == 0.8


def test_an_interval_reaches_across_a_tie_that_the_population_may_flag():
    rows = {"labels": [1, 1, 1, 0, 0], "scores": [3, 2, 1, 2, 1], "counts": [300, 500, 200, 52, 948]}
    found = answer("threshold", **rows, max_fpr=0.05)
    assert (found["threshold"], found["metrics"]["recall"]["value"]) == (3, 0.3)
    assert found["metrics"]["recall"]["high"] > 0.82
    assert found["threshold_interval"]["low"] < 2


def test_the_threshold_interval_at_a_false_positive_rate_is_that_of_a_quantile():
    rows = scored_rows(3, 2_000)
    ends = answer("threshold", **rows, max_fpr=0.2)["threshold_interval"].values()
    negatives = rows["scores"][rows["labels"] == 0]
    rates, reach = [np.mean(negatives >= end) for end in ends], 1.96 * 0.4 / negatives.size**0.5
    assert rates == pytest.approx([0.2 + reach, 0.2 - reach], abs=0.005)


def test_the_threshold_interval_grows_with_the_confidence():
    found = (answer("threshold", **ROWS, optimize="f1", confidence=level) for level in (0.5, 0.95, 0.999))
    first, second, third = (each["threshold_interval"]["high"] - each["threshold_interval"]["low"] for each in found)
    assert first < second < third


@pytest.mark.parametrize(
    ("rule", "is_beyond"),
    [
        ({"max_fpr": 0.001}, True),
        ({"max_fpr": 0.01}, False),
        ({"min_recall": 0.97}, True),
        ({"min_recall": 0.95}, False),
        ({"max_flagged": 4}, True),
        ({"optimize": "f1"}, False),
    ],
    ids=str,
)
def test_a_bound_on_under_five_rows_is_beyond_resolution(rule, is_beyond):
    rows = {"labels": np.arange(600) < 100, "scores": np.random.default_rng(0).random(600) + (np.arange(600) < 100) / 2}
    assert ("beyond_resolution" in codes(answer("threshold", **rows, **rule))) == is_beyond


@pytest.mark.parametrize("average", ["macro", "micro", "weighted"])
def test_an_average_allows_for_the_choice_of_each_class(average):
    rows = class_rows(4, multilabel=True) | {"average": average}
    chosen = answer("threshold", **rows, optimize="f1")
    given = answer("threshold", **rows, thresholds=[each["threshold"] for each in chosen["classes"]])
    f1, fixed = chosen["metrics"]["f1"], given["metrics"]["f1"]
    assert f1["low"] < fixed["low"] < f1["expected"] < f1["value"] == fixed["value"]


@pytest.mark.parametrize("design", DESIGNS)
def test_a_difference_has_about_the_error_of_choosing_again_in_each_resample(design):
    rows = ROWS | DESIGNS[design]
    scores = rows.pop("scores")
    scores = scores, scores + np.random.default_rng(6).normal(0, 0.1, 3_000)

    def best_precision(scores, weights):
        precision, recall, _ = precision_recall_curve(rows["labels"], scores, sample_weight=weights)
        return precision[recall >= 0.7].max()

    gaps = [np.diff([best_precision(each, weights) for each in scores]) for weights in resampled_weights(rows, 200)]
    models = [{"name": name, "scores": each} for name, each in zip("ab", scores, strict=True)]
    (found,) = answer("compare", **rows, models=models, min_recall=0.7, max_points=0)["comparisons"]
    assert found["precision"]["standard_error"] == pytest.approx(np.std(gaps), rel=0.2)
