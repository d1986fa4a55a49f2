"""Each watched metric and the drift of the scores over time, with their bands, the reference and the alarms."""

from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes

from rocserve.core.arrays import Bools, Floats
from rocserve.endpoints.monitor import wording as monitor_wording
from rocserve.endpoints.monitor.schema import MonitorRequest
from rocserve.render import wording
from rocserve.render.estimates import estimates
from rocserve.render.plots.sheet import AXIS_ROOM, MARGIN, Sheet
from rocserve.render.plots.style import GUIDE, PENS, SHADED, Pen
from rocserve.render.plots.table import Row, legend
from rocserve.render.wording import JsonObject

_WIDTH, _HEIGHT, _GAP = 6.2, 1.25, 0.15
_MOST_METRICS = 3
_MOST_MARKERS = 100
_MOST_STEPS = 2000
# A higher limit turns the alarm off. Drawing it would flatten the line, or overflow the axis.
_LARGEST_PSI = 10
_LINE = Pen(PENS[0].colour, width=1)
_ALARMS = {"degraded": Pen(PENS[1].colour, marker="v", layer=4), "drifted": Pen(PENS[6].colour, marker="D", layer=4)}


def paint(sheet: Sheet, request: MonitorRequest, response: JsonObject) -> None:
    sheet.heading(f"By {request.period}. {monitor_wording.headline(response)}")
    plot(sheet, request, response)
    for sentence in (monitor_wording.reference(request, response), *monitor_wording.alarms(request, response)):
        sheet.paragraph(sentence)


def plot(sheet: Sheet, request: MonitorRequest, response: JsonObject, width: float = _WIDTH) -> None:
    """The plots, each so many inches wide, and their key."""
    listed = response["periods"]
    starts = [*(period["start"] for period in listed), listed[-1]["end"]]
    edges = np.asarray(dates.date2num([datetime.fromisoformat(start) for start in starts]))  # type: ignore[no-untyped-call]
    found, usual = [estimates(period) for period in listed], estimates(response["reference"])
    reference_end = edges[sum(period["in_reference"] for period in listed)]
    paths = [*monitor_wording.watched(response)[:_MOST_METRICS], "psi", *["flagged_rate"] * ("flagged_rate" in usual)]
    for path in paths:
        axes = sheet.axes(MARGIN + AXIS_ROOM + 0.1, sheet.top, width, _HEIGHT)
        sheet.top += _HEIGHT + _GAP
        axes.axvspan(edges[0], reference_end, color=SHADED.colour, linewidth=0, zorder=0)
        level = request.max_psi if path == "psi" else usual[path]["value"] if path in usual else None
        if level is not None and (path != "psi" or level <= _LARGEST_PSI):
            axes.axhline(level, **GUIDE.line())
        alarm = "drifted" if path in ("psi", "flagged_rate") else "degraded"
        raised = [_is_raised(period, alarm, path, request.max_psi) for period in listed]
        _trace(axes, edges, [each.get(path) for each in found], raised, _ALARMS[alarm])
        _label(axes, request, path, edges, width, is_last=path == paths[-1])
    sheet.top += 0.25
    keys = [Row(["The reference's periods"], SHADED), Row(["Its level; for PSI, the limit"], GUIDE)]
    keys += [Row([alarm.capitalize()], pen, line=False, marker=True) for alarm, pen in _ALARMS.items()]
    legend(sheet, ["Key"], keys)


def _is_raised(period: JsonObject, alarm: str, path: str, max_psi: float) -> bool:
    """Whether the period has the alarm, and this figure is a reason for it."""
    if alarm not in period.get("alarms", ()):
        return False
    if alarm == "drifted":
        return ((period["psi"]["low"] or 0) > max_psi) == (path == "psi")
    return bool(period["changes"][path.rpartition("/")[2]]["verdict"] == "worse")


def _trace(axes: Axes, edges: Floats, measures: Sequence[JsonObject | None], raised: Sequence[bool], pen: Pen) -> None:
    value, low, high = (np.array([each and each[end] for each in measures], float) for end in ("value", "low", "high"))
    middles, is_dense = (edges[:-1] + edges[1:]) / 2, len(measures) > _MOST_STEPS
    # As steps, a band also shows for a period between two empty ones.
    band = edges.repeat(2)[1:-1], low.repeat(2), high.repeat(2)
    axes.fill_between(*band, color=_LINE.colour, alpha=0.16, linewidth=0, rasterized=is_dense)
    known: Bools = np.pad(np.isfinite(value), 1)
    has_neighbour = known[:-2] | known[2:]
    marked = ~has_neighbour | (len(measures) <= _MOST_MARKERS)
    axes.plot(middles, value, **_LINE.line(), rasterized=is_dense)
    axes.plot(middles[marked], value[marked], **_LINE.point(), markersize=2.5, rasterized=is_dense)
    axes.plot(middles[raised], value[raised], **pen.point(), rasterized=is_dense)


def _label(axes: Axes, request: MonitorRequest, path: str, edges: Floats, width: float, is_last: bool) -> None:
    zone = ZoneInfo(request.timezone)
    locator = dates.AutoDateLocator(zone, minticks=2, maxticks=max(round(1.5 * width), 5))  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, zone, show_offset=is_last))  # type: ignore[no-untyped-call]
    axes.tick_params("x", labelbottom=is_last)
    axes.locator_params("y", nbins=4)
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.yaxis.set_label_coords(-0.5 / width, 0.5)
    title = wording.title(path) + "\n(lower is better)" * wording.is_lower_better(path)
    axes.set(xlim=(edges[0], edges[-1]), ylabel=title)
    if path == "psi":
        axes.set_ylim(bottom=0)
    axes.grid()
