"""The figures of `/compare`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from rocserve.core import pr, roc
from rocserve.core.arrays import Floats
from rocserve.core.comparison import VERDICTS
from rocserve.core.curves import PR, ROC
from rocserve.core.statistic import Estimate, Statistic
from rocserve.evaluation import checks
from rocserve.evaluation.curves import Curves, curves_of
from rocserve.evaluation.decisions import metric_of
from rocserve.evaluation.differences import Difference, Pair, differences
from rocserve.evaluation.figures import Data, Figures, Inline
from rocserve.evaluation.rankings import Rankings, dominant, rankings
from rocserve.evaluation.slicing import over_slices
from rocserve.evaluation.threshold import at_threshold
from rocserve.evaluation.views import BinaryView, View, for_roc
from rocserve.evaluation.warnings import Warnings
from rocserve.planning.plan import Plan
from rocserve.refusal import echo
from rocserve.schemas.compare import CompareRequest

_AT_THRESHOLD = ("accuracy", "precision", "recall", "f1")


@dataclass(frozen=True, eq=False)
class ModelFigures:
    name: str
    data: Data | None
    estimates: Inline[Estimate]
    auc_integral: Floats
    decision: Inline[object] | None
    roc: Curves | None
    pr: Curves | None


@dataclass(frozen=True, eq=False)
class Comparison:
    model: str
    baseline: str
    dominant: list[str | None]
    differences: Inline[Difference]


@dataclass(frozen=True, eq=False)
class CompareFigures:
    verdict: list[str]
    rankings: Rankings
    comparisons: tuple[Comparison, ...]
    models: tuple[ModelFigures, ...]


def evaluate(plan: Plan) -> Figures[CompareFigures]:
    return over_slices(plan, partial(measure, plan.request_as(CompareRequest)))


def measure(options: CompareRequest, warnings: Warnings, *views: View) -> CompareFigures:
    plan, names = views[0].plan, [view.output.name for view in views]
    pairs = _pairs(names, options.baseline)
    compared = [_areas(view) for view in views]
    models = tuple(
        _model(options, warnings.at("models", index), view, compared[index]) for index, view in enumerate(views)
    )
    if plan.options.has_decisions:
        for view, statistics in zip(views, compared, strict=True):
            statistics |= {name: view.once(metric_of, name) for name in _AT_THRESHOLD}
        message = "The thresholds were chosen on these rows, so differences at them need `bootstrap` for an interval."
        is_top = not warnings.path and views[0].whole is None
        warnings.at("comparisons").add("needs_bootstrap", bool(plan.goal and not plan.bootstrap and is_top), message)
    areas = [
        [each.estimates["auc"].value, each.estimates["average_precision"].value, each.auc_integral] for each in models
    ]
    ranked = rankings(warnings.at("rankings"), names, np.array(areas).transpose(1, 0, 2))
    by_metric = {
        name: differences(warnings, name, views, [each[name] for each in compared], pairs) for name in compared[0]
    }
    comparisons = tuple(
        Comparison(
            names[model],
            names[baseline],
            dominant(views[model], views[baseline]),
            Inline({name: each[index] for name, each in by_metric.items()}),
        )
        for index, (model, baseline) in enumerate(pairs)
    )
    deciding = options.decide_on or (["f1"] if plan.options.has_predictions else ["auc", "average_precision"])
    verdicts = zip(*(each.verdict for name in deciding for each in by_metric[name]), strict=True)
    return CompareFigures([min(each, key=VERDICTS.index) for each in verdicts], ranked, comparisons, models)


def _pairs(names: Sequence[str], baseline: str | None) -> list[Pair]:
    if baseline is None:
        return [Pair(model, earlier) for model in range(len(names)) for earlier in range(model)]
    return [Pair(model, names.index(baseline)) for model, name in enumerate(names) if name != baseline]


def _areas(view: View) -> dict[str, Statistic]:
    areas = {"auc": for_roc(view).statistic(roc.auc)}
    if within := view.plan.options.partial_range:
        areas["partial_auc_standardized"] = roc.standardized(view.statistic(roc.partial_auc, within), within)
    return areas | {"average_precision": view.statistic(pr.average_precision)}


def _model(options: CompareRequest, warnings: Warnings, view: View, areas: dict[str, Statistic]) -> ModelFigures:
    plan, name = view.plan, view.output.name
    data = checks.data(warnings, view.rows, view.truth if isinstance(view, BinaryView) else None) if plan.arms else None
    is_top = view.whole is None and "classes" not in warnings.path
    message = "{name} has only predictions, so its areas and curves are null."
    warnings.add("undefined", view.output.scores is None and is_top, message, name=echo(name))
    checks.check_scores(warnings, view, auc=areas["auc"])
    return ModelFigures(
        name=name,
        data=data,
        estimates=Inline(
            {name: warnings.estimate(name, area, plan.alpha, explained=True) for name, area in areas.items()}
        ),
        auc_integral=view.number(pr.integral),
        decision=Inline(vars(at_threshold(warnings, view))) if plan.options.has_decisions else None,
        roc=curves_of(for_roc(view), ROC) if options.max_points else None,
        pr=curves_of(view, PR) if options.max_points else None,
    )
