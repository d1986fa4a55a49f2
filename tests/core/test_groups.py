import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from tests.answers import answer, class_rows, close_to, codes, scored_rows

GROUPS = np.random.default_rng(1).integers(0, 45, 300)
AREAS = pytest.mark.parametrize(
    ("name", "figure", "oracle"), [("roc", "auc", roc_auc_score), ("pr", "average_precision", average_precision_score)]
)


def areas_and_weights(oracle, labels, scores, weights):
    parts = [group == GROUPS for group in np.unique(GROUPS) if len(set(labels[group == GROUPS])) == 2]
    return np.array([(oracle(labels[at], scores[at], sample_weight=weights[at]), weights[at].sum()) for at in parts]).T


@AREAS
@pytest.mark.parametrize("average", ["macro", "weighted"])
@pytest.mark.parametrize("spread", [0, 1, 20], ids=["plain", "weights", "weights far apart"])
def test_the_mean_over_groups_that_have_both_classes(name, figure, oracle, average, spread):
    rows, weights = (
        scored_rows(2, 300, decimals=1),
        np.exp(spread * np.random.default_rng(3).random(300) * (GROUPS % 3)),
    )
    found = answer(name, **rows, groups=GROUPS, weights=weights, average=average)["within_groups"]
    areas, sizes = areas_and_weights(oracle, rows["labels"], rows["scores"], weights)
    assert (found["used"], found["skipped"]) == (areas.size, np.unique(GROUPS).size - areas.size)
    assert found["skipped"] > 0
    assert found[figure]["value"] == close_to(np.average(areas, weights=sizes if average == "weighted" else None))
    if average == "macro":
        assert found[figure]["standard_error"] == close_to(areas.std(ddof=1) / np.sqrt(areas.size))


@AREAS
@pytest.mark.parametrize("average", ["macro", "weighted"])
def test_classes_are_averaged_after_their_groups(name, figure, oracle, average):
    rows, weighted, means = class_rows(4), average == "weighted", []
    for column, scores in enumerate(rows["score_matrix"].T):
        areas, sizes = areas_and_weights(oracle, rows["labels"] == column, scores, np.ones(300))
        means.append(np.average(areas, weights=sizes if weighted else None))
    found = answer(name, **rows, groups=GROUPS, average=average)["within_groups"][figure]
    assert found["value"] == close_to(np.average(means, weights=np.bincount(rows["labels"]) if weighted else None))
    assert found["low"] < found["value"] < found["high"]


def test_groups_in_one_cluster_are_one_draw():
    rows = scored_rows(5, 300) | {"groups": GROUPS, "clusters": GROUPS}
    twice = {name: np.tile(column, 2) for name, column in rows.items()} | {"groups": np.r_[GROUPS, GROUPS + 45]}
    first, second = (answer("roc", **each)["within_groups"]["auc"] for each in (rows, twice))
    assert second["standard_error"] == close_to(first["standard_error"])


def test_no_group_with_both_classes():
    found = answer("roc", labels=[1, 0], scores=[2, 1], groups=["a", "b"])
    assert (found["within_groups"]["auc"]["value"], found["within_groups"]["skipped"]) == (None, 2)
    assert "undefined" in codes(found)
