"""The differences between models, as a forest plot."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from matplotlib.axes import Axes

from rocserve.endpoints.compare import wording as compare_wording
from rocserve.endpoints.compare.schema import CompareResponse
from rocserve.render import wording
from rocserve.render.plots.forest import forest, intervals
from rocserve.render.plots.sheet import LINE_HEIGHT, Sheet
from rocserve.render.plots.style import MUTED, SHADE, Pen
from rocserve.render.plots.table import Row
from rocserve.render.presenter import Entry, judged, least_favourable
from rocserve.schemas.requests import Task
from rocserve.schemas.responses import Difference

MOST_DIFFERENCES = 40

_PLAIN = Pen(MUTED)
_MOST_BEFORE_ONLY_DECIDING = 14


def paint(sheet: Sheet, result: CompareResponse, pens: Mapping[str, Pen]) -> None:
    """Each difference is drawn with its model's pen, if `pens` has one."""
    sheet.heading(f"Differences. Verdict: {compare_wording.word(result)}")
    entries, several = _entries(result), len(result["comparisons"]) > 1
    shown = least_favourable(entries, MOST_DIFFERENCES, lambda entry: not entry.scope.part)
    rows: list[Row] = []
    places = []
    for title, group in groupby(shown, lambda entry: _names(entry, several, result["task"])[0]):
        rows.append(Row([title], weight="bold"))
        for entry in group:
            places.append(len(rows))
            cells = wording.typeset(entry.estimate, "+"), compare_wording.word(entry.estimate)
            rows.append(Row([_names(entry, several, result["task"])[1], *cells]))
    axes, tops = forest(sheet, ["", "Difference", "Verdict"], rows, "Model minus baseline")
    tops = [tops[place] for place in places]
    margins = _shade_margins(axes, result["decided_on"], shown, tops)
    intervals(
        axes, [entry.estimate for entry in shown], tops, [pens.get(entry.scope.model or "", _PLAIN) for entry in shown]
    )

    for sentence in [compare_wording.rule(result), *compare_wording.reasons(result, most=3)]:
        sheet.paragraph(sentence)
    if margins:
        sheet.note("The margin is shaded.")
    if several:
        sheet.note(f"A metric's intervals are simultaneous over its {len(result['comparisons']):,} comparisons.")
    if len(shown) < len(entries):
        sheet.note(f"{len(shown)} of {len(entries):,} are shown: those on all rows first, then the least favourable.")


def _shade_margins(
    axes: Axes, margins: Mapping[str, float], entries: Sequence[Entry[Difference]], tops: Sequence[float]
) -> bool:
    """Shades each deciding row's margin, on its metric's worse side. Returns whether any has one."""
    spans = []
    for entry, top in zip(entries, tops, strict=True):
        if margin := margins.get(entry.path):
            # A margin far past every difference would squeeze them all into a line.
            margin = min(margin, max(1, abs(entry.estimate["value"] or 0)))
            spans.append((top, margin if wording.is_lower_better(entry.path) else -margin))
    if spans:
        starts, widths = zip(*spans, strict=True)
        axes.barh(starts, widths, LINE_HEIGHT, align="edge", color=SHADE, linewidth=0, zorder=0)
    return bool(spans)


def _entries(result: CompareResponse) -> list[Entry[Difference]]:
    """Every metric on all rows, if those are few; otherwise, and for classes and segments, the ones that count."""
    (overall, of_classes, of_segments), counting = judged(result), compare_wording.counting_metrics(result)
    every = dict.fromkeys(entry.path for entry in overall if entry.estimate["value"] is not None)
    few = len(every) * len(result["comparisons"]) <= _MOST_BEFORE_ONLY_DECIDING
    groups = [
        (every | dict.fromkeys(counting) if few else counting, overall),
        (compare_wording.class_metrics(result), of_classes),
        (counting, of_segments),
    ]
    return [entry for paths, entries in groups for path in paths for entry in entries if entry.path == path]


def _names(entry: Entry[Difference], several: bool, task: Task) -> tuple[str, str]:
    """The title of a difference's group of rows, and its own name there."""
    scope, title = entry.scope, compare_wording.title(entry.path, task)
    pair = wording.pair(scope.model, scope.baseline, "\N{MINUS SIGN}")
    if scope.segment:
        by, value = wording.short_name(scope.segment["by"]), scope.segment["value"]
    elif scope.of_class:
        by, value = "class", scope.of_class["label"]
    else:
        return title, pair
    return f"{title} by {by}", wording.short_name(value, 40) + f": {pair}" * several
