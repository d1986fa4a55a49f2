"""`/curves/pr`: the precision-recall curve and average precision."""

from rocserve.endpoints.endpoint import EXAMPLE_ROWS, Endpoint
from rocserve.endpoints.pr import evaluate, plan, summary
from rocserve.endpoints.pr.schema import PrRequest, PrResponse

ENDPOINT = Endpoint(
    operation_id="prCurve",
    description="The precision-recall curve and average precision",
    request=PrRequest,
    response=PrResponse,
    example=EXAMPLE_ROWS,
    plan=plan.plan,
    evaluate=evaluate.evaluate,
    summarize=summary.blocks,
    painter="rocserve.endpoints.pr.plot:paint",
)
