"""`/monitor`: metrics by period, with alarms for degradation, drift and missing data."""

from rocserve.endpoints.endpoint import EXAMPLE_ROWS, Endpoint
from rocserve.endpoints.monitor import evaluate, plan, summary
from rocserve.endpoints.monitor.schema import MonitorRequest, MonitorResponse

ENDPOINT = Endpoint(
    operation_id="monitorPeriods",
    description="Metrics by period, with alarms for degradation, drift and missing data",
    request=MonitorRequest,
    response=MonitorResponse,
    example={**EXAMPLE_ROWS, "times": ["2026-03-01", "2026-03-02"] * 3, "reference_until": "2026-03-02"},
    plan=plan.plan,
    evaluate=evaluate.evaluate,
    summarize=summary.blocks,
    painter="rocserve.endpoints.monitor.plot:paint",
)
