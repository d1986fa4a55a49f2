"""A response as Prometheus gauges. The text is valid both as OpenMetrics and in the classic exposition format."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import NotRequired, TypedDict, cast, get_args

import numpy as np

from rocserve.render import wording
from rocserve.render.long_table import LongRow, by_scope
from rocserve.render.presenter import Common, Node, common, sections
from rocserve.schemas.responses import AlarmKind, Condition, Outcome, Verdict

_OF_ALARMS = {"label": "class"} | {name: name for name in ("kind", "metric", "feature", "category", "output")}
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\""})
_HELP = {
    "estimate": "The value of a metric.",
    "difference": "The value of a metric for the model minus that for the baseline.",
    **{f"{of}_low": "The lower confidence limit." for of in ("estimate", "difference")},
    **{f"{of}_high": "The upper confidence limit." for of in ("estimate", "difference")},
    **{f"{of}_standard_error": "The standard error." for of in ("estimate", "difference")},
    "verdict": "1 for the verdict of the comparison, and 0 for the others.",
    "target": "1 for the outcome of a target, and 0 for the others.",
    "alarm": "1 while an alarm of this kind stands, and otherwise 0.",
    "alarm_start_timestamp_seconds": "The start of the first period of an alarm that stands.",
    "judged_period_start_timestamp_seconds": "The start of the latest period that was judged on its labels.",
    "latest_period_start_timestamp_seconds": "The start of the latest period.",
    "rows": "The number of rows evaluated.",
    "warnings": "The number of warnings with this code.",
}


# A gauge's name, its labels as written, and its value.
_Sample = tuple[str, str, float | None]


class _Period(TypedDict):
    start: str


class _Alarm(TypedDict):
    since: str
    until: str | None
    conditions: NotRequired[list[Condition]]


class _Monitored(Common):
    periods: list[_Period]
    last_judged: str | None
    alarms: list[_Alarm]


def as_openmetrics(endpoint: str, response: Node, listed: Sequence[LongRow]) -> bytes:
    """The gauges. `section` labels every sample, so that the files of several endpoints can share a directory.

    The text is written here because Prometheus's client library takes several times as long.
    """
    parts, families = {endpoint: common(response), **sections(response)}, defaultdict[str, dict[str, float]](dict)
    for name, labels, value in _samples(endpoint, parts, listed):
        # An undefined value gives no sample. Nor does a repeated one, for which Prometheus rejects the whole.
        if value is not None:
            families[name].setdefault(labels, float(value))
    lines: list[str] = []
    for name, samples in families.items():
        lines += f"# HELP rocserve_{name} {_HELP[name]}", f"# TYPE rocserve_{name} gauge"
        for labels, value in samples.items():
            text = repr(value) if value < 1e6 else np.format_float_scientific(value, trim="-")
            lines.append(f"rocserve_{name}{{{labels}}} {text}")
    return "\n".join([*lines, "# EOF\n"]).encode()


def _pairs(labels: Mapping[str, str]) -> list[str]:
    return [f'{label}="{text.translate(_ESCAPES)}"' for label, text in labels.items()]


def _samples(endpoint: str, parts: dict[str, Common], listed: Sequence[LongRow]) -> Iterator[_Sample]:
    for names, run in by_scope(listed, wording.name):
        part = cast(_Monitored, parts[names.setdefault("section", endpoint)])
        # Dates as labels would start new series every day.
        if (period := run[0].labels.get("period")) not in (None, "reference"):
            if period != (part["last_judged"] or part["periods"][-1]["start"]):
                continue
            names["period"] = "latest"
        family, shared = "difference" if "baseline" in names else "estimate", _pairs(names)
        for metric, estimate, _ in run:
            labels = ",".join(sorted([*shared, f'metric="{metric}"']))
            yield family, labels, estimate["value"]
            yield f"{family}_low", labels, estimate["low"]
            yield f"{family}_high", labels, estimate["high"]
            yield f"{family}_standard_error", labels, estimate["standard_error"]
    for section, whole in parts.items():
        for gauge, about, value in _conclusions(whole):
            yield gauge, ",".join(sorted(_pairs({"section": section, **about}))), value


def _conclusions(part: Common) -> Iterator[tuple[str, dict[str, str], float | None]]:
    for verdict in get_args(Verdict) if "verdict" in part else ():
        yield "verdict", {"verdict": verdict}, verdict == part["verdict"]
    for metric, found in (part.get("targets") or {}).items():
        for outcome in get_args(Outcome):
            yield "target", {"metric": metric, "outcome": outcome}, outcome == found
    if "ongoing" in part:
        watched = cast(_Monitored, part)
        for kind in get_args(AlarmKind):
            yield "alarm", {"kind": kind}, kind in part["ongoing"]
        yield "judged_period_start_timestamp_seconds", {}, _seconds(watched["last_judged"])
        yield "latest_period_start_timestamp_seconds", {}, _seconds(watched["periods"][-1]["start"])
        for alarm in (alarm for alarm in watched["alarms"] if alarm["until"] is None):
            about = {_OF_ALARMS[key]: wording.printable(str(text)) for key, text in alarm.items() if key in _OF_ALARMS}
            if conditions := alarm.get("conditions"):
                about["segment"] = wording.conditions(conditions, 1000)
            yield "alarm_start_timestamp_seconds", about, _seconds(alarm["since"])
    if "data" in part:
        yield "rows", {}, part["data"]["rows"]
    for code, count in Counter(warning["code"] for warning in part.get("warnings", ())).items():
        yield "warnings", {"code": code}, count


def _seconds(time: str | None) -> float | None:
    return datetime.fromisoformat(time).timestamp() if time else None
