"""Findings about where the model fails: the slices that a search found, and the gaps between segments."""

from collections.abc import Iterator

from rocserve.endpoints.report.findings.finding import Report, finding
from rocserve.endpoints.report.schema import Finding
from rocserve.render import wording
from rocserve.render.gaps import differs
from rocserve.render.wording import JsonObject, in_words, quoted

_MOST_SLICES = 3
# Gaps in the other figures follow from a segment's share of positives, and need not be the model's fault.
_GAPS = {"auc": "roc", "recall": "threshold", "fpr": "threshold"}
_FAULTS = {"auc": "ranks worse", "recall": "misses more positives", "fpr": "raises more false alarms"}


def findings(report: Report) -> Iterator[Finding]:
    slices = report.sections.get("slices", {}).get("slices", [])[:_MOST_SLICES]
    for index, found in enumerate(slices):
        if not _is_like_the_whole(report, found):
            yield _of_slice(report, found, index)
    yield from _gaps(report, {found["metric"] for found in slices if "compare" not in report.sections})


def _is_like_the_whole(report: Report, found: JsonObject) -> bool:
    """Whether a model is worse on all rows, and not surely more so here. Naming the slice would then mislead."""
    for pair in report.sections.get("compare", {}).get("comparisons", ()):
        whole = pair.get(found["metric"])
        if {pair["baseline"], pair["model"]} == set(report.searched_pair) and whole and whole["verdict"] == "worse":
            return bool(min(abs(found["difference"][end]) for end in ("low", "high")) <= abs(whole["value"]))
    return False


def _of_slice(report: Report, found: JsonObject, index: int) -> Finding:
    where = f"where {wording.conditions(found['conditions'])} ({found['data']['rows']:,} rows)"
    fault = _FAULTS[found["metric"]]
    against = _against(found["metric"], found["estimate"], found["reference"], found["difference"])
    if not (pair := report.searched_pair):
        return finding("weak_slice", f"The model {fault} {where}: {against}.", "slices", "slices", index)
    baseline, model = map(quoted, pair)
    return finding("regressed_slice", f"{model} {fault} than {baseline} {where}: {against}.", "slices", "slices", index)


def _against(metric: str, own: JsonObject, reference: float, difference: JsonObject, where: str = "") -> str:
    values = f"{wording.number(own['value'])} against {wording.number(reference)}{where}"
    return f"{wording.term(metric)} {values}, a difference of {in_words(difference, '+')}"


def _gaps(report: Report, told: set[str]) -> Iterator[Finding]:
    """For each metric, its widest gap on the worse side. The metrics share the chance of a false finding."""
    level = (1 - report.request.confidence) / len(_GAPS)
    other = " in the reference" if report.request.given().get("references") else " elsewhere"
    for metric, name in _GAPS.items():
        segments, sign = report.sections.get(name, {}).get("segments", ()), 1 if metric == "fpr" else -1
        gaps = {at: gap for at, part in enumerate(segments) if (gap := part.get("gaps", {}).get(metric))}
        sure = [at for at, gap in gaps.items() if _is_sure(gap, sign, level)]
        if sure and metric not in told:
            at = max(sure, key=lambda at: sign * gaps[at]["value"])
            where = wording.conditions(segments[at]["conditions"])
            gap = _against(
                metric, segments[at].get("metrics", segments[at])[metric], gaps[at]["reference"], gaps[at], other
            )
            message = f"{report.subject} {_FAULTS[metric]} where {where}: {gap}."
            yield finding("segment_gap", message, name, "segments", at, "gaps", metric)


def _is_sure(gap: JsonObject, sign: int, level: float) -> bool:
    return differs(gap) and bool(sign * gap["value"] > 0 and gap["adjusted_p_value"] < level)
