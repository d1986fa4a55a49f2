"""A gate that can be polled, and the positives that would settle a comparison."""

import numpy as np
import pytest
from scipy import stats

from tests.answers import answer, class_rows, close_to, codes, refusal, scored_rows

ARMS = {"labels": [1, 1, 0, 0] * 2, "scores": [1, 0] * 4, "arms": list("aaaabbbb"), "baseline": "a"}
COUNTS = np.array([160, 40, 200, 1_800, 144, 56, 200, 1_800])


def canary(times, **options):
    return answer("compare", **ARMS, counts=(COUNTS * times).astype(int), **{"decide_on": ["auc"]} | options)


def difference(times, **options):
    return canary(times, **options)["comparisons"][0]["auc"]


def test_what_one_look_calls_worse_takes_more_rows_when_polled():
    assert [canary(2, sequential=polled)["verdict"] for polled in (False, True)] == ["worse", "inconclusive"]
    assert canary(10, sequential=True)["verdict"] == "worse"


@pytest.mark.parametrize("margin", [0, 0.03])
def test_the_interval_is_robbins_normal_mixture(margin):
    found, positives = difference(5, sequential=True, margin=margin), 1_000
    error = np.hypot(found["standard_error"], 1.5 / positives)
    prior = max(2 * margin, 0.025)

    def evidence(value):
        return stats.norm.pdf(value, scale=np.hypot(prior, error)) / stats.norm.pdf(value, scale=error)

    z = stats.norm.isf(stats.t.sf((found["high"] - found["value"]) / error, positives - 1))
    assert evidence(z * error) == pytest.approx(1 / 0.05)
    assert found["p_value"] == pytest.approx(1 / evidence(found["value"]))


def test_nothing_is_said_before_thirty_observations():
    rows = {"labels": [1, 0, 1, 0], "scores": [1, 0, 0, 1], "arms": list("aabb"), "baseline": "a", "sequential": True}
    early, later = (answer("compare", **rows, counts=[positives, 500] * 2) for positives in (29, 30))
    assert (early["verdict"], early["comparisons"][0]["auc"]["low"]) == ("inconclusive", None)
    assert (codes(early) - codes(later), later["verdict"]) == ({"too_few_for_sequential"}, "worse")


def test_a_small_canary_that_has_met_no_hard_positive_is_not_yet_better():
    found = answer("compare", **ARMS, counts=[600, 150, 0, 2_000, 35, 0, 0, 100], sequential=True, decide_on=["auc"])
    assert (found["comparisons"][0]["auc"]["value"], found["verdict"]) == (close_to(0.1), "inconclusive")


def test_segments_and_vetoes_are_polled_too():
    options = {"segments": {"all": [0] * 8}, "threshold": 1, "decide_on": None, "margin": 0.01}
    once, polled = (
        canary(4, sequential=each, **options)["segments"][0]["comparisons"][0]["f1"] for each in (False, True)
    )
    assert polled["value"] == once["value"]
    assert polled["high"] - polled["low"] > 1.4 * (once["high"] - once["low"])


@pytest.mark.parametrize(
    "fields",
    [
        ARMS | {"weights": COUNTS},
        ARMS | {"max_fpr": 0.5},
        ARMS | {"groups": [0] * 8},
        ARMS | {"targets": {"auc": 0.5}},
        ARMS | {"decide_on": ["log_loss"]},
        class_rows(1, 8, multilabel=True) | {"arms": ARMS["arms"], "baseline": "a"},
    ],
    ids=["weights", "chosen", "groups", "targets", "unbounded", "multilabel"],
)
def test_what_has_not_been_shown_to_hold_is_refused(fields):
    assert refusal("compare", **fields, sequential=True)[:2] == (422, "/sequential")


@pytest.mark.parametrize("sequential", [False, True])
def test_with_the_positives_needed_the_lead_is_the_half_width_and_a_fifth_of_luck(sequential):
    options = {"margin": 0.06, "sequential": sequential}
    needed = difference(1, **options)["positives_needed"]
    grown = difference(needed / 400, **options)
    assert grown["positives_needed"] is None
    assert (grown["low"] + 0.06) / grown["standard_error"] == pytest.approx(stats.norm.ppf(0.8), abs=0.1)


def test_no_number_of_positives_lets_a_loss_past_the_margin_pass():
    found = difference(1, margin=0.03)
    assert (found["verdict"], found["positives_needed"]) == ("inconclusive", None)


def test_the_positives_needed_allow_for_the_rule_of_three():
    labels, scores = scored_rows(1, 300).values()
    models = [{"name": name, "scores": scores} for name in "ab"]
    found = answer("compare", labels=labels, models=models, margin=0.01)["comparisons"][0]["auc"]
    assert found["positives_needed"] == close_to(300)


def test_a_small_pilot_asks_for_more_than_its_own_error_implies():
    found = difference(1 / 8, margin=0.06)
    textbook = 50 * (2.8016 * found["standard_error"] / (found["value"] + 0.06)) ** 2
    assert found["positives_needed"] / textbook == pytest.approx((1 + 2 / 25) ** 2, rel=0.02)
