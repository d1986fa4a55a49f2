"""The evaluation of `/metrics/threshold`."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rocserve.core.arrays import Floats
from rocserve.endpoints.threshold.schema import ThresholdRequest
from rocserve.evaluation.at_threshold import ThresholdMeasures, at_threshold
from rocserve.evaluation.checks import check_scores
from rocserve.evaluation.decisions import is_chosen
from rocserve.evaluation.mistakes import examples_of
from rocserve.evaluation.response import response_of
from rocserve.evaluation.results import NamedArrays
from rocserve.evaluation.slicing import over_slices
from rocserve.evaluation.views import BinaryView, View
from rocserve.evaluation.warnings import Warnings
from rocserve.planning.plan import PlanFor


def evaluate(plan: PlanFor[ThresholdRequest]) -> dict[str, Any]:
    return response_of(over_slices(plan, partial(measure, plan.request)))


def measure(request: ThresholdRequest, warnings: Warnings, view: View) -> ThresholdMeasures:
    check_scores(warnings, view, direction=is_chosen(view) and view.whole is None)
    measures = replace(at_threshold(warnings, view), examples=examples_of(view))
    if request.threshold_sweep and isinstance(view, BinaryView):
        thresholds = np.array(request.threshold_sweep, np.float64)
        return replace(measures, threshold_sweep=[sweep(view, index, thresholds) for index in range(view.slices)])
    return measures


def sweep(view: BinaryView, index: int, thresholds: Floats) -> NamedArrays:
    counts = view.problem.ranking.of_slice(index).counts_at(view.scores.to_sort_keys(thresholds))
    plan, unit = view.plan, view.rows.sample.unit
    table = {"thresholds": thresholds, **{name: getattr(counts, name) * unit for name in ("tp", "fp", "fn", "tn")}}
    for name in ("precision", "recall", "fpr", "f1"):
        metric = plan.metrics[name]
        is_known = metric.is_within_class or view.has_curves[index] or not plan.prevalence
        table[name] = metric(counts) if is_known else np.full(thresholds.size, np.nan)
    return table
