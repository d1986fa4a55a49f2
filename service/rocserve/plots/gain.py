"""Cumulative gain and lift."""

import numpy as np

from rocserve.plots import marks, wording
from rocserve.plots.overlay import overlays
from rocserve.plots.sheet import Panel, Sheet
from rocserve.plots.style import GUIDE
from rocserve.plots.wording import Result
from rocserve.schemas.requests import GainRequest

_GAIN = Panel("Share of rows flagged", "Gain: share of positives flagged")
_LIFT = Panel("Share of rows flagged", "Lift", y_range=None)


def paint(sheet: Sheet, request: GainRequest, result: Result) -> None:
    for overlay in overlays(request, result, lambda part: _first(part, "lift")):
        sheet.heading(f"Gain and lift{overlay.subject}")
        gain, lift = sheet.panels(_GAIN, _LIFT)
        marks.diagonal(gain)
        lift.axhline(1, **GUIDE.line())
        highest = 1.0
        for curve, pen in overlay.curves(gain, "curve" if request.max_points else "quantiles"):
            flagged = np.append(0, curve["flagged_rate"])
            heights = {name: np.append(0, curve[name]) for name in ("gain", "low", "high") if name in curve}
            marks.trace(gain, flagged, heights["gain"], pen, heights)
            # Across tied rows gain is a straight line, so lift, being gain over the share flagged, is not.
            shares = np.linspace(0.002, 1, 500)
            lifts = {name: np.interp(shares, flagged, height) / shares for name, height in heights.items()}
            marks.trace(lift, shares, lifts["gain"], pen, lifts)
            highest = max(highest, lifts["gain"].max())
        # The band is left out of this, since over the first few rows it dwarfs the curve.
        lift.set_ylim(0, 1.15 * highest)
        columns = {
            f"Lift at the first {100 / request.bins:.3g}%": lambda part: wording.number(_first(part, "lift")),
            "Gain": lambda part: wording.number(_first(part, "gain")),
            "Flagged": lambda part: wording.number(_first(part, "flagged_rate")),
        }
        overlay.legend(sheet, columns, [marks.guide_row("Chance", wording.number(1))])


def _first(part: Result, figure: str) -> float | None:
    return None if part["quantiles"] is None else float(part["quantiles"][figure][0])
