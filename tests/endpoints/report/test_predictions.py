"""A report on predicted labels: abstention, sets, confused classes and examples."""

import numpy as np
import pytest

import rocserve
from tests.answers import answer, class_rows, refusal, saved

ROUTER = {
    "labels": list("abcdab"),
    "counts": [50, 50, 40, 30, 20, 10],
    "predictions": [*"abcdd", None],
    "confidences": [0.9, 0.9, 0.8, 0.8, 0.3, None],
    "abstain": [None],
}


def messages(response):
    return {each["code"]: each["message"] for each in response["findings"]}


def test_a_router():
    found = answer("report", **ROUTER, examples=1)
    assert "answers 95.0% (91.0% to 97.3%) of the rows, and is right on 89.5%" in messages(found)["coverage"]
    assert "take `a` for `d`: 28.6% of that class, and 100.0% of all wrong answers" in messages(found)["confused_pair"]
    assert found["examples"] == [{"row": 4, "label": "a", "prediction": "d", "confidence": 0.3}]
    tuned = rocserve.report(**ROUTER, min_accuracy=0.95)
    assert messages(tuned)["coverage"].startswith("From a confidence of 0.8, chosen for an accuracy of 95%")
    assert b"Accuracy against coverage" in saved(tuned, "html")
    assert "constraints_unmet" in messages(answer("report", **ROUTER, min_accuracy=0.999, assured=True))


def test_two_classes_that_abstain_get_no_binary_section():
    found = answer("report", labels=[0, 1, 1], predictions=[0, 1, None], confidences=[0.9, 0.8, None], abstain=[None])
    assert (found["task"], found["data"]["rows"], "roc" in found) == ("multiclass", 3, False)


RULE = {"name": "rule", "predictions": [1, 0, 0, 0]}
SCORED = {"name": "scored", "scores": [0.9, 0.1, 0.4, 0.2]}
SHOPS = {"labels": [1, 0, 1, 0], "segments": {"shop": list("aabb")}}
GUESSES = [{"name": "old", "predictions": ROUTER["labels"]}, {"name": "new", "score_matrix": np.eye(4)[[0, 1, 2] * 2]}]


@pytest.mark.parametrize(
    ("name", "fields", "pointer"),
    [
        ("slices", SHOPS | {"models": [SCORED, RULE], "thresholds": [0.3, 0.5]}, "/thresholds/1"),
        ("report", SHOPS | {"models": [RULE, SCORED], "thresholds": [0.5, 0.3]}, "/thresholds/0"),
        ("report", SHOPS | {"models": [SCORED | {"name": "old"}, SCORED], "thresholds": [None, 0.3]}, "/thresholds/0"),
        ("report", SHOPS | {"models": [RULE, SCORED], "decide_on": ["auc"], "times": ["2026-03-01"] * 4}, "/decide_on"),
        (
            "report",
            {"labels": ROUTER["labels"], "classes": list("abcd"), "models": GUESSES, "min_accuracy": 0.9},
            "/min_accuracy",
        ),
    ],
)
def test_a_comparison_does_not_go_without_its_decision_rule(name, fields, pointer):
    assert refusal(name, **fields)[:2] == (422, pointer)


def test_the_direction_of_the_baseline_leaves_the_predictions_their_section():
    found = answer("report", **SHOPS, models=[SCORED, RULE], direction="lower", threshold=0.3)
    assert found["threshold"]["confusion"] == {"tp": 1, "fp": 0, "fn": 1, "tn": 2}


def test_two_taggers():
    sets = {"old": [["a"], ["b"], ["c"], []], "new": [["a", "b"], ["b"], ["a"], ["c"]]}
    result = rocserve.report(
        label_sets=[["a", "b"], ["b"], ["c"], ["c"]], prediction_sets=sets, examples=3, ids=list("wxyz")
    )
    assert "`new` fixes 50.0%" in messages(result)["fixed_and_broken"]
    assert "`new` gets every label right on 75.0%" in messages(result)["exact_match"]
    assert b"new gets these wrong, and old right" in saved(result, "html")


def test_top_k_lists():
    rows = class_rows(0)
    lists = np.argsort(-rows["score_matrix"])[:, :2]
    hits = (lists == rows["labels"][:, None]).any(axis=1).mean()
    assert (
        f"true label on {hits:.1%}"
        in messages(answer("report", labels=rows["labels"], prediction_sets=lists))["hit_rate"]
    )


def test_label_sets_beside_scores_give_the_report_of_a_label_matrix():
    rows = class_rows(0, multilabel=True)
    sets = [np.flatnonzero(row).tolist() for row in rows["label_matrix"]]
    assert answer("report", label_sets=sets, score_matrix=rows["score_matrix"]) == answer("report", **rows)


@pytest.mark.parametrize("more", [{}, {"examples": 1}])
def test_a_target_at_the_default_threshold_binds_every_challenger(more):
    models = {"old": [0.8, 0.2, 0.2], "timid": [0.8, 0.4, 0.1], "new": [0.8, 0.6, 0.1]}
    rows = {"labels": [1, 1, 0], "counts": [500, 500, 1000], "models": models, "baseline": "old", "decide_on": ["auc"]}
    found = answer("report", **rows, targets={"recall": 0.9}, **more)
    assert found["targets"] == {"recall": "missed"}
    assert (found["compare"]["verdict"], found["compare"]["blocking"]) == ("worse", ["/models/1/targets/recall"])


def test_a_baseline_without_probabilities_leaves_such_a_target_to_the_threshold_section():
    rows = {"labels": [1, 1, 0], "counts": [500, 500, 1000], "models": {"old": [3, -2, -2], "new": [0.8, 0.6, 0.1]}}
    assert answer("report", **rows, targets={"recall": 0.9})["targets"] == {"recall": "met"}


def test_the_monitor_watches_the_deciding_metrics_that_one_model_has():
    rows = {"labels": [1, 0] * 2, "predictions": {"old": [1, 1, 0, 0], "new": [1, 0, 1, 0]}}
    rule = {"decide_on": ["recall", "broken"], "margins": {"recall": 0.03, "broken": 0.1}}
    found = answer("report", **rows, **rule, times=["2026-03-01"] * 2 + ["2026-03-02"] * 2)
    assert (found["compare"]["decided_on"], found["monitor"]["margins"]) == (rule["margins"], {"recall": 0.03})
