"""The decile table."""

from collections.abc import Iterator

from rocserve.endpoints.gain.schema import GainResponse, Quantiles
from rocserve.render import wording
from rocserve.render.text import tables
from rocserve.render.text.blocks import Block

_COLUMNS = {"flagged_rate": "Share flagged", "gain": "Gain", "lift": "Lift"}


def blocks(request: object, response: GainResponse) -> Iterator[Block]:
    if response["quantiles"]:
        yield tables.columns(response["quantiles"], {**_COLUMNS, "thresholds": "Threshold"})
    if segments := response.get("segments"):
        rows = ([wording.segment(part), *map(wording.number, top_quantile(part["quantiles"]))] for part in segments)
        note = "This is the top quantile of each segment."
        yield tables.first_rows(["Segment", *_COLUMNS.values()], rows, len(segments), note)


def top_quantile(quantiles: Quantiles | None) -> list[float | None]:
    """The share flagged, the gain and the lift of the first quantile."""
    return [quantiles["flagged_rate"][0], quantiles["gain"][0], quantiles["lift"][0]] if quantiles else [None] * 3
