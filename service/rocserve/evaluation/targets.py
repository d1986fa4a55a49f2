"""Tests of metrics against absolute targets, by their confidence intervals."""

from collections.abc import Sequence
from functools import reduce
from typing import get_args

import numpy as np

from rocserve.core.arrays import Ints
from rocserve.evaluation.compared import statistic_at
from rocserve.evaluation.views import View
from rocserve.metrics import METRICS
from rocserve.planning.targets import path_of
from rocserve.schemas.responses import Outcome

# In ascending order. An array of outcomes holds indices into this tuple.
OUTCOMES: tuple[str, ...] = get_args(Outcome)
MISSED, UNDECIDED, MET = range(3)

# By metric, the outcome in each slice.
Outcomes = dict[str, list[str]]


def outcomes(view: View) -> dict[str, Ints]:
    """Each target's outcome in each slice, Bonferroni-adjusted across segments. Call it through `View.once`."""
    plan, found = view.plan, dict[str, Ints]()
    alpha = plan.alpha / view.joint_slices
    for metric, target in plan.targets.items():
        estimate = view.once(statistic_at, path_of(metric, plan.groups is not None)).estimate(alpha)
        if METRICS[metric].better == "lower":
            is_met, is_missed = estimate.high <= target, estimate.low > target
        else:
            is_met, is_missed = estimate.low >= target, estimate.high < target
        found[metric] = UNDECIDED + is_met.astype(np.intp) - is_missed
    return found


def bound_models(views: Sequence[View]) -> Sequence[View]:
    """The models that must meet the targets: all but the baseline."""
    baseline = views[0].plan.options.baseline or views[0].output.name
    return [view for view in views if len(views) == 1 or view.output.name != baseline]


def lowest_outcomes(views: Sequence[View]) -> Outcomes | None:
    """Each target's lowest outcome over some models; None if there are no targets."""
    if not views[0].plan.targets:
        return None
    found = [view.once(outcomes) for view in views]
    lowest = {metric: reduce(np.minimum, (each[metric] for each in found)) for metric in found[0]}
    return {metric: [OUTCOMES[outcome] for outcome in each.tolist()] for metric, each in lowest.items()}


def with_segments(overall: Outcomes, segments: Sequence[Outcomes]) -> Outcomes:
    """The overall outcomes, with `missed` for a target that any segment misses significantly."""
    missed = OUTCOMES[MISSED]
    return {
        metric: [missed] if any(missed in each[metric] for each in segments) else own for metric, own in overall.items()
    }
