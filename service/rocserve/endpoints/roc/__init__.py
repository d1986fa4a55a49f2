"""`/curves/roc`: the ROC curve and the ROC AUC."""

from rocserve.endpoints.endpoint import EXAMPLE_ROWS, Endpoint
from rocserve.endpoints.roc import evaluate, plan, summary
from rocserve.endpoints.roc.schema import RocRequest, RocResponse

ENDPOINT = Endpoint(
    operation_id="rocCurve",
    description="The ROC curve and the ROC AUC",
    request=RocRequest,
    response=RocResponse,
    example=EXAMPLE_ROWS,
    plan=plan.plan,
    evaluate=evaluate.evaluate,
    summarize=summary.blocks,
    painter="rocserve.endpoints.roc.plot:paint",
)
