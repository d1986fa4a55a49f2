"""The decile table."""

from collections.abc import Iterator

from rocserve.endpoints.gain.schema import GainResponse, GainResult, Quantiles
from rocserve.render import wording
from rocserve.render.presenter import Entry, Scope, entries, plain
from rocserve.render.text import tables
from rocserve.render.text.blocks import Block
from rocserve.schemas.responses import Estimate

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


def tabulate(response: GainResponse) -> Iterator[Entry[Estimate]]:
    """Each quantile's numbers, counted from the top as in `lift/1`, and any gaps."""
    parts: list[GainResult] = [response, *response.get("segments", ())]
    for part in parts:
        if quantiles := part["quantiles"]:
            scope = Scope().entering(part)
            columns = quantiles["flagged_rate"], quantiles["gain"], quantiles["lift"]
            for name, values in zip(_COLUMNS, columns, strict=True):
                yield from (plain(f"{name}/{at}", value, scope) for at, value in enumerate(values, 1))
    yield from entries(response)
