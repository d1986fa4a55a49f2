"""Findings about the rows themselves, which affect every estimate."""

from collections.abc import Iterator

from rocserve.endpoints.report.findings.finding import Report, finding
from rocserve.endpoints.report.schema import Finding
from rocserve.render.presenter import follow
from rocserve.render.wording import in_words, labelling, quoted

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
    yield from _of_scores(report)
    name, section = next(iter(report.by_name.items()))
    data = section["data"]
    for sentence in labelling(report.request, data):
        yield finding("partly_labelled", sentence, name, "data", "unlabelled" if "unlabelled" in data else "dropped")
    if data["dropped"]:
        message = f"{data['dropped']:,} of {data['dropped'] + data['rows']:,} rows are left out, as a value is missing"
        yield finding("rows_dropped", f"{message} or the label is ignored or not final.", name, "data", "dropped")
    if data["rows"] and 0 in (data["positives"], data["negatives"]):
        which = f"{'No' if data['positives'] == 0 else 'Every'} row is {quoted(data['positive_label'])}"
        yield finding("one_class", f"{which}, so nothing can be said of how the scores rank.", name, "data")
    warned = {(warning["code"], warning["pointer"]) for warning in section["warnings"]}
    if few := [side for side in ("positives", "negatives") if (f"few_{side}", f"/data/{side}") in warned]:
        message = (
            f"There are very few {' and '.join(few)}, so rely on the confidence intervals rather than the estimates."
        )
        yield finding("few_rows", message, name, "data", few[0])


def _of_scores(report: Report) -> Iterator[Finding]:
    name = "compare" if "compare" in report.sections else "roc"
    for code, template in _OF_SCORES.items():
        for section, warning in report.warned(code):
            if section == name and "/classes/" not in warning["pointer"]:
                place = follow(report.by_name[name], warning["pointer"] + "/auc")
                subject = "the model" if place.scope.model is None else quoted(place.scope.model)
                message = template.format(model=subject, area=in_words(place.estimate))
                yield finding(code, message, name, within=warning["pointer"] + "/auc")
                break
