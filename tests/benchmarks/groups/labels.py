"""`unlabelled: estimate` with 1,000 labels, half of them on the top 5% of the scores, in plain ROC calls."""

from functools import partial

import numpy as np

import rocserve
from tests.benchmarks.cells import rows_of
from tests.benchmarks.checks import area_in_process, expected_area
from tests.benchmarks.goals import Goal
from tests.benchmarks.timing import in_process

LABELS = 1_000


def against_all_labels(_, cell, with_strata=False):
    rows = rows_of(cell.shape)
    scores = rows.outputs[0]
    is_top = scores > np.quantile(scores, 0.95)
    chances = LABELS / 2 / np.bincount(is_top)[is_top.astype(int)]
    labels = np.where(np.random.default_rng(0).random(scores.size) < chances, rows.truth, np.nan)

    def check(response):
        assert response.auc.low < expected_area(cell.shape) < response.auc.high

    options = {"unlabelled": "estimate", "strata": is_top if with_strata else None}
    ours = in_process(partial(rocserve.roc, labels=labels, scores=scores, **options), check)
    return ours, area_in_process(lambda truth, scores: rocserve.roc(labels=truth, scores=scores).auc.value, cell)


GOALS = (
    Goal("roc 1M function unlabelled=estimate", "all rows labelled", against_all_labels, times_as_long=3),
    Goal(
        "roc 1M function unlabelled=estimate strata=top",
        "all rows labelled",
        partial(against_all_labels, with_strata=True),
        times_as_long=3,
    ),
)
