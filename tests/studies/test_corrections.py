"""Each allowance, on a design that needs it: the rate keeps a bound with it, and passes that bound without it.

Some designs are harder than the study's, and have a lower bound. `bessel` is held to DeLong's variance in tests/core.
"""

from typing import Any, NamedTuple

import numpy as np
import pytest

from rocserve.core.inference import corrections
from tests.answers import result
from tests.studies.asking import as_segments, each_alone, models
from tests.studies.findings import column, coverage
from tests.studies.populations import Scores, class_rows
from tests.studies.sampling import Sampling
from tests.studies.study_classes import true_averages
from tests.studies.study_gate import BlindSpot
from tests.studies.truth import Truth


def covered(estimates, truth):
    return next(coverage("", estimates, truth)).value


def drawn(scores, sampling, samples):
    random = np.random.default_rng(0)
    draws = (sampling.draw(random, scores) for _ in range(samples))
    return [rows | {"scores": values} for rows, (values,) in draws]


def binary(figure, scores, sampling):
    def rate():
        truth, samples = Truth.of(scores, sampling), drawn(scores, sampling, 400)
        threshold = truth.threshold_for(0.4)
        true = truth.areas() | truth.partial_areas([0, 0.2]) | truth.losses() | truth.at(threshold)
        endpoint, options = {
            "partial_auc": ("roc", {"fpr_range": [0, 0.2], "max_points": 0}),
            "average_precision": ("pr", {"max_points": 0}),
            "log_loss": ("calibration", {"bins": 1}),
        }.get(figure, ("threshold", {"threshold": threshold}))
        answers = as_segments(endpoint, samples, **options)
        return covered([(each.get("metrics") or each).get(figure) for each in answers], true[figure])

    return rate


def averaged(figure, shift, classes, imbalance, rarest, average="macro"):
    def rate():
        labels, scores = class_rows("normal", classes, imbalance, shift)
        picks = np.random.default_rng(0).integers(
            labels.size, size=(300, round(rarest * labels.size / np.bincount(labels).min()))
        )
        samples = [{"labels": labels[rows], "score_matrix": scores[rows]} for rows in picks]
        endpoint = {"auc": "roc", "average_precision": "pr"}.get(figure, "threshold")
        options = {} if endpoint == "threshold" else {"max_points": 0}
        answers = as_segments(endpoint, samples, classes=list(range(classes)), average=average, **options)
        true = true_averages(labels, labels[:, None] == np.arange(classes), scores, average)
        return covered([(each.get("metrics") or each)[figure] for each in answers], true[figure])

    return rate


def recall_with_failing_clusters(clusters, failing):
    """Each cluster has 20 positives, of which 5% are missed; in a share `failing` of the clusters, 60% are."""

    def rate():
        random = np.random.default_rng(0)
        missed = random.binomial(20, np.where(random.random((1_000, clusters)) < failing, 0.6, 0.05))
        rows = {"labels": np.ones(2 * clusters, bool), "scores": np.repeat([0.0, 1.0], clusters)}
        rows["clusters"] = np.tile(np.arange(clusters), 2)
        answers = as_segments("threshold", [rows | {"counts": np.r_[each, 20 - each]} for each in missed])
        return covered([each["metrics"]["recall"] for each in answers], 0.95 - 0.55 * failing)

    return rate


def difference(figure, old, new, sampling, samples=120, **options):
    def rate():
        random, truths = np.random.default_rng(0), [Truth.of(each, sampling) for each in (old, new)]
        before, after = ((truth.areas() | truth.at(options.get("threshold", 0)))[figure] for truth in truths)
        draws = (sampling.draw(random, old, new) for _ in range(samples))
        answers = (
            result("compare", **rows, **models(old=first, new=second), **options) for rows, (first, second) in draws
        )
        return covered([each["comparisons"][0][figure] for each in answers], after - before)

    return rate


def blind_spot_is_stopped():
    (finding,) = BlindSpot(Scores("normal", 3.0), Sampling(340, 0.5), 0.01).findings(np.random.default_rng(0), 200)
    return 1 - finding.value


