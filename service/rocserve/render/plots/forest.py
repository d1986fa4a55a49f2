"""Forest plots: tables, with each row's interval drawn beside it."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from matplotlib.axes import Axes

from rocserve.render import wording
from rocserve.render.plots import marks
from rocserve.render.plots.sheet import LINE_HEIGHT, MARGIN, Sheet
from rocserve.render.plots.style import INK, MUTED, PENS, Pen
from rocserve.render.plots.table import Row, column_widths, set_table
from rocserve.render.presenter import Node
from rocserve.render.text import gaps
from rocserve.render.wording import Interval

PLAIN = Pen(MUTED)

_NARROWEST_PLOT = 2.4
_MOST_GAPS = 50


class Line(NamedTuple):
    """A row of a forest plot, which stands under the title of its group."""

    group: str
    cells: Sequence[str]
    estimate: Interval
    pen: Pen


def forest(sheet: Sheet, header: Sequence[str], rows: Sequence[Row], label: str, name: str) -> tuple[Axes, list[float]]:
    """Writes the table, and returns the empty plot around 0 with the top of each row in it."""
    widths = column_widths(header, rows)
    width = max(sheet.right - MARGIN - sum(widths), _NARROWEST_PLOT)
    edges = set_table(sheet, MARGIN, widths, header, rows)
    axes = sheet.axes(MARGIN + sum(widths), edges[0], width, edges[-1] - edges[0], name, metric=None)
    axes.set(xlabel=label, yticks=[], ylim=(edges[-1], edges[0]))
    axes.locator_params("x", nbins=6, steps=[1, 2, 5, 10])
    axes.axvline(0, color=INK, linewidth=0.8)
    axes.use_sticky_edges = False
    if axes is sheet.lent:
        axes.set_yticks([top + LINE_HEIGHT / 2 for top in edges[:-1]], [row.cells[0] for row in rows])
        axes.tick_params("y", length=0)
        for text, row in zip(axes.get_yticklabels(), rows, strict=True):
            text.set(fontweight=row.weight, parse_math=False)
    sheet.top = edges[-1] + 0.5
    return axes, edges[:-1]


def intervals(axes: Axes, estimates: Sequence[Interval], tops: Sequence[float], pens: Sequence[Pen]) -> None:
    for pen in dict.fromkeys(pens):
        chosen = [at for at, each in enumerate(pens) if each == pen]
        y = [tops[at] + LINE_HEIGHT / 2 for at in chosen]
        value, low, high = marks.as_arrays([estimates[at] for at in chosen])
        axes.plot(value, y, **pen.point())
        marks.whiskers(axes, [low, high], [y, y], pen)


def grouped(sheet: Sheet, header: list[str], lines: list[Line], label: str, name: str) -> tuple[Axes, list[float]]:
    """Draws a whole forest plot, and returns it with the top of each line in it."""
    rows: list[Row] = []
    for title, group in groupby(lines, lambda line: line.group):
        rows += Row([title], weight="bold"), *(Row(line.cells) for line in group)
    axes, tops = forest(sheet, header[: max((len(row.cells) for row in rows), default=1)], rows, label, name)
    tops = [top for top, row in zip(tops, rows, strict=True) if row.weight == "normal"]
    intervals(axes, [line.estimate for line in lines], tops, [line.pen for line in lines])
    return axes, tops


def paint_gaps(sheet: Sheet, response: Node) -> None:
    """Draws the gaps between segments, if the response has any."""
    if not (found := gaps.by_metric(response)):
        return
    lines = []
    for metric, every in found.items():
        for segment, gap in gaps.clearest(every, _MOST_GAPS // len(found)):
            cells = [wording.segment(segment), wording.typeset(gap, "+"), *gaps.ratio_cells(gap)]
            lines.append(Line(wording.title(metric), cells, gap, PENS[1] if gaps.is_significant(gap) else PLAIN))
    sheet.heading("Gaps between segments")
    grouped(sheet, ["", "Gap", "Ratio"], lines, "Segment minus reference", "gaps")
    sheet.paragraph(f"{gaps.references(response)} A square marks a significant gap.")
    if len(lines) < (count := sum(map(len, found.values()))):
        sheet.note(f"{len(lines)} of {count:,} are shown: the clearest of each metric.")
