"""Parquet and Arrow: their types, their damaged files and their bombs."""

import random
import uuid
from datetime import datetime
from decimal import Decimal

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rocserve
from tests.formats.binary_tables import EVERY_COLUMN, EVERY_TYPE, WRITERS, arrow, delta_parquet, parquet
from tests.formats.damage import damaged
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


@pytest.mark.parametrize("deltas", [False, True])
def test_a_stream_may_replace_or_extend_its_dictionary(deltas):
    assert read(changing_dictionary(emit_dictionary_deltas=deltas), ARROW_STREAM)["labels"] == [
        "a",
        "b",
        "a",
        "c",
        None,
        None,
    ]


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


@pytest.mark.parametrize("encoding", ["BYTE_STREAM_SPLIT", "DELTA_BYTE_ARRAY"])
def test_decimals_are_read_in_any_encoding(encoding):
    assert read(decimals_in(encoding), PARQUET)["scores"] == [0.5]


@both_formats
def test_two_columns_of_one_name_matter_only_if_they_are_wanted_and_differ(content_type, write):
    assert read(write(beside([1, 2], "y")), content_type)["scores"] == [1, 2]
    assert read(write(beside([3, 4], "y")), content_type, "scores=y")["scores"] == [3, 4]
    assert "their cells differ" in refusal(write(beside([1, 2], "y")), content_type, "scores=y")[2]


@pytest.mark.parametrize(
    "column",
    [
        pa.RunEndEncodedArray.from_arrays([2], [7]),
        pa.array([Decimal(7)] * 2, pa.decimal256(50, 0)),
        pa.UnionArray.from_sparse(pa.array([0, 1], pa.int8()), [pa.array([7, 0]), pa.array([0.0, 7.0])]),
        pa.array([[7], [7]], pa.list_view(pa.int8())),
    ],
    ids=lambda column: str(column.type)[:10],
)
def test_arrow_types_that_polars_lacks_are_read(column):
    assert read(arrow(beside(column)), ARROW_STREAM, "scores=x")["scores"] == [7, 7]
    assert rocserve.columns(beside(column)).columns[3].distinct == 1


def test_a_logical_type_from_the_future_is_read_as_what_it_is_stored_as():
    body = parquet(beside(["a", "b"]), store_schema=False)
    # In the footer, after the name x: the converted type, then member 1 (text) of the union of logical types.
    text, unknown = b"x\x25\x00\x4c\x1c\x00\x00", b"x\x25\x00\x4c\x9c\x00\x00"
    assert body.count(text) == 1
    assert read(body.replace(text, unknown), PARQUET, "segments=x")["segments"] == {"x": ["a", "b"]}


def test_a_uuid_has_its_dashes_even_if_its_bytes_are_valid_text():
    ids = [uuid.UUID(int=1), uuid.UUID(bytes=b"sixteen letters.")]
    body = parquet(beside(pa.array([one.bytes for one in ids], pa.uuid())), store_schema=False)
    assert read(body, PARQUET, "segments=x")["segments"] == {"x": list(map(str, ids))}


@pytest.mark.parametrize(("is_int96", "day"), [(True, "2026-03-01"), (False, "2026-03-02")])
def test_int96_timestamps_are_utc_instants(is_int96, day):
    table = pa.table({"score": [0.5], "at": [datetime(2026, 3, 2, 1)], "in": [{"at": datetime(2026, 3, 2, 1)}]})
    body = parquet(table, use_deprecated_int96_timestamps=is_int96, store_schema=False)
    for times in "at", "/in/at":
        assert rocserve.monitor(body, times=times, timezone="America/Lima").periods[0].start.startswith(day)


