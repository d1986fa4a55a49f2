"""The study's own parts: its truths, its samples, and its way of counting."""

import numpy as np
import pytest
from sklearn import metrics

from tests.answers import close_to, result
from tests.studies import batches
from tests.studies.asking import as_segments, each_alone, models
from tests.studies.findings import COVERAGE, Finding, coverage
from tests.studies.halves import HELD_OUT, TUNING
from tests.studies.populations import Scores
from tests.studies.sampling import Sampling
from tests.studies.sizes import equal_models, positives_needed
from tests.studies.truth import Truth


@pytest.mark.parametrize(
    "way", [{}, {"weight_spread": 1}, {"one_negative_in": 3}, {"clusters": 60_000, "large_clusters": True}], ids=str
)
def test_a_large_sample_has_the_true_figures(way):
    scores, sampling = Scores("five ratings", 1.8), Sampling(60_000, 0.25, **way)
    rows, (drawn,) = sampling.draw(np.random.default_rng(0), scores)
    truth, weighted = Truth.of(scores, sampling), {"sample_weight": rows.get("weights")}
    found = {
        "auc": metrics.roc_auc_score(rows["labels"], drawn, **weighted),
        "average_precision": metrics.average_precision_score(rows["labels"], drawn, **weighted),
        "partial_auc_standardized": metrics.roc_auc_score(rows["labels"], drawn, max_fpr=0.2, **weighted),
        "log_loss": metrics.log_loss(rows["labels"], drawn, **weighted),
        "kappa": metrics.cohen_kappa_score(rows["labels"], drawn >= 0.6, **weighted),
    }
    true = truth.areas() | truth.partial_areas([0, 0.2]) | truth.losses() | truth.at(0.6)
    assert found == pytest.approx({name: true[name] for name in found}, abs=0.012)


@pytest.mark.parametrize("way", [{"weight_spread": 1}, {"clusters": 12}], ids=str)
def test_a_sample_gets_the_same_answer_as_a_segment_and_alone(way):
    random = np.random.default_rng(0)
    drawn = (Sampling(30, 0.3, **way).draw(random, Scores("normal", 1.8)) for _ in range(3))
    samples = [rows | {"scores": scores} for rows, (scores,) in drawn]
    for endpoint, figure in (("pr", "average_precision"), ("threshold", "metrics"), ("calibration", "log_loss")):
        together, alone = ([each[figure] for each in ask(endpoint, samples)] for ask in (as_segments, each_alone))
        assert together == close_to(alone, 1e-8)


def test_coverage_counts_the_intervals_that_are_given():
    estimates = [{"low": 0, "high": 1}, {"low": 0.6, "high": 1}, {"low": None, "high": None}, None]
    assert list(coverage("recall", estimates, 0.5)) == [Finding(COVERAGE, "recall", 0.5, 2)]


def test_a_bound_is_missed_only_beyond_the_error_of_the_simulation():
    assert [Finding(COVERAGE, "", 0.9, samples).is_missed for samples in (200, 20_000)] == [False, True]


def test_the_halves_share_no_population():
    assert not {*TUNING.shapes, *TUNING.models} & {*HELD_OUT.shapes, *HELD_OUT.models}


@pytest.mark.parametrize("metric", ["auc", "average_precision"])
def test_the_positives_needed_give_the_promised_power(metric):
    random, positives = np.random.default_rng(1), positives_needed(0.8, metric, 0.05)
    verdicts = [equal_models(random, 0.8, positives, margin=0.05)[metric]["verdict"] for _ in range(200)]
    assert np.isin(verdicts, ["better", "non_inferior"]).mean() == pytest.approx(0.8, abs=0.08)


@pytest.mark.parametrize("way", [{"weight_spread": 1}, {"clusters": 12}], ids=str)
def test_a_comparison_gets_the_same_answer_in_a_batch_and_alone(way):
    random = np.random.default_rng(0)
    drawn = [Sampling(30, 0.3, **way).draw(random, *2 * [Scores("normal", 1.8)]) for _ in range(3)]
    together = batches.answers([rows | {"old": old, "new": new} for rows, (old, new) in drawn], threshold=0.5)
    alone = [result("compare", **rows, **models(old=old, new=new), threshold=0.5) for rows, (old, new) in drawn]
    for name in ("auc", "average_precision", "f1"):
        first, second = ([each["comparisons"][0][name] for each in answers] for answers in (together, alone))
        assert [each["low"] for each in first] == close_to([each["low"] for each in second], 1e-8)
