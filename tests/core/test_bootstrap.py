import tracemalloc
from itertools import islice

import numpy as np
import pytest
from sklearn.metrics import roc_curve

from tests.answers import answer, result, scored_rows
from tests.studies.populations import Scores
from tests.studies.sampling import Sampling
from tests.studies.study_bands import Bands

ROWS = scored_rows(1, 3_000, decimals=3)
CLUSTERS = np.random.default_rng(2).integers(0, 150, 3_000)
DESIGNS = {
    "plain": {},
    "weights": {"weights": np.random.default_rng(3).choice([1.0, 6.0], 3_000)},
    "counts": {"counts": np.arange(3_000) % 3 + 1},
    "clusters": {
        "clusters": CLUSTERS,
        "scores": ROWS["scores"] + np.random.default_rng(4).normal(0, 0.15, 150)[CLUSTERS] * ROWS["labels"],
    },
}


def resampled_weights(rows, replicates):
    """The ordinary bootstrap: as many draws as there are, with replacement."""
    random = np.random.default_rng(5)
    draw_of_row = rows.get("clusters", np.arange(3_000))
    draws = rows.get("counts", np.ones(draw_of_row.max() + 1, int))
    for _ in range(replicates):
        yield random.multinomial(draws.sum(), draws / draws.sum())[draw_of_row] * rows.get("weights", 1.0)


@pytest.mark.parametrize("design", DESIGNS)
def test_a_band_is_as_wide_as_resampling_with_scikit_learn_shows(design):
    rows = ROWS | DESIGNS[design]
    curve = answer("roc", **rows, bootstrap=1000)["curve"]
    heights = [
        np.interp([0.1, 0.3], *roc_curve(rows["labels"], rows["scores"], sample_weight=weights)[:2])
        for weights in resampled_weights(rows, 300)
    ]
    widths = np.interp([0.1, 0.3], curve["fpr"], np.subtract(curve["high"], curve["low"]))
    assert widths == pytest.approx(2 * 1.96 * np.std(heights, axis=0), rel=0.2)


@pytest.mark.parametrize(("name", "height"), [("roc", "tpr"), ("pr", "precision"), ("gain", "gain")])
def test_a_band_holds_its_curve_and_changes_nothing_else(name, height):
    plain, banded = (answer(name, **scored_rows(7, 60), bootstrap=replicates) for replicates in (None, 100))
    low, high = (np.array(banded["curve"].pop(end)) for end in ("low", "high"))
    assert banded == plain
    heights = np.array(plain["curve"][height])
    assert np.all((low >= 0) & (low <= heights + 1e-12) & (heights <= high + 1e-12) & (high <= 1))


def test_the_seed_decides_the_replicates():
    first, again, other = (answer("roc", **ROWS, bootstrap=50, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_memory_does_not_grow_with_the_replicates():
    def peak(replicates):
        tracemalloc.start()
        try:
            result("roc", **ROWS, bootstrap=replicates, max_points=100)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(5_000) < 1.2 * peak(500)


def test_a_band_covers_under_long_tailed_weights():
    design = Bands(Scores("hard positives", 3.0), Sampling(100, 0.5, weight_spread=1.5))
    assert min(finding.value for finding in islice(design.findings(np.random.default_rng(0), 200), 2)) >= 0.92
