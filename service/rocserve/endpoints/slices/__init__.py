"""`/slices`: the groups of rows where a model does worse than its scores predict, or worse than a baseline."""

from rocserve.endpoints.endpoint import Endpoint
from rocserve.endpoints.slices import evaluate, plan, summary
from rocserve.endpoints.slices.schema import SlicesRequest, SlicesResponse

ENDPOINT = Endpoint(
    operation_id="findSlices",
    description="The groups of rows where a model does worse than its scores predict, or than a baseline",
    request=SlicesRequest,
    response=SlicesResponse,
    example={
        "labels": [1, 1, 0, 0] * 2,
        "scores": [0.8, 0.2] * 4,
        "counts": [180, 20, 100, 900, 80, 120, 100, 900],
        "segments": {"device": ["phone"] * 4 + ["tablet"] * 4},
    },
    plan=plan.plan,
    evaluate=evaluate.evaluate,
    summarize=summary.blocks,
    painter="rocserve.endpoints.slices.plot:paint",
)
