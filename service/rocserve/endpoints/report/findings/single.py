"""Findings about one model on all rows: its ranking, its probabilities and its decisions."""

import math
from collections.abc import Iterator

from rocserve.endpoints.compare import wording as compare_wording
from rocserve.endpoints.report.findings.finding import Report, finding
from rocserve.endpoints.report.schema import Finding
from rocserve.evaluation.simultaneous import bonferroni_limits
from rocserve.render import wording
from rocserve.render.wording import Interval, JsonObject, in_words, quoted, rate, rate_in_words

_SLIGHT = 1.1
_FAR = 0.02
_FEWEST_IN_A_BIN = 30


def findings(report: Report) -> Iterator[Finding]:
    sections = report.sections
    if "roc" in sections and "pr" in sections:
        yield from _ranking(report.subject, sections["roc"], sections["pr"])
    if calibration := sections.get("calibration"):
        yield from (_top_class if calibration["task"] == "multiclass" else _calibration)(report, calibration)
    if decided := sections.get("threshold"):
        if next(report.warned("constraints_unmet"), None) and not decided["metrics"]:
            message = f"No threshold of {report.subject} meets the constraints."
            yield finding("constraints_unmet", message, "threshold", "metrics")
        if decided["metrics"]:
            yield from _of_classes(report, decided) if "classes" in decided else _at_threshold(report, decided)


def _ranking(subject: str, roc: JsonObject, pr: JsonObject) -> Iterator[Finding]:
    area = roc["auc"]
    if area["low"] is None or area["high"] < 0.5:
        return
    areas = f"ROC AUC {in_words(area)}, average precision {in_words(pr['average_precision'])}"
    if pr["baseline"] is not None:
        areas += f" where chance gets {wording.number(pr['baseline'])}"
    if area["low"] <= 0.5:
        message = f"These rows do not show that {subject} ranks better than chance: {areas}."
        yield finding("maybe_chance", message, "roc", "auc")
    elif doubt := compare_wording.leaks(subject, roc):
        yield finding("nearly_perfect", f"{doubt[0]} It has {areas}.", "roc", "auc")
    else:
        yield finding("ranking", f"{subject} ranks better than chance: {areas}.", "roc", "auc")


def _calibration(report: Report, calibration: JsonObject) -> Iterator[Finding]:
    """The largest significant fault, if the endpoint warns of one. That warning allows for its several tests."""
    warned = (warning["pointer"][1:] for name, warning in report.warned("miscalibrated") if name == "calibration")
    if (member := next(warned, None)) is None:
        return
    slope, ratio = calibration["slope"], calibration["observed_expected"]
    low, high = _limits(report, slope, 4)
    if member == "observed_expected" and not low <= 1 <= high and _factor(slope) > _factor(ratio):
        member = "slope"
    estimate = calibration[member]
    degree = "a little " if _factor(estimate) < _SLIGHT else ""
    if member == "observed_expected":
        side = "low" if ratio["value"] > 1 else "high"
        fault = f"are {degree}too {side}: positives are {in_words(ratio)} times as common as they predict"
    elif member == "slope":
        fault = f"are {degree}too {'timid' if slope['value'] > 1 else 'extreme'}"
        fault = fault if slope["value"] > 0 else "do not rise with the risk"
        fault += f": their calibration slope is {in_words(slope)}, where 1 is right"
    else:
        fault = "differ significantly from the observed rates in some ranges"
        fault += f": their calibration error is {in_words(estimate)}" if estimate["low"] else ""
    yield finding("miscalibrated", f"The probabilities of {report.subject} {fault}.", "calibration", member)


def _top_class(report: Report, calibration: JsonObject) -> Iterator[Finding]:
    """The fullest bin in which the top class's probability is significantly far from how often that class is right."""
    curve, off = calibration["curve"] or {"rows": ()}, {}
    for at, rows in enumerate(curve["rows"]):
        right: Interval = {"value": curve["positive_rate"][at], "low": curve["low"][at], "high": curve["high"][at]}
        low, high = _limits(report, right, len(curve["rows"]))
        if rows >= _FEWEST_IN_A_BIN and max(low - curve["mean_score"][at], curve["mean_score"][at] - high) > _FAR:
            off[at] = right
    if off:
        at = max(off, key=lambda at: curve["rows"][at])
        sure = curve["mean_score"][at]
        fault = f"too {'timid' if off[at]['value'] > sure else 'extreme'}"
        evidence = f"where it is about {sure:.0%} sure of a class, it is right on {rate_in_words(off[at])} of the rows"
        message = f"The probabilities of {report.subject} are {fault}: {evidence}."
        yield finding("miscalibrated", message, "calibration", "curve")


def _factor(estimate: JsonObject) -> float:
    """How many times too large or too small an estimate is whose ideal is 1."""
    value: float = estimate["value"]
    return max(value, 1 / value) if value > 0 else math.inf


def _limits(report: Report, estimate: Interval, count: int) -> tuple[float, float]:
    return bonferroni_limits(estimate["value"], estimate["low"], estimate["high"], report.request.confidence, count)


def _at_threshold(report: Report, decided: JsonObject) -> Iterator[Finding]:
    metrics, data, threshold = decided["metrics"], decided["data"], decided["threshold"]
    if not (data["positives"] and data["negatives"]):
        return
    start = report.subject
    if threshold is not None:
        aim = report.request.given().get("optimize")
        chosen = f", chosen for the best {wording.term(aim)}" if aim else ""
        start = f"At a threshold of {wording.threshold(threshold)}{chosen}, {start}"
    if metrics["precision"]["value"] is None:
        yield finding("at_threshold", f"{start} flags nothing.", "threshold", "confusion")
        return
    recall, precision = rate_in_words(metrics["recall"]), rate_in_words(metrics["precision"])
    message = f"{start} finds {recall} of the positives, and {precision} of what it flags is positive."
    yield finding("at_threshold", message, "threshold", "metrics")


def _of_classes(report: Report, decided: JsonObject) -> Iterator[Finding]:
    subject, metrics, classes = report.subject, decided["metrics"], decided["classes"]
    if decided["task"] == "multiclass":
        masses = [part["data"]["positives"] for part in classes]
        message = (
            f"{subject} is right on {rate_in_words(metrics['accuracy'])} of the rows. Always predicting the commonest "
            f"class gets {rate(max(masses) / sum(masses))}."
        )
        yield finding("accuracy", message, "threshold", "metrics", "accuracy")
    recalls = {at: part["metrics"]["recall"] for at, part in enumerate(classes) if part["metrics"]}
    recalls = {at: recall for at, recall in recalls.items() if recall["high"] is not None}
    if not recalls:
        return
    weakest, mean = min(recalls, key=lambda at: recalls[at]["high"]), metrics["recall"]
    if mean["low"] is not None and _limits(report, recalls[weakest], len(recalls))[1] < mean["low"]:
        message = (
            f"{subject} finds only {rate_in_words(recalls[weakest])} of the class {quoted(classes[weakest]['label'])}, "
            f"against {rate(mean['value'])} on average."
        )
        yield finding("weak_class", message, "threshold", "classes", weakest, "metrics", "recall")
