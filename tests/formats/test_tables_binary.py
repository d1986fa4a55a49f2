"""Parquet and Arrow: their types, their damaged files and their bombs."""

from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from tests.formats.binary_tables import EVERY_COLUMN, EVERY_TYPE, WRITERS, arrow, delta_parquet, parquet
from tests.formats.helpers import ARROW_FILE, ARROW_STREAM, PARQUET, read, refusal

every_writer = pytest.mark.parametrize(("content_type", "write"), WRITERS.values(), ids=WRITERS)
both_formats = pytest.mark.parametrize(("content_type", "write"), [WRITERS["parquet"], WRITERS["stream"]])


@every_writer
def test_every_type_gives_its_values(content_type, write):
    texts = {name: EVERY_TYPE[name].to_pylist() for name in ("text", "large", "view", "dictionary")}
    assert read(write(EVERY_TYPE), content_type, EVERY_COLUMN) == {
        "labels": ["1", "0", None, "1", "0"],
        "scores": [0.9, 0.1, 0.4, 0.3, 0.5],
        "weights": [1, 2, 0.5, 1, 1],
        "counts": [1, 2, 3, 1, 9],
        "score_matrix": [[0.1, 0.9], [0.8, 0.2], [None, None], [0.5, None], [0.3, 0.7]],
        "label_matrix": [[1, 0]] * 5,
        "clusters": [0, 1, 0, 1, 0],
        "segments": {
            **texts,
            "flag": ["true", None, "false", "true", "true"],
            "day": [f"2024-01-0{day}" for day in (1, 1, 2, 2, 3)],
        },
    }


@every_writer
def test_a_table_without_rows_has_empty_columns(content_type, write):
    assert read(write(EVERY_TYPE[:0]), content_type, "segments=dictionary") == {
        "labels": [],
        "scores": [],
        "segments": {"dictionary": []},
    }


@both_formats
@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        (pa.array(np.float32([0.7])), float(np.float32(0.7))),
        (pa.array(np.float16([0.5])), 0.5),
        (pa.array([Decimal("0.123456789012345678901234567")]), 0.123456789012345678901234567),
        (pa.array([2**64 - 1], pa.uint64()), 2.0**64),
        (pa.array([-3], pa.int8()), -3),
        (pa.array([0.25]).dictionary_encode(), 0.25),
        (pa.array([float("nan")]), None),
        (pa.nulls(1), None),
    ],
)
def test_a_number_keeps_its_value(content_type, write, scores, expected):
    assert read(write(pa.table({"label": [1], "score": scores})), content_type)["scores"] == [expected]


@both_formats
def test_large_ids_stay_apart_beside_a_null(content_type, write):
    table = pa.table({"label": [2**62, 2**62 + 1, None], "score": [1, 2, 3]})
    assert read(write(table), content_type)["labels"] == [str(2**62), str(2**62 + 1), None]


@both_formats
@pytest.mark.parametrize(
    ("columns", "query", "words"),
    [
        ({"score": [None, "0.5"]}, "", "Column 'score', row 2: Found the text '0.5'"),
        ({"score": [True, False]}, "", "Column 'score', row 1: Found the boolean true"),
        ({"score": [[1.0, 2.0], [2.0, 1.0]]}, "", "use `score_matrix`"),
        ({"score": [{"a": 1}, {"a": 2}]}, "", "Column 'score', row 1: Found an object"),
        ({"score": pa.array([1, 2], pa.date32())}, "", "of the type Date"),
        ({"label": [1.0, 0.5]}, "", "Column 'label', row 2: Found the fraction 0.5"),
        ({"m": [[1.0, 2.0], [1.0]]}, "score_matrix=m", "Column 'm', row 2: This row has 1 entries"),
        ({"m": [[1.0, 2.0], [1.0, np.inf]]}, "score_matrix=m", "Column 'm', row 2, entry 2: Found inf"),
        ({"m": [[], []]}, "score_matrix=m", "Column 'm', row 1: This row is empty"),
        ({"m": [["a"], ["b"]]}, "score_matrix=m", "Column 'm', row 1, entry 1: Found the text"),
        ({"m": [[True], [False]]}, "score_matrix=m", "Column 'm', row 1, entry 1: Found the boolean"),
        ({"m": [[[1], [2]]] * 2}, "score_matrix=m", "Column 'm', row 1, entry 1: Found an array"),
        ({"Label": [1, 0]}, "", "could be column 1 ('label') or column 3 ('Label')"),
    ],
)
def test_a_column_of_the_wrong_type_is_refused(content_type, write, columns, query, words):
    status, _, message = refusal(write(pa.table({"label": [1, 0], "score": [1, 2]} | columns)), content_type, query)
    assert status == 422
    assert words in message


