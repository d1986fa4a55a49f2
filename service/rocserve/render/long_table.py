"""The long table, with a row for each estimate and difference, and its forms as CSV and as a flat dictionary."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple
from zlib import crc32

from rocserve.render import wording
from rocserve.render.presenter import Entry, Scope
from rocserve.schemas.responses import Estimate

NUMBERS = ("value", "low", "high", "standard_error")
_SCOPE_COLUMNS = ("section", "model", "baseline", "segment_by", "segment", "class", "period")

# A spreadsheet evaluates a cell that starts with one of these signs, also in its full-width form or after a space.
_FORMULA = r"\s*[-+=@\uff0b\uff0d\uff1d\uff20]"
_PLAIN_NUMBER = r"[-+]?[0-9]+(\.[0-9]+)?"
# MLflow takes a key as a relative path of at most 250 characters.
_NOT_IN_A_KEY = r"(?:[^\w.-]|^\.|\.$)+"
_LONGEST_IN_A_KEY = 32
# A file store keeps each key as a file, so the limits cannot go under `auc/`.
_SUFFIXES = {"value": ""} | {member: f"_{member}" for member in (*NUMBERS[1:], "expected")}

# The cells of those `_SCOPE_COLUMNS` that apply. Only a segment's can be None.
Labels = dict[str, str | None]


class LongRow(NamedTuple):
    metric: str
    estimate: Estimate
    labels: Labels


def rows(entries: Iterable[Entry[Estimate]]) -> list[LongRow]:
    listed, last_scope, labels = [], None, Labels()
    for path, estimate, scope in entries:
        if scope is not last_scope:
            last_scope, labels = scope, _labels(scope)
        # A period has two flagged rates: its own, of all rows, and that of the labelled rows among its metrics.
        metric = path if scope.period and path == "metrics/flagged_rate" else path.removeprefix("metrics/")
        listed.append(LongRow(metric, estimate, labels))
    return listed


def _labels(scope: Scope) -> Labels:
    section, model, baseline, segment, of_class, period = scope
    named = {"section": section, "model": model, "baseline": baseline, "period": period}
    labels: Labels = {column: name for column, name in named.items() if name is not None}
    if segment:
        labels |= {"segment_by": segment["by"], "segment": segment["value"]}
    return labels | {"class": of_class["label"]} if of_class else labels


def columns(listed: Sequence[LongRow]) -> dict[str, Sequence[Any]]:
    """The metric, the four numbers, and each other column that applies to some row."""
    used = {column for labels, _ in groupby(row.labels for row in listed) for column in labels}
    table: dict[str, Sequence[Any]] = {"metric": [row.metric for row in listed]}
    table |= {column: [row.estimate.get(column) for row in listed] for column in (*NUMBERS, "expected")}
    table |= {column: [row.labels.get(column) for row in listed] for column in _SCOPE_COLUMNS if column in used}
    table["verdict"] = [row.estimate.get("verdict") for row in listed]
    unused = [column for column in ("expected", "verdict") if table[column].count(None) == len(listed)]
    return {column: cells for column, cells in table.items() if column not in unused}


def as_csv(listed: Sequence[LongRow]) -> str:
    table, text, inert = columns(listed), io.StringIO(), cache(_not_a_formula)
    cells = (each if name in (*NUMBERS, "expected") else map(inert, each) for name, each in table.items())
    csv.writer(text, lineterminator="\n").writerows([table, *zip(*cells, strict=True)])
    return text.getvalue()


def _not_a_formula(text: str | None) -> str | None:
    """The text with its control characters escaped, after an apostrophe if a spreadsheet would evaluate it."""
    if text is None:
        return None
    text = wording.printable(text)
    return f"'{text}" if re.match(_FORMULA, text) and not re.fullmatch(_PLAIN_NUMBER, text) else text


def flat(listed: Sequence[LongRow]) -> dict[str, float]:
    """Every defined number, under a key such as `auc_low` or `segment/region/north/class/cat/f1`."""
    found = {}
    for names, group in by_scope(listed, _as_key, str.casefold):
        steps = [names["section"]] if "section" in names else []
        if "period" in names:
            steps += "period", names["period"]
        if "segment" in names:
            steps += "segment", names["segment_by"], names["segment"]
        if "class" in names:
            steps += "class", names["class"]
        if "baseline" in names:
            steps += "difference", names["model"], names["baseline"]
        elif "model" in names:
            steps += "model", names["model"]
        prefix = "/".join([*steps, ""])
        for metric, estimate, _ in group:
            for member, suffix in _SUFFIXES.items():
                if isinstance(number := estimate.get(member), (float, int)):
                    found[f"{prefix}{metric}{suffix}"] = float(number)
    return found


def _as_key(name: str | None) -> str:
    return "null" if name is None else re.sub(_NOT_IN_A_KEY, "_", name[:_LONGEST_IN_A_KEY]) or "empty"


def by_scope(
    listed: Sequence[LongRow], spell: Callable[[str | None], str], fold: Callable[[str], str] = str
) -> Iterator[tuple[dict[str, str], list[LongRow]]]:
    """The runs of rows that share their labels, with those labels spelled. Names spelled alike get a checksum."""
    runs = [(labels, list(run)) for labels, run in groupby(listed, lambda row: row.labels)]
    names = {name for labels, _ in runs for column, name in labels.items() if column != "section"}
    spelled, taken = {}, set()
    # A name that needs no change keeps its spelling, whichever comes first.
    for name in sorted(names, key=lambda name: (spell(name) != name, repr(name))):
        text = spell(name)
        while fold(text) in taken:
            text = f"{spell(name)[:23]}_{crc32(ascii([name, text]).encode()):08x}"
        taken.add(fold(text))
        spelled[name] = text
    for labels, run in runs:
        yield {column: str(name) if column == "section" else spelled[name] for column, name in labels.items()}, run
