"""Small requests whose answers can be worked out on paper."""

import math

import pytest

from tests.answers import answer, close_to, codes, leaves

FOUR = {"labels": [1, 0, 1, 0], "scores": [0.9, 0.7, 0.4, 0.2]}
TOP_IS_WRONG = FOUR | {"labels": [0, 1, 1, 0]}
TABLE = {"labels": [1, 0, 1, 0], "predictions": [1, 1, 0, 0]}
TWO_LABELS = {
    "label_matrix": [[1, 0], [0, 1], [1, 1], [0, 0]],
    "score_matrix": [[0.9, 3], [0.7, 8], [0.4, 6], [0.2, 1]],
}
GOOD, POOR = [0.9, 0.8, 0.4, 0.5, 0.3, 0.1], [0.9, 0.35, 0.2, 0.5, 0.3, 0.1]
PERFECT, CONSTANT = [0.9, 0.8, 0.7, 0.3, 0.2, 0.1], [0.5] * 6
SIX = [1, 1, 1, 0, 0, 0]


def two_models(old, new, labels=SIX, **options):
    return {"labels": labels, "models": [{"name": "old", "scores": old}, {"name": "new", "scores": new}], **options}


# An endpoint, a request, values by their JSON Pointer, and any warnings that must be there.
CASES = {
    "ties move together": (
        "roc",
        {"labels": [1, 1, 0, 1, 0, 0], "scores": [0.9, 0.5, 0.5, 0.5, 0.5, 0.1]},
        {"/auc/value": 7 / 9, "/tied_pairs": 4 / 9, "/curve/thresholds/2": 0.5, "/curve/thresholds/3": 0.1},
    ),
    "ties in the PR area": (
        "pr",
        {"labels": [1, 0, 0, 1, 1, 0], "scores": [0.9, 0.5, 0.5, 0.5, 0.5, 0.1]},
        {"/average_precision/value": 1 / 3 + 2 / 3 * 3 / 5},
    ),
    "no positives": ("roc", {"labels": [0, 0, 0], "scores": [0.2, 0.6, 0.9]}, {"/auc/value": None}, "one_class"),
    "no positives at a threshold": (
        "threshold",
        {"labels": [0, 0, 0], "scores": [0.2, 0.6, 0.9]},
        {"/metrics/specificity/value": 1 / 3, "/metrics/precision/value": 0, "/metrics/recall/value": None},
    ),
    "the largest doubles": ("roc", FOUR | {"scores": [1.7e308, 0.7, 0.4, -1.7e308]}, {"/auc/value": 0.75}),
    "tiny scores": ("pr", FOUR | {"scores": [4e-12, 3e-12, 2e-12, 1e-12]}, {"/average_precision/value": 5 / 6}),
    "adjacent doubles": ("roc", {"labels": [0, 1], "scores": [0.3, math.nextafter(0.3, 1)]}, {"/auc/value": 1}),
    "both zeros are one score": ("roc", {"labels": [0, 1], "scores": [-0.0, 0.0]}, {"/tied_pairs": 1}),
    "large logits": ("roc", FOUR | {"scores": [43, 42, 41, 40]}, {"/auc/value": 0.75, "/curve/thresholds/1": 43}),
    "a zero weight makes no point": (
        "pr",
        {"labels": [0, 1, 0, 1], "scores": [0.9, 0.8, 0.6, 0.4], "weights": [0, 2, 1, 1]},
        {"/average_precision/value": 11 / 12, "/curve/thresholds/0": 0.8},
    ),
    "a score at the threshold": ("threshold", FOUR | {"threshold": 0.4}, {"/confusion/tp": 2, "/confusion/fp": 1}),
    "lower is positive": (
        "threshold",
        FOUR | {"scores": [1, 3, 6, 8], "direction": "lower", "threshold": 6},
        {"/confusion/tp": 2, "/confusion/fp": 1},
    ),
    "a bad model is not turned round": (
        "roc",
        {"labels": [1, 1, 0, 0], "scores": [0.1, 0.5, 0.3, 0.8], "counts": [50] * 4},
        {"/auc/value": 0.25},
        "worse_than_chance",
    ),
    "nothing qualifies": (
        "threshold",
        TOP_IS_WRONG | {"min_precision": 0.8},
        {"/threshold": None, "/metrics": None},
        "constraints_unmet",
    ),
    "precision can rise again": ("threshold", TOP_IS_WRONG | {"min_precision": 0.6}, {"/threshold": 0.4}),
    "equal optima": ("threshold", FOUR | {"optimize": "youden"}, {"/threshold": 0.4}),
    "least cost": (
        "threshold",
        FOUR | {"optimize": "cost", "cost_fp": 3},
        {"/threshold": 0.9, "/metrics/cost/value": 0.25},
    ),
    "a weighted queue": ("threshold", FOUR | {"weights": [1, 20, 1, 20], "max_flagged": 10}, {"/threshold": 0.9}),
    "a sweep keeps its order": (
        "threshold",
        FOUR | {"threshold_sweep": [0.3, 0.95, 0.7]},
        {f"/threshold_sweep/precision/{at}": value for at, value in enumerate([2 / 3, None, 0.5])},
    ),
    "a range that ends inside a tie": (
        "roc",
        {"labels": [1, 1, 0, 0, 1, 0, 0], "scores": [0.9, 0.6, 0.6, 0.6, 0.3, 0.2, 0.1], "fpr_range": [0, 0.25]},
        {"/partial_auc/value": 5 / 48, "/partial_auc_standardized/value": 2 / 3},
    ),
    "a constant model": (
        "pr",
        {"labels": [1] + [0] * 9, "scores": [0.5] * 10},
        {"/average_precision/value": 0.1, "/auc_integral": 0.1, "/auc_trapezoid": 0.55},
        "hard_scores",
    ),
    "the three PR areas": (
        "pr",
        FOUR,
        {"/average_precision/value": 5 / 6, "/auc_integral": 1 - math.log(1.5) / 2, "/auc_trapezoid": 19 / 24},
    ),
    "DeLong's error": ("roc", {"labels": SIX, "scores": GOOD}, {"/auc/standard_error": 2**0.5 / 9}, "few_positives"),
    "model minus baseline": (
        "compare",
        two_models(POOR, GOOD),
        {
            "/comparisons/0/auc/value": 2 / 9,
            "/comparisons/0/auc/p_value": math.erfc(1),
            "/comparisons/0/dominant": "new",
        },
    ),
    "identical models": (
        "compare",
        two_models(GOOD, GOOD, margin=0.01),
        {"/comparisons/0/auc/p_value": 1, "/verdict": "inconclusive"},
    ),
    "no spread is no proof": (
        "compare",
        two_models(CONSTANT, PERFECT),
        {"/comparisons/0/auc/value": 0.5, "/comparisons/0/auc/p_value": None},
    ),
    "a gate on one class": ("compare", two_models(GOOD, POOR, [0] * 6, margin=0.5), {"/verdict": "inconclusive"}),
    "twenty billion rows": (
        "threshold",
        TABLE | {"counts": [9 * 10**9, 10**9, 10**9, 9 * 10**9]},
        {"/metrics/mcc/value": 0.8, "/data/rows": 2 * 10**10},
    ),
    "late labels": (
        "roc",
        {"labels": [1, 0, None, 1, 0, 1], "scores": [0.9, 0.7, 0.5, 0.4, 0.2, None], "drop_missing": True},
        {"/auc/value": 0.75, "/data/dropped": 2, "/data/rows": 4},
        "rows_dropped",
    ),
    "ROC and PR disagree": (
        "compare",
        two_models([4, 2, 3, 3, 1], [2, 2, 2, 1, 1], [1, 1, 0, 0, 0], counts=[10, 10, 500, 250, 1250]),
        {
            "/comparisons/0/auc/value": 7 / 8 - 13 / 16,
            "/models/0/average_precision/value": (1 + 20 / 770) / 2,
            "/models/1/average_precision/value": 20 / 520,
            "/comparisons/0/dominant": None,
            "/verdict": "worse",
        },
        "rankings_disagree",
    ),
    "ten patients": (
        "threshold",
        TABLE | {"counts": [2, 1, 1, 6]},
        {"/metrics/recall/value": 2 / 3, "/metrics/fpr/value": 1 / 7},
    ),
    "many negatives": ("threshold", TABLE | {"counts": [90, 1000, 10, 9000]}, {"/metrics/precision/value": 9 / 109}),
    "the same, foretold": (
        "threshold",
        TABLE | {"counts": [90, 10, 10, 90], "prevalence": 1 / 101},
        {"/metrics/precision/value": 9 / 109, "/metrics/recall/value": 0.9},
    ),
    "95% accuracy by flagging nothing": (
        "threshold",
        TABLE | {"counts": [0, 0, 5, 95]},
        {"/metrics/accuracy/value": 0.95, "/metrics/precision/value": None, "/metrics/f1/value": 0},
        "accuracy_misleading",
        "undefined",
    ),
    "F1 at equal recall": (
        "compare",
        two_models(
            [0.9, 0.1, 0.9, 0.9, 0.1],
            [0.7, 0.2, 0.7, 0.2, 0.2],
            [1, 1, 0, 0, 0],
            counts=[75, 25, 75, 150, 2000],
            min_recall=0.75,
        ),
        {"/models/0/metrics/f1/value": 0.375, "/models/1/threshold": 0.7, "/comparisons/0/precision/value": 0.25},
        "hard_scores",
    ),
    "a class without rows": (
        "roc",
        {"labels": list("aabb"), "classes": list("abc"), "score_matrix": [[6, 3, 1], [3, 5, 2], [4, 4, 2], [1, 7, 2]]},
        {"/auc/value": 0.75, "/classes/2/auc/value": None},
        "class_absent",
    ),
    "multilabel": ("roc", TWO_LABELS, {"/auc/value": 0.875}),
    "a threshold per label": (
        "threshold",
        TWO_LABELS | {"min_precision": 0.9},
        {"/classes/0/threshold": 0.9, "/classes/1/threshold": 6, "/metrics/recall/value": 0.75},
    ),
    "a segment of one class": (
        "roc",
        FOUR | {"segments": {"shop": list("aaab")}},
        {"/auc/value": 0.75, "/segments/0/auc/value": 0.5, "/segments/1/auc/value": None},
        "one_class",
    ),
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_worked_case(case):
    name, fields, expected, *warnings = case
    found = answer(name, **fields)
    assert {pointer: leaves(found)[pointer] for pointer in expected} == close_to(expected, 1e-12)
    assert codes(found) >= set(warnings)


def test_six_rows_in_perfect_order_are_not_certainty():
    auc = answer("roc", labels=SIX, scores=PERFECT)["auc"]
    assert (auc["value"], auc["high"]) == (1, 1)
    assert auc["low"] < 0.8


def test_the_warning_on_confidences_sent_as_scores():
    rows = {"labels": [1, 0, 1, 0], "scores": [0.99, 0.99, 0.6, 0.6]}
    for name in ("roc", "threshold", "calibration"):
        assert "confidence_as_score" in codes(answer(name, **rows, counts=[45, 45, 5, 5]))
    assert "confidence_as_score" in codes(answer("roc", **rows, counts=[13, 13, 2, 2]))
    assert "confidence_as_score" not in codes(answer("roc", **rows, counts=[13, 13, 2, 1]))
    assert "confidence_as_score" not in codes(answer("roc", **rows, counts=[45, 5, 5, 45]))
