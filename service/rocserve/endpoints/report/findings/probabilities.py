"""Findings about probabilities: their calibration, and the net benefit of acting on them."""

import math
from collections.abc import Iterator

import numpy as np

from rocserve.endpoints.decision.summary import where_useful
from rocserve.endpoints.report.findings.finding import CALIBRATIONS, CalibrationSection, Report, finding
from rocserve.endpoints.report.schema import Finding
from rocserve.render.presenter import estimates
from rocserve.render.wording import Interval, in_words, quoted, rate_in_words

# Factors around the ideal of 1: a fault within the first is slight, and intervals within the second are reassuring.
_SLIGHT, _CLOSE = 1.1, 1.25
_FAR = 0.02
# A squared calibration error under this share of the Brier score is slight, even if it is significant.
_SLIGHT_SHARE = 0.01
_FEWEST_IN_A_BIN = 30


def findings(report: Report) -> Iterator[Finding]:
    if report.has_misread_scores:
        return
    for section in CALIBRATIONS:
        if section not in report.sections or report.has_labels_as_scores(section):
            continue
        find_fault = _fault_of_top_class if report.sections[section]["task"] == "multiclass" else _fault
        if fault := find_fault(report, section):
            subject = report.subject if section == "calibration" else f"the baseline {quoted(report.pair[0])}"
            yield finding("miscalibrated", f"The probabilities of {subject} {fault[0]}.", section, fault[1])
        elif section == "calibration":
            yield from _calibrated(report)
    if "decision" in report.sections and not report.has_labels_as_scores():
        yield from _net_benefit(report)


def _fault(report: Report, section: CalibrationSection) -> tuple[str, str] | None:
    """The largest significant fault and its member, if the section warns of one. That allows for its several tests."""
    if not (warning := report.warning(section, "miscalibrated")):
        return None
    member, found = warning["pointer"][1:], estimates(report.sections[section])
    value = {name: math.nan if each["value"] is None else each["value"] for name, each in found.items()}
    if member == "calibration_error" and value[member] ** 2 < _SLIGHT_SHARE * value["brier"]:
        return None
    low, high = report.simultaneous[section]
    if member == "observed_expected" and (low > 1 or high < 1) and _factor(value["slope"]) > _factor(value[member]):
        member = "slope"
    size = in_words(found[member])
    degree = "a little " if _factor(value[member]) < _SLIGHT else ""
    if member == "observed_expected":
        side = "low" if value["observed_expected"] > 1 else "high"
        return f"are {degree}too {side}: positives are {size} times as common as they predict", member
    if member == "slope":
        fault = f"are {degree}too {'timid' if value['slope'] > 1 else 'extreme'}"
        fault = fault if value["slope"] > 0 else "do not rise with the risk"
        return f"{fault}: their calibration slope is {size}, where 1 is right", member
    error = f": their calibration error is {size}" if found[member]["low"] else ""
    return f"differ significantly from the observed rates in some ranges{error}", member


def _fault_of_top_class(report: Report, section: CalibrationSection) -> tuple[str, str] | None:
    """The fullest bin in which the top class's probability is significantly far from how often that class is right."""
    if (curve := report.sections[section]["curve"]) is None:
        return None
    (low, high), scores = report.simultaneous[section], curve["mean_score"]
    is_off = (curve["rows"] >= _FEWEST_IN_A_BIN) & (np.maximum(low - scores, scores - high) > _FAR)
    if not is_off.any():
        return None
    at = (curve["rows"] * is_off).argmax()
    right: Interval = {"value": curve["positive_rate"][at], "low": curve["low"][at], "high": curve["high"][at]}
    evidence = f"where it gives a class about {scores[at]:.0%}, it is right on {rate_in_words(right)} of the rows"
    return f"are too {'timid' if curve['positive_rate'][at] > scores[at] else 'extreme'}: {evidence}", "curve"


def _calibrated(report: Report) -> Iterator[Finding]:
    """The finding that there is no fault, which means good calibration only if the intervals are narrow."""
    subject, calibration = report.subject, report.sections["calibration"]
    ratio, slope = calibration.get("observed_expected"), calibration.get("slope")
    limits = [end for each in (ratio, slope) if each for end in (each["low"], each["high"]) if end is not None]
    if len(limits) < 4:
        return
    is_close = max(map(_factor, limits)) <= _CLOSE
    claim = f"The probabilities of {subject}"
    if report.warning("calibration", "miscalibrated"):
        error = in_words(calibration["calibration_error"])
        claim += f" are nearly calibrated, with a slight calibration error of {error}"
    elif not (limits[0] <= 1 <= limits[1] and limits[2] <= 1 <= limits[3]):
        # The printed intervals are not adjusted for the several tests, so one can exclude 1 without a warning.
        claim += f" may be {'slightly ' * is_close}miscalibrated, though the evidence is weak"
    elif is_close:
        claim += " are well calibrated"
    else:
        claim = f"These rows show no significant miscalibration of {subject}"
    message = f"{claim}: observed over expected {in_words(ratio)} and slope {in_words(slope)}, where 1 is right."
    yield finding("calibrated", message, "calibration", "observed_expected")


def _factor(value: float) -> float:
    """How many times too large or too small a value is whose ideal is 1."""
    return max(value, 1 / value) if value > 0 else math.inf


def _net_benefit(report: Report) -> Iterator[Finding]:
    result, path = report.sections["decision"], list[str | int]()
    curve = result.get("curve")
    for at, model in enumerate(result.get("models", ())):
        if model["name"] == report.pair[1]:
            curve, path = model["curve"], ["models", at]
    if curve and result["data"]["positives"] and result["data"]["negatives"]:
        message = (
            f"Of the risk thresholds from {curve['thresholds'][0]:g} to {curve['thresholds'][-1]:g}, acting on "
            f"{report.subject} has a higher net benefit than treating all or none {where_useful(curve)}."
        )
        yield finding("net_benefit", message, "decision", *path, "curve")
