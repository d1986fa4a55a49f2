"""Names and numbers as a summary or a plot prints them."""

import math
import re
from collections.abc import Sequence
from typing import TypedDict

from rocserve.metrics import METRICS
from rocserve.schemas.requests import MatrixFields, Request
from rocserve.schemas.responses import Condition, Data, Estimate, OfSegment
from rocserve.spelling import exact

UNDEFINED = "undefined"


class Interval(TypedDict):
    """A value with its confidence interval. Every `Estimate` is one."""

    value: float | None
    low: float | None
    high: float | None


# Characters without a glyph. A terminal obeys some, others reverse the text after them, and XML forbids most.
_UNPRINTABLE = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"


# Only where a member's own name, with spaces, would not do.
_TITLES = {name: metric.title for name, metric in METRICS.items()} | {
    "partial_auc": "partial ROC AUC, raw",
    "auc_integral": "precision-recall area",
    "tpr": "true positive rate",
    "observed_expected": "observed over expected",
    "psi": "PSI",
}


def is_lower_better(path: str) -> bool:
    metric = METRICS.get(path.rpartition("/")[2])
    return metric is not None and metric.better == "lower"


def printable(text: str) -> str:
    """Text with its control characters spelled as escapes."""
    return text if text.isprintable() else re.sub(_UNPRINTABLE, lambda found: ascii(found[0])[1:-1], text)


def name(text: str | None) -> str:
    """A caller's name for something, as typed."""
    return "(null)" if text is None else printable(text) or "(empty)"


def term(member: str) -> str:
    """The name of a response's member within a sentence, such as "ROC AUC within groups" for `within_groups/auc`."""
    parent, _, own = member.rpartition("/")
    is_area = parent == "within_groups" and not own.endswith("_at_k")
    return _TITLES.get(own, own.replace("_", " ")) + (" within groups" if is_area else "")


def title(member: str) -> str:
    words = term(member)
    return words[:1].upper() + words[1:]


def segment(part: OfSegment) -> str:
    return conditions(part["conditions"])


def conditions(listed: Sequence[Condition], longest: int = 40) -> str:
    """The conditions that define a segment or a slice.

    >>> conditions([{"by": "device", "value": "tablet"}, {"by": "age", "above": 30.0, "at_most": 42.5}])
    'device = tablet and 30 < age <= 42.5'
    """
    return " and ".join(_condition(each, longest) for each in listed)


def _condition(condition: Condition, longest: int) -> str:
    by = short_name(condition["by"], longest)
    if "value" in condition:
        return f"{by} = {short_name(condition['value'], longest)}"
    above, at_most = (None if end is None else exact(end) for end in (condition["above"], condition["at_most"]))
    if at_most is None:
        return f"{by} > {above}" if above else f"any {by}"
    return f"{above} < {by} <= {at_most}" if above else f"{by} <= {at_most}"


def first_few(names: Sequence[str], most: int, between: str = ", ") -> str:
    return between.join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def short_name(text: str | None, longest: int = 40) -> str:
    """A name cut in the middle, since names often differ only at one end."""
    whole = name(text)
    return whole if len(whole) <= longest else f"{whole[: longest // 2]}…{whole[1 - longest // 2 :]}"


def quoted(text: str | None) -> str:
    """A name within a finding."""
    return f"`{short_name(text)}`"


def pair(model: str | None, baseline: str | None, minus: str = "-") -> str:
    return f"{short_name(model, 24)} {minus} {short_name(baseline, 24)}"


def fixed(value: float, decimals: int, sign: str = "") -> str:
    """A number with so many decimals, or in scientific notation if it is huge.

    >>> fixed(0.25, 3, "+"), fixed(2.5e49, 3)
    ('+0.250', '2.5e+49')
    """
    return f"{value:{sign}.{decimals}f}" if abs(value) < 1e9 else f"{value:{sign}.3g}"


def number(value: float | None) -> str:
    if value is None:
        return UNDEFINED
    return f"{value:.3f}" if value == 0 or 0.01 <= abs(value) < 1000 else f"{value:.3g}"


def count(value: float) -> str:
    """A number of rows, which weights can make fractional or huge."""
    return f"{value:,.0f}" if value < 1e12 and (value >= 1000 or value == round(value)) else f"{value:.4g}"


def percent(share: float) -> str:
    """A share that the request gave, with all its digits."""
    return f"{100 * share:.10g}%"


def rate(share: float | None) -> str:
    """A measured share as a percentage, with enough decimals to tell it from 0% and from 100%."""
    if share is None:
        return UNDEFINED
    nearest = min(share, 1 - share)
    return f"{share:.{next((places for places in range(1, 8) if not 0 < nearest < 10 ** -(places + 2) / 2), 7)}%}"


