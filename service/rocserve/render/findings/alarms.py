"""Findings about the periods after the reference."""

from collections.abc import Iterator

from rocserve.render import periods
from rocserve.render.findings.finding import Report, finding
from rocserve.schemas.monitor import MonitorRequest
from rocserve.schemas.report import Finding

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
    raised = (alarm for alarm in _CLAIMS if alarm in latest)
    for alarm, evidence in zip(raised, periods.alarms(request, watched), strict=False):
        has_ended = alarm not in watched["ongoing"]
        message = f"{_CLAIMS[alarm][has_ended].format(report.subject)} {evidence}"
        yield finding("past_alarm" if has_ended else alarm, message, "monitor", "periods", latest[alarm])
    if not latest and not listed[-1]["in_reference"]:
        message = f"No {request.period} after the reference is surely worse than it, or has surely drifted."
        yield finding("no_alarm", message, "monitor", "periods")
