"""The gaps between segments: which of them a summary or a plot shows, and their wording."""

from collections.abc import Iterator
from typing import cast

from rocserve.render import wording
from rocserve.render.presenter import Node, Segment, common, smallest
from rocserve.render.text.blocks import Block, Paragraph, Table
from rocserve.render.text.tables import MOST_PARTS
from rocserve.schemas.gaps import Gap

SegmentGaps = list[tuple[Segment, Gap]]


def blocks(response: Node) -> Iterator[Block]:
    """A table for each metric. Nothing if the response has no gaps."""
    found = by_metric(response)
    for metric, every in found.items():
        shown, rows = clearest(every, MOST_PARTS), []
        for segment, gap in shown:
            value = wording.cell(gap, "+") + " *" * is_significant(gap)
            rows.append([wording.segment(segment), wording.number(gap["reference"]), value, *ratio_cells(gap)])
        header = [f"Gap in {wording.term(metric)}", "Reference", "Gap", "Ratio"][: len(rows[0])]
        note = f"These are the clearest {len(shown)} of {len(every):,}." if len(shown) < len(every) else ""
        yield Table(header, rows, note, [each for _, gap in shown for each in (gap, gap.get("ratio"))])
    if found:
        yield Paragraph("", [references(response), "A star marks a significant gap."])


def of_segment(segment: Segment) -> dict[str, Gap]:
    return cast("dict[str, Gap]", segment.get("gaps", {}))


def by_metric(response: Node) -> dict[str, SegmentGaps]:
    """Each metric's segments that have a gap, with that gap."""
    found: dict[str, SegmentGaps] = {}
    for segment in common(response).get("segments", ()):
        for metric, gap in of_segment(segment).items():
            if gap["value"] is not None:
                found.setdefault(metric, []).append((segment, gap))
    return found


def is_significant(gap: Gap) -> bool:
    """Whether the confidence interval excludes 0."""
    return gap["low"] is not None and gap["high"] is not None and not gap["low"] <= 0 <= gap["high"]


def clearest(gaps: SegmentGaps, most: int) -> SegmentGaps:
    """The gaps with the smallest p-values, in their own order."""
    return smallest(gaps, most, lambda pair: (1.0 if pair[1]["p_value"] is None else pair[1]["p_value"],))


def ratio_cells(gap: Gap) -> list[str]:
    """A cell for the ratio, if the gap has one. Its interval may be open above."""
    if "ratio" not in gap:
        return []
    value, low, high = gap["ratio"]["value"], gap["ratio"]["low"], gap["ratio"]["high"]
    if value is None or low is None:
        return [wording.number(value)]
    return ["{} [{}, {}]".format(*("inf" if each is None else wording.fixed(each, 2) for each in (value, low, high)))]


def references(response: Node) -> str:
    """A sentence on what the gaps are taken from."""
    segments = common(response)["segments"]
    named = [wording.segment(segment) for segment in segments if "gaps" not in segment]
    listed = named[:4] + ["the other references"] * (len(named) > 4)
    if len(named) < len({segment["by"] for segment in segments}):
        listed.append("the rest of the rows")
    return f"Gaps are from {'; '.join(listed)}. A metric's intervals are simultaneous over all its gaps."
