"""The decile table."""

from collections.abc import Iterator

from rocserve.render import wording
from rocserve.render.text import figures
from rocserve.render.text.blocks import Block
from rocserve.render.wording import Result

_FIGURES = {"flagged_rate": "Share flagged", "gain": "Gain", "lift": "Lift"}


def blocks(request: object, answer: Result) -> Iterator[Block]:
    if answer["quantiles"]:
        yield figures.columns(answer["quantiles"], {**_FIGURES, "thresholds": "Threshold"})
    if segments := answer.get("segments"):
        rows = ([wording.segment(part), *_first_quantile(part)] for part in segments)
        note = "This is the top quantile of each segment."
        yield figures.first_rows(["Segment", *_FIGURES.values()], rows, len(segments), note)


def _first_quantile(part: Result) -> list[str]:
    return [wording.number(part["quantiles"][name][0] if part["quantiles"] else None) for name in _FIGURES]
