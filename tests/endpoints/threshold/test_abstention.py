"""Models that leave rows unanswered: `abstain`, `min_confidence` and `min_accuracy`."""

import numpy as np
import pytest
from sklearn import metrics as sk
from statsmodels.stats.proportion import proportion_confint

import rocserve
from tests.answers import answer, class_rows, close_to, codes, refusal

BY_HAND = {
    "labels": ["x", "y", "x", "x", "y"],
    "predictions": ["x", "y", "y", "REFUSED", None],
    "counts": [40, 30, 10, 15, 5],
    "abstain": ["REFUSED", None],
}
CONFIDENT = {"labels": list("abbcca"), "predictions": list("abccab"), "confidences": [0.99, 0.9, 0.9, 0.6, 0.6, 0.4]}
COUNTS = [500, 290, 10, 100, 50, 50]


def routed(seed, rows=200, decimals=1):
    """Predictions that are more often right where they are confident, of which a tenth are null."""
    random = np.random.default_rng(seed)
    labels, confidences = random.integers(4, size=rows), random.random(rows)
    predictions = np.where(random.random(rows) < 0.3 + 0.75 * confidences, labels, random.integers(4, size=rows))
    silent = random.random(rows) < 0.1
    return {
        "labels": labels,
        "predictions": np.where(silent, np.nan, predictions),
        "confidences": np.where(silent, np.nan, confidences.round(decimals)),
        "abstain": [None],
    }


def values(response):
    return {name: estimate["value"] for name, estimate in response["metrics"].items()}


