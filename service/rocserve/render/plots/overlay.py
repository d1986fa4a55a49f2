"""The classes, segments or models that share a plot, each with its pen."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Generic, NamedTuple, TypeVar, cast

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


class Series(NamedTuple, Generic[R]):
    name: str
    result: R
    pen: Pen


class Overlay(NamedTuple, Generic[R]):
    """The series of one plot. `subject` ends the heading, as in " by class", and `notes` say what was left out."""

    subject: str
    series: Sequence[Series[R]]
    notes: list[str]

    def curves(self, axes: Axes, curve_of: Callable[[R], C | None]) -> list[tuple[C, Pen]]:
        """The curve of each series that has one. If there is nothing to draw, `axes` says why."""
        curves = [(curve, pen) for _, result, pen in self.series if (curve := curve_of(result))]
        if not curves and not any(series.result.get("metrics") for series in self.series):
            marks.say(axes, "No curve: it takes both\npositive and negative rows.")
        return curves

    def legend(
        self,
        sheet: Sheet,
        paths: Sequence[str],
        guides: Sequence[Row] = (),
        more: Callable[[R], dict[str, str]] | None = None,
        *,
        line: bool = True,
        marker: bool = False,
    ) -> None:
        """A row for each series, then the `guides`.

        A series shows its estimates at `paths`, then the cells that `more` gives by title. A crowd gets one column.
        """
        rows, most = [], 1 if any(series.pen == CROWD for series in self.series) else None
        for name, result, pen in self.series:
            found = estimates(result)
            cells = {wording.title(path): wording.typeset(found.get(path)) for path in paths}
            cells |= more(result) if more else {}
            rows.append(Row([name, *islice(cells.values(), most)], pen, line, marker))
        legend(sheet, ["", *islice(cells, most)], [*rows, *guides])
        for note in self.notes:
            sheet.note(note)


def overlays(request: Request, result: C, rank: Rank[C]) -> Iterator[Overlay[C]]:
    """One overlay for the classes and one for each segment column, each with the whole; or else the whole alone.

    `C` is the type that the response shares with its classes and segments.
    """
    whole = "All rows"
    if "classes" in result and isinstance(request, MatrixFields):
        whole = wording.all_classes(request)
        classes = [(wording.name(part["label"]), cast(C, part)) for part in common(result)["classes"]]
        yield overlay(" by class", classes, rank, Series(whole, result, WHOLE))
    elif not result.get("segments"):
        yield Overlay("", [Series(whole, result, PENS[0])], [])

    columns: dict[str, list[tuple[str, C]]] = {}
    for part in common(result).get("segments", ()):
        columns.setdefault(part["by"], []).append((wording.name(part["value"]), cast(C, part)))
    for count, (by, parts) in enumerate(islice(columns.items(), MOST_SEGMENT_COLUMNS), 1):
        shown = overlay(f" by {wording.short_name(by)}", parts, rank, Series(whole, result, WHOLE))
        if count == MOST_SEGMENT_COLUMNS < len(columns):
            shown.notes.append(f"The first {count} of {len(columns):,} segment columns are shown.")
        yield shown


def overlay(subject: str, parts: Sequence[tuple[str, C]], rank: Rank[C], *first: Series[C]) -> Overlay[C]:
    """A pen for each part while there are enough. Of more, only the lowest and the highest get a colour."""
    if len(parts) <= len(PENS):
        return Overlay(subject, [*first, *(Series(*part, pen) for part, pen in zip(parts, PENS, strict=False))], [])
    series, notes = _crowd(parts, rank), ["In order of that metric. The three at each end are in colour."]
    if len(series) < len(parts):
        notes.append(f"{len(series)} of {len(parts):,} are shown, spread evenly over that order.")
    return Overlay(subject, [*first, *series], notes)


def _crowd(parts: Sequence[tuple[str, C]], rank: Rank[C]) -> list[Series[C]]:
    values = [rank(part) for _, part in parts]
    order = [at for _, at in sorted((value, at) for at, value in enumerate(values) if value is not None)]
    ends = len(LOWEST_PENS)
    pens = dict(zip(order[::-1], HIGHEST_PENS[::-1], strict=False)) | dict(zip(order, LOWEST_PENS, strict=False))
    if len(order) > MOST_SERIES:
        between = np.linspace(ends, len(order) - ends - 1, MOST_SERIES - 2 * ends).round().astype(int)
        order = [*order[:ends], *(order[place] for place in between), *order[-ends:]]
    undefined = [at for at, value in enumerate(values) if value is None]
    return [Series(*parts[at], pens.get(at, CROWD)) for at in [*order, *undefined][:MOST_SERIES]]
