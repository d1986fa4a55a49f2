"""Columns and matrices of numbers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocserve.schemas.cells import CellError
from rocserve.schemas.quantities import to_counts, to_label_matrix, to_numbers, to_score_matrix, to_scores, to_weights
from tests.formats.helpers import plain

numbers = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-(2**64), 2**64) | st.sampled_from([0, 1, 1.0])


@given(st.lists(numbers) | st.lists(numbers | st.none()))
def test_scores_keep_every_bit(values):
    assert plain(to_scores(values), exact=True) == [None if each is None else float(each).hex() for each in values]


@given(st.lists(numbers), st.sampled_from([True, False, "0.5", [0.5], {}]), st.lists(numbers | st.just("later")))
def test_a_value_of_another_kind_is_found_wherever_it_stands(before, misfit, after):
    with pytest.raises(CellError) as raised:
        to_scores([*before, misfit, *after])
    assert raised.value.path == (len(before),)


@pytest.mark.parametrize(
    ("check", "values", "expected", "dtype"),
    [
        (to_scores, np.array([0.1], np.float32), [0.10000000149011612], np.float64),
        (to_scores, np.arange(3)[::-1], [2, 1, 0], np.float64),
        (to_scores, [], [], np.float64),
        (to_weights, [0, 1e300, 2], [0, 1e300, 2], np.float64),
        (to_counts, [0, 3.0, 2**53], [0, 3, 2**53], np.float64),
        (to_score_matrix, [[1, None], [0.5, -2]], [[1, None], [0.5, -2]], np.float64),
        (to_label_matrix, [[True, 0], [None, 1.0]], [[1, 0], [-1, 1]], np.int8),
        (to_label_matrix, np.eye(2, dtype=bool), [[1, 0], [0, 1]], np.int8),
    ],
)
def test_what_is_taken(check, values, expected, dtype):
    column = check(values)
    assert (plain(column), column.dtype) == (expected, dtype)


@pytest.mark.parametrize(
    ("check", "values", "path", "says"),
    [
        (to_scores, 0.5, (), "one entry per row"),
        (to_scores, [0.1, "0.5"], (1,), "without quotes"),
        (to_scores, [0.1, True], (1,), "`predictions`"),
        (to_scores, np.array([True]), (0,), "`predictions`"),
        (to_scores, [[0.1, 0.9]], (0,), "`score_matrix`"),
        (to_scores, np.ones((2, 2)), (0,), "`score_matrix`"),
        (to_scores, np.array([0, -np.inf]), (1,), "finite"),
        (to_numbers, [0.1, True], (1,), "Send a number.$"),
        (to_numbers, [[0.1, 0.9]], (0,), "Send a number.$"),
        (to_numbers, np.array([0, np.inf]), (1,), "Numbers must be finite"),
        (to_weights, [1, -0.5, -1], (1,), "Found -0.5"),
        (to_weights, [1, None], (1,), "Found null"),
        (to_weights, np.array([1, np.inf]), (1,), "finite"),
        (to_counts, [1, 1.5], (1,), "`weights`"),
        (to_counts, [1, -1], (1,), "Found -1\\."),
        (to_counts, [None], (0,), "Found null"),
        (to_counts, [2**53 + 2], (0,), "2\\^53"),
        (to_score_matrix, [0.1, 0.9], (0,), "Each row of a matrix"),
        (to_score_matrix, np.ones(2), (0,), "Each row of a matrix"),
        (to_score_matrix, [[1, 2], None], (1,), "Found null"),
        (to_score_matrix, [[1, 2], [3], [4, 5, 6]], (1,), "has 1 entries and the first has 2"),
        (to_score_matrix, [[], []], (0,), "empty"),
        (to_score_matrix, [[1, 2], [3, False]], (1, 1), "boolean"),
        (to_score_matrix, [[[1], [2]]], (0, 0), "an array"),
        (to_score_matrix, np.array([[0, 1], [np.inf, 0]]), (1, 0), "finite"),
        (to_label_matrix, [[0, 1], [0.5, 2]], (1, 0), "Found 0.5"),
        (to_label_matrix, [[0, "1"]], (0, 1), "without quotes"),
    ],
)
def test_the_first_bad_value_is_named(check, values, path, says):
    with pytest.raises(CellError, match=says) as raised:
        check(values)
    assert raised.value.path == path
