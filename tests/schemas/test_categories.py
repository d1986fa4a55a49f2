"""Columns of labels, names and ids, held to what plain Python makes of the same values."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocserve.formats import texts
from rocserve.schemas.categories import factorize, to_categories, to_ids
from rocserve.schemas.cells import CellError
from tests.formats.helpers import plain

INTEGER_TYPES = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]
labels = st.one_of(st.booleans(), st.integers(-300, 300), st.integers(-3, 3).map(float), st.text("a1 ", max_size=2))


def as_json_spells(value):
    if isinstance(value, bool):
        return str(value).lower()
    return value if value is None or isinstance(value, str) else f"{value:.0f}".replace("-0", "0")


def first_seen(values):
    order = list(dict.fromkeys(values))
    return [order.index(value) for value in values]


@given(st.lists(labels | st.none()))
def test_a_list_keeps_each_value_as_text(values):
    assert plain(to_categories(values)) == [as_json_spells(value) for value in values]


@given(st.lists(labels))
def test_ids_are_equal_where_their_texts_are(values):
    assert plain(to_ids(values)) == first_seen([as_json_spells(value) for value in values])


@pytest.mark.parametrize("dtype", INTEGER_TYPES)
@pytest.mark.parametrize("span", [1, 127, 128, 256, 1000, 2**64])
@pytest.mark.parametrize("end", ["lowest", "highest"])
def test_whole_numbers_at_the_ends_of_their_type_stay_apart(dtype, span, end):
    lowest, highest = np.iinfo(dtype).min, np.iinfo(dtype).max
    span = min(span, highest - lowest + 1)
    low = lowest if end == "lowest" else highest - span + 1
    values = np.random.default_rng(0).integers(low, low + span - 1, 300, dtype, endpoint=True)
    values[:2] = low, low + span - 1
    assert plain(to_categories(values)) == list(map(str, values.tolist()))
    assert plain(to_ids(values)) == first_seen(values.tolist())


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (np.array([True, False]), ["true", "false"]),
        (np.array([1, np.nan, -0.0], np.float32), ["1", None, "0"]),
        (np.array([np.nan]), [None]),
        (np.array(["b", "a"]), ["b", "a"]),
        (np.array([], np.int64), []),
        (["007", 7, "7.0"], ["007", "7", "7.0"]),
        ([2**63 + 1, 2**63], ["9223372036854775809", "9223372036854775808"]),
    ],
)
def test_other_columns(values, expected):
    assert plain(to_categories(values)) == expected


@pytest.mark.parametrize(
    ("check", "values", "path", "says"),
    [
        (to_categories, [0, 1, 0.7], (2,), "not swapped"),
        (to_categories, np.array([0, np.nan, 0.7]), (2,), "not swapped"),
        (to_categories, [1, 2.0**53], (1,), "as text"),
        (to_categories, np.array([1, 2.0**53]), (1,), "as text"),
        (to_categories, ["a", ["b"]], (1,), "an array"),
        (to_categories, ["a", {}], (1,), "an object"),
        (to_categories, np.zeros((2, 2)), (0,), "an array"),
        (to_categories, "yes", (), "one entry per row"),
        (to_ids, ["a", None], (1,), "Give every row an id"),
    ],
)
def test_the_first_bad_value_is_named(check, values, path, says):
    with pytest.raises(CellError, match=says) as raised:
        check(values)
    assert raised.value.path == path


@pytest.mark.parametrize("distinct", [1, 100, 20_000])
def test_factorize_agrees_with_sorting(distinct):
    random = np.random.default_rng(distinct)
    keys = random.choice(random.integers(-(2**63), 2**63, distinct), 30_000)
    codes, examples = factorize(keys)
    assert np.array_equal(keys[examples][codes], keys)
    assert len(examples) == len(np.unique(keys))


@pytest.mark.parametrize("late", [[], ["rare"], [None], list("abcdefgh")])
def test_text_that_first_occurs_late_is_kept(late):
    values = ["no", "yes", ""] * 3000 + late
    assert plain(texts.categorize(pl.Series(values))) == values


def test_texts_that_share_a_hash_stay_apart(monkeypatch):
    monkeypatch.setattr(pl.Series, "hash", lambda series: series.str.len_bytes().cast(pl.UInt64))
    values = ["b", "aa", "a", "ba", "c", "ab", "b"]
    assert plain(texts.categorize(pl.Series(values))) == values


@given(st.lists(st.lists(labels | st.none()), min_size=1))
def test_parts_join_into_one_column(parts):
    joined = texts.concatenate([to_categories(part) for part in parts])
    assert plain(joined) == [as_json_spells(value) for part in parts for value in part]
