"""Ordinary input in its less plain forms. Each gives the answer of its plain form, or a refusal with the cause."""

import unicodedata

import numpy as np
import pytest
from sklearn import metrics

from tests.answers import answer, class_rows, close_to, refusal, scored_rows

ROWS = scored_rows(1, rows=120)
Y, P = ROWS["labels"], ROWS["scores"]
BOTH = np.column_stack([1 - P, P])
CLASSES = class_rows(2, rows=90, classes=3)
ONE_HOT = {"label_matrix": np.eye(3)[CLASSES["labels"]], "score_matrix": CLASSES["score_matrix"]}
COMPOSED, DECOMPOSED = (unicodedata.normalize(form, "échec") for form in ("NFC", "NFD"))


@pytest.mark.parametrize(
    ("name", "options"),
    [("roc", {}), ("pr", {"prevalence": 0.01}), ("threshold", {"min_recall": 0.8}), ("calibration", {})],
)
def test_two_columns_are_a_binary_problem(name, options):
    found = answer(name, labels=Y, score_matrix=BOTH, **options)
    assert found == answer(name, **ROWS, **options)
    assert found["task"] == "binary"


def test_the_positive_label_picks_its_column():
    names = np.array(["ok", "fraud"])[Y]
    found = answer("pr", labels=names, score_matrix=BOTH[:, ::-1], classes=["fraud", "ok"], positive_label="fraud")
    assert found["average_precision"]["value"] == pytest.approx(metrics.average_precision_score(Y, P))


@pytest.mark.parametrize("old", [{"scores": P**2}, {"score_matrix": np.column_stack([1 - P**2, P**2])}])
def test_each_model_may_have_two_columns(old):
    found = answer("compare", labels=Y, models=[{"name": "old", **old}, {"name": "new", "score_matrix": BOTH}])
    assert found == answer("compare", labels=Y, models=[{"name": "old", "scores": P**2}, {"name": "new", "scores": P}])


def test_task_asks_for_the_average_of_two_classes():
    found = answer("pr", labels=Y, score_matrix=BOTH, task="multiclass")
    assert found["average_precision"]["value"] == pytest.approx(metrics.average_precision_score(np.eye(2)[Y], BOTH))
    assert answer("threshold", labels=Y, predictions=P > 0.5, task="multiclass")["matrix"]["classes"] == ["0", "1"]


def test_task_takes_one_of_many_columns_against_the_rest():
    found = answer("roc", **CLASSES, task="binary", positive_label=2)
    assert found["auc"]["value"] == pytest.approx(answer("roc", **CLASSES)["classes"][2]["auc"]["value"])


@pytest.mark.parametrize("name", ["roc", "threshold", "calibration"])
def test_one_hot_truth_is_read_as_labels(name):
    assert answer(name, **ONE_HOT) == answer(name, **CLASSES)
    assert answer(name, label_matrix=np.eye(2)[Y], score_matrix=BOTH) == answer(name, **ROWS)


@pytest.mark.parametrize(
    ("change", "task"),
    [
        ({"threshold": 0.3}, "multilabel"),
        ({"optimize": "f1"}, "multilabel"),
        ({"task": "multilabel"}, "multilabel"),
        ({"score_matrix": ONE_HOT["score_matrix"] / 2}, "multilabel"),
        ({"score_matrix": ONE_HOT["score_matrix"] * 9, "task": "multiclass"}, "multiclass"),
        ({"score_matrix": ONE_HOT["score_matrix"].round(2)}, "multiclass"),
    ],
)
def test_when_a_label_matrix_is_one_hot(change, task):
    assert answer("threshold", **ONE_HOT | change)["task"] == task


@pytest.mark.parametrize(("blank", "option"), [(np.nan, {"drop_missing": True}), (-1, {"ignore_labels": [-1, 2]})])
def test_a_one_hot_row_without_a_label_is_dropped(blank, option):
    flags = ONE_HOT["label_matrix"].copy()
    flags[0] = blank
    found = answer("calibration", **ONE_HOT | {"label_matrix": flags}, **option)
    assert found["data"]["dropped"] == 1
    assert found["log_loss"]["value"] == pytest.approx(metrics.log_loss(flags[1:], CLASSES["score_matrix"][1:]))


