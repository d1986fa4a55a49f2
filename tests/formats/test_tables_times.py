"""Times, and the columns that nobody named, reach the request alike from every format."""

import io
from datetime import datetime, timedelta

import orjson
import pandas as pd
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


def starts(*table, **fields):
    periods = rocserve.monitor(*table, period="hour", timezone="Asia/Tokyo", **fields).periods
    return [period.start[:13] for period in periods]


@pytest.mark.parametrize(
    "time",
    [
        "2026-03-01T12",
        "2026-03-01 12",
        "2026-03-01T03Z",
        "2026-03-01t03:10:00z",
        "2026-03-01 03:10:00 +0000 UTC",
        "2026-03-01 04:10:00.123456789 +0100 CET m=+0.000012",
        "2026-03-01T04:10+01:00[Europe/Paris]",
        "2026-03-01T03:10:00Z[UTC][u-ca=gregory]",
    ],
)
def test_spellings_of_go_java_and_rfc_3339(time):
    assert starts(times=[time], scores=[0.5]) == ["2026-03-01T12"]


@pytest.mark.parametrize("frequency", ["Y", "Y-JUN", "Q", "Q-MAR", "M", "W", "W-WED", "D", "h", "min", "s"])
def test_a_pandas_period_is_its_start(frequency):
    period = pd.Period("2026-05-14 12:30", frequency)
    frame, expected = pd.DataFrame({"at": [period], "score": [0.5]}), [period.start_time.isoformat()[:13]]
    # The text of a year is a number, and that of a fiscal quarter does not say when the year ends.
    as_text = [] if frequency in ("Y", "Y-JUN", "Q-MAR") else [frame.to_csv().encode()]
    for table in frame, frame.to_parquet(), *as_text:
        assert starts(table, times="at") == expected
    for times in [period], pd.PeriodIndex([period]):
        assert starts(times=times, scores=[0.5]) == expected
    assert rocserve.columns(frame.to_parquet()).to_dict()["columns"][0]["values"] == [str(period)]


def test_numbers_in_quotes_are_checked_as_numbers_are():
    with pytest.raises(rocserve.InputError, match="longer units"):
        rocserve.monitor(times=["2025", "2026"], scores=[0.1, 0.9])