def savings_with_long_tailed_costs():
    """Half of the rows are positive. Those that are missed cost 1 on average, as a false alarm does; the others 0.6."""
    random, labels = np.random.default_rng(0), np.arange(200) < 100

    def sample():
        flagged = random.random(200) < np.where(labels, 0.3, 0.1)
        costs = random.lognormal(-1.125, 1.5, 200) * np.where(flagged, 0.6, 1)
        return {"labels": labels, "predictions": flagged, "costs_fn": costs}

    answers = as_segments("threshold", [sample() for _ in range(400)])
    return covered([each["metrics"]["savings"] for each in answers], (0.18 - 0.1) / 0.88)


def best_f1_is_not_overrated():
    scores, sampling = Scores("normal", 1.8), Sampling(30, 0.2)
    answers = each_alone("threshold", drawn(scores, sampling, 120), optimize="f1")
    on_new_rows = Truth.of(scores, sampling).at(column(answers, "threshold"))["f1"]
    return np.mean(column([each["metrics"]["f1"] for each in answers], "expected") <= on_new_rows)


class Case(NamedTuple):
    rate: Any
    without: Any
    """What takes the allowance's place."""
    least: float = 0.92


def constant(value):
    return lambda *_: value


NORMAL, SHARP = Scores("normal", 1.8), Scores("normal", 3.0)
CASES = {
    "PSEUDO_COUNT_OF_AREAS": Case(difference("auc", Scores("normal", 4.0), SHARP, Sampling(10, 0.3)), 0),
    "PSEUDO_COUNT_OF_COUNTS": Case(difference("recall", SHARP, NORMAL, Sampling(8, 0.3), threshold=0.25), 0),
    "UNSEEN_AT_THE_START": Case(
        binary("partial_auc", Scores("unequal", 0.8), Sampling(1000, 0.5, one_negative_in=100)), 0
    ),
    "UNSEEN_IN_A_DIFFERENCE": Case(
        difference(
            "average_precision", Scores("unequal", 3.0), Scores("unequal", 2.1), Sampling(30, 0.01, one_negative_in=100)
        ),
        0,
    ),
    "OPTIMISM_AT_A_PEAK": Case(best_f1_is_not_overrated, 0, least=0.38),
    "observations_to_rule_out": Case(blind_spot_is_stopped, lambda margin, gain: 3 / (margin + np.fmax(gain, 0)), 0.9),
    "bessel_within_average": Case(averaged("f1", 1.8, 20, 1, 5), constant(1.0), least=0.935),
    "variance_of_single_draw": Case(averaged("auc", 0.8, 3, 60, 1), constant(0.0), least=0.9),
    "design_effect": Case(recall_with_failing_clusters(8, 0.15), lambda observed, *_: observed, least=0.82),
    "satterthwaite": Case(recall_with_failing_clusters(40, 0.1), lambda _, clusters: clusters - 1),
    "degrees_of_freedom_of_cluster_sizes": Case(
        binary("fpr", Scores("noisy logistic", 1.8), Sampling(100, 0.1, clusters=200, large_clusters=True)),
        constant(np.inf),
    ),
    "jackknife_bias": Case(averaged("average_precision", 0.8, 10, 1, 8), lambda drift: 0 * drift),
    "degrees_of_freedom_of_jackknife": Case(
        binary("average_precision", Scores("heavy tails", 0.8), Sampling(15, 0.5)), constant(np.inf), least=0.9
    ),
    "covariance_with_positives": Case(
        averaged("average_precision", 0.8, 20, 1, 5, "weighted"), constant(0.0), least=0.9
    ),
    "with_unseen_negatives": Case(
        binary("average_precision", Scores("heavy tails", 3.0), Sampling(100, 0.02, one_negative_in=100)),
        lambda tally, _: tally.fp,
    ),
    "bias_of_share": Case(averaged("f1", 1.8, 20, 1, 5), constant(0.0)),
    "weight_tail_factor": Case(binary("npv", NORMAL, Sampling(10, 0.3, weight_spread=1.5)), constant(1.0)),
    "limits_of_savings": Case(savings_with_long_tailed_costs, lambda value, *_: (value, value), least=0.94),
    "largest_log_loss": Case(binary("log_loss", Scores("forest", 3.0), Sampling(100, 0.3)), constant(1.0)),
    "squared_distances_to_limits": Case(averaged("precision", 0.8, 5, 15, 5), constant((0.0, 0.0))),
}


@pytest.mark.parametrize("name", CASES)
def test_a_design_needs_the_allowance(name, monkeypatch):
    rate, without, least = CASES[name]
    assert rate() >= least
    monkeypatch.setattr(corrections, name, without)
    assert rate() < least
