"""`examples`: the misclassified rows behind the metrics."""

import numpy as np
import pytest

import rocserve
from tests.answers import answer, class_rows, refusal


def listed(**fields):
    return answer("threshold", **fields)["examples"]


def test_binary_errors_go_by_distance_from_the_threshold_and_keep_their_rows_as_sent():
    rows = {"labels": ["no", None, "yes", "no", "yes", "no"], "scores": [0.75, 0.1, 0.25, 1.0, 0.9, 0.5]}
    found = listed(**rows, positive_label="yes", drop_missing=True, examples=3, ids=[10, 11, 12, 13, 14, 15])
    assert found == [
        {"row": 3, "id": "13", "label": "no", "score": 1.0},
        {"row": 0, "id": "10", "label": "no", "score": 0.75},
        {"row": 2, "id": "12", "label": "yes", "score": 0.25},
    ]


def test_binary_predictions_are_listed_as_sent():
    assert listed(labels=[True, False], predictions=[1, 1], examples=5) == [
        {"row": 1, "label": "false", "prediction": "1"}
    ]


@pytest.mark.parametrize("most", [1, 17, 1000])
def test_multiclass_errors_are_the_most_confident_and_ties_go_by_row(most):
    rows = class_rows(0)
    scores = rows["score_matrix"].round(1)
    wrong = sorted(np.flatnonzero(scores.argmax(axis=1) != rows["labels"]), key=lambda row: -scores[row].max())
    assert listed(labels=rows["labels"], score_matrix=scores, examples=most) == [
        {
            "row": row,
            "label": str(rows["labels"][row]),
            "prediction": str(scores[row].argmax()),
            "confidence": scores[row].max(),
        }
        for row in wrong[:most]
    ]


def test_abstentions_come_last():
    found = listed(
        labels=list("abc"), predictions=[None, "a", "c"], confidences=[None, 0.1, 0.2], abstain=[None], examples=5
    )
    assert [(each["row"], each["prediction"], each["confidence"]) for each in found] == [(1, "a", 0.1), (0, None, None)]


def test_a_set_is_wrong_unless_exact_but_a_top_k_list_only_if_it_misses():
    said = [["a", "b"], ["a"], ["c", "b"]]
    assert [
        each["row"] for each in listed(label_sets=[["a"], ["b"], ["b", "c"]], prediction_sets=said, examples=5)
    ] == [0, 1]
    assert listed(labels=list("abc"), prediction_sets=said, examples=5) == [
        {"row": 1, "label": "b", "prediction_set": ["a"]}
    ]


def test_multilabel_scores_go_by_their_worst_wrong_cell():
    found = listed(label_matrix=[[1, 1], [1, 0], [0, 0]], score_matrix=[[1, 0.4], [0.1, 0.2], [0, 0]], examples=5)
    assert found == [
        {"row": 1, "label_set": ["0"], "prediction_set": []},
        {"row": 0, "label_set": ["0", "1"], "prediction_set": ["0"]},
    ]


def test_examples_change_no_metric_and_only_the_top_level_has_them():
    rows = class_rows(0) | {"segments": {"half": np.arange(300) % 2}}
    found = answer("threshold", **rows, examples=3)
    assert len(found.pop("examples")) == 3
    assert found == answer("threshold", **rows)


def test_the_summary_lists_them_by_id():
    text = str(rocserve.threshold(b"id,label,said\nq1,a,a\nq2,b,c\nq3,c,c\n", predictions="said", ids="id", examples=5))
    assert ["q2", "b", "c"] in [line.split()[-3:] for line in text.splitlines()]


def test_ids_need_examples():
    assert refusal("threshold", labels=[0, 1], scores=[0.1, 0.9], ids=["a", "b"])[:2] == (422, "/ids")