@pytest.mark.parametrize("shaped", [lambda a: a[:, None], lambda a: a[:, None].tolist(), lambda a: list(a[:, None])])
def test_a_column_shaped_list_is_flat(shaped):
    assert answer("roc", labels=shaped(Y), scores=shaped(P)) == answer("roc", **ROWS)


@pytest.mark.parametrize(("label", "ignored"), [(-100, -100), ("255", 255.0), ("Unsure ", "unsure")])
def test_ignored_rows_are_dropped_and_counted_whatever_their_score(label, ignored):
    found = answer("roc", labels=[label, *Y], scores=[None, *P], counts=[3] + [1] * len(Y), ignore_labels=[ignored])
    assert (found["data"]["rows"], found["data"]["dropped"]) == (len(Y), 3)
    assert found["auc"]["value"] == pytest.approx(metrics.roc_auc_score(Y, P))


@pytest.mark.parametrize("name", ["roc", "pr", "threshold", "calibration", "gain"])
def test_a_prediction_and_its_confidence_make_a_score(name):
    found = answer(name, labels=Y, predictions=P > 0.5, confidences=np.maximum(P, 1 - P))
    assert found == close_to(answer(name, **ROWS))


def test_one_text_in_two_unicode_forms_is_one_label_and_one_segment():
    column = [COMPOSED, DECOMPOSED, "ok", "x"]
    found = answer("threshold", labels=column, predictions=[DECOMPOSED, *column[1:]], segments={"s": column})
    assert (found["metrics"]["accuracy"]["value"], len(found["classes"])) == (1, 3)
    assert [(each["value"], each["data"]["rows"]) for each in found["segments"]] == [("ok", 1), ("x", 1), (COMPOSED, 2)]
    assert answer("roc", labels=[COMPOSED, "ok"], scores=[1, 0], positive_label=DECOMPOSED)["auc"]["value"] == 1


def test_a_probability_may_be_a_rounding_error_outside():
    rows = {"labels": [1, 0, 1, 0], "scores": [1.00005, -0.00005, 0.7, 0.4]}
    assert answer("calibration", **rows) == answer("calibration", **rows | {"scores": [1, 0, 0.7, 0.4]})
    assert answer("threshold", **rows)["threshold"] == 0.5


@pytest.mark.parametrize(
    "spelled", [lambda ids: -ids, lambda ids: ids * 10**12, lambda ids: [f"user {id}" for id in ids], np.float64]
)
def test_the_spelling_of_ids_changes_no_answer(spelled):
    ids = np.random.default_rng(0).integers(30, size=len(Y))
    one, other = (answer("roc", **ROWS, clusters=each, groups=each, bootstrap=20) for each in (ids, spelled(ids)))
    assert one == other


@pytest.mark.parametrize(("blank", "option"), [(None, {"drop_missing": True}), (255, {"ignore_labels": [255]})])
def test_each_class_of_a_label_matrix_drops_its_own_cells(blank, option):
    flags = [[1, blank], [blank, blank], [1, 1], [blank, 0], [blank, blank]]
    scores = [[0.2, None], [0.8, 0.5], [0.9, 0.9], [0.1, 0.1], [0.5, 0.5]]
    found = answer("roc", label_matrix=flags, score_matrix=scores, counts=[2, 10, 1, 3, 0], **option)
    assert [each["data"]["dropped"] for each in (found, *found["classes"])] == [10, 13, 12]
    assert [(each["data"]["positives"], each["data"]["negatives"]) for each in found["classes"]] == [(3, 0), (1, 3)]
    assert found["classes"][1]["auc"]["value"] == 1


