"""`/curves/gain`: cumulative gain, lift and the decile table."""

from rocserve.endpoints.endpoint import EXAMPLE_ROWS, Endpoint
from rocserve.endpoints.gain import evaluate, plan, summary
from rocserve.endpoints.gain.schema import GainRequest, GainResponse

ENDPOINT = Endpoint(
    operation_id="gainCurve",
    description="Cumulative gain, lift and the decile table",
    request=GainRequest,
    response=GainResponse,
    example={**EXAMPLE_ROWS, "bins": 3},
    plan=plan.plan,
    evaluate=evaluate.evaluate,
    summarize=summary.blocks,
    tabulate=summary.tabulate,
    painter="rocserve.endpoints.gain.plot:paint",
)
