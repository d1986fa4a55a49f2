"""Findings about predicted labels: abstention, sets, confused classes, and what a release changed."""

from collections.abc import Iterator

import numpy as np

from rocserve.endpoints.compare import wording as compare_wording
from rocserve.endpoints.compare.schema import CompareResponse
from rocserve.endpoints.report.findings.finding import Report, finding
from rocserve.endpoints.report.schema import Finding
from rocserve.endpoints.threshold import predictions
from rocserve.endpoints.threshold.schema import ThresholdRequest, ThresholdResponse
from rocserve.render import wording
from rocserve.render.wording import in_words, quoted, rate, rate_in_words

# With fewer classes the whole matrix is read at a glance, and fewer rows in a cell show no pattern.
_FEWEST_CLASSES, _FEWEST_CONFUSED = 4, 5


def findings(report: Report) -> Iterator[Finding]:
    if (decided := report.sections.get("threshold")) and decided["metrics"]:
        yield from _of_model(report, decided)
        yield from _confused_pair(report, decided)
    if compared := report.sections.get("compare"):
        yield from _changed_rows(report, compared)


def _of_model(report: Report, decided: ThresholdResponse) -> Iterator[Finding]:
    request, metrics = report.request.options_of(ThresholdRequest), decided["metrics"] or {}
    if message := predictions.answering(report.subject, request, decided):
        is_unmet = request.min_accuracy is not None and decided["min_confidence"] is None
        yield finding("constraints_unmet" if is_unmet else "coverage", message, "threshold", "metrics", "coverage")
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


def _changed_rows(report: Report, compared: CompareResponse) -> Iterator[Finding]:
    for index, pair in enumerate(compared["comparisons"]):
        if [pair["baseline"], pair["model"]] == report.searched_pair and (
            text := compare_wording.changes(pair, quoted)
        ):
            yield finding("fixed_and_broken", text, "compare", "comparisons", index, "broken")
