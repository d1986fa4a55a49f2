import numpy as np
import pytest
from sklearn import metrics as sklearn

from rocserve.endpoints.calibration.schema import BinaryCalibration
from tests.answers import answer, class_rows, close_to, codes, refusal

AVERAGES = ("macro", "weighted", "micro")
WEIGHTS = pytest.mark.parametrize(
    "weights", [None, np.random.default_rng(0).exponential(size=300)], ids=["plain", "weights"]
)


def truth_matrix(rows):
    return rows["label_matrix"] if "label_matrix" in rows else np.eye(4, dtype=int)[rows["labels"]]


@WEIGHTS
@pytest.mark.parametrize("average", AVERAGES)
@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("seed", range(2))
def test_areas_agree_with_scikit_learn(seed, multilabel, average, weights):
    rows = class_rows(seed, multilabel=multilabel)
    theirs = truth_matrix(rows), rows["score_matrix"]
    for name, figure, oracle in (
        ("roc", "auc", sklearn.roc_auc_score),
        ("pr", "average_precision", sklearn.average_precision_score),
    ):
        found = answer(name, **rows, average=average, weights=weights)
        assert found[figure]["value"] == close_to(oracle(*theirs, average=average, sample_weight=weights))
        of_classes = [each[figure]["value"] for each in found["classes"]]
        assert of_classes == close_to(oracle(*theirs, average=None, sample_weight=weights).tolist())


@pytest.mark.usefixtures("one_core_or_two")
@pytest.mark.parametrize("seed", range(3))
def test_one_against_one_is_hand_and_tills(seed):
    rows = class_rows(seed)
    expected = sklearn.roc_auc_score(rows["labels"], rows["score_matrix"], multi_class="ovo")
    one_hot = {"label_matrix": truth_matrix(rows), "score_matrix": rows["score_matrix"]}
    for each in (rows, one_hot):
        assert answer("roc", **each, average="one_vs_one")["auc"]["value"] == close_to(expected)


@WEIGHTS
@pytest.mark.parametrize("average", AVERAGES)
@pytest.mark.parametrize("multilabel", [False, True])
def test_precision_recall_and_f_scores_agree_with_scikit_learn(multilabel, average, weights):
    rows, thresholds = class_rows(3, multilabel=multilabel), [0.2, 0.3, 0.25, 0.4] if multilabel else None
    found = answer("threshold", **rows, thresholds=thresholds, average=average, weights=weights, beta=2)["metrics"]
    scores = rows["score_matrix"]
    theirs = (rows["label_matrix"], scores >= thresholds) if multilabel else (rows["labels"], scores.argmax(axis=1))
    expected = sklearn.precision_recall_fscore_support(*theirs, beta=2, average=average, sample_weight=weights)
    assert [found[name]["value"] for name in ("precision", "recall", "f_beta")] == close_to(list(expected[:3]))


@WEIGHTS
def test_the_whole_matrix_agrees_with_scikit_learn(weights):
    rows = class_rows(4)
    found = answer("threshold", **rows, weights=weights, top_k=2)
    theirs, weighted = (rows["labels"], rows["score_matrix"].argmax(axis=1)), {"sample_weight": weights}
    expected = {
        "accuracy": sklearn.accuracy_score(*theirs, **weighted),
        "balanced_accuracy": sklearn.balanced_accuracy_score(*theirs, **weighted),
        "mcc": sklearn.matthews_corrcoef(*theirs, **weighted),
        "kappa": sklearn.cohen_kappa_score(*theirs, **weighted),
        "top_k_accuracy": sklearn.top_k_accuracy_score(rows["labels"], rows["score_matrix"], k=2, **weighted),
    }
    assert {name: found["metrics"][name]["value"] for name in expected} == close_to(expected)
    np.testing.assert_allclose(found["matrix"]["rows"], sklearn.confusion_matrix(*theirs, **weighted))

    del found["metrics"]["top_k_accuracy"], found["coverage_curve"]
    assert found == answer("threshold", labels=theirs[0], predictions=theirs[1], weights=weights)


@pytest.mark.usefixtures("one_core_or_two")
@pytest.mark.parametrize("name", ["roc", "pr", "calibration"])
def test_a_class_is_a_binary_problem_of_its_column(name):
    rows, clusters = class_rows(5), np.arange(300) % 30
    for column, found in enumerate(answer(name, **rows, clusters=clusters)["classes"]):
        alone = answer(name, labels=rows["labels"] == column, scores=rows["score_matrix"][:, column], clusters=clusters)
        del alone["warnings"], alone["task"]
        alone["label"] = alone["data"]["positive_label"] = str(column)
        assert found == close_to({name: alone[name] for name in alone.keys() - BinaryCalibration.__annotations__})


@pytest.mark.usefixtures("one_core_or_two")
@pytest.mark.parametrize("row", [0, 149, 150, 299])
def test_every_row_of_a_matrix_is_checked_and_predicted(row):
    rows = class_rows(row)
    labels, scores = rows["labels"], rows["score_matrix"]
    for direction, best in (("higher", np.argmax), ("lower", np.argmin)):
        found = answer("threshold", **rows, direction=direction)["metrics"]["accuracy"]["value"]
        assert found == close_to(np.mean(best(scores, axis=1) == labels))
    for unfit in (np.nan, np.inf, -np.inf):
        scores[row, 1] = unfit
        assert refusal("threshold", labels=labels, score_matrix=scores)[:2] == (422, f"/score_matrix/{row}/1")


def test_a_micro_average_of_rows_that_are_alike_has_a_width():
    rows = {"label_matrix": [[1, 0], [0, 1], [1, 1]], "score_matrix": [[0.9, 0.1], [0.2, 0.7], [0.4, 0.8]]}
    flagged = answer("threshold", **rows, average="micro")["metrics"]["flagged_rate"]
    assert flagged["low"] < 0.25 < 0.75 < flagged["high"]


def test_the_first_of_equal_columns_is_predicted():
    found = answer("threshold", labels=[0, 1, 2], score_matrix=[[1, 1, 0], [0, 2, 2], [3, 3, 3]], top_k=1)
    assert found["matrix"]["rows"] == [[1, 0, 0], [0, 1, 0], [1, 0, 0]]
    assert found["metrics"]["top_k_accuracy"]["value"] == found["metrics"]["accuracy"]["value"]
    assert found["metrics"]["precision"]["value"] == close_to((1 / 2 + 1 + 0) / 3)
    assert "never_predicted" in codes(found)


def test_one_label_that_misses_its_constraint_leaves_no_average():
    found = answer("threshold", label_matrix=[[1, 0], [0, 1]], score_matrix=[[2, 2], [1, 1]], min_precision=0.9)
    assert ([each["threshold"] for each in found["classes"]], found["metrics"]) == ([2, None], None)
    assert "constraints_unmet" in codes(found)
