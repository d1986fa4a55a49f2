"""/columns says the same of a table in every format."""

import io
from datetime import datetime

import pandas as pd
import pytest

import rocserve
from rocserve.schemas.description import ColumnsRequest
from tests.formats.helpers import CSV, JSON, NDJSON, PARQUET, XLSX, parse

FRAME = pd.DataFrame(
    {
        "id": range(300),
        "dose": [0.5, 2.0, None] * 100,
        "region": ["EU", "NA", "NA"] * 100,
        "code": ["007", "7", None] * 100,
        "seen": [True, False, False] * 100,
        "at": [datetime(2026, 3, day, 12) for day in (1, 2, 2)] * 100,
        "p": [[0.1, 0.9], [0.2, 0.8], None] * 100,
    }
)


def workbook(frame, **options):
    frame.to_excel(file := io.BytesIO(), **options)
    return file.getvalue()


BODIES = {
    "csv": (CSV, FRAME.to_csv()),
    "csv with a title": (CSV, "Run 7;;\n\n" + FRAME.to_csv(sep=";", decimal=",", index=False)),
    "lines": (NDJSON, FRAME.to_json(orient="records", lines=True, date_format="iso")),
    "records": (JSON, FRAME.to_json(orient="records", date_format="iso")),
    "document": (JSON, FRAME.to_json(date_format="iso").replace("{", '{"model": "v3", "tags": ["a"], ', 1)),
    "parquet": (PARQUET, FRAME.to_parquet()),
    "workbook": (XLSX, workbook(FRAME, startrow=2, startcol=1)),
}


def describe(body, content_type=CSV, query=""):
    return parse(body, content_type, query, ColumnsRequest).notes


@pytest.mark.parametrize(("content_type", "body"), BODIES.values(), ids=BODIES)
def test_each_column_has_its_type_and_its_counts(content_type, body):
    found = describe(body, content_type)
    columns = {column.pop("name"): column for column in found["columns"]}
    assert (found["rows"], list(columns)) == (300, list(FRAME))
    assert columns.pop("at").pop("values")[0].startswith("2026-03-02")
    assert columns == {
        "id": {"type": "number", "missing": 0, "distinct": 300, "min": 0, "max": 299},
        "dose": {
            "type": "number",
            "missing": 100,
            "distinct": 2,
            "min": 0.5,
            "max": 2,
            "values": ["0.5", "2"],
            "counts": [100, 100],
        },
        "region": {"type": "text", "missing": 0, "distinct": 2, "values": ["NA", "EU"], "counts": [200, 100]},
        "code": {"type": "text", "missing": 100, "distinct": 2, "values": ["007", "7"], "counts": [100, 100]},
        "seen": {"type": "boolean", "missing": 0, "distinct": 2, "values": ["false", "true"], "counts": [200, 100]},
        "p": {"type": "nested", "missing": 100, "distinct": 2},
    }
    assert describe(body, content_type)["columns"][5]["type"] == "time"


@pytest.mark.parametrize(
    ("body", "query", "names", "rows"),
    [
        ("truth,said\ncat,dog\ndog,dog\n", "", ["truth", "said"], 2),
        ("Results of 2026,,\nid,truth,p\na,cat,\nb,dog,0.5\n", "", ["id", "truth", "p"], 2),
        ("label,0,1\n1,0.2,0.8\n", "", ["label", "0", "1"], 1),
        ("score\n0.5\n0.7\n", "", ["score"], 2),
        ("# label,score\n1,0.5\n", "", ["label", "score"], 1),
        ("0,9;1\n0,1;0\n", "header=false", ["1", "2"], 2),
        ("a,b\n", "", ["a", "b"], 0),
    ],
)
def test_the_header_is_found_without_a_name_to_look_for(body, query, names, rows):
    found = describe(body, query=query)
    assert ([column["name"] for column in found["columns"]], found["rows"]) == (names, rows)


def test_values_of_several_types_are_described_not_refused():
    body = '{"a": 1, "b": 1}\n' * 20_000 + '{"a": "x", "b": [1], "c": 0.5}\n'
    a, b, c = describe(body, NDJSON)["columns"]
    assert (a["values"], b["distinct"], c["missing"]) == (["1", "x"], 2, 20_000)


def test_a_range_leaves_out_infinities_and_whole_numbers_of_any_length_are_read():
    frame = pd.DataFrame({"x": [1.5, float("inf")], "id": pd.Series([10**40, 10**40 + 1], dtype=object)})
    x, ids = rocserve.columns(frame).columns
    assert (x.min, x.max, ids.distinct) == (1.5, 1.5, 2)


def test_a_missing_column_is_told_both_ends_of_a_wide_table():
    frame = pd.DataFrame({name: [1] for name in [*"abcdefghijklmnopqrstuvwxyz", "truth", "risk"]})
    with pytest.raises(
        rocserve.InputError, match=r"are 'a', 'b', 'c', 'd', 'e', \.\.\., 'n', .* 'z', 'truth', 'risk'\."
    ):
        rocserve.roc(frame)


def test_a_header_of_nothing_but_control_characters_names_no_column():
    assert describe(",\x1e ") == {"rows": 0, "columns": []}


@pytest.mark.parametrize(
    "times",
    [
        "2026-03-14T09:30:00+01:00|2026-01-02T00:00:00Z|",
        "14/03/2026 08:30|02/01/2026 00:00|",
        "Mar 14 2026 08:30|Jan 2 2026 00:00|",
    ],
)
def test_times_in_any_spelling_that_can_be_read_have_their_range(times):
    [_, column] = describe("n,at\n" + "".join(f"1,{time}\n" for time in times.split("|")))["columns"]
    assert column["type"] == "time"
    assert (column["earliest"], column["latest"]) == ("2026-01-02T00:00:00Z", "2026-03-14T08:30:00Z")


def test_dates_that_could_be_read_in_two_ways_stay_text():
    [_, column] = describe("n,at\n1,01/02/2026\n2,03/04/2026\n")["columns"]
    assert column["type"] == "text"
    assert "earliest" not in column
