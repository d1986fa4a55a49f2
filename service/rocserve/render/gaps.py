"""Which of an answer's gaps a summary or a picture shows, and what it says of them."""

from rocserve.render import wording
from rocserve.render.wording import JsonObject


def by_metric(response: JsonObject) -> dict[str, list[tuple[JsonObject, JsonObject]]]:
    """Each metric's segments that have a gap, with that gap."""
    found: dict[str, list[tuple[JsonObject, JsonObject]]] = {}
    for segment in response.get("segments", ()):
        for metric, gap in segment.get("gaps", {}).items():
            if gap["value"] is not None:
                found.setdefault(metric, []).append((segment, gap))
    return found


def differs(gap: JsonObject) -> bool:
    return gap["low"] is not None and not gap["low"] <= 0 <= gap["high"]


def clearest(gaps: list[tuple[JsonObject, JsonObject]], most: int) -> list[tuple[JsonObject, JsonObject]]:
    """As many as fit, in their own order."""
    p_values = [1.0 if gap["p_value"] is None else gap["p_value"] for _, gap in gaps]
    return [gaps[at] for at in sorted(sorted(range(len(gaps)), key=p_values.__getitem__)[:most])]


def ratio(gap: JsonObject) -> str:
    """With its interval, which may be open above."""
    value, low, high = (gap["ratio"][member] for member in ("value", "low", "high"))
    if value is None or low is None:
        return wording.number(value)
    value, low, high = ("inf" if each is None else wording.fixed(each, 2) for each in (value, low, high))
    return f"{value} [{low}, {high}]"


def references(response: JsonObject) -> str:
    """A sentence on what the gaps are taken from."""
    named = [wording.segment(segment) for segment in response["segments"] if "gaps" not in segment]
    columns = {segment["by"] for segment in response["segments"]}
    parts = [
        *named[:4],
        *["the other references"] * (len(named) > 4),
        *["the rest of the rows"] * (len(named) < len(columns)),
    ]
    return f"Gaps are from {'; '.join(parts)}. A metric's intervals hold jointly over all its gaps."
