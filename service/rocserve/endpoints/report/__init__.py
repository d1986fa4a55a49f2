"""`/report`: findings in plain words, and the response of every endpoint that applies."""

from rocserve.endpoints.endpoint import EXAMPLE_ROWS, Endpoint
from rocserve.endpoints.report import evaluate, plan, summary
from rocserve.endpoints.report.schema import SECTIONS, ReportRequest, ReportResponse


def _page(request: ReportRequest, response: ReportResponse) -> str:
    from rocserve.endpoints.report.page import page  # It loads matplotlib.

    return page(request, response)


ENDPOINT = Endpoint(
    operation_id="report",
    description="Findings in plain words, and the response of every endpoint that applies",
    request=ReportRequest,
    response=ReportResponse,
    example=EXAMPLE_ROWS,
    plan=plan.plan,
    evaluate=evaluate.evaluate,
    summarize=summary.blocks,
    page=_page,
    sections=lambda planned: {name: (SECTIONS[name], each.request, each) for name, each in planned.sections.items()},
)
