"""Predictions as serving systems and libraries write them: records, documents, pointers and scores by class."""

import io
import json
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from rocserve.endpoints.compare.schema import CompareRequest
from rocserve.formats.tables import documents, json_lines, typed_lines
from tests.formats.binary_tables import arrow, parquet
from tests.formats.helpers import ARROW_STREAM, CSV, JSON, NDJSON, PARQUET, read, refusal

LABELS, SCORES = ["1", "0", "1"], [0.75, 0.5, 0.125]
MATRIX = [[0.25, 0.75], [0.5, 0.5], [0.875, 0.125]]
FRAME = pd.DataFrame({"label": [1, 0, 1], "score": SCORES}, index=[7, 3, 5])


@pytest.fixture(autouse=True, params=["short", "as if long"])
def _either_path(request, monkeypatch):
    if request.param != "short":
        monkeypatch.setattr(documents, "LONG_BYTES", 0)
        monkeypatch.setattr(json_lines, "QUICK_BYTES", 0)


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def as_csv(rows, write=json.dumps):
    return pd.DataFrame([{key: write(cell) if cell is not None else None for key, cell in row.items()} for row in rows])


WRITERS = {
    "lines": (NDJSON, lines),
    "records": (JSON, json.dumps),
    "indented records": (JSON, lambda rows: json.dumps(rows, indent=2)),
    "parquet": (PARQUET, lambda rows: parquet(pa.Table.from_pylist(rows))),
    "arrow": (ARROW_STREAM, lambda rows: arrow(pa.Table.from_pylist(rows))),
    "JSON in CSV": (CSV, lambda rows: as_csv(rows).to_csv(index=False)),
    "Python in CSV": (CSV, lambda rows: as_csv(rows, repr).to_csv(index=False)),
}
every_writer = pytest.mark.parametrize(("content_type", "write"), WRITERS.values(), ids=WRITERS)


def rows_of(outputs):
    return [{"label": int(label), "out": output} for label, output in zip(LABELS, outputs, strict=True)]


