"""`at_fpr` and `at_tpr`, against scikit-learn's curve and the threshold endpoint."""

import numpy as np
import pytest
from sklearn.metrics import roc_curve

from tests.answers import answer, class_rows, close_to, refusal, scored_rows

RATES = [0, 0.01, 0.1, 0.5, 0.9, 1]


@pytest.mark.parametrize("decimals", [None, 1])
@pytest.mark.parametrize("weights", [None, np.random.default_rng(0).uniform(0.2, 3, 400)])
def test_the_points_are_on_the_curve_of_scikit_learn(decimals, weights):
    rows = scored_rows(1, decimals=decimals)
    found = answer("roc", **rows, weights=weights, at_fpr=RATES, at_tpr=RATES)
    fpr, tpr, _ = roc_curve(*rows.values(), sample_weight=weights, drop_intermediate=False)
    for rate, by_fpr, by_tpr in zip(RATES, found["at_fpr"], found["at_tpr"], strict=True):
        assert by_fpr["rate"] == by_tpr["rate"] == rate
        assert by_fpr["tpr"]["value"] == close_to(tpr[fpr <= rate + 1e-12].max())
        assert by_tpr["fpr"]["value"] == close_to(fpr[tpr >= rate - 1e-12].min())
        for point in (by_fpr, by_tpr):
            flagged = rows["scores"] >= point["threshold"]
            for name, side in (("tpr", rows["labels"] == 1), ("fpr", rows["labels"] == 0)):
                share = np.average(flagged[side], weights=None if weights is None else weights[side])
                assert point[name]["value"] == close_to(share)


def test_a_point_is_what_max_fpr_chooses_in_segments_too():
    fields = scored_rows(2) | {"clusters": np.arange(400) % 50, "segments": {"shop": np.arange(400) % 3}}
    found, chosen = answer("roc", **fields, at_fpr=[0.1]), answer("threshold", **fields, max_fpr=0.1)
    for own, other in zip([found, *found["segments"]], [chosen, *chosen["segments"]], strict=True):
        expected = {"threshold": other["threshold"], "tpr": other["metrics"]["recall"], "fpr": other["metrics"]["fpr"]}
        assert own["at_fpr"] == [close_to({"rate": 0.1} | expected)]


def test_an_average_is_the_mean_of_its_classes_own_points():
    found = answer("roc", **class_rows(3), at_fpr=[0.2])
    assert found["at_fpr"][0]["threshold"] is None
    own = [each["at_fpr"][0]["tpr"]["value"] for each in found["classes"]]
    assert found["at_fpr"][0]["tpr"]["value"] == close_to(np.mean(own))
    assert refusal("roc", **class_rows(3), at_tpr=[0.2], average="micro")[:2] == (422, "/at_tpr")


def test_a_rate_finer_than_the_rows_is_warned_of():
    warnings = answer("roc", **scored_rows(4), at_fpr=[0.1, 0.001])["warnings"]
    assert [(each["code"], each["pointer"]) for each in warnings] == [("beyond_resolution", "/at_fpr/1")]


def test_one_class_has_no_points():
    (point,) = answer("roc", labels=[0, 0], scores=[0.2, 0.4], at_tpr=[0.5])["at_tpr"]
    assert point["threshold"] is point["tpr"]["value"] is point["fpr"]["value"] is None