def threshold(value: float) -> str:
    """A threshold, marked as approximate if it is rounded, since rounding changes which rows are predicted positive.

    >>> threshold(0.25), threshold(3.94123e-7), threshold(0.99999712345), threshold(71234.5)
    ('0.25', 'about 3.941e-07', 'about 0.99999712', '71234.5')
    """
    leading = -math.ceil(math.log10(1 - value)) - 1 if 0.99 < value < 1 else 2 if 1000 <= abs(value) < 1e6 else 0
    text = f"{value:.{4 + leading}g}"
    return text if float(text) == value else f"about {text}"


def value_and_interval(estimate: Interval | None, sign: str = "") -> tuple[str, str]:
    """The value and the interval, with enough decimals to show its width. A missing interval is empty."""
    if estimate is None or estimate["value"] is None:
        return UNDEFINED, ""
    value, low, high = estimate["value"], estimate["low"], estimate["high"]
    if low is None or high is None:
        return fixed(value, 3, sign), ""
    decimals = min(max(3, 1 - math.floor(math.log10(min(high - low, 1)))), 7) if high > low else 3
    return fixed(value, decimals, sign), f"[{fixed(low, decimals, sign)}, {fixed(high, decimals, sign)}]"


def cell(estimate: Interval | None, sign: str = "") -> str:
    """A value and its interval, for a table."""
    return " ".join(value_and_interval(estimate, sign)).rstrip()


def typeset(estimate: Interval | None, sign: str = "") -> str:
    """A value and its interval, for a plot, with a true minus sign."""
    return cell(estimate, sign).replace("-", "\N{MINUS SIGN}")


def in_words(estimate: Interval | None, sign: str = "") -> str:
    """A value and its interval, for a sentence.

    >>> in_words({"value": 0.05, "low": 0.04, "high": 0.061}, "+")
    '+0.050 (+0.040 to +0.061)'
    """
    value, interval = value_and_interval(estimate, sign)
    return f"{value} ({interval[1:-1].replace(', ', ' to ')})" if interval else value


def rate_in_words(estimate: Interval) -> str:
    """A rate and its interval as percentages, for a sentence.

    >>> rate_in_words({"value": 0.8, "low": 0.7512, "high": 0.99996})
    '80.0% (75.1% to 99.996%)'
    """
    interval = "" if estimate["low"] is None else f" ({rate(estimate['low'])} to {rate(estimate['high'])})"
    return rate(estimate["value"]) + interval


def expected(estimate: Estimate | None) -> str:
    """The value to expect on new rows at a chosen threshold, with the decimals of its estimate; otherwise empty."""
    if estimate is None or estimate.get("expected") is None:
        return ""
    return value_and_interval({"value": estimate["expected"], "low": estimate["low"], "high": estimate["high"]})[0]


def average(request: MatrixFields) -> str:
    return f"{request.average.replace('_', '-')} average"


def all_classes(request: MatrixFields) -> str:
    """The name of the result for all classes together. Calibration's is not an average of the classes' curves."""
    return average(request).capitalize() if request.averages_classes else "All classes"


def labelling(request: Request, data: Data) -> list[str]:
    """The sentence on what was assumed of the rows without a label, if the request chose an assumption."""
    choice, unlabelled = getattr(request, "unlabelled", None), data.get("unlabelled")
    if choice == "estimate" and unlabelled:
        causes = "the models' output" if getattr(request, "models", None) is not None else "the model's output"
        causes += " and on `strata`" * (getattr(request, "strata", None) is not None)
        return [
            f"The metrics are estimated for all {data['rows'] + unlabelled:,} rows from {data['rows']:,} labels, "
            f"assuming that whether a row has a label depends only on {causes}."
        ]
    if choice == "drop" and data["dropped"]:
        return [f"The metrics describe the {data['rows']:,} labelled rows alone, which may be unlike the others."]
    return []


def basis(request: Request, data: Data) -> list[str]:
    """Sentences on what the estimates rest on: the rows, the confidence level and the prevalence."""
    unlabelled = data.get("unlabelled")
    rows = f"{data['rows']:,} {'labelled rows' if unlabelled else 'rows'}"
    if (clusters := data.get("clusters")) is not None:
        rows += f" in {clusters:,} cluster{'s' * (clusters != 1)}"
    if data["prevalence"] is not None:
        rows += f", {100 * data['prevalence']:.3g}% positive (label {short_name(data['positive_label'])})"
    assumption = labelling(request, data)
    if unlabelled and not assumption:
        rows += f"; {unlabelled:,} have no label yet"
    if data["dropped"]:
        rows += f"; {data['dropped']:,} more were dropped"
    notes = [f"{rows}. Intervals are {percent(request.confidence)}.", *assumption]
    if (prevalence := getattr(request, "prevalence", None)) is not None:
        notes.append(f"Metrics are for a prevalence of {percent(prevalence)}.")
    return notes
