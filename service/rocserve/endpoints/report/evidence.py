"""A report's sections as chapters of tables, for its summary and its page. No estimate is in two tables."""

from collections import ChainMap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rocserve.endpoints.compare import summary as compare_summary
from rocserve.endpoints.compare import wording as compare_wording
from rocserve.endpoints.monitor import summary as monitor_summary
from rocserve.endpoints.monitor.schema import MonitorRequest
from rocserve.endpoints.report.findings.finding import Report
from rocserve.endpoints.report.record import threshold_rule
from rocserve.endpoints.report.schema import ReportRequest, ReportResponse
from rocserve.endpoints.roc import summary as roc_summary
from rocserve.endpoints.roc.schema import RocRequest
from rocserve.endpoints.slices import summary as slices_summary
from rocserve.endpoints.slices.schema import SlicesRequest
from rocserve.endpoints.threshold import summary as threshold_summary
from rocserve.endpoints.threshold.schema import ThresholdRequest, ThresholdResponse
from rocserve.render import wording
from rocserve.render.gaps import differs, of_segment
from rocserve.render.presenter import Node, common, defined, differences, estimates, sections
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
_CHAPTERS = {"pr": "roc", "gain": "roc", "decision": "calibration", "baseline_calibration": "calibration"}
_MOST_NOTES = 10


@dataclass(frozen=True)
class Chapter:
    name: str
    title: str
    blocks: Sequence[Block]


def chapters(request: ReportRequest, response: ReportResponse) -> list[Chapter]:
    """The chapters in order. One without blocks has only plots."""
    report = Report(request, response)
    listed = list(_evidence(report))
    notes = _notes(report, [block for chapter in listed for block in chapter.blocks])
    return listed + [Chapter("notes", "Notes", [Paragraph("", notes)])] * bool(notes)


def _evidence(report: Report) -> Iterator[Chapter]:
    request, response, of = report.request, report.sections, ""
    if pair := report.searched_pair:
        of = f": {wording.short_name(pair[1], 40)}"
        yield Chapter("compare", "Comparison", list(_comparison(response)))
    if "roc" in response:
        yield Chapter(
            "roc", "Ranking", [*_ranking(response, of), *_averaging(request.options_of(RocRequest), response["roc"])]
        )
    if decided := response.get("threshold"):
        title = "At a threshold" if "confusion" in decided and "roc" in response else "Predictions"
        yield Chapter("threshold", title + of, list(_decisions(request.options_of(ThresholdRequest), decided)))
    if "calibration" in response and not report.has_labels_as_scores("calibration"):
        yield Chapter("calibration", f"Probabilities{of}", list(_probabilities(report)))
    if "slices" in response:
        yield Chapter("slices", "Slices", list(_search(report)))
    for member in tables.PART_HEADERS:
        if blocks := [*_parts(response, member), *(_gaps(response) if member == "segments" else ())]:
            yield Chapter(member, member.capitalize() + of, blocks)
    if watched := response.get("monitor"):
        periods = monitor_summary.table(request.options_of(MonitorRequest), watched, latest=1)
        yield Chapter("monitor", f"Over time{of}", [periods])


def chapter_of(pointer: str) -> str:
    """The name of the chapter that shows what a finding points at."""
    _, section, member, *_ = f"{pointer}/".split("/")
    return member if member in tables.PART_HEADERS and section != "compare" else _CHAPTERS.get(section, section)


def _comparison(response: ReportResponse) -> Iterator[Block]:
    compared = response["compare"]
    metrics = list(differences(compared["comparisons"][0]))
    models = list(compare_summary.model_tables(compared, metrics))
    # One model's metrics have a chapter of their own, and the others' follow from the differences.
    yield from models[:1] if "threshold" in response else models
    overall, *parts = compare_summary.difference_tables(compared, metrics)
    if len(compared["comparisons"]) == 1:
        # The one pair is named once, which leaves a table that fits a phone.
        _, metric, _, verdict = overall.header
        header = [metric, overall.rows[0][0], verdict]
        overall = replace(overall, header=header, rows=[row[1:] for row in overall.rows])
    yield from (overall, *compare_summary.grown_confusions(compared), *parts, *compare_summary.changed_rows(compared))
    yield Paragraph("", [f"Verdict: {compare_wording.word(compared)}. {compare_wording.rule(compared)}"])


