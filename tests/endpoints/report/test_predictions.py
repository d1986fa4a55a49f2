"""A report on predicted labels: abstention, sets, confused classes and examples."""

import numpy as np

import rocserve
from tests.answers import answer, class_rows, saved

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
