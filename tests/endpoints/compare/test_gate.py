"""Verdicts: what passes, what blocks, and what is no reason to block."""

import numpy as np
import pytest
from sklearn import metrics as sklearn

from tests.answers import answer, class_rows, close_to, codes, scored_rows


def compare(old, new, **fields):
    models = [{"name": "old", "scores": old}, {"name": "new", "scores": new}]
    return answer("compare", models=models, baseline="old", max_points=0, **fields)


def flags_everything(**options):
    """The new model ranks as the old one does, but all its scores are over 0.5."""
    rows = {"labels": [1, 1, 0, 0], "counts": [700, 300, 900, 8100]}
    return compare([0.9, 0.2, 0.6, 0.1], [0.99, 0.7, 0.8, 0.6], **rows, threshold=0.5, **options)


def test_a_given_threshold_can_veto():
    found = flags_everything(margin=0.02)
    assert (found["verdict"], found["blocking"]) == ("worse", ["/comparisons/0/f1"])
    assert found["comparisons"][0]["verdict"] == "worse"
    assert flags_everything(margin=0.02, margins={"f1": 0.5})["verdict"] == "non_inferior"


def test_what_is_worse_is_listed_before_what_is_inconclusive():
    assert flags_everything()["blocking"] == [f"/comparisons/0/{name}" for name in ("f1", "auc", "average_precision")]


def test_decide_on_replaces_the_vetoes():
    found = flags_everything(margin=0.02, decide_on=["auc"])
    assert (found["verdict"], found["blocking"], found["decided_on"]) == ("non_inferior", [], {"auc": 0.02})


@pytest.mark.parametrize(
    ("metric", "value", "verdict"),
    [("fpr", 0.9, "worse"), ("fnr", -0.3, "better"), ("cost", 0.78, "worse"), ("specificity", -0.9, "worse")],
)
def test_a_difference_keeps_its_sign_and_the_verdict_follows_the_better_side(metric, value, verdict):
    found = flags_everything(decide_on=[metric])
    assert (found["comparisons"][0][metric]["value"], found["verdict"]) == (close_to(value), verdict)


@pytest.mark.parametrize(("metric", "oracle"), [("log_loss", sklearn.log_loss), ("brier", sklearn.brier_score_loss)])
def test_a_loss_can_decide(metric, oracle):
    labels, scores = scored_rows(1, 2_000, prevalence=0.5, shift=1).values()
    found = compare(scores, scores**4, labels=labels, decide_on=[metric])
    difference = oracle(labels, scores**4) - oracle(labels, scores)
    assert (found["comparisons"][0][metric]["value"], found["verdict"]) == (close_to(difference), "worse")
    assert found["models"][0][metric]["value"] == close_to(oracle(labels, scores))


def test_a_multiclass_loss_can_decide():
    labels, scores = (class_rows(2, 1_000)[name] for name in ("labels", "score_matrix"))
    flat = np.full(scores.shape, 0.25)
    models = [{"name": "old", "score_matrix": flat}, {"name": "new", "score_matrix": scores}]
    found = answer("compare", labels=labels, models=models, decide_on=["log_loss"])
    assert found["comparisons"][0]["log_loss"]["value"] == close_to(sklearn.log_loss(labels, scores) - np.log(4))
    assert found["verdict"] == "better"


def test_a_range_can_veto():
    """The new model is better overall, and worse where few negatives are flagged."""
    rows = {"labels": [1, 1, 1, 0, 0, 0], "counts": [300, 600, 100, 30, 470, 500], "margin": 0.05}
    old, new = [5, 1, 1, 3, 1, 1], [3, 3, 3, 4, 1, 1]
    assert compare(old, new, **rows)["verdict"] == "better"
    found = compare(old, new, **rows, fpr_range=[0, 0.02])
    assert (found["verdict"], found["blocking"]) == ("worse", ["/comparisons/0/partial_auc_standardized"])


def collapsed_in_a_segment(**options):
    rows = {"labels": [1, 1, 0, 0] * 2, "counts": [7000, 3000, 1000, 9000, *[150] * 4]}
    segments = {"shop": ["all"] * 8, "country": ["US"] * 4 + ["BR"] * 4}
    return compare([3, 0, 1, 0, 3, 2, 1, 0], [3, 2, 1, 0, 3, 0, 2, 1], **rows, segments=segments, **options)


def test_a_segment_can_veto():
    found = collapsed_in_a_segment()
    assert (found["verdict"], found["comparisons"][0]["verdict"]) == ("worse", "better")
    assert found["blocking"] == ["/segments/1/comparisons/0/auc", "/segments/1/comparisons/0/average_precision"]
    assert (found["segments"][1]["value"], found["segments"][1]["verdict"]) == ("BR", "worse")
    assert collapsed_in_a_segment(gate_segments=False)["verdict"] == "better"


def test_a_segment_that_is_surely_but_barely_worse_does_not_veto():
    rows = {"labels": [1, 1, 0] * 2, "counts": [10**6, 10**6, 10**6, 10**6, 2_000, 10**6]}
    found = compare([2, 0, 1, 2, 2, 1], [2, 2, 1, 2, 0, 1], **rows, segments={"shop": list("aaabbb")})
    assert (found["segments"][1]["verdict"], found["verdict"]) == ("worse", "better")


