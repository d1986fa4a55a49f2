"""The tables that summaries share. They find an answer's estimates by their shape, so a new one shows by itself."""

from collections.abc import Iterator, Sequence
from typing import Any

from rocserve.render import wording
from rocserve.render.text.blocks import Block, Table
from rocserve.render.wording import Result

MOST_PARTS = 20
PART_HEADERS = {"classes": ("Class", "Positives"), "segments": ("Segment", "Rows")}


def blocks(request: object, answer: Result) -> Iterator[Block]:
    """The summary of an endpoint that has none of its own."""
    found = estimates(answer)
    if found:
        yield listing(found)
    yield from parts(answer, list(found)[:2])


def is_estimate(member: Any) -> bool:
    return isinstance(member, dict) and "value" in member and "standard_error" in member


def estimates(result: Result) -> dict[str, Result]:
    """A result's own estimates, each under its path, such as `auc` or `metrics/f1`."""
    found = {name: member for name, member in result.items() if is_estimate(member)}
    for parent in ("metrics", "within_groups"):
        found |= {f"{parent}/{name}": m for name, m in (result.get(parent) or {}).items() if is_estimate(m)}
    return found


def cell(figure: Result | None, sign: str = "") -> str:
    return wording.estimate(figure, sign, minus="-")


def listing(found: dict[str, Result], plain: Sequence[tuple[str, str]] = ()) -> Table:
    """A row for each estimate, then the `plain` figures, which have no interval."""
    has_expected = any(figure.get("expected") is not None for figure in found.values())
    rows = [
        [
            wording.title(path),
            *wording.value_and_interval(figure),
            *([wording.expected(figure)] if has_expected else []),
        ]
        for path, figure in found.items()
    ]
    return Table(["", "Value", "Interval", "Expected on new rows"] if has_expected else [], [*rows, *plain])


def parts(answer: Result, paths: Sequence[str], lower_is_better: bool = False) -> Iterator[Table]:
    """A table of these estimates for the classes, and one for the segments. Of many, the weakest in the first."""
    for member in PART_HEADERS:
        if not (listed := answer.get(member)) or not paths:
            continue
        shown, note = listed, ""
        if len(listed) > MOST_PARTS:
            shown = sorted(listed, key=lambda part: _strength(part, paths[0], lower_is_better))[:MOST_PARTS]
            note = f"These are the {MOST_PARTS} of {len(listed):,} {member} with the worst {wording.term(paths[0])}."
        rows = [[*name_and_size(part), *(cell(estimates(part).get(path)) for path in paths)] for part in shown]
        yield Table([*PART_HEADERS[member], *map(wording.title, paths)], rows, note)


def name_and_size(part: Result) -> tuple[str, str]:
    """The cells under `PART_HEADERS`."""
    if "by" in part:
        return wording.segment(part), f"{part['data']['rows']:,}"
    return wording.short_name(part["label"], 40), wording.count(part["data"]["positives"])


def _strength(part: Result, path: str, lower_is_better: bool) -> float:
    value = estimates(part).get(path, {}).get("value")
    return float("inf") if value is None else -value if lower_is_better else value


def columns(table: Result, titles: dict[str, str], most: int = MOST_PARTS) -> Table:
    """An object of equally long arrays, such as a sweep."""
    rows = list(zip(*(table[name] for name in titles), strict=True))
    note = f"These are the first {most} of {len(rows):,}." if len(rows) > most else ""
    return Table(list(titles.values()), [list(map(_entry, titles, row)) for row in rows[:most]], note)


def _entry(name: str, value: float | None) -> str:
    if value is None or value != value:
        return wording.UNDEFINED
    return f"{value:.6g}" if name == "thresholds" else wording.count(value) if name == "rows" else wording.number(value)
