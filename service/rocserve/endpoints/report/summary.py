"""The findings, then the sections as chapters of tables, which the page shares. No estimate is in two tables."""

from collections import ChainMap
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from rocserve.endpoints.compare import summary as compare_summary
from rocserve.endpoints.compare import wording as compare_wording
from rocserve.endpoints.monitor import summary as monitor_summary
from rocserve.endpoints.monitor.schema import MonitorRequest
from rocserve.endpoints.report.findings.finding import Report
from rocserve.endpoints.report.record import sentences, threshold_rule
from rocserve.endpoints.report.schema import ReportRequest, ReportResponse
from rocserve.endpoints.roc import summary as roc_summary
from rocserve.endpoints.roc.schema import RocRequest
from rocserve.endpoints.slices import summary as slices_summary
from rocserve.endpoints.slices.schema import SlicesRequest
from rocserve.endpoints.threshold import summary as threshold_summary
from rocserve.endpoints.threshold.schema import ThresholdRequest, ThresholdResponse
from rocserve.render import wording
from rocserve.render.presenter import Node, common, defined, estimates
from rocserve.render.text import gaps, tables
from rocserve.render.text.blocks import Block, Paragraph, Table
from rocserve.render.text.warnings import relevant_warnings, warning_lines
from rocserve.schemas.requests import MatrixFields, Model

# What the tables of classes and segments take from each section.
_OF_PARTS = {
    "roc": ("auc",),
    "pr": ("average_precision",),
    "threshold": ("metrics/recall", "metrics/precision"),
    "calibration": ("observed_expected",),
}
_OF_GAPS = ("auc", "recall", "fpr", "flagged_rate")
# The warnings that a finding stands for, where that is not the one of its own name.
_STATED = {
    "maybe_clustered": ("maybe_clustered", "clusters_assumed"),
    "weak_slice": ("no_scores",),
    "few_rows": ("few_positives", "few_negatives"),
    "one_class": ("one_class", "undefined"),
}
# The warnings that the tables of gaps and of periods stand for.
_IN_TABLES = {"segments_differ", "moving_reference"}
_MOST_NOTES = 10


class Chapter(NamedTuple):
    name: str
    title: str
    blocks: Sequence[Block]


def blocks(request: ReportRequest, response: ReportResponse) -> Iterator[Block]:
    if record := sentences(request, response):
        yield Paragraph("", record, folds=True)
    numbered = [f"{number}. {each['message']}" for number, each in enumerate(response["findings"], 1)]
    yield Paragraph("Findings", numbered or ["None."], leads=True)
    for chapter in chapters(Report(request, response)):
        if chapter.blocks:
            yield from (Paragraph(chapter.title, opens_chapter=True), *chapter.blocks)


def chapters(report: Report) -> list[Chapter]:
    """The chapters in order. One without blocks has only plots."""
    listed = list(_evidence(report))
    notes = _notes(report, [block for chapter in listed for block in chapter.blocks])
    return listed + [Chapter("notes", "Notes", [Paragraph("", notes)])] * bool(notes)


def _evidence(report: Report) -> Iterator[Chapter]:
    request, response, of = report.request, report.sections, ""
    if report.pair:
        of = f": {wording.short_name(report.pair[1])}"
        yield Chapter("compare", "Comparison", list(_comparison(response)))
    if "roc" in response:
        yield Chapter("roc", "Ranking", list(_ranking(report)))
    if decided := response.get("threshold"):
        title = "At a threshold" if "confusion" in decided and "roc" in response else "Predictions"
        yield Chapter("threshold", title + of, list(_decisions(request.options_of(ThresholdRequest), decided)))
    if "calibration" in response and not report.has_labels_as_scores():
        yield Chapter("calibration", f"Probabilities{of}", list(_probabilities(report)))
    if "slices" in response:
        options = request.options_of(SlicesRequest)
        options = options.model_copy(update={"models": [Model(name=name) for name in report.pair] or None})
        yield Chapter("slices", "Slices", list(slices_summary.blocks(options, response["slices"])))
    for member in tables.PART_HEADERS:
        if found := [*_parts(report, member), *(_gaps(report) if member == "segments" else ())]:
            yield Chapter(member, member.capitalize() + of, found)
    if watched := response.get("monitor"):
        periods = monitor_summary.table(request.options_of(MonitorRequest), watched, latest=1)
        yield Chapter("monitor", f"Over time{of}", [periods])


def _comparison(response: ReportResponse) -> Iterator[Block]:
    compared = response["compare"]
    metrics = [path for path, each in estimates(compared["comparisons"][0]).items() if "verdict" in each]
    models = list(compare_summary.model_tables(compared, metrics))
    # One model's metrics have a chapter of their own, and the others' follow from the differences.
    yield from models[:1] if "threshold" in response else models
    overall, *parts = compare_summary.difference_tables(compared, metrics)
    if len(compared["comparisons"]) == 1:
        # The one pair is named once, which leaves a table that fits a phone.
        header = ["Metric", overall.rows[0][0], "Verdict"]
        overall = overall._replace(header=header, rows=[row[1:] for row in overall.rows])
    yield from (overall, *compare_summary.grown_confusions(compared), *parts, *compare_summary.changed_rows(compared))
    yield Paragraph("", [f"Verdict: {compare_wording.word(compared)}. {compare_wording.rule(compared)}"])


