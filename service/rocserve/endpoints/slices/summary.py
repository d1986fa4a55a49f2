"""The weak slices, and the columns that were skipped."""

from collections.abc import Callable, Iterator

from rocserve.endpoints.slices.schema import SlicesRequest
from rocserve.render import wording
from rocserve.render.text.blocks import Block, Paragraph, Table
from rocserve.render.wording import JsonObject

_MOST_NAMES = 8


def blocks(request: SlicesRequest, response: JsonObject) -> Iterator[Block]:
    yield Paragraph(headline(request, response))
    if response["slices"]:
        yield table(request, response, wording.cell)
    if skipped := skipped_columns(response):
        yield Paragraph("Skipped columns", skipped)


def headline(request: SlicesRequest, response: JsonObject) -> str:
    count, worse = len(response["slices"]), "the model is surely worse than elsewhere"
    if request.models:
        baseline, model = (each.name for each in request.models[:: request.order])
        worse = f"{wording.short_name(model)} is surely worse than {wording.short_name(baseline)}"
    if request.margin:
        worse += f" by more than {request.margin:g}"
    found = f"are {count}" if count > 1 else "is one" if count else "is none"
    return (
        f"Of {response['searched']:,} slice{'s' * (response['searched'] != 1)} searched, there {found} where {worse}."
    )


def table(request: SlicesRequest, response: JsonObject, spell: Callable[[JsonObject, str], str]) -> Table:
    rows = [
        [
            wording.conditions(each["conditions"]),
            f"{each['data']['rows']:,}",
            wording.title(each["metric"]),
            wording.number(each["estimate"]["value"]),
            wording.number(each["reference"]),
            spell(each["difference"], "+"),
        ]
        for each in response["slices"]
    ]
    reference = "Baseline" if request.models else "Elsewhere"
    return Table(["Slice", "Rows", "Metric", "Here", reference, "Difference"], rows, "Intervals allow for the search.")


def skipped_columns(response: JsonObject) -> list[str]:
    """A line for each reason."""
    by_reason: dict[str, list[str]] = {}
    for column in response["skipped_columns"]:
        by_reason.setdefault(column["reason"], []).append(wording.short_name(column["name"], 40))
    return [f"{wording.first_few(names, _MOST_NAMES)}: {reason}" for reason, names in by_reason.items()]
