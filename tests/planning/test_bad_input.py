"""Requests that parse but make no sense. Each refusal names the place, and says what to do."""

import pytest

from tests.answers import answer, refusal
from tests.contract import FIELDS

ROWS = {"labels": [1, 0, 1, 0], "scores": [0.9, 0.7, 0.4, 0.2]}
HARD = {"labels": [1, 0, 1, 0], "predictions": [1, 1, 0, 0]}
MATRIX = {"labels": [0, 1, 2], "score_matrix": [[0.6, 0.3, 0.1], [0.2, 0.7, 0.1], [0.3, 0.3, 0.4]]}
MODELS = {"labels": ROWS["labels"], "models": [{"name": name, "scores": ROWS["scores"]} for name in ("old", "new")]}
ARMS = ROWS | {"arms": list("aabb"), "baseline": "a"}

CASES = [
    ("roc", {"labels": [], "scores": []}, "/labels", "no rows"),
    ("roc", {"labels": [1, 0]}, "/scores", "missing"),
    ("roc", {"scores": [1, 0]}, "/labels", "missing"),
    ("roc", ROWS | {"scores": [0.9, 0.1]}, "/scores", "has 2 rows, but `labels` has 4"),
    ("roc", ROWS | {"segments": {"shop": ["a"]}}, "/segments/shop", "has 1 rows"),
    ("roc", ROWS | {"scores": [0.9, None, 0.4, 0.2]}, "/scores/1", "drop_missing"),
    ("roc", ROWS | {"labels": [None] * 4, "drop_missing": True}, "/labels/0", "none is left"),
    ("roc", ROWS | {"weights": [1, 1, None, 1], "drop_missing": True}, "/weights/2", "null"),
    ("roc", ROWS | {"clusters": [1, None, 2, 2], "drop_missing": True}, "/clusters/1", "null"),
    ("roc", ROWS | {"weights": [2, 1, -1, 1]}, "/weights/2", "0"),
    ("roc", ROWS | {"weights": [0] * 4}, "/weights", "no rows"),
    ("roc", ROWS | {"weights": [1, 1e-150, 1, 1]}, "/weights/1", "1e-100"),
    ("roc", ROWS | {"weights": [1e308] * 4}, "/weights", "Divide"),
    ("roc", ROWS | {"counts": [1, 1.5, 1, 1]}, "/counts/1", "whole"),
    ("roc", ROWS | {"counts": [2**53 - 2, 1, 1, 1]}, "/counts", "2^53"),
    ("roc", {"labels": ROWS["scores"], "scores": ROWS["labels"]}, "/labels/0", "0.9"),
    ("roc", ROWS | {"wieghts": [1] * 4}, "/wieghts", "`weights`"),
    ("roc", ROWS | {"fpr_range": [0.3, 0.1]}, "/fpr_range", "below"),
    ("roc", ROWS | {"fpr_range": [0, 0.1], "tpr_range": [0.9, 1]}, "/tpr_range", "fpr_range"),
    ("roc", ROWS | {"max_points": 1}, "/max_points", "two ends"),
    ("roc", ROWS | {"bootstrap": 5}, "/bootstrap", "20"),
    ("roc", ROWS | {"bootstrap": 100, "max_points": 0}, "/bootstrap", "bands"),
    ("roc", ROWS | {"seed": 7}, "/seed", "bootstrap"),
    ("roc", ROWS | {"average": "micro"}, "/average", "classes"),
    ("roc", ROWS | {"scores": [[0.6, 0.4]] * 4}, "/scores/0", "score_matrix"),
    ("roc", MATRIX | {"score_matrix": [[0.6, 0.3, 0.1], [0.7], [0, 0, 1]]}, "/score_matrix/1", "3"),
    ("roc", MATRIX | {"classes": [0, 1, 2, 3]}, "/score_matrix", "`classes` lists 4"),
    ("roc", MATRIX | {"labels": [0, 1, 3]}, "/labels/2", "classes"),
    ("roc", MATRIX | {"labels": list("abc")}, "/labels/0", "classes"),
    ("roc", MATRIX | {"scores": [1, 2, 3]}, "/score_matrix", "not both"),
    ("roc", MATRIX | {"positive_label": 1}, "/positive_label", "binary"),
    ("roc", ROWS | {"labels": None, "label_matrix": [[1, 0]] * 4}, "/scores", "score_matrix"),
    ("pr", MATRIX | {"prevalence": 0.1}, "/prevalence", "binary"),
    ("pr", MATRIX | {"average": "one_vs_one"}, "/average", "ROC AUC"),
    ("threshold", ROWS | {"scores": [2.5, -1, 0, 0]}, "/threshold", "from 0 to 1"),
    ("threshold", ROWS | {"direction": "lower"}, "/threshold", "higher"),
    ("threshold", ROWS | {"threshold": None}, "/threshold", "null"),
    ("threshold", ROWS | {"threshold": 0.5, "min_recall": 0.9}, "/min_recall", "given"),
    ("threshold", ROWS | {"optimize": "f1", "assured": True}, "/assured", "constraint"),
    ("threshold", ROWS | {"min_recall": 0.5, "assured": True, "clusters": [1, 2, 3, 4]}, "/assured", "clusters"),
    ("threshold", ROWS | {"top_k": 2}, "/top_k", "score_matrix"),
    ("threshold", HARD | {"threshold": 0.5}, "/threshold", "predictions"),
    ("threshold", HARD | {"predictions": list("xyxy")}, "/predictions", "Spell them alike"),
    ("threshold", MATRIX | {"threshold": 0.5}, "/threshold", "multiclass"),
    ("threshold", MATRIX | {"top_k": 4}, "/top_k", "3 classes"),
    ("compare", MODELS | {"baseline": "prod"}, "/baseline", "prod"),
    ("compare", MODELS | {"models": MODELS["models"][:1] * 2}, "/models/1/name", "old"),
    ("compare", MODELS | {"thresholds": [0.5]}, "/thresholds", "Send 2"),
    ("compare", MODELS | {"thresholds": [0.5, None]}, "/thresholds/1", "null"),
    ("compare", MODELS | {"decide_on": ["f1"]}, "/decide_on", "threshold"),
    ("compare", MODELS | {"scores": ROWS["scores"]}, "/scores", "its own"),
    ("compare", MODELS | {"arms": list("aabb")}, "/arms", "not both"),
    ("compare", ARMS | {"baseline": None}, "/baseline", "arms"),
    ("compare", ARMS | {"arms": list("aaaa")}, "/arms", "two arms"),
    ("compare", ARMS | {"arms": ["a", "b", None, "b"], "drop_missing": True}, "/arms/2", "null"),
    ("calibration", ROWS | {"scores": [0.9, 0.7, 1.5, 0.2]}, "/scores/2", "1.5"),
    ("gain", MATRIX, "/score_matrix", "/curves/roc"),
]


@pytest.mark.parametrize(("name", "fields", "pointer", "words"), CASES, ids=[f"{case[0]} {case[2]}" for case in CASES])
def test_refused(name, fields, pointer, words):
    status, at, message = refusal(name, **fields)
    assert (status, at) == (422, pointer)
    assert words in message


def test_a_place_counts_the_rows_as_sent():
    fields = {"labels": [None, 1, 0, 1], "scores": [7, 8, 0.5, 9], "weights": [1, 0, 1, 1], "drop_missing": True}
    assert refusal("calibration", **fields)[1] == "/scores/3"


@pytest.mark.parametrize(("name", "fields"), [("roc", ROWS), ("pr", MATRIX), ("threshold", HARD), ("compare", MODELS)])
def test_every_option_may_be_sent_with_its_default(name, fields):
    defaults = {option: schema.get("default") for option, schema in FIELDS[name].items()}
    assert answer(name, **defaults | fields) == answer(name, **fields)
