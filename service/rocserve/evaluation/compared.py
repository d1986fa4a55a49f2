"""The statistics by which models are compared."""

from collections.abc import Sequence

import numpy as np

from rocserve.core.arrays import Floats
from rocserve.core.inference.statistic import Estimate, Statistic
from rocserve.errors import Path
from rocserve.evaluation.decisions import is_chosen
from rocserve.evaluation.groups import mean_within_groups
from rocserve.evaluation.losses import loss
from rocserve.evaluation.mistakes import baseline_of, share_of_pair
from rocserve.evaluation.results import Inline
from rocserve.evaluation.threshold_metrics import metric_of
from rocserve.evaluation.views import BinaryView, View, for_roc
from rocserve.evaluation.warnings import Warnings
from rocserve.metrics import AREAS, LOSSES, METRICS, THRESHOLD_METRICS, OfCurve, OfPair, OfPartialCurve, OfProbabilities
from rocserve.planning.plan import Plan


def compared_names(plan: Plan, at_threshold: Sequence[str]) -> list[str]:
    """The metrics that every comparison reports: the areas under curves, and `at_threshold` if there is a threshold."""
    areas = ["auc", *["partial_auc_standardized"] * bool(plan.options.partial_range), "average_precision"]
    return [*areas, *at_threshold] if plan.options.has_decisions else areas


def areas_and_losses(warnings: Warnings, view: View, names: Sequence[str]) -> Inline[Estimate]:
    """The estimates of the areas and losses among `names`."""
    own = {name: view.once(statistic_at, (name,)) for name in names if name in AREAS + LOSSES}
    return Inline({name: warnings.estimate(name, each, view.plan.alpha, name in AREAS) for name, each in own.items()})


def statistic_at(view: View, path: Path) -> Statistic:
    """The statistic at this path in a model's result. Call it through `View.once`."""
    name = str(path[-1])
    if path[0] == "within_groups":
        return mean_within_groups(view, name)
    match METRICS[name].formula:
        case OfCurve(statistic):
            return (for_roc(view) if name == "auc" else view).statistic(statistic)
        case OfPartialCurve(statistic, rescale) if within := view.plan.options.partial_range:
            return rescale(view.statistic(statistic, within), within)
        case OfPair():
            return share_of_pair(name, view, view.once(baseline_of))
        case OfProbabilities():
            return loss(view, name)
    return view.once(metric_of, name)


def depends_on_prevalence(view: View, name: str) -> bool:
    """Whether a metric changes with the prevalence. At a tuned threshold all do, since the threshold does."""
    return METRICS[name].depends_on_prevalence or (name in THRESHOLD_METRICS and is_chosen(view))


def common_prevalence(view: View) -> Floats:
    """The prevalence at which arms are compared in each slice: the stated one, or that of the pooled arms."""
    plan, sample = view.plan, view.rows.sample.whole
    if plan.prevalence:
        return np.full(view.slices, plan.prevalence)
    return sample.total_where(plan.truth.actual, sample.mass) / sample.total(sample.mass)


def at_common_prevalence(view: View) -> View:
    """A binary arm's view, reweighted to the common prevalence; any other view unchanged."""
    if view.plan.prevalence or view.plan.arms is None or view.plan.truth.kind != "binary":
        return view
    return view.once(_reweighted)


def _reweighted(view: BinaryView) -> BinaryView:
    return view.at_prevalence(common_prevalence(view), view.whole and view.whole.once(_reweighted))
