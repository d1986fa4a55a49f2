"""The gaps between segments."""

from collections.abc import Iterator

from rocserve.render import gaps, wording
from rocserve.render.presenter import Node
from rocserve.render.text.blocks import Block, Paragraph, Table
from rocserve.render.text.tables import MOST_PARTS


def blocks(response: Node) -> Iterator[Block]:
    """A table for each metric. Nothing if the response has no gaps."""
    found = gaps.by_metric(response)
    for metric, every in found.items():
        shown, has_ratio = gaps.clearest(every, MOST_PARTS), "ratio" in every[0][1]
        header = [f"Gap in {wording.term(metric)}", "Reference", "Gap", *["Ratio"] * has_ratio]
        rows = [
            [
                wording.segment(segment),
                wording.number(gap["reference"]),
                wording.cell(gap, "+") + " *" * gaps.differs(gap),
                *([gaps.ratio(gap)] if has_ratio else []),
            ]
            for segment, gap in shown
        ]
        note = f"These are the clearest {len(shown)} of {len(every):,}." if len(shown) < len(every) else ""
        yield Table(header, rows, note, [each for _, gap in shown for each in (gap, gap.get("ratio"))])
    if found:
        yield Paragraph("", [gaps.references(response), "A star marks a significant gap."])
