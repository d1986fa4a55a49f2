"""A comparison's differences and verdict in order and in words, for its summary, its plot and a report's findings."""

from collections.abc import Callable
from math import inf
from typing import cast, get_args

from rocserve.endpoints.compare.schema import CalibrationVeto, CompareResponse, Comparison
from rocserve.endpoints.threshold.predictions import for_task
from rocserve.metrics import METRICS
from rocserve.render import wording
from rocserve.render.presenter import Entry, Node, Scope, entries, estimates, follow, is_estimate
from rocserve.render.wording import Interval
from rocserve.schemas.requests import Task
from rocserve.schemas.responses import Data, Difference, Verdict

Name = Callable[[str | None], str]
Spell = Callable[[Interval, str], str]

_TOO_GOOD = 0.99
_AGAINST = {
    "better": "is better than",
    "non_inferior": "is no worse than",
    "inconclusive": "may be worse than",
    "worse": "is worse than",
}


def judged(response: CompareResponse) -> list[list[Entry[Difference]]]:
    """The entries that have a verdict: those of all rows, those of the classes, and those of the segments."""
    listed = [cast("Entry[Difference]", entry) for entry in entries(response) if "verdict" in entry.estimate]
    kinds = (False, False), (True, False), (False, True)
    return [[one for one in listed if (bool(one.scope.of_class), bool(one.scope.segment)) == kind] for kind in kinds]


def difference_at(response: CompareResponse, pointer: str) -> Entry[Difference] | None:
    scope, path, target = follow(response, pointer)
    return Entry(path, cast(Difference, target), scope) if is_estimate(target) and "verdict" in target else None


def standing(entry: Entry[Difference]) -> tuple[int, float]:
    """The sort key that puts the least favourable difference first: by verdict, then by the size of the loss."""
    value = entry.estimate["value"]
    gain = inf if value is None else -value if wording.is_lower_better(entry.path) else value
    return get_args(Verdict).index(entry.estimate["verdict"]), gain


def word(outcome: CompareResponse | Difference) -> str:
    return outcome["verdict"].replace("_", "-")


def title(metric: str, task: Task) -> str:
    return wording.title(for_task(metric, task)) + (" (lower is better)" if wording.is_lower_better(metric) else "")


def _term(response: CompareResponse, metric: str) -> str:
    return wording.term(for_task(metric, response["task"]))


def changes(pair: Comparison, name: Name = wording.short_name) -> str:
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
    advice = " Without a `margin`, only a significantly better model passes." if is_strict else ""
    return f"Decided on: {', '.join(terms)}.{advice}"


def passes(response: CompareResponse, most: int) -> list[str]:
    """A sentence for each of the first comparisons that pass, and that no class or segment vetoes."""
    scopes = (follow(response, pointer)[0] for pointer in response["blocking"])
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
    targets = (own[metric] for metric in response.get("targets") or ())
    return list(dict.fromkeys([*response["decided_on"], *vetoing, *targets]))


def class_metrics(response: CompareResponse) -> list[str]:
    """The metric by which a class can veto; if none can, those that count on all rows."""
    vetoing = [path.removeprefix("classes/") for path in response["can_veto"] if path.startswith("classes/")]
    return vetoing or counting_metrics(response)


def reasons(response: CompareResponse, most: int) -> list[str]:
    """A sentence for each of the first things that keep the verdict from passing."""
    blocking = response["blocking"]
    rest = [f"{len(blocking) - most:,} more are listed in `blocking`."] if len(blocking) > most else []
    return [*(reason(response, pointer) for pointer in blocking[:most]), *rest]


def reason(
    response: CompareResponse, pointer: str, name: Name = wording.short_name, spell: Spell = wording.cell
) -> str:
    """A sentence on one of the pointers in `blocking`. `name` writes a model's name, and `spell` a difference."""
    scope, path, target = follow(response, pointer)
    metric, where = _term(response, path), f" for {', '.join(scope.names)}" if scope.names else ""
    if path == "calibration":
        return f"{_against(scope, 'worse', name)} in calibration: {_calibration(cast(CalibrationVeto, target))}."
    if path == "metrics":
        return f"No threshold meets the constraints{where}."
    if not (entry := difference_at(response, pointer)):
        return f"The target of {metric} is {target}{where}."
    found, difference = entry.estimate, spell(entry.estimate, "+")
    more = remedy(found, response["task"])
    if pointer.startswith("/classes/"):
        margin = f"by more than the class margin of {response['can_veto'][f'classes/{path}']:g}"
        return f"{_against(scope, 'worse', name)} in {metric}{where}, {margin}: {difference}."
    if lacking := missing_evidence(response, entry):
        models = f"{name(scope.model)} against {name(scope.baseline)}"
        return f"The difference in {metric} of {models} is {difference}.{lacking}{more}"
    has_margin = found["verdict"] == "inconclusive" and response["decided_on"].get(path)
    claim = _against(scope, found["verdict"], name) + (" by more than the margin" if has_margin else "")
    return f"{claim} in {metric}{where}: {difference}.{more}"


def _calibration(veto: CalibrationVeto) -> str:
    """The evidence of a calibration veto, as a clause."""
    baseline = estimates(veto["baseline"])
    return ", and ".join(
        f"its {wording.term(name)} is {wording.in_words(own)} against {wording.number(baseline[name]['value'])}"
        for name, own in estimates(veto["model"]).items()
    )


def missing_evidence(response: CompareResponse, entry: Entry[Difference]) -> str:
    """A further sentence on why a difference is inconclusive, unless its interval simply crosses the margin."""
    low, high, metric = entry.estimate["low"], entry.estimate["high"], entry.path.rpartition("/")[2]
    if entry.path not in response["decided_on"] or entry.estimate["verdict"] != "inconclusive":
        return ""
    if low is None or high is None:
        return " These rows give it no confidence interval."
    if (high if METRICS[metric].better == "lower" else -low) >= response["decided_on"][entry.path]:
        return ""
    scarce = _scarce(metric, response["data"])
    return f" The interval is within the margin, but there are too few {scarce} to rule out a rare blind spot."


def _scarce(metric: str, data: Data) -> str:
    """The kind of row whose number limits what is known of a metric."""
    if data["positives"] is None or metric in ("accuracy", "brier", "cost"):
        return "rows"
    is_of_negatives = metric in ("fpr", "specificity", "npv") or (metric == "auc" and (data["prevalence"] or 0) > 0.5)
    return "negatives" if is_of_negatives else "positives"


def remedy(difference: Difference, task: Task) -> str:
    """A further sentence, if more rows would settle an inconclusive difference."""
    needed = difference.get("positives_needed")
    unit = "rows" if task == "multiclass" else "positives"
    return f" It would take about {float(f'{needed:.2g}'):,.0f} {unit} to tell." if needed else ""


def _against(pair: Scope, verdict: Verdict, name: Name = wording.short_name) -> str:
    return f"{name(pair.model)} {_AGAINST[verdict]} {name(pair.baseline)}"
