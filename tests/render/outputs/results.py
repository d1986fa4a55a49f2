"""Results whose every output is checked: each endpoint's example, and richer ones with awkward names."""

from functools import cache

import numpy as np
import polars as pl

import rocserve
from tests.answers import class_rows
from tests.contract import ENDPOINTS
from tests.library.rows import predictions

NAMES = [
    *("=1+1", "+a", "-a", "@team", " =a", "\t=a", "\uff1da", "a,b", 'a"b', "a\nb", "a\\nb", "a\\", "a|b", "a\\|b"),
    *("*a*", "_a_", "~~a~~", "`a`", "a`@b", "[a](b)", "![a](b)", "[1, 2](b)", "<b>a</b>", "<!channel>", "&amp;"),
    *("#12", "www.a.org", "http://a.org", "a@b.org", ":smile:", "$a$", "# a", "1. a", "> a", "---", "</details>"),
    *("..", ".", "a/b", "/a", "a b", "a_b", "A_b", "(null)", "null", "é日本", "x" * 300, "x" * 301),
]
FRAME = predictions()


def of_segments(names):
    rows = 4 * len(names)
    segments = {"s": np.repeat(np.array(names, object), 4).tolist()}
    return rocserve.roc(labels=[0, 1] * (rows // 2), scores=[0.1, 0.3, 0.4, 0.8] * len(names), segments=segments)


def daily(days=30, broken=8):
    frame = predictions(300 * days).with_columns(day=pl.int_range(pl.len()) // 300)
    score = pl.when(pl.col("day") < days - broken).then("new").otherwise("old")
    return frame.select("label", score=score, time=pl.date(2026, 3, 1) + pl.duration(days="day"))


def _example(endpoint):
    function = getattr(rocserve, endpoint.name)
    return lambda: function(**endpoint.example) if endpoint.fields else function(pl.DataFrame(endpoint.example))


_TWO = {"models": ["new", "old"], "baseline": "new", "segments": "region"}
CASES = {endpoint.name: _example(endpoint) for endpoint in ENDPOINTS} | {
    "names": lambda: of_segments([*NAMES, None]),
    "points": lambda: rocserve.roc(FRAME, scores="new", at_fpr=[0.01, 0.1], segments="region", gaps=True),
    "gaps": lambda: rocserve.threshold(FRAME, scores="new", optimize="f1", segments="region", gaps=True),
    "classes": lambda: rocserve.threshold(**class_rows(0), segments={"s": ["a", "b", "c"] * 100}),
    "worse": lambda: rocserve.compare(FRAME, **_TWO, targets={"auc": 0.9}),
    "benefits": lambda: rocserve.decision(FRAME, **_TWO, thresholds=[0.1, 0.2]),
    "degraded": lambda: rocserve.monitor(daily(), times="time"),
    "whole report": lambda: rocserve.report(FRAME, **_TWO),
    "report over time": lambda: rocserve.report(daily(), times="time"),
    "weak slice": lambda: rocserve.slices(
        predictions(6000).select(
            "label", "region", score=pl.when(region="west").then(1 - pl.col("new")).otherwise("new")
        )
    ),
}


@cache
def case(name):
    return CASES[name]()
