"""Times, and the columns that nobody named, reach the request alike from every format."""

import io
from datetime import datetime, timedelta

import orjson
import polars as pl
import pytest

import rocserve


def written(write, table):
    write(table, file := io.BytesIO())
    return file.getvalue()


ROWS = 6000
TABLE = pl.DataFrame({"row": range(ROWS)}).select(
    label=pl.col("row") % 2,
    score=(pl.col("row") * 7 % 11 + pl.col("row") % 2) / 12,
    at=datetime(2026, 3, 1) + pl.col("row") * timedelta(minutes=1),
    age=pl.col("row") % 97 + 0.5,
    size=pl.col("row") % 3,
    user=pl.format("u{}", "row"),
)
WRITERS = {
    "csv": pl.DataFrame.write_csv,
    "lines": pl.DataFrame.write_ndjson,
    "records": pl.DataFrame.write_json,
    "parquet": pl.DataFrame.write_parquet,
}
TIMES = {
    "typed": pl.col("at"),
    "text": pl.col("at").dt.replace_time_zone("UTC").dt.convert_time_zone("Asia/Kolkata").dt.to_string("%+"),
    "seconds": pl.col("at").dt.epoch("s"),
    "fractions": pl.col("at").dt.epoch("s") + 0.5,
}
DAYS = [1440] * 4 + [240]


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
@pytest.mark.parametrize("times", TIMES.values(), ids=TIMES)
def test_times_fall_into_their_days(write, times):
    result = rocserve.monitor(written(write, TABLE.with_columns(times)), times="at")
    assert [period.data.rows for period in result.periods] == DAYS


@pytest.mark.parametrize("spelling", ["text", "seconds", "fractions"])
def test_times_in_a_large_request(spelling):
    columns = TABLE.select(labels="label", scores="score", times=TIMES[spelling]).to_dict(as_series=False)
    assert [period.data.rows for period in rocserve.monitor(orjson.dumps(columns)).periods] == DAYS


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_other_columns_are_ranges_or_names_or_skipped(write):
    answer = rocserve.slices(written(write, TABLE)).to_dict()
    assert [column["name"] for column in answer["skipped_columns"]] == ["at", "user"]
    assert (answer["columns_used"]["numeric_segments"], answer["columns_used"]["segments"]) == (["age"], ["size"])
