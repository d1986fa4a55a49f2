"""Average precision, beside what chance would get."""

from collections.abc import Iterator
from dataclasses import replace

from rocserve.render import wording
from rocserve.render.estimates import estimates
from rocserve.render.text import tables
from rocserve.render.text.blocks import Block
from rocserve.render.wording import JsonObject


def blocks(request: object, response: JsonObject) -> Iterator[Block]:
    found = estimates(response)
    listing = tables.listing(found, [("By chance", wording.number(response["baseline"]))])
    if k := getattr(request, "k", None):
        note = f"k is {k:,}, over the {response['within_groups']['with_positives']:,} groups that have a positive."
        listing = replace(listing, note=note)
    yield listing
    if sweep := response.get("prevalence_sweep"):
        yield tables.columns(sweep, {"prevalence": "Prevalence", "average_precision": "Average precision"})
    yield from tables.parts(response, list(dict.fromkeys(["average_precision", list(found)[-1]])))
