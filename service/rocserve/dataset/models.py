"""The models of a request: their names, directions and thresholds, and the pairs that are compared."""

from collections.abc import Sequence, Sized
from typing import NamedTuple

from rocserve.dataset.naming import Partition, check_lengths, partition
from rocserve.dataset.rows import RowFilter, nulls_of
from rocserve.errors import Path, echo, echo_all, invalid
from rocserve.limits import Limits
from rocserve.schemas.categories import Categories
from rocserve.schemas.cells import first_true
from rocserve.schemas.requests import (
    DEFAULT_THRESHOLD,
    DecisionFields,
    DirectionFields,
    ModelFields,
    Request,
    fields_of,
)


class Pair(NamedTuple):
    """The positions of a model and of its baseline."""

    model: int
    baseline: int


def pairs_of(names: Sequence[str], baseline: str | None) -> list[Pair]:
    """Each model with the baseline; without one, with every earlier model."""
    if baseline is None:
        return [Pair(model, earlier) for model in range(len(names)) for earlier in range(model)]
    return [Pair(model, names.index(baseline)) for model, name in enumerate(names) if name != baseline]


class DecisionRule(NamedTuple):
    """How the request says that a model's scores become predictions. Planning checks it against the scores."""

    higher_is_positive: bool
    threshold: float | None
    """As given, or else the default if higher is positive. None if it is tuned, or if the endpoint takes none."""
    is_given: bool
    path: Path
    """The place of the threshold in the request."""


def rules_of(request: Request, models: int) -> list[DecisionRule]:
    """Each model's rule: from its entries in `directions` and `thresholds`, or else `direction` and `threshold`."""
    decision, decides = fields_of(request, DecisionFields), isinstance(request, DecisionFields)
    directions = vars(request).get("directions")
    # Only an endpoint with `directions` has a threshold for each model. Elsewhere they are of classes, or of a curve.
    thresholds = vars(request).get("thresholds") if "directions" in vars(request) else None
    check_one_each("directions", directions, models, "model")
    check_one_each("thresholds", thresholds, models, "model")
    rules = []
    for model, direction in enumerate(directions or [fields_of(request, DirectionFields).direction] * models):
        given, path = (thresholds[model], ("thresholds", model)) if thresholds else (decision.threshold, ("threshold",))
        is_default = given is None and decides and direction == "higher" and not decision.chooses_threshold
        rules.append(
            DecisionRule(direction == "higher", DEFAULT_THRESHOLD if is_default else given, given is not None, path)
        )
    return rules


def check_one_each(field: str, entries: Sized | None, wanted: int, what: str) -> None:
    if entries is not None and len(entries) != wanted:
        raise invalid((field,), f"This has {len(entries)} entries. Send {wanted}: one for each {what}, in order.")


def arms_of(arms: Categories, row_filter: RowFilter, limits: Limits) -> Partition:
    if (null := nulls_of(arms)) is not None:
        raise invalid(("arms", *first_true(null)), "Found null. Name each row's model; `drop_missing` does not apply.")
    return partition(("arms",), arms, row_filter, limits, "max_models", str)


def check_count(models: int, field: str, limits: Limits) -> None:
    if models > limits.max_models:
        raise limits.exceeded("max_models", (field,), f"There are {models:,} models", "Compare fewer at a time.")


def check_names(request: ModelFields, names: list[str], limits: Limits) -> None:
    """Rejects models that are too few, or among which the baseline is missing."""
    check_lengths(("models",), names, limits)
    if len(names) < 2:
        raise invalid(("arms",), f"Every row is of {echo(names[0])}. Send the rows of at least two arms.")
    if request.baseline is None and request.models is None:
        raise invalid(("baseline",), f"With `arms`, say which is the `baseline`: one of {echo_all(names)}.")
    if request.baseline is not None and request.baseline not in names:
        raise invalid(("baseline",), f"No model is named {echo(request.baseline)}. Send one of {echo_all(names)}.")
