"""The evaluation of `/curves/calibration`."""

from functools import partial
from typing import Any

import numpy as np

from rocserve.core.arrays import Floats
from rocserve.core.calibration.reliability import Reliability, reliability
from rocserve.core.counting.problem import BinaryProblem, Scores
from rocserve.core.inference.statistic import Estimate
from rocserve.endpoints.calibration.schema import CalibrationRequest
from rocserve.evaluation.checks import check_confidences
from rocserve.evaluation.curves import Curves
from rocserve.evaluation.losses import loss
from rocserve.evaluation.miscalibration import miscalibration
from rocserve.evaluation.response import response_of
from rocserve.evaluation.results import Inline, NamedArrays
from rocserve.evaluation.slicing import over_slices
from rocserve.evaluation.views import AverageView, BinaryView, View
from rocserve.evaluation.warnings import Warnings
from rocserve.frozen import frozen
from rocserve.planning.plan import PlanFor

# Probabilities that were saved with a few decimals may sum to 1 only within this tolerance.
_ROUNDED_SUM = 0.02


@frozen
class CalibrationMeasures:
    brier: Estimate
    log_loss: Estimate
    expected_calibration_error: Floats
    curve: Curves
    of_binary: Inline[Estimate | Curves] | None


def evaluate(plan: PlanFor[CalibrationRequest]) -> dict[str, Any]:
    return response_of(over_slices(plan, partial(measure, plan.request)))


def measure(options: CalibrationRequest, warnings: Warnings, view: View) -> CalibrationMeasures:
    check_confidences(warnings, view)
    if isinstance(view, AverageView) and view.plan.truth.kind == "multiclass":
        message = "Some rows do not add up to 1. They are not rescaled, so log loss may mislead."
        furthest = view.rows.sample.largest(np.abs(view.model.scores.sum(axis=1) - 1))
        warnings.add("not_normalized", furthest > _ROUNDED_SUM, message)
    alpha, binned = view.plan.alpha, curve_problem(view)
    bins = reliability(binned, options.bins, options.binning == "quantile", alpha)
    has_curve = binned.sample.observations > 0
    if isinstance(view, BinaryView) and view.plan.prevalence:
        has_curve = view.has_curves
    of_binary = None
    if isinstance(view, BinaryView) and not view.is_class:
        of_binary = miscalibration(warnings, view, has_curve)
    return CalibrationMeasures(
        brier=warnings.estimate("brier", loss(view, "brier"), alpha),
        log_loss=warnings.estimate("log_loss", loss(view, "log_loss"), alpha),
        expected_calibration_error=np.where(has_curve, bins.error, np.nan),
        curve=[_curve(bins, index) if has else None for index, has in enumerate(has_curve)],
        of_binary=of_binary,
    )


def curve_problem(view: View) -> BinaryProblem:
    """The binary problem behind the curve: top-label calibration if multiclass, and all cells if multilabel."""
    if not isinstance(view, AverageView):
        return view.members[0][0].problem
    if view.plan.truth.kind != "multiclass":
        return view.pooled.problem
    return BinaryProblem(view.rows.sample, view.model.is_right, Scores(view.model.scores.max(axis=1)))


def _curve(bins: Reliability, index: int) -> NamedArrays:
    used = index, np.flatnonzero(bins.observations[index])
    return {
        "mean_score": bins.mean_scores[used],
        "positive_rate": bins.positive_rates[used],
        "low": bins.low[used],
        "high": bins.high[used],
        "rows": bins.observations[used].astype(np.int64),
    }
