"""The gaps between segments that a summary or a plot shows, and their wording."""

from typing import cast

from rocserve.render import wording
from rocserve.render.presenter import Node, Segment, common
from rocserve.schemas.gaps import Gap

SegmentGaps = list[tuple[Segment, Gap]]


def of_segment(segment: Segment) -> dict[str, Gap]:
    return cast(dict[str, Gap], segment.get("gaps", {}))


def by_metric(response: Node) -> dict[str, SegmentGaps]:
    """Each metric's segments that have a gap, with that gap."""
    found: dict[str, SegmentGaps] = {}
    for segment in common(response).get("segments", ()):
        for metric, gap in of_segment(segment).items():
            if gap["value"] is not None:
                found.setdefault(metric, []).append((segment, gap))
    return found


def differs(gap: Gap) -> bool:
    """Whether the confidence interval excludes 0."""
    return gap["low"] is not None and gap["high"] is not None and not gap["low"] <= 0 <= gap["high"]


def clearest(gaps: SegmentGaps, most: int) -> SegmentGaps:
    """The gaps with the smallest p-values, in their own order."""
    p_values = [1.0 if gap["p_value"] is None else gap["p_value"] for _, gap in gaps]
    return [gaps[at] for at in sorted(sorted(range(len(gaps)), key=p_values.__getitem__)[:most])]


def ratio(gap: Gap) -> str:
    """The ratio with its interval, which may be open above."""
    value, low, high = gap["ratio"]["value"], gap["ratio"]["low"], gap["ratio"]["high"]
    if value is None or low is None:
        return wording.number(value)
    return "{} [{}, {}]".format(*("inf" if each is None else wording.fixed(each, 2) for each in (value, low, high)))


def references(response: Node) -> str:
    """A sentence on what the gaps are taken from."""
    segments = common(response)["segments"]
    named = [wording.segment(segment) for segment in segments if "gaps" not in segment]
    columns = {segment["by"] for segment in segments}
    parts = [
        *named[:4],
        *["the other references"] * (len(named) > 4),
        *["the rest of the rows"] * (len(named) < len(columns)),
    ]
    return f"Gaps are from {'; '.join(parts)}. A metric's intervals are simultaneous over all its gaps."
