"""The differences between models, as a forest plot."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from matplotlib.axes import Axes

from rocserve.endpoints.compare import wording as compare_wording
from rocserve.metrics import METRICS
from rocserve.render import estimates, wording
from rocserve.render.plots.forest import forest, intervals
from rocserve.render.plots.sheet import LINE_HEIGHT, Sheet
from rocserve.render.plots.style import MUTED, SHADE, Pen
from rocserve.render.plots.table import Row
from rocserve.render.wording import JsonObject

MOST_DIFFERENCES = 40

_PLAIN = Pen(MUTED)
_MOST_BEFORE_ONLY_DECIDING = 14


@dataclass(frozen=True)
class _Entry:
    group: str
    name: str
    model: str
    metric: str
    difference: JsonObject
    overall: bool


def paint(sheet: Sheet, result: JsonObject, pens: Mapping[str, Pen]) -> None:
    """Each difference is drawn with its model's pen, if `pens` has one."""
    sheet.heading(f"Differences. Verdict: {compare_wording.word(result)}")
    entries = list(_entries(result))
    shown = _least_favourable(entries)
    rows: list[Row] = []
    places = []
    for before, entry in zip([None, *shown], shown, strict=False):
        if before is None or before.group != entry.group:
            rows.append(Row([entry.group], weight="bold"))
        places.append(len(rows))
        rows.append(Row([entry.name, wording.typeset(entry.difference, "+"), compare_wording.word(entry.difference)]))
    axes, tops = forest(sheet, ["", "Difference", "Verdict"], rows, "Model minus baseline")
    tops = [tops[place] for place in places]
    margins = _shade_margins(axes, result["decided_on"], shown, tops)
    intervals(axes, [entry.difference for entry in shown], tops, [pens.get(entry.model, _PLAIN) for entry in shown])

    for sentence in [compare_wording.rule(result), *compare_wording.reasons(result, most=3)]:
        sheet.paragraph(sentence)
    if margins:
        sheet.note("The margin is shaded.")
    if (pairs := len(result["comparisons"])) > 1:
        sheet.note(f"A metric's intervals hold jointly over its {pairs:,} comparisons.")
    if len(shown) < len(entries):
        sheet.note(f"{len(shown)} of {len(entries):,} are shown: those on all rows first, then the least favourable.")


def _shade_margins(axes: Axes, margins: Mapping[str, float], entries: Sequence[_Entry], tops: Sequence[float]) -> bool:
    """Shades each deciding row's margin, on its metric's worse side. Returns whether any has one."""
    spans = []
    for entry, top in zip(entries, tops, strict=True):
        if margin := margins.get(entry.metric):
            # A margin far past every difference would squeeze them all into a line.
            margin = min(margin, max(1, abs(entry.difference["value"] or 0)))
            spans.append((top, -margin * METRICS[entry.metric].sign))
    if spans:
        starts, widths = zip(*spans, strict=True)
        axes.barh(starts, widths, LINE_HEIGHT, align="edge", color=SHADE, linewidth=0, zorder=0)
    return bool(spans)


def _entries(result: JsonObject) -> Iterator[_Entry]:
    """Every metric on all rows, if those are few; otherwise, and for classes and segments, the ones that count."""
    comparisons = result["comparisons"]
    counting = dict.fromkeys(compare_wording.counting_metrics(result))
    overall = [(pair, estimates.differences(pair)) for pair in comparisons]
    every = dict.fromkeys(name for _, found in overall for name in found if found[name]["value"] is not None)
    few = len(every) * len(comparisons) <= _MOST_BEFORE_ONLY_DECIDING
    for metric in every | counting if few else counting:
        for pair, found in overall:
            if metric in found:
                yield _Entry(
                    compare_wording.title(metric), _pair(pair), pair["model"], metric, found[metric], overall=True
                )

    classes = [("class", part["label"], part) for part in result.get("classes", ())]
    segments = [(wording.short_name(part["by"]), part["value"], part) for part in result.get("segments", ())]
    for metrics, parts in ((compare_wording.class_metrics(result), classes), (list(counting), segments)):
        for metric, (by, value, part) in product(metrics, parts):
            for pair in part["comparisons"]:
                name = wording.short_name(value, 40) + (f": {_pair(pair)}" if len(comparisons) > 1 else "")
                if difference := estimates.differences(pair).get(metric):
                    group = f"{compare_wording.title(metric)} by {by}"
                    yield _Entry(group, name, pair["model"], metric, difference, overall=False)


def _pair(comparison: JsonObject) -> str:
    return wording.pair(comparison, "\N{MINUS SIGN}")


def _least_favourable(entries: Sequence[_Entry]) -> list[_Entry]:
    """As many as fit, in their own order."""

    def urgency(at: int) -> tuple[bool, int, float]:
        return not entries[at].overall, *compare_wording.standing(entries[at].metric, entries[at].difference)

    return [entries[at] for at in sorted(sorted(range(len(entries)), key=urgency)[:MOST_DIFFERENCES])]
