from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from scipy.integrate import quad
from sklearn.metrics import auc, average_precision_score, precision_recall_curve

from tests import exact
from tests.answers import answer, close_to, scored_rows


@given(exact.binary_rows())
def test_average_precision_the_trapezoid_and_the_curve(rows):
    found, points = answer("pr", **rows), exact.operating_points(rows)
    assert found["average_precision"]["value"] == close_to(exact.average_precision(rows))
    path = [(0, 1), *((point["recall"], point["precision"]) for point in points)]
    assert found["auc_trapezoid"] == close_to(exact.area_under(path, 0, 1))
    assert found["baseline"] == close_to(points[-1]["precision"])
    for name, member in (("thresholds", "threshold"), ("recall", "recall"), ("precision", "precision")):
        assert found["curve"][name] == close_to([point[member] for point in points])


@given(exact.binary_rows())
def test_the_integral_is_that_of_precision_when_the_counts_grow_in_proportion(rows):
    counts = [(0, 0), *((float(point["tp"]), float(point["fp"])) for point in exact.operating_points(rows))]

    def precision(along, before, after):
        tp, fp = np.add(before, along * np.subtract(after, before))
        return tp / (tp + fp)

    area = sum((after[0] - before[0]) * quad(precision, 0, 1, (before, after))[0] for before, after in pairwise(counts))
    assert answer("pr", **rows)["auc_integral"] == close_to(area / counts[-1][0], 1e-7)


@pytest.mark.parametrize("decimals", [None, 2])
@pytest.mark.parametrize("weighted", [False, True])
def test_agrees_with_scikit_learn(decimals, weighted):
    rows = scored_rows(1, 30_000, 0.05, decimals=decimals)
    weights = np.random.default_rng(2).exponential(size=30_000) if weighted else None
    found, theirs = answer("pr", **rows, weights=weights), (rows["labels"], rows["scores"])
    assert found["average_precision"]["value"] == close_to(average_precision_score(*theirs, sample_weight=weights))
    precision, recall, _ = precision_recall_curve(*theirs, sample_weight=weights)
    assert found["auc_trapezoid"] == close_to(auc(recall, precision))


def test_a_prevalence_is_the_same_as_weighting_the_classes_to_it():
    rows, prevalences = scored_rows(4, decimals=2), [0.001, 0.6]
    sweep, observed = answer("pr", **rows, prevalence_sweep=prevalences)["prevalence_sweep"], rows["labels"].mean()
    for at, prevalence in enumerate(prevalences):
        weights = np.where(rows["labels"], prevalence / observed, (1 - prevalence) / (1 - observed))
        stated, weighted = answer("pr", **rows, prevalence=prevalence), answer("pr", **rows, weights=weights)
        area = average_precision_score(rows["labels"], rows["scores"], sample_weight=weights)
        assert [stated["average_precision"]["value"], sweep["average_precision"][at]] == close_to([area] * 2)
        assert [stated["auc_integral"], sweep["auc_integral"][at]] == close_to([weighted["auc_integral"]] * 2)
        assert stated["curve"] == close_to(weighted["curve"])
        assert (stated["baseline"], stated["data"]["prevalence"]) == (prevalence, close_to(observed))
        assert answer("roc", **rows, prevalence=prevalence) == answer("roc", **rows)