@pytest.mark.parametrize("writer", ["parquet", "stream", "file in lz4"])
def test_unwanted_columns_are_no_trouble(writer):
    content_type, write = WRITERS[writer]
    unwanted = {
        "map": pa.array([[("a text of more than twelve bytes", 1)]] * 2, pa.map_(pa.string(), pa.int8())),
        "nulls": pa.nulls(2),
        "offset": pa.array([1, 2], pa.timestamp("s", "+05:30")),
        "wide": pa.array([Decimal(1)] * 2, pa.decimal256(50, 0)),
        "^.*$": [1, 2],
        "*": [1, 2],
    }
    table = pa.table(unwanted | {"label": [1, 0], "score": [0.5, None]})
    assert read(write(table), content_type) == {"labels": ["1", "0"], "scores": [0.5, None]}
    assert read(write(table), content_type, "segments=offset")["segments"]["offset"][0].startswith(
        "1970-01-01 00:00:01"
    )


def changing_dictionary(**options):
    chunks = [([0], ["a"]), ([1, 0], ["a", "b"]), ([0, None, 1], ["c", None])]
    labels = pa.chunked_array(pa.DictionaryArray.from_arrays(keys, names) for keys, names in chunks)
    return arrow(pa.table({"label": labels, "score": range(6)}), **options)


def test_a_stream_may_replace_its_dictionary():
    assert read(changing_dictionary(), ARROW_STREAM)["labels"] == ["a", "b", "a", "c", None, None]


@both_formats
def test_only_wanted_columns_count_against_the_limit(content_type, write):
    table = pa.table({"label": [1, 0], "score": [1, 2], "notes": ["x" * 10**6] * 2})
    body = write(table, compression="zstd")
    assert read(body, content_type, max_body_bytes=10**5)["scores"] == [1, 2]
    assert refusal(body, content_type, "segments=notes", max_body_bytes=10**5)[0] == 413


@every_writer
def test_a_file_that_is_cut_anywhere_is_refused(content_type, write):
    body = write(EVERY_TYPE.select(["label", "score"]))
    assert {refusal(body[:length], content_type)[0] for length in range(len(body))} == {400}


@every_writer
def test_two_files_are_not_taken_for_one(content_type, write):
    for second in EVERY_TYPE, EVERY_TYPE.select(["score", "label"]):
        status, _, message = refusal(write(EVERY_TYPE) + write(second), content_type)
        assert (status, "goes on after its end" in message) == (400, True)


@pytest.mark.parametrize("writer", ["parquet in groups", "stream", "file in batches"])
def test_data_that_looks_like_two_files_is_read(writer):
    content_type, write = WRITERS[writer]
    seams = [b"PAR1PAR1 ARROW1ARROW1 " + np.int32([-1, 0, -1, 0, -1, 8]).tobytes()]
    assert read(write(pa.table({"label": [1], "score": [2], "x": seams})), content_type)["scores"] == [2]


def decimals_in(encoding):
    table = pa.table({"label": [1], "score": [Decimal("0.5")]})
    return parquet(table, use_dictionary=False, column_encoding={"score": encoding})


def beside(column, name="x"):
    return pa.table([[1, 0], [1, 2], [3, 4], column], names=["label", "score", "y", name])


