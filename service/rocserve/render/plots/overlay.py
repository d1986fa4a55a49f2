"""Which classes, segments or models share a plot, and which pen each gets."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
from matplotlib.axes import Axes

from rocserve.render import wording
from rocserve.render.estimates import estimates
from rocserve.render.plots import marks
from rocserve.render.plots.sheet import Sheet
from rocserve.render.plots.style import CROWD, HIGHEST_PENS, LOWEST_PENS, PENS, WHOLE, Pen
from rocserve.render.plots.table import Row, legend
from rocserve.render.wording import JsonObject
from rocserve.schemas.requests import MatrixFields, Request

MOST_SERIES = 40
MOST_SEGMENT_COLUMNS = 3

Rank = Callable[[JsonObject], float | None]
# A legend's columns: each one's title, and how to get its text from a result.
Columns = dict[str, Callable[[JsonObject], str]]


@dataclass(frozen=True)
class Series:
    name: str
    result: JsonObject
    pen: Pen


@dataclass(frozen=True)
class Overlay:
    """`subject` ends the heading, as in " by class". `notes` say what was left out."""

    subject: str
    series: Sequence[Series]
    notes: Sequence[str] = ()

    @property
    def crowded(self) -> bool:
        return any(series.pen == CROWD for series in self.series)

    def curves(self, axes: Axes, member: str) -> list[tuple[JsonObject, Pen]]:
        """The curves that the series have under `member`. If there is nothing to draw, `axes` says why.

        In a crowd only the whole keeps its intervals, since more would bury the curves.
        """
        crowded = self.crowded
        if not any(series.result.get(member) or series.result.get("metrics") for series in self.series):
            marks.say(axes, "No curve: it takes both\npositive and negative rows.")
        return [
            (curve if series.pen == WHOLE or not crowded else _without_band(curve), series.pen)
            for series in self.series
            if (curve := series.result.get(member))
        ]

    def legend(
        self,
        sheet: Sheet,
        columns: Columns,
        guides: Sequence[Row] = (),
        *,
        line: bool = True,
        marker: bool = False,
    ) -> None:
        """A row for each series with a figure under each of `columns`, then the `guides`. A crowd gets one figure."""
        if self.crowded:
            columns = dict(islice(columns.items(), 1))
        rows = [
            Row([series.name, *(figure(series.result) for figure in columns.values())], series.pen, line, marker)
            for series in self.series
        ]
        legend(sheet, ["", *columns], [*rows, *guides])
        for note in self.notes:
            sheet.note(note)


def _without_band(curve: JsonObject) -> JsonObject:
    return {name: values for name, values in curve.items() if name not in ("low", "high")}


def figure_at(path: str, result: JsonObject) -> str:
    """The estimate at a path such as `auc` or `metrics/f1`."""
    return wording.typeset(estimates(result).get(path))


def columns_of(*paths: str) -> Columns:
    return {wording.title(path): partial(figure_at, path) for path in paths}


def overlays(request: Request, result: JsonObject, rank: Rank) -> Iterator[Overlay]:
    """One overlay for the classes and one for each segment column, each with the whole; or else the whole alone."""
    whole = "All rows"
    if "classes" in result and isinstance(request, MatrixFields):
        whole = wording.all_classes(request)
        classes = [(wording.name(part["label"]), part) for part in result["classes"]]
        yield overlay(" by class", classes, rank, Series(whole, result, WHOLE))
    elif not result.get("segments"):
        yield Overlay("", [Series(whole, result, PENS[0])])

    columns: dict[str, list[tuple[str, JsonObject]]] = {}
    for part in result.get("segments", ()):
        columns.setdefault(part["by"], []).append((wording.name(part["value"]), part))
    shown = list(columns)[:MOST_SEGMENT_COLUMNS]
    for by in shown:
        cut = by == shown[-1] and len(shown) < len(columns)
        notes = [f"The first {len(shown)} of {len(columns):,} segment columns are shown."] if cut else []
        yield overlay(f" by {wording.short_name(by, 40)}", columns[by], rank, Series(whole, result, WHOLE), notes)


def overlay(
    subject: str,
    parts: Sequence[tuple[str, JsonObject]],
    rank: Rank,
    whole: Series | None = None,
    notes: Sequence[str] = (),
) -> Overlay:
    """A pen for each part while there are enough. Of more, only the lowest and the highest get a colour."""
    if len(parts) <= len(PENS):
        series = [Series(name, part, pen) for (name, part), pen in zip(parts, PENS, strict=False)]
    else:
        series = _crowd(parts, rank)
        if len(series) < len(parts):
            notes = [f"{len(series)} of {len(parts):,} are shown, spread evenly over that order.", *notes]
        notes = ["In order of that figure. The three at each end are in colour.", *notes]
    return Overlay(subject, [whole, *series] if whole else series, notes)


def _crowd(parts: Sequence[tuple[str, JsonObject]], rank: Rank) -> list[Series]:
    figures = [rank(part) for _, part in parts]
    order = [at for _, at in sorted((figure, at) for at, figure in enumerate(figures) if figure is not None)]
    ends = len(LOWEST_PENS)
    pens = dict(zip(order[::-1], HIGHEST_PENS[::-1], strict=False)) | dict(zip(order, LOWEST_PENS, strict=False))
    if len(order) > MOST_SERIES:
        between = np.linspace(ends, len(order) - ends - 1, MOST_SERIES - 2 * ends).round().astype(int)
        order = [*order[:ends], *(order[place] for place in between), *order[-ends:]]
    undefined = [at for at, figure in enumerate(figures) if figure is None]
    return [Series(*parts[at], pens.get(at, CROWD)) for at in [*order, *undefined][:MOST_SERIES]]
