"""Average precision, beside what chance would get."""

from collections.abc import Iterator

from rocserve.endpoints.pr.schema import PrRequest, PrResponse
from rocserve.render import wording
from rocserve.render.presenter import estimates
from rocserve.render.text import tables
from rocserve.render.text.blocks import Block


def blocks(request: PrRequest, response: PrResponse) -> Iterator[Block]:
    found, note = estimates(response), ""
    if k := request.k:
        note = f"k is {k:,}, over the {response['within_groups']['with_positives']:,} groups that have a positive."
    yield tables.listing(found, [("By chance", wording.number(response["baseline"]))], note)
    if sweep := response.get("prevalence_sweep"):
        yield tables.columns(sweep, {"prevalence": "Prevalence", "average_precision": "Average precision"})
    yield from tables.parts(response, list(dict.fromkeys(["average_precision", list(found)[-1]])))
