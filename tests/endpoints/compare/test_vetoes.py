"""What stops a challenger whose averages look good: a lost class, wrong odds, and silence on the hard rows."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import average_precision_score, f1_score

import rocserve
from tests.answers import answer, class_rows, close_to, codes, refusal
from tests.challengers import CLASSES, lost_class, pair, wrong_odds


@pytest.mark.parametrize("options", [{}, {"decide_on": ["accuracy"]}, {"margin": 0.1}], ids=str)
def test_a_lost_class_vetoes_a_better_average(options):
    rows = lost_class()
    found = answer("compare", **rows, **options)
    assert (found["verdict"], found["comparisons"][0]["f1"]["verdict"]) == ("worse", "better")
    assert found["blocking"][0] == "/classes/0/comparisons/0/f1"
    assert found["can_veto"] == {"classes/f1": options.get("margin", 0.05)}
    old, new = (f1_score(rows["labels"], model["predictions"], average=None)[0] for model in rows["models"])
    assert found["classes"][0]["comparisons"][0]["f1"]["value"] == close_to(new - old)


@pytest.mark.parametrize(("class_margin", "verdict"), [(0.6, "worse"), (0.8, "better"), (1, "better")])
def test_the_class_margin_sets_what_a_class_may_lose(class_margin, verdict):
    assert answer("compare", **lost_class(), class_margin=class_margin)["verdict"] == verdict


def test_a_class_margin_needs_classes():
    assert refusal("compare", **wrong_odds(1), class_margin=0.1)[:2] == (422, "/class_margin")


def test_differences_of_classes_are_bonferroni_adjusted():
    rows = lost_class()
    alone = pair("predictions", *(model["predictions"] == 3 for model in rows["models"]))
    expected = answer("compare", labels=rows["labels"] == 3, **alone, confidence=1 - 0.05 / CLASSES)
    found = answer("compare", **rows)["classes"][3]["comparisons"][0]["f1"]
    assert [found[end] for end in ("low", "high")] == close_to(
        [expected["comparisons"][0]["f1"][end] for end in ("low", "high")]
    )


def test_without_predictions_a_label_vetoes_by_average_precision():
    old, truth = class_rows(0, 2_000, multilabel=True).values()
    new = np.where(np.arange(4) == 1, old[::-1], old + truth / 2)
    found = answer("compare", label_matrix=truth, **pair("score_matrix", old, new))
    assert found["comparisons"][0]["average_precision"]["verdict"] == "better"
    assert (found["verdict"], found["blocking"]) == ("worse", ["/classes/1/comparisons/0/average_precision"])
    loss = average_precision_score(truth[:, 1], new[:, 1]) - average_precision_score(truth[:, 1], old[:, 1])
    assert found["classes"][1]["comparisons"][0]["average_precision"]["value"] == close_to(loss)


def test_a_lost_class_is_named_in_the_summary_and_the_report():
    assert "new is worse than old in F1 for class 0, by more than the class margin of 0.05" in str(
        rocserve.compare(**lost_class())
    )
    verdict, regressed = rocserve.report(**lost_class())["findings"][:2]
    assert (verdict["code"], regressed["code"]) == ("worse", "regressed_class")
    assert regressed["pointer"] == "/compare/classes/0/comparisons/0/f1"


@pytest.mark.parametrize("factor", [4, 1 / 4])
def test_wrong_odds_veto_a_better_ranking(factor):
    rows = wrong_odds(factor)
    found = answer("compare", **rows)
    (comparison,) = found["comparisons"]
    assert (found["verdict"], comparison["verdict"], comparison["auc"]["verdict"]) == ("worse", "worse", "better")
    assert (found["blocking"], codes(found) - {"hard_scores"}) == (["/comparisons/0/calibration"], set())
    for role, model in zip(("baseline", "model"), rows["models"], strict=True):
        alone = answer("calibration", labels=rows["labels"], counts=rows["counts"], scores=model["scores"])
        assert comparison["calibration"][role] == {name: alone[name] for name in comparison["calibration"][role]}
        ratio = comparison["calibration"][role]["observed_expected"]["value"]
        assert ratio == close_to(2000 / np.dot(rows["counts"], model["scores"]))
    assert "new is worse than old in calibration" in str(rocserve.compare(**rows))
    assert "in calibration: its calibration error is" in rocserve.report(**rows)["findings"][0]["message"]


@pytest.mark.parametrize(
    "request_",
    [
        wrong_odds(1),
        wrong_odds(4, old=(0.4, 0.9)),
        wrong_odds(4, old=(1, 6)),
        wrong_odds(4) | {"decide_on": ["auc"]},
        wrong_odds(4) | {"optimize": "f1"},
        wrong_odds(4) | {"groups": [0] * 8},
    ],
    ids=["calibrated", "a miscalibrated baseline", "no probabilities", "decide_on", "a threshold", "groups"],
)
def test_calibration_does_not_veto(request_):
    found = answer("compare", **request_)
    assert found["verdict"] != "worse"
    assert "calibration" not in found["comparisons"][0]


@pytest.mark.parametrize(("factor", "verdict"), [(1, "better"), (3, "worse")])
def test_wrong_odds_veto_with_rare_positives(factor, verdict):
    risks = np.repeat([0.001, 0.009], 2)
    rows = {"labels": [1, 0] * 2, "counts": [50, 49_950, 450, 49_550]}
    assert answer("compare", **rows, **pair("scores", [0.005] * 4, risks / factor))["verdict"] == verdict


def test_a_baseline_that_seems_off_only_by_chance_keeps_the_veto():
    rows = {"labels": [1, 0] * 2, "counts": [8, 9_992, 70, 9_930]}
    response = answer("compare", **rows, **pair("scores", [0.005] * 4, np.repeat([0.001, 0.009], 2) / 3))
    ratio = response["comparisons"][0]["calibration"]["baseline"]["observed_expected"]
    assert (response["verdict"], ratio["value"]) == ("worse", close_to(0.78))


def silent(kind, is_silent):
    """Two equal models, of which the challenger is null where `is_silent` of each row's distance from a tie."""
    random = np.random.default_rng(0)
    log_odds = random.normal(0, 2, (2_000, 3))
    truth, scores = random.random(log_odds.shape) < expit(log_odds), expit(log_odds)
    nulls = is_silent(np.abs(log_odds), random)
    if kind == "score_matrix":
        return {"label_matrix": truth.astype(int), **pair(kind, scores, np.where(nulls, np.nan, scores))}
    old = scores[:, 0] if kind == "scores" else (scores[:, 0] > 0.5).astype(int)
    return {"labels": truth[:, 0], **pair(kind, old, np.where(nulls[:, 0], None, old).tolist())}