def test_a_cell_that_one_model_lacks_is_dropped_for_all():
    """Only in that cell does the second model rank a positive below the negative."""
    a, b = [[3, None], [2, 2], [3, 3]], [[3, 1], [2, 2], [3, 3]]
    models = [{"name": "a", "score_matrix": a}, {"name": "b", "score_matrix": b}]
    found = answer("compare", label_matrix=[[1, 1], [0, 0], [1, 1]], models=models, drop_missing=True)
    assert [each["data"]["rows"] for each in found["classes"]] == [3, 2]
    assert [each["auc"]["value"] for each in found["models"]] == [1, 1]


def test_a_row_without_weight_does_not_renumber_ids():
    """Resampling draws clusters by their numbers, so another numbering would give other bands."""
    clusters = np.arange(len(Y)) % 30
    more = {"labels": [1, *Y], "scores": [0.5, *P], "clusters": [7, *clusters], "weights": [0] + [1] * len(Y)}
    assert answer("roc", **more, bootstrap=20) == answer("roc", **ROWS, clusters=clusters, bootstrap=20)


@pytest.mark.parametrize("form", [list, np.float32, np.float64, lambda doses: list(np.float32(doses))])
def test_a_fraction_among_segments_is_its_shortest_text(form):
    doses = form([10.0, 0.1, 2.5, np.nan, 0.1, -0.0])
    found = answer("roc", labels=Y[:6], scores=P[:6], segments={"dose": doses})
    assert [each["value"] for each in found["segments"]] == ["0", "0.1", "2.5", "10", None]


@pytest.mark.parametrize(
    "labels",
    [
        (1, 0, 1, 0, None),
        [np.int8(1), np.False_, np.str_("1"), np.float32(0), np.float32("nan")],
        np.array(["1", "0", "1", "0", np.nan], object),
        np.array([True, False, True, False, None]),
        np.ma.array([1, 0, 1, 0, 1], mask=[0, 0, 0, 0, 1]),
        np.array([b"1", b"0", b"1", b"0", b"9"]),
    ],
)
@pytest.mark.parametrize(
    "scores", [(4, 3, 2, 1, 0), np.float32([4, 3, 2, 1, 0]), np.array([np.float32(4), np.int64(3), 2, 1, None])]
)
def test_columns_as_python_holds_them(labels, scores):
    found = answer("roc", labels=labels, scores=scores, drop_missing=True, ignore_labels=[9])
    assert (found["auc"]["value"], found["data"]["dropped"]) == (0.75, 1)


def test_options_as_python_holds_them():
    rows = {"labels": Y, "score_matrix": list(BOTH), "classes": np.arange(2), "positive_label": np.int64(1)}
    found = answer("roc", **rows, fpr_range=(0, np.float32(0.5)), max_points=np.int32(9), drop_missing=np.True_)
    assert found == answer("roc", **ROWS, fpr_range=[0, 0.5], max_points=9)


