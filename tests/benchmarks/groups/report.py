"""The report: in plain ROC calls, with its HTML, and with a search of a wide table."""

from io import BytesIO

import numpy as np
import pandas as pd
import polars as pl
from sklearn import metrics

from tests.benchmarks.cells import cell, rows_of
from tests.benchmarks.checks import agree, expected, expected_area
from tests.benchmarks.formats import TABLES, Upload, upload_of, written
from tests.benchmarks.goals import PLAIN, Goal
from tests.benchmarks.services import over_http
from tests.benchmarks.timing import in_process


def as_json(services, ours):
    def check(status, answer):
        assert status == 200, answer
        assert {"roc", "pr", "threshold", "calibration", "decision", "gain"} <= answer.keys()
        if "compare" in answer:
            agree(answer["compare"]["models"][0]["auc"]["value"], expected_area(ours.shape))
        else:
            agree(answer["roc"]["auc"]["value"], expected_area(ours.shape))
            agree(answer["calibration"]["brier"]["value"], expected(metrics.brier_score_loss, ours.shape))

    return over_http(services.server("rocserve"), upload_of(ours), check)


def against_plain(services, ours):
    return as_json(services, ours), services.rocserve(cell(PLAIN).capped(ours.shape.rows))


def page_against_json(services, ours):
    def check(status, page):
        assert status == 200, page
        assert f"ROC AUC {expected_area(ours.shape):.2f}"[:-1].encode() in page

    return over_http(services.server("rocserve"), upload_of(ours), check, "text/html"), as_json(services, ours)


def wide_table(shape):
    """A label, a score, 40 numbers, and 18 columns of names. The score is useless in one pair of their values."""
    rows, random = rows_of(shape), np.random.default_rng(2)
    codes = {f"name {at}": random.integers(2 + at, size=shape.rows) for at in range(18)}
    is_weak, scores = (codes["name 2"] == 0) & (codes["name 3"] == 0), rows.outputs[0].copy()
    scores[is_weak] = random.permutation(scores[is_weak])
    names = {name: pl.Series([f"value {at}" for at in range(20)]).gather(of) for name, of in codes.items()}
    numbers = {f"number {at}": random.lognormal(3, 1, shape.rows).round(at % 4) for at in range(40)}
    return pl.DataFrame({"label": rows.labels, "score": scores, **names, **numbers})


def search_against_pandas(services, ours):
    content_type, write = TABLES[ours.format]
    body = written(write, wide_table(ours.shape))

    def check(status, answer):
        assert status == 200, answer
        assert sum(map(len, answer["slices"]["columns_used"].values())) == 58
        if ours.shape.rows >= 100_000:
            assert [each["by"] for each in answer["slices"]["slices"][0]["conditions"]] == ["name 2", "name 3"]

    def check_frame(frame):
        assert frame.shape == (ours.shape.rows, 60)

    upload = Upload("/report", [], content_type, body)
    return over_http(services.server("rocserve"), upload, check), in_process(
        lambda: pd.read_csv(BytesIO(body)), check_frame
    )


GOALS = (
    Goal("report 200k csv", "pandas reading its 60 columns", search_against_pandas, times_as_long=4),
    Goal("report 1M json", PLAIN, against_plain, times_as_long=8),
    Goal("report 1M json", "itself as JSON, when it is HTML", page_against_json, ms_longer=1500),
    Goal("report 1M json models=2 segments=20", PLAIN, against_plain),
)
