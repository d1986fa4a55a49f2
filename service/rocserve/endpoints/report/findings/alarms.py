"""Findings about the periods after the reference."""

from collections.abc import Iterator

from rocserve.endpoints.monitor import wording as monitor_wording
from rocserve.endpoints.monitor.schema import MonitorRequest
from rocserve.endpoints.report.findings.finding import Report, finding
from rocserve.endpoints.report.schema import Finding
from rocserve.render import wording

# What is said of each kind of alarm while it stands, and once the evidence has ended it.
_CLAIMS = {
    "degraded": ("{} has got worse.", "{} was worse for a while, and has recovered."),
    "drifted": ("The inputs or outputs of {} have drifted.", "The inputs or outputs of {} drifted, and are back."),
    "missing": ("Data for {} has stopped coming.", "Data for {} stopped for a while, and has resumed."),
}
_MOST_OTHERS = 3


def findings(report: Report) -> Iterator[Finding]:
    if "monitor" not in report.sections:
        return
    request, watched = report.request.options_of(MonitorRequest), report.sections["monitor"]
    for kind, claims in _CLAIMS.items():
        has_ended = kind not in watched["ongoing"]
        own = [alarm for alarm in watched["alarms"] if alarm["kind"] == kind and (has_ended or not alarm["until"])]
        if own:
            first, *others = monitor_wording.grouped(own)
            message = f"{claims[has_ended].format(report.subject)} {monitor_wording.sentence(request, first)}"
            if names := [monitor_wording.subject(group[0]) for group in others]:
                message += f" Also for {wording.first_few(names, _MOST_OTHERS)}."
            at = watched["alarms"].index(first[-1 if has_ended else 0])
            yield finding("past_alarm" if has_ended else kind, message, "monitor", "alarms", at)
    if watched["ongoing"] or watched["periods"][-1]["in_reference"]:
        return
    if reasons := monitor_wording.why_inconclusive(watched):
        yield finding("too_few_to_alarm", f"No alarm stands, but that says little. {reasons[0]}", "monitor", "periods")
    elif not watched["alarms"]:
        yield finding("no_alarm", monitor_wording.headline(request, watched), "monitor", "periods")
