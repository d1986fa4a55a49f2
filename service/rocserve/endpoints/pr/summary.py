"""Average precision, beside what chance would get."""

from collections.abc import Iterator
from dataclasses import replace

from rocserve.render import wording
from rocserve.render.estimates import estimates
from rocserve.render.text import figures
from rocserve.render.text.blocks import Block
from rocserve.render.wording import Result


def blocks(request: object, answer: Result) -> Iterator[Block]:
    found = estimates(answer)
    listing = figures.listing(found, [("By chance", wording.number(answer["baseline"]))])
    if k := getattr(request, "k", None):
        note = f"k is {k:,}, over the {answer['within_groups']['with_positives']:,} groups that have a positive."
        listing = replace(listing, note=note)
    yield listing
    if sweep := answer.get("prevalence_sweep"):
        yield figures.columns(sweep, {"prevalence": "Prevalence", "average_precision": "Average precision"})
    yield from figures.parts(answer, list(dict.fromkeys(["average_precision", list(found)[-1]])))
