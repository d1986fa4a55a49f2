"""`/compare`: differences between models, and a verdict for a release gate."""

from rocserve.endpoints.compare import evaluate, plan, summary
from rocserve.endpoints.compare.schema import CompareRequest, CompareResponse
from rocserve.endpoints.endpoint import EXAMPLE_ROWS, Endpoint

ENDPOINT = Endpoint(
    operation_id="compareModels",
    description="Differences between models, and a verdict for a release gate",
    request=CompareRequest,
    response=CompareResponse,
    example={
        "labels": EXAMPLE_ROWS["labels"],
        "models": [
            {"name": "old", "scores": [0.6, 0.2, 0.7, 0.4, 0.3, 0.1]},
            {"name": "new", "scores": EXAMPLE_ROWS["scores"]},
        ],
        "baseline": "old",
    },
    plan=plan.plan,
    evaluate=evaluate.evaluate,
    summarize=summary.blocks,
    painter="rocserve.endpoints.compare.plot:paint",
)
