"""Validation of example-dependent misclassification costs."""

import numpy as np

from rocserve.core.arrays import Floats
from rocserve.dataset.rows import RowFilter
from rocserve.dataset.truth import Truth
from rocserve.errors import invalid
from rocserve.planning.conflicts import conflict
from rocserve.schemas.requests import LARGEST_COST, DecisionFields


def costs_of(decision: DecisionFields, truth: Truth, row_filter: RowFilter) -> Floats | None:
    """Each kept row's cost, from its class's column or constant. None if both classes have a constant."""
    if decision.costs_fn is None and decision.costs_fp is None:
        return None
    of_positives = decision.cost_fn if decision.costs_fn is None else row_filter.of(decision.costs_fn)
    of_negatives = decision.cost_fp if decision.costs_fp is None else row_filter.of(decision.costs_fp)
    costs = np.where(truth.actual, of_positives, of_negatives)
    # NaN fails both comparisons.
    if not (costs.min() >= 0 and costs.max() <= LARGEST_COST):
        is_invalid = ~((costs >= 0) & (costs <= LARGEST_COST))
        cost, is_positive = costs[is_invalid][0], truth.actual[is_invalid][0]
        field, error = ("costs_fn", "missing this positive") if is_positive else ("costs_fp", "flagging this negative")
        message = f"Found {'null' if np.isnan(cost) else f'{cost:g}'}. Send what {error} row costs, from 0 to 1e15."
        raise invalid((field, *row_filter.first(is_invalid)), message)
    return costs


conflict(
    DecisionFields,
    "cost_fp",
    lambda r, _: r.costs_fp is not None,
    "is overridden by `costs_fp`",
    "leave out that column",
)
conflict(
    DecisionFields,
    "cost_fn",
    lambda r, _: r.costs_fn is not None,
    "is overridden by `costs_fn`",
    "leave out that column",
)
