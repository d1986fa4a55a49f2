"""Findings about predicted labels: the rates at a threshold, abstention, sets, and weak or confused classes."""

from collections.abc import Iterator

import numpy as np

from rocserve.endpoints.report.findings.finding import Report, finding
from rocserve.endpoints.report.record import threshold_rule
from rocserve.endpoints.report.schema import Finding
from rocserve.endpoints.threshold import predictions
from rocserve.endpoints.threshold.schema import ThresholdRequest, ThresholdResponse
from rocserve.render import wording
from rocserve.render.wording import in_words, quoted, rate, rate_in_words
from rocserve.schemas.responses import Metrics

# With fewer classes the whole matrix is read at a glance, and fewer rows in a cell show no pattern.
_FEWEST_CLASSES, _FEWEST_CONFUSED = 4, 5


def findings(report: Report) -> Iterator[Finding]:
    if not (decided := report.sections.get("threshold")):
        return
    if metrics := decided["metrics"]:
        yield from (_weak_class if "classes" in decided else _at_threshold)(report, decided, metrics)
        yield from _of_whole_rows(report, decided, metrics)
        yield from _confused_pair(report, decided)
    elif any(warning["code"] == "constraints_unmet" for warning in decided["warnings"]):
        message = f"No threshold of {report.subject} meets the constraints."
        yield finding("constraints_unmet", message, "threshold", "metrics")


def _at_threshold(report: Report, decided: ThresholdResponse, metrics: Metrics) -> Iterator[Finding]:
    if not (decided["data"]["positives"] and decided["data"]["negatives"]):
        return
    start, threshold = report.subject, decided["threshold"]
    if threshold is not None and not report.has_labels_as_scores():
        rule = threshold_rule(report.request)
        is_default = not rule and report.given.keys().isdisjoint({"threshold", "thresholds"})
        which = "the default threshold" if is_default else "a threshold"
        start = f"At {which} of {wording.threshold(threshold)}{rule and f', chosen {rule}'}, {start}"
    if metrics["precision"]["value"] is None:
        yield finding("at_threshold", f"{start} predicts no positive.", "threshold", "confusion")
        return
    recall, specificity, precision = (rate_in_words(metrics[name]) for name in ("recall", "specificity", "precision"))
    message = f"{start} has a recall (sensitivity) of {recall} and a specificity of {specificity}. "
    message += f"Its precision (PPV) is {precision}"
    message += "." if metrics["npv"]["value"] is None else f" and its NPV {rate_in_words(metrics['npv'])}."
    yield finding("at_threshold", message, "threshold", "metrics")


def _weak_class(report: Report, decided: ThresholdResponse, metrics: Metrics) -> Iterator[Finding]:
    """The class whose recall has the lowest upper limit, if it is significantly below the mean."""
    classes, mean, (_, upper) = decided["classes"], metrics["recall"], report.simultaneous["threshold"]
    recalls = {at: own["recall"] for at, part in enumerate(classes) if (own := part["metrics"])}
    highs = [(recall["high"], at) for at, recall in recalls.items() if recall["high"] is not None]
    if not highs or mean["low"] is None:
        return
    _, weakest = min(highs)
    if upper[weakest] < mean["low"]:
        message = (
            f"{report.subject} finds only {rate_in_words(recalls[weakest])} of the class "
            f"{quoted(classes[weakest]['label'])}, against {rate(mean['value'])} on average."
        )
        yield finding("weak_class", message, "threshold", "classes", weakest, "metrics", "recall")


def _of_whole_rows(report: Report, decided: ThresholdResponse, metrics: Metrics) -> Iterator[Finding]:
    request = report.request.options_of(ThresholdRequest)
    if message := predictions.answering(report.subject, request, decided):
        is_unmet = request.min_accuracy is not None and decided["min_confidence"] is None
        yield finding("constraints_unmet" if is_unmet else "coverage", message, "threshold", "metrics", "coverage")
    elif decided["task"] == "multiclass":
        masses = [part["data"]["positives"] or 0 for part in decided["classes"]]
        message = (
            f"{report.subject} is right on {rate_in_words(metrics['accuracy'])} of the rows. Always predicting the "
            f"commonest class gets {rate(max(masses) / sum(masses))}."
        )
        yield finding("accuracy", message, "threshold", "metrics", "accuracy")
    if "hit_rate" in metrics and request.labels is not None:
        message = (
            f"The sets of {report.subject} hold the true label on {rate_in_words(metrics['hit_rate'])} of the rows, "
            f"and have {in_words(metrics['set_size'])} labels on average."
        )
        yield finding("hit_rate", message, "threshold", "metrics", "hit_rate")
    elif "exact_match" in metrics:
        message = (
            f"{report.subject} gets every label right on {rate_in_words(metrics['exact_match'])} of the rows. The "
            f"{wording.average(request)} of its F1 is {in_words(metrics['f1'])}."
        )
        yield finding("exact_match", message, "threshold", "metrics", "exact_match")


def _confused_pair(report: Report, decided: ThresholdResponse) -> Iterator[Finding]:
    if (matrix := decided.get("matrix")) is None or len(matrix["classes"]) < _FEWEST_CLASSES:
        return
    counts = np.asarray(matrix["rows"])
    for actual, predicted in zip(*predictions.largest_confusions(counts, 1), strict=True):
        totals = [part["data"]["positives"] or 0 for part in decided["classes"]]
        count = counts[actual, predicted]
        if count / sum(totals) * decided["data"]["rows"] >= _FEWEST_CONFUSED:
            names = [quoted(matrix["classes"][at]) for at in (actual, predicted)]
            message = (
                f"The commonest error of {report.subject} is to take {names[0]} for {names[1]}: "
                f"{rate(count / totals[actual])} of that class, and {rate(count / (counts.sum() - counts.trace()))} "
                "of all wrong answers."
            )
            yield finding("confused_pair", message, "threshold", "matrix", "rows", int(actual), int(predicted))
