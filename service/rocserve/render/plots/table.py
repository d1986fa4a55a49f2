"""The legend: a table under the plots, where it hides no curve."""

import re
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from rocserve.render import wording
from rocserve.render.plots.sheet import LINE_HEIGHT, MARGIN, Sheet, text_width
from rocserve.render.plots.style import CROWD, MUTED, Pen

_SAMPLE_WIDTH = 0.3
_GAP = 0.18
_LONGEST_LINE = 44
_MOST_ROWS_IN_ONE_BLOCK = 16
_WIDEST_BLOCK_TO_DOUBLE = 4.6


class Row(NamedTuple):
    """A name and its numbers, after a sample of the pen's line, its marker or both."""

    cells: Sequence[str]
    pen: Pen | None = None
    line: bool = True
    marker: bool = False
    weight: str = "normal"


def legend(sheet: Sheet, header: Sequence[str], rows: Sequence[Row]) -> None:
    """A table across the sheet; a long and narrow one is set in two blocks."""
    if sheet.lent:
        if sheet.legend_due is not None:
            _legend_within(sheet.lent, header, rows, wording.title(sheet.legend_due))
        sheet.legend_due = None
        return
    widths = column_widths(header, rows)
    left = MARGIN + _SAMPLE_WIDTH + 0.1
    block_width = _SAMPLE_WIDTH + 0.2 + sum(widths)
    doubled = len(rows) > _MOST_ROWS_IN_ONE_BLOCK and block_width <= _WIDEST_BLOCK_TO_DOUBLE
    half = (len(rows) + 1) // 2
    blocks = [rows[:half], rows[half:]] if doubled else [rows]
    bottoms = [set_table(sheet, left + at * block_width, widths, header, block)[-1] for at, block in enumerate(blocks)]
    sheet.top = max(bottoms) + 0.1


def _legend_within(axes: Axes, header: Sequence[str], rows: Sequence[Row], metric: str) -> None:
    """matplotlib's own legend, with the column of the panel's metric if there is one."""
    at = header.index(metric) if metric in header else 0
    samples, labels = [], []
    for row in rows:
        if row.pen and row.pen != CROWD:
            style = (row.pen.point() if row.marker else {}) | (row.pen.line() if row.line else {})
            samples.append(Line2D([], [], **style))
            labels.append(f"{row.cells[0]}: {row.cells[at]}" if 0 < at < len(row.cells) else row.cells[0])
    if samples:
        axes.legend(samples, labels, title=metric if at else None, fontsize="small", title_fontsize="small")


def column_widths(header: Sequence[str], rows: Sequence[Row]) -> list[float]:
    # Measuring is slow and all digits are equally wide, so most of a column's numbers need no measuring of their own.
    shapes = [{(title, "normal")} for title in header]
    for row in rows:
        for column, cell in zip(shapes, row.cells, strict=False):
            column.update((re.sub("[1-9]", "0", line), row.weight) for line in _lines(cell))
    return [max(text_width(*shape) for shape in column) + _GAP for column in shapes]


def set_table(
    sheet: Sheet, left: float, widths: Sequence[float], header: Sequence[str], rows: Sequence[Row]
) -> list[float]:
    """Writes a table at the sheet's `top`. Returns where each row starts, and where the last ends."""
    lefts = [left + sum(widths[:column]) for column in range(len(widths))]
    for x, title in zip(lefts, header, strict=True):
        sheet.write(x, sheet.top + LINE_HEIGHT / 2, title, color=MUTED)
    edges = [sheet.top]
    if any(header):
        edges[0] += LINE_HEIGHT + 0.03
        sheet.stroke([left, left + sum(widths) - _GAP], edges[0] - 0.015, color=MUTED, linewidth=0.4)
    for row in rows:
        y = edges[-1] + LINE_HEIGHT / 2
        if row.pen and row.line:
            sheet.stroke([left - 0.1 - _SAMPLE_WIDTH, left - 0.1], y, **row.pen.line())
        if row.pen and row.marker:
            sheet.stroke([left - 0.1 - _SAMPLE_WIDTH / 2], y, **row.pen.point())
        cells = [_lines(cell) for cell in row.cells]
        for x, lines in zip(lefts, cells, strict=False):
            for at, line in enumerate(lines):
                sheet.write(x, y + at * LINE_HEIGHT, line, weight=row.weight)
        edges.append(edges[-1] + LINE_HEIGHT * max(1, *map(len, cells)))
    sheet.reach(left + sum(widths) - _GAP)
    return edges


def _lines(cell: str) -> list[str]:
    return textwrap.wrap(cell, _LONGEST_LINE, drop_whitespace=False)
