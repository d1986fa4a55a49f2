"""The plot of `/monitor`: each watched metric and the output's drift over time, and a timeline of the alarms."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes

from rocserve.core.arrays import Bools, Floats
from rocserve.endpoints.monitor import wording as monitor_wording
from rocserve.endpoints.monitor.schema import Alarm, MonitorRequest, MonitorResponse
from rocserve.render import wording
from rocserve.render.plots.marks import as_arrays
from rocserve.render.plots.sheet import AXIS_ROOM, MARGIN, Sheet
from rocserve.render.plots.style import GUIDE, INK, PENS, SHADED, Pen, fonts_for
from rocserve.render.plots.table import Row, legend
from rocserve.render.presenter import estimates

_WIDTH, _HEIGHT, _GAP, _LANE = 6.2, 1.25, 0.15, 0.22
_MOST_METRICS, _MOST_LANES, _MOST_MARKERS, _MOST_STEPS = 3, 12, 100, 2000
# A higher limit turns the alarm off. Drawing it would flatten the line, or overflow the axis.
_LARGEST_PSI = 10
_MOST_SENTENCES = 3
_LINE = Pen(PENS[0].colour, width=1)
_EPISODES = {"degraded": "#f5c6a1", "drifted": "#d9c2e9", "missing": "#f0e29a"}
_RAISED = Pen(INK, marker="|", layer=4)


def paint(sheet: Sheet, request: MonitorRequest, response: MonitorResponse) -> None:
    state, _, judged = monitor_wording.headline(request, response).partition(". ")
    sheet.heading(state)
    plot(sheet, request, response)
    sheet.paragraph(f"{judged} {monitor_wording.reference(request, response)}")
    for sentence in monitor_wording.sentences(request, response, _MOST_SENTENCES):
        sheet.paragraph(sentence)


def plot(sheet: Sheet, request: MonitorRequest, response: MonitorResponse, width: float = _WIDTH) -> None:
    """The panels, each so many inches wide, and their key."""
    panels = _Panels(sheet, request, response, width)
    paths = [*monitor_wording.watched(response)[:_MOST_METRICS], "psi"]
    paths += ["flagged_rate"] * ("flagged_rate" in response["reference"])
    groups = monitor_wording.grouped(response["alarms"])
    for path in paths:
        panels.metric(path, is_last=path == paths[-1] and not groups)
    if groups:
        # Standing alarms are kept when there are too many to show.
        shown = sorted(groups, key=lambda group: all(alarm["until"] for alarm in group))[:_MOST_LANES]
        panels.timeline(shown, len(groups))
    sheet.top += 0.25
    kinds = {alarm["kind"] for alarm in response["alarms"]}
    keys = [Row(["The reference's periods"], SHADED), Row(["The reference's mean; for PSI, the limit"], GUIDE)]
    keys += [Row([kind.capitalize()], Pen(colour, width=7)) for kind, colour in _EPISODES.items() if kind in kinds]
    legend(sheet, ["Key"], keys + [Row(["The alarm is raised"], _RAISED, line=False, marker=True)] * bool(kinds))


class _Panels:
    """Panels over one axis of time."""

    def __init__(self, sheet: Sheet, request: MonitorRequest, response: MonitorResponse, width: float) -> None:
        self.sheet, self.request, self.response, self.width = sheet, request, response, width
        starts, end = [period["start"] for period in response["periods"]], response["periods"][-1]["end"]
        self.edges: Floats = dates.date2num([datetime.fromisoformat(each) for each in (*starts, end)])  # type: ignore[no-untyped-call]
        self.x: dict[str | None, float] = dict(zip([*starts, None], self.edges.tolist(), strict=True))
        """The position of each period's start. None, the end of a standing alarm, is the last period's end."""

    def _axes(self, name: str, height: float, label: str, is_last: bool) -> Axes:
        axes = self.sheet.axes(MARGIN + AXIS_ROOM + 0.1, self.sheet.top, self.width, height, name=name)
        self.sheet.top += height + _GAP
        reference = sum(period["in_reference"] for period in self.response["periods"])
        axes.axvspan(self.edges[0], self.edges[reference], color=SHADED.colour, linewidth=0, zorder=0)
        zone, is_last = ZoneInfo(self.request.timezone), is_last or axes is self.sheet.lent
        locator = dates.AutoDateLocator(zone, minticks=2, maxticks=max(round(1.5 * self.width), 5))  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, zone, show_offset=is_last))  # type: ignore[no-untyped-call]
        axes.tick_params("x", labelbottom=is_last)
        axes.yaxis.set_label_coords(-0.5 / self.width, 0.5)
        axes.set(xlim=(self.edges[0], self.edges[-1]), ylabel=label)
        return axes

    def _shade(self, axes: Axes, alarms: Sequence[Alarm], bottom: float = 0, height: float = 1) -> None:
        """Each episode from its start to its recovery, over part of the panel's height."""
        for kind, colour in _EPISODES.items():
            ends = [(self.x[each["since"]], self.x[each["until"]]) for each in alarms if each["kind"] == kind]
            if ends:
                style: dict[str, Any] = {"color": colour, "linewidth": 0, "zorder": 0.2, "label": kind}
                bars = [(start, end - start) for start, end in ends]
                axes.broken_barh(bars, (bottom, height), transform=axes.get_xaxis_transform(), **style)

    def metric(self, path: str, is_last: bool) -> None:
        response, name = self.response, path.rpartition("/")[2]
        label = wording.title(path) + "\n(lower is better)" * wording.is_lower_better(path)
        axes, usual = self._axes(name, _HEIGHT, label, is_last), estimates(response["reference"])
        level = self.request.max_psi if path == "psi" else usual[path]["value"] if path in usual else None
        if level is not None and (path != "psi" or level <= _LARGEST_PSI):
            axes.axhline(level, **GUIDE.line())
        # The timeline has the alarms of segments, classes and features.
        self._shade(axes, [alarm for alarm in response["alarms"] if _panel_of(alarm) in (name, "every")])
        self._trace(axes, as_arrays([estimates(period).get(path) for period in response["periods"]]))
        axes.locator_params("y", nbins=4)
        axes.ticklabel_format(axis="y", useOffset=False)
        if path == "psi":
            axes.set_ylim(bottom=0)
        axes.grid()

    def _trace(self, axes: Axes, limits: Floats) -> None:
        (value, low, high), edges = limits, self.edges
        middles, is_dense = (edges[:-1] + edges[1:]) / 2, value.size > _MOST_STEPS
        # As steps, a band also shows for a period between two empty ones.
        band = edges.repeat(2)[1:-1], low.repeat(2), high.repeat(2)
        axes.fill_between(*band, color=_LINE.colour, alpha=0.16, linewidth=0, rasterized=is_dense)
        known: Bools = np.pad(np.isfinite(value), 1)
        marked = ~(known[:-2] | known[2:]) | (value.size <= _MOST_MARKERS)
        axes.plot(middles, value, **_LINE.line(), rasterized=is_dense)
        axes.plot(middles[marked], value[marked], **_LINE.point(), markersize=2.5, rasterized=is_dense)

    def timeline(self, groups: Sequence[Sequence[Alarm]], total: int) -> None:
        """A lane for each subject that had an alarm."""
        lanes = len(groups) + (total > len(groups))
        axes = self._axes("alarms", max(_LANE * lanes, 2 * _LANE), "Alarms", is_last=True)
        names = [monitor_wording.subject(group[0], 24) for group in groups] + [f"and {total - len(groups):,} more"]
        for at, name in enumerate(names[:lanes]):
            middle = 1 - (at + 0.5) / lanes
            axes.text(0.01, middle, name, transform=axes.transAxes, va="center", size=7.5, family=fonts_for(name))
            if at < len(groups):
                self._shade(axes, groups[at], middle - 0.4 / lanes, 0.8 / lanes)
                raised = [self.x[alarm["raised"]] for alarm in groups[at]]
                axes.plot(raised, [middle] * len(raised), **_RAISED.point(), markersize=9)
        axes.set(ylim=(0, 1), yticks=[])
        axes.grid(axis="x")


def _panel_of(alarm: Alarm) -> str | None:
    """The name of the panel that shades an alarm, if any does."""
    if alarm["kind"] == "missing":
        return "every"
    if alarm["metric"] == "flagged_rate" or monitor_wording.subject(alarm) == "all rows":
        return alarm["metric"]
    return "psi" if alarm.get("output") in ("scores", "predictions") else None
