"""The check that a challenger's probabilities can replace its baseline's. AUC and average precision ignore them."""

from rocserve.core.contrasts.comparison import difference
from rocserve.core.contrasts.significance import DifferenceTest
from rocserve.core.inference.statistic import Estimate
from rocserve.dataset.scores import are_probabilities
from rocserve.endpoints.compare.gate import Gate
from rocserve.evaluation.compared import at_common_prevalence
from rocserve.evaluation.losses import binary_loss, loss
from rocserve.evaluation.miscalibration import calibration_error, observed_expected
from rocserve.evaluation.views import BinaryView, View
from rocserve.evaluation.warnings import Warnings
from rocserve.frozen import frozen
from rocserve.metrics import LOSSES

# The constants of the veto are tuned here, and measured by the study `vetoes`. The first two bound a squared
# calibration error, as a share of the baseline's Brier score.
_CALIBRATED_SHARE = 0.1
_EXCESS_SHARE = 0.02
# With rare positives that error is tiny for any model, so these factors bound the observed/expected ratio too.
_CALIBRATED_FACTOR = 1.25
_MISCALIBRATED_FACTOR = 1.5
# The share by which the Brier score must significantly rise for a warning.
_FAR_WORSE = 0.25


@frozen
class Calibration:
    calibration_error: Estimate
    observed_expected: Estimate


@frozen
class VetoMeasures:
    model: Calibration
    baseline: Calibration


def check_probabilities(warnings: Warnings, gate: Gate, model: View, baseline: View) -> VetoMeasures | None:
    """The calibration veto on all rows, if it applies. Without one, far worse probabilities get a warning."""
    if gate.on_predictions or any(metric in LOSSES for metric in gate.metrics):
        return None
    if not all(isinstance(view, BinaryView) and view.once(_has_probabilities) for view in (model, baseline)):
        return None
    if gate.calibration and _loses_calibration(model, baseline):
        return VetoMeasures(model.once(_calibration), baseline.once(_calibration))
    _warn_of_brier_score(warnings, at_common_prevalence(model), at_common_prevalence(baseline))
    return None


def _loses_calibration(model: View, baseline: View) -> bool:
    """Whether the baseline is calibrated, and the challenger is significantly and materially not."""
    own, brier = model.once(_calibration), baseline.once(_brier_score)
    excess = own.calibration_error.low[0] ** 2 - _EXCESS_SHARE * brier
    is_shifted = _lies_outside(own.observed_expected, _MISCALIBRATED_FACTOR)
    if not (excess > 0 or is_shifted):  # Most challengers end here, which saves binning the baseline.
        return False
    before = baseline.once(_calibration)
    error = before.calibration_error
    # Judged by its estimate, a baseline with few positives would often seem miscalibrated, and the challenger pass.
    ratio = before.observed_expected
    is_centred = ratio.value[0] > 0 and not _lies_outside(ratio, _CALIBRATED_FACTOR)
    is_calibrated = error.value[0] ** 2 < _CALIBRATED_SHARE * brier
    return bool(is_calibrated and (excess > error.high[0] ** 2 or (is_shifted and is_centred)))


def _lies_outside(ratio: Estimate, factor: float) -> bool:
    """Whether a ratio's confidence interval lies outside [1 / factor, factor]."""
    return bool(ratio.low[0] > factor or ratio.high[0] < 1 / factor)


def _calibration(view: BinaryView) -> Calibration:
    return Calibration(calibration_error(view), observed_expected(view).estimate(view.plan.alpha))


def _warn_of_brier_score(warnings: Warnings, *paired: View) -> None:
    if paired[0].once(_brier_score) <= (1 + _FAR_WORSE) * paired[1].once(_brier_score):
        return
    own, before = (loss(view, "brier") for view in paired)
    low = DifferenceTest.of(difference(own, before), paired[0].plan.alpha).estimate.low
    message = (
        "As probabilities, this model's scores are far worse: a Brier score of {own:.3g} against {before:.3g}. "
        "The verdict does not rest on that. If it should, add `brier` to `decide_on`, or send the `threshold`."
    )
    warnings.add("worse_probabilities", low > _FAR_WORSE * before.value, message, own=own.value, before=before.value)


def _brier_score(view: BinaryView) -> float:
    """The value alone. Its influence has a number for each row, too much to keep for a warning that is rare."""
    return float(binary_loss(view, "brier").value[0])


def _has_probabilities(view: BinaryView) -> bool:
    return view.output.higher_is_positive and are_probabilities(view.scores.values)