@pytest.mark.parametrize("function", [rocserve.compare, rocserve.report])
@pytest.mark.parametrize("kind", ["scores", "predictions", "score_matrix"])
def test_a_challenger_cannot_win_by_silence_on_hard_rows(function, kind):
    with pytest.raises(rocserve.InputError, match=rf"models\[1\]\.{kind}: 'new' has nulls .* fallback"):
        function(**silent(kind, lambda distance, _: distance < 0.6), drop_missing=True)


@pytest.mark.parametrize("kind", ["scores", "predictions", "score_matrix"])
def test_nulls_at_random_are_dropped(kind):
    rows = silent(kind, lambda distance, random: random.random(distance.shape) < 0.3)
    assert rocserve.compare(**rows, drop_missing=True)["data"]["dropped"] > 0


def test_a_bias_within_the_margin_is_accepted():
    rows = silent("scores", lambda distance, _: distance < 0.6)
    assert rocserve.compare(**rows, drop_missing=True, margin=0.1)["verdict"] == "non_inferior"


def test_the_message_gives_the_baseline_with_and_without_the_rows():
    rows = {"labels": list("abcab"), "counts": [300, 300, 200, 100, 100], "decide_on": ["accuracy"]}
    with pytest.raises(rocserve.InputError, match=r"200 of 1,000 rows.* `accuracy` is 1\.000 instead of 0\.900"):
        rocserve.compare(**rows, **pair("predictions", list("abcac"), [*"abc", None, None]), drop_missing=True)


def test_silence_on_a_few_rows_that_hold_many_of_the_positives_is_rejected():
    rows = {"labels": [1, 1, 0, 0], "counts": [200, 200, 1_000, 98_600], "drop_missing": True}
    with pytest.raises(rocserve.InputError, match="200 of 100,000 rows"):
        rocserve.compare(**rows, **pair("scores", [3, 0, 2, 1], [3, None, 2, 1]))


@pytest.mark.parametrize("function", [rocserve.threshold, rocserve.report])
def test_a_capacity_in_rows_cannot_go_with_prevalence(function):
    with pytest.raises(rocserve.InputError, match=r"max_flagged_rate.*weights"):
        function(labels=[1, 0, 1, 0], scores=[0.9, 0.7, 0.4, 0.2], prevalence=0.01, max_flagged=2)
