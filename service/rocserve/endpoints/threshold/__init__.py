"""`/metrics/threshold`: the confusion matrix and its metrics at a given or tuned threshold."""

from rocserve.endpoints.endpoint import EXAMPLE_ROWS, Endpoint
from rocserve.endpoints.threshold import evaluate, plan, profile, summary
from rocserve.endpoints.threshold.schema import ThresholdRequest, ThresholdResponse

ENDPOINT = Endpoint(
    operation_id="thresholdMetrics",
    description="The confusion matrix and its metrics at a given or tuned threshold",
    request=ThresholdRequest,
    response=ThresholdResponse,
    example={**EXAMPLE_ROWS, "optimize": "f1"},
    plan=plan.plan,
    evaluate=evaluate.evaluate,
    summarize=summary.blocks,
    painter="rocserve.endpoints.threshold.plot:paint",
    plot_data=profile.profile,
)
