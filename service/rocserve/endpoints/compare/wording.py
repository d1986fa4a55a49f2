"""A comparison's differences and verdict in words, for its summary and its picture."""

from typing import get_args

from rocserve.metrics import METRICS
from rocserve.render import wording
from rocserve.render.estimates import differences
from rocserve.render.pointers import Place, follow
from rocserve.render.wording import JsonObject
from rocserve.schemas.responses import Verdict

_TOO_GOOD = 0.99
_AGAINST = {
    "better": "is better than",
    "non_inferior": "is no worse than",
    "inconclusive": "may be worse than",
    "worse": "is worse than",
}


def word(judged: JsonObject) -> str:
    return str(judged["verdict"]).replace("_", "-")


def title(metric: str) -> str:
    return wording.title(metric) + (" (lower is better)" if wording.is_lower_better(metric) else "")


def standing(metric: str, difference: JsonObject) -> tuple[int, float]:
    """Sorts the least favourable difference first."""
    sign = METRICS[metric].sign
    gain = float("inf") if difference["value"] is None else sign * difference["value"]
    return get_args(Verdict).index(difference["verdict"]), gain


def rule(response: JsonObject) -> str:
    """Which metrics decide, and with what margins."""
    margins = response["decided_on"].items()
    terms = (wording.term(metric) + (f" (margin {margin:g})" if margin else "") for metric, margin in margins)
    is_strict = response["verdict"] == "inconclusive" and not any(response["decided_on"].values())
    return (
        f"Decided on: {', '.join(terms)}."
        + " Without a `margin`, only a significantly better model passes." * is_strict
    )


def passes(response: JsonObject, most: int) -> list[str]:
    """A sentence for each of the first comparisons that pass, and that no class or segment vetoes."""
    owners = (follow(response, pointer).owner for pointer in response["blocking"])
    blocked = {(owner.get("model"), owner.get("baseline")) for owner in owners}
    passing = [
        f"{_against(pair, pair['verdict'])}."
        for pair in response["comparisons"]
        if pair["verdict"] in ("better", "non_inferior") and (pair["model"], pair["baseline"]) not in blocked
    ]
    return passing[:most] + [f"{len(passing) - most:,} more comparisons pass."] * (len(passing) > most)


def leaks(name: str, model: JsonObject) -> list[str]:
    """A sentence, if the model ranks too well to be believed."""
    if (model.get("auc") or {}).get("low") is None or model["auc"]["low"] <= _TOO_GOOD:
        return []
    return [f"{name} ranks almost perfectly. Check that the labels did not leak into it."]


def counting_metrics(response: JsonObject) -> list[str]:
    """The metrics that decide the verdict, can veto it on all rows, or have a target."""
    vetoing = (path for path in response["can_veto"] if not path.startswith("classes/"))
    own = {path.rpartition("/")[2]: path for path in differences(response["comparisons"][0])}
    return list(
        dict.fromkeys([*response["decided_on"], *vetoing, *map(own.__getitem__, response.get("targets") or ())])
    )


def class_metrics(response: JsonObject) -> list[str]:
    """The metric by which a class can veto; if none can, those that count on all rows."""
    vetoing = [path.removeprefix("classes/") for path in response["can_veto"] if path.startswith("classes/")]
    return vetoing or counting_metrics(response)


def reasons(response: JsonObject, most: int) -> list[str]:
    """A sentence for each of the first things that keep the verdict from passing."""
    blocking = response["blocking"]
    rest = [f"{len(blocking) - most:,} more are listed in `blocking`."] if len(blocking) > most else []
    return [*(_reason(response, pointer) for pointer in blocking[:most]), *rest]


def _reason(response: JsonObject, pointer: str) -> str:
    place = follow(response, pointer)
    found, metric = place.target, wording.term(place.member)
    where = f" for {', '.join(place.within)}" if place.within else ""
    if place.member == "calibration":
        return f"{_against(place.owner, 'worse')} in calibration: {calibration(found)}."
    if place.member == "metrics":
        return f"No threshold meets the constraints{where}."
    if "targets" in place.member:
        return f"The target of {metric} is {found}{where}."
    difference = wording.cell(found, "+")
    if pointer.startswith("/classes/"):
        margin = f"by more than the class margin of {response['can_veto'][f'classes/{place.member}']:g}"
        return f"{_against(place.owner, 'worse')} in {metric}{where}, {margin}: {difference}."
    if lacking := missing_evidence(response, place):
        models = " against ".join(wording.short_name(place.owner[role], 40) for role in ("model", "baseline"))
        return f"The difference in {metric} of {models} is {difference}. {lacking}{remedy(found)}"
    has_margin = found["verdict"] == "inconclusive" and response["decided_on"].get(place.member)
    claim = _against(place.owner, found["verdict"]) + (" by more than the margin" if has_margin else "")
    return f"{claim} in {metric}{where}: {difference}.{remedy(found)}"


def calibration(veto: JsonObject) -> str:
    """The evidence of a calibration veto, as a clause."""
    return ", and ".join(
        f"its {wording.term(name)} is {wording.in_words(own)} against {wording.number(veto['baseline'][name]['value'])}"
        for name, own in veto["model"].items()
    )


def missing_evidence(response: JsonObject, place: Place) -> str:
    """A sentence on why a blocking difference is inconclusive, unless its interval simply passes the margin."""
    difference, metric = place.target, place.member.rpartition("/")[2]
    if place.member not in response["decided_on"] or difference["verdict"] != "inconclusive":
        return ""
    if difference["low"] is None:
        return "These rows give it no confidence interval."
    worst_loss = difference["high"] if METRICS[metric].better == "lower" else -difference["low"]
    if worst_loss >= response["decided_on"][place.member]:
        return ""
    scarce = _scarce(metric, response["data"])
    return f"The interval is within the margin, but there are too few {scarce} to rule out a rare blind spot."


def _scarce(metric: str, data: JsonObject) -> str:
    """The kind of row whose number limits what is known of a metric."""
    if data["positives"] is None or metric in ("accuracy", "brier", "cost"):
        return "rows"
    is_of_negatives = metric in ("fpr", "specificity", "npv") or (metric == "auc" and data["prevalence"] > 0.5)
    return "negatives" if is_of_negatives else "positives"


def remedy(blocker: object) -> str:
    """A further sentence, if more rows would settle an inconclusive difference."""
    needed = blocker.get("positives_needed") if isinstance(blocker, dict) else None
    return f" It would take about {float(f'{needed:.2g}'):,.0f} positives to tell." if needed else ""


def _against(pair: JsonObject, verdict: str) -> str:
    return f"{wording.short_name(pair['model'], 40)} {_AGAINST[verdict]} {wording.short_name(pair['baseline'], 40)}"
