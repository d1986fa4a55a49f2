"""The metrics that have gaps between segments, and the default reference of each."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import Floats
from rocserve.core.contrasts.references import NO_REFERENCE, OtherRows, Reference, area_weights, mean_of_others
from rocserve.core.counting.cells import ClassCells
from rocserve.core.inference.combining import average, average_by_positives
from rocserve.core.inference.statistic import Statistic
from rocserve.core.metrics import pr, roc
from rocserve.core.metrics.confusion import BinaryConfusion, PooledConfusion
from rocserve.core.metrics.count_formulas import RECALL
from rocserve.evaluation.decisions import decision_of
from rocserve.evaluation.losses import loss
from rocserve.evaluation.miscalibration import COEFFICIENTS, coefficient
from rocserve.evaluation.threshold_metrics import metric_of, zero_if_undefined
from rocserve.evaluation.views import AverageView, BinaryView, View, for_roc

# The minimum effective size of the smaller class.
_FEWEST_FOR_A_FIT = 20


class GapMetric(NamedTuple):
    """Functions that give a metric in each segment, and from it the reference for the rest of the rows."""

    own: Callable[[View], Statistic]
    rest: Callable[[View, Statistic], Reference]
    has_ratio: bool = False
    is_binary_only: bool = False


def area(own: Callable[[View], Statistic]) -> GapMetric:
    """An area's gap. Its reference is a stratified mean, since pooling would add between-segment pairs."""
    return GapMetric(own, lambda view, statistic: mean_of_others(statistic, view.rows.sample, _area_weights(view)))


def mean(own: Callable[[View], Statistic]) -> GapMetric:
    """The gap in a mean over rows. The other segments' mean, weighted by size, equals the mean of all other rows."""
    return GapMetric(
        lambda view: _with_unseen_class(view, own(view)),
        lambda view, statistic: mean_of_others(statistic, view.rows.sample),
    )


def rate(name: str) -> GapMetric:
    def own(view: View) -> Statistic:
        statistic = view.once(metric_of, name)
        return statistic if view.plan.metrics[name].is_within_class else _with_unseen_class(view, statistic)

    return GapMetric(own, lambda view, statistic: _rate_of_other_rows(view, name, statistic), has_ratio=True)


def fitted(name: str) -> GapMetric:
    """The gap in a calibration coefficient. Small fits are biased, so get no interval and stay out of the reference.

    With sampling weights no fit gets an interval, because the test rejected too often in simulations.
    """

    def own(view: View) -> Statistic:
        statistic = coefficient(view, name)
        size = statistic.cautious_observations
        is_unsound = (size < _FEWEST_FOR_A_FIT) | (view.rows.sample.weights is not None)
        return replace(statistic, single_draw=statistic.single_draw | is_unsound).corrected(degrees_of_freedom=size - 1)

    def rest(view: View, statistic: Statistic) -> Reference:
        weights = _area_weights(view)
        sound = weights * ~statistic.single_draw
        return mean_of_others(statistic, view.rows.sample, sound if np.count_nonzero(sound) > 1 else weights)

    return GapMetric(own, rest, is_binary_only=True)


def _with_unseen_class(view: View, statistic: Statistic) -> Statistic:
    """The statistic, with a smaller effective size in a segment that lacks a class with heavy sampling weights."""
    sample = view.rows.sample
    if not isinstance(view, BinaryView) or sample.weights is None:
        return statistic
    masses, counts = view.truth.masses, view.truth.observations
    weights = masses.sum(axis=1) / counts.sum(axis=1)
    heavier = np.where(counts == 0, (weights / weights[::-1])[:, None], 1.0)
    size = statistic.size._replace(observations=statistic.size.observations / np.fmax.reduce(heavier, initial=1.0))
    return replace(statistic, size=size)


def _average_precision_at_one_prevalence(cells: ClassCells) -> Statistic:
    """Average precision with every segment at one prevalence: the stated one, or that of all rows."""
    if cells.prevalence is None:
        cells = replace(cells, prevalence=cells.totals[0].sum() / cells.totals.sum())
    # `largest_bias` still lowers the lower limit. Lowering the upper too would make low segments falsely significant.
    return pr.average_precision(cells).corrected(bias=0.0)


_AUC = area(lambda view: for_roc(view).statistic(roc.auc))
GAPS = {
    "/curves/roc": {"auc": _AUC},
    "/curves/gain": {"auc": _AUC},
    "/curves/pr": {"average_precision": area(lambda view: view.statistic(_average_precision_at_one_prevalence))},
    "/curves/calibration": {
        **{name: mean(partial(loss, name=name)) for name in ("brier", "log_loss")},
        **{name: fitted(name) for name in COEFFICIENTS},
    },
    "/metrics/threshold": {name: rate(name) for name in ("flagged_rate", "recall", "fpr", "precision", "accuracy")},
}


def _area_weights(view: View) -> Floats:
    return sum((area_weights(member.truth.masses) for member, _ in view.ranked), np.zeros(view.slices))


def _rate_of_other_rows(view: View, name: str, own: Statistic) -> Reference:
    metric, is_average = view.plan.metrics[name], isinstance(view, AverageView)
    if is_average and name == "accuracy" and view.plan.truth.kind == "multiclass":
        sample = view.rows.sample
        others = OtherRows(sample, [BinaryConfusion.of_rows(sample, np.ones(sample.rows, bool), view.model.is_right)])
        return others.reference(others.confusions[0].statistic(RECALL), own)
    others = view.once(_other_rows)
    cells = [confusion.cells for confusion in others.confusions]
    if not is_average or view.plan.options.average == "micro":
        statistic = PooledConfusion(others.confusions, view.slices).statistic(metric)
        if view.plan.prevalence:
            statistic = statistic.only(cells[0].has_both_classes, NO_REFERENCE)
        return others.reference(statistic, own)
    parts = [zero_if_undefined(confusion.statistic(metric), metric) for confusion in others.confusions]
    if view.plan.options.average == "weighted":
        return others.reference(
            average_by_positives(parts, [each.totals[0] for each in cells], cells, view.slices, NO_REFERENCE), own
        )
    return others.reference(average(parts, [np.sign(each.totals[0]) for each in cells], view.slices, NO_REFERENCE), own)


def _other_rows(view: View) -> OtherRows:
    members = view.classes if isinstance(view, AverageView) else [view]
    decisions = (member.once(decision_of) for member in members if isinstance(member, BinaryView))
    return OtherRows(view.rows.sample, [decision.confusion for decision in decisions if decision.confusion])
