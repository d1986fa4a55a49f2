"""Reading times, and cutting them into periods. pandas, with its own rules for zones, is the judge."""

import io
from collections import Counter
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rocserve
from tests.answers import answer, refusal

ZONE = "Asia/Kolkata"


def counted(times, **options):
    found = rocserve.monitor(times=times, scores=[0.5] * len(times), **options).to_dict()["periods"]
    return {period["start"]: period["data"]["unlabelled"] for period in found}


@pytest.mark.parametrize(
    "times",
    [
        ["2026-03-14T09:45:00Z"],
        ["2026-03-14T15:15:00.123456789+05:30"],
        ["2026-03-14 04:45-0500"],
        ["2026-03-14 10:45:00+01"],
        ["2026-03-14 09:45:00 UTC"],
        ["20260314T094500Z"],
        [" 2026-03-14 15:15 "],
        ["2026-03-14 15:15:05,123"],
        ["2026/03/14 15:15:00"],
        ["14.03.2026 15:15"],
        ["3/14/2026 3:15 PM"],
        ["14 Mar 2026 15:15"],
        ["March 14, 2026 3:15:00 PM"],
        ["Sat, 14 Mar 2026 09:45:00 GMT"],
        ["14/Mar/2026:10:45:00 +0100"],
        [1_773_481_500],
        [1_773_481_500.5],
        ["1773481500"],
        [datetime(2026, 3, 14, 15, 15)],
        [datetime(2026, 3, 14, 9, 45, tzinfo=UTC)],
        [np.datetime64("2026-03-14T15:15")],
        np.array(["2026-03-14T15:15"], "M8[ns]"),
        pd.Series(pd.to_datetime(["2026-03-14 15:15"])),
        pd.Series(pd.to_datetime(["2026-03-14 04:45"])).dt.tz_localize("America/Lima"),
        pd.to_datetime(["2026-03-14 04:45"]).tz_localize("America/Lima"),
        pl.Series([datetime(2026, 3, 14, 9, 45, tzinfo=UTC)]),
    ],
    ids=lambda times: str(times[0]),
)
def test_one_moment_in_many_spellings(times):
    assert counted(times, period="hour", timezone=ZONE) == {"2026-03-14T15:00:00+05:30": 1}


@pytest.mark.parametrize(
    "times",
    [
        ["2026-03-12", "2026-03-13T00:00:00+05:30"],
        ["12/03/2026", "13/03/2026"],
        ["03/12/2026", "03/13/2026"],
        [20_260_312, 20_260_313],
        [date(2026, 3, 12), "2026-03-13"],
        pl.Series([date(2026, 3, 12), date(2026, 3, 13)]),
    ],
    ids=lambda times: str(times[0]),
)
def test_dates_are_days_in_the_zone(times):
    assert list(counted(times, timezone=ZONE)) == ["2026-03-12T00:00:00+05:30", "2026-03-13T00:00:00+05:30"]


@pytest.mark.parametrize(
    ("times", "row", "says"),
    [
        (["03/03/2026", "03/04/2026"], 1, "'03/04/2026', the day or the month"),
        (["13/03/2026", "03/14/2026"], 1, "'03/14/2026'"),
        (["2026-03-01", "03/04/26"], 1, "'03/04/26'"),
        (["2026-02-30", "2026-03-01"], 0, "'2026-02-30'"),
        (["2026-03-01", "2026-03-01 12:00 CST"], 1, "CST"),
        ([0, 1_773_481_500_000], 1, "milliseconds"),
        (["2026-03-01", "9999-01-01"], 1, "This time is past the year 3000"),
        ([0, -1e300], 1, "before the year 1900"),
        ([0, True], 1, "boolean"),
        ([0, [1, 2]], 1, "an array"),
        (["2026-03-01", ""], 1, "null"),
    ],
)
def test_what_is_no_time_or_could_be_two_is_refused(times, row, says):
    status, pointer, message = refusal("monitor", times=times, scores=[0.1, 0.9])
    assert (status, pointer) == (422, f"/times/{row}")
    assert says in message