def _ranking(response: ReportResponse, of: str) -> Iterator[Block]:
    """The areas, unless the comparison has them, and the points that were asked for."""
    if "compare" not in response:
        found = estimates(response["roc"]) | estimates(response.get("pr", {}))
        yield tables.listing({path: estimate for path, estimate in found.items() if path != "partial_auc"})
    if roc_summary.asked_points(response["roc"]):
        yield roc_summary.points_table(response["roc"], of and f"These are of{of[1:]}.")


def _averaging(request: MatrixFields, result: Node) -> Iterator[Block]:
    if request.average == "samples":
        yield Paragraph(
            "", ["Precision, recall and F1 are averaged over the rows, and other metrics over the classes."]
        )
    elif classes := common(result).get("classes"):
        yield Paragraph("", [f"Over the {len(classes):,} classes, metrics are the {wording.average(request)}."])


def _decisions(request: ThresholdRequest, decided: ThresholdResponse) -> Iterator[Block]:
    yield from threshold_summary.overall(
        request, decided, further=("specificity", "npv") * (decided["task"] == "binary")
    )
    yield from _averaging(request, decided)
    if request.chooses_threshold and decided["metrics"]:
        rule = threshold_rule(request)
        yield Paragraph("", [f"The threshold was chosen on these rows {rule}. The intervals allow for that."])


def _probabilities(report: Report) -> Iterator[Block]:
    own = estimates(report.sections["calibration"])
    ideal = "If calibrated, the slope and observed over expected are 1, and the intercept and the error are 0."
    yield replace(tables.listing(own), note=ideal if "slope" in own else "")
    if "baseline_calibration" in report.sections and not report.has_labels_as_scores("baseline_calibration"):
        table = tables.listing(estimates(report.sections["baseline_calibration"]))
        yield replace(table, header=[f"Baseline: {wording.short_name(report.searched_pair[0], 40)}", "", ""])


def _search(report: Report) -> Iterator[Block]:
    options = report.request.options_of(SlicesRequest)
    if pair := report.searched_pair:
        options = options.model_copy(update={"models": [Model(name=name) for name in pair]})
    return slices_summary.blocks(options, report.sections["slices"])


def _parts(response: ReportResponse, member: str) -> Iterator[Table]:
    """One table of the classes or the segments, with the main metrics of all sections side by side."""
    having = {name: each for name, each in sections(response).items() if name in _OF_PARTS and each.get(member)}
    alike = zip(*(tables.parts_of(each)[member] for each in having.values()), strict=True)
    parts = [{name: value for result in results for name, value in result.items()} for results in alike]
    paths = [path for name, each in having.items() for path in _OF_PARTS[name] if path in defined(each)]
    for table in tables.parts({member: parts}, paths):
        at = response["threshold"].get("threshold") if "threshold" in having else None
        note = "" if at is None else f" Recall and precision are at a threshold of {wording.threshold(at)}."
        yield replace(table, note=(table.note + note).strip())


def _gaps(response: ReportResponse) -> Iterator[Block]:
    """The significant gaps, in ranking and in the rates at the threshold."""
    listed = [each.get("segments") for name, each in sections(response).items() if name in ("roc", "threshold")]
    segments = []
    for results in zip(*filter(None, listed), strict=True):
        found = ChainMap(*map(of_segment, results))
        significant = {metric: found[metric] for metric in _OF_GAPS if metric in found and differs(found[metric])}
        segments.append({**results[0], "gaps": significant} if found else results[0])
    yield from gaps.blocks({"segments": segments})


def _notes(report: Report, blocks: Sequence[Block]) -> list[str]:
    """The warnings about the estimates that are shown, each once, and the sections that are left out."""
    response, unshown = report.sections, {"baseline_calibration"}
    unshown |= {"calibration", "decision"} if report.has_labels_as_scores("calibration") else set()
    said = {code for each in response["findings"] for code in _STATED.get(each["code"], (each["code"],))} | _IN_TABLES
    lines: dict[str, None] = {}
    for section in (each for name, each in sections(response).items() if name not in unshown):
        own = [each for each in relevant_warnings(section, blocks) if each["code"] not in said]
        said |= {warning["code"] for warning in own} - {"undefined"}
        lines |= dict.fromkeys(warning_lines(section, own, with_codes=False))
    notes = list(lines)[:_MOST_NOTES] + ["The JSON has more warnings."] * (len(lines) > _MOST_NOTES)
    if "threshold" in response["left_out"]:
        notes.append("The scores are not probabilities, so metrics at a threshold need a `threshold`.")
    if why := response["left_out"].get("slices"):
        notes.append(f"There was no search for slices. {why}")
    return notes
