"""Precision, recall and NDCG at k, against scikit-learn and every order of the ties."""

from itertools import permutations

import numpy as np
import pytest
from scipy.stats import sem
from sklearn.metrics import ndcg_score

from tests.answers import answer, close_to, refusal, scored_rows

NAMES = ("precision_at_k", "recall_at_k", "ndcg_at_k")
ROWS = scored_rows(1, 240, 0.4, decimals=1)
GROUPS = np.arange(80).repeat([1, 2, 4, 5] * 20)


def of_each_group(scores, k):
    found = []
    for group in np.unique(GROUPS[ROWS["labels"] == 1]):
        labels, own = ROWS["labels"][group == GROUPS], scores[group == GROUPS]
        orders = [list(order) for order in permutations(range(own.size)) if (np.diff(own[list(order)]) <= 0).all()]
        hits = np.mean([labels[order][:k].sum() for order in orders])
        found.append([hits / k, hits / labels.sum(), ndcg_score([labels], [own], k=k) if own.size > 1 else 1])
    return np.array(found)


def members(within, member):
    return [within[name][member] for name in NAMES]


def test_by_hand():
    labels, scores = [1, 0, 1, 0, 0, 1, 0, 0, 0, 0, 0], [4, 3, 2, 1, 5, 3, 3, 1, 3, 2, 1]
    within = answer("pr", labels=labels, scores=scores, groups=[1] * 4 + [2] * 4 + [3] * 3, k=2)["within_groups"]
    second = 1 / np.log2(3)
    assert members(within, "value") == close_to([0.375, 0.5, (1 / (1 + second) + second / 2) / 2])


@pytest.mark.parametrize("k", [1, 3, 10**6])
def test_means_are_over_the_groups_that_have_a_positive(k):
    within, expected = answer("pr", **ROWS, groups=GROUPS, k=k)["within_groups"], of_each_group(ROWS["scores"], k)
    assert members(within, "value") == close_to(expected.mean(axis=0).tolist())
    assert members(within, "standard_error") == pytest.approx(sem(expected), abs=1e-12)
    assert within["with_positives"] == len(expected) > within["used"]
    assert within["average_precision"] == answer("pr", **ROWS, groups=GROUPS)["within_groups"]["average_precision"]


def test_k_leaves_the_areas_as_they_are_under_clusters_that_cross_groups():
    fields = ROWS | {"groups": GROUPS, "clusters": np.arange(240) % 31, "segments": {"s": GROUPS % 2}}
    with_k, without = answer("pr", **fields, k=2), answer("pr", **fields)
    for own, other in zip([with_k, *with_k["segments"]], [without, *without["segments"]], strict=True):
        assert own["within_groups"]["average_precision"] == close_to(other["within_groups"]["average_precision"])


def test_groups_of_positives_alone_have_them():
    within = answer("pr", labels=[1, 1, 1], scores=[3, 2, 1], groups=[1, 1, 2], k=1)["within_groups"]
    assert members(within, "value") == close_to([1, 0.75, 1])


def test_differences_are_paired_by_group_and_can_decide():
    worse = np.random.default_rng(0).random(240).round(1)
    models = [{"name": "old", "scores": worse}, {"name": "new", "scores": ROWS["scores"]}]
    found = answer("compare", labels=ROWS["labels"], models=models, groups=GROUPS, k=2, decide_on=["ndcg_at_k"])
    within, expected = (
        found["comparisons"][0]["within_groups"],
        of_each_group(ROWS["scores"], 2) - of_each_group(worse, 2),
    )
    assert members(within, "value") == close_to(expected.mean(axis=0).tolist())
    assert members(within, "standard_error") == close_to(sem(expected).tolist())
    assert found["verdict"] == within["ndcg_at_k"]["verdict"] == "better"


def test_a_loss_at_the_top_vetoes_a_gain_in_the_areas():
    """The new model lifts five positives from the bottom to just below the top, and drops the one that was first."""
    labels = np.tile(np.arange(30) < 6, 60)
    old, new = np.tile(np.r_[99, [0] * 5, 1:25], 60), np.tile(np.r_[[50] * 6, 99, 1:24], 60)
    models = [{"name": "old", "scores": old}, {"name": "new", "scores": new}]
    fields = {"labels": labels, "models": models, "groups": np.arange(60).repeat(30)}
    assert answer("compare", **fields)["verdict"] == "better"
    assert answer("compare", **fields, k=1)["blocking"] == ["/comparisons/0/within_groups/ndcg_at_k"]


def test_targets_can_be_set_on_them():
    found = answer("pr", **ROWS, groups=GROUPS, k=2, targets={"ndcg_at_k": 0.5, "precision_at_k": 0.9})
    assert found["targets"] == {"ndcg_at_k": "met", "precision_at_k": "missed"}


@pytest.mark.parametrize(
    ("fields", "pointer", "words"),
    [
        ({"k": 2, "groups": None}, "/k", "`groups`"),
        ({"k": 0}, "/k", "1"),
        ({"k": 2, "weights": np.arange(240) + 1}, "/k", "`weights`"),
        ({"k": 2, "prevalence": 0.1}, "/k", "`prevalence`"),
        ({"targets": {"recall_at_k": 0.5}}, "/targets/recall_at_k", "`k`"),
    ],
)
def test_what_has_no_meaning_is_refused(fields, pointer, words):
    status, found, message = refusal("pr", **ROWS | {"groups": GROUPS} | fields)
    assert (status, found) == (422, pointer)
    assert words in message


def test_a_run_of_right_answers_gets_no_more_than_wilsons_limit():
    found = answer("pr", labels=[1, 0] * 35, scores=[1, 0] * 35, groups=np.arange(70) // 2, k=1)
    assert all(0.88 < low < 35 / (35 + 1.96**2) for low in members(found["within_groups"], "low"))