def test_rows_are_read_once_if_the_dictionary_reader_fails_midway(monkeypatch):
    """Spark's writer may switch from a dictionary to an encoding that pyarrow only reads as plain text."""
    iter_batches = pq.ParquetFile.iter_batches

    def failing(file, size, **options):
        is_dictionary = pa.types.is_dictionary(file.schema_arrow[0].type)
        for batch in iter_batches(file, 3 if is_dictionary else 2, **options):
            yield batch
            if is_dictionary:
                raise OSError

    monkeypatch.setattr(pq.ParquetFile, "iter_batches", failing)
    assert read(parquet(with_scores(list("abcde"))), PARQUET)["labels"] == list("abcde")


def test_a_page_with_a_wrong_checksum_is_rejected():
    body = parquet(pa.table({"label": [1], "score": [0.7]}), compression="none", write_page_checksum=True)
    assert "damaged" in refusal(body.replace(np.float64(0.7).tobytes(), bytes(8), 1), PARQUET)[2]


@pytest.mark.parametrize("convert", [parquet, arrow, pa.table, pl.DataFrame, pl.LazyFrame, pa.Table.to_pandas])
def test_names_are_not_regular_expressions(convert):
    columns = {"^x$": [1, 0], "^.*$": [0.9, 0.2], "*": ["a", "b"], "s": [{"^y$": 0.1, "y": 3}, {"^y$": 0.5, "y": 1}]}
    table = convert(columns if convert in (pl.DataFrame, pl.LazyFrame) else pa.table(columns))
    assert rocserve.roc(table, labels="^x$", scores="^.*$", segments=["*", "^x$"]).auc.value == 1
    assert rocserve.roc(table, labels="^x$", scores="/s/^y$").auc.value == 0
    assert [column.name for column in rocserve.columns(table).columns] == list(columns)


@pytest.mark.parametrize("dtype", [pa.date32(), pa.timestamp("us"), pa.timestamp("ms", "UTC")], ids=str)
def test_dates_beyond_the_calendar_give_an_error_and_no_panic(dtype, capfd):
    times = pa.array([1, 2 ** (dtype.bit_width - 1) - 1], dtype)
    lists = pa.ListArray.from_arrays([0, 1, 2], times)
    maps = pa.MapArray.from_arrays([0, 1, 2], ["k", "k"], times)
    body = arrow(pa.table({"label": [1, 0], "score": [1, 2], "at": times, "list": lists, "map": maps}))
    for pointer in "/at/0", "/list/*", "/map/k":
        assert "outside the years" in refusal(body, ARROW_STREAM, f"scores={pointer}")[2]
    with pytest.raises(rocserve.InputError, match=r"row 2: .* past the year 3000"):
        rocserve.monitor(body, times="/list/0")
    assert len(rocserve.roc(body, segments="at").segments) == 2
    assert [column.distinct for column in rocserve.columns(body).columns] == [2] * 5
    assert capfd.readouterr().err == ""


@every_writer
def test_damage_gives_an_input_error_and_prints_nothing(content_type, write, capfd):
    body, rng, errors = write(EVERY_TYPE), random.Random(0), 0
    for _ in range(30):
        try:
            rocserve.columns(damaged(body, rng))
        except rocserve.InputError:
            errors += 1
    assert errors
    assert capfd.readouterr().err == ""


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
    monkeypatch.delattr("pyarrow.parquet.ParquetFile.iter_batches")
    assert refusal(BOMBS["runs"][1](), PARQUET, max_body_bytes=LIMIT)[0] == 413


@pytest.mark.parametrize(
    "groups",
    [[["a", None, "b"], ["c", "b", ""]], [[None] * 3] * 2, [["a", "b", None], ["x" * 5_000, "a", None]]],
    ids=["other dictionaries", "only nulls", "a small and a large dictionary"],
)
def test_a_segment_keeps_its_values_across_row_groups(groups):
    values = [value for group in groups for value in group]
    table = pa.table({"label": [1, 0] * 3, "score": range(6), "kind": pa.array(values, pa.string())})
    body = parquet(table, rows=3)
    assert read(body, PARQUET, "segments=kind")["segments"] == {"kind": values}
