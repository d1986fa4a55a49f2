"""Findings about one model on all rows: its ranking and its predictions."""

from collections.abc import Iterator

from rocserve.endpoints.compare import wording as compare_wording
from rocserve.endpoints.pr.schema import PrResponse
from rocserve.endpoints.report.findings.finding import Report, finding
from rocserve.endpoints.report.record import threshold_rule
from rocserve.endpoints.report.schema import Finding
from rocserve.endpoints.roc.schema import RocResponse
from rocserve.endpoints.threshold.schema import ThresholdResponse
from rocserve.render import wording
from rocserve.render.wording import in_words, quoted, rate, rate_in_words


def findings(report: Report) -> Iterator[Finding]:
    sections = report.sections
    if "roc" in sections and "pr" in sections:
        # The ROC AUC of predicted labels is only their balanced accuracy.
        found = _ranking(report.subject, sections["roc"], sections["pr"])
        yield from (each for each in found if each["code"] != "ranking" or not report.warns("roc", "hard_scores"))
    if decided := sections.get("threshold"):
        if next(report.warned("constraints_unmet"), None) and not decided["metrics"]:
            message = f"No threshold of {report.subject} meets the constraints."
            yield finding("constraints_unmet", message, "threshold", "metrics")
        if decided["metrics"]:
            yield from _of_classes(report, decided) if "classes" in decided else _at_threshold(report, decided)


def _ranking(subject: str, roc: RocResponse, pr: PrResponse) -> Iterator[Finding]:
    area = roc["auc"]
    if area["low"] is None or (area["high"] or 0) < 0.5:
        return
    areas = f"ROC AUC {in_words(area)}, average precision {in_words(pr['average_precision'])}"
    if pr["baseline"] is not None:
        areas += f" where chance gets {wording.number(pr['baseline'])}"
    if area["low"] <= 0.5:
        message = f"These rows do not show that {subject} ranks better than chance: {areas}."
        yield finding("maybe_chance", message, "roc", "auc")
    elif leak := compare_wording.leaks(subject, roc):
        yield finding("nearly_perfect", f"{leak[0]} It has {areas}.", "roc", "auc")
    else:
        yield finding("ranking", f"{subject} ranks better than chance: {areas}.", "roc", "auc")


def _at_threshold(report: Report, decided: ThresholdResponse) -> Iterator[Finding]:
    metrics, data, threshold = decided["metrics"], decided["data"], decided["threshold"]
    if not (metrics and data["positives"] and data["negatives"]):
        return
    start = report.subject
    if threshold is not None and not report.has_labels_as_scores("calibration"):
        rule = threshold_rule(report.request)
        is_default = not rule and report.request.given().keys().isdisjoint({"threshold", "thresholds"})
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


def _of_classes(report: Report, decided: ThresholdResponse) -> Iterator[Finding]:
    subject, metrics, classes = report.subject, decided["metrics"] or {}, decided["classes"]
    if decided["task"] == "multiclass" and "coverage" not in metrics:
        masses = [part["data"]["positives"] or 0 for part in classes]
        message = (
            f"{subject} is right on {rate_in_words(metrics['accuracy'])} of the rows. Always predicting the commonest "
            f"class gets {rate(max(masses) / sum(masses))}."
        )
        yield finding("accuracy", message, "threshold", "metrics", "accuracy")
    recalls = {at: part["metrics"]["recall"] for at, part in enumerate(classes) if part["metrics"]}
    recalls = {at: recall for at, recall in recalls.items() if recall["high"] is not None}
    if not recalls:
        return
    weakest, mean = min(recalls, key=lambda at: recalls[at]["high"] or 0), metrics["recall"]
    if mean["low"] is not None and report.limits(recalls[weakest], len(recalls))[1] < mean["low"]:
        message = (
            f"{subject} finds only {rate_in_words(recalls[weakest])} of the class {quoted(classes[weakest]['label'])}, "
            f"against {rate(mean['value'])} on average."
        )
        yield finding("weak_class", message, "threshold", "classes", weakest, "metrics", "recall")
