"""Findings about parts of the rows: the slices and columns that the search reports, and gaps between segments."""

from collections.abc import Iterator

from rocserve.endpoints.report.findings.finding import Report, finding
from rocserve.endpoints.report.schema import Finding
from rocserve.endpoints.slices.schema import SlicesResponse, WeakSlice
from rocserve.render import wording
from rocserve.render.presenter import Segment, value_at
from rocserve.render.text.gaps import is_significant, of_segment
from rocserve.render.wording import in_words, quoted, rate, rate_in_words
from rocserve.schemas.gaps import Gap

_MOST_SLICES = 3
_MOST_LEAKS = 3
# The section and the path of each metric whose gaps are stated, and the sign of its worse side.
_GAPS = {
    "auc": ("roc", "auc", -1),
    "recall": ("threshold", "metrics/recall", -1),
    "fpr": ("threshold", "metrics/fpr", 1),
}


def findings(report: Report) -> Iterator[Finding]:
    search = report.sections.get("slices")
    if search and not report.has_misread_scores:
        caveat = " Without scores, that need not be the model's fault." * bool(report.warning("slices", "no_scores"))
        for index, found in enumerate(search["slices"][:_MOST_SLICES]):
            code, message = "regressed_slice", _of_slice(report, found)
            if found["against"] == "expected":
                code, message, caveat = "weak_slice", message + caveat, ""
            yield finding(code, message, "slices", "slices", index)
        yield from _leaks(search)
    other = "in the reference" if report.given.get("references") else "elsewhere"
    yield from _selection_gap(report, other)
    yield from _gaps(report, search, other)


def _of_slice(report: Report, found: WeakSlice) -> str:
    subject, estimate, reference = report.subject, found["estimate"], found["reference"]
    where = f"where {wording.conditions(found['conditions'])} ({found['data']['rows']:,} rows)"
    baseline = quoted(report.pair[0]) if found["against"] == "baseline" else ""
    if found["metric"] == "constant_score":
        shares = f"{rate(estimate['value'] or 0)} of these rows have it, against {rate(reference)} of the others"
        return f"{subject} nearly always gives one score {where}, as a fallback would: {shares}."
    is_unscored = not baseline and report.warning("slices", "no_scores")
    if found["metric"] == "observed_expected":
        times = f"positives are {in_words(estimate)} times as common"
        if is_unscored:
            return f"{times} {where} as in other rows with the same predictions."
        fault = f"{'under' if (estimate['value'] or 0) > 1 else 'over'}estimates the risk"
        claim = f"has regressed from {baseline} {where}, and {fault}" if baseline else f"{fault} {where}"
        return f"{subject} {claim}: {times} as in other rows with the same scores."
    fault, evidence = "ranks worse", f"ROC AUC {in_words(estimate)} against {wording.number(reference)}"
    if found["metric"] == "accuracy":
        fault, evidence = "makes more errors", f"accuracy {rate_in_words(estimate)} against {rate(reference)}"
    expected = "elsewhere" if is_unscored else "its scores predict"
    return f"{subject} {fault} than {baseline or expected} {where}: {evidence}."


def _leaks(search: SlicesResponse) -> Iterator[Finding]:
    leaks = {at: each["leak"] for at, each in enumerate(search["skipped_columns"]) if "leak" in each}
    if leaks:
        listed = wording.first_few([wording.conditions([leak]) for leak in leaks.values()], _MOST_LEAKS, "; ")
        columns = "a column that nearly gives" if len(leaks) == 1 else "columns that nearly give"
        message = (
            f"The search skips {columns} away the label or the errors: {listed}. That is to be expected of what is "
            "recorded after the outcome. Otherwise the model fails badly on those rows."
        )
        yield finding("possible_leak", message, "slices", "skipped_columns", next(iter(leaks)))


def _significant(report: Report, section: str, metric: str) -> Iterator[tuple[int, Segment, Gap]]:
    """Each segment whose gap in a metric is significant, with its position and that gap."""
    for at, segment in enumerate(report.by_name[section].get("segments", []) if section in report.sections else []):
        if (gap := of_segment(segment).get(metric)) and is_significant(gap):
            yield at, segment, gap


def _selection_gap(report: Report, other: str) -> Iterator[Finding]:
    """The significant gap whose ratio is furthest from 1, on either side: which outcome is favourable is unknown."""
    found = []
    for at, segment, gap in _significant(report, "threshold", "flagged_rate"):
        rates = value_at(segment, "metrics/flagged_rate") or 0, gap["reference"] or 0
        # Two segments that are each other's reference tie, and the less selected one is stated.
        found.append((round(min(rates) / max(rates), 9), rates, at, segment, gap))
    if found:
        _, (own, reference), at, segment, gap = min(found)
        message = (
            f"The selection rate (the share predicted positive) of {report.subject} is {rate(own)} where "
            f"{wording.segment(segment)}, against {rate(reference)} {other}: a difference of {in_words(gap, '+')}"
        )
        message += f" and a ratio of {in_words(gap['ratio'])}." if reference else "."
        yield finding("selection_gap", message, "threshold", "segments", at, "gaps", "flagged_rate")


def _gaps(report: Report, search: SlicesResponse | None, other: str) -> Iterator[Finding]:
    """For each metric, its widest significant gap on the worse side. A sound model has gaps too, where risk differs."""
    not_cleared = {condition["by"] for each in (search["slices"] if search else ()) for condition in each["conditions"]}
    not_cleared |= {each["name"] for each in (search["skipped_columns"] if search else ())}
    for metric, (name, path, sign) in _GAPS.items():
        worse = [each for each in _significant(report, name, metric) if sign * (each[2]["value"] or 0) > 0]
        if not worse:
            continue
        at, segment, gap = max(worse, key=lambda each: abs(each[2]["value"] or 0))
        message = (
            f"The {wording.term(metric)} of {report.subject} is {'higher' if sign > 0 else 'lower'} where "
            f"{wording.segment(segment)}: {wording.number(value_at(segment, path))} against "
            f"{wording.number(gap['reference'])} {other}, a difference of {in_words(gap, '+')}."
        )
        if search and not_cleared.isdisjoint(each["by"] for each in segment["conditions"]):
            message += " The search finds no slice there. The group may differ in risk, which need not make this fair."
        yield finding("segment_gap", message, name, "segments", at, "gaps", metric)
