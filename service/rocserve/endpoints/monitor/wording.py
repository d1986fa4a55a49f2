"""Periods and alarms in words, for the summary and the plot of `/monitor` and for the report's findings."""

from collections.abc import Iterator, Sequence

from rocserve.endpoints.monitor.schema import Alarm, MonitorRequest, MonitorResponse
from rocserve.metrics import AREAS, LOSSES
from rocserve.render import wording
from rocserve.schemas.responses import INCONCLUSIVE_WARNINGS

_LETTERS = {"hour": 16, "day": 10, "week": 10, "month": 7}
_OF_DRIFT = {
    "null_rate": "the share of nulls",
    "mean_rank": "the mean rank",
    "rank_spread": "the spread of ranks",
    "flagged_rate": "the share predicted positive",
}
_MOST_SUBJECTS, _MOST_CHANGES = 8, 2


def name(request: MonitorRequest, start: str) -> str:
    """A period's start, with no more digits than tell it from the next."""
    return start[: _LETTERS[request.period]].replace("T", " ")


def when(request: MonitorRequest, start: str) -> str:
    return "the week of " * (request.period == "week") + name(request, start)


def standing(response: MonitorResponse) -> list[Alarm]:
    return [alarm for alarm in response["alarms"] if alarm["until"] is None]


def why_inconclusive(response: MonitorResponse) -> list[str]:
    """The reasons why the lack of an alarm is no evidence that the model works."""
    return [each["message"] for each in response["warnings"] if each["code"] in INCONCLUSIVE_WARNINGS]


def headline(request: MonitorRequest, response: MonitorResponse) -> str:
    """The alarm or its absence, since when, and the last period that was judged."""
    order = {period["start"]: at for at, period in enumerate(response["periods"])}
    if alarms := standing(response):
        since = min((alarm["since"] for alarm in alarms), key=order.__getitem__)
        state = f"Alarm: {' and '.join(response['ongoing'])}, since {when(request, since)}"
    elif ends := [alarm["until"] for alarm in response["alarms"] if alarm["until"]]:
        state = f"No alarm since {when(request, max(ends, key=order.__getitem__))}, when the last one ended"
    else:
        state = f"No alarm since {when(request, response['reference']['end'])}, when the reference ended"
    watches_only_drift = not (response["data"]["rows"] or response["periods"][-1]["in_reference"])
    if not alarms and why_inconclusive(response) and not watches_only_drift:
        state = "Inconclusive: no alarm, but too little evidence"
    if last := response["last_judged"]:
        return f"{state}. Judged on labels up to {when(request, last)}."
    return f"{state}. No {request.period} was judged on labels."


def reference(request: MonitorRequest, response: MonitorResponse) -> str:
    names = [name(request, period["start"]) for period in response["periods"] if period["in_reference"]]
    several = f"mean of the {request.period}s {names[0]} to {names[-1]}"
    span = several if len(names) > 1 else f"{request.period} {names[0]}"
    return f"The reference is the {span} ({request.timezone})."


def subject(alarm: Alarm, longest: int = 40) -> str:
    """What an alarm is about, such as `feature age` or `all rows`."""
    if "conditions" in alarm:
        return wording.conditions(alarm["conditions"], longest)
    if "feature" in alarm:
        return f"feature {wording.short_name(alarm['feature'], longest)}"
    if "output" in alarm:
        return f"the {alarm['output']}"
    if alarm["kind"] == "missing":
        return "scored rows" if alarm["metric"] == "rows" else "labels"
    return f"class {wording.short_name(alarm['label'], longest)}" if "label" in alarm else "all rows"


def grouped(alarms: Sequence[Alarm]) -> list[list[Alarm]]:
    """The alarms of each kind and subject: missing data first, then degradation, and all rows before their parts."""
    groups: dict[tuple[str, str], list[Alarm]] = {}
    for alarm in alarms:
        groups.setdefault((alarm["kind"], subject(alarm, 1_000)), []).append(alarm)
    kinds = ("missing", "degraded", "drifted")
    return sorted(groups.values(), key=lambda own: (kinds.index(own[0]["kind"]), subject(own[0]) != "all rows"))


def _change(request: MonitorRequest, alarm: Alarm) -> str:
    metric, before, after = alarm["metric"], alarm["before"], alarm["after"]
    if alarm["kind"] == "missing":
        return f"{wording.count(round(after, 1))} per {request.period}, against the usual {wording.count(before)}"
    if metric == "psi":
        return f"PSI {after:.3f}"
    what = _OF_DRIFT.get(metric, wording.term(metric))
    if metric == "share":
        value = alarm.get("category", alarm.get("label"))
        what = f"the share of {'rarer values' if value is None else wording.quoted(value)}"
    spell = wording.rate if "share" in what else wording.number
    return f"{what} {'rose' if after > before else 'fell'} from {spell(before)} to {spell(after)}"


def sentence(request: MonitorRequest, alarms: Sequence[Alarm]) -> str:
    """One group of standing alarms, or the last episode of a group that has ended."""
    if (until := alarms[-1]["until"]) is not None:
        alarms = [alarm for alarm in alarms if alarm["until"] == until]
    # Each metric has its own dates. The line takes the earliest, as the headline does.
    first, since = alarms[0], min(alarm["since"] for alarm in alarms)
    changes = wording.first_few([_change(request, alarm) for alarm in alarms], _MOST_CHANGES)
    span = f"since {when(request, since)}"
    if until:
        span = f"from {when(request, since)} until {when(request, until)}"
    elif first["raised"] != since:
        span += f" (raised {name(request, first['raised'])})"
    return f"{first['kind'].capitalize()}, {subject(first)}, {span}: {changes}."


def sentences(request: MonitorRequest, response: MonitorResponse, most: int = _MOST_SUBJECTS) -> Iterator[str]:
    """The standing alarms, and then those that have ended, within a limit."""
    groups = grouped(standing(response)) + grouped([alarm for alarm in response["alarms"] if alarm["until"]])
    for group in groups[:most]:
        yield "Ended: " * bool(group[0]["until"]) + sentence(request, group)
    if rest := sum(map(len, groups[most:])):
        yield f"The JSON has {rest:,} more in `alarms`."


def watched(response: MonitorResponse) -> list[str]:
    """The paths, within a period, of the metrics that can raise an alarm. There are none without labels."""
    if not response["data"]["rows"]:
        return []
    return [metric if metric in AREAS + LOSSES else f"metrics/{metric}" for metric in response["margins"]]