@pytest.mark.parametrize(
    ("content_type", "body", "cause"),
    [
        (PARQUET, decimals_in("BYTE_STREAM_SPLIT"), "in the encoding ByteStreamSplit"),
        (PARQUET, decimals_in("DELTA_BYTE_ARRAY"), "in the encoding DeltaByteArray"),
        (PARQUET, parquet(beside([1, 2], "y")), "two columns of one name"),
        (ARROW_STREAM, arrow(beside([1, 2], "y")), "two columns of one name"),
        (ARROW_STREAM, changing_dictionary(emit_dictionary_deltas=True), "dictionary deltas"),
        (ARROW_STREAM, arrow(beside(pa.RunEndEncodedArray.from_arrays([2], [1]))), "run-end encoding"),
    ],
    ids=range(6),
)
def test_a_valid_file_that_cannot_be_read_is_told_why(content_type, body, cause):
    status, _, message = refusal(body, content_type)
    assert (status, cause in message) == (400, True), message


def test_the_wrong_content_type_is_named():
    assert "application/vnd.apache.arrow.stream" in refusal(arrow(EVERY_TYPE), PARQUET)[2]
    assert "application/vnd.apache.parquet" in refusal(parquet(EVERY_TYPE), ARROW_FILE)[2]


LIMIT = 2**22
ROWS = 20_000
LONG = "é" * 5000


def repeated_view():
    _, view, text = pa.array([LONG], pa.string_view()).buffers()
    return pa.Array.from_buffers(pa.string_view(), ROWS, [None, pa.py_buffer(view.to_pybytes()[:16] * ROWS), text])


def repeated_key(value):
    return pa.DictionaryArray.from_arrays(np.zeros(ROWS, np.int8), [value])


def with_scores(labels):
    return pa.table({"label": labels, "score": np.zeros(len(labels))})


def one_long_list():
    return pa.table({"label": np.zeros(ROWS), "score": [[0.0] * ROWS] + [None] * (ROWS - 1)})


BOMBS = {
    "runs": (PARQUET, lambda: parquet(with_scores(np.zeros(10**6))), ""),
    "a compressed page": (PARQUET, lambda: parquet(with_scores(["x" * 2 * LIMIT]), compression="zstd"), ""),
    "a dictionary": (PARQUET, lambda: parquet(with_scores(repeated_key(LONG)), store_schema=False), ""),
    "shared prefixes": (PARQUET, lambda: delta_parquet(with_scores([LONG] * 2000)), ""),
    "a long list": (
        PARQUET,
        lambda: parquet(pa.table({"label": [1], "score": [np.zeros(10**6)]})),
        "score_matrix=score",
    ),
    "null lists": (PARQUET, lambda: parquet(one_long_list()), "score_matrix=score"),
    "compressed numbers": (ARROW_STREAM, lambda: arrow(with_scores(np.zeros(10**6)), compression="zstd"), ""),
    "compressed text": (ARROW_STREAM, lambda: arrow(with_scores(["x" * 2 * LIMIT]), compression="lz4"), ""),
    "views": (ARROW_STREAM, lambda: arrow(with_scores(repeated_view())), ""),
    "a dictionary of bytes": (ARROW_STREAM, lambda: arrow(with_scores(repeated_key(LONG.encode()))), ""),
    "nulls": (ARROW_STREAM, lambda: arrow(pa.table({"label": pa.nulls(10**6), "score": pa.nulls(10**6)})), ""),
}


@pytest.mark.parametrize(("content_type", "make", "query"), BOMBS.values(), ids=BOMBS)
def test_a_small_file_that_decodes_past_the_limit_is_refused(content_type, make, query):
    body = make()
    assert len(body) < LIMIT / 4
    status, _, message = refusal(body, content_type, query, max_body_bytes=LIMIT)
    assert status == 413
    assert "ROCSERVE_MAX_BODY_BYTES" in message


def test_too_many_rows_of_parquet_are_refused_undecoded(monkeypatch):
    monkeypatch.delattr("polars.nth")
    assert refusal(BOMBS["runs"][1](), PARQUET, max_body_bytes=LIMIT)[0] == 413
