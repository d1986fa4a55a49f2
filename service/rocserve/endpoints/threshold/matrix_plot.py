"""Confusion matrices. A cell's shade is its share of the actual class, so that a rare class shows as well as any."""

import numpy as np
from matplotlib.axes import Axes

from rocserve.core.arrays import Floats, Ints
from rocserve.endpoints.threshold.predictions import MOST_CLASSES_IN_FULL, NO_ANSWER, largest_confusions
from rocserve.render import wording
from rocserve.render.plots import marks
from rocserve.render.plots.sheet import MARGIN, Panel, Sheet, text_width
from rocserve.render.plots.style import INK
from rocserve.schemas.responses import Confusion, Matrix

PANEL = Panel("confusion", "Predicted", "Actual", x_range=(0, 2), y_range=(2, 0), metric=None)

_OUTCOMES = ("True positives", "False negatives", "False positives", "True negatives")
_CLASSES = ("positives", "negatives")
_MOST_CLASSES, _CLASSES_IN_A_PART = 20, 16
_SMALLEST_CELL = 0.22


def binary(axes: Axes, confusion: Confusion | None) -> None:
    axes.grid(False)
    axes.set_xticks([0.5, 1.5], ["Positive", "Negative"])
    axes.set_yticks([0.5, 1.5], ["Positive", "Negative"], rotation=90, va="center")
    axes.tick_params(length=0)
    if confusion is None:
        marks.say(axes, "No counts: see the warnings.")
        return
    counts = np.array([[confusion["tp"], confusion["fn"]], [confusion["fp"], confusion["tn"]]], float)
    shares = _shares(counts)
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white")
    for (row, column), title in zip(np.ndindex(2, 2), _OUTCOMES, strict=True):
        share = float(shares[row, column])
        _write(axes, column + 0.5, row + 0.33, title, share)
        _write(axes, column + 0.5, row + 0.5, wording.count(float(counts[row, column])), share, size=12)
        if shares[row].any():
            _write(axes, column + 0.5, row + 0.67, f"{share:.1%} of {_CLASSES[row]}", share)


def multiclass(sheet: Sheet, matrix: Matrix) -> None:
    """The whole matrix; or of many classes, the part that holds the most confused pairs."""
    counts, classes = np.asarray(matrix["rows"]), matrix["classes"]
    shown = np.arange(len(classes)) if len(classes) <= _MOST_CLASSES else _most_confused(counts)
    names, cells = [wording.short_name(classes[at], 32) for at in shown], counts[np.ix_(shown, shown)]
    extra = {} if len(shown) == len(classes) else {"(other)": np.delete(counts[shown], shown, axis=1).sum(axis=1)}
    extra |= {NO_ANSWER: matrix["abstained"][shown]} if "abstained" in matrix else {}
    cells, columns = np.column_stack([cells, *extra.values()]), [*names, *extra]

    step = max(4.0 / len(columns), _SMALLEST_CELL)
    width, height = step * len(columns), step * len(names)
    name_room = max(map(text_width, columns)) + 0.12
    upright = name_room < step
    left, below = MARGIN + 0.2 + name_room, 0.26 if upright else name_room
    axes = sheet.axes(left, sheet.top, width, height, PANEL.name)
    axes.set(xlabel="Predicted class", ylabel="Actual class")
    shares, extent = _shares(cells), (0.5, len(columns) + 0.5, len(names) + 0.5, 0.5)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, extent=extent, interpolation="none", aspect="auto")
    if axes is sheet.lent:
        axes.set_xticks(range(1, len(columns) + 1), columns, rotation=0 if upright else 90, parse_math=False)
        axes.set_yticks(range(1, len(names) + 1), names, parse_math=False)
    else:
        axes.xaxis.set_label_coords(0.5, -below / height)
        axes.yaxis.set_label_coords(-name_room / width, 0.5)
        # Plain text, because a tick costs several times as much to draw.
        axes.set(xticks=[], yticks=[])
        slant = {"ha": "center"} if upright else {"ha": "right", "rotation": 90, "rotation_mode": "anchor"}
        for place, name in enumerate(names):
            sheet.write(left - 0.06, sheet.top + (place + 0.5) * step, name, ha="right")
        for place, name in enumerate(columns):
            x, y = (0, 0.13) if upright else (0.04, 0.02)
            sheet.write(left + (place + 0.5) * step + x, sheet.top + height + y, name, **slant)
    is_written = (len(classes) <= MOST_CLASSES_IN_FULL) | (cells > 0)
    texts = {(row, column): wording.count(cells[row, column]) for row, column in np.argwhere(is_written).tolist()}
    size = min(9, 100 * step / max(map(len, texts.values()), default=1))
    for (row, column), text in texts.items():
        _write(axes, column + 1, row + 1, text, float(shares[row, column]), size)
    sheet.top += height + below + 0.2
    sheet.note("Shade is the share of the actual class, from white at 0 to dark blue at 1.")
    if len(shown) < len(classes):
        sheet.note(f"Of {len(classes):,} classes, these {len(shown)} are in the most confused pairs.")
    sheet.top += 0.05


def _most_confused(counts: Floats) -> Ints:
    """The classes of the largest confusions, in that order, so that each pair lies beside the diagonal."""
    pairs = np.column_stack(largest_confusions(counts, _MOST_CLASSES**2)).ravel().tolist()
    return np.array(list(dict.fromkeys(pairs or range(len(counts))))[:_CLASSES_IN_A_PART])


def _shares(counts: Floats) -> Floats:
    totals = counts.sum(axis=1, keepdims=True)
    return counts / np.where(totals > 0, totals, 1)


def _write(axes: Axes, x: float, y: float, text: str, share: float, size: float | None = None) -> None:
    axes.text(x, y, text, ha="center", va="center", size=size, color="white" if share > 0.65 else INK)
