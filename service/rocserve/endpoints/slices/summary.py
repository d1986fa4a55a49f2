"""The slices that were found, and the columns that were skipped."""

from collections.abc import Callable, Iterator, Sequence

from rocserve.endpoints.slices.schema import SlicesRequest, SlicesResponse, WeakSlice
from rocserve.render import wording
from rocserve.render.text.blocks import Block, Paragraph, Table
from rocserve.render.wording import Interval

NOTE = "Each reference is expected from the slice's own scores, unless marked. Intervals allow for the search."

_MOST_NAMES = 8
_METRICS = {"constant_score": "Share with one score"}


def blocks(request: SlicesRequest, response: SlicesResponse) -> Iterator[Block]:
    yield Paragraph(headline(request, response), leads=True)
    if found := response["slices"]:
        yield table(found, wording.cell)
        if "recall" in found[0]:
            yield _at_threshold(found)
    if skipped := skipped_columns(response):
        yield Paragraph("Skipped columns", skipped)


def headline(request: SlicesRequest, response: SlicesResponse) -> str:
    count, searched = len(response["slices"]), response["searched"]
    worse = "the model does significantly worse than its scores predict"
    if request.models:
        baseline, model = (wording.short_name(each.name) for each in request.models[:: request.order])
        worse = f"{model} has regressed from {baseline} more than elsewhere, or does worse than its scores predict"
    found = f"are {count}" if count > 1 else "is one" if count else "is none"
    return f"Of {searched:,} slice{'s' * (searched != 1)} searched, there {found} where {worse}."


def metric_title(found: WeakSlice) -> str:
    return _METRICS.get(found["metric"]) or wording.title(found["metric"])


def table(found: Sequence[WeakSlice], spell: Callable[[Interval, str], str]) -> Table:
    rows = [
        [
            wording.conditions(each["conditions"]),
            f"{each['data']['rows']:,}",
            metric_title(each),
            wording.number(each["estimate"]["value"]),
            wording.number(each["reference"]) + _mark(each),
            spell(each["difference"], "+"),
        ]
        for each in found
    ]
    return Table(["Slice", "Rows", "Metric", "Here", "Reference", "Difference"], rows, NOTE)


def _mark(found: WeakSlice) -> str:
    if found["against"] == "baseline":
        return " (regressed)" if found["metric"] == "observed_expected" else " (baseline)"
    return " (other rows)" if found["metric"] == "constant_score" else ""


def _at_threshold(found: Sequence[WeakSlice]) -> Table:
    rows = [[wording.conditions(each["conditions"])] for each in found]
    for row, each in zip(rows, found, strict=True):
        for rate in (each["recall"], each["fpr"]):
            row += [wording.cell(rate), wording.number(rate["expected"])]
    return Table(["At the threshold", "Recall", "Expected", "False positive rate", "Expected"], rows)


def skipped_columns(response: SlicesResponse) -> list[str]:
    """A line for each reason."""
    by_reason: dict[str, list[str]] = {}
    for column in response["skipped_columns"]:
        by_reason.setdefault(column["reason"], []).append(wording.short_name(column["name"], 40))
    return [f"{wording.first_few(names, _MOST_NAMES)}: {reason}" for reason, names in by_reason.items()]
