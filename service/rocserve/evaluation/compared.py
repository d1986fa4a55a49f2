"""The statistics by which models are compared."""

import numpy as np

from rocserve.core import pr, roc
from rocserve.core.arrays import Floats
from rocserve.core.statistic import Statistic
from rocserve.evaluation.decisions import is_chosen, metric_of
from rocserve.evaluation.groups import mean_within_groups
from rocserve.evaluation.losses import loss
from rocserve.evaluation.views import BinaryView, View, for_roc
from rocserve.planning.gate import AT_K, LOSSES
from rocserve.refusal import Path

_OF_ROC = ("auc", "partial_auc_standardized")


def statistic_at(view: View, path: Path) -> Statistic:
    """The statistic that has this place in a model's result. Ask through `View.once`."""
    name = str(path[-1])
    if path[0] == "within_groups":
        return mean_within_groups(view, name)
    if name == "auc":
        return for_roc(view).statistic(roc.auc)
    if name == "average_precision":
        return view.statistic(pr.average_precision)
    if name == "partial_auc_standardized" and (within := view.plan.options.partial_range):
        return roc.standardized(view.statistic(roc.partial_auc, within), within)
    return loss(view, name) if name in LOSSES else view.once(metric_of, name)


def depends_on_prevalence(view: View, name: str) -> bool:
    metric = view.plan.metrics.get(name)
    return (
        name not in _OF_ROC and name not in AT_K and (metric is None or not metric.is_within_class or is_chosen(view))
    )


def common_prevalence(view: View) -> Floats:
    """The share of positives that arms are compared at in each slice: the one sent, or that of all of them together."""
    plan, sample = view.plan, view.rows.sample.whole
    if plan.prevalence:
        return np.full(view.slices, plan.prevalence)
    return sample.total_where(plan.truth.actual, sample.mass) / sample.total(sample.mass)


def at_common_prevalence(view: View) -> View:
    """The view in which a binary arm's own share of positives plays no part; any other view as it is."""
    if view.plan.prevalence or view.plan.arms is None or view.plan.truth.kind != "binary":
        return view
    return view.once(_levelled)


def _levelled(view: BinaryView) -> BinaryView:
    return view.at_prevalence(common_prevalence(view), view.whole and view.whole.once(_levelled))