SURE = {"labels": [1, 0, 1], "predictions": [1, 0, 0], "confidences": [0.9, 0.8, 0.6]}
MIXED = {
    "labels": SURE["labels"],
    "models": [
        {"name": "distance", "scores": [1, 5, 2]},
        {"name": "judge", "predictions": SURE["predictions"], "confidences": SURE["confidences"]},
    ],
}
REFUSED = [
    ("roc", {"labels": [1, 0], "score_matrix": [[0.5, 0.5], [3, 2.5]]}, "/score_matrix/1", "difference"),
    ("pr", {"labels": list("ab"), "classes": list("ab"), "score_matrix": BOTH[:2]}, "/positive_label", "positive"),
    ("pr", {"labels": list("ab"), "positive_label": "a", "score_matrix": BOTH[:2]}, "/labels/0", "`classes`"),
    ("pr", {"labels": Y, "score_matrix": BOTH, "average": "micro"}, "/average", "task: multiclass"),
    ("roc", ROWS | {"task": "multiclass"}, "/scores", "score_matrix"),
    ("roc", CLASSES | {"task": "multilabel"}, "/task", "label_matrix"),
    ("roc", {"label_matrix": [[1, 0], [1, 1]], "score_matrix": BOTH[:2], "task": "binary"}, "/label_matrix/1", "one 1"),
    ("roc", {"label_matrix": [[1, 0], [1, 255]], "score_matrix": BOTH[:2]}, "/label_matrix/1/1", "ignore_labels"),
    ("roc", ROWS | {"ignore_labels": [0, 1]}, "/ignore_labels", "none is left"),
    ("roc", ROWS | {"ignore_labels": [1], "positive_label": 1}, "/ignore_labels", "positive_label"),
    ("roc", {"labels": [1, 0], "scores": [[0.9], [0.1, 0.2]]}, "/scores/0", "array"),
    ("threshold", {"labels": [-1, 1], "predictions": [0, 1]}, "/predictions", "coded otherwise"),
    ("threshold", {"labels": [1, 2, 3], "predictions": [0, 1, 2]}, "/predictions", "coded otherwise"),
    ("threshold", {"labels": [1, 2], "predictions": [0, 1], "positive_label": 1}, "/predictions", "coded otherwise"),
    ("calibration", {"labels": [1, 0], "scores": [0.5, 1.001]}, "/scores/1", "1.001"),
    ("roc", SURE | {"confidences": None}, "/predictions", "confidences"),
    ("roc", SURE | {"predictions": None, "scores": [1, 2, 3]}, "/confidences", "predictions"),
    ("roc", SURE | {"confidences": [0.9, 80, 0.6]}, "/confidences/1", "80"),
    ("roc", SURE | {"confidences": [0.9, None, 0.6]}, "/confidences/1", "drop_missing"),
    ("roc", SURE | {"confidences": [0.9, 0.2, 0.4]}, "/confidences/1", "as `scores`"),
    ("roc", SURE | {"labels": [1, 0, 2]}, "/confidences", "two classes"),
    ("roc", SURE | {"direction": "lower"}, "/direction", "confidences"),
    ("slices", SURE | {"direction": "lower", "segments": {"shop": list("aab")}}, "/direction", "confidences"),
    ("compare", MIXED | {"direction": "lower"}, "/direction", "`directions`"),
    ("compare", MIXED | {"directions": ["lower", "lower"]}, "/directions/1", "`higher`"),
    ("threshold", SURE | {"confidences": [0.4, 0.8, 0.6]}, "/confidences/0", "reverse the row's prediction"),
    ("threshold", ONE_HOT | {"classes": list("abc"), "ignore_labels": ["c"]}, "/ignore_labels", "not classes"),
]


@pytest.mark.parametrize(("name", "fields", "pointer", "words"), REFUSED, ids=[case[2] for case in REFUSED])
def test_refused(name, fields, pointer, words):
    status, at, message = refusal(name, **fields)
    assert (status, at) == (422, pointer)
    assert words in message


def test_a_prediction_with_even_odds_stands():
    found = answer("threshold", labels=[1, 0, 0], predictions=[1, 0, 0], confidences=[0.5, 0.5, 0.9])
    assert found["confusion"] == {"tp": 1, "fp": 0, "fn": 0, "tn": 2}


def test_a_given_threshold_may_overrule_predictions():
    found = answer("threshold", **SURE | {"confidences": [0.4, 0.8, 0.6]}, threshold=0.5)
    assert found["confusion"] == {"tp": 0, "fp": 0, "fn": 2, "tn": 1}


def test_listed_classes_may_look_like_another_coding():
    assert answer("threshold", labels=[-1, 1], predictions=[0, 1], classes=[-1, 0, 1])["task"] == "multiclass"


@pytest.mark.parametrize("name", ["roc", "pr"])
def test_a_picture_needs_something_to_draw(name, server):
    def drawn(name, **options):
        fields = {"labels": Y.tolist(), "scores": P.tolist(), "max_points": 0, **options}
        return server.client.post(f"/curves/{name}", json=fields, headers={"accept": "image/svg+xml"})

    assert [error["pointer"] for error in drawn(name).json()["errors"]] == ["/max_points"]
    assert drawn("pr", prevalence_sweep=[0.1]).status_code == 200
