"""The response of `/report`: each section's own, and the findings drawn from them."""

from collections.abc import Iterator
from operator import itemgetter
from typing import Any, cast

import numpy as np

from rocserve.core.arrays import Floats
from rocserve.endpoints.report.findings import comparison, findings
from rocserve.endpoints.report.findings.finding import CALIBRATIONS, Report
from rocserve.endpoints.report.plan import ReportPlan
from rocserve.endpoints.report.record import merged_labels
from rocserve.endpoints.report.schema import SECTIONS, ReportRequest, ReportResponse
from rocserve.errors import echo
from rocserve.evaluation.simultaneous import bonferroni_limits
from rocserve.schemas.responses import Caveat

# The warning `miscalibrated` divides its error rate among so many tests, and the finding must be as strict.
_CALIBRATION_TESTS = 4


def evaluate(plan: ReportPlan) -> dict[str, Any]:
    sections = {name: SECTIONS[name].evaluate(section) for name, section in plan.sections.items()}
    if warning := _maybe_clustered(sections.get("slices", {})):
        for name in sections.keys() - {"slices"}:
            sections[name]["warnings"].insert(0, warning)
    first = next(iter(plan.sections.values()))
    record = {"files": list(first.provenance.files), "merged_labels": merged_labels(plan.request, first)}
    record = {name: member for name, member in record.items() if member}
    return _overview(plan.request, sections) | sections | record | {"left_out": plan.left_out}


def _overview(request: ReportRequest, sections: dict[str, Any]) -> dict[str, Any]:
    """The findings, and the members that the report takes over from its sections."""
    typed, first = cast(ReportResponse, sections), next(iter(sections.values()))
    report = Report(request, typed, dict(_simultaneous_limits(typed, request.confidence)))
    overview = {"findings": findings(report)} | {
        key: first[key] for key in ("task", "data", "sampling") if key in first
    }
    if "examples" in sections.get("threshold", ()):
        overview["examples"] = sections["threshold"]["examples"]
    if targets := comparison.targets(report):
        overview["targets"] = {metric: outcome for metric, (outcome, _) in targets.items()}
    return overview


def _simultaneous_limits(sections: ReportResponse, confidence: float) -> Iterator[tuple[str, Floats]]:
    """By section, the Bonferroni-adjusted limits of the estimates among which a finding picks the worst."""
    numbers = itemgetter("value", "low", "high")
    if "threshold" in sections and (classes := sections["threshold"].get("classes")):
        recalls = [numbers(part["metrics"]["recall"]) if part["metrics"] else [np.nan] * 3 for part in classes]
        yield "threshold", bonferroni_limits(recalls, confidence)
    for name in CALIBRATIONS:
        if (section := sections.get(name)) and "slope" in section:
            yield name, bonferroni_limits(numbers(section["slope"]), confidence, _CALIBRATION_TESTS)
        elif section and (curve := section["curve"]):
            bins = np.column_stack([curve["positive_rate"], curve["low"], curve["high"]])
            yield name, bonferroni_limits(bins, confidence, len(bins))


def _maybe_clustered(search: dict[str, Any]) -> Caveat | None:
    """The warning for the other sections, which take the rows as independent, if the search found that they are not."""
    if ids := search.get("columns_used", {}).get("clusters"):
        message = (
            f"The rows come from {search['data']['clusters']:,} values of {echo(ids[0])}, and those of one value are "
            "correlated, so the confidence intervals may be too narrow. Send that column as `clusters`."
        )
        return {"code": "maybe_clustered", "message": message, "pointer": "/data"}
    return next((each for each in search.get("warnings", ()) if each["code"] == "maybe_clustered"), None)
