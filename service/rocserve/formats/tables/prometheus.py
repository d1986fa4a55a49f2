"""Reads the result of a Prometheus query as records."""

from typing import Any

from rocserve.errors import invalid
from rocserve.formats.tables.records import Record


def is_query_result(root: Any) -> bool:
    return isinstance(root, dict) and isinstance(data := root.get("data"), dict) and "resultType" in data


def samples(root: dict[str, Any]) -> list[Record]:
    """A record for each sample of an instant or a range vector: its series' labels, its `time` and its `value`."""
    try:
        rows = [
            {**series["metric"], "time": time, "value": value}
            for series in root["data"]["result"]
            for time, value in (series["values"] if "values" in series else [series["value"]])
        ]
    except (LookupError, TypeError, ValueError):
        raise invalid((), "This Prometheus result is not a vector of numbers. Query a counter or a gauge.") from None
    if not rows:
        raise invalid((), "The Prometheus query matched no series. Check the metric's name and its labels.")
    return rows
