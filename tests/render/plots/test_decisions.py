"""The summaries and pictures of the figures behind decisions."""

import numpy as np
import pytest

import rocserve
from tests.answers import scored_rows

ROWS = scored_rows(1)
MODELS = {"old": ROWS["scores"] ** 3, "new": ROWS["scores"]}
SEGMENTS = {"shop": np.where(ROWS["labels"], np.arange(400) % 2, np.arange(400) % 3)}


def drawn(result):
    """The heights of every line in the picture."""
    return [np.asarray(line.get_ydata(), float) for axes in result.plot().axes for line in axes.lines]


def has_line(result, heights):
    return any(np.array_equal(line, heights) for line in drawn(result))


def test_a_decision_curve_shows_each_model_their_difference_and_treating_all():
    result = rocserve.decision(labels=ROWS["labels"], models=MODELS, thresholds=[0.1, 0.3, 0.4])
    new, gain = result.models[1].curve, result.comparisons[0].curve
    assert all(has_line(result, heights) for heights in (new.net_benefit, new.treat_all, gain.difference))
    assert f"{gain.difference[0]:+.3f} [{gain.low[0]:+.3f}, {gain.high[0]:+.3f}]" in str(result)


def test_a_model_is_called_useful_only_where_it_surely_is():
    rows = {"labels": [1, 0, 1, 0, 1], "scores": [0.6, 0.6, 0.1, 0.1, 0.95], "counts": [60, 40, 10, 90, 1]}
    assert "The model: at 0.2 to 0.3." in str(rocserve.decision(**rows, thresholds=[0.05, 0.2, 0.3, 0.9]))


def test_the_cost_curve_passes_through_the_cheapest_threshold():
    result = rocserve.threshold(**scored_rows(2, 200), costs_fn=np.arange(200) % 9, optimize="cost")
    curve = result.plot().axes[-1].lines[0].get_ydata()
    assert curve.min() == pytest.approx(result.metrics.cost.value)
    assert 1 - curve.min() / min(curve[0], curve[-1]) == pytest.approx(result.metrics.savings.value)


def test_points_and_the_smooth_curve_are_drawn():
    roc, calibration = rocserve.roc(**ROWS, at_fpr=[0.02]), rocserve.calibration(**ROWS)
    assert has_line(roc, [roc.at_fpr[0].tpr.value])
    assert str(roc.at_fpr[0].threshold) in str(roc)
    assert has_line(calibration, calibration.smooth_curve.positive_rate)


@pytest.mark.parametrize(
    ("name", "fields", "words"),
    [
        ("decision", {"labels": [0], "scores": [0.3], "thresholds": [0.2]}, "at no threshold"),
        ("decision", {"labels": [0, 0], "models": {"a": [0, 1], "b": [1, 0]}, "prevalence": 0.1}, "one_class"),
        ("decision", ROWS | {"segments": SEGMENTS, "prevalence": 0.1}, "shop = 2"),
        ("roc", ROWS | {"segments": SEGMENTS, "at_fpr": [0], "at_tpr": [1]}, "TPR at least 100%"),
        ("pr", ROWS | {"segments": SEGMENTS, "groups": np.arange(400) // 9, "k": 2}, "k is 2"),
        ("threshold", ROWS | {"costs_fn": np.zeros(400), "cost_fp": 0, "min_precision": 1, "min_recall": 1}, "No thr"),
    ],
)
def test_little_to_show_is_still_shown(name, fields, words):
    result = getattr(rocserve, name)(**fields)
    assert words in str(result)
    assert drawn(result)
