"""The decile table."""

from collections.abc import Iterator

from rocserve.render import wording
from rocserve.render.text import tables
from rocserve.render.text.blocks import Block
from rocserve.render.wording import JsonObject

_FIGURES = {"flagged_rate": "Share flagged", "gain": "Gain", "lift": "Lift"}


def blocks(request: object, response: JsonObject) -> Iterator[Block]:
    if response["quantiles"]:
        yield tables.columns(response["quantiles"], {**_FIGURES, "thresholds": "Threshold"})
    if segments := response.get("segments"):
        rows = ([wording.segment(part), *_first_quantile(part)] for part in segments)
        note = "This is the top quantile of each segment."
        yield tables.first_rows(["Segment", *_FIGURES.values()], rows, len(segments), note)


def _first_quantile(part: JsonObject) -> list[str]:
    return [wording.number(part["quantiles"][name][0] if part["quantiles"] else None) for name in _FIGURES]
