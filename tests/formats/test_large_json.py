"""The reader of large bodies, held to orjson's reading of the same bytes."""

import itertools
import json
import sys
import tracemalloc

import numpy as np
import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rocserve.endpoints.compare.schema import CompareRequest
from rocserve.formats.large_json import columns, numbers
from tests.formats.helpers import as_if_large, assert_read_as_orjson_does, parse, plain, read, refusal

needs_simdjson = pytest.mark.skipif(sys.version_info >= (3, 14), reason="pysimdjson has no wheel")

floats = st.floats(allow_nan=False, allow_infinity=False)
scores = st.one_of(floats, st.floats(0, 1), st.integers(-(2**70), 2**70), st.none())
texts = st.text('ab ,"\\[]{}é\n', max_size=4)
names = st.sampled_from(
    [st.integers(0, 1), st.sampled_from([0.0, 1.0]), st.booleans(), texts, st.integers(-(2**63), 2**64 - 1)]
).flatmap(lambda kind: st.lists(kind, max_size=30) | st.lists(kind | st.none() | texts, max_size=30))


def matrices(cells):
    return st.integers(1, 3).flatmap(lambda width: st.lists(st.lists(cells, min_size=width, max_size=width)))


documents = st.fixed_dictionaries(
    {},
    optional={
        "labels": names,
        "scores": st.lists(scores, max_size=30),
        "counts": st.lists(st.integers(0, 12), max_size=30),
        "clusters": st.lists(st.integers(0, 200) | texts, max_size=30),
        "segments": st.dictionaries(texts, names, max_size=2),
        "score_matrix": matrices(scores),
        "label_matrix": matrices(st.integers(0, 1)) | matrices(st.sampled_from([True, False, None, 1])),
        "models": st.lists(st.fixed_dictionaries({"name": st.just("m"), "scores": st.lists(floats)}), min_size=2),
        "classes": st.lists(texts, min_size=1),
        "confidence": st.just(0.9),
    },
)
LAYOUTS = [{"separators": (",", ":")}, {}, {"indent": 2}, {"indent": "\t", "ensure_ascii": False}]
texts_of_documents = st.builds(lambda fields, layout: json.dumps(fields, **layout), documents, st.sampled_from(LAYOUTS))
SLIPS = [*'0-+.eE,[]{}" \n\r\\\0\1x', "", "nan", "inf", "null", "true", "1e999", "\ufeff"]
piece_sizes = st.sampled_from([100, 250, 5000])


@given(texts_of_documents, piece_sizes)
def test_valid_bodies_give_the_same_bits(text, piece_bytes):
    assert_read_as_orjson_does(text.encode(), piece_bytes)


@settings(max_examples=200)
@given(texts_of_documents, piece_sizes, st.randoms(use_true_random=False))
def test_a_slip_anywhere_is_judged_alike(text, piece_bytes, random):
    at = random.randrange(len(text))
    slipped = text[:at] + random.choice(SLIPS) + text[at + random.randrange(2) :]
    assert_read_as_orjson_does(slipped.encode(), piece_bytes)


@pytest.mark.parametrize("length", [1, 2, 3])
def test_every_short_spelling_of_a_number_is_judged_alike(length):
    for letters in itertools.product("01-+.e ", repeat=length):
        text = f"2,{''.join(letters)},3".encode()
        try:
            expected = np.array(orjson.loads(b"[%b]" % text), np.float64).tobytes()
        except orjson.JSONDecodeError:
            expected = None
        found = numbers.read_floats(b"[%b]" % text) if numbers.HAS_SIMDJSON else None
        assert found is None or found.tobytes() == expected, text
        assert_read_as_orjson_does(b'{"scores":[%b%b]}' % (b"0.5," * 3, text), 5000)


