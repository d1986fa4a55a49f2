"""`/curves/calibration`."""

from collections.abc import Callable

import numpy as np

from rocserve.core import calibration
from rocserve.core.problem import Problem
from rocserve.core.statistic import Statistic
from rocserve.reports.scope import Scope
from rocserve.reports.views import Average, Binary, View
from rocserve.schemas import responses

# Probabilities saved with a few decimals may miss 1 by this much.
_ROUNDED_SUM = 0.02


def report(scope: Scope, view: View) -> responses.CalibrationResult:
    if isinstance(view, Average) and scope.plan.truth.kind == "multiclass":
        sample, actual, scores = view.rows.sample, view.rows.actual, view.scored.scores
        if np.abs(scores.sum(axis=1) - 1).max() > _ROUNDED_SUM:
            scope.warn(
                "not_normalized", "Some rows do not add up to 1. They are not rescaled, so log loss may mislead."
            )
        brier = calibration.multiclass_brier(sample, actual, scores)
        log_loss = calibration.multiclass_log_loss(sample, actual, scores)
        return _result(scope, brier, log_loss, Problem(sample, view.scored.matrix.right, scores.max(axis=1)))

    if isinstance(view, Binary) and scope.plan.prevalence and not view.has_curves:
        unknown = Statistic.undefined("one class cannot be brought to another prevalence")
        return _result(scope, unknown, unknown, None)
    members = view.members
    brier, log_loss = (
        view.mean(members, [member.once(_loss, loss) for member in members])
        for loss in (calibration.brier, calibration.log_loss)
    )
    return _result(scope, brier, log_loss, (view.pooled if isinstance(view, Average) else members[0]).problem)


def _loss(view: Binary, loss: Callable[[Problem], Statistic]) -> Statistic:
    return loss(view.problem)


def _result(scope: Scope, brier: Statistic, log_loss: Statistic, binned: Problem | None) -> responses.CalibrationResult:
    result: responses.CalibrationResult = {
        "brier": scope.estimate("brier", brier),
        "log_loss": scope.estimate("log_loss", log_loss),
        "expected_calibration_error": None,
        "curve": None,
    }
    if binned is not None:
        asked = scope.plan.asked
        bins = calibration.reliability(binned, asked["bins"], by_quantile=asked["binning"] == "quantile")
        rate, low, high, _ = np.array([rate.estimate(scope.confidence) for rate in bins.positive_rates]).T.copy()
        result["expected_calibration_error"] = bins.error
        result["curve"] = {
            "mean_score": bins.mean_scores,
            "positive_rate": rate,
            "low": low,
            "high": high,
            "rows": bins.observations.astype(np.int64),
        }
    return result