def test_a_model_that_cannot_meet_the_constraint_does_not_pass():
    rows = {"labels": [1, 1, 1, 0, 0], "counts": [300, 500, 200, 100, 9000], "min_precision": 0.95, "margin": 0.1}
    strong, weak = [3, 2, 0, 2, 0], [2, 2, 0, 2, 0]
    found = compare(strong, weak, **rows)
    assert (found["verdict"], found["blocking"]) == ("inconclusive", ["/models/1/metrics"])
    assert compare(weak, weak, **rows)["verdict"] == "non_inferior"


@pytest.mark.parametrize("options", [{}, {"threshold": 1}, {"min_precision": 0.2}, {"decide_on": ["brier"]}], ids=str)
def test_arms_that_differ_only_in_their_base_rate_are_alike(options):
    rows = {"labels": [1, 1, 0, 0] * 2, "scores": [1, 0] * 4, "arms": list("aaaabbbb"), "baseline": "a"}
    counts = [16_000, 4_000, 40_000, 760_000, 8_000, 2_000, 40_000, 760_000]
    found = answer("compare", **rows, counts=counts, margin=0.05, **options)
    (comparison,) = found["comparisons"]
    assert comparison["prevalence"] == close_to(30 / 1630)
    assert all(abs(each["value"]) < 1e-12 for each in comparison.values() if isinstance(each, dict))
    assert found["verdict"] == "non_inferior"
    assert found["models"][0]["average_precision"]["value"] > found["models"][1]["average_precision"]["value"] + 0.05


def test_arms_in_a_segment_are_compared_at_its_own_prevalence():
    labels, scores = scored_rows(3, 600).values()
    shop, arms = np.arange(600) % 3, np.arange(600) // 300
    found = answer("compare", labels=labels, scores=scores, arms=arms, baseline="0", segments={"shop": shop})
    share, own = labels[shop == 1].mean(), [(shop == 1) & (arms == arm) for arm in (0, 1)]
    old, new = (answer("pr", labels=labels[rows], scores=scores[rows], prevalence=share) for rows in own)
    (comparison,) = found["segments"][1]["comparisons"]
    assert comparison["prevalence"] == close_to(share)
    difference = new["average_precision"]["value"] - old["average_precision"]["value"]
    assert comparison["average_precision"]["value"] == close_to(difference)


@pytest.mark.parametrize(("positives", "verdict"), [(296, "inconclusive"), (300, "non_inferior")])
def test_the_rule_of_three(positives, verdict):
    counts = [positives * 3 // 4, positives // 4, 400, 3_600]
    found = compare([1, 0, 1, 0], [1, 0, 1, 0], labels=[1, 1, 0, 0], counts=counts, margin=0.01)
    assert (found["verdict"], "too_few_for_margin" in codes(found)) == (verdict, verdict == "inconclusive")


@pytest.mark.parametrize(("cost", "verdict"), [(10, "non_inferior"), (11, "inconclusive")])
def test_the_rule_of_three_counts_the_largest_cost(cost, verdict):
    rows = {"labels": [1, 1, 0, 0], "counts": [75, 25, 100, 800], "threshold": 1, "cost_fn": cost}
    assert compare([1, 0, 1, 0], [1, 0, 1, 0], **rows, decide_on=["cost"], margins={"cost": 0.03})["verdict"] == verdict


def test_one_sure_gain_and_one_clear_one_are_better():
    random = np.random.default_rng(1)
    labels, found = np.arange(1_000) < 100, set()
    for noise in random.standard_normal((20, 1_000)):
        gated = compare(noise + 3.3 * labels, noise + 3.9 * labels, labels=labels)
        auc, precision = (gated["comparisons"][0][name] for name in ("auc", "average_precision"))
        if (auc["verdict"], precision["verdict"]) == ("inconclusive", "better"):
            is_clear = auc["value"] > 1.9842169515 * auc["standard_error"]
            assert (gated["verdict"], gated["blocking"] == []) == ("better" if is_clear else "inconclusive", is_clear)
            found.add(is_clear)
    assert True in found


def test_the_areas_within_groups_decide():
    """The new model knows which users click much, and ranks worse within each."""
    random = np.random.default_rng(4)
    users = np.arange(6_000) // 30
    keenness, relevance = random.normal(0, 2, 200)[users], random.standard_normal(6_000)
    labels = keenness + relevance + random.logistic(size=6_000) > 0
    old, new = relevance, keenness + 0.1 * (relevance + random.standard_normal(6_000))
    assert compare(old, new, labels=labels)["verdict"] == "better"
    found = compare(old, new, labels=labels, groups=users)
    assert (found["verdict"], found["blocking"][0]) == ("worse", "/comparisons/0/within_groups/auc")
    used = [users == user for user in range(200) if 0 < labels[users == user].sum() < 30]
    gaps = [sklearn.roc_auc_score(labels[at], new[at]) - sklearn.roc_auc_score(labels[at], old[at]) for at in used]
    assert found["comparisons"][0]["within_groups"]["auc"]["value"] == close_to(np.mean(gaps))


def test_far_worse_probabilities_with_the_same_ranking_are_warned_of():
    labels, scores = scored_rows(0, 2_000).values()

    def is_warned(new, **options):
        models = [{"name": "old", "scores": scores}, {"name": "new", "scores": new}]
        return "worse_probabilities" in codes(answer("compare", labels=labels, models=models, **options))

    assert is_warned(scores**0.2)
    assert not any([is_warned(scores**0.9), is_warned(scores * 100), is_warned(scores**0.2, decide_on=["brier"])])
