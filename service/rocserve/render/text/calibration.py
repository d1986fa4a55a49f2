"""The losses, and the reliability curve as a table."""

from collections.abc import Iterator

from rocserve.render import wording
from rocserve.render.text import figures
from rocserve.render.text.blocks import Block
from rocserve.render.wording import Result

_BINS = {"mean_score": "Predicted", "positive_rate": "Observed", "low": "From", "high": "To", "rows": "Rows"}


def blocks(request: object, answer: Result) -> Iterator[Block]:
    error = "Expected calibration error", wording.number(answer["expected_calibration_error"])
    yield figures.listing(figures.estimates(answer), [error])
    if answer["curve"]:
        yield figures.columns(answer["curve"], _BINS)
    yield from figures.parts(answer, ["brier", "log_loss"], lower_is_better=True)
