"""A response as Prometheus gauges. The text is valid both as OpenMetrics and in the classic exposition format."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import get_args

from prometheus_client import Metric
from prometheus_client.openmetrics.exposition import generate_latest
from prometheus_client.registry import Collector

from rocserve.render import wording
from rocserve.render.long_table import NUMBERS, LongRow, spellings
from rocserve.render.presenter import Common, Node, common, sections
from rocserve.schemas.responses import Outcome, Verdict

_ALARMS = ("degraded", "drifted", "missing")
_OF_ALARMS = {"label": "class"} | {name: name for name in ("kind", "metric", "feature", "category", "output")}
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


class _Gauges(Collector):
    def __init__(self) -> None:
        self._families: dict[str, dict[tuple[tuple[str, str], ...], float]] = {}

    def add(self, name: str, value: float | None, labels: dict[str, str]) -> None:
        """An undefined value gives no sample. Nor does a repeated one, for which Prometheus rejects the whole."""
        if value is not None:
            self._families.setdefault(name, {}).setdefault(tuple(labels.items()), value)

    def collect(self) -> Iterator[Metric]:
        for name, samples in self._families.items():
            family = Metric(f"rocserve_{name}", _HELP[name], "gauge")
            for labels, value in samples.items():
                family.add_sample(family.name, dict(labels), value)
            yield family


def as_openmetrics(endpoint: str, response: Node, listed: Sequence[LongRow]) -> bytes:
    """`section` labels every sample, so that the files of several endpoints can share a directory."""
    gauges, name = _Gauges(), spellings(listed, wording.name)
    parts = {endpoint: common(response), **sections(response)}
    # Dates as labels would start new series every day.
    current = {section: _current_period(part) for section, part in parts.items()}
    for row in listed:
        section = row.section or endpoint
        if row.period not in (None, "reference", current[section]):
            continue
        scope = {"model": row.model, "baseline": row.baseline, "segment_by": row.segment_by, "class": row.class_}
        labels = {label: name[text] for label, text in scope.items() if text is not None}
        labels |= {"section": section, "metric": row.metric}
        if row.segment_by is not None:
            labels["segment"] = name[row.segment]
        if row.period:
            labels["period"] = "reference" if row.period == "reference" else "latest"
        family = "estimate" if row.baseline is None else "difference"
        for number, value in zip(NUMBERS, (row.value, row.low, row.high, row.standard_error), strict=True):
            gauges.add(f"{family}_{number}".removesuffix("_value"), value, labels)
    for section, part in parts.items():
        _add_conclusions(gauges, part, {"section": section})
    text: bytes = generate_latest(gauges)  # type: ignore[no-untyped-call]
    return text


def _current_period(part: Common) -> str | None:
    """The latest period that was judged on labels or, if none was, the latest."""
    return part.get("last_judged") or (part["periods"][-1]["start"] if part.get("periods") else None)


def _add_conclusions(gauges: _Gauges, part: Common, labels: dict[str, str]) -> None:
    for verdict in get_args(Verdict) if "verdict" in part else ():
        gauges.add("verdict", verdict == part["verdict"], {**labels, "verdict": verdict})
    for metric, found in (part.get("targets") or {}).items():
        for outcome in get_args(Outcome):
            gauges.add("target", outcome == found, {**labels, "metric": metric, "outcome": outcome})
    if "ongoing" in part:
        for kind in _ALARMS:
            gauges.add("alarm", kind in part["ongoing"], {**labels, "kind": kind})
        gauges.add("judged_period_start_timestamp_seconds", _seconds(part.get("last_judged")), labels)
        gauges.add("latest_period_start_timestamp_seconds", _seconds(part["periods"][-1]["start"]), labels)
    for alarm in part.get("alarms", ()):
        if alarm["until"] is None:
            about = {
                _OF_ALARMS[member]: wording.printable(str(text))
                for member, text in alarm.items()
                if member in _OF_ALARMS
            }
            if conditions := alarm.get("conditions"):
                about["segment"] = wording.conditions(conditions, 1000)
            gauges.add("alarm_start_timestamp_seconds", _seconds(alarm["since"]), labels | about)
    if "data" in part:
        gauges.add("rows", part["data"]["rows"], labels)
    for code, count in Counter(warning["code"] for warning in part.get("warnings", ())).items():
        gauges.add("warnings", count, {**labels, "code": code})


def _seconds(time: str | None) -> float | None:
    return datetime.fromisoformat(time).timestamp() if time else None
