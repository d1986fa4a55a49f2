"""Cumulative gain and lift."""

import numpy as np

from rocserve.render import wording
from rocserve.render.plots import marks
from rocserve.render.plots.overlay import overlays
from rocserve.render.plots.sheet import Panel, Sheet
from rocserve.render.plots.style import GUIDE
from rocserve.render.wording import Result
from rocserve.schemas.gain import GainRequest

_GAIN = Panel("Share of rows flagged", "Gain: share of positives flagged")
_LIFT = Panel("Share of rows flagged", "Lift", y_range=None)
_SHARES = np.linspace(0.002, 1, 500)


def paint(sheet: Sheet, request: GainRequest, result: Result) -> None:
    for overlay in overlays(request, result, lambda part: _first(part, "lift")):
        sheet.heading(f"Gain and lift{overlay.subject}")
        gain, lift = sheet.panels(_GAIN, _LIFT)
        marks.diagonal(gain)
        lift.axhline(1, **GUIDE.line())
        lift_curves = []
        for curve, pen in overlay.curves(gain, "curve" if request.max_points else "quantiles"):
            flagged = np.append(0, curve["flagged_rate"])
            heights = {name: np.append(0, curve[name]) for name in ("gain", "low", "high") if name in curve}
            marks.trace(gain, flagged, heights["gain"], pen, heights)
            # Across tied rows gain is a straight line, so lift, being gain over the share flagged, is not.
            lifts = {name: np.interp(_SHARES, flagged, height) / _SHARES for name, height in heights.items()}
            lift_curves.append((lifts, pen))
        # The band is left out of this, since over the first few rows it dwarfs the curve.
        lift.set_ylim(0, 1.15 * max([1, *(lifts["gain"].max() for lifts, _ in lift_curves)]))
        for lifts, pen in lift_curves:
            marks.trace(lift, _SHARES, lifts["gain"], pen, lifts)
        columns = {
            f"Lift at the first {100 / request.bins:.3g}%": lambda part: wording.number(_first(part, "lift")),
            "Gain": lambda part: wording.number(_first(part, "gain")),
            "Flagged": lambda part: wording.number(_first(part, "flagged_rate")),
        }
        overlay.legend(sheet, columns, [marks.guide_row("Chance", wording.number(1))])


def _first(part: Result, figure: str) -> float | None:
    return None if part["quantiles"] is None else float(part["quantiles"][figure][0])
