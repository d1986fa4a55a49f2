"""Net benefit at a few thresholds, and where acting on a model is the best course."""

from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from rocserve.core.arrays import ROUNDING, Bools, Floats
from rocserve.endpoints.decision.schema import DecisionCurve, DecisionResponse, DecisionResult, DifferenceCurve
from rocserve.render import wording
from rocserve.render.presenter import Entry, Scope, plain
from rocserve.render.text import tables
from rocserve.render.text.blocks import Block, Paragraph, Table
from rocserve.schemas.responses import Estimate
from rocserve.spelling import exact

Curve = DecisionCurve | DifferenceCurve

_MOST_ROWS = 12
_USUAL = [0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9]
_MOST_CURVES = 3
_MOST_RANGES = 3


def blocks(request: object, response: DecisionResponse) -> Iterator[Block]:
    curves = named_curves(response)
    if not curves:
        return
    thresholds = curves[0][1]["thresholds"]
    shown = _shown(thresholds)
    note = "Net benefit is in true positives per row. Treating none has 0."
    if len(shown) < thresholds.size:
        note += f" These are {len(shown)} of {thresholds.size:,} thresholds."
    treat_all = ["Treat all", *map(wording.number, curves[0][1]["treat_all"][shown])]
    yield _table(curves, shown, "", note, treat_all)
    verdicts = [f"{name}: {where_useful(curve)}." for name, curve in curves]
    yield Paragraph("Better than treating all, and significantly better than treating none", verdicts)
    if differences := named_differences(response):
        yield _table(differences, shown, "+", "")
    if segments := response.get("segments"):
        rows = (
            [*tables.name_and_size(part), *(where_useful(curve) for _, curve in named_curves(part)[:_MOST_CURVES])]
            for part in segments
        )
        header = ["Segment", "Rows", *(f"{name} is better" for name, _ in curves[:_MOST_CURVES])]
        yield tables.first_rows(header, rows, len(segments))


def named_curves(result: DecisionResult) -> list[tuple[str, DecisionCurve]]:
    models = result.get("models") or [{"name": "The model", "curve": result["curve"]}]
    return [(wording.short_name(model["name"], 24), model["curve"]) for model in models if model["curve"]]


def named_differences(result: DecisionResult) -> list[tuple[str, DifferenceCurve]]:
    pairs = result.get("comparisons", ())
    return [(wording.pair(pair["model"], pair["baseline"], "minus"), pair["curve"]) for pair in pairs if pair["curve"]]


def where_useful(curve: DecisionCurve) -> str:
    """The thresholds at which the model beats treating all, and significantly beats treating none."""
    return ranges(curve["thresholds"], (curve["net_benefit"] > curve["treat_all"] + ROUNDING) & (curve["low"] > 0))


def ranges(thresholds: Floats, where: Bools) -> str:
    starts, stops = np.flatnonzero(np.diff(where, prepend=False, append=False)).reshape(-1, 2).T
    longest = np.sort((starts - stops).argsort(kind="stable")[:_MOST_RANGES])
    ends = zip(thresholds[starts[longest]], thresholds[stops[longest] - 1], strict=True)
    named = ", ".join(f"{first:g}" if first == last else f"{first:g} to {last:g}" for first, last in ends)
    return f"at {named}{' and more' * (starts.size > _MOST_RANGES)}" if named else "at no threshold"


def _shown(thresholds: Floats) -> list[int]:
    if thresholds.size <= _MOST_ROWS:
        return list(range(thresholds.size))
    usual = np.flatnonzero(np.isin(thresholds, _USUAL))
    evenly = np.linspace(0, thresholds.size - 1, _MOST_ROWS).round().astype(int)
    return list(usual if usual.size == len(_USUAL) else evenly)


def _table(curves: Sequence[tuple[str, Curve]], shown: list[int], sign: str, note: str, *more: list[str]) -> Table:
    if len(curves) > _MOST_CURVES:
        note = f"{note} The JSON has {len(curves) - _MOST_CURVES:,} more curves.".lstrip()
    columns = [["Threshold", *(f"{threshold:g}" for threshold in curves[0][1]["thresholds"][shown])]]
    for name, curve in curves[:_MOST_CURVES]:
        columns.append([name, *(wording.cell(point.estimate, sign) for point in _points(curve, Scope(), shown))])
    header, *rows = zip(*columns, *more, strict=True)
    return Table(header, rows, note)


def tabulate(response: DecisionResponse) -> Iterator[Entry[Estimate]]:
    """The net benefit of each model, and each difference, at every threshold: `net_benefit/0.2`."""
    parts: list[DecisionResult] = [response, *response.get("segments", ())]
    for part in parts:
        scope = Scope().entering(part)
        if curve := part.get("curve"):
            yield from _points(curve, scope)
        for each in [*part.get("models", ()), *part.get("comparisons", ())]:
            if each["curve"]:
                yield from _points(each["curve"], scope.entering(each))


def _points(curve: Curve, scope: Scope, where: list[int] | slice = slice(None)) -> Iterator[Entry[Estimate]]:
    """The net benefit, or the difference in it, at the thresholds in these positions."""
    values = cast(Floats, curve.get("net_benefit", curve.get("difference")))
    table = np.column_stack([curve["thresholds"], values, curve["low"], curve["high"]])
    for threshold, value, low, high in table[where].tolist():
        yield plain(f"net_benefit/{exact(threshold)}", value, scope, low, high)
