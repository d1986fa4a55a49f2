"""`/curves/calibration`: the calibration curve, the Brier score and the log loss."""

from rocserve.endpoints.calibration import evaluate, histogram, plan, summary
from rocserve.endpoints.calibration.schema import CalibrationRequest, CalibrationResponse
from rocserve.endpoints.endpoint import EXAMPLE_ROWS, Endpoint

ENDPOINT = Endpoint(
    operation_id="calibrationCurve",
    description="The calibration curve, the Brier score and the log loss",
    request=CalibrationRequest,
    response=CalibrationResponse,
    example={**EXAMPLE_ROWS, "bins": 2},
    plan=plan.plan,
    evaluate=evaluate.evaluate,
    summarize=summary.blocks,
    painter="rocserve.endpoints.calibration.plot:paint",
    plot_data=histogram.histogram,
)
