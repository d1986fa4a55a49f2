"""Periods and their alarms in words, for the summary and the picture of `/monitor`."""

from collections.abc import Iterator

from rocserve.endpoints.monitor.schema import MonitorRequest
from rocserve.metrics import AREAS, LOSSES
from rocserve.render import wording
from rocserve.render.wording import JsonObject

_LETTERS = {"hour": 16, "day": 10, "week": 10, "month": 7}
_WHEN = {"hour": "at", "day": "on", "week": "in the week of", "month": "in"}


def name(request: MonitorRequest, start: str) -> str:
    """A period's start, with no more digits than tell it from the next."""
    return start[: _LETTERS[request.period]].replace("T", " ")


def headline(response: JsonObject) -> str:
    if response["ongoing"]:
        return f"Ongoing: {' and '.join(response['ongoing'])}"
    if response["first_alarm"]:
        return "No alarm now"
    return "Nothing to judge yet" if response["periods"][-1]["in_reference"] else "No alarm"


def reference(request: MonitorRequest, response: JsonObject) -> str:
    names = [name(request, period["start"]) for period in response["periods"] if period["in_reference"]]
    span = f"{request.period}s {names[0]} to {names[-1]}" if len(names) > 1 else f"{request.period} {names[0]}"
    return f"The reference is the {span} ({request.timezone})."


def raised(request: MonitorRequest, response: JsonObject) -> Iterator[tuple[str, str]]:
    """Each kind of alarm that was raised, and a sentence: when, and the evidence in the last period that had it."""
    later = [period for period in response["periods"] if not period["in_reference"]]
    for alarm in ("degraded", "drifted"):
        if with_it := [period for period in later if alarm in period["alarms"]]:
            first, last = (f"{_WHEN[request.period]} {name(request, with_it[at]['start'])}" for at in (0, -1))
            when = f"in {len(with_it):,} of {len(later):,} {request.period}s, first {first} and last {last}"
            found = _worse(with_it[-1], response) if alarm == "degraded" else _moved(with_it[-1], response["reference"])
            yield alarm, f"{alarm.capitalize()} {when if len(with_it) > 1 else last}: {found}."


def alarms(request: MonitorRequest, response: JsonObject) -> Iterator[str]:
    """Those sentences, then how the periods were judged."""
    yield from (sentence for _, sentence in raised(request, response))
    later = [period for period in response["periods"] if not period["in_reference"]]
    if any(map(is_judged, later)) and request.prevalence is None:
        yield "Each period is shown at its own share of positives, and judged at the reference's."
    if waiting := sum(not is_judged(period) and _has_rows(period) for period in later):
        yield f"Not judged on labels: {waiting:,} of the {len(later):,} {request.period}s after the reference."


def is_judged(period: JsonObject) -> bool:
    """Whether it was held to the reference on its labels, which takes both classes."""
    return any(change["value"] is not None for change in (period.get("changes") or {}).values())


def _has_rows(period: JsonObject) -> bool:
    return bool(period["data"]["rows"] + period["data"]["unlabelled"])


def _worse(period: JsonObject, response: JsonObject) -> str:
    return ", ".join(
        f"{wording.term(metric)} {wording.cell(change, '+')}"
        for metric, change in period["changes"].items()
        if change["verdict"] == "worse" and metric in response["margins"]
    )


def _moved(period: JsonObject, before: JsonObject) -> str:
    index = f"PSI {wording.cell(period['psi'])}"
    if "flagged_rate" not in period:
        return index
    now, then = (100 * span["flagged_rate"]["value"] for span in (period, before))
    return f"{index}, with {now:.3g}% of rows flagged against {then:.3g}%"


def watched(response: JsonObject) -> list[str]:
    """The paths, within a period, of the metrics that can raise an alarm. There are none without labels."""
    if not response["data"]["rows"]:
        return []
    return [metric if metric in AREAS + LOSSES else f"metrics/{metric}" for metric in response["margins"]]
