"""The classes, segments or models that share a plot, each with its pen."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Generic, TypeVar, cast

import numpy as np
from matplotlib.axes import Axes

from rocserve.render import wording
from rocserve.render.plots import marks
from rocserve.render.plots.sheet import Sheet
from rocserve.render.plots.style import CROWD, HIGHEST_PENS, LOWEST_PENS, PENS, WHOLE, Pen
from rocserve.render.plots.table import Row, legend
from rocserve.render.presenter import Node, common, estimates
from rocserve.schemas.requests import MatrixFields, Request

MOST_SERIES = 40
MOST_SEGMENT_COLUMNS = 3

R = TypeVar("R", bound=Node, covariant=True)
C = TypeVar("C", bound=Node)
Rank = Callable[[R], float | None]
# A legend's columns: each one's title, and how to get its text from a result.
Columns = Mapping[str, Callable[[R], str]]


@dataclass(frozen=True)
class PlotSeries(Generic[R]):
    name: str
    result: R
    pen: Pen


@dataclass(frozen=True)
class Overlay(Generic[R]):
    """`subject` ends the heading, as in " by class". `notes` say what was left out."""

    subject: str
    series: Sequence[PlotSeries[R]]
    notes: Sequence[str] = ()

    @property
    def crowded(self) -> bool:
        return any(series.pen == CROWD for series in self.series)

    def curves(self, axes: Axes, curve_of: Callable[[R], C | None]) -> list[tuple[C, Pen]]:
        """The curve of each series that has one. If there is nothing to draw, `axes` says why.

        In a crowd only the whole keeps its intervals, since more would bury the curves.
        """
        crowded = self.crowded
        if not any(curve_of(series.result) or series.result.get("metrics") for series in self.series):
            marks.say(axes, "No curve: it takes both\npositive and negative rows.")
        return [
            (curve if series.pen == WHOLE or not crowded else _without_band(curve), series.pen)
            for series in self.series
            if (curve := curve_of(series.result))
        ]

    def legend(
        self,
        sheet: Sheet,
        columns: Columns[R],
        guides: Sequence[Row] = (),
        *,
        line: bool = True,
        marker: bool = False,
    ) -> None:
        """A row for each series with a number under each of `columns`, then the `guides`. A crowd gets one column."""
        if self.crowded:
            columns = dict(islice(columns.items(), 1))
        rows = [
            Row([series.name, *(cell(series.result) for cell in columns.values())], series.pen, line, marker)
            for series in self.series
        ]
        legend(sheet, ["", *columns], [*rows, *guides])
        for note in self.notes:
            sheet.note(note)


def _without_band(curve: C) -> C:
    return cast(C, {name: values for name, values in curve.items() if name not in ("low", "high")})


def estimate_at(path: str, result: Node) -> str:
    """The estimate at a path such as `auc` or `metrics/f1`."""
    return wording.typeset(estimates(result).get(path))


def columns_of(*paths: str) -> dict[str, Callable[[Node], str]]:
    return {wording.title(path): partial(estimate_at, path) for path in paths}


def overlays(request: Request, result: C, rank: Rank[C]) -> Iterator[Overlay[C]]:
    """One overlay for the classes and one for each segment column, each with the whole; or else the whole alone.

    `C` is the type that the response shares with its classes and segments.
    """
    whole = "All rows"
    if "classes" in result and isinstance(request, MatrixFields):
        whole = wording.all_classes(request)
        classes = [(wording.name(part["label"]), cast(C, part)) for part in common(result)["classes"]]
        yield overlay(" by class", classes, rank, PlotSeries(whole, result, WHOLE))
    elif not result.get("segments"):
        yield Overlay("", [PlotSeries(whole, result, PENS[0])])

    columns: dict[str, list[tuple[str, C]]] = {}
    for part in common(result).get("segments", ()):
        columns.setdefault(part["by"], []).append((wording.name(part["value"]), cast(C, part)))
    shown = list(columns)[:MOST_SEGMENT_COLUMNS]
    for by in shown:
        cut = by == shown[-1] and len(shown) < len(columns)
        notes = [f"The first {len(shown)} of {len(columns):,} segment columns are shown."] if cut else []
        yield overlay(f" by {wording.short_name(by, 40)}", columns[by], rank, PlotSeries(whole, result, WHOLE), notes)


def overlay(
    subject: str,
    parts: Sequence[tuple[str, C]],
    rank: Rank[C],
    whole: PlotSeries[C] | None = None,
    notes: Sequence[str] = (),
) -> Overlay[C]:
    """A pen for each part while there are enough. Of more, only the lowest and the highest get a colour."""
    if len(parts) <= len(PENS):
        series = [PlotSeries(name, part, pen) for (name, part), pen in zip(parts, PENS, strict=False)]
    else:
        series = _crowd(parts, rank)
        if len(series) < len(parts):
            notes = [f"{len(series)} of {len(parts):,} are shown, spread evenly over that order.", *notes]
        notes = ["In order of that metric. The three at each end are in colour.", *notes]
    return Overlay(subject, [whole, *series] if whole else series, notes)


def _crowd(parts: Sequence[tuple[str, C]], rank: Rank[C]) -> list[PlotSeries[C]]:
    values = [rank(part) for _, part in parts]
    order = [at for _, at in sorted((value, at) for at, value in enumerate(values) if value is not None)]
    ends = len(LOWEST_PENS)
    pens = dict(zip(order[::-1], HIGHEST_PENS[::-1], strict=False)) | dict(zip(order, LOWEST_PENS, strict=False))
    if len(order) > MOST_SERIES:
        between = np.linspace(ends, len(order) - ends - 1, MOST_SERIES - 2 * ends).round().astype(int)
        order = [*order[:ends], *(order[place] for place in between), *order[-ends:]]
    undefined = [at for at, value in enumerate(values) if value is None]
    return [PlotSeries(*parts[at], pens.get(at, CROWD)) for at in [*order, *undefined][:MOST_SERIES]]
