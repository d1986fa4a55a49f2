"""The evaluation of `/curves/roc`."""

from functools import partial
from typing import Any

import numpy as np

from rocserve.core.arrays import Floats, any_of
from rocserve.core.inference.statistic import Estimate
from rocserve.core.metrics import roc
from rocserve.core.metrics.curves import ROC
from rocserve.endpoints.roc.operating_points import PointMeasures, at_fpr, at_tpr
from rocserve.endpoints.roc.schema import RocRequest
from rocserve.evaluation.binned import BinningBounds, error_bound
from rocserve.evaluation.checks import check_scores
from rocserve.evaluation.curves import Curves, curves_of
from rocserve.evaluation.groups import WithinGroups, mean_within_groups, within_groups
from rocserve.evaluation.response import response_of
from rocserve.evaluation.slicing import over_slices
from rocserve.evaluation.views import BinaryView, View, for_roc
from rocserve.evaluation.warnings import Warnings
from rocserve.frozen import frozen
from rocserve.planning.plan import PlanFor


@frozen
class KolmogorovSmirnov:
    value: Floats
    threshold: Floats


@frozen
class RocMeasures:
    auc: Estimate
    gini: Floats
    equal_error_rate: Floats
    tied_pairs: Floats
    partial_auc: Estimate | None
    partial_auc_standardized: Estimate | None
    at_fpr: tuple[PointMeasures, ...] | None
    at_tpr: tuple[PointMeasures, ...] | None
    ks: KolmogorovSmirnov | None
    within_groups: WithinGroups | None
    error_bound: BinningBounds | None
    curve: Curves | None


def evaluate(plan: PlanFor[RocRequest]) -> dict[str, Any]:
    return response_of(over_slices(plan, partial(measure, plan.request)))


def measure(request: RocRequest, warnings: Warnings, view: View) -> RocMeasures:
    view, plan = for_roc(view), view.plan
    area = view.statistic(roc.auc)
    check_scores(warnings, view, auc=area)
    auc = warnings.estimate("auc", area, plan.alpha, explained=True)
    partial_auc = standardized = None
    if within := plan.options.partial_range:
        partial = view.statistic(roc.partial_auc, within)
        partial_auc = warnings.estimate("partial_auc", partial, plan.alpha, explained=True)
        standardized = warnings.estimate(
            "partial_auc_standardized", roc.standardized(partial, within), plan.alpha, explained=True
        )
    return RocMeasures(
        auc=auc,
        gini=2 * auc.value - 1,
        equal_error_rate=view.number(roc.equal_error_rate),
        tied_pairs=view.number(roc.tied_pairs),
        partial_auc=partial_auc,
        partial_auc_standardized=standardized,
        at_fpr=at_fpr(warnings, view, request.at_fpr),
        at_tpr=at_tpr(warnings, view, request.at_tpr),
        ks=kolmogorov_smirnov(view) if isinstance(view, BinaryView) else None,
        within_groups=None
        if plan.groups is None
        else within_groups(warnings, view, {"auc": mean_within_groups(view, "auc")}),
        error_bound=error_bound(warnings, view),
        curve=curves_of(view, ROC) if plan.options.max_points else None,
    )


def kolmogorov_smirnov(view: BinaryView) -> KolmogorovSmirnov:
    if not any_of(view.has_curves):
        return KolmogorovSmirnov(*np.full((2, view.slices), np.nan))
    gaps, steps = roc.largest_gap(view.problem.tally)
    thresholds = view.scores.to_sort_keys(view.problem.ranking.keys_at(steps))
    return KolmogorovSmirnov(*np.where(view.has_curves, [gaps, thresholds], np.nan))
