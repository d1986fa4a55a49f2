"""A forest plot: a table, with each row's interval drawn beside it."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from rocserve.render.plots import marks
from rocserve.render.plots.sheet import LINE_HEIGHT, MARGIN, Sheet
from rocserve.render.plots.style import INK, Pen
from rocserve.render.plots.table import Row, column_widths, set_table
from rocserve.render.wording import Interval

_NARROWEST_PLOT = 2.4


def forest(
    sheet: Sheet, header: Sequence[str], rows: Sequence[Row], label: str, name: str = "differences"
) -> tuple[Axes, list[float]]:
    """Writes the table, and returns the empty plot around 0 with the top of each row in it."""
    widths = column_widths(header, rows)
    width = max(sheet.right - MARGIN - sum(widths), _NARROWEST_PLOT)
    edges = set_table(sheet, MARGIN, widths, header, rows)
    axes = sheet.axes(MARGIN + sum(widths), edges[0], width, edges[-1] - edges[0], name)
    axes.set(xlabel=label, yticks=[], ylim=(edges[-1], edges[0]))
    axes.locator_params("x", nbins=6, steps=[1, 2, 5, 10])
    axes.axvline(0, color=INK, linewidth=0.8)
    axes.use_sticky_edges = False
    if axes is sheet.lent:
        sheet.awaits_legend = False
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
