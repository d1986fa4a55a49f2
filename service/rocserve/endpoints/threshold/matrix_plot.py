"""Confusion matrices. A cell's shade is its share of the actual class, so that a rare class shows as well as any."""

import numpy as np
from matplotlib.axes import Axes

from rocserve.core.arrays import Floats
from rocserve.render import wording
from rocserve.render.plots import marks
from rocserve.render.plots.overlay import MOST_SERIES
from rocserve.render.plots.sheet import MARGIN, Panel, Sheet, text_width
from rocserve.render.plots.style import INK
from rocserve.render.wording import JsonObject

PANEL = Panel("Predicted", "Actual", x_range=(0, 2), y_range=(2, 0), name="confusion", has_legend=False)

_OUTCOMES = {"tp": "True positives", "fn": "False negatives", "fp": "False positives", "tn": "True negatives"}
_CLASSES = ("positives", "negatives")
_MOST_CLASSES_WITH_COUNTS = 10
_MOST_CELLS_ACROSS = 400


def binary(axes: Axes, confusion: JsonObject | None) -> None:
    axes.grid(False)
    axes.set_xticks([0.5, 1.5], ["Positive", "Negative"])
    axes.set_yticks([0.5, 1.5], ["Positive", "Negative"], rotation=90, va="center")
    axes.tick_params(length=0)
    if confusion is None:
        marks.say(axes, "No counts: see the warnings.")
        return
    shares = _shares(np.array([confusion[outcome] for outcome in _OUTCOMES], float).reshape(2, 2))
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white")
    for (row, column), (outcome, title) in zip(np.ndindex(2, 2), _OUTCOMES.items(), strict=True):
        share = float(shares[row, column])
        _write(axes, column + 0.5, row + 0.33, title, share)
        _write(axes, column + 0.5, row + 0.5, wording.count(confusion[outcome]), share, size=12)
        if shares[row].any():
            _write(axes, column + 0.5, row + 0.67, f"{share:.1%} of {_CLASSES[row]}", share)


def multiclass(sheet: Sheet, matrix: JsonObject) -> None:
    classes = len(matrix["classes"])
    names = [wording.short_name(label) for label in matrix["classes"]] if classes <= MOST_SERIES else []
    side = max(4.0, 0.14 * len(names))
    name_room = max(map(text_width, names), default=0.3) + 0.12
    upright = name_room < side / classes or not names
    left, below = MARGIN + 0.2 + name_room, 0.26 if upright else name_room
    axes = sheet.axes(left, sheet.top, side, side, PANEL.name)
    axes.set(xlabel="Predicted class", ylabel="Actual class")
    if axes is not sheet.lent:
        axes.xaxis.set_label_coords(0.5, -below / side)
        axes.yaxis.set_label_coords(-name_room / side, 0.5)

    shares = _shares(matrix["rows"])
    extent = (0.5, classes + 0.5, classes + 0.5, 0.5)
    axes.imshow(_pooled(shares), cmap="Blues", vmin=0, vmax=1, extent=extent, interpolation="none", aspect="auto")
    if names and axes is sheet.lent:
        axes.set_xticks(range(1, classes + 1), names, rotation=0 if upright else 90, parse_math=False)
        axes.set_yticks(range(1, classes + 1), names, parse_math=False)
    elif names:
        # Plain text, because a tick costs several times as much to draw.
        axes.set(xticks=[], yticks=[])
        slant = {"ha": "center"} if upright else {"ha": "right", "rotation": 90, "rotation_mode": "anchor"}
        for place, name in enumerate(names):
            middle = (place + 0.5) * side / classes
            sheet.write(left - 0.06, sheet.top + middle, name, ha="right")
            x, y = (middle, 0.13) if upright else (middle + 0.04, 0.02)
            sheet.write(left + x, sheet.top + side + y, name, **slant)
    if classes <= _MOST_CLASSES_WITH_COUNTS:
        counts = {cell: wording.count(matrix["rows"][cell]) for cell in np.ndindex(classes, classes)}
        size = min(9, 100 * side / classes / max(map(len, counts.values())))
        for (row, column), text in counts.items():
            _write(axes, column + 1, row + 1, text, float(shares[row, column]), size)
    sheet.top += side + below + 0.2
    sheet.note("Shade is the share of the actual class, from white at 0 to dark blue at 1.")
    if not names:
        sheet.note("Classes are numbered in the order of the JSON result's matrix.")
    sheet.top += 0.05


def _shares(counts: Floats) -> Floats:
    totals = counts.sum(axis=1, keepdims=True)
    return counts / np.where(totals > 0, totals, 1)


def _pooled(shares: Floats) -> Floats:
    """Where cells would be smaller than pixels, the darkest of each block, so that no confusion vanishes."""
    starts = np.arange(0, len(shares), -(-len(shares) // _MOST_CELLS_ACROSS))
    return np.maximum.reduceat(np.maximum.reduceat(shares, starts, axis=0), starts, axis=1)


def _write(axes: Axes, x: float, y: float, text: str, share: float, size: float | None = None) -> None:
    axes.text(x, y, text, ha="center", va="center", size=size, color="white" if share > 0.65 else INK)
