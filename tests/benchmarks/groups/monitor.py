"""A year of days, in plain ROC calls. Times are seconds in no order, or ISO 8601 text where the line says `iso`."""

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from tests.benchmarks.cells import cell, rows_of
from tests.benchmarks.checks import agree
from tests.benchmarks.formats import JSON_WRITERS, TABLES, Upload, written
from tests.benchmarks.goals import Goal
from tests.benchmarks.services import over_http

_NEW_YEAR, _DAY = 1_767_225_600, 86_400


def _with_segments_and_features(table, query):
    """20 segments, 20 numeric features and 10 categorical ones."""
    random, rows = np.random.default_rng(2), len(table)
    words = pl.Series([f"value {at}" for at in range(20)])
    columns = {
        "segments": {"region": words.gather(random.integers(20, size=rows))},
        "numeric_features": {f"x{at}": random.normal(size=rows) for at in range(20)},
        "features": {f"c{at}": words.gather(random.integers(2 + 2 * at, size=rows)) for at in range(10)},
    }
    table = table.with_columns(pl.Series(name, each) for named in columns.values() for name, each in named.items())
    return table, [*query, *((field, name) for field, named in columns.items() for name in named)]


def against_plain_roc(services, year):
    rows, options = rows_of(year.shape), dict(year.options)
    seconds = np.random.default_rng(1).integers(365 * _DAY, size=year.shape.rows)
    times = pl.Series(_NEW_YEAR + seconds)
    wide = options.pop("watching", None)
    if options.pop("times", None):
        times = pl.from_epoch(times).dt.to_string("%Y-%m-%dT%H:%M:%SZ")
    if year.format == "json":
        fields = {"labels": rows.labels, "scores": rows.outputs[0], "times": times.to_list(), **options}
        upload = Upload("/monitor", [], "application/json", JSON_WRITERS["json"](fields))
    else:
        (content_type, write), query = TABLES[year.format], [("times", "at"), *options.items()]
        table = pl.DataFrame({"label": rows.labels, "score": rows.outputs[0], "at": times})
        if wide:
            table, query = _with_segments_and_features(table, query)
        upload = Upload("/monitor", query, content_type, written(write, table))
    day = seconds // _DAY - seconds.min() // _DAY
    fullest = np.bincount(day, rows.truth).argmax()
    truth, scores = rows.truth[day == fullest], rows.outputs[0][day == fullest]

    def check(status, answer):
        assert status == 200, answer
        assert len(answer["periods"]) == day.max() + 1
        if not truth.all():
            agree(answer["periods"][fullest]["auc"]["value"], roc_auc_score(truth, scores))

    plain = cell(f"roc {year.shape.rows} {year.format}")
    return over_http(services.server("rocserve"), upload, check), services.rocserve(plain)


GOALS = (
    Goal("monitor 1M json", "roc 1M json", against_plain_roc, times_as_long=4),
    Goal("monitor 1M json threshold=0.5", "roc 1M json", against_plain_roc),
    Goal("monitor 1M json times=iso", "roc 1M json", against_plain_roc),
    Goal("monitor 1M parquet", "roc 1M parquet", against_plain_roc),
    Goal("monitor 1M parquet watching=everything", "roc 1M parquet", against_plain_roc, times_as_long=25),
    Goal("monitor 1M csv times=iso", "roc 1M csv", against_plain_roc),
)
