"""Holds each timed answer to scikit-learn's, so that a quick wrong answer never counts."""

import math
from functools import lru_cache, partial

import numpy as np
from sklearn import metrics

from tests.benchmarks.cells import rows_of
from tests.benchmarks.timing import in_process


def agree(found, expected):
    assert math.isclose(found, expected, rel_tol=1e-9), f"the answer is {found}, not {expected}"


def best_f1(truth, scores, sample_weight):
    precision, recall, _ = metrics.precision_recall_curve(truth, scores, sample_weight=sample_weight)
    return np.max(2 * precision * recall / np.maximum(precision + recall, 1e-300))


def accuracy(truth, scores, sample_weight):
    predicted = scores >= 0.5 if scores.ndim == 1 else scores.argmax(axis=1)
    return np.average(predicted == truth, weights=sample_weight)


def top_decile_gain(truth, scores, sample_weight):
    assert sample_weight is None
    return truth[scores >= np.sort(scores)[-math.ceil(len(scores) / 10)]].sum() / truth.sum()


@lru_cache
def expected(metric, shape, average=None):
    """The first model's figure."""
    rows = rows_of(shape)
    truth, scores, options = rows.truth, rows.outputs[0].astype(np.float64), {}
    if shape.classes and metric in (metrics.roc_auc_score, metrics.average_precision_score):
        truth, options = truth[:, None] == np.arange(shape.classes), {"average": average or "macro"}
    return metric(truth, scores, sample_weight=rows.others.get("weights"), **options)


def expected_area(shape):
    return expected(metrics.roc_auc_score, shape)


def area_in_process(compute, cell):
    """A contestant that gets the ROC AUC from `compute(truth, scores)`."""
    rows = rows_of(cell.shape)
    truth = rows.truth if cell.shape.classes else rows.truth.astype(bool)
    return in_process(partial(compute, truth, rows.outputs[0]), lambda found: agree(found, expected_area(cell.shape)))


def check_segments(cell, answer):
    """That none is missing, and that the one with most positives has the figure of its own rows."""
    rows = rows_of(cell.shape)
    ids = rows.others["segments"]
    assert len(answer["segments"]) == np.count_nonzero(np.bincount(ids))
    if cell.endpoint not in ("roc", "compare", "threshold") or "optimize" in cell.options or cell.shape.classes:
        return
    fullest = np.bincount(ids, rows.truth).argmax()
    [segment] = (each for each in answer["segments"] if each["value"] == str(fullest))
    truth, scores = rows.truth[ids == fullest], rows.outputs[0][ids == fullest]
    weights = rows.others["weights"][ids == fullest] if cell.shape.weights else None
    if cell.endpoint == "threshold":
        agree(segment["metrics"]["accuracy"]["value"], accuracy(truth, scores, weights))
    elif not truth.all():
        found = segment.get("models", [segment])[0]["auc"]["value"]
        agree(found, metrics.roc_auc_score(truth, scores, sample_weight=weights))


def check_answer(cell, status, answer):
    assert status == (422 if cell.shape.bad_rows else 200), f"{cell.name}: {status} {answer}"
    if cell.shape.bad_rows:
        return
    if cell.shape.segments:
        check_segments(cell, answer)
    match cell.endpoint:
        case "roc":
            found, metric = answer["auc"]["value"], metrics.roc_auc_score
        case "compare":
            found, metric = answer["models"][0]["auc"]["value"], metrics.roc_auc_score
        case "pr":
            found, metric = answer["average_precision"]["value"], metrics.average_precision_score
        case "threshold" if cell.options.get("optimize") == "f1":
            found, metric = answer["metrics"]["f1"]["value"], best_f1
        case "threshold":
            found, metric = answer["metrics"]["accuracy"]["value"], accuracy
        case "calibration":
            found, metric = answer["brier"]["value"], metrics.brier_score_loss
        case "gain":
            found, metric = answer["quantiles"]["gain"][0], top_decile_gain
    agree(found, expected(metric, cell.shape, cell.options.get("average")))
