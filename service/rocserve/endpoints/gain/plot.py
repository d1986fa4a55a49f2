"""Cumulative gain and lift."""

import numpy as np
from matplotlib.axes import Axes

from rocserve.core.arrays import Floats
from rocserve.endpoints.gain.schema import GainRequest, GainResult
from rocserve.endpoints.gain.summary import top_quantile
from rocserve.render import wording
from rocserve.render.plots import marks
from rocserve.render.plots.overlay import Overlay, overlays
from rocserve.render.plots.sheet import Panel, Sheet
from rocserve.render.plots.style import GUIDE, Pen

PANEL = Panel("gain", "Share of rows flagged", "Gain: recall")
_LIFT = Panel("lift", "Share of rows flagged", "Lift", y_range=None)
_SHARES = np.linspace(0.002, 1, 500)


def paint(sheet: Sheet, request: GainRequest, result: GainResult) -> None:
    def cells(part: GainResult) -> dict[str, str]:
        flagged, gain, lift = map(wording.number, top_quantile(part["quantiles"]))
        return {f"Lift at the first {100 / request.bins:.3g}%": lift, "Gain": gain, "Flagged": flagged}

    for shown in overlays(request, result, lambda part: top_quantile(part["quantiles"])[2]):
        sheet.heading(f"Gain and lift{shown.subject}")
        left, right = sheet.panels(PANEL, _LIFT)
        right.axhline(1, **GUIDE.line())
        # Across tied rows gain is a straight line, so lift, being gain over the share flagged, is not.
        lifts = [([np.interp(_SHARES, x, row) for row in gains] / _SHARES, pen) for x, gains, pen in plot(left, shown)]
        # The band is left out of this, since over the first few rows it dwarfs the curve.
        right.set_ylim(0, 1.15 * max([1, *(heights[0].max() for heights, _ in lifts)]))
        for heights, pen in lifts:
            marks.trace(right, _SHARES, heights, pen)
        shown.legend(sheet, [], [marks.guide_row("Chance", wording.number(1))], cells)


def plot(axes: Axes, shown: Overlay[GainResult]) -> list[tuple[Floats, Floats, Pen]]:
    """Each series' gain, from the origin. Returns what it drew: the shares flagged, the heights and the pen."""
    marks.diagonal(axes)
    drawn = []
    for curve, pen in shown.curves(axes, lambda part: part.get("curve", part["quantiles"])):
        heights = np.pad(marks.with_band(curve["gain"], curve), [(0, 0), (1, 0)])
        drawn.append((np.append(0, curve["flagged_rate"]), heights, pen))
        marks.trace(axes, *drawn[-1])
    return drawn
