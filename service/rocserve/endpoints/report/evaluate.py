"""The response of `/report`: each section's own, and the findings drawn from them."""

from typing import Any

from rocserve.endpoints.report.findings import with_findings
from rocserve.endpoints.report.plan import ReportPlan
from rocserve.endpoints.report.schema import SECTIONS


def evaluate(plan: ReportPlan) -> dict[str, Any]:
    sections = {name: SECTIONS[name].evaluate(section) for name, section in plan.sections.items()}
    return with_findings(plan.request, sections) | {"left_out": plan.left_out}
