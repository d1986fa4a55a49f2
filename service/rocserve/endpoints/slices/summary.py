"""The weak slices, and the columns that were skipped."""

from collections.abc import Callable, Iterator

from rocserve.endpoints.slices.schema import SlicesRequest
from rocserve.render import wording
from rocserve.render.text.blocks import Block, Paragraph, Table
from rocserve.render.wording import Result

_MOST_NAMES = 8


def blocks(request: SlicesRequest, answer: Result) -> Iterator[Block]:
    yield Paragraph(headline(request, answer))
    if answer["slices"]:
        yield table(request, answer, wording.cell)
    if skipped := skipped_columns(answer):
        yield Paragraph("Skipped columns", skipped)


def headline(request: SlicesRequest, answer: Result) -> str:
    count, worse = len(answer["slices"]), "the model is surely worse than elsewhere"
    if request.models:
        baseline, model = (each.name for each in request.models[:: request.order])
        worse = f"{wording.short_name(model)} is surely worse than {wording.short_name(baseline)}"
    if request.margin:
        worse += f" by more than {request.margin:g}"
    found = f"are {count}" if count > 1 else "is one" if count else "is none"
    return f"Of {answer['searched']:,} slice{'s' * (answer['searched'] != 1)} searched, there {found} where {worse}."


def table(request: SlicesRequest, answer: Result, spell: Callable[[Result, str], str]) -> Table:
    rows = [
        [
            wording.conditions(each["conditions"]),
            f"{each['data']['rows']:,}",
            wording.title(each["metric"]),
            wording.number(each["estimate"]["value"]),
            wording.number(each["reference"]),
            spell(each["difference"], "+"),
        ]
        for each in answer["slices"]
    ]
    reference = "Baseline" if request.models else "Elsewhere"
    return Table(["Slice", "Rows", "Metric", "Here", reference, "Difference"], rows, "Intervals allow for the search.")


def skipped_columns(answer: Result) -> list[str]:
    """A line for each reason."""
    by_reason: dict[str, list[str]] = {}
    for column in answer["skipped_columns"]:
        by_reason.setdefault(column["reason"], []).append(wording.short_name(column["name"], 40))
    return [f"{wording.first_few(names, _MOST_NAMES)}: {reason}" for reason, names in by_reason.items()]
