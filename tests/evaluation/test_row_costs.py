"""A cost for each row, against brute force."""

import numpy as np
import pytest

from tests.answers import answer, class_rows, close_to, refusal, scored_rows

WORKED = {"labels": [1, 0, 1, 0, 1, 0], "scores": [0.9, 0.8, 0.7, 0.6, 0.3, 0.1], "costs_fn": [10, 0, 2, 0, 500, 0]}
RANDOM = np.random.default_rng(0)
ROWS = scored_rows(1, decimals=2)
POSITIVE = ROWS["labels"] == 1
COSTS = {"costs_fn": RANDOM.lognormal(1, 1.5, 400), "costs_fp": RANDOM.uniform(0, 6, 400)}
STAKES, WEIGHTS = np.where(POSITIVE, COSTS["costs_fn"], COSTS["costs_fp"]), RANDOM.uniform(0.5, 2, 400)


def figures(flagged, weights, prevalence=None):
    """Cost and savings."""
    if prevalence:
        weights = weights * np.where(
            POSITIVE, prevalence / weights[POSITIVE].sum(), (1 - prevalence) / weights[~POSITIVE].sum()
        )
    cost, none, everything = (
        np.average(STAKES * (each != POSITIVE), weights=weights) for each in (flagged, False, True)
    )
    return np.array([cost, 1 - cost / min(none, everything)])


def influences(flagged, weights, prevalence=None):
    nudged = (weights * (1 + 1e-6 * (np.arange(400) == row)) for row in range(400))
    return (
        np.array([figures(flagged, each, prevalence) - figures(flagged, weights, prevalence) for each in nudged]) * 1e6
    )


def members(metrics, member):
    return [metrics[name][member] for name in ("cost", "savings")]


def test_by_hand():
    found = answer("threshold", **WORKED, cost_fp=5, optimize="cost")
    assert found["threshold"] == 0.3
    assert members(found["metrics"], "value") == close_to([10 / 6, 1 - 10 / 15])
    limited = answer("threshold", **WORKED, cost_fp=5, optimize="cost", max_flagged=3)
    assert (limited["threshold"], limited["metrics"]["cost"]["value"]) == (0.9, close_to(502 / 6))


@pytest.mark.parametrize("prevalence", [None, 0.1])
@pytest.mark.parametrize("capacity", [None, 0.3])
def test_the_cheapest_threshold_is_found(prevalence, capacity):
    fields = {"weights": WEIGHTS, "prevalence": prevalence, "optimize": "cost", "max_fpr": capacity}
    found = answer("threshold", **ROWS, **COSTS, **fields)
    every = [ROWS["scores"] >= threshold for threshold in (*ROWS["scores"], 2)]
    allowed = [each for each in every if np.average(each[~POSITIVE], weights=WEIGHTS[~POSITIVE]) <= (capacity or 1)]
    best = min(figures(each, WEIGHTS, prevalence).tolist() for each in allowed)
    assert members(found["metrics"], "value") == close_to(best)
    assert figures(ROWS["scores"] >= found["threshold"], WEIGHTS, prevalence).tolist() == close_to(best)
    cost, savings = found["metrics"]["cost"], found["metrics"]["savings"]
    assert cost["expected"] > cost["value"]
    assert savings["expected"] < savings["value"]


def test_rows_without_weights_take_a_quicker_way_to_the_same_answer():
    fields = ROWS | COSTS | {"optimize": "cost"}
    assert answer("threshold", **fields) == close_to(answer("threshold", **fields, counts=np.ones(400)))


@pytest.mark.parametrize("prevalence", [None, 0.1])
def test_errors_and_paired_differences_follow_from_nudging_each_row(prevalence):
    other = ROWS["scores"][::-1] / 2 + ROWS["scores"] / 2
    models = [{"name": "old", "scores": other}, {"name": "new", "scores": ROWS["scores"]}]
    fields = {"weights": WEIGHTS, "prevalence": prevalence, "threshold": 0.5, "decide_on": ["cost", "savings"]}
    found = answer("compare", labels=POSITIVE, models=models, **COSTS, **fields)
    old, new = (influences(each["scores"] >= 0.5, WEIGHTS, prevalence) for each in models)
    assert members(found["models"][1]["metrics"], "standard_error") == pytest.approx(np.hypot.reduce(new), rel=1e-4)
    assert members(found["comparisons"][0], "standard_error") == pytest.approx(np.hypot.reduce(new - old), rel=1e-4)


def test_they_change_cost_and_savings_and_nothing_else():
    for rule in ({"threshold": 0.4}, {"max_flagged": 100}):
        with_costs, without = (answer("threshold", **ROWS, **costs, **rule) for costs in (COSTS, {}))
        for name in ("cost", "savings"):
            assert with_costs["metrics"].pop(name) != without["metrics"].pop(name)
        assert with_costs == close_to(without)


def test_a_column_of_one_cost_is_that_constant():
    by_row, constant = (
        answer("threshold", **ROWS, **costs, optimize="cost")
        for costs in ({"costs_fn": np.full(400, 4)}, {"cost_fn": 4})
    )
    assert by_row["threshold"] == constant["threshold"]
    assert by_row["threshold_interval"] == constant["threshold_interval"]
    for member in ("value", "expected"):
        assert members(by_row["metrics"], member) == close_to(
            members(constant["metrics"], member), 1e-2 if member == "expected" else 1e-11
        )


def test_a_large_amount_that_was_caught_widens_the_interval():
    """The next one may be missed."""
    amounts = np.ones(400)
    amounts[np.where(POSITIVE, ROWS["scores"], 0).argmax()] = 1000
    cost = answer("threshold", **ROWS, costs_fn=amounts, threshold=0.5)["metrics"]["cost"]
    assert cost["value"] < 0.5 < 1000 / 400 < cost["high"]


def test_only_the_class_that_a_cost_applies_to_needs_one():
    sparse = answer("threshold", **WORKED | {"costs_fn": [10, None, 2, -7, 500, None]})
    assert sparse == answer("threshold", **WORKED)


def test_nothing_at_stake_leaves_no_savings():
    found = answer("threshold", **WORKED | {"costs_fn": [0] * 6}, optimize="cost")
    assert members(found["metrics"], "value") == [0, None]
    assert "/metrics/savings" in [each["pointer"] for each in found["warnings"]]


@pytest.mark.parametrize(
    ("fields", "pointer", "words"),
    [
        ({"costs_fn": [10, 0, None, 0, 500, 0]}, "/costs_fn/2", "null"),
        ({"costs_fn": [10, 0, 2, 0, -500, 0], "weights": [0, 1, 1, 1, 1, 1]}, "/costs_fn/4", "-500"),
        ({"costs_fp": [0, 1e16, 0, 0, 0, 0]}, "/costs_fp/1", "1e15"),
        ({"costs_fp": [1, 2]}, "/costs_fp", "2 rows"),
        ({"cost_fn": 3}, "/cost_fn", "`costs_fn`"),
        (class_rows(0, 6) | {"scores": None, "classes": [0, 1, 2, 3]}, "/costs_fn", "binary"),
    ],
)
def test_what_has_no_meaning_is_refused(fields, pointer, words):
    status, found, message = refusal("threshold", **WORKED | fields)
    assert (status, found) == (422, pointer)
    assert words in message
