"""The command's exit status, which a CI job reads."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, cast

from rocserve.errors import InputError
from rocserve.schemas.responses import INCONCLUSIVE_WARNINGS, AlarmKind, Data, Verdict, WithTargets

if TYPE_CHECKING:
    from rocserve.endpoints.monitor.schema import MonitorResponse
    from rocserve.endpoints.report.schema import ReportResponse

PASSED = 0
NOT_EVALUATED = 2
FAILED = 3
INCONCLUSIVE = 4
NOT_BETTER = 5
INTERRUPTED = 130


class Judged(WithTargets, total=False):
    """The members of any endpoint's response that a gate reads."""

    data: Data
    verdict: Verdict
    ongoing: list[AlarmKind]


# A response, and a function that renders it in a media type.
Evaluated = tuple[Judged, Callable[[str], bytes]]


def exit_status(response: Judged, require: str | None = None, fail_on: Collection[str] = ()) -> int:
    """The exit status for the response's verdict, targets or ongoing alarms."""
    outcomes = {response.get("verdict"), *response.get("targets", {}).values()}
    if outcomes & {"worse", "missed"} or {"degraded", "missing", *fail_on} & set(response.get("ongoing", ())):
        return FAILED
    is_monitor = "periods" in response
    if "inconclusive" in outcomes or (is_monitor and _cannot_fail(cast("MonitorResponse", response), fail_on)):
        return INCONCLUSIVE
    return NOT_BETTER if require == "better" and "non_inferior" in outcomes else PASSED


def report_status(response: Judged, require: str | None, fail_on: Collection[str], has_baseline: bool) -> int:
    """A report's status. Unless a verdict is required, only `worse` against a named baseline counts among verdicts."""
    report = cast("ReportResponse", response)
    # A gate with nothing to judge would always pass.
    if require and "compare" not in report:
        raise InputError("--require: There is no verdict. Name two `models`, or `arms`, to compare.")
    if fail_on and "monitor" not in report:
        raise InputError(f"--fail-on: Nothing is monitored. {report['left_out'].get('monitor', 'Name the `times`.')}")
    judged = Judged(targets=report.get("targets", {}))
    if "compare" in report and (require or (has_baseline and report["compare"]["verdict"] == "worse")):
        judged["verdict"] = report["compare"]["verdict"]
    if "monitor" in report:
        judged["ongoing"] = report["monitor"]["ongoing"]
    status = exit_status(judged, require, fail_on)
    return INCONCLUSIVE if status == PASSED and fail_on and _cannot_fail(report["monitor"], fail_on) else status


def _cannot_fail(monitor: "MonitorResponse", fail_on: Collection[str]) -> bool:
    """Whether a monitor has too little evidence to pass. A job that passed then would pass for ever."""
    if not any(warning["code"] in INCONCLUSIVE_WARNINGS for warning in monitor["warnings"]):
        return False
    # A job without any labels can still watch for drift.
    has_finished_period = any(period.get("not_judged") not in (None, "unfinished") for period in monitor["periods"])
    return not ("drifted" in fail_on and not monitor["data"]["rows"] and has_finished_period)
