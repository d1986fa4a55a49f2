"""The tables that summaries share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from math import inf
from typing import cast

from rocserve.render import wording
from rocserve.render.presenter import Node, common, estimates, value_at
from rocserve.render.text.blocks import Table
from rocserve.schemas.responses import Estimate, OfClass, OfSegment

Part = OfClass | OfSegment

MOST_PARTS = 20
PART_HEADERS = {"classes": ("Class", "Positives"), "segments": ("Segment", "Rows")}


def listing(found: Mapping[str, Estimate], plain: Sequence[tuple[str, str]] = (), note: str = "") -> Table:
    """A row for each estimate, then the `plain` numbers, which have no interval."""
    rows = [[wording.title(path), *wording.value_and_interval(estimate)] for path, estimate in found.items()]
    header = []
    if any(expected := list(map(wording.expected, found.values()))):
        header = ["", "Value", "Interval", "Expected on new rows"]
        rows = [[*row, text] for row, text in zip(rows, expected, strict=True)]
    return Table(header, [*rows, *plain], note, list(found.values()))


def parts(response: Node, paths: Sequence[str]) -> Iterator[Table]:
    """A table of these estimates for the classes, and one for the segments, if there are any."""
    return (worst_parts(member, listed, paths) for member, listed in parts_of(response).items())


def worst_parts(member: str, listed: Sequence[Part], paths: Sequence[str], most: int = MOST_PARTS) -> Table:
    """A table of these estimates for the "classes" or the "segments". Of many, the worst in the first path."""
    shown, note, sign = listed, "", -1 if wording.is_lower_better(paths[0]) else 1
    if len(listed) > most:
        values = [value_at(part, paths[0]) for part in listed]
        order = sorted((inf if value is None else sign * value, at) for at, value in enumerate(values))
        shown = [listed[at] for _, at in order[:most]]
        note = f"These are the {most} of {len(listed):,} {member} with the worst {wording.term(paths[0])}."
    found = [list(map(estimates(part).get, paths)) for part in shown]
    rows = [[*name_and_size(part), *map(wording.cell, own)] for part, own in zip(shown, found, strict=True)]
    return Table([*PART_HEADERS[member], *map(wording.title, paths)], rows, note, list(chain(*found)))


def parts_of(response: Node) -> dict[str, Sequence[Part]]:
    """The classes and the segments, if there are any, under the keys of `PART_HEADERS`."""
    classes, segments = common(response).get("classes"), common(response).get("segments")
    return {member: listed for member, listed in [("classes", classes), ("segments", segments)] if listed}


def name_and_size(part: Part) -> tuple[str, str]:
    """The cells under `PART_HEADERS`."""
    if "by" in part:
        return wording.segment(cast(OfSegment, part)), f"{part['data']['rows']:,}"
    return wording.short_name(part["label"]), wording.count(part["data"]["positives"] or 0)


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
