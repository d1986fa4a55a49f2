"""The gaps between segments, as intervals around zero."""

from rocserve.render import gaps, wording
from rocserve.render.plots.forest import forest, intervals
from rocserve.render.plots.sheet import Sheet
from rocserve.render.plots.style import MUTED, PENS, Pen
from rocserve.render.plots.table import Row
from rocserve.render.presenter import Node
from rocserve.schemas.gaps import Gap

MOST_GAPS = 50

_PLAIN, _DIFFERING = Pen(MUTED), PENS[1]


def paint(sheet: Sheet, response: Node) -> None:
    """Draws nothing if the response has no gaps."""
    if not (found := gaps.by_metric(response)):
        return
    rows, drawn = list[Row](), dict[int, Gap]()
    for metric, every in found.items():
        rows.append(Row([wording.title(metric)], weight="bold"))
        for segment, gap in gaps.clearest(every, MOST_GAPS // len(found)):
            drawn[len(rows)] = gap
            ratio = [gaps.ratio(gap)] if "ratio" in gap else []
            rows.append(Row([wording.segment(segment), wording.typeset(gap, "+"), *ratio]))
    sheet.heading("Gaps between segments")
    header = ["", "Gap", "Ratio"][: max(len(row.cells) for row in rows)]
    axes, tops = forest(sheet, header, rows, "Segment minus reference", "gaps")
    pens = [_DIFFERING if gaps.differs(gap) else _PLAIN for gap in drawn.values()]
    intervals(axes, [*drawn.values()], [tops[at] for at in drawn], pens)
    sheet.paragraph(f"{gaps.references(response)} A square marks a significant gap.")
    if len(drawn) < (count := sum(map(len, found.values()))):
        sheet.note(f"{len(drawn)} of {count:,} are shown: the clearest of each metric.")
