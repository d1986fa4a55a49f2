"""The tables that summaries share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import cast

from rocserve.render import wording
from rocserve.render.presenter import Node, common, estimates
from rocserve.render.text.blocks import Table
from rocserve.schemas.responses import Estimate, OfClass, OfSegment

MOST_PARTS = 20
PART_HEADERS = {"classes": ("Class", "Positives"), "segments": ("Segment", "Rows")}


def listing(found: Mapping[str, Estimate], plain: Sequence[tuple[str, str]] = ()) -> Table:
    """A row for each estimate, then the `plain` numbers, which have no interval."""
    has_expected = any(estimate.get("expected") is not None for estimate in found.values())
    rows = [
        [
            wording.title(path),
            *wording.value_and_interval(estimate),
            *([wording.expected(estimate)] if has_expected else []),
        ]
        for path, estimate in found.items()
    ]
    header = ["", "Value", "Interval", "Expected on new rows"] if has_expected else []
    return Table(header, [*rows, *plain], estimates=list(found.values()))


def parts(
    response: Node, paths: Sequence[str], lower_is_better: bool = False, most: int = MOST_PARTS
) -> Iterator[Table]:
    """A table of these estimates for the classes, and one for the segments. Of many, the worst in the first path."""
    for member, listed in parts_of(response).items():
        if not paths:
            continue
        shown, note = listed, ""
        if len(listed) > most:
            shown = sorted(listed, key=lambda part: _strength(part, paths[0], lower_is_better))[:most]
            note = f"These are the {most} of {len(listed):,} {member} with the worst {wording.term(paths[0])}."
        rows = [[*name_and_size(part), *(wording.cell(estimates(part).get(path)) for path in paths)] for part in shown]
        printed = [estimates(part).get(path) for part in shown for path in paths]
        yield Table([*PART_HEADERS[member], *map(wording.title, paths)], rows, note, printed)


def parts_of(response: Node) -> dict[str, Sequence[OfClass | OfSegment]]:
    """The classes and the segments, if there are any, under the keys of `PART_HEADERS`."""
    classes, segments = common(response).get("classes"), common(response).get("segments")
    return {member: listed for member, listed in [("classes", classes), ("segments", segments)] if listed}


def name_and_size(part: OfClass | OfSegment) -> tuple[str, str]:
    """The cells under `PART_HEADERS`."""
    if "by" in part:
        return wording.segment(cast(OfSegment, part)), f"{part['data']['rows']:,}"
    return wording.short_name(part["label"], 40), wording.count(part["data"]["positives"] or 0)


def _strength(part: Node, path: str, lower_is_better: bool) -> float:
    value = estimate["value"] if (estimate := estimates(part).get(path)) else None
    return float("inf") if value is None else -value if lower_is_better else value


def first_rows(header: Sequence[str], rows: Iterable[Sequence[str]], total: int, note: str = "") -> Table:
    """A table of as many of the `total` rows as a summary shows."""
    rest = f" These are the first {MOST_PARTS} of {total:,}." if total > MOST_PARTS else ""
    return Table(header, list(islice(rows, MOST_PARTS)), (note + rest).strip())


def columns(table: Node, titles: dict[str, str]) -> Table:
    """A table of an object of equally long arrays, such as a sweep."""
    rows = list(zip(*(cast(Sequence[float], table[name]) for name in titles), strict=True))
    return first_rows(list(titles.values()), (list(map(_entry, titles, row)) for row in rows), len(rows))


def _entry(name: str, value: float | None) -> str:
    if value is None or value != value:
        return wording.UNDEFINED
    return f"{value:.6g}" if name == "thresholds" else wording.count(value) if name == "rows" else wording.number(value)
