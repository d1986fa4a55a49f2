"""A multilabel problem in which only some cells are known."""

import numpy as np
import pytest
from sklearn import metrics as sklearn

from tests.answers import answer, class_rows, close_to, codes
from tests.contract import SCHEMAS

ROWS = class_rows(1, 200, multilabel=True)
KNOWN = np.random.default_rng(2).random((200, 4)) < 0.8
PARTLY = ROWS | {"label_matrix": np.where(KNOWN, ROWS["label_matrix"], np.nan), "drop_missing": True}
ONLY_OF_THE_WHOLE = SCHEMAS["CalibrationResponse"]["properties"].keys() - SCHEMAS["CalibrationClass"]["properties"]


@pytest.mark.parametrize("name", ["roc", "pr", "threshold", "calibration"])
def test_each_class_is_the_binary_problem_of_its_known_cells(name):
    columns = {"clusters": np.arange(200) % 25, "weights": 1 + np.arange(200) % 3}
    for column, found in enumerate(answer(name, **PARTLY, **columns)["classes"]):
        known = KNOWN[:, column]
        own = {"labels": ROWS["label_matrix"][:, column], "scores": ROWS["score_matrix"][:, column]} | columns
        alone = answer(name, **{field: values[known] for field, values in own.items()})
        del alone["warnings"], alone["task"]
        alone["label"] = alone["data"]["positive_label"] = str(column)
        alone["data"]["dropped"] = int((~known).sum())
        of_a_class = alone.keys() - ONLY_OF_THE_WHOLE
        assert found == close_to({name: alone[name] for name in of_a_class})


def test_micro_averages_are_of_the_known_cells():
    labels, scores = ROWS["label_matrix"][KNOWN], ROWS["score_matrix"][KNOWN]
    roc, threshold, calibration = (
        answer(name, **PARTLY, average="micro") for name in ("roc", "threshold", "calibration")
    )
    assert roc["auc"]["value"] == close_to(sklearn.roc_auc_score(labels, scores))
    assert threshold["metrics"]["f1"]["value"] == close_to(sklearn.f1_score(labels, scores >= 0.5))
    assert calibration["brier"]["value"] == close_to(sklearn.brier_score_loss(labels, scores))


def test_a_class_without_a_known_cell_is_left_out():
    rows = {"label_matrix": [[1, None], [0, None]], "score_matrix": [[0.9, 0.5], [0.1, 0.5]], "drop_missing": True}
    for name in ("roc", "pr", "threshold", "calibration"):
        assert "class_absent" in codes(answer(name, **rows))
    assert answer("roc", **rows)["auc"]["value"] == 1
