"""What docs/migrating.md says of scikit-learn, by running both sides."""

import httpx
import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.linear_model import LogisticRegression

RANDOM = np.random.default_rng(0)
Y = RANDOM.integers(2, size=200)
S = (0.25 * Y + 0.75 * RANDOM.random(200)).round(2)
PREDICTED = (S >= 0.5).astype(int)
WEIGHTS = RANDOM.integers(1, 5, size=200)
CLASSES = RANDOM.choice(3, size=200, p=[0.6, 0.3, 0.1])
ODDS = RANDOM.random((200, 3)) + 0.4 * np.eye(3)[CLASSES]
MATRIX = ODDS / ODDS.sum(axis=1, keepdims=True)
BEST = MATRIX.argmax(axis=1)

BINARY = {"labels": Y, "scores": S}
HARD = {"labels": Y, "predictions": PREDICTED}
MULTICLASS = {"labels": CLASSES, "score_matrix": MATRIX}
HARD_MULTICLASS = {"labels": CLASSES, "predictions": BEST}
ROC, PR, THRESHOLD, CALIBRATION = "/curves/roc", "/curves/pr", "/metrics/threshold", "/curves/calibration"

PRECISION, RECALL, _ = metrics.precision_recall_curve(Y, S)
REPORT = metrics.classification_report(CLASSES, BEST, output_dict=True)