@pytest.mark.parametrize(
    ("orient", "query"),
    [
        ("records", ""),
        ("records", "labels=/*/label&scores=/*/score"),
        ("columns", "labels=label"),
        ("index", "labels=/*/label&scores=/*/score"),
        ("split", "labels=/data/*/0&scores=/data/*/1"),
        ("table", "labels=/data/*/label&scores=/data/*/score"),
        ("values", "labels=/*/0&scores=/*/1"),
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_every_form_of_pandas_json(orient, query, indent):
    assert read(FRAME.to_json(orient=orient, indent=indent), JSON, query) == {"labels": LABELS, "scores": SCORES}


@every_writer
def test_a_pointer_reaches_into_each_row_and_a_miss_is_null(content_type, write):
    outputs = [{"a/b": {"p": MATRIX[0]}}, {"a/b": {"p": [0.5]}}, None]
    assert read(write(rows_of(outputs)), content_type, "scores=/out/a~1b/p/1")["scores"] == [0.75, None, None]
    _, path, message = refusal(write(rows_of(outputs)), content_type, "scores=/out/nowhere")
    assert (path, "finds no value in any row" in message) == (("scores",), True)


def test_a_name_that_is_a_column_is_no_pointer():
    assert read('{"label": 1, "/a/b": 2, "a": {"b": 3}}', NDJSON, "scores=/a/b")["scores"] == [2]


SHAPES = {
    "lists": (MATRIX, None),
    "batches of one": ([[row] for row in MATRIX], None),
    "objects": ([{"yes": yes, "no": no} for no, yes in MATRIX], ["no", "yes"]),
    "best first": (
        [
            sorted([{"label": "no", "score": no}, {"label": "yes", "score": yes}], key=lambda entry: -entry["score"])
            for no, yes in MATRIX
        ],
        ["no", "yes"],
    ),
    "tensors": ([{"shape": [1, 2], "data": row} for row in MATRIX], None),
    "dense vectors": ([{"type": 1, "size": None, "indices": None, "values": row} for row in MATRIX], None),
    "sparse vectors": ([{"type": 0, "size": 2, "indices": [1, 0], "values": row[::-1]} for row in MATRIX], None),
}


@every_writer
@pytest.mark.parametrize(("outputs", "classes"), SHAPES.values(), ids=SHAPES)
def test_each_shape_of_scores_is_the_same_matrix(content_type, write, outputs, classes):
    found = read(write(rows_of(outputs)), content_type, "score_matrix=out")
    assert (found["score_matrix"], found.get("classes")) == (MATRIX, classes)


@every_writer
def test_a_pointer_picks_one_class_of_a_vector(content_type, write):
    vectors = [{"type": 0, "size": 2, "indices": [0], "values": [1.0]}, *SHAPES["dense vectors"][0][1:]]
    assert read(write(rows_of(vectors)), content_type, "scores=/out/1")["scores"] == [0, 0.5, 0.125]


@every_writer
def test_named_classes_order_the_scores(content_type, write):
    body = write(rows_of(SHAPES["best first"][0]))
    assert read(body, content_type, "score_matrix=out&classes=yes&classes=no")["score_matrix"][0] == [0.75, 0.25]
    assert "are for 'no', 'yes'" in refusal(body, content_type, "score_matrix=out&classes=0&classes=1")[2]
    assert "are for 'no', 'yes'" in refusal(body, content_type, "score_matrix=out&classes=yes&classes=maybe")[2]


@pytest.mark.parametrize(
    ("response", "pointer"),
    [
        ({"predictions": MATRIX}, "predictions"),
        ({"predictions": [{"probabilities": row, "id": 1} for row in MATRIX]}, "/predictions/*/probabilities"),
        ({"outputs": {"probabilities": MATRIX, "id": [1, 2, 3]}}, "/outputs/probabilities"),
        ({"results": [[["b", b], ["a", a]] for a, b in MATRIX]}, "results"),
    ],
)
def test_each_response_of_tensorflow_serving(response, pointer):
    assert read(json.dumps(response | {"label": LABELS}), JSON, f"score_matrix={pointer}")["score_matrix"] == MATRIX


def test_numbered_classes_are_in_the_order_of_their_numbers():
    body = lines([{"label": 1, "out": {f"LABEL_{number}": number for number in (10, 2, 1)}}])
    assert read(body, NDJSON, "score_matrix=out")["score_matrix"] == [[1, 2, 10]]


def test_each_model_has_its_scores_in_the_order_of_the_classes():
    body = lines([{"label": "a", "old": {"a": 1, "b": 2}, "new": {"b": 3, "a": 4}}])
    found = read(body, NDJSON, "models=old&models=new", CompareRequest)
    assert [model["score_matrix"] for model in found["models"]] == [[[1, 2]], [[4, 3]]]


@every_writer
@pytest.mark.parametrize(
    ("last", "words"),
    [
        ([{"label": "no", "score": 1.0}], "row 3: This row has no score for 'yes'"),
        ([{"label": "no", "score": 1.0}] * 2, "row 3: The class 'no' has two scores"),
    ],
)
def test_a_row_needs_one_score_for_every_class(content_type, write, last, words):
    assert words in refusal(write(rows_of([*SHAPES["best first"][0][:2], last])), content_type, "score_matrix=out")[2]


@pytest.mark.parametrize(
    "cell", ["[0.25, 0.75]", "[0.25 0.75]", "[2.5e-01\n 7.5e-01]", "{0.25,0.75}", "[np.float64(0.25), np.float64(.75)]"]
)
def test_a_list_in_a_cell_may_be_written_by_anyone(cell):
    found = read(f'label,p\n1,"{cell}"\n0,\n', CSV, "score_matrix=p")
    assert found["score_matrix"] == [[0.25, 0.75], [None, None]]


@pytest.mark.parametrize("cell", ["(3,[0],[1.0])", "[0.1 ... 0.2]", "[0,5; 0,5]", "[0.1, 0.9", "[__import__('os')]"])
def test_a_cell_that_is_no_list_of_numbers_is_refused(cell):
    assert "Column 'p', row 1" in refusal(f'label,p\n1,"{cell}"\n', CSV, "score_matrix=p")[2]


@pytest.mark.parametrize("data", [MATRIX, np.ravel(MATRIX).tolist()], ids=["nested", "flat"])
@pytest.mark.parametrize("pointer", ["/outputs/1", "/outputs/proba"])
def test_a_tensor_is_a_column_or_a_matrix_by_its_shape(data, pointer):
    outputs = [{"name": "y", "shape": [3, 1], "data": [1, 0, 1]}, {"name": "proba", "shape": [3, 2], "data": data}]
    found = read(json.dumps({"outputs": outputs}), JSON, f"labels=/outputs/0&score_matrix={pointer}")
    assert found == {"labels": LABELS, "score_matrix": MATRIX}


@pytest.mark.parametrize(
    ("document", "query", "words"),
    [
        ({"p": {"shape": [3, 2], "data": [1, 2]}}, "scores=p", "Column 'p': The tensor has 2 entries"),
        ({"p": {"shape": [1, 2, 2], "data": [1] * 4}}, "score_matrix=p", "The tensor's shape is [1, 2, 2]"),
        ({"p": [1, 2, 3]}, "scores=p", "Column 'p': This has 3 rows, and 'label' has 2"),
        ({"p": {"cat": [1, 2], "dog": [3, 4]}}, "score_matrix=p", "are not two arrays"),
        ({"p": [[1, 2], [3, "x"]]}, "scores=/p/*/1", "Column '/p/*/1', row 2: Found the text 'x'"),
        ({"p": [[1, 2], [3, 4]]}, "scores=/p/0/1", "`*` steps over one"),
        ({"p": 1}, "scores=q", "its columns are 'label', 'p'"),
    ],
)
def test_a_fault_in_a_document_names_its_place(document, query, words):
    status, _, message = refusal(json.dumps({"label": [1, 0]} | document), JSON, query)
    assert (status, words in message) == (422, True), message


def test_pandas_columns_must_have_one_index():
    body = json.dumps({"label": {"0": 1, "1": 0}, "score": {"1": 0.1, "0": 0.9}})
    assert "with the same keys" in refusal(body, JSON, "labels=label")[2]


@pytest.mark.parametrize(("content_type", "write"), [WRITERS["lines"], WRITERS["records"]])
@pytest.mark.parametrize(
    ("last", "words"),
    [
        ({"score": True}, "Column 'score', row 4: Found the boolean"),
        ({"score": "0,5"}, "Column 'score', row 4: Found the text"),
        ({"score": {"a": 1}}, "Column 'score', row 4: Found an object"),
        ({"label": 0.5}, "Column 'label', row 4: Found the fraction"),
        ({"label": 1e20}, "Column 'label', row 4: The number 1e+20 is too large"),
        ({"label": ["a", "b"]}, "Column 'label', row 4: Found an array"),
        ({"label": "\ud800"}, "Column 'label', row 4: This text is not valid Unicode"),
        ({"m": [1, True]}, "Column 'm', row 4, entry 2: Found the boolean"),
        ({"m": [1, "x"]}, "Column 'm', row 4, entry 2: Found the text"),
        ({"m": 1}, "Column 'm', row 4: "),
        ({"w": {"x": True}}, "Column '/w/x', row 4: Found the boolean"),
    ],
    ids=repr,
)
def test_a_type_that_changes_is_caught(content_type, write, last, words):
    row = {"label": "a", "score": 1, "m": [1, 2], "w": {"x": 1}}
    assert (
        words in refusal(write([row] * 3 + [row | last]), content_type, "scores=score&score_matrix=m&weights=/w/x")[2]
    )


@pytest.mark.parametrize("form", ["{}\n{}\n", "[{},{}]"])
def test_only_a_wanted_key_may_not_occur_twice(form):
    content_type, first = NDJSON if "\n" in form else JSON, '{"label": 1, "score": 1, "x": {"score": 2}}'
    assert read(form.format(first, '{"label": 0, "score": 2, "x": 1, "x": 2}'), content_type)["scores"] == [1, 2]
    twice = '{"label": 0, "x": {"score": 1}, "x": {"score": 2}}'
    assert "occurs twice" in refusal(form.format(first, twice), content_type, "scores=/x/score")[2]
    for between in "1", '{"score": 1}', '": {"', '[{"a": "}"}]':
        line = f'{{"label": 0, "score": 2, "x": {between}, "score": 3, "y": "}}"}}'
        assert "occurs twice" in refusal(form.format(first, line), content_type)[2]
    assert "occurs twice" in refusal(form.format(first, '{"label": 0, "score": 2, "score": 3}'), content_type)[2]


@pytest.mark.parametrize(("content_type", "write"), [WRITERS["lines"], WRITERS["records"]])
def test_nan_is_null_where_it_is_wanted_and_no_trouble_elsewhere(content_type, write):
    rows = [{"label": "NaN", "score": np.nan, "loss": np.inf}, {"label": np.nan, "score": 1, "text": "\ud800"}]
    assert read(write(rows), content_type) == {"labels": ["NaN", None], "scores": [None, 1]}


@pytest.mark.parametrize("inner", ["a},{b", [{"a": 1}, {"a": 2}], "a}, {b\n"])
def test_what_looks_like_the_end_of_a_record_is_not_one(inner):
    rows = [{"x": inner, "label": 1, "score": score} for score in SCORES]
    for separators in (",", ":"), (", ", ": "):
        assert read(json.dumps(rows, separators=separators), JSON)["scores"] == SCORES


@pytest.mark.parametrize("body", ['[{"label":1,"score":1},{"label":0,"score":1}', '[{"label":1,"score":1},{"a":1},]'])
def test_an_array_that_is_not_valid_is_refused(body):
    assert refusal(body, JSON)[0] == 400


def test_polars_reads_lines_that_keep_their_types(monkeypatch):
    monkeypatch.setattr(json_lines, "QUICK_BYTES", 0)
    monkeypatch.delattr(json_lines, "read_records")
    rows = [{"y": {"label": "a"}, "out": {"p": row, "n": 1}, "user": 7} for row in MATRIX]
    found = read(lines(rows), NDJSON, "labels=/y/label&scores=/out/p/1&weights=/out/n&segments=user")
    assert (found["scores"], found["segments"]) == (SCORES, {"user": ["7"] * 3})


FLAT = '{"id": "a", "label": "x y", "score": 0.5, "at": "12:00"}\r\n'


def test_lines_that_are_laid_out_alike_are_only_split(monkeypatch):
    monkeypatch.setattr(json_lines, "QUICK_BYTES", 0)
    monkeypatch.delattr(typed_lines, "read")
    found = read(FLAT + FLAT.replace('"x y"', "1").replace("0.5", "null"), NDJSON)
    assert found == {"labels": ["x y", "1"], "scores": [0.5, None]}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('{"id": "a", "score": 2, "label": 1, "at": 3}', 2),
        ('{"id": "a,b", "label": 1, "score": 2, "at": 3}', 2),
        ('{"id": {"a": 1, "label": 1, "score": 2, "at": 3}}', None),
        ('{"id": "a", "label": 1}', None),
        ('{"id": "a", "label": 1, "score": "2", "at": 3}', 2),
        ('{"id": "a", "label": 1, "score": "x", "at": 3}', "Found the text"),
        ('{"id": "a", "label": 1, "score": 2, "score": 3}', "occurs twice"),
        ('{"id": "a", "label": 1, "score": 2, "at": 3, "score": 3}', "occurs twice"),
        ('{"id": "a", "label": 1, "score": 2, "at": 3', "not valid JSON"),
        (FLAT.strip() * 2, "not valid JSON"),
    ],
)
def test_a_line_of_another_layout_is_noticed(line, expected):
    if isinstance(expected, str):
        assert expected in refusal(FLAT + line, NDJSON)[2]
    else:
        assert read(FLAT + line, NDJSON)["scores"] == [0.5, expected]


