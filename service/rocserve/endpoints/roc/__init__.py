"""`/curves/roc`: the ROC curve and the ROC AUC."""

from rocserve.endpoints.endpoint import EXAMPLE_ROWS, Endpoint, Painter
from rocserve.endpoints.roc import evaluate, plan, summary
from rocserve.endpoints.roc.schema import RocRequest, RocResponse


def _painter() -> Painter:
    from rocserve.endpoints.roc.plot import paint

    return paint


ENDPOINT = Endpoint(
    path=RocRequest.endpoint,
    operation_id="rocCurve",
    description="The ROC curve and the ROC AUC",
    request=RocRequest,
    response=RocResponse,
    example=EXAMPLE_ROWS,
    plan=plan.plan,
    evaluate=evaluate.evaluate,
    summarize=summary.blocks,
    painter=_painter,
)
