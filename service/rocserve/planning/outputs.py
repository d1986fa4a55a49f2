"""Each model's output on the kept rows, with its direction and how its threshold is found."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from rocserve.core import intervals
from rocserve.core.arrays import Floats
from rocserve.core.choice import Constraint, Goal
from rocserve.core.metrics import Metric
from rocserve.planning.columns import Source
from rocserve.planning.conflicts import CHOOSING, RATE_CONSTRAINTS, Asked
from rocserve.planning.truth import Truth
from rocserve.planning.usable import Usable
from rocserve.refusal import Path, invalid
from rocserve.schemas.requests import CalibrationRequest

DEFAULT_THRESHOLD = 0.5


@dataclass(frozen=True, eq=False)
class Output:
    """The arms of an A/B test share one column; each has only some of its rows."""

    name: str
    scores: Floats | None
    predicted: NDArray[Any] | None
    higher_is_positive: bool
    thresholds: list[float] | None
    """One for each class, if they are neither chosen nor beside the point."""


def outputs_of(asked: Asked, truth: Truth, usable: Usable, arms: list[str] | None) -> list[Output]:
    models = (
        [(source.name, source) for source in asked.sources] if arms is None else [(a, asked.sources[0]) for a in arms]
    )
    _check_one_each(asked, "directions", len(models), "model")
    _check_one_each(asked, "thresholds", *((len(models), "model") if asked.compares else (len(truth.classes), "class")))
    kept = {source: usable.of(source.scores) for source in asked.sources if source.scores is not None}
    if isinstance(asked.request, CalibrationRequest):
        _check_probabilities(asked.sources[0], kept[asked.sources[0]], usable)

    outputs = []
    for index, (name, source) in enumerate(models):
        scores = kept.get(source)
        higher = (asked["directions"][index] if asked.has("directions") else asked["direction"]) != "lower"
        if scores is None and not higher and asked.has("directions"):
            raise invalid(
                ("directions", index), "This model has `predictions`, which have no direction. Send `higher`."
            )
        thresholds = _thresholds(asked, index, scores, higher, len(truth.classes))
        outputs.append(Output(name, scores, truth.predicted.get(source), higher, thresholds))
    return outputs


def _check_one_each(asked: Asked, field: str, wanted: int, what: str) -> None:
    if asked.has(field) and len(asked[field]) != wanted:
        raise invalid((field,), f"This has {len(asked[field])} entries. Send {wanted}: one for each {what}, in order.")


def _check_probabilities(source: Source, scores: Floats, usable: Usable) -> None:
    if not _are_probabilities(scores):
        place = usable.first((scores < 0) | (scores > 1))
        found = source.column[place]  # type: ignore[index]
        message = f"Calibration is of probabilities, and {found} is not within 0 and 1. Turn the scores into those."
        raise invalid((*source.path, *place), message)


def _are_probabilities(scores: Floats) -> bool:
    return bool(scores.min() >= 0 and scores.max() <= 1)


def _thresholds(asked: Asked, model: int, scores: Floats | None, higher: bool, classes: int) -> list[float] | None:
    path: Path = ("threshold",)
    given = asked["threshold"]
    if asked.has("thresholds"):
        if not asked.compares:
            return asked["thresholds"]  # type: ignore[no-any-return]
        path, given = ("thresholds", model), asked["thresholds"][model]
        if scores is None and given is not None:
            raise invalid(path, "This model has `predictions`, which take no threshold. Send null in its place.")
    if scores is None or not asked.decisions or asked.kind == "multiclass" or asked.has(*CHOOSING):
        return None
    if given is not None:
        return [given] * classes
    remedy = "Send a number, or choose one with `optimize` or a constraint such as `min_recall`."
    if path[0] in asked.request.model_fields_set:
        raise invalid(path, f"The threshold is null. {remedy}")
    if not higher or not _are_probabilities(scores):
        raise invalid(
            path, f"`threshold` defaults to 0.5 only for scores from 0 to 1 where higher is positive. {remedy}"
        )
    return [DEFAULT_THRESHOLD] * classes


def goal_of(asked: Asked, metrics: dict[str, Metric]) -> Goal | None:
    if not asked.has(*CHOOSING):
        return None
    objective = asked["optimize"] or ("precision" if asked.has("min_recall") else "recall")
    constraints = tuple(
        Constraint(metrics[name[len("min_") :]], asked[name], at_least=name.startswith("min_"))
        for name in RATE_CONSTRAINTS
        if asked.has(name)
    )
    reach = intervals.quantile(asked.request.confidence) if asked["assured"] else None
    return Goal(metrics[objective], objective != "cost", constraints, asked["max_flagged"], reach)
