"""The evaluation of `/curves/decision`."""

from functools import partial
from typing import Any

import numpy as np

from rocserve.core.arrays import Bools, Floats
from rocserve.core.contrasts.significance import DifferenceTest
from rocserve.core.metrics import net_benefit
from rocserve.core.metrics.net_benefit import Flags
from rocserve.dataset.models import pairs_of
from rocserve.endpoints.decision.schema import DEFAULT_THRESHOLDS, DecisionRequest
from rocserve.evaluation.checks import check_confidences
from rocserve.evaluation.curves import Curves
from rocserve.evaluation.response import response_of
from rocserve.evaluation.slicing import over_slices
from rocserve.evaluation.views import BinaryView
from rocserve.evaluation.warnings import Warnings
from rocserve.frozen import frozen
from rocserve.planning.plan import PlanFor


@frozen
class ModelCurve:
    name: str
    curve: Curves


@frozen
class ComparisonCurve:
    model: str
    baseline: str
    curve: Curves


@frozen
class DecisionMeasures:
    curve: Curves | None = None
    models: tuple[ModelCurve, ...] | None = None
    comparisons: tuple[ComparisonCurve, ...] | None = None


def evaluate(plan: PlanFor[DecisionRequest]) -> dict[str, Any]:
    return response_of(over_slices(plan, partial(measure, plan.request)))


def measure(options: DecisionRequest, warnings: Warnings, *views: BinaryView) -> DecisionMeasures:
    plan, truth = views[0].plan, views[0].truth
    thresholds = np.unique(np.array(options.thresholds or DEFAULT_THRESHOLDS, np.float64))
    flags = [_flags(view, thresholds) for view in views]
    has_curve = truth.has_both_classes if plan.prevalence else truth.sample.observations > 0
    if options.models is None:
        return DecisionMeasures(curve=_own_curves(warnings, views[0], flags[0], has_curve))

    names = [view.output.name for view in views]
    pairs = pairs_of(names, options.baseline)
    alpha = plan.alpha / len(pairs) / views[0].joint_slices
    return DecisionMeasures(
        models=tuple(
            ModelCurve(names[index], _own_curves(warnings.at("models", index), view, flags[index], has_curve))
            for index, view in enumerate(views)
        ),
        comparisons=tuple(
            ComparisonCurve(names[model], names[baseline], _difference(flags[model], flags[baseline], alpha, has_curve))
            for model, baseline in pairs
        ),
    )


def _flags(view: BinaryView, thresholds: Floats) -> Flags:
    rows = view.truth.sample, view.truth.positive, view.plan.prevalence, thresholds
    if view.output.scores is None:
        # A model with hard predictions treats a row at every threshold, or at none.
        return Flags(*rows, view.model.predicted * thresholds.size)
    return Flags.of(*rows, view.scores.values)


def _own_curves(warnings: Warnings, view: BinaryView, flags: Flags, has_curve: Bools) -> Curves:
    check_confidences(warnings, view)
    value, low, high, _ = net_benefit.net_benefit(flags).estimate(view.plan.alpha)
    message = "The curve has no confidence band, because there is only one row or cluster."
    warnings.at("curve").add("undefined", has_curve & np.isnan(low[0]), message)
    return _tables(flags, has_curve, net_benefit=value, low=low, high=high, treat_all=net_benefit.treat_all(flags))


def _difference(model: Flags, baseline: Flags, alpha: float, has_curve: Bools) -> Curves:
    value, low, high, _ = DifferenceTest.of(net_benefit.difference(model, baseline), alpha).estimate
    return _tables(model, has_curve, difference=value, low=low, high=high)


def _tables(flags: Flags, has_curve: Bools, **columns: Floats) -> Curves:
    by_slice = zip(*(np.ascontiguousarray(column.T) for column in columns.values()), strict=True)
    return [
        {"thresholds": flags.thresholds, **dict(zip(columns, arrays, strict=True))} if has else None
        for has, arrays in zip(has_curve.tolist(), by_slice, strict=True)
    ]
