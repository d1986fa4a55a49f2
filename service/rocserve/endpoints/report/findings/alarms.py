"""Findings about the periods after the reference."""

from collections.abc import Iterator

from rocserve.endpoints.monitor import wording as monitor_wording
from rocserve.endpoints.monitor.schema import MonitorRequest
from rocserve.endpoints.report.findings.finding import Report, finding
from rocserve.endpoints.report.schema import Finding
from rocserve.render.wording import JsonObject

# What is said of each alarm while it stands, and once it has ended.
_CLAIMS = {
    "degraded": ("{} has got worse.", "{} was worse for a while, but not of late."),
    "drifted": ("The scores of {} have drifted.", "The scores of {} drifted for a while, but not of late."),
}


def findings(report: Report) -> Iterator[Finding]:
    if not (watched := report.sections.get("monitor")):
        return
    request, listed = report.request.options_of(MonitorRequest), watched["periods"]
    latest = {alarm: at for at, period in enumerate(listed) for alarm in period.get("alarms", ())}
    for alarm, evidence in monitor_wording.raised(request, watched):
        has_ended = alarm not in watched["ongoing"]
        message = f"{_CLAIMS[alarm][has_ended].format(report.subject)} {evidence}"
        yield finding("past_alarm" if has_ended else alarm, message, "monitor", "periods", latest[alarm])
    if not latest and not listed[-1]["in_reference"]:
        yield _no_alarm(request.period, watched)


def _no_alarm(length: str, watched: JsonObject) -> Finding:
    """The absence of an alarm reassures only if the periods have the rows to show a fall."""
    code = "too_few_to_alarm"
    if not any(map(monitor_wording.is_judged, watched["periods"])):
        message = f"The scores have not surely drifted in any {length}. No later {length} could be judged on labels."
    elif thin := [warning["message"] for warning in watched["warnings"] if warning["code"] == code]:
        message = f"No {length} raised an alarm. {thin[0]}"
    else:
        code, message = "no_alarm", f"No {length} after the reference is surely worse than it, or has surely drifted."
    return finding(code, message, "monitor", "periods")
