"""A comparison's differences and verdict in words, for its summary and its plot."""

from collections.abc import Callable
from typing import cast

from rocserve.endpoints.compare.schema import CalibrationVeto, CompareResponse, Comparison
from rocserve.endpoints.threshold.predictions import for_task
from rocserve.metrics import METRICS
from rocserve.render import wording
from rocserve.render.presenter import Entry, Node, Scope, estimates, follow
from rocserve.schemas.requests import Task
from rocserve.schemas.responses import Data, Difference, Verdict

_TOO_GOOD = 0.99
_AGAINST = {
    "better": "is better than",
    "non_inferior": "is no worse than",
    "inconclusive": "may be worse than",
    "worse": "is worse than",
}


def word(judged: CompareResponse | Difference) -> str:
    return judged["verdict"].replace("_", "-")


def title(metric: str, task: Task) -> str:
    return wording.title(for_task(metric, task)) + (" (lower is better)" if wording.is_lower_better(metric) else "")


def _term(response: CompareResponse, metric: str) -> str:
    return wording.term(for_task(metric, response["task"]))


def changes(pair: Comparison, name: Callable[[str], str]) -> str:
    """A sentence on the rows that only one of two models gets right; empty if they are not paired predictions."""
    if "fixed" not in pair or pair["fixed"]["value"] is None:
        return ""
    fixed, broken = wording.rate_in_words(pair["fixed"]), wording.rate_in_words(pair["broken"])
    return f"Against {name(pair['baseline'])}, {name(pair['model'])} fixes {fixed} of the rows and breaks {broken}."


def rule(response: CompareResponse) -> str:
    """A sentence that names the deciding metrics and their margins."""
    margins = response["decided_on"].items()
    terms = (_term(response, metric) + (f" (margin {margin:g})" if margin else "") for metric, margin in margins)
    is_strict = response["verdict"] == "inconclusive" and not any(response["decided_on"].values())
    return (
        f"Decided on: {', '.join(terms)}."
        + " Without a `margin`, only a significantly better model passes." * is_strict
    )


def passes(response: CompareResponse, most: int) -> list[str]:
    """A sentence for each of the first comparisons that pass, and that no class or segment vetoes."""
    scopes = (follow(response, pointer).scope for pointer in response["blocking"])
    blocked = {(scope.model, scope.baseline) for scope in scopes}
    passing = [
        f"{_against(Scope().entering(pair), pair['verdict'])}."
        for pair in response["comparisons"]
        if pair["verdict"] in ("better", "non_inferior") and (pair["model"], pair["baseline"]) not in blocked
    ]
    return passing[:most] + [f"{len(passing) - most:,} more comparisons pass."] * (len(passing) > most)


def leaks(name: str, model: Node) -> list[str]:
    """A sentence, if the model ranks too well to be believed."""
    if not (auc := estimates(model).get("auc")) or (auc["low"] or 0) <= _TOO_GOOD:
        return []
    return [f"{name} ranks almost perfectly. Check that the labels did not leak into it."]


def counting_metrics(response: CompareResponse) -> list[str]:
    """The metrics that decide the verdict, can veto it on all rows, or have a target."""
    vetoing = (path for path in response["can_veto"] if not path.startswith("classes/"))
    own = {path.rpartition("/")[2]: path for path in estimates(response["comparisons"][0])}
    return list(
        dict.fromkeys([*response["decided_on"], *vetoing, *map(own.__getitem__, response.get("targets") or ())])
    )


def class_metrics(response: CompareResponse) -> list[str]:
    """The metric by which a class can veto; if none can, those that count on all rows."""
    vetoing = [path.removeprefix("classes/") for path in response["can_veto"] if path.startswith("classes/")]
    return vetoing or counting_metrics(response)


def reasons(response: CompareResponse, most: int) -> list[str]:
    """A sentence for each of the first things that keep the verdict from passing."""
    blocking = response["blocking"]
    rest = [f"{len(blocking) - most:,} more are listed in `blocking`."] if len(blocking) > most else []
    return [*(_reason(response, pointer) for pointer in blocking[:most]), *rest]


def _reason(response: CompareResponse, pointer: str) -> str:
    scope, path, target = place = follow(response, pointer)
    metric, where = _term(response, path), f" for {', '.join(scope.names)}" if scope.names else ""
    if path == "calibration":
        return f"{_against(scope, 'worse')} in calibration: {calibration(cast(CalibrationVeto, target))}."
    if path == "metrics":
        return f"No threshold meets the constraints{where}."
    if not (entry := place.difference):
        return f"The target of {metric} is {target}{where}."
    found, difference = entry.estimate, wording.cell(entry.estimate, "+")
    more = remedy(found, response["task"])
    if pointer.startswith("/classes/"):
        margin = f"by more than the class margin of {response['can_veto'][f'classes/{path}']:g}"
        return f"{_against(scope, 'worse')} in {metric}{where}, {margin}: {difference}."
    if lacking := missing_evidence(response, entry):
        models = " against ".join(wording.short_name(name, 40) for name in (scope.model, scope.baseline))
        return f"The difference in {metric} of {models} is {difference}. {lacking}{more}"
    has_margin = found["verdict"] == "inconclusive" and response["decided_on"].get(path)
    claim = _against(scope, found["verdict"]) + (" by more than the margin" if has_margin else "")
    return f"{claim} in {metric}{where}: {difference}.{more}"


def calibration(veto: CalibrationVeto) -> str:
    """The evidence of a calibration veto, as a clause."""
    baseline = estimates(veto["baseline"])
    return ", and ".join(
        f"its {wording.term(name)} is {wording.in_words(own)} against {wording.number(baseline[name]['value'])}"
        for name, own in estimates(veto["model"]).items()
    )


def missing_evidence(response: CompareResponse, entry: Entry[Difference]) -> str:
    """A sentence on why a blocking difference is inconclusive, unless its interval simply passes the margin."""
    low, high, metric = entry.estimate["low"], entry.estimate["high"], entry.path.rpartition("/")[2]
    if entry.path not in response["decided_on"] or entry.estimate["verdict"] != "inconclusive":
        return ""
    if low is None or high is None:
        return "These rows give it no confidence interval."
    if (high if METRICS[metric].better == "lower" else -low) >= response["decided_on"][entry.path]:
        return ""
    scarce = _scarce(metric, response["data"])
    return f"The interval is within the margin, but there are too few {scarce} to rule out a rare blind spot."


def _scarce(metric: str, data: Data) -> str:
    """The kind of row whose number limits what is known of a metric."""
    if data["positives"] is None or metric in ("accuracy", "brier", "cost"):
        return "rows"
    is_of_negatives = metric in ("fpr", "specificity", "npv") or (metric == "auc" and (data["prevalence"] or 0) > 0.5)
    return "negatives" if is_of_negatives else "positives"


def remedy(difference: Difference, task: Task = "binary") -> str:
    """A further sentence, if more rows would settle an inconclusive difference."""
    needed = difference.get("positives_needed")
    unit = "rows" if task == "multiclass" else "positives"
    return f" It would take about {float(f'{needed:.2g}'):,.0f} {unit} to tell." if needed else ""


def _against(pair: Scope, verdict: Verdict) -> str:
    return f"{wording.short_name(pair.model, 40)} {_AGAINST[verdict]} {wording.short_name(pair.baseline, 40)}"
