"""The calibration metrics of a binary model, and the warning that it is significantly miscalibrated."""

import numpy as np

from rocserve.core.arrays import Bools
from rocserve.core.calibration import recalibration
from rocserve.core.calibration.binned_error import BinnedGaps
from rocserve.core.calibration.log_odds import LogOdds
from rocserve.core.calibration.smooth_curve import FEWEST_OF_A_CLASS, smooth_curve
from rocserve.core.counting.problem import BinaryProblem
from rocserve.core.inference.statistic import Estimate, Statistic
from rocserve.evaluation.curves import Curves
from rocserve.evaluation.results import Inline
from rocserve.evaluation.views import BinaryView, View
from rocserve.evaluation.warnings import Warnings

COEFFICIENTS = {"slope": recalibration.slope, "intercept": recalibration.intercept}

# The familywise rate of false warnings for a calibrated model. Each of three tests on all rows gets a quarter of it,
# and the tests of all segments share the last quarter.
_FALSE_WARNINGS = 0.05
# For slopes up to 0, up to 1, and beyond.
_FAULTS_OF_SLOPES = np.array(["do not rise with risk", "are too extreme", "are too timid"])
_NO_PREVALENCE = "reweighting to a prevalence needs both classes"


def coefficient(view: View, name: str) -> Statistic:
    """The calibration slope or intercept of a binary problem."""
    return view.once(_fitted, name)


def _fitted(view: BinaryView, name: str) -> Statistic:
    return COEFFICIENTS[name](view.once(_log_odds))


def _log_odds(view: BinaryView) -> LogOdds:
    return LogOdds.of(view.problem)


def _binned_gaps(view: BinaryView) -> BinnedGaps:
    return BinnedGaps.of(view.once(_log_odds))


def calibration_error(view: BinaryView) -> Estimate:
    return view.once(_binned_gaps).estimate(view.plan.alpha)


def observed_expected(view: BinaryView) -> Statistic:
    return recalibration.observed_expected(view.once(_log_odds))


def miscalibration(warnings: Warnings, view: BinaryView, is_measured: Bools) -> Inline[Estimate | Curves]:
    """The members of the response that only a binary model has."""
    log_odds, alpha = view.once(_log_odds), view.plan.alpha
    gaps, intercept, slope = view.once(_binned_gaps), coefficient(view, "intercept"), coefficient(view, "slope")
    ratio = observed_expected(view).only(is_measured, _NO_PREVALENCE)
    error = Estimate(*np.where(is_measured, calibration_error(view), np.nan))
    has_one_class = ~log_odds.cells.has_both_classes
    message = "`calibration_error` has no interval: there is only one row or cluster."
    warnings.at("calibration_error").add("undefined", np.isnan(error.low) & is_measured, message)
    _check_certain(warnings, view.problem, log_odds)
    level = min(alpha, _FALSE_WARNINGS) / 4 / (1 if view.whole is None else 3 * view.plan.segment_count)
    _check_calibration(warnings, ratio, slope, is_measured & (gaps.p_value() < level), level)
    return Inline(
        slope=warnings.estimate("slope", slope, alpha, has_one_class),
        intercept=warnings.estimate("intercept", intercept, alpha, has_one_class),
        observed_expected=warnings.estimate("observed_expected", ratio, alpha, ~is_measured),
        calibration_error=error,
        smooth_curve=_smooth_curves(warnings, log_odds, ~slope.is_undefined, alpha),
    )


def _check_certain(warnings: Warnings, problem: BinaryProblem, log_odds: LogOdds) -> None:
    if log_odds.are_all_finite:
        return
    sample, scores = problem.sample, problem.scores.values
    certain = sample.total_where((scores == 0) | (scores == 1), sample.counts)
    wrong = sample.total_where(scores == ~problem.positive, sample.counts)
    message = (
        "The probability is exactly 0 or 1 in {certain:,.0f} of the rows, and wrong in {wrong:,.0f} of those. "
        "The slope, the intercept and the smooth curve leave such rows out."
    )
    warnings.at("slope").add("certain_scores", certain > 0, message, certain=certain, wrong=wrong)


def _check_calibration(warnings: Warnings, ratio: Statistic, slope: Statistic, has_gaps: Bools, level: float) -> None:
    """Adds at most one warning for each slice: for the O/E ratio, else the slope, else the calibration error."""
    is_shifted, is_tilted = (
        (estimate.low > 1) | (estimate.high < 1) for estimate in (ratio.estimate(level), slope.estimate(level))
    )
    message = "The probabilities are too {side}: positives are {ratio:.3g} times as common as they predict."
    side = np.where(ratio.value > 1, "low", "high")
    warnings.at("observed_expected").add("miscalibrated", is_shifted, message, side=side, ratio=ratio.value)
    message = "The probabilities {fault}: their calibration slope is {slope:.3g}, and ideally 1."
    fault = _FAULTS_OF_SLOPES[np.searchsorted([0, 1], slope.value)]
    warnings.at("slope").add("miscalibrated", is_tilted & ~is_shifted, message, fault=fault, slope=slope.value)
    # The test can be significant while the bias-corrected error is 0, so the message gives no size.
    message = "In some ranges, the probabilities differ significantly from the observed rates. See the curve."
    warnings.at("calibration_error").add("miscalibrated", has_gaps & ~is_shifted & ~is_tilted, message)


def _smooth_curves(warnings: Warnings, log_odds: LogOdds, has_slope: Bools, alpha: float) -> Curves:
    is_enough = log_odds.cells.smaller_class.observations > FEWEST_OF_A_CLASS - 1e-6
    curve = smooth_curve(log_odds, has_slope & is_enough, alpha)
    has_curve = np.isfinite(curve.positive_rate[:, 0])
    message = "There is no smooth curve: it needs a slope, and {fewest} rows of each class with varied probabilities."
    unexplained = ~has_curve & log_odds.cells.has_both_classes
    warnings.at("smooth_curve").add("undefined", unexplained, message, fewest=FEWEST_OF_A_CLASS)
    return [
        dict(zip(curve._fields, arrays, strict=True)) if has else None
        for has, *arrays in zip(has_curve.tolist(), *curve, strict=True)
    ]
