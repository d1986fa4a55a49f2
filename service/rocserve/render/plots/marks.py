"""The marks inside a plot: curves, bands, points and guides."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator
from numpy.typing import ArrayLike

from rocserve.core.arrays import Bools, Floats
from rocserve.render.plots.style import CROWD, GUIDE, MUTED, Pen
from rocserve.render.plots.table import Row
from rocserve.render.presenter import Node, defined
from rocserve.render.wording import Interval

_FINEST_DETAIL = 1 / 2000
_MOST_MARKERS = 30
_SMALLEST_ZOOM = 1e-7


def trace(axes: Axes, x: Floats, heights: Floats, pen: Pen, *, steps: bool = False) -> None:
    """A curve, with `heights` as from `with_band`. A step's height holds back to the point before."""
    kept = _visible(_across(x, axes.get_xlim()), _across(heights[0], axes.get_ylim()))
    axes.plot(x[kept], heights[0, kept], drawstyle="steps-pre" if steps else "default", **pen.line())
    band(axes, x[kept], heights[1:, kept], pen, steps=steps)


def with_band(values: Floats, curve: Node) -> Floats:
    """An array whose first row is a curve's values, followed by its `low` and `high` if it has them."""
    return np.array([values, *(curve[end] for end in ("low", "high") if end in curve)], float)


def band(axes: Axes, x: Floats, limits: Floats, pen: Pen, *, steps: bool = False) -> None:
    if len(limits) and pen.has_band:
        low, high = limits
        axes.fill_between(x, low, high, step="pre" if steps else None, color=pen.colour, alpha=0.14, linewidth=0)


def _across(values: Floats, ends: tuple[float, float]) -> Floats:
    """Places on an axis, from 0 to 1. What lies off the plot gathers just outside it."""
    return np.clip((values - ends[0]) / (ends[1] - ends[0]), -0.01, 1.01)


def _visible(x: Floats, y: Floats) -> Bools:
    """The points at which the curve enters or leaves a cell too small to see, so that no `max_points` is too many."""
    moved = (np.diff(np.floor(x / _FINEST_DETAIL)) != 0) | (np.diff(np.floor(y / _FINEST_DETAIL)) != 0)
    kept = np.ones(len(x), bool)
    kept[1:-1] = moved[:-1] | moved[1:]
    return kept


def joined_points(axes: Axes, x: Floats, y: Floats, pen: Pen) -> None:
    marked = pen != CROWD and len(x) <= _MOST_MARKERS
    axes.plot(x, y, marker=pen.marker if marked or len(x) == 1 else "none", **pen.line())


def whiskers(axes: Axes, x: ArrayLike, y: ArrayLike, pen: Pen) -> None:
    """Intervals, each a column of two ends in `x` and `y`. One with a null end is left out."""
    if pen != CROWD:
        gapped = [np.pad(np.array(ends, float), [(0, 1), (0, 0)], constant_values=np.nan).T.ravel() for ends in (x, y)]
        axes.plot(*gapped, color=pen.colour, linewidth=0.8, alpha=0.75, zorder=pen.layer)


def operating_point(axes: Axes, metrics: Node | None, x: str, y: str, pen: Pen) -> None:
    found = defined(metrics or {})
    if x in found and y in found:
        axes.plot(*as_arrays([found[x], found[y]])[0], **pen.point())


def as_arrays(estimates: Sequence[Interval | None]) -> Floats:
    """Three rows: the values, the lower limits and the upper limits, with NaN where one is undefined."""
    listed = [(each["value"], each["low"], each["high"]) if each else (None,) * 3 for each in estimates]
    return np.array(listed, float).reshape(-1, 3).T


def diagonal(axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], **GUIDE.line())


def zoom(axes: Axes, which: Literal["x", "y"], low: float, high: float) -> None:
    """Shows part of a rate's range. A part too small for an axis to label is widened."""
    room = max(0.02 * (high - low), _SMALLEST_ZOOM)
    axes.set(**{f"{which}lim": (low - room, high + room)})
    axes.locator_params(which, nbins=5, steps=[1, 2, 5, 10])
    (axes.xaxis if which == "x" else axes.yaxis).set_major_formatter(lambda value, _: f"{value:.10g}")
    if which == "y":
        # Lying flat, more than two decimals would run into the axis label.
        axes.tick_params("y", labelrotation=90, labelrotation_mode="ytick")


def log_scale(axes: Axes, which: Literal["x", "y"], label: Callable[[float], str]) -> None:
    """A logarithmic axis. matplotlib's own tick labels are mathematical markup, which is switched off."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_locator(LogLocator(numticks=6))
    axis.set_major_formatter(lambda value, _: label(value))
    axis.set_minor_locator(NullLocator())


def say(axes: Axes, text: str) -> None:
    """Writes why a plot is empty."""
    box = {"facecolor": "white", "edgecolor": "none"}
    axes.text(0.5, 0.5, text, transform=axes.transAxes, ha="center", va="center", color=MUTED, bbox=box)


def guide_row(name: str, *cells: str) -> Row:
    return Row([name, *cells], GUIDE)
