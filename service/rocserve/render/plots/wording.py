"""Names and numbers as a picture prints them."""

import math
import re
import textwrap
from collections.abc import Mapping
from typing import Any

from rocserve.schemas.requests import CalibrationRequest, CurveFields, MatrixFields, Request

Result = Mapping[str, Any]

UNDEFINED = "undefined"

# These have no glyph, and XML forbids most of them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def name(text: str | None) -> str:
    """A caller's text as typed, with control characters spelled as escapes."""
    if text is None:
        return "(null)"
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text) or "(empty)"


def short_name(text: str | None, longest: int = 24) -> str:
    """For where there is no room to wrap. Both ends are kept, since names often differ only at one."""
    whole = name(text)
    return whole if len(whole) <= longest else f"{whole[: longest // 2]}…{whole[1 - longest // 2 :]}"


def number(value: float | None) -> str:
    if value is None:
        return UNDEFINED
    return f"{value:.3f}" if value == 0 or 0.01 <= abs(value) < 1000 else f"{value:.3g}"


def count(value: float) -> str:
    """A number of rows, which weights can make fractional or huge."""
    return f"{value:,.0f}" if value < 1e12 and (value >= 1000 or value == round(value)) else f"{value:.4g}"


def percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def estimate(figure: Result | None, sign: str = "") -> str:
    """A value and its interval, with enough decimals to show the interval's width."""
    if figure is None or figure["value"] is None:
        return UNDEFINED
    value, low, high = figure["value"], figure["low"], figure["high"]
    if low is None or high is None:
        return f"{value:{sign}.3f}".replace("-", "\N{MINUS SIGN}")
    decimals = max(3, 1 - math.floor(math.log10(high - low))) if high > low else 3
    form = f"{sign}.{min(decimals, 7)}f"
    return f"{value:{form}} [{low:{form}}, {high:{form}}]".replace("-", "\N{MINUS SIGN}")


def metric(result: Result, which: str) -> str:
    return estimate(result["metrics"][which] if result.get("metrics") else None)


def average(request: MatrixFields) -> str:
    return f"{request.average.replace('_', '-')} average"


def all_classes(request: MatrixFields) -> str:
    """What the top-level result of a matrix is called. Calibration's is no average of the classes' curves."""
    return "All classes" if isinstance(request, CalibrationRequest) else average(request).capitalize()


def footnotes(request: Request, result: Result) -> list[str]:
    """What a reader must know when the picture travels without its JSON."""
    data = result["data"]
    rows = f"{data['rows']:,} rows"
    if data["prevalence"] is not None:
        rows += f", {100 * data['prevalence']:.3g}% positive (label {short_name(data['positive_label'], 40)})"
    notes = [f"{rows}. Intervals are {percent(request.confidence)}."]
    if request.prevalence is not None:
        notes.append(f"Figures are for a prevalence of {percent(request.prevalence)}.")
    if isinstance(request, CurveFields) and request.bootstrap and request.max_points:
        notes.append(f"Bands are pointwise, from {request.bootstrap:,} bootstrap replicates.")
    if codes := dict.fromkeys(warning["code"] for warning in result["warnings"]):
        notes += textwrap.wrap(f"Warnings: {', '.join(codes)}.", 80)
    return notes
