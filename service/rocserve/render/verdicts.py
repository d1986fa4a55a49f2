"""A comparison's differences and verdict in words, for its summary and its picture."""

from typing import get_args

from rocserve.planning.gate import LOWER_IS_BETTER
from rocserve.render import wording
from rocserve.render.pointers import follow
from rocserve.render.wording import Result
from rocserve.schemas.responses import Verdict

_TOO_GOOD = 0.99
_AGAINST = {
    "better": "is better than",
    "non_inferior": "is no worse than",
    "inconclusive": "may be worse than",
    "worse": "is worse than",
}


def word(judged: Result) -> str:
    return str(judged["verdict"]).replace("_", "-")


def title(metric: str) -> str:
    return wording.title(metric) + (" (lower is better)" if metric in LOWER_IS_BETTER else "")


def standing(metric: str, difference: Result) -> tuple[int, float]:
    """Sorts the least favourable difference first."""
    sign = -1 if metric in LOWER_IS_BETTER else 1
    gain = float("inf") if difference["value"] is None else sign * difference["value"]
    return get_args(Verdict).index(difference["verdict"]), gain


def rule(answer: Result) -> str:
    """Which metrics decide, and with what margins."""
    margins = answer["decided_on"].items()
    terms = (wording.term(metric) + (f" (margin {margin:g})" if margin else "") for metric, margin in margins)
    is_strict = answer["verdict"] == "inconclusive" and not any(answer["decided_on"].values())
    return f"Decided on: {', '.join(terms)}." + " Without a `margin`, only a surely better model passes." * is_strict


def passes(answer: Result, most: int) -> list[str]:
    """A sentence for each of the first comparisons that pass, and that no segment vetoes."""
    owners = (follow(answer, pointer).owner for pointer in answer["blocking"])
    blocked = {(owner.get("model"), owner.get("baseline")) for owner in owners}
    passing = [
        f"{_against(pair, pair['verdict'])}."
        for pair in answer["comparisons"]
        if pair["verdict"] in ("better", "non_inferior") and (pair["model"], pair["baseline"]) not in blocked
    ]
    return passing[:most] + [f"{len(passing) - most:,} more comparisons pass."] * (len(passing) > most)


def leaks(name: str, model: Result) -> list[str]:
    """A sentence, if the model ranks too well to be believed."""
    if (model.get("auc") or {}).get("low") is None or model["auc"]["low"] <= _TOO_GOOD:
        return []
    return [f"{name} ranks almost perfectly. Check that the labels did not leak into it."]


def counting_metrics(answer: Result) -> list[str]:
    """Those that decide the verdict, and any other that blocks it."""
    blocking = (follow(answer, pointer).member for pointer in answer["blocking"])
    return list(dict.fromkeys([*answer["decided_on"], *blocking]))


def reasons(answer: Result, most: int) -> list[str]:
    """A sentence for each of the first things that keep the verdict from passing."""
    blocking = answer["blocking"]
    rest = [f"{len(blocking) - most:,} more are listed in `blocking`."] if len(blocking) > most else []
    return [*(_reason(answer, pointer) for pointer in blocking[:most]), *rest]


def _reason(answer: Result, pointer: str) -> str:
    place = follow(answer, pointer)
    found, metric = place.target, wording.term(place.member)
    where = f" for {', '.join(place.within)}" if place.within else ""
    if isinstance(found, dict) and "verdict" in found and "baseline" in place.owner:
        difference = wording.cell(found, "+")
        has_margin = found["verdict"] == "inconclusive" and answer["decided_on"].get(place.member)
        claim = _against(place.owner, found["verdict"]) + (" by more than the margin" if has_margin else "")
        return f"{claim} in {metric}{where}: {difference}.{remedy(found)}"
    if place.member in ("threshold", "metrics"):
        return f"No threshold meets the constraints{where}."
    if "targets" in place.member:
        return f"The target of {metric} is {found if isinstance(found, str) else 'not met'}{where}."
    return f"{wording.title(place.member) or 'The result'} does not pass{where}."


def remedy(blocker: object) -> str:
    """A further sentence, if more rows would settle an inconclusive difference."""
    needed = blocker.get("positives_needed") if isinstance(blocker, dict) else None
    return f" It would take about {float(f'{needed:.2g}'):,.0f} positives to tell." if needed else ""


def _against(pair: Result, verdict: str) -> str:
    return f"{wording.short_name(pair['model'], 40)} {_AGAINST[verdict]} {wording.short_name(pair['baseline'], 40)}"
