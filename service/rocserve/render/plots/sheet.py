"""A figure that is filled from the top down and then cut to size.

Places are in inches from the top left corner. Fixing them here, without one of matplotlib's layout engines, saves
drawing everything twice.
"""

import io
import textwrap
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from rocserve.render.plots.style import FONT_SIZE, MUTED, SETTINGS, fonts_for

MARGIN = 0.15
LINE_HEIGHT = 0.175
AXIS_ROOM = 0.55
UNIT_RANGE = (-0.02, 1.02)

# The side of a plot, by how many share a row.
_SIDES = {1: 4.0, 2: 3.2, 3: 2.6}
_NOTE_LETTERS = 80

# Without a date or a version in it, the same result gives the same bytes.
_FORMATS: dict[str, dict[str, Any]] = {
    "image/svg+xml": {"format": "svg", "metadata": dict.fromkeys(["Creator", "Date", "Format", "Type"])},
    "image/png": {"format": "png", "metadata": {"Software": None}, "pil_kwargs": {"compress_level": 2}},
}

# matplotlib's settings are global and it is not thread-safe. It also holds the GIL, so taking turns loses little.
_TURN = threading.Lock()


class Panel(NamedTuple):
    """A square plot. An axis runs from 0 to 1 unless its range is None, which leaves it to fit the data."""

    name: str
    """The name by which `Result.plot` draws this panel alone."""
    x_label: str
    y_label: str
    x_range: tuple[float, float] | None = UNIT_RANGE
    y_range: tuple[float, float] | None = UNIT_RANGE
    metric: str | None = ""
    """The path of the estimate that its legend then shows, if any. With None it has no legend."""


def text_width(text: str, weight: str = "normal", size: float = FONT_SIZE) -> float:
    font = FontProperties(family=fonts_for(text), weight=weight, size=size)
    points, _, _ = text_to_path.get_text_width_height_descent(text, font, ismath=False)
    return points / 72


class NotebookFigure(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        return save(self, "image/png")


class Sheet:
    """A figure being filled. `top` is where the next thing goes, and `right` is how far anything has reached.

    With `lent` axes, the first panel named `panel` is drawn on them, and the rest of the sheet is thrown away.
    """

    def __init__(self, lent: Axes | None = None, panel: str | None = None) -> None:
        self.lent, self._panel = lent, panel
        self.names: list[str] = []
        # The `metric` of the panel on the lent axes, until it has its legend.
        self.legend_due: str | None = None
        self.top = self.right = MARGIN
        self._figure = NotebookFigure(dpi=150)
        self._flip = Affine2D()
        self._inches = self._flip + self._figure.dpi_scale_trans
        self._boxes: dict[Axes, tuple[float, float, float, float]] = {}

    def write(self, x: float, y: float, text: str, **style: Any) -> None:
        """Text whose line is centred on `y`."""
        self._figure.text(x, y + 0.04, text, family=fonts_for(text), transform=self._inches, **style)

    def stroke(self, xs: list[float], y: float, **style: Any) -> None:
        self._figure.add_artist(Line2D(xs, [y] * len(xs), transform=self._inches, **style))

    def reach(self, x: float) -> None:
        self.right = max(self.right, x)

    def heading(self, text: str) -> None:
        self.top += 0.15 if self.top > MARGIN else 0
        self._line(text, weight="bold", size=10)
        self.top += 0.1

    def note(self, text: str) -> None:
        self._line(text, weight="normal", size=7.5, color=MUTED)

    def paragraph(self, text: str) -> None:
        for line in textwrap.wrap(text, _NOTE_LETTERS):
            self.note(line)

    def _line(self, text: str, weight: str, size: float, **style: Any) -> None:
        self.write(MARGIN, self.top + LINE_HEIGHT / 2, text, weight=weight, size=size, **style)
        self.reach(MARGIN + text_width(text, weight, size))
        self.top += LINE_HEIGHT

    def axes(self, left: float, top: float, width: float, height: float, name: str, metric: str | None = "") -> Axes:
        is_wanted = name not in self.names and (name == self._panel or not (self._panel or self.names))
        self.names.append(name)
        if self.lent and is_wanted:
            self.legend_due = metric
            return self.lent
        axes = self._figure.add_axes((0, 0, 1, 1), label=name)
        # Left to itself, each axis measures all its ticks again to place its label and the absent title.
        axes.set_title("", y=1)
        axes.xaxis.set_label_coords(0.5, -0.26 / height)
        axes.yaxis.set_label_coords(-0.38 / width, 0.5)
        self._boxes[axes] = (left, top, width, height)
        self.reach(left + width)
        return axes

    def panels(self, *panels: Panel, side: float | None = None) -> list[Axes]:
        """A row of plots."""
        side, row = side or _SIDES[len(panels)], []
        for place, panel in enumerate(panels):
            left = MARGIN + AXIS_ROOM + place * (side + AXIS_ROOM + 0.2)
            axes = self.axes(left, self.top, side, side, panel.name, panel.metric)
            axes.set(xlabel=panel.x_label, ylabel=panel.y_label)
            if panel.x_range:
                axes.set_xlim(panel.x_range)
            if panel.y_range:
                axes.set_ylim(panel.y_range)
            if axes is not self.lent:
                axes.grid()
            row.append(axes)
        self.top += side + AXIS_ROOM
        return row

    def cut(self) -> Figure:
        # The last tick's label may hang over the end of its axis.
        width, height = self.right + 2 * MARGIN, self.top + MARGIN
        self._figure.set_size_inches(width, height)
        self._flip.scale(1, -1).translate(0, height)
        for axes, (left, top, wide, tall) in self._boxes.items():
            axes.set_position((left / width, 1 - (top + tall) / height, wide / width, tall / height))
        return self._figure


@contextmanager
def in_style(settings: dict[Any, Any] = SETTINGS) -> Iterator[None]:
    """A context in which matplotlib has these settings, and no other thread draws."""
    with _TURN, matplotlib.rc_context(settings):
        yield


def save(figure: Figure, media_type: str) -> bytes:
    image = io.BytesIO()
    with in_style():
        figure.savefig(image, **_FORMATS[media_type])
    return image.getvalue()
