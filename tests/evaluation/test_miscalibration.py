"""The slope, intercept, ratio, error and smooth curve of a binary model, against statsmodels and by hand."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.interpolate import CubicSpline
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit

from tests.answers import answer, close_to, codes

FITTED = ("slope", "intercept", "observed_expected")


def risks(seed, rows=600, slope=0.7, shift=0.3, centre=-1.0, spread=1.3):
    random = np.random.default_rng(seed)
    log_odds = random.normal(centre, spread, rows)
    return {"labels": random.random(rows) < expit(slope * log_odds + shift), "scores": expit(log_odds)}


def glm(labels, features, offset=None, weights=None, **how):
    model = sm.GLM(labels.astype(float), features, sm.families.Binomial(), offset=offset, var_weights=weights)
    return model.fit(tol=1e-13, **how)


def both_fits(labels, scores, **how):
    log_odds = logit(scores)
    return glm(labels, sm.add_constant(log_odds), **how), glm(labels, np.ones(len(labels)), log_odds, **how)


def values(response, names=FITTED):
    return [response[name]["value"] for name in names]


def warned(response, code):
    return {warning["pointer"]: warning["message"] for warning in response["warnings"] if warning["code"] == code}


@pytest.mark.parametrize(
    ("rows", "tolerance"),
    [
        (risks(1), 1e-10),
        (risks(2, 40, slope=-2), 1e-10),
        (risks(3, slope=0.02, spread=9), 1e-10),
        (risks(4, 40_000, centre=-4), 2e-6),
        (risks(5, 40_000, slope=80, shift=0, centre=0, spread=0.01), 2e-6),
    ],
)
def test_values_and_errors_are_those_of_statsmodels(rows, tolerance):
    found = answer("calibration", **rows)
    for name, by_model, by_rows in zip(FITTED, both_fits(**rows), both_fits(**rows, cov_type="HC0"), strict=False):
        assert found[name]["value"] == pytest.approx(by_model.params[-1], rel=tolerance, abs=tolerance)
        assert found[name]["standard_error"] == pytest.approx(max(by_model.bse[-1], by_rows.bse[-1]), rel=1e-5)
    assert found["observed_expected"]["value"] == close_to(rows["labels"].sum() / rows["scores"].sum())


def test_weights_and_a_prevalence_reweigh_the_fit():
    rows = risks(6)
    labels, weights = rows["labels"], np.random.default_rng(0).uniform(0.2, 3, 600)
    levelled = weights * np.where(labels, 0.05 / weights[labels].sum(), 0.95 / weights[~labels].sum())
    for options, used in (({}, weights), ({"prevalence": 0.05}, levelled * 600)):
        expected = [fit.params[-1] for fit in both_fits(**rows, weights=used)]
        expected.append(used @ labels / (used @ rows["scores"]))
        assert values(answer("calibration", **rows, weights=weights, **options)) == close_to(expected, 1e-9)


def test_clusters_get_the_sandwich_of_statsmodels():
    rows = {name: column.repeat(3) for name, column in risks(7, 300).items()}
    how = {"cov_type": "cluster", "cov_kwds": {"groups": np.arange(900) // 6, "use_correction": False}}
    found = answer("calibration", **rows, clusters=how["cov_kwds"]["groups"])
    for name, fit in zip(FITTED, both_fits(**rows, **how), strict=False):
        assert found[name]["standard_error"] == pytest.approx(fit.bse[-1] * np.sqrt(150 / 149), rel=0.02)


def test_the_smooth_curve_is_a_logistic_fit_on_a_natural_spline():
    rows = risks(8, 300)
    labels, log_odds = rows["labels"], logit(rows["scores"])
    alike = np.where(labels, 1 / labels.sum(), 1 / (~labels).sum())
    knots = np.quantile(log_odds, np.linspace(0.05, 0.95, 4), weights=alike, method="inverted_cdf")
    spline = CubicSpline(knots, np.eye(4), bc_type="natural")

    def basis(at):
        inside = at.clip(knots[0], knots[-1])
        return spline(inside) + (at - inside)[:, None] * spline(inside, 1)

    curve = answer("calibration", **rows)["smooth_curve"]
    fits = [glm(labels, basis(log_odds), cov_type=kind) for kind in ("nonrobust", "HC0")]
    predicted = [fit.get_prediction(basis(logit(curve["scores"]))) for fit in fits]
    assert curve["positive_rate"] == pytest.approx(predicted[0].predicted_mean, abs=1e-4)
    assert curve["low"] == pytest.approx(np.minimum(*(each.conf_int()[:, 0] for each in predicted)), abs=1e-4)


def test_the_error_is_the_binned_mean_square_less_its_bias():
    rows = risks(9, 500, slope=0.3)
    errors = (rows["labels"] - rows["scores"])[rows["scores"].argsort()].reshape(10, 50)
    expected = np.sqrt(np.mean(errors.mean(axis=1) ** 2 - errors.var(axis=1, ddof=1) / 50))
    assert answer("calibration", **rows)["calibration_error"]["value"] == close_to(expected)


def test_half_the_true_risk_is_warned_of():
    found = answer("calibration", labels=[1, 0, 1, 0], scores=[0.005, 0.005, 0.05, 0.05], counts=[200, 19800, 100, 900])
    assert found["observed_expected"]["value"] == close_to(2.0)
    assert warned(found, "miscalibrated") == {
        "/observed_expected": "The probabilities are too low: positives are 2 times as common as they predict."
    }


def test_a_calibrated_model_is_not():
    found = answer("calibration", labels=[1, 0, 1, 0], scores=[0.1, 0.1, 0.7, 0.7], counts=[10, 90, 70, 30])
    assert values(found, (*FITTED, "calibration_error")) == close_to([1, 0, 1, 0], 1e-9)
    assert found["calibration_error"]["low"] == 0
    assert not found["warnings"]


def test_a_wrong_slope_and_a_wiggle_are_warned_of_where_they_show():
    tilted = answer("calibration", **risks(10, 2000, slope=0.6, shift=0, centre=0))
    assert "too extreme" in warned(tilted, "miscalibrated")["/slope"]
    positives = np.array([300, 200, 500, 800, 700]) + np.array([-50, 100, 0, -100, 50])
    scores = np.tile([0.2, 0.4, 0.5, 0.6, 0.8], 2)
    wiggly = answer("calibration", labels=np.arange(10) < 5, scores=scores, counts=np.r_[positives, 1000 - positives])
    assert list(warned(wiggly, "miscalibrated")) == ["/calibration_error"]


@pytest.mark.parametrize(("counts", "score"), [([2, 998], 0.0003), ([20, 0], 0.97)])
def test_what_chance_often_gives_is_no_proof(counts, score):
    found = answer("calibration", labels=[1, 0], scores=[score, score], counts=counts)
    assert found["observed_expected"]["low"] < 1 < found["observed_expected"]["high"]
    assert "miscalibrated" not in codes(found)


def test_no_positives_where_many_were_due_is_proof():
    found = answer("calibration", labels=[0, 0], scores=[0.1, 0.2], counts=[100, 100])
    assert values(found) == [None, None, 0]
    assert "too high" in warned(found, "miscalibrated")["/observed_expected"]


@pytest.mark.parametrize("size", [600, 40_000])
def test_certain_rows_are_left_out_of_the_fits_and_counted_elsewhere(size):
    rows = risks(11, size)
    more = {"labels": np.r_[rows["labels"], 1, 0, 0, 1], "scores": np.r_[rows["scores"], 0, 0, 0, 1]}
    found = answer("calibration", **more)
    assert values(found)[:2] == close_to(values(answer("calibration", **rows))[:2], 1e-7)
    assert found["observed_expected"]["value"] == close_to(more["labels"].sum() / more["scores"].sum())
    assert "in 4 of the rows, and wrong in 1 of" in warned(found, "certain_scores")["/slope"]


@pytest.mark.parametrize(
    ("scores", "why"),
    [
        ([0.1, 0.2, 0.6, 0.9], "separate the classes"),
        ([0.9, 0.5, 0.5, 0.1], "separate the classes"),
        ([0.3, 0.3, 0.3, 0.3], "all the same"),
        ([0, 0.3, 1, 1], "both classes"),
    ],
)
def test_a_slope_that_does_not_exist_is_null_with_its_reason(scores, why):
    found = answer("calibration", labels=[0, 0, 1, 1], scores=scores, counts=[20] * 4)
    assert found["slope"]["value"] is found["smooth_curve"] is None
    assert why in warned(found, "undefined")["/slope"]
    assert found["observed_expected"]["value"] == close_to(2 / sum(scores))


def test_probabilities_that_are_far_off_still_get_their_intercept():
    found = answer("calibration", labels=[0, 1, 0, 1], scores=[1e-200, 1e-200, 1e-100, 1e-100], counts=[9, 3, 1, 3])
    fitted = expit(logit(np.array([1e-200, 1e-100])) + found["intercept"]["value"])
    assert fitted @ [12, 4] == pytest.approx(6)


def test_few_events_among_few_likely_rows_get_the_limit_on_the_scale_of_their_root():
    rows = {"labels": [1, 0, 0], "scores": [0.25, 0.25, 1e-9], "counts": [2, 2, 10_000]}
    found = answer("calibration", **rows)["observed_expected"]
    root = np.sqrt(found["value"])
    assert found["low"] == pytest.approx((root - 1.959964 * found["standard_error"] / 2 / root) ** 2)


def test_a_significant_gap_whose_estimate_is_zero_is_not_given_a_size():
    found = answer("calibration", labels=[0, 1, 0, 1], scores=[0.074, 0.963, 0.072, 0.006])
    (message,) = (each["message"] for each in found["warnings"] if each["code"] == "miscalibrated")
    assert found["calibration_error"]["value"] == 0
    assert message.startswith("In some ranges, the probabilities differ significantly from the observed rates.")


def test_a_slope_is_found_where_one_class_has_almost_no_weight():
    labels, scores = (
        np.array([1, 0, *[1] * 7]),
        np.array([0.4155, 0.473, 0.9437, *[0.9646] * 3, 0.9714, 0.9866, 0.99985]),
    )
    weights = np.where(labels, 1e-6 / 8, 1 - 1e-6)
    log_odds = logit(scores) - logit(0.47)

    def loss(slope):
        def at(intercept):
            return weights @ np.logaddexp(0, (1 - 2 * labels) * (intercept + slope * log_odds)) * 1e6

        return minimize_scalar(at, (-20, -10), tol=1e-12).fun

    found = answer("calibration", labels=labels, scores=scores, prevalence=1e-6)
    assert found["slope"]["value"] == pytest.approx(minimize_scalar(loss, (1, 8), tol=1e-10).x, rel=1e-5)


@pytest.mark.parametrize("scale", [1e-100, 1e-300, 1e-315])
def test_the_intercept_makes_up_for_tiny_probabilities(scale):
    found = answer("calibration", labels=[0, 1, 0, 0], scores=[scale] * 4)
    assert found["intercept"]["value"] == close_to(logit(0.25) - np.log(scale), 1e-9)
