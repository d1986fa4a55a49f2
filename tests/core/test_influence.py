"""Standard errors, against their definitions worked out row by row."""

import numpy as np
import pytest
from sklearn import metrics as sklearn

from tests.answers import answer, class_rows, close_to, leaves, scored_rows


def delong_terms(labels, scores):
    """Each row's placement, less the area, over the size of its class."""
    wins = (np.sign(scores[labels == 1, None] - scores[labels == 0]) + 1) / 2
    terms = np.empty(labels.size)
    terms[labels == 1] = (wins.mean(axis=1) - wins.mean()) / wins.shape[0]
    terms[labels == 0] = (wins.mean(axis=0) - wins.mean()) / wins.shape[1]
    return terms


def delong_error(labels, terms):
    return np.sqrt(sum(terms[labels == label].var(ddof=1) * (labels == label).sum() for label in (0, 1)))


def jackknife_error(figure, draws):
    """`figure` takes the rows that are left in."""
    values = np.array([figure(draws != draw) for draw in np.unique(draws)])
    return np.sqrt((values.size - 1) * values.var())


def paired(seed, rows=120):
    first = scored_rows(seed, rows, decimals=2)
    second = (first["scores"] + np.random.default_rng(seed + 1).normal(0, 0.2, rows)).round(1)
    return first["labels"], first["scores"], second


def compared(labels, first, second, **options):
    models = [{"name": "first", "scores": first}, {"name": "second", "scores": second}]
    return answer("compare", labels=labels, models=models, **options)


@pytest.mark.parametrize("seed", range(3))
def test_the_roc_area_has_delongs_error(seed):
    labels, first, second = paired(seed)
    found, terms = compared(labels, first, second), [delong_terms(labels, scores) for scores in (first, second)]
    assert answer("roc", labels=labels, scores=first)["auc"] == close_to(found["models"][0]["auc"])
    assert found["models"][0]["auc"]["standard_error"] == close_to(delong_error(labels, terms[0]))
    assert found["comparisons"][0]["auc"]["standard_error"] == close_to(delong_error(labels, terms[1] - terms[0]))


@pytest.mark.parametrize("seed", range(2))
def test_average_precision_has_the_jackknifes_error(seed):
    labels, first, second = paired(seed, 80)
    found, rows = compared(labels, first, second), np.arange(80)

    def area(scores, kept):
        return sklearn.average_precision_score(labels[kept], scores[kept])

    own = jackknife_error(lambda kept: area(first, kept), rows)
    gap = jackknife_error(lambda kept: area(second, kept) - area(first, kept), rows)
    assert found["models"][0]["average_precision"]["standard_error"] == close_to(own)
    assert found["comparisons"][0]["average_precision"]["standard_error"] == close_to(gap)


def test_clusters_sum_their_rows_terms_first():
    labels, first, second = paired(4)
    clusters = np.random.default_rng(5).integers(0, 15, labels.size)
    found = compared(labels, first, second, clusters=clusters)
    terms = [delong_terms(labels, scores) for scores in (first, second)]
    for estimate, of in ((found["models"][0]["auc"], terms[0]), (found["comparisons"][0]["auc"], terms[1] - terms[0])):
        assert estimate["standard_error"] == close_to(np.sqrt(15 / 14 * np.square(np.bincount(clusters, of)).sum()))


def test_arms_are_independent_unless_a_cluster_spans_them():
    rows = scored_rows(6)
    found = answer("compare", **rows, arms=["a", "b"] * 200, baseline="a")
    errors = [model["auc"]["standard_error"] for model in found["models"]]
    assert found["comparisons"][0]["auc"]["standard_error"] == close_to(np.hypot(*errors))

    labels, first, second = paired(7)
    both = {"labels": np.tile(labels, 2), "scores": np.r_[first, second], "clusters": np.tile(np.arange(120), 2)}
    as_arms = answer("compare", **both, arms=["a"] * 120 + ["b"] * 120, baseline="a", prevalence=0.3)["comparisons"][0]
    as_pairs = compared(labels, first, second, clusters=np.arange(120), prevalence=0.3)["comparisons"][0]
    for name in ("auc", "average_precision"):
        assert as_arms[name]["standard_error"] == close_to(as_pairs[name]["standard_error"])


def test_copies_within_a_cluster_add_no_certainty():
    rows = scored_rows(8) | {"clusters": np.arange(400)}
    once, often = (answer("roc", **rows, counts=[copies] * 400)["auc"] for copies in (1, 50))
    assert often == pytest.approx(once, rel=1e-3)


def test_one_cluster_has_values_but_no_intervals():
    auc = answer("roc", labels=[1, 0], scores=[1, 2], clusters=[7, 7])["auc"]
    assert auc == {"value": 0, "low": None, "high": None, "standard_error": None}
    assert answer("roc", labels=[1, 0], scores=[1, 2], clusters=[7, 7], bootstrap=20)["curve"]["low"] == [0, 0, 0]


WEIGHTS = np.random.default_rng(9).uniform(0.5, 3, 3_000)
BINARY, CLASSES = scored_rows(10, 3_000), class_rows(11, 3_000)
FIGURES = [
    ("roc", BINARY, {"tpr_range": [0.5, 0.9]}),
    ("roc", BINARY, {"fpr_range": [0, 0.4]}),
    ("pr", BINARY, {"prevalence": 0.1}),
    ("threshold", BINARY, {"beta": 2, "cost_fn": 5}),
    ("threshold", BINARY, {"prevalence": 0.1}),
    ("calibration", BINARY, {}),
    ("calibration", BINARY, {"prevalence": 0.1}),
    ("calibration", CLASSES, {}),
    ("roc", CLASSES, {"average": "one_vs_one"}),
    ("threshold", CLASSES, {"top_k": 2}),
    *((name, CLASSES, {"average": how}) for name in ("roc", "pr", "threshold") for how in ("weighted", "micro")),
    ("threshold", class_rows(12, 3_000, multilabel=True), {"threshold": 0.3}),
]


@pytest.mark.parametrize(
    ("name", "rows", "options"), FIGURES, ids=lambda each: str(each) if len(str(each)) < 40 else ""
)
def test_every_clustered_error_is_near_the_jackknifes(name, rows, options):
    clusters = np.arange(3_000) % 40
    options = options | ({"max_points": 0} if name in ("roc", "pr") else {})

    def figures(weights, **more):
        return leaves(answer(name, **rows, weights=weights, **options, **more) | {"classes": [], "warnings": []})

    found = figures(WEIGHTS, clusters=clusters)
    without = [figures(WEIGHTS * (clusters != cluster)) for cluster in range(40)]
    errors = {at: error for at, error in found.items() if at.endswith("/standard_error")}
    assert errors
    for at, error in errors.items():
        values = np.array([each[at.replace("standard_error", "value")] for each in without])
        if at == "/calibration_error/standard_error":
            # It is never taken to be less than a calibrated model's would be.
            assert 0.94 < error / np.sqrt(39 * values.var()) < 2
        else:
            assert error == pytest.approx(np.sqrt(39 * values.var()), rel=0.06, abs=1e-12), at
