"""A forest plot of the differences between models: a table, with each row's interval drawn beside it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rocserve.core.comparison import VERDICTS
from rocserve.render.plots import marks, wording
from rocserve.render.plots.sheet import LINE_HEIGHT, MARGIN, Sheet
from rocserve.render.plots.style import INK, MUTED, SHADE, Pen
from rocserve.render.plots.table import Row, column_widths, set_table
from rocserve.render.plots.wording import Result
from rocserve.schemas.requests import CompareRequest

MOST_DIFFERENCES = 40

_TITLES = {
    "auc": "ROC area",
    "partial_auc_standardized": "Partial ROC area",
    "average_precision": "Average precision",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
}
_PLAIN = Pen(MUTED)
_MOST_BEFORE_ONLY_DECIDING = 14
_NARROWEST_PLOT = 2.4


@dataclass(frozen=True)
class _Entry:
    group: str
    name: str
    model: str
    difference: Result
    overall: bool


def paint(
    sheet: Sheet, request: CompareRequest, result: Result, decide_on: Sequence[str], pens: Mapping[str, Pen]
) -> None:
    """Each difference is drawn with its model's pen, if `pens` has one."""
    sheet.heading(f"Differences. Verdict: {_verdict(result)}")
    entries = list(_entries(result, decide_on))
    shown = _least_favourable(entries)
    rows: list[Row] = []
    places = []
    for before, entry in zip([None, *shown], shown, strict=False):
        if before is None or before.group != entry.group:
            rows.append(Row([entry.group], weight="bold"))
        places.append(len(rows))
        rows.append(Row([entry.name, wording.estimate(entry.difference, "+"), _verdict(entry.difference)]))
    header = ["", "Difference", "Verdict"]
    widths = column_widths(header, rows)
    width = max(sheet.right - MARGIN - sum(widths), _NARROWEST_PLOT)
    edges = set_table(sheet, MARGIN, widths, header, rows)

    axes = sheet.axes(MARGIN + sum(widths), edges[0], width, edges[-1] - edges[0])
    axes.set(xlabel="Model minus baseline", yticks=[], ylim=(edges[-1], edges[0]))
    axes.locator_params("x", nbins=6, steps=[1, 2, 5, 10])
    axes.axvline(0, color=INK, linewidth=0.8)
    if request.margin:
        # No difference is below -1.
        axes.axvspan(-min(request.margin, 1), 0, color=SHADE, linewidth=0, zorder=0)
    axes.use_sticky_edges = False
    pen_of = [pens.get(entry.model, _PLAIN) for entry in shown]
    for pen in dict.fromkeys(pen_of):
        chosen = [at for at in range(len(shown)) if pen_of[at] == pen]
        y = [edges[places[at]] + LINE_HEIGHT / 2 for at in chosen]
        value, low, high = (
            np.array([shown[at].difference[end] for at in chosen], float) for end in ("value", "low", "high")
        )
        axes.plot(value, y, **pen.point())
        marks.whiskers(axes, [low, high], [y, y], pen)
    sheet.top = edges[-1] + 0.5

    margin = f" The shaded margin is {request.margin:g}." if request.margin else ""
    sheet.note(
        f"The verdict is the lowest on: {', '.join(_TITLES[metric] for metric in dict.fromkeys(decide_on))}.{margin}"
    )
    if (pairs := len(result["comparisons"])) > 1:
        sheet.note(f"A metric's intervals hold jointly over its {pairs:,} comparisons.")
    if len(shown) < len(entries):
        sheet.note(f"{len(shown)} of {len(entries):,} are shown: those on all rows first, then the least favourable.")


def _verdict(judged: Result) -> str:
    return str(judged["verdict"]).replace("_", "-")


def _entries(result: Result, decide_on: Sequence[str]) -> Iterator[_Entry]:
    """Every metric on all rows, if those are few; otherwise, and for classes and segments, the ones that decide."""
    comparisons = result["comparisons"]
    deciding = [metric for metric in _TITLES if metric in decide_on]
    every = [metric for metric in _TITLES if any(pair.get(metric, {}).get("value") is not None for pair in comparisons)]
    few = len(every) * len(comparisons) <= _MOST_BEFORE_ONLY_DECIDING
    for metric in _TITLES:
        if metric in deciding or (few and metric in every):
            for pair in comparisons:
                yield _Entry(_TITLES[metric], _pair(pair), pair["model"], pair[metric], overall=True)

    parts = [("class", part["label"], part) for part in result.get("classes", ())]
    parts += [(wording.short_name(part["by"]), part["value"], part) for part in result.get("segments", ())]
    for metric in deciding:
        for by, value, part in parts:
            for pair in part["comparisons"]:
                name = wording.short_name(value, 40) + (f": {_pair(pair)}" if len(comparisons) > 1 else "")
                if metric in pair:
                    yield _Entry(f"{_TITLES[metric]} by {by}", name, pair["model"], pair[metric], overall=False)


def _pair(comparison: Result) -> str:
    return f"{wording.short_name(comparison['model'])} \N{MINUS SIGN} {wording.short_name(comparison['baseline'])}"


def _least_favourable(entries: Sequence[_Entry]) -> list[_Entry]:
    """As many as fit, in their own order."""

    def urgency(at: int) -> tuple[bool, int, float]:
        difference = entries[at].difference
        value = np.inf if difference["value"] is None else difference["value"]
        return not entries[at].overall, VERDICTS.index(difference["verdict"]), value

    return [entries[at] for at in sorted(sorted(range(len(entries)), key=urgency)[:MOST_DIFFERENCES])]