ODD_ENTRIES = [
    *["-0", "-0.0", "1e-05", "1E+05", "1e-0", "-01", "00.5", "1.e5", "-.5", "1 2", "", "1e999", "1e-999", "5e-324"],
    *["NaN", "nan", "-inf", "Infinity", "-null", "nullnull", "1null", "0etrue", "true", "[]", "{}", "[[1]]", '"1"'],
    *["-1e308", "-2e307", "null,-1e308", "1],[-2e307", "1etrue", "[1]", "[null]"],
    *["9007199254740993", "2.2250738585072011e-308", "0." + "3" * 60, "9" * 30, '"a\r,b"', '"a,b"', '"\\ud800"'],
]


@pytest.mark.parametrize("entry", ODD_ENTRIES)
def test_odd_entries_are_judged_alike_in_every_kind_of_column(entry):
    for run in (f"{entry},10,20", f"10,{entry},20", f"10,20,{entry}"):
        for field in ("scores", "labels"):
            assert_read_as_orjson_does(f'{{"{field}":[{run}]}}'.encode(), 5000)
    for field in ("score_matrix", "label_matrix"):
        assert_read_as_orjson_does(f'{{"{field}":[[1,0],[{entry},1],[0,{entry}]]}}'.encode(), 5000)
        assert_read_as_orjson_does(f'{{"{field}":[{"[1,0]," * 30}[{entry},1],[0,{entry}]]}}'.encode(), 5000)


BROKEN_MATRICES = [
    *["[1,1e999,2],[3]", "[1,]2,[3,4]", "[1,2],[3],[4,5,6]", "[1],[2]],[[3]", "[],[]", "[1,,2],[3]", "[1,2,null],[3]"],
    *["[1,],[2,]", "[1],[2][3]", "[1] ,[2],,[3]", "[1],2,[3]", "3,[[1],2,2]", "[1,-2e307,2,3],[],[4]"],
]


@pytest.mark.parametrize("rows", BROKEN_MATRICES)
def test_broken_matrices_are_refused(rows):
    with as_if_large(5000):
        assert refusal(f'{{"score_matrix":[{rows}]}}')[0] in (400, 422)
        for row in "[1],", "[1,2],":
            assert refusal(f'{{"score_matrix":[{row * 20}{rows}]}}')[0] in (400, 422)


