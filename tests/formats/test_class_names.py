"""Matrices whose columns or cells name their classes, in tables and in DataFrames."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import rocserve
from tests.answers import class_rows, codes

ROWS = class_rows(0, classes=12)
LABELS, SCORES = ROWS["labels"], ROWS["score_matrix"]
AUC = pytest.approx(roc_auc_score(LABELS, SCORES, multi_class="ovr"))
TEXT_ORDER = sorted(range(12), key=str)


def frame(pattern, order=TEXT_ORDER, values=SCORES):
    return pd.DataFrame(values[:, order], columns=[pattern.format(at) for at in order])


@pytest.mark.parametrize("pattern", ["{}", "p_{}", "p{}", "{}_prob", "P({})", ".pred_{}", "fold1_{}.0"])
def test_columns_are_matched_to_the_labels_by_name(pattern):
    scores = frame(pattern)
    assert rocserve.roc(labels=LABELS, score_matrix=scores).auc.value == AUC
    assert rocserve.roc(labels=LABELS, score_matrix=pl.from_pandas(scores)).auc.value == AUC
    assert rocserve.roc(scores.assign(label=LABELS).to_csv().encode(), score_matrix=list(scores)).auc.value == AUC
    assert rocserve.roc(pd.DataFrame({"label": LABELS}), score_matrix=scores).auc.value == AUC


def test_a_prefix_ends_where_the_labels_begin():
    scores = pd.DataFrame({"p_iris_b": [0.9, 0.7, 0.4, 0.2], "p_iris_a": [0.1, 0.3, 0.6, 0.8]})
    found = rocserve.roc(labels=["iris_b", "iris_a"] * 2, score_matrix=scores, positive_label="iris_b")
    assert found.auc.value == 0.75


def test_ignored_labels_do_not_keep_names_from_matching():
    scores = pd.DataFrame({"p1": [0.1, 0.8, 0.5], "p2": [0.9, 0.2, 0.5]})
    assert rocserve.roc(labels=[2, 1, -100], score_matrix=scores, positive_label=2, ignore_labels=-100).auc.value == 1


def test_names_that_are_not_the_labels_leave_the_columns_in_place():
    assert rocserve.roc(labels=LABELS, score_matrix=pd.DataFrame(SCORES, columns=list("abcdefghijkl"))).auc.value == AUC
    from_1 = pd.DataFrame(SCORES, columns=[f"V{at + 1}" for at in range(12)])
    assert rocserve.roc(labels=LABELS, score_matrix=from_1).auc.value == AUC
    with pytest.raises(rocserve.InputError, match="is not in `classes`"):
        rocserve.roc(labels=LABELS, score_matrix=from_1[sorted(from_1)])


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_default_names_are_no_names(make):
    assert rocserve.roc(labels=LABELS, score_matrix=make(SCORES[:, TEXT_ORDER]), classes=TEXT_ORDER).auc.value == AUC


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["b", "a", "c"], "another order"),
        (["p_b", "p_a", "p_c"], "another order"),
        (["p_b", "p_a", "p_x"], "pair 'p_b'"),
    ],
)
def test_classes_may_not_contradict_the_names(names, words):
    with pytest.raises(rocserve.InputError, match=words):
        rocserve.roc(labels=list("abc"), score_matrix=pd.DataFrame(np.eye(3), columns=names), classes=list("abc"))


def test_scores_follow_a_label_matrix_and_each_other():
    flags, scores = frame("is_{}", list(range(12)), np.eye(12, dtype=int)[LABELS]), frame("p_{}")
    assert rocserve.roc(label_matrix=flags, score_matrix=scores).auc.value == AUC
    models = {"old": scores, "new": frame("{}", TEXT_ORDER[::-1])}
    assert [model.auc.value for model in rocserve.compare(labels=LABELS, models=models).models] == [AUC, AUC]


def test_an_error_names_the_column_that_was_moved():
    table = b"a,b,p_b,p_a\n1,0,0.1,0.9\n1,1,,0.5\n"
    with pytest.raises(rocserve.InputError, match="Column 'p_b', row 2"):
        rocserve.roc(table, label_matrix=["a", "b"], score_matrix=["p_b", "p_a"])


BEST_FIRST = np.argsort(-SCORES, axis=1)
ZERO_SHOT = pd.DataFrame(
    {"y": LABELS, "labels": BEST_FIRST.astype(str).tolist(), "scores": (-np.sort(-SCORES, axis=1)).tolist()}
)


@pytest.mark.parametrize(
    ("table", "name"),
    [
        (ZERO_SHOT, "scores"),
        (ZERO_SHOT.to_csv().encode(), "scores"),
        (ZERO_SHOT.to_parquet(), "scores"),
        (ZERO_SHOT.to_json(orient="records", lines=True, double_precision=15).encode(), "scores"),
        (pl.from_pandas(ZERO_SHOT).select("y", out=pl.struct("labels", "scores")), "/out/scores"),
    ],
    ids=["pandas", "CSV", "Parquet", "JSON lines", "nested"],
)
def test_zero_shot_scores_are_paired_with_their_labels(table, name):
    found = rocserve.roc(table, labels="y", score_matrix=name)
    assert (found.auc.value, "sorted_scores" in codes(found)) == (AUC, False)
    assert found.columns_used["score_matrix"] == [name]


def test_zero_shot_rows_are_joined_and_each_needs_its_labels():
    truth = pd.DataFrame({"label": LABELS})
    assert rocserve.roc(ZERO_SHOT, truth=truth, join="position", score_matrix="scores").auc.value == AUC
    with pytest.raises(rocserve.InputError, match="row 300: This row has 12 scores"):
        rocserve.roc(ZERO_SHOT.assign(labels=[*ZERO_SHOT.labels[:-1], ["1"]]), labels="y", score_matrix="scores")


def test_a_column_of_labels_beside_the_scores_is_only_the_truth():
    table = pd.DataFrame({"labels": LABELS, "scores": SCORES.tolist()})
    assert rocserve.roc(table, score_matrix="scores").auc.value == AUC


def test_sorted_scores_without_their_labels_get_a_warning():
    assert "sorted_scores" in codes(rocserve.roc(ZERO_SHOT[["y", "scores"]], labels="y", score_matrix="scores"))
    assert "sorted_scores" not in codes(rocserve.roc(**ROWS))
    rare = pd.DataFrame({"p_0": [0.9, 0.8, 0.7], "p_1": [0.1, 0.2, 0.3]})
    assert "sorted_scores" not in codes(rocserve.roc(labels=[0, 0, 1], score_matrix=rare))


def guarded(*names):
    outputs = [[{"label": names[0], "score": 1 - p}, {"label": names[1], "score": p}] for p in (0.9, 0.7, 0.4, 0.2)]
    return pl.DataFrame({"label": [1, 0, 1, 0], "output": outputs})


def test_only_numbered_classes_are_renamed():
    table = guarded("LABEL_0", "LABEL_1")
    assert rocserve.roc(table, score_matrix="output").auc.value == 0.75
    assert rocserve.roc(table, score_matrix="output", classes=[1, 0]).auc.value == 0.25
    with pytest.raises(rocserve.InputError, match=r"'INJECTION', 'SAFE'.*scores=/output/POSITIVE/score"):
        rocserve.roc(guarded("SAFE", "INJECTION"), score_matrix="output", classes=[0, 1])


def test_a_pointer_picks_an_entry_by_its_label():
    table = guarded("SAFE", "INJECTION")
    for sent in table, table.write_ndjson().encode():
        assert rocserve.roc(sent, scores="/output/INJECTION/score").auc.value == 0.75


@pytest.mark.parametrize("classes", [None, ["safe", "unsafe"]])
def test_a_stray_prediction_is_not_made_a_negative(classes):
    fields = {"labels": ["safe", "unsafe"] * 2, "positive_label": "unsafe", "classes": classes}
    with pytest.raises(rocserve.InputError, match=r"'Unsafe\.'.*It looks like 'unsafe'"):
        rocserve.threshold(predictions=["safe", "unsafe", "safe", "Unsafe."], **fields)
