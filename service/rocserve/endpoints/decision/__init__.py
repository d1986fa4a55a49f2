"""`/curves/decision`: decision curve analysis."""

from rocserve.endpoints.decision import evaluate, plan, summary
from rocserve.endpoints.decision.schema import DecisionRequest, DecisionResponse
from rocserve.endpoints.endpoint import EXAMPLE_ROWS, Endpoint

ENDPOINT = Endpoint(
    operation_id="decisionCurve",
    description="Decision curve analysis: net benefit by threshold, against treating all or none",
    request=DecisionRequest,
    response=DecisionResponse,
    example={**EXAMPLE_ROWS, "thresholds": [0.2, 0.5]},
    plan=plan.plan,
    evaluate=evaluate.evaluate,
    summarize=summary.blocks,
    tabulate=summary.tabulate,
    painter="rocserve.endpoints.decision.plot:paint",
)
