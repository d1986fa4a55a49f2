"""The metrics over the whole range of thresholds, which the plot shows but the response does not contain."""

from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import Floats
from rocserve.core.metrics import curves
from rocserve.core.thresholds.row_costs import RankedCosts
from rocserve.endpoints.roc.evaluate import kolmogorov_smirnov
from rocserve.endpoints.threshold.evaluate import sweep
from rocserve.evaluation.decisions import row_costs
from rocserve.evaluation.results import NamedArrays
from rocserve.evaluation.rows import Rows
from rocserve.evaluation.views import BinaryView, views_of
from rocserve.planning.plan import Plan

_PROFILE_POINTS = 300


class Profile(NamedTuple):
    """The plot's extra data: a sweep over the range of the scores, and the Kolmogorov-Smirnov statistic."""

    sweep: NamedArrays
    ks: dict[str, float]


@np.errstate(all="ignore")
def profile(plan: Plan) -> Profile | None:
    """The profile; None unless the problem is binary, with scores and both classes."""
    (view,) = views_of(Rows.of_plan(plan))
    if not isinstance(view, BinaryView) or not view.has_curves[0]:
        return None
    thresholds = curves.points(view.problem, 0, curves.PR, _PROFILE_POINTS).thresholds
    ks = kolmogorov_smirnov(view)
    gap = {"value": ks.value.item(), "threshold": ks.threshold.item()}
    return Profile(sweep(view, 0, thresholds) | {"costs": _costs(view, thresholds)}, gap)


def _costs(view: BinaryView, thresholds: Floats) -> NamedArrays:
    """The predicted positive rate and the cost: at each threshold, and at both extremes."""
    keys = np.r_[-np.inf, view.scores.to_sort_keys(thresholds), np.inf]
    counts, metrics = view.problem.ranking.of_slice(0).counts_at(keys), view.plan.metrics
    cost = metrics["cost"](counts)
    if view.plan.costs is not None:
        lost = RankedCosts(row_costs(view), view.problem).points.counts_at(keys)
        cost = (lost.fn + lost.fp) / sum(counts)
    return {"flagged_rate": metrics["flagged_rate"](counts), "cost": cost}
