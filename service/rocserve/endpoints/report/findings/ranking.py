"""Findings about how the scores rank the rows."""

from collections.abc import Iterator

from rocserve.endpoints.compare.wording import leaks
from rocserve.endpoints.report.findings.finding import Report, finding
from rocserve.endpoints.report.schema import Finding
from rocserve.render.presenter import follow, is_estimate
from rocserve.render.wording import in_words, number, quoted

# Warnings that are findings too, in words that need no knowledge of the request's fields.
_OF_SCORES = {
    "worse_than_chance": (
        "{model} ranks worse than chance, with a ROC AUC of {area}. The positive label or the direction of the scores "
        "is probably the wrong way round."
    ),
    "confidence_as_score": (
        "{model} ranks poorly, and all its scores are from 0.5 to 1. They may be its confidence in each prediction, "
        "and not the probability of the positive label."
    ),
    "hard_scores": (
        "{model} has at most two different scores, as predicted labels do. Its curves and ROC AUC then say little: "
        "send the scores from before the threshold, if there are any."
    ),
}


def findings(report: Report) -> Iterator[Finding]:
    name = "compare" if "compare" in report.sections else "roc"
    for code, template in _OF_SCORES.items():
        if warning := report.warning(name, code):
            scope, _, area = follow(report.by_name[name], warning["pointer"] + "/auc")
            subject = "the model" if scope.model is None else quoted(scope.model)
            message = template.format(model=subject, area=in_words(area if is_estimate(area) else None))
            yield finding(code, message, name, within=warning["pointer"] + "/auc")
    if "roc" in report.sections and "pr" in report.sections:
        yield from _against_chance(report)


def _against_chance(report: Report) -> Iterator[Finding]:
    subject, roc, pr = report.subject, report.sections["roc"], report.sections["pr"]
    if roc["auc"]["low"] is None or (roc["auc"]["high"] or 0) < 0.5:
        return
    areas = f"ROC AUC {in_words(roc['auc'])}, average precision {in_words(pr['average_precision'])}"
    if pr["baseline"] is not None:
        areas += f" where chance gets {number(pr['baseline'])}"
    if roc["auc"]["low"] <= 0.5:
        message = f"These rows do not show that {subject} ranks better than chance: {areas}."
        yield finding("maybe_chance", message, "roc", "auc")
    elif leak := leaks(subject, roc):
        yield finding("nearly_perfect", f"{leak[0]} It has {areas}.", "roc", "auc")
    elif not report.warning("roc", "hard_scores"):  # The ROC AUC of predicted labels is only their balanced accuracy.
        yield finding("ranking", f"{subject} ranks better than chance: {areas}.", "roc", "auc")
