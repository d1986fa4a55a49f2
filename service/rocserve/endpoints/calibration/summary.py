"""The losses, how the probabilities are off, and the reliability curve as a table."""

from collections.abc import Iterator
from dataclasses import replace

from rocserve.render import wording
from rocserve.render.estimates import estimates
from rocserve.render.text import figures
from rocserve.render.text.blocks import Block
from rocserve.render.wording import Result

_BINS = {"mean_score": "Predicted", "positive_rate": "Observed", "low": "From", "high": "To", "rows": "Rows"}
_IF_CALIBRATED = "A calibrated model has a slope of 1, an intercept of 0, and 1 for observed over expected."


def blocks(request: object, answer: Result) -> Iterator[Block]:
    error = "Expected calibration error", wording.number(answer["expected_calibration_error"])
    listing = figures.listing(estimates(answer), [error])
    yield replace(listing, note=_IF_CALIBRATED) if "slope" in answer else listing
    if answer["curve"]:
        yield figures.columns(answer["curve"], _BINS)
    others = ["observed_expected", "slope"] if "slope" in answer else ["log_loss"]
    yield from figures.parts(answer, ["brier", *others], lower_is_better=True)