SAME = [
    (metrics.roc_auc_score(Y, S), ROC, BINARY, "auc.value"),
    (
        metrics.roc_auc_score(Y, S, max_fpr=0.1),
        ROC,
        {**BINARY, "fpr_range": [0, 0.1]},
        "partial_auc_standardized.value",
    ),
    *(
        (
            metrics.roc_auc_score(CLASSES, MATRIX, multi_class="ovr", average=a),
            ROC,
            {**MULTICLASS, "average": a},
            "auc.value",
        )
        for a in ("macro", "weighted", "micro")
    ),
    (
        metrics.roc_auc_score(CLASSES, MATRIX, multi_class="ovo"),
        ROC,
        {**MULTICLASS, "average": "one_vs_one"},
        "auc.value",
    ),
    (metrics.average_precision_score(Y, S), PR, BINARY, "average_precision.value"),
    (metrics.auc(RECALL, PRECISION), PR, BINARY, "auc_trapezoid"),
    (metrics.confusion_matrix(Y, PREDICTED)[0, 1], THRESHOLD, HARD, "confusion.fp"),
    (metrics.confusion_matrix(CLASSES, BEST), THRESHOLD, HARD_MULTICLASS, "matrix.rows"),
    (metrics.f1_score(Y, PREDICTED), THRESHOLD, HARD, "metrics.f1.value"),
    (metrics.matthews_corrcoef(CLASSES, BEST), THRESHOLD, HARD_MULTICLASS, "metrics.mcc.value"),
    (REPORT["macro avg"]["f1-score"], THRESHOLD, HARD_MULTICLASS, "metrics.f1.value"),
    (REPORT["2"]["precision"], THRESHOLD, HARD_MULTICLASS, "classes.2.metrics.precision.value"),
    (metrics.brier_score_loss(Y, S), CALIBRATION, BINARY, "brier.value"),
    (
        metrics.ndcg_score(Y.reshape(10, 20), S.reshape(10, 20), k=5),
        PR,
        {**BINARY, "groups": np.arange(200) // 20, "k": 5},
        "within_groups.ndcg_at_k.value",
    ),
    (metrics.log_loss(Y, S), CALIBRATION, BINARY, "log_loss.value"),
    *(
        (
            calibration_curve(Y, S, n_bins=7, strategy=b)[0],
            CALIBRATION,
            {**BINARY, "bins": 7, "binning": b},
            "curve.positive_rate",
        )
        for b in ("uniform", "quantile")
    ),
    (
        metrics.average_precision_score(Y, S, pos_label=0),
        PR,
        {**BINARY, "positive_label": 0},
        "average_precision.value",
    ),
    *(
        (metrics.roc_auc_score(Y, S, sample_weight=WEIGHTS), ROC, {**BINARY, field: WEIGHTS}, "auc.value")
        for field in ("weights", "counts")
    ),
]


@pytest.fixture(scope="module")
def ask(server):
    """The member of an answer at a dotted path. A refusal is an answer too."""

    def member(path, body, dotted):
        found = client.post(path, json={name: np.asarray(value).tolist() for name, value in body.items()}).json()
        for step in dotted.split("."):
            found = found[int(step) if step.isdigit() else step]
        return found

    with httpx.Client(base_url=server.url, timeout=60) as client:
        yield member


@pytest.mark.parametrize(("expected", "path", "body", "member"), SAME, ids=[row[3] for row in SAME])
def test_a_call_has_its_request(expected, path, body, member, ask):
    np.testing.assert_allclose(ask(path, body, member), expected, rtol=1e-12)


def test_undefined_figures(ask):
    with pytest.warns(UndefinedMetricWarning):
        assert metrics.precision_score(Y, 0 * Y) == 0
    assert ask(THRESHOLD, {"labels": Y, "predictions": 0 * Y}, "metrics.precision.value") is None
    with pytest.warns(UndefinedMetricWarning):
        assert np.isnan(metrics.roc_auc_score(0 * Y, S))
    assert ask(ROC, {"labels": 0 * Y, "scores": S}, "auc.value") is None


def test_the_points_of_the_curves(ask):
    roc, pr = (ask(path, BINARY, "curve") for path in (ROC, PR))
    fpr, tpr, thresholds = metrics.roc_curve(Y, S, drop_intermediate=False)
    assert [*roc["fpr"], *roc["tpr"]] == pytest.approx([*fpr, *tpr])
    assert (thresholds[0], roc["thresholds"][0]) == (np.inf, None)
    assert len(metrics.roc_curve(Y, S)[0]) < len(fpr)
    assert [0, *pr["recall"], 1, *pr["precision"]] == pytest.approx([*RECALL[::-1], *PRECISION[::-1]])


def test_a_probability_of_one_half(ask):
    model = LogisticRegression(fit_intercept=False).fit([[-1], [1]], [0, 1])
    assert (model.predict_proba([[0]])[0, 1], model.predict([[0]])[0]) == (0.5, 0)
    assert ask(THRESHOLD, {"labels": [0, 1], "scores": [0, 0.5]}, "confusion.tp") == 1


def test_text_labels(ask):
    labels = np.array(["a", "b"])[Y]
    assert metrics.roc_auc_score(labels, S) == metrics.roc_auc_score(labels == "b", S)
    assert ask(ROC, {"labels": labels, "scores": S}, "errors.0.pointer") == "/positive_label"


def test_a_partial_area_below_chance(ask):
    area = ask(ROC, {"labels": Y, "scores": -S, "fpr_range": [0, 0.1]}, "partial_auc_standardized.value")
    assert area == pytest.approx(metrics.roc_auc_score(Y, -S, max_fpr=0.1))
    assert area < 0.5


def test_rows_that_do_not_sum_to_one(ask):
    with pytest.raises(ValueError, match=r"sum up to 1\.0"):
        metrics.roc_auc_score(CLASSES, 3 * MATRIX, multi_class="ovr")
    area = ask(ROC, {"labels": CLASSES, "score_matrix": 3 * MATRIX}, "auc.value")
    assert area == pytest.approx(metrics.roc_auc_score(CLASSES, MATRIX, multi_class="ovr"))


def test_a_class_without_rows(ask):
    with pytest.warns(UndefinedMetricWarning):
        with_a_zero = metrics.f1_score(CLASSES, BEST, labels=range(4), average="macro")
    left_out = ask(THRESHOLD, {**HARD_MULTICLASS, "classes": range(4)}, "metrics.f1.value")
    assert left_out == pytest.approx(with_a_zero * 4 / 3)


@pytest.mark.parametrize("name", ["f1", "precision", "recall"])
def test_a_class_that_is_only_predicted(name, ask):
    predicted, score = np.r_[3, BEST[1:]], getattr(metrics, f"{name}_score")
    body = {"labels": CLASSES, "predictions": predicted}
    found = ask(THRESHOLD, body, f"metrics.{name}.value")
    assert found == pytest.approx(score(CLASSES, predicted, labels=np.unique(CLASSES), average="macro"))
    assert found == pytest.approx(score(CLASSES, predicted, average="macro", zero_division=0) * 4 / 3)
    assert "class_absent" in {warning["code"] for warning in ask(THRESHOLD, body, "warnings")}


def test_a_class_that_is_never_predicted(ask):
    predicted = np.minimum(BEST, 1)
    with pytest.warns(UndefinedMetricWarning):
        expected = metrics.precision_score(CLASSES, predicted, average="macro")
    assert ask(THRESHOLD, {"labels": CLASSES, "predictions": predicted}, "metrics.precision.value") == pytest.approx(
        expected
    )


def test_a_tie_for_the_top_k(ask):
    labels, tied = [0, 0, 1, 2], np.ones((4, 3))
    assert metrics.top_k_accuracy_score(labels, tied, k=2) == 0.5
    assert ask(THRESHOLD, {"labels": labels, "score_matrix": tied, "top_k": 2}, "metrics.top_k_accuracy.value") == 0.75


def test_a_group_without_a_positive(ask):
    labels, scores = [[1, 0], [0, 0]], [[2, 1], [2, 1]]
    assert metrics.ndcg_score(labels, scores, k=1) == 0.5
    body = {"labels": np.ravel(labels), "scores": np.ravel(scores), "groups": [0, 0, 1, 1], "k": 1}
    assert ask(PR, body, "within_groups.ndcg_at_k.value") == 1
