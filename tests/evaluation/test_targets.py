"""A gate on absolute targets."""

import numpy as np
import pytest

from tests.answers import answer, class_rows, refusal, scored_rows

TABLE = {"labels": [1, 1, 0, 0], "scores": [1, 0, 1, 0], "counts": [400, 100, 500, 4500]}
ROWS = scored_rows(1, 2_000)


def test_each_target_is_judged_on_its_better_side():
    found = answer("threshold", **TABLE, targets={"recall": 0.7, "fpr": 0.05, "precision": 0.44, "fnr": 0.3})
    assert found["targets"] == {"recall": "met", "fpr": "missed", "precision": "inconclusive", "fnr": "met"}


@pytest.mark.parametrize(
    ("name", "metric", "rows"),
    [("roc", "auc", ROWS), ("pr", "average_precision", ROWS), ("roc", "auc", class_rows(2))],
    ids=["auc", "average precision", "classes"],
)
def test_the_outcome_turns_at_the_ends_of_the_interval(name, metric, rows):
    estimate = answer(name, **rows)[metric]
    targets = estimate["low"], estimate["low"] + 1e-9, estimate["high"], estimate["high"] + 1e-9
    outcomes = [answer(name, **rows, targets={metric: target})["targets"][metric] for target in targets]
    assert outcomes == ["met", "inconclusive", "inconclusive", "missed"]


def test_with_groups_the_area_within_them_is_judged():
    users = np.arange(2_000) // 20
    keenness = np.random.default_rng(3).normal(0, 3, 100)[users]
    rows = {"labels": keenness + np.random.default_rng(4).logistic(size=2_000) > 0, "scores": keenness}
    assert answer("roc", **rows, targets={"auc": 0.8})["targets"] == {"auc": "met"}
    assert answer("roc", **rows, groups=users, targets={"auc": 0.8})["targets"] == {"auc": "missed"}


def with_weak_segment(rows):
    scores = np.where(np.arange(2_000) < rows, np.random.default_rng(5).random(2_000), ROWS["scores"])
    return {"labels": ROWS["labels"], "segments": {"new": np.arange(2_000) < rows}}, scores


def test_a_segment_that_surely_misses_fails_the_whole():
    rows, scores = with_weak_segment(200)
    found = answer("roc", **rows, scores=scores, targets={"auc": 0.7})
    assert [each["targets"]["auc"] for each in (found, *found["segments"])] == ["missed", "met", "missed"]
    assert answer("roc", **rows, scores=scores, targets={"auc": 0.7}, gate_segments=False)["targets"]["auc"] == "met"


def test_a_segment_too_small_to_tell_does_not():
    rows, scores = with_weak_segment(8)
    found = answer("roc", **rows, scores=scores, targets={"auc": 0.7})
    assert [each["targets"]["auc"] for each in (found, *found["segments"])] == ["met", "met", "inconclusive"]


def compare(target, new=ROWS["scores"], **fields):
    old = np.random.default_rng(6).random(2_000)
    models = [{"name": "old", "scores": old}, {"name": "new", "scores": new}]
    return answer("compare", **{"labels": ROWS["labels"]} | fields, models=models, baseline="old", targets=target)


@pytest.mark.parametrize(("target", "verdict"), [(0.7, "better"), (0.8, "inconclusive"), (0.9, "worse")])
def test_targets_bind_all_but_the_baseline_and_cap_the_verdict(target, verdict):
    found = compare({"auc": target})
    assert (found["verdict"], found["blocking"]) == (verdict, ["/models/1/targets/auc"] * (verdict != "better"))
    assert "targets" not in found["models"][0]
    assert found["models"][1]["targets"] == found["targets"]


def test_a_comparison_names_the_segment_that_misses():
    rows, scores = with_weak_segment(200)
    found = compare({"auc": 0.7, "brier": 0.5}, scores, **rows)
    assert (found["verdict"], found["blocking"]) == ("worse", ["/segments/1/models/1/targets/auc"])
    assert found["models"][1]["brier"]["high"] < 0.5


@pytest.mark.parametrize(
    ("name", "targets", "words"),
    [
        ("roc", {"fpr": 0.01}, "/metrics/threshold"),
        ("roc", {"auc": 80}, "0.8 for 80%"),
        ("roc", {"partial_auc_standardized": 0.8}, "fpr_range"),
        ("threshold", {"flagged_rate": 0.1}, "can have a target"),
    ],
)
def test_a_target_that_cannot_be_judged_is_refused(name, targets, words):
    status, pointer, message = refusal(name, **TABLE, targets=targets)
    assert (status, pointer, words in message) == (422, f"/targets/{next(iter(targets))}", True)
