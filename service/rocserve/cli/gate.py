"""The command's exit status, which a CI job reads."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from rocserve.schemas.responses import INCONCLUSIVE_WARNINGS

PASSED = 0
NOT_EVALUATED = 2
FAILED = 3
INCONCLUSIVE = 4
NOT_BETTER = 5
INTERRUPTED = 130

# A response, and a function that renders it in a media type.
Evaluated = tuple[Mapping[str, Any], Callable[[str], bytes]]


def exit_status(response: Mapping[str, Any], require: str | None = None, fail_on: Collection[str] = ()) -> int:
    """The exit status for the response's verdict, targets or ongoing alarms."""
    outcomes = {response.get("verdict"), *(response.get("targets") or {}).values()}
    if outcomes & {"worse", "missed"} or {"degraded", "missing", *fail_on} & set(response.get("ongoing") or ()):
        return FAILED
    if "inconclusive" in outcomes or _cannot_fail(response, fail_on):
        return INCONCLUSIVE
    return NOT_BETTER if require == "better" and "non_inferior" in outcomes else PASSED


def report_status(report: Mapping[str, Any], require: str | None, fail_on: Collection[str], has_baseline: bool) -> int:
    """A report's status. Unless a verdict is required, only `worse` against a named baseline counts among verdicts."""
    verdict = report.get("compare", {}).get("verdict")
    judged = {
        "verdict": verdict if require or (has_baseline and verdict == "worse") else None,
        "targets": report.get("targets"),
        "ongoing": report.get("monitor", {}).get("ongoing"),
    }
    status = exit_status(judged, require, fail_on)
    return INCONCLUSIVE if status == PASSED and fail_on and _cannot_fail(report["monitor"], fail_on) else status


def _cannot_fail(response: Mapping[str, Any], fail_on: Collection[str]) -> bool:
    """Whether a monitor has too little evidence to pass. A job that passed then would pass for ever."""
    if not any(warning["code"] in INCONCLUSIVE_WARNINGS for warning in response.get("warnings", ())):
        return False
    # A job without any labels can still watch for drift.
    has_finished_period = any(period.get("not_judged") not in (None, "unfinished") for period in response["periods"])
    return not ("drifted" in fail_on and not response["data"]["rows"] and has_finished_period)
