"""The losses, the calibration statistics, and the reliability curve as a table."""

from collections.abc import Iterator

from rocserve.endpoints.calibration.schema import CalibrationResponse
from rocserve.render import wording
from rocserve.render.presenter import estimates
from rocserve.render.text import tables
from rocserve.render.text.blocks import Block

_BINS = {"mean_score": "Predicted", "positive_rate": "Observed", "low": "From", "high": "To", "rows": "Rows"}
_IF_CALIBRATED = "A calibrated model has a slope of 1, an intercept of 0, and 1 for observed over expected."


def blocks(request: object, response: CalibrationResponse) -> Iterator[Block]:
    error = "Expected calibration error", wording.number(response["expected_calibration_error"])
    yield tables.listing(estimates(response), [error], _IF_CALIBRATED if "slope" in response else "")
    if response["curve"]:
        yield tables.columns(response["curve"], _BINS)
    others = ["observed_expected", "slope"] if "slope" in response else ["log_loss"]
    yield from tables.parts(response, ["brier", *others])