def large_fields(rows):
    random = np.random.default_rng(0)
    flags = random.random(rows) < 0.3
    values = random.normal(size=rows) * 10.0 ** random.integers(-9, 20, rows)
    return {
        "labels": flags.astype(int).tolist(),
        "predictions": flags.tolist(),
        "scores": [None if row % 97 == 0 else value for row, value in enumerate(values.tolist())],
        "clusters": random.integers(0, 2**60, rows // 3)[random.integers(0, rows // 3, rows)].tolist(),
        "arms": np.array(["Zürich", 'say "no", [twice]'])[flags.astype(int)].tolist(),
        "segments": {"user": [f"user-{user}" for user in random.integers(0, rows, rows)]},
        "score_matrix": random.random((rows, 3)).tolist(),
        "label_matrix": (random.random((rows, 3)) < 0.5).tolist(),
    }


@needs_simdjson
@pytest.mark.parametrize("layout", LAYOUTS[:3])
def test_usual_shapes_never_fall_back_on_orjson(layout, monkeypatch):
    fields = large_fields(3000)
    monkeypatch.delattr(columns, "_read_with_orjson")
    with as_if_large(20_011):
        found = parse(json.dumps(fields, **layout), request_type=CompareRequest).request
    assert plain(found, exact=True) == plain(CompareRequest(**fields), exact=True)


def test_numbers_are_the_same_without_simdjson(monkeypatch):
    monkeypatch.setattr(numbers, "HAS_SIMDJSON", False)
    monkeypatch.setitem(sys.modules, "simdjson", None)
    assert_read_as_orjson_does(json.dumps(large_fields(3000)).encode(), 20_011)


def test_a_body_of_several_real_pieces_keeps_every_bit():
    values = np.random.default_rng(1).random(250_000)
    body = orjson.dumps({"labels": (values > 0.5).view(np.int8), "scores": values}, option=orjson.OPT_SERIALIZE_NUMPY)
    request = parse(body).request
    assert request.scores.tobytes() == values.tobytes()
    assert np.array_equal(request.labels.codes, values > 0.5)


@pytest.mark.parametrize(
    ("field", "good", "bad", "place", "says"),
    [
        ("scores", "0.25", '"high"', (999,), "'high'"),
        ("scores", "0.25", "[0.1,0.9]", (999,), "score_matrix"),
        ("weights", "0.25", "-1", (999,), "0 or more"),
        ("labels", "1", "0.5", (999,), "fraction"),
        ("groups", '"a"', "null", (999,), "null"),
        ("score_matrix", "[0.5,0.5]", "[1]", (999,), "has 1 entries and the first has 2"),
        ("score_matrix", "[0.5,0.5]", "[1,true]", (999, 1), "boolean"),
        ("label_matrix", "[0,1]", "[0,2]", (999, 1), "Found 2"),
    ],
)
def test_a_bad_last_row_is_named(field, good, bad, place, says):
    body = f'{{"{field}":[{f"{good}," * 999}{bad}]}}'
    with as_if_large(500):
        status, path, message = refusal(body)
    assert (status, path) == (422, (field, *place))
    assert says in message
    assert refusal(body) == (status, path, message)


def test_a_syntax_error_has_its_place_in_the_whole_body():
    body = '{"scores":[\n' + "0.25,\n" * 20_000 + "  NaN]}"
    status, _, message = refusal(body)
    assert status == 400
    assert "line 20002, column 3" in message
    assert "NaN" in message


def test_padding_is_no_burden():
    assert read(" " * 5_000_000 + '{"scores":[1]' + "\n" * 5_000_000 + "}") == {"scores": [1]}


@pytest.mark.parametrize(
    ("before", "repeated", "after", "status"),
    [
        ('{"wieghts":[', "[],", "[]]}", 422),
        ('{"scores":[', "[],", "[]]}", 422),
        ('{"scores":[[', "0.5,", "1]]}", 422),
        ('{"score_matrix":[[', "0.5,", "1]]}", 413),
        ('{"score_matrix":[', "[],", "[]]}", 422),
        ('{"models":[', "{},", "{}]}", 413),
        ('{"classes":[', "[],", "[]]}", 413),
        ('{"positive_label":"', '\\"x', '"}', 413),
        ('{"labels":["', "abc", '"]}', 413),
        ('{"seed":', '{"a":', "}", 422),
        ("[", "[],", "[]]", 422),
        ('{"scores":', "[[[", "}", 422),
    ],
)
def test_bodies_of_a_ruinous_shape_take_little_memory(before, repeated, after, status):
    body = (before + repeated * 10_000_000 + after).encode()
    tracemalloc.start()
    try:
        with as_if_large(2**16):
            assert refusal(body, request_type=CompareRequest)[0] == status
        assert tracemalloc.get_traced_memory()[1] < len(body) / 3
    finally:
        tracemalloc.stop()


def test_endless_segments_are_refused():
    body = json.dumps({"segments": {f"column {number}": [1] for number in range(10_000)}})
    assert refusal(body)[:2] == (413, ("segments",))


@needs_simdjson
def test_a_short_last_piece_does_not_turn_whole_ids_into_text(monkeypatch):
    monkeypatch.delattr(columns, "_read_with_orjson")
    ids = np.arange(100_000, 400_000)
    assert np.array_equal(parse(json.dumps({"groups": ids.tolist()}, separators=",:")).request.groups, ids - ids[0])


def test_columns_count_against_the_limit_once_decoded():
    status, _, message = refusal(json.dumps({"scores": [0] * 100_000}), max_body_bytes=500_000)
    assert status == 413
    assert "decoded" in message