PANDAS_COLUMNS = {
    **{unit: pd.period_range("1969-12-25", periods=3, freq=unit) for unit in ("Y", "Q", "M", "W", "W-WED", "D", "h")},
    "range": pd.interval_range(0, 3),
    "uuid": [uuid.UUID(int=2**127 + number) for number in range(3)],
    "dose": [0.5, 1e-05, 2.25],
    "small dose": np.float32([0.1, 0.7, 2.5]),
}


@pytest.mark.parametrize("column", PANDAS_COLUMNS.values(), ids=PANDAS_COLUMNS)
def test_a_value_comes_back_as_its_owner_wrote_it(column):
    found = read(FRAME.assign(x=column).to_parquet(), PARQUET, "segments=x")
    assert found["segments"]["x"] == list(map(str, column))


@pytest.mark.parametrize("delimiter", [",", " ", "\t"])
def test_the_header_of_numpy(delimiter):
    file = io.BytesIO()
    np.savetxt(file, FRAME.to_numpy(), delimiter=delimiter, header=delimiter.join(FRAME))
    assert read(file.getvalue(), CSV) == {"labels": LABELS, "scores": SCORES}


def test_a_map_of_scores():
    scores = pa.array([[("yes", yes), ("no", no)] for no, yes in MATRIX], pa.map_(pa.string(), pa.float64()))
    body = parquet(pa.table({"label": LABELS, "out": scores}))
    assert read(body, PARQUET, "score_matrix=out")["score_matrix"] == MATRIX
    assert read(body, PARQUET, "scores=/out/yes")["scores"] == SCORES


@pytest.mark.parametrize("nulls_first", [False, True])
def test_the_largest_integer_beside_a_null(nulls_first):
    ids = ([2**63 - 1] * 3000 + [None] * 2)[:: -1 if nulls_first else 1]
    table = pl.DataFrame({"label": 1, "score": 1, "s": ids})
    expected = {"s": [value and str(value) for value in ids]}
    assert read(table.write_ndjson(), NDJSON, "segments=s")["segments"] == expected
    assert read(parquet(table.to_arrow()), PARQUET, "segments=s")["segments"] == expected
    assert read(json.dumps({"segments": {"s": ids * 100}}))["segments"]["s"] == expected["s"] * 100