def _ranking(report: Report) -> Iterator[Block]:
    """The areas, unless the comparison has them, and the points that were asked for."""
    response = report.sections
    if not report.pair:
        found = estimates(response["roc"]) | estimates(response.get("pr", {}))
        yield tables.listing({path: estimate for path, estimate in found.items() if path != "partial_auc"})
    if roc_summary.asked_points(response["roc"]):
        note = f"These are of {wording.short_name(report.pair[1])}." if report.pair else ""
        yield roc_summary.points_table(response["roc"], note)
    yield from _averaging(report.request.options_of(RocRequest), response["roc"])


def _averaging(request: MatrixFields, result: Node) -> Iterator[Block]:
    if request.average == "samples":
        yield Paragraph("", ["Precision, recall and F1 are averaged over rows, and other metrics over classes."])
    elif classes := common(result).get("classes"):
        yield Paragraph("", [f"Over the {len(classes):,} classes, metrics are the {wording.average(request)}."])


def _decisions(request: ThresholdRequest, decided: ThresholdResponse) -> Iterator[Block]:
    further = ("specificity", "npv") if decided["task"] == "binary" else ()
    yield from threshold_summary.overall(request, decided, further=further)
    yield from _averaging(request, decided)
    if request.chooses_threshold and decided["metrics"]:
        rule = threshold_rule(request)
        yield Paragraph("", [f"The threshold was chosen on these rows {rule}. The intervals allow for that."])


def _probabilities(report: Report) -> Iterator[Block]:
    own = estimates(report.sections["calibration"])
    ideal = "If calibrated, the slope and observed over expected are 1, and the intercept and the error are 0."
    yield tables.listing(own, note=ideal if "slope" in own else "")
    if "baseline_calibration" in report.sections and not report.has_labels_as_scores("baseline_calibration"):
        table = tables.listing(estimates(report.sections["baseline_calibration"]))
        yield table._replace(header=[f"Baseline: {wording.short_name(report.pair[0])}", "", ""])


def _parts(report: Report, member: str) -> Iterator[Table]:
    """One table of the classes or the segments, with the main metrics of all sections side by side."""
    having = {name: each for name, each in report.by_name.items() if name in _OF_PARTS and each.get(member)}
    alike = zip(*(tables.parts_of(each)[member] for each in having.values()), strict=True)
    parts = [reduce(or_, results) for results in alike]
    if paths := [path for name, each in having.items() for path in _OF_PARTS[name] if path in defined(each)]:
        table = tables.worst_parts(member, parts, paths)
        at = report.sections["threshold"].get("threshold") if "threshold" in having else None
        note = "" if at is None else f" Recall and precision are at a threshold of {wording.threshold(at)}."
        yield table._replace(note=(table.note + note).strip())


def _gaps(report: Report) -> Iterator[Block]:
    """The significant gaps, in ranking and in the rates at the threshold."""
    listed = [each.get("segments") for name, each in report.by_name.items() if name in ("roc", "threshold")]
    segments = []
    for results in zip(*filter(None, listed), strict=True):
        found = ChainMap(*map(gaps.of_segment, results))
        significant = {name: found[name] for name in _OF_GAPS if name in found and gaps.is_significant(found[name])}
        segments.append({**results[0], "gaps": significant} if found else results[0])
    yield from gaps.blocks({"segments": segments})


def _notes(report: Report, shown: Sequence[Block]) -> list[str]:
    """The warnings about the estimates that are shown, each once, and the sections that are left out."""
    response, unshown = report.sections, {"baseline_calibration"}
    unshown |= {"calibration", "decision"} if report.has_labels_as_scores() else set()
    said = {code for each in response["findings"] for code in _STATED.get(each["code"], (each["code"],))} | _IN_TABLES
    lines: dict[str, None] = {}
    for section in (each for name, each in report.by_name.items() if name not in unshown):
        own = [each for each in relevant_warnings(section, shown) if each["code"] not in said]
        said |= {warning["code"] for warning in own} - {"undefined"}
        lines |= dict.fromkeys(warning_lines(section, own, with_codes=False))
    notes = list(lines)[:_MOST_NOTES] + ["The JSON has more warnings."] * (len(lines) > _MOST_NOTES)
    if "threshold" in response["left_out"]:
        notes.append("The scores are not probabilities, so metrics at a threshold need a `threshold`.")
    if why := response["left_out"].get("slices"):
        notes.append(f"There was no search for slices. {why}")
    return notes