def test_abstentions_stay_in_the_rows_and_make_no_class():
    found = answer("threshold", **BY_HAND)
    assert (found["task"], found["data"]["rows"], found["data"]["dropped"]) == ("multiclass", 100, 0)
    assert [values(found)[name] for name in ("accuracy", "coverage", "selective_accuracy")] == [0.7, 0.8, 0.875]
    assert found["matrix"] == {"classes": ["x", "y"], "rows": [[40, 10], [0, 30]], "abstained": [15, 5]}
    selective = found["metrics"]["selective_accuracy"]
    assert [selective["low"], selective["high"]] == close_to(list(proportion_confint(70, 80, method="wilson")), 1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_metrics_equal_those_of_scikit_learn_in_each_segment(seed):
    rows, random = routed(seed), np.random.default_rng(seed)
    weights, halves = random.integers(1, 5, 200), np.arange(200) % 2
    found = answer("threshold", **rows, weights=weights, min_confidence=0.3, segments={"half": halves})
    for part, at in zip([found, *found["segments"]], [halves >= 0, halves == 0, halves == 1], strict=True):
        pair = rows["labels"][at], np.where(rows["confidences"] >= 0.3, rows["predictions"], -1)[at].astype(int)
        weighted, answered = {"sample_weight": weights[at]}, pair[1] >= 0
        precision, recall, f1, _ = sk.precision_recall_fscore_support(
            *pair, labels=range(4), average="macro", **weighted
        )
        expected = {
            "precision": precision,
            "recall": recall,
            "f1": f1,
            "accuracy": sk.accuracy_score(*pair, **weighted),
            "mcc": sk.matthews_corrcoef(*pair, **weighted),
            "kappa": sk.cohen_kappa_score(*pair, **weighted),
            "coverage": np.average(answered, weights=weights[at]),
            "selective_accuracy": np.average(pair[0] == pair[1], weights=weights[at] * answered),
        }
        assert {name: values(part)[name] for name in expected} == close_to(expected)


def test_the_lowest_cutoff_that_is_accurate_enough():
    found = answer("threshold", **CONFIDENT, counts=COUNTS, min_accuracy=0.95)
    assert (found["min_confidence"], values(found)["coverage"], values(found)["selective_accuracy"]) == (
        0.9,
        0.8,
        0.9875,
    )
    assert found["coverage_curve"] == close_to(
        {
            "thresholds": [0.99, 0.9, 0.6, 0.4],
            "coverage": [0.5, 0.8, 0.95, 1],
            "selective_accuracy": [1, 790 / 800, 890 / 950, 0.89],
            "thinned": False,
        }
    )


@pytest.mark.parametrize("assured", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_the_chosen_cutoff_is_that_of_a_search_over_all(seed, assured):
    rows, target = routed(seed, decimals=(1, 6)[seed % 2]), (0.6, 0.75, 0.85)[seed % 3]
    is_right, confidences = rows["labels"] == rows["predictions"], rows["confidences"]

    def accuracy(cutoff):
        own = is_right[confidences >= cutoff]
        method = "beta" if own.sum() <= 3 else "wilson"
        return proportion_confint(own.sum(), own.size, method=method)[0] if assured else own.mean()

    qualifying = [cutoff for cutoff in np.unique(confidences[confidences >= 0]) if accuracy(cutoff) >= target]
    found = answer("threshold", **rows, min_accuracy=target, assured=assured)
    assert found["min_confidence"] == min(qualifying, default=None)
    assert values(found)["coverage"] == close_to(np.mean(confidences >= min(qualifying, default=np.inf)))
    if assured and qualifying:
        assert found["metrics"]["selective_accuracy"]["low"] >= target


def test_intervals_allow_for_the_choice():
    rows = routed(1, rows=2000, decimals=6)
    tuned = answer("threshold", **rows, min_accuracy=0.85)
    given = answer("threshold", **rows, min_confidence=tuned["min_confidence"])
    assert values(tuned) == values(given)
    assert tuned["min_confidence_interval"]["low"] < tuned["min_confidence"] < tuned["min_confidence_interval"]["high"]
    for wide, narrow in [(tuned, given), (tuned["classes"][0], given["classes"][0])]:
        for name in {"coverage", "recall"} & {*wide["metrics"]}:
            assert wide["metrics"][name]["low"] < narrow["metrics"][name]["low"] - 0.01
            assert wide["metrics"][name]["high"] > narrow["metrics"][name]["high"] + 0.01


def test_without_a_cutoff_that_qualifies_nothing_is_answered():
    found = answer("threshold", **CONFIDENT, min_accuracy=0.9, assured=True)
    assert (found["min_confidence"], values(found)["coverage"], values(found)["selective_accuracy"]) == (None, 0, None)
    assert found["metrics"]["coverage"]["high"] > 0.5
    assert "constraints_unmet" in codes(found)


@pytest.mark.parametrize("options", [{}, {"min_accuracy": 0.9}, {"min_confidence": 0.5}])
def test_a_model_that_never_answers(options):
    found = rocserve.threshold(
        labels=list("abc"), predictions=[None] * 3, confidences=[None] * 3, abstain=[None], **options
    )
    assert (found.metrics.coverage.value, found.coverage_curve) == (0, None)
    assert "0.000" in str(found)


def test_the_confidence_of_a_matrix_is_its_highest_score():
    rows = class_rows(0)
    scores = rows["score_matrix"]
    as_labels = {"labels": rows["labels"], "predictions": scores.argmax(axis=1), "confidences": scores.max(axis=1)}
    assert answer("threshold", **rows, min_accuracy=0.8) == answer("threshold", **as_labels, min_accuracy=0.8)


def test_a_thinned_curve_keeps_its_ends_and_real_points():
    rows = routed(0, decimals=6)
    full, thinned = (answer("threshold", **rows, max_points=most)["coverage_curve"] for most in (1000, 7))
    at = [full["thresholds"].index(each) for each in thinned["thresholds"]]
    assert (thinned["thinned"], len(at), at[0], at[-1]) == (True, 7, 0, len(full["thresholds"]) - 1)
    assert thinned["coverage"] == [full["coverage"][each] for each in at]
    assert full["coverage"][-1] == np.mean(rows["confidences"] >= 0)
    assert "coverage_curve" not in answer("threshold", **rows, max_points=0)


def test_a_table_lists_null_and_words_that_look_like_it():
    table = b"label,said\na,a\nb,N/A\nb,\na,Refused\nb,b\n"
    found = rocserve.threshold(table, predictions="said", abstain=["N/A", "null", "refused"])
    assert (found.matrix.classes, found.metrics.coverage.value) == (["a", "b"], 0.4)


def test_coverage_can_have_a_target():
    assert answer("threshold", **BY_HAND, targets={"coverage": 0.7, "selective_accuracy": 0.99})["targets"] == {
        "coverage": "met",
        "selective_accuracy": "missed",
    }


@pytest.mark.parametrize(
    ("fields", "pointer", "word"),
    [
        (BY_HAND | {"positive_label": "x"}, "/positive_label", "multiclass"),
        (BY_HAND | {"task": "binary"}, "/task", "multiclass"),
        (BY_HAND | {"abstain": ["REFUSED"]}, "/predictions/4", "`abstain`"),
        (BY_HAND | {"abstain": ["REFUSED", None, "y"]}, "/abstain", "is a class"),
        (BY_HAND | {"min_accuracy": 0.9}, "/min_accuracy", "`confidences`"),
        (CONFIDENT | {"min_accuracy": 0.9, "min_confidence": 0.5}, "/min_confidence", "`min_accuracy`"),
        (CONFIDENT | {"targets": {"coverage": 0.5}}, "/targets/coverage", "`abstain`"),
        (CONFIDENT | {"confidences": [None, *[0.5] * 5]}, "/confidences/0", "null"),
        (class_rows(0) | {"abstain": ["none"]}, "/abstain", "`min_confidence`"),
        (class_rows(0) | {"min_confidence": 0.5, "direction": "lower"}, "/min_confidence", "Negate"),
        (class_rows(0, multilabel=True) | {"min_confidence": 0.5}, "/min_confidence", "multiclass"),
        ({"labels": [0, 1], "scores": [0.1, 0.9], "min_accuracy": 0.9}, "/scores", "`score_matrix`"),
    ],
)
def test_errors_name_the_field(fields, pointer, word):
    status, at, message = refusal("threshold", **fields)
    assert (status, at) == (422, pointer)
    assert word in message
