"""The response of `/report`: each section's own, and the findings drawn from them."""

from typing import Any

from rocserve.endpoints.report.findings import with_findings
from rocserve.endpoints.report.plan import ReportPlan
from rocserve.endpoints.report.record import merged_labels
from rocserve.endpoints.report.schema import SECTIONS
from rocserve.errors import echo
from rocserve.schemas.responses import Caveat


def evaluate(plan: ReportPlan) -> dict[str, Any]:
    sections = {name: SECTIONS[name].evaluate(section) for name, section in plan.sections.items()}
    if warning := _maybe_clustered(sections.get("slices", {})):
        for name in sections.keys() - {"slices"}:
            sections[name]["warnings"].insert(0, warning)
    first = next(iter(plan.sections.values()))
    record = {"files": list(first.provenance.files), "merged_labels": merged_labels(plan.request, first)}
    record = {name: member for name, member in record.items() if member}
    return with_findings(plan.request, sections) | record | {"left_out": plan.left_out}


def _maybe_clustered(search: dict[str, Any]) -> Caveat | None:
    """The warning for the other sections, which take the rows as independent, if the search found that they are not."""
    if ids := search.get("columns_used", {}).get("clusters"):
        message = (
            f"The rows come from {search['data']['clusters']:,} values of {echo(ids[0])}, and those of one value are "
            "correlated, so the confidence intervals may be too narrow. Send that column as `clusters`."
        )
        return {"code": "maybe_clustered", "message": message, "pointer": "/data"}
    return next((each for each in search.get("warnings", ()) if each["code"] == "maybe_clustered"), None)
