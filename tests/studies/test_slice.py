"""A quick slice of `make study`: designs that textbook intervals fail, under the study's own bounds."""

import numpy as np
import pytest

from tests.studies.coverage import Binary, Multiclass
from tests.studies.decisions import Assured, Gate
from tests.studies.designs import run
from tests.studies.populations import Sampling, Scores
from tests.studies.sizes import equal_models, positives_needed

HARD_FOR_THE_TEXTBOOK = {
    "ten positives and a good model": Binary(Scores("normal", 3), Sampling(10, 0.1), 0.8),
    "ratings and sampled negatives": Binary(Scores("ratings", 3), Sampling(100, 0.1, one_negative_in=20), 0.4),
    "ten sampled negatives": Binary(Scores("unequal", 0.8), Sampling(1000, 0.5, one_negative_in=100), 0.8),
    "twenty clusters": Binary(Scores("mixture", 3), Sampling(30, 0.1, clusters=20), 0.8),
    "a stated prevalence": Binary(Scores("heavy", 3), Sampling(100, 0.5), 0.4, stated_prevalence=0.02),
    "three small classes": Multiclass(3, 3, 10, 1, "weighted"),
}
DECISIONS = {
    "ratings and sampled negatives": Gate(Scores("ratings", 1.8), Sampling(100, 0.02, one_negative_in=100)),
    "clustered arms": Gate(Scores("normal", 1.8), Sampling(100, 0.1, clusters=20), paired=False),
    "chosen thresholds": Gate(Scores("normal", 1.8), Sampling(100, 0.1), choice="equal recall"),
    "assured": Assured(Scores("normal", 1.8), Sampling(100, 0.02, one_negative_in=20)),
}


@pytest.mark.parametrize("design", HARD_FOR_THE_TEXTBOOK.values(), ids=HARD_FOR_THE_TEXTBOOK)
def test_intervals_cover(design):
    rows = run(design, 300)
    assert [row for row in rows if row["missed"]] == []
    assert min(row["textbook"] for row in rows) < 0.9


@pytest.mark.parametrize("design", DECISIONS.values(), ids=DECISIONS)
def test_decisions_keep_their_bounds(design):
    rows = run(design, 300)
    assert [row for row in rows if row["missed"]] == []
    assert max(row.get("power", 0) for row in rows) > 0.1


def test_intervals_are_no_wider_than_need_be():
    assert max(row["width"] for row in run(Binary(Scores("normal", 1.8), Sampling(300, 0.1), 0.8), 300)) < 1.2


@pytest.mark.parametrize("metric", ["auc", "average_precision"])
def test_the_positives_needed_give_the_promised_power(metric):
    random, positives = np.random.default_rng(1), positives_needed(0.8, metric, 0.05)
    verdicts = [equal_models(random, 0.8, positives, margin=0.05)[metric]["verdict"] for _ in range(200)]
    assert np.isin(verdicts, ["better", "non_inferior"]).mean() == pytest.approx(0.8, abs=0.08)
