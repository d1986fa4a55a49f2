import numpy as np
import pytest
from scipy.stats import binom, binomtest
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, log_loss

from rocserve.core.counting.grid import count_below
from tests.answers import answer, class_rows, close_to, codes, scored_rows


@pytest.mark.parametrize("binning", ["uniform", "quantile"])
@pytest.mark.parametrize(("bins", "decimals"), [(10, None), (7, None), (8, 1), (1, 2)])
def test_the_curve_agrees_with_scikit_learn(binning, bins, decimals):
    rows = scored_rows(1, decimals=decimals)
    found = answer("calibration", **rows, bins=bins, binning=binning)
    rate, score = calibration_curve(rows["labels"], rows["scores"], n_bins=bins, strategy=binning)
    curve = found["curve"]
    assert (curve["positive_rate"], curve["mean_score"]) == (close_to(rate.tolist()), close_to(score.tolist()))
    assert sum(curve["rows"]) == 400
    assert found["expected_calibration_error"] == close_to(np.average(abs(rate - score), weights=curve["rows"]))
    at = len(rate) // 2
    wilson = binomtest(round(rate[at] * curve["rows"][at]), curve["rows"][at]).proportion_ci(method="wilson")
    assert [curve["low"][at], curve["high"][at]] == close_to(list(wilson))


@pytest.mark.parametrize("rows", [20, 300])
def test_a_bin_covers_every_small_rate(rows):
    """The chances are exact. Wilson's interval alone falls to 84% here."""
    hits = np.arange(rows + 1)
    columns = {"labels": np.tile([1, 0], rows + 1), "counts": np.column_stack([hits, rows - hits]).ravel()}
    found = answer("calibration", **columns, scores=np.full(2 * rows + 2, 0.5), segments={"hits": hits.repeat(2)})
    low, high = (np.array([each["curve"][end] for each in found["segments"]]) for end in ("low", "high"))
    rates = np.linspace(0.01, 10, 500) / rows
    for rate in (rates, 1 - rates):
        assert (binom.pmf(hits[:, None], rows, rate) * ((low <= rate) & (rate <= high))).sum(axis=0).min() > 0.92


def test_a_bin_holds_its_upper_edge():
    curve = answer("calibration", labels=[0, 1, 0, 1, 1], scores=[0, 0.1, 0.3, 0.30000001, 1])["curve"]
    assert curve["rows"] == [2, 1, 1, 1]


@pytest.mark.parametrize("bins", [3, 7, 49, 100])
def test_a_bin_ends_exactly_at_its_edge(bins):
    edges = np.arange(bins + 1) / bins
    scores = np.concatenate([np.nextafter(edges[:-1], 1), np.nextafter(edges[1:], 0), edges[1:]])
    curve = answer("calibration", labels=np.arange(scores.size) % 2, scores=scores, bins=bins)["curve"]
    assert curve["rows"] == [3] * bins


@pytest.mark.parametrize("weights", [None, np.random.default_rng(2).exponential(size=300)], ids=["plain", "weights"])
@pytest.mark.parametrize(
    "rows", [scored_rows(3, 300), class_rows(4), class_rows(5, classes=2)], ids=["binary", "4", "2"]
)
def test_the_losses_agree_with_scikit_learn(rows, weights):
    found, theirs = (
        answer("calibration", **rows, weights=weights),
        (rows["labels"], rows.get("scores", rows.get("score_matrix"))),
    )
    assert found["brier"]["value"] == close_to(brier_score_loss(*theirs, sample_weight=weights))
    assert found["log_loss"]["value"] == close_to(log_loss(*theirs, sample_weight=weights))


def test_a_sure_and_wrong_answer_has_a_finite_log_loss():
    rows = {"labels": [1, 0, 1], "scores": [0.0, 1.0, 1.0]}
    assert answer("calibration", **rows)["log_loss"]["value"] == close_to(log_loss(*rows.values()))


def test_the_multiclass_curve_is_of_the_top_class():
    rows = class_rows(6)
    scores = rows["score_matrix"]
    top = answer("calibration", labels=scores.argmax(axis=1) == rows["labels"], scores=scores.max(axis=1))
    assert answer("calibration", **rows)["curve"] == top["curve"]
    assert "not_normalized" in codes(answer("calibration", labels=rows["labels"], score_matrix=scores / 2))


def test_the_table_finds_the_same_places_as_a_search():
    edges = np.r_[-5e-324, 0, np.arange(1, 1000) / 1000, 1]
    near = np.r_[edges, np.nextafter(edges, 0), np.nextafter(edges, 1)].clip(0, 1)
    probabilities = np.r_[near, np.random.default_rng(0).random(20_000)]
    assert np.array_equal(count_below(edges, probabilities), edges.searchsorted(probabilities))
