import numpy as np
import pytest

from rocserve.core.arrays import renumber, rows_by_code, sort_with_order, stable_order, sums_elsewhere

RANDOM = np.random.default_rng(0)
ROWS = 20_000
NEIGHBOURS = (np.float64(0.3).view(np.int64) + RANDOM.integers(0, 100_000, ROWS)).view(np.float64)
KEYS = {
    "distinct": RANDOM.standard_normal(ROWS),
    "tied": RANDOM.integers(-3, 4, ROWS).astype(float),
    "apart only in the last bits": NEIGHBOURS * RANDOM.choice([-1, 1], ROWS),
    "subnormal": RANDOM.integers(-50_000, 50_000, ROWS) * 5e-324,
    "the largest": RANDOM.choice([np.finfo(float).max, np.finfo(float).min, 1.7e308, 0.0], ROWS),
    "few": RANDOM.standard_normal(7),
}


@pytest.mark.usefixtures("one_core_or_two")
@pytest.mark.parametrize("keys", KEYS.values(), ids=KEYS)
def test_the_order_sorts_the_keys(keys):
    ordered, order = sort_with_order(keys.copy())
    assert np.array_equal(ordered, np.sort(keys))
    assert np.array_equal(keys[order], ordered)
    assert np.array_equal(np.sort(order), np.arange(keys.size))


@pytest.mark.usefixtures("one_core_or_two")
@pytest.mark.parametrize("distinct", [1, 5, 256, 257, 70_000, 2**31])
def test_codes_are_grouped_and_renumbered_as_numpy_does(distinct):
    codes = np.random.default_rng(distinct).integers(0, distinct, ROWS)
    assert np.array_equal(stable_order(codes), codes.argsort(kind="stable"))
    for ours, theirs in zip(renumber(codes), np.unique(codes, return_inverse=True), strict=True):
        assert np.array_equal(ours, theirs)


def test_a_code_without_rows_keeps_its_place():
    assert [rows.tolist() for rows in rows_by_code(np.array([2, 0, 2]), 4)] == [[1], [], [0, 2], []]


def test_a_large_value_does_not_swallow_the_sum_of_the_others():
    assert sums_elsewhere(np.array([1.0, 1e30, 2.0]))[1] == 3
