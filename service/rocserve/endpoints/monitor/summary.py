"""The summary of `/monitor`: what stands now, and then a table of the reference and the latest periods."""

from collections.abc import Iterator, Sequence

from rocserve.endpoints.monitor import wording as monitor_wording
from rocserve.endpoints.monitor.schema import MonitorRequest, MonitorResponse, Period, Span
from rocserve.metrics import METRICS
from rocserve.render import wording
from rocserve.render.presenter import defined, estimates
from rocserve.render.text.blocks import Block, Paragraph, Table

_LATEST, _LATEST_JUDGED, _EARLIER_ALARMS = 10, 4, 4
_REASONS = {"labels_pending": "waiting", "too_few_labels": "few labels"}


def blocks(request: MonitorRequest, response: MonitorResponse) -> Iterator[Block]:
    sentences = list(monitor_wording.sentences(request, response))
    yield Paragraph(monitor_wording.headline(request, response), sentences, leads=True)
    yield table(request, response)


def table(request: MonitorRequest, response: MonitorResponse, latest: int = _LATEST) -> Table:
    """The reference, the latest periods, the latest judged ones, and some in which an alarm was raised."""
    later = [period for period in response["periods"] if not period["in_reference"]]
    judged = [period for period in later if not period["not_judged"]][-min(latest, _LATEST_JUDGED) :]
    raised = list(dict.fromkeys(alarm["raised"] for alarm in response["alarms"]))[-_EARLIER_ALARMS:]
    wanted = {*raised, *(period["start"] for period in (*judged, *later[-latest:]))}
    shown = [period for period in later if period["start"] in wanted]
    paths = monitor_wording.watched(response)[:2]
    rows = [["Reference", *_cells(response["reference"], paths), "", ""]]
    rows += [_row(request, period, paths) for period in shown]
    notes = [monitor_wording.reference(request, response)]
    if len(shown) < len(later):
        notes.append(f"Of the {len(later):,} later {request.period}s, {len(shown)} are shown.")
    if response["data"]["unlabelled"]:
        notes.append("Rows include those that have no label yet.")
    if response["task"] == "multiclass" and "metrics/f1" in paths:
        notes.append(f"F1 is the {wording.average(request)}.")
    if any((period["psi"]["value"] or 0) > request.max_psi and period["psi"]["low"] == 0 for period in shown):
        notes.append("With few rows, sampling alone makes PSI high.")
    is_levelled = response["task"] == "binary" and request.prevalence is None and bool(response["last_judged"])
    if is_levelled and any(METRICS[metric].depends_on_prevalence for metric in response["margins"]):
        notes.append(f"Each {request.period} is shown at its own prevalence, and judged at the reference's.")
    header = [request.period.capitalize(), "Rows", *map(wording.title, paths), "PSI", "Status"]
    printed = [estimates(span).get(path) for span in (response["reference"], *shown) for path in (*paths, "psi")]
    return Table(header, rows, " ".join(notes), printed)


def _cells(span: Span, paths: Sequence[str]) -> list[str]:
    found, rows = defined(span), span["data"]["rows"] + span["data"]["unlabelled"]
    return [f"{rows:,}", *(wording.cell(found[path]) if path in found else "" for path in paths)]


def _row(request: MonitorRequest, period: Period, paths: Sequence[str]) -> list[str]:
    index, reason = period["psi"]["value"], period["not_judged"]
    status = [", ".join(period["alarms"])] * bool(period["alarms"])
    if reason and (paths or reason == "unfinished"):
        status.append(f"not judged: {_REASONS.get(reason, reason)}")
    psi = "" if index is None else f"{index:.3f}"
    return [monitor_wording.name(request, period["start"]), *_cells(period, paths), psi, "; ".join(status)]
