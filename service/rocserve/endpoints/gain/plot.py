"""Cumulative gain and lift."""

import numpy as np
from matplotlib.axes import Axes

from rocserve.core.arrays import Floats
from rocserve.endpoints.gain.schema import GainRequest, GainResult
from rocserve.endpoints.gain.summary import top_quantile
from rocserve.render import wording
from rocserve.render.plots import marks
from rocserve.render.plots.overlay import Columns, Overlay, overlays
from rocserve.render.plots.sheet import Panel, Sheet
from rocserve.render.plots.style import GUIDE, Pen

PANEL = Panel("Share of rows flagged", "Gain: recall", name="gain")
_LIFT = Panel("Share of rows flagged", "Lift", y_range=None, name="lift")
_SHARES = np.linspace(0.002, 1, 500)


def paint(sheet: Sheet, request: GainRequest, result: GainResult) -> None:
    for overlay in overlays(request, result, lambda part: top_quantile(part["quantiles"])[2]):
        sheet.heading(f"Gain and lift{overlay.subject}")
        gain, lift = sheet.panels(PANEL, _LIFT)
        lift.axhline(1, **GUIDE.line())
        # Across tied rows gain is a straight line, so lift, being gain over the share flagged, is not.
        lift_curves = [
            ({name: np.interp(_SHARES, flagged, height) / _SHARES for name, height in heights.items()}, pen)
            for flagged, heights, pen in plot(gain, overlay)
        ]
        # The band is left out of this, since over the first few rows it dwarfs the curve.
        lift.set_ylim(0, 1.15 * max([1, *(lifts["gain"].max() for lifts, _ in lift_curves)]))
        for lifts, pen in lift_curves:
            marks.trace(lift, _SHARES, lifts["gain"], pen, lifts)
        columns: Columns[GainResult] = {
            f"Lift at the first {100 / request.bins:.3g}%": lambda part: wording.number(
                top_quantile(part["quantiles"])[2]
            ),
            "Gain": lambda part: wording.number(top_quantile(part["quantiles"])[1]),
            "Flagged": lambda part: wording.number(top_quantile(part["quantiles"])[0]),
        }
        overlay.legend(sheet, columns, [marks.guide_row("Chance", wording.number(1))])


def plot(axes: Axes, overlay: Overlay[GainResult]) -> list[tuple[Floats, dict[str, Floats], Pen]]:
    """Each series' gain, from the origin. Returns what it drew: the shares flagged, the heights and the pen."""
    marks.diagonal(axes)
    drawn = []
    for curve, pen in overlay.curves(axes, lambda part: part.get("curve", part["quantiles"])):
        flagged = np.append(0, curve["flagged_rate"])
        heights = {name: np.append(0, each) for name, each in {"gain": curve["gain"], **marks.band_of(curve)}.items()}
        marks.trace(axes, flagged, heights["gain"], pen, heights)
        drawn.append((flagged, heights, pen))
    return drawn
