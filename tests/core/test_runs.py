"""Sums and searches within runs, against a loop over the runs."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocserve.core.counting.runs import Runs

LENGTHS = st.lists(st.integers(1, 9), min_size=1, max_size=6)


@given(LENGTHS)
def test_running_sums_start_again_and_leak_nothing(lengths):
    runs = Runs.of_lengths(np.array(lengths))
    values = np.random.default_rng(0).random((2, sum(lengths))) * np.repeat(1e-40 ** np.arange(len(lengths)), lengths)
    values[0, 0] = np.nan
    parts = [values[:, start:stop] for start, stop in pairwise(runs.edges)]
    np.testing.assert_array_equal(runs.up_to(values), np.hstack([part.cumsum(axis=1) for part in parts]))
    np.testing.assert_array_equal(
        runs.from_on(values), np.hstack([part[:, ::-1].cumsum(axis=1)[:, ::-1] for part in parts])
    )


@given(st.lists(st.lists(st.integers(-3, 3), max_size=5).map(sorted), min_size=1, max_size=5))
@pytest.mark.parametrize("side", ["left", "right"])
def test_a_search_stays_within_its_run(side, parts):
    runs = Runs.of_lengths(np.array([len(part) for part in parts]))
    values, wanted = np.array([value for part in parts for value in part], float), np.arange(-4.0, 5)
    for run, part in enumerate(parts):
        expected = runs.edges[run] + np.searchsorted(part, wanted, side)
        assert runs.searchsorted(values, wanted, run, side).tolist() == expected.tolist()
