"""The long table, with a row for each estimate and difference, and its forms as CSV and as a flat dictionary."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple
from zlib import crc32

from rocserve.render import wording
from rocserve.render.presenter import Entry
from rocserve.schemas.responses import Estimate

NUMBERS = ("value", "low", "high", "standard_error")

# A spreadsheet evaluates a cell that starts with one of these signs, also in its full-width form or after a space.
_FORMULA = re.compile(r"\s*[-+=@\uff0b\uff0d\uff1d\uff20]")
_PLAIN_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?")
# MLflow takes a key as a relative path of at most 250 characters.
_NOT_IN_A_KEY = re.compile(r"(?:[^\w.-]|^\.|\.$)+")
_LONGEST_IN_A_KEY = 32


class LongRow(NamedTuple):
    metric: str
    value: float | None
    low: float | None
    high: float | None
    standard_error: float | None
    expected: float | None
    section: str | None
    model: str | None
    baseline: str | None
    segment_by: str | None
    segment: str | None
    class_: str | None
    period: str | None
    verdict: object


def rows(entries: Iterable[Entry[Estimate]]) -> list[LongRow]:
    return [_row(entry) for entry in entries]


def _row(entry: Entry[Estimate]) -> LongRow:
    estimate, (section, model, baseline, segment, of_class, period) = entry.estimate, entry.scope
    by, value = (segment["by"], segment["value"]) if segment else (None, None)
    return LongRow(
        # A period has two flagged rates: its own, of all rows, and that of the labelled rows among its metrics.
        entry.path if period and entry.path == "metrics/flagged_rate" else entry.path.removeprefix("metrics/"),
        *(estimate["value"], estimate["low"], estimate["high"], estimate["standard_error"], estimate.get("expected")),
        *(section, model, baseline, by, value, of_class["label"] if of_class else None, period),
        estimate.get("verdict"),
    )


def columns(listed: Sequence[LongRow]) -> dict[str, Sequence[Any]]:
    """The metric, the four numbers, and each other column that applies to some row."""
    every = {name.rstrip("_"): [row[at] for row in listed] for at, name in enumerate(LongRow._fields)}
    kept = {name for name, cells in every.items() if cells.count(None) < len(cells)} | {"metric", *NUMBERS}
    return {
        name: cells for name, cells in every.items() if name in kept or (name == "segment" and "segment_by" in kept)
    }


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
    return f"'{text}" if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text


def flat(listed: Sequence[LongRow]) -> dict[str, float]:
    """Every defined number, under a key such as `auc_low` or `segment/region/north/class/cat/f1`."""
    key, found = spellings(listed, _as_key, str.casefold), {}
    for row in listed:
        steps = [row.section] if row.section else []
        if row.period is not None:
            steps += "period", key[row.period]
        if row.segment_by is not None:
            steps += "segment", key[row.segment_by], key[row.segment]
        if row.class_ is not None:
            steps += "class", key[row.class_]
        if row.baseline is not None:
            steps += "difference", key[row.model], key[row.baseline]
        elif row.model is not None:
            steps += "model", key[row.model]
        # A file store keeps each key as a file, so the limits cannot go under `auc/`.
        path = "/".join([*steps, row.metric])
        for suffix, number in zip(("", "_low", "_high", "_standard_error", "_expected"), row[1:6], strict=True):
            if isinstance(number, int | float):
                found[path + suffix] = float(number)
    return found


def _as_key(name: str | None) -> str:
    return "null" if name is None else _NOT_IN_A_KEY.sub("_", name[:_LONGEST_IN_A_KEY]) or "empty"


def spellings(
    listed: Sequence[LongRow], spell: Callable[[str | None], str], fold: Callable[[str], str] = str
) -> dict[str | None, str]:
    """A distinct spelling for each name in the rows. Of names that would be spelled alike, some get a checksum."""
    names = dict.fromkeys(name for row in listed for name in (row.model, row.baseline, row.segment_by, row.class_))
    names.pop(None, None)
    names |= dict.fromkeys(row.segment for row in listed if row.segment_by is not None)
    names |= dict.fromkeys(row.period for row in listed if row.period is not None)
    spelled, taken = {}, set()
    # A name that needs no change keeps its spelling, whichever comes first.
    for name in sorted(names, key=lambda name: (spell(name) != name, repr(name))):
        text = spell(name)
        while fold(text) in taken:
            text = f"{spell(name)[:23]}_{crc32(ascii([name, text]).encode()):08x}"
        taken.add(fold(text))
        spelled[name] = text
    return spelled
