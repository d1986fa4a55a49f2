"""The search over ten columns, one pair of whose conditions is weak; and what gaps add to a request with segments."""

from functools import lru_cache, partial

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from tests.benchmarks.cells import cell, rows_of
from tests.benchmarks.checks import agree
from tests.benchmarks.formats import TABLES, Upload, written
from tests.benchmarks.goals import PLAIN, Goal
from tests.benchmarks.services import over_http
from tests.benchmarks.timing import in_process

VALUES = {"country": 12, "device": 3, "plan": 2, "channel": 5, "browser": 8, "weekday": 7}
NUMBERS = ("age", "amount", "tenure", "distance")
WEAK = [{"by": "country", "value": "country 0"}, {"by": "device", "value": "device 0"}]
# In fewer rows, the weak slice has too few positives to be found.
ENOUGH_ROWS = 100_000


@lru_cache(maxsize=1)
def log_of(shape):
    """The table, and which of its rows are weak: there the scores are shuffled."""
    rows, random = rows_of(shape), np.random.default_rng(1)
    codes = {name: random.integers(count, size=shape.rows) for name, count in VALUES.items()}
    is_weak, scores = (codes["country"] == 0) & (codes["device"] == 0), rows.outputs[0].copy()
    scores[is_weak] = random.permutation(scores[is_weak])
    texts = {name: pl.Series([f"{name} {at}" for at in range(VALUES[name])]).gather(of) for name, of in codes.items()}
    numbers = {name: random.lognormal(3, 1, shape.rows).round(2) for name in NUMBERS}
    return pl.DataFrame({"label": rows.labels, "score": scores, **texts, **numbers}), is_weak


def search(services, ours):
    table, is_weak = log_of(ours.shape)
    area = roc_auc_score(table["label"].filter(is_weak), table["score"].filter(is_weak))

    def check(status, answer):
        assert status == 200, answer
        if len(table) >= ENOUGH_ROWS:
            assert [each["conditions"] for each in answer["slices"]] == [WEAK]
            agree(answer["slices"][0]["estimate"]["value"], area)

    content_type, write = TABLES[ours.format]
    return over_http(services.server("rocserve"), Upload("/slices", [], content_type, written(write, table)), check)


def against_one_curve(services, ours):
    return search(services, ours), services.peer("usual", cell(PLAIN).capped(ours.shape.rows))


def against_sliceline(services, ours):
    """It is given its columns coded and binned already, and each row's loss. It too stops at pairs."""
    from sliceline.slicefinder import Slicefinder

    table, _ = log_of(ours.shape)
    ranges = [(pl.col(name).rank("min") - 1) * 8 // len(table) for name in NUMBERS]
    features = table.select(pl.col(*VALUES).rank("dense"), *ranges).to_numpy()
    losses = -np.log(np.abs(table["score"] + table["label"] - 1).to_numpy())
    finder = Slicefinder(alpha=0.995, k=5, max_l=2, min_sup=20, verbose=False)

    def check(fitted):
        assert len(fitted.top_slices_) or len(table) < ENOUGH_ROWS

    return search(services, ours), in_process(partial(finder.fit, features, losses), check)


def with_gaps(name):
    return Goal(f"{name} gaps=true", name, times_as_long=1.5)


GOALS = (
    Goal("slices 1M parquet", "one ROC curve from the usual service", against_one_curve, times_as_long=1),
    Goal("slices 100k parquet", "sliceline in process", against_sliceline, times_faster=20),
    with_gaps("roc 1M json segments=200"),
    with_gaps("roc 1M json segments=10000 max_points=0"),
    with_gaps("roc 1M json segments=20 clusters=50000"),
    with_gaps("pr 1M json segments=20"),
    with_gaps("calibration 1M json segments=20"),
    with_gaps("threshold 1M json segments=20"),
    with_gaps("threshold 1M json segments=10000"),
    with_gaps("threshold 1M json segments=20 clusters=50000"),
    with_gaps("threshold 50k json segments=20 classes=20"),
)
