"""The decile table."""

from collections.abc import Iterator

from rocserve.render import wording
from rocserve.render.text import figures
from rocserve.render.text.blocks import Block, Table
from rocserve.render.wording import Result

_FIGURES = {"flagged_rate": "Share flagged", "gain": "Gain", "lift": "Lift"}


def blocks(request: object, answer: Result) -> Iterator[Block]:
    if answer["quantiles"]:
        yield figures.columns(answer["quantiles"], {**_FIGURES, "thresholds": "Threshold"})
    if segments := answer.get("segments"):
        rows = [[wording.segment(part), *_first_quantile(part)] for part in segments[: figures.MOST_PARTS]]
        which = f"the first {len(rows)} of {len(segments):,} segments" if len(rows) < len(segments) else "each segment"
        yield Table(["Segment", *_FIGURES.values()], rows, f"This is the top quantile of {which}.")


def _first_quantile(part: Result) -> list[str]:
    return [wording.number(part["quantiles"][name][0] if part["quantiles"] else None) for name in _FIGURES]
