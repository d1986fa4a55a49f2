"""Average precision, beside what chance would get."""

from collections.abc import Iterator

from rocserve.render import wording
from rocserve.render.text import figures
from rocserve.render.text.blocks import Block
from rocserve.render.wording import Result


def blocks(request: object, answer: Result) -> Iterator[Block]:
    found = figures.estimates(answer)
    yield figures.listing(found, [("By chance", wording.number(answer["baseline"]))])
    if sweep := answer.get("prevalence_sweep"):
        yield figures.columns(sweep, {"prevalence": "Prevalence", "average_precision": "Average precision"})
    yield from figures.parts(answer, list(found)[:2])
