"""What a threshold is tuned for: an objective, constraints, and the cost of misclassifying each row."""

import numpy as np

from rocserve.core.arrays import Floats
from rocserve.core.inference import intervals
from rocserve.core.metrics.count_formulas import CountFormula
from rocserve.core.thresholds.choice import Constraint, Goal
from rocserve.errors import invalid
from rocserve.metrics import METRICS
from rocserve.planning.options import Options
from rocserve.schemas.requests import LARGEST_COST


def goal_of(options: Options, metrics: dict[str, CountFormula]) -> Goal | None:
    """The objective and the constraints of threshold tuning; None if no threshold is tuned."""
    if not options.chooses_threshold:
        return None
    decision = options.decision
    bounds = [
        ("precision", decision.min_precision, True),
        ("recall", decision.min_recall, True),
        ("fpr", decision.max_fpr, False),
        ("flagged_rate", decision.max_flagged_rate, False),
    ]
    constraints = tuple(
        Constraint(metrics[name], bound, at_least) for name, bound, at_least in bounds if bound is not None
    )
    critical_value = intervals.critical_value(1 - options.request.confidence) if decision.assured else None
    is_maximized = METRICS[options.objective].better == "higher"
    return Goal(metrics[options.objective], is_maximized, constraints, decision.max_flagged, critical_value)


def costs_of(options: Options) -> Floats | None:
    """Each kept row's cost, from its class's column or constant. None if both classes have a constant."""
    decision, truth, row_filter = options.decision, options.data.truth, options.data.row_filter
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
