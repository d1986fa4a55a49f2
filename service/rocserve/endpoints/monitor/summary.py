"""The reference, the latest periods and those with alarms, and what stands now."""

from collections.abc import Iterator

from rocserve.endpoints.monitor import wording as monitor_wording
from rocserve.endpoints.monitor.schema import MonitorRequest
from rocserve.render import wording
from rocserve.render.estimates import defined, estimates
from rocserve.render.text.blocks import Block, Paragraph, Table
from rocserve.render.wording import JsonObject

_LATEST = 14
_EARLIER_ALARMS = 6


def blocks(request: MonitorRequest, response: JsonObject) -> Iterator[Block]:
    yield table(request, response)
    yield Paragraph(monitor_wording.headline(response), list(monitor_wording.alarms(request, response)))


def table(request: MonitorRequest, response: JsonObject) -> Table:
    later = [period for period in response["periods"] if not period["in_reference"]]
    shown = [period for period in later[:-_LATEST] if period["alarms"]][:_EARLIER_ALARMS] + later[-_LATEST:]
    paths = monitor_wording.watched(response)[:2]
    rows = [_row("Reference", response["reference"], paths)]
    rows += [_row(monitor_wording.name(request, period["start"]), period, paths) for period in shown]
    notes = [monitor_wording.reference(request, response)]
    if len(shown) < len(later):
        earlier = ", and the first with alarms" * (len(shown) > _LATEST)
        notes.append(f"Of {len(later):,} later {request.period}s, these are the latest {_LATEST}{earlier}.")
    if response["data"]["unlabelled"]:
        notes.append("Rows include those that have no label yet.")
    header = [request.period.capitalize(), "Rows", *map(wording.title, paths), "PSI", "Alarms"]
    printed = [estimates(span).get(path) for span in (response["reference"], *shown) for path in (*paths, "psi")]
    return Table(header, rows, " ".join(notes), printed)


def _row(name: str, span: JsonObject, paths: list[str]) -> list[str]:
    found = defined(span)
    cells = [wording.cell(found[path]) if path in found else "" for path in paths]
    psi = "" if (index := span.get("psi", {}).get("value")) is None else f"{index:.3f}"
    rows = span["data"]["rows"] + span["data"]["unlabelled"]
    return [name, f"{rows:,}", *cells, psi, ", ".join(span.get("alarms", ()))]
