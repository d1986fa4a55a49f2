"""The models of a request: their names, the arms of an A/B test, and the pairs that are compared."""

from collections.abc import Sequence
from typing import NamedTuple

from rocserve.dataset.naming import Partition, check_lengths, partition
from rocserve.dataset.rows import RowFilter, nulls_of
from rocserve.errors import echo, echo_all, invalid
from rocserve.limits import Limits
from rocserve.schemas.categories import Categories
from rocserve.schemas.cells import first_true
from rocserve.schemas.requests import ModelFields, Request


class Pair(NamedTuple):
    """The positions of a model and of its baseline."""

    model: int
    baseline: int


def pairs_of(names: Sequence[str], baseline: str | None) -> list[Pair]:
    """Each model with the baseline; without one, with every earlier model."""
    if baseline is None:
        return [Pair(model, earlier) for model in range(len(names)) for earlier in range(model)]
    return [Pair(model, names.index(baseline)) for model, name in enumerate(names) if name != baseline]


def arms_of(request: Request, arms: Categories, row_filter: RowFilter, limits: Limits) -> Partition:
    if (null := nulls_of(arms)) is not None:
        raise invalid(("arms", *first_true(null)), "Found null. Name each row's model; `drop_missing` does not apply.")
    return partition(("arms",), arms, row_filter, request.counts, limits, "max_models", str)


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
