import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, norm

from rocserve.core.contrasts.comparison import VERDICTS, holm, verdict
from tests import exact
from tests.answers import answer, close_to, scored_rows

ROWS = scored_rows(1, 600, shift=2)
NOISE = np.random.default_rng(2).standard_normal((3, 600))
MODELS = [
    {"name": name, "scores": ROWS["scores"] + spread * noise}
    for name, spread, noise in zip("abc", (0.15, 0.02, 0.5), NOISE, strict=True)
]


def compared(models=MODELS, **options):
    return answer("compare", labels=ROWS["labels"], models=models, **options)


def test_pairs_rankings_and_the_lowest_verdict():
    found = compared()
    assert [(each["model"], each["baseline"]) for each in found["comparisons"]] == [("b", "a"), ("c", "a"), ("c", "b")]
    assert [each["auc"]["verdict"] for each in found["comparisons"]] == ["better", "worse", "worse"]
    assert found["rankings"]["auc"] == ["b", "a", "c"]
    assert found["verdict"] == "worse"
    assert compared(baseline="c")["verdict"] == "better"
    assert compared(baseline="a", margin=0.5)["verdict"] == "non_inferior"


def test_p_values_are_the_textbook_ones():
    (found,) = compared(MODELS[:2], threshold=0.5)["comparisons"]
    first, second = ((model["scores"] >= 0.5) == ROWS["labels"] for model in MODELS[:2])
    for name, among in (("accuracy", True), ("recall", ROWS["labels"] == 1)):
        test = binomtest(int((first & ~second & among).sum()), int(((first != second) & among).sum()))
        assert found[name]["p_value"] == close_to(test.pvalue)
    for name in ("auc", "average_precision", "precision", "f1"):
        z = found[name]["value"] / found[name]["standard_error"]
        assert found[name]["p_value"] == close_to(2 * norm.sf(abs(z)))


def test_intervals_hold_jointly():
    among_three, alone = compared()["comparisons"][0], compared(MODELS[:2], confidence=1 - 0.05 / 3)["comparisons"][0]
    assert [among_three["auc"][end] for end in ("low", "high")] == close_to([alone["auc"]["low"], alone["auc"]["high"]])


def test_holm():
    assert holm(np.array([0.04, 0.01, 0.03, 0.5]), 4).tolist() == close_to([0.09, 0.04, 0.09, 0.5])
    assert holm(np.array([math.nan, 0.6, 0.01]), 3).tolist() == pytest.approx([math.nan, 1, 0.03], nan_ok=True)
    differences = [each["auc"] for each in compared()["comparisons"]]
    p_values = np.array([each["p_value"] for each in differences])
    assert [each["adjusted_p_value"] for each in differences] == holm(p_values, p_values.size).tolist()


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.001, 0.3, "better"),
        (0, 0.3, "non_inferior"),
        (-0.09, -0.01, "non_inferior"),
        (-0.1, 0.3, "inconclusive"),
        (-0.3, -0.1, "inconclusive"),
        (-0.3, -0.11, "worse"),
        (math.nan, math.nan, "inconclusive"),
    ],
)
def test_verdicts_at_a_margin_of_a_tenth(low, high, expected):
    assert VERDICTS[verdict(np.array([low]), np.array([high]), 0.1).item()] == expected


@given(exact.binary_rows(), st.data())
def test_dominance_against_the_heights_between_all_bends(rows, data):
    other = rows | {"scores": data.draw(st.permutations(rows["scores"]))}
    paths = [[(0, 0), *((at["fpr"], at["recall"]) for at in exact.operating_points(each))] for each in (rows, other)]
    bends = sorted({x for path in paths for x, _ in path})
    # Both curves are straight between bends, so their order shows next to each bend.
    slivers = [(x + side, x + side + 2**-30) for x in map(float, bends) for side in (2**-30, -(2**-29))]
    gaps = [(exact.area_under(paths[0], *ends) - exact.area_under(paths[1], *ends)) * 2**30 for ends in slivers]
    above, below = max(gaps) > 1e-14, min(gaps) < -1e-14
    models = [{"name": "one", "scores": rows.pop("scores")}, {"name": "other", "scores": other["scores"]}]
    dominant = answer("compare", **rows, models=models)["comparisons"][0]["dominant"]
    assert dominant == (None if above == below else "one" if above else "other")


def test_each_model_has_its_own_threshold_and_direction():
    turned = [MODELS[0], {"name": "turned", "scores": -10 * MODELS[0]["scores"]}]
    (found,) = compared(turned, thresholds=[0.5, -5], directions=["higher", "lower"])["comparisons"]
    assert {found[name]["value"] for name in ("auc", "average_precision", "accuracy", "f1")} == {0}


def test_a_model_with_predictions_is_judged_by_f1():
    hard = {"name": "hard", "predictions": MODELS[2]["scores"] >= 0.5}
    found = compared([hard, MODELS[1]], thresholds=[None, 0.5])
    assert (found["models"][0]["auc"]["value"], found["comparisons"][0]["auc"]["verdict"]) == (None, "inconclusive")
    assert found["verdict"] == found["comparisons"][0]["f1"]["verdict"] == "better"


def test_chosen_thresholds_give_a_verdict_that_the_bootstrap_does_not_change():
    options = {"optimize": "f1", "decide_on": ["f1"], "baseline": "c"}
    without, with_it = compared(**options), compared(**options, bootstrap=200)
    assert without["comparisons"] == with_it["comparisons"]
    assert without["verdict"] == "better"


def test_each_arm_is_its_own_rows():
    arms = np.where(NOISE[0] > 0.3, "new", "control")
    found = answer("compare", **ROWS, arms=arms.tolist(), baseline="new")
    assert [model["name"] for model in found["models"]] == ["control", "new"]
    for model in found["models"]:
        alone = answer("roc", **{name: column[arms == model["name"]] for name, column in ROWS.items()})
        assert (model["auc"], model["data"]) == (close_to(alone["auc"]), alone["data"])


@pytest.mark.parametrize(("heaviest", "pseudo_count"), [(1.5, 0.5), (30, 1)])
def test_a_difference_allows_for_a_heavier_row_under_long_tailed_weights(heaviest, pseudo_count):
    """The models agree on every row, so the interval is the allowance alone."""
    weights, scores = np.r_[np.ones(5_000), heaviest], np.arange(5_001) % 3
    models = [{"name": name, "scores": scores} for name in ("old", "new")]
    found = answer("compare", labels=np.arange(5_001) < 1_000, models=models, weights=weights)
    assert found["comparisons"][0]["auc"]["high"] == pytest.approx(1.96 * pseudo_count / 1_000, rel=0.01)
