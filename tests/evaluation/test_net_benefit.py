"""Decision curves, against the definition applied row by row."""

import numpy as np
import pytest

from rocserve.core.counting.sample import Sample
from rocserve.core.metrics import net_benefit
from tests.answers import answer, close_to, refusal, scored_rows

ROWS = scored_rows(1, decimals=2)
LABELS, SCORES = ROWS["labels"], ROWS["scores"]
OTHER = (SCORES + np.random.default_rng(2).normal(0, 0.15, 400)).clip(0, 1)
MODELS = [{"name": "old", "scores": OTHER}, {"name": "new", "scores": SCORES}]
WEIGHTS, CLUSTERS = np.random.default_rng(3).uniform(0.5, 3, 400), np.arange(400) % 37


def gains(scores, threshold):
    return (scores >= threshold) * np.where(LABELS, 1, -threshold / (1 - threshold))


def mean_and_error(values, weights=None, clusters=None, prevalence=None):
    weights = np.ones(400) if weights is None else weights
    mean, moves = 0, np.zeros(400)
    for share, rows in (
        [(1, LABELS >= 0)] if prevalence is None else [(prevalence, LABELS == 1), (1 - prevalence, LABELS == 0)]
    ):
        own = np.average(values[rows], weights=weights[rows])
        mean += share * own
        moves[rows] = share * (values[rows] - own) * weights[rows] / weights[rows].sum()
    sums = moves if clusters is None else np.bincount(clusters, moves) * np.sqrt(37 / 36)
    return mean, np.sqrt(sums @ sums)


def test_by_hand():
    curve = answer("decision", labels=[1, 1, 0, 0, 0], scores=[1, 0.2, 0.5, 0.2, 0], thresholds=[0.5, 0, 0.2, 0.5])[
        "curve"
    ]
    assert curve["thresholds"] == [0, 0.2, 0.5]
    assert curve["net_benefit"] == close_to([2 / 5, (2 - 2 / 4) / 5, 0])
    assert curve["treat_all"] == close_to([2 / 5, (2 - 3 / 4) / 5, -1 / 5])


@pytest.mark.parametrize("prevalence", [None, 0.1])
@pytest.mark.parametrize("design", [{}, {"weights": WEIGHTS}, {"weights": WEIGHTS, "clusters": CLUSTERS}])
def test_curves_differences_and_errors_follow_from_the_rows(design, prevalence):
    found = answer("decision", labels=LABELS, models=MODELS, **design, prevalence=prevalence)
    own, gap = found["models"][1]["curve"], found["comparisons"][0]["curve"]
    assert own == answer("decision", **ROWS, **design, prevalence=prevalence)["curve"]
    assert own["thresholds"] == [percent / 100 for percent in range(1, 100)]

    sample, thresholds = Sample(400, **design), np.array(own["thresholds"])
    new, old = (net_benefit.Flags.of(sample, LABELS == 1, prevalence, thresholds, each) for each in (SCORES, OTHER))
    with np.errstate(all="ignore"):
        errors = [
            each.standard_error().value for each in (net_benefit.net_benefit(new), net_benefit.difference(new, old))
        ]
    for at in (9, 29, 59, 79):
        each, other, everyone = (gains(scores, thresholds[at]) for scores in (SCORES, OTHER, np.ones(400)))
        expected = [
            mean_and_error(values, **design, prevalence=prevalence) for values in (each, each - other, everyone)
        ]
        assert (own["net_benefit"][at], errors[0][at, 0]) == pytest.approx(expected[0])
        assert (gap["difference"][at], errors[1][at, 0]) == pytest.approx(expected[1])
        assert own["treat_all"][at] == pytest.approx(expected[2][0])
        for curve, (_, error) in zip((own, gap), expected, strict=False):
            width = (curve["high"][at] - curve["low"][at]) / error
            # Where a few clusters hold all the flagged rows, an interval leans to the worst case.
            assert width > 3.8
            assert width < 6 or "clusters" in design


def test_a_threshold_that_no_row_reaches_keeps_an_interval():
    curve = answer("decision", labels=[1, 0], scores=[0.4, 0.1], counts=[50, 50], thresholds=[0.5])["curve"]
    assert curve["low"][0] < -0.03 < curve["net_benefit"][0] == 0 < 0.03 < curve["high"][0]


def test_predictions_are_a_test_that_says_yes_or_no():
    says_yes = (OTHER > 0.5).astype(int)
    as_test, as_scores = ([{"name": "old", field: says_yes}, MODELS[1]] for field in ("predictions", "scores"))
    assert answer("decision", labels=LABELS, models=as_test) == answer("decision", labels=LABELS, models=as_scores)


def test_differences_are_from_the_baseline_and_hold_jointly():
    three = [*MODELS, {"name": "third", "scores": SCORES**2}]
    found = answer("decision", labels=LABELS, models=three, baseline="new")["comparisons"]
    assert [(each["model"], each["baseline"]) for each in found] == [("old", "new"), ("third", "new")]
    alone = answer("decision", labels=LABELS, models=MODELS, baseline="new", confidence=0.975)
    assert found[0] == close_to(alone["comparisons"][0])


@pytest.mark.parametrize(
    ("fields", "pointer", "words"),
    [
        ({"scores": SCORES * 100}, "/scores/0", "probabilities"),
        ({"models": [MODELS[0], {"name": "new", "scores": -SCORES}]}, "/models/1/scores/0", "probabilities"),
        ({"scores": SCORES, "thresholds": [0.5, 1]}, "/thresholds/1", "1"),
        ({"scores": SCORES, "baseline": "old"}, "/baseline", "`models`"),
        ({"models": MODELS, "baseline": "older"}, "/baseline", "No model"),
        ({"models": MODELS, "scores": SCORES}, "/scores", "each model"),
        ({"models": MODELS, "confidences": SCORES}, "/confidences", "each model"),
        (
            {
                "models": [{"name": name, "score_matrix": np.full((400, 3), 1 / 3)} for name in "ab"],
                "classes": [0, 1, 2],
            },
            "/models",
            "binary",
        ),
    ],
)
def test_what_has_no_meaning_is_refused(fields, pointer, words):
    status, found, message = refusal("decision", labels=LABELS, **fields)
    assert (status, found) == (422, pointer)
    assert words in message