def test_months_are_read_as_text_and_refused_as_numbers_as_serial_dates_are():
    assert [start[:10] for start in counted(["2026-02", "2026-03"], period="month")] == ["2026-02-01", "2026-03-01"]
    for times in ([202_602, 202_603], [46_082, 46_183.5], [26_030_100, 26_030_923]):
        assert "count longer units" in refusal("monitor", times=times, scores=[0.1, 0.9])[2]


def test_numbers_that_could_be_dates_with_an_hour_are_refused():
    assert "dates with an hour" in refusal("monitor", times=[2026030112, 2026030923], scores=[0.1, 0.9])[2]
    assert [start[:10] for start in counted([2026030112, 2026030924], period="day")] == ["2034-03-15"]


@pytest.mark.parametrize(
    ("zone", "says"), [("new york", "America/New_York"), ("UTC+2", "Europe/Paris"), ("", "IANA"), ("Europe", "IANA")]
)
def test_an_unknown_zone_is_refused(zone, says):
    status, pointer, message = refusal("monitor", times=[0], scores=[0.1], timezone=zone)
    assert (status, pointer) == (422, "/timezone")
    assert says in message


@pytest.mark.parametrize(
    "zone", ["UTC", "America/New_York", "America/Santiago", "Australia/Lord_Howe", "Asia/Kathmandu"]
)
@pytest.mark.parametrize(("period", "unit"), [("day", "D"), ("week", "W-SUN"), ("month", "M")])
def test_periods_are_those_of_the_wall_clock(zone, period, unit):
    seconds = 1_767_225_600 + 900 * np.arange(35_000) - np.random.default_rng(0).integers(2, size=35_000)
    clock = pd.to_datetime(seconds, unit="s", utc=True).tz_convert(zone).tz_localize(None)
    expected = Counter(clock.to_period(unit).start_time.date)
    for times in (seconds, clock.to_numpy()):
        found = counted(times, period=period, timezone=zone)
        assert {date.fromisoformat(start[:10]): rows for start, rows in found.items()} == expected


def test_an_hour_that_comes_twice_is_two_periods_and_one_that_is_skipped_is_none():
    def hours(*times):
        found = counted(list(times), period="hour", timezone="America/New_York")
        return {start[11:]: rows for start, rows in found.items()}

    assert hours("2026-11-01 01:30", "2026-11-01 02:00") == {
        "01:00:00-04:00": 1,
        "01:00:00-05:00": 0,
        "02:00:00-05:00": 1,
    }
    assert hours("2026-03-08 01:59", "2026-03-08 02:30", "2026-03-08 03:00") == {
        "01:00:00-05:00": 1,
        "03:00:00-04:00": 2,
    }


def test_weeks_of_a_table_in_a_time_zone():
    text = b"at,label,score\n2026-03-02 09:00,1,.9\n2026-03-09T03:00Z,0,.1\n2026-03-09T05:00Z,1,.2\n2026-03-10,0,.8\n"
    for table in (text, pd.read_csv(io.BytesIO(text))):
        found = rocserve.monitor(table, times="at", period="week", timezone="America/New_York").to_dict()
        assert [(period["start"], period["auc"]["value"]) for period in found["periods"]] == [
            ("2026-03-02T00:00:00-05:00", 1),
            ("2026-03-09T00:00:00-04:00", 0),
        ]


def test_the_reference_ends_in_the_zone_too():
    rows = {"times": ["2026-03-01", "2026-03-02", "2026-03-03"], "scores": [0.5] * 3, "timezone": ZONE}
    for until, end in (("2026-03-02", "2026-03-02"), ("2026-03-02T00:00:00Z", "2026-03-03")):
        assert answer("monitor", **rows, reference_until=until)["reference"]["end"] == f"{end}T00:00:00+05:30"
