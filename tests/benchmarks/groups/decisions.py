"""What the figures behind decisions cost, in plain ROC calls. Each answer is held to a direct calculation."""

from functools import partial

import numpy as np
from scipy.special import expit, logit
from sklearn.metrics import roc_curve

from tests.benchmarks.cells import cell, rows_of
from tests.benchmarks.checks import agree
from tests.benchmarks.formats import JSON_WRITERS, Upload, fields_of
from tests.benchmarks.goals import PLAIN, Goal
from tests.benchmarks.services import over_http
from tests.contract import PATHS

FEE, CAPACITY, K = 5, 0.1, 5


def against_plain(check, more_fields, services, ours):
    rows = rows_of(ours.shape)
    fields = fields_of(ours) | more_fields(rows)
    upload = Upload(PATHS[ours.endpoint], [], "application/json", JSON_WRITERS["json"](fields))

    def checked(status, answer):
        assert status == 200, answer
        check(rows.truth, rows.outputs[0], fields, answer)

    plain = services.rocserve(cell(PLAIN).capped(ours.shape.rows))
    return over_http(services.server("rocserve"), upload, checked), plain


def goal(name, what, check, more_fields=lambda _: {}, times_as_long=3):
    return Goal(name, f"{PLAIN}; ours {what}", partial(against_plain, check, more_fields), times_as_long=times_as_long)


def check_calibration(truth, scores, _, answer):
    agree(answer["observed_expected"]["value"], truth.sum() / scores.sum())
    assert abs(expit(logit(scores) + answer["intercept"]["value"]).sum() / truth.sum() - 1) < 1e-5


def check_net_benefit(truth, scores, _, answer):
    agree(answer["curve"]["net_benefit"][19], np.mean((scores >= 0.2) * np.where(truth, 1, -0.25)))


def check_points(truth, scores, fields, answer):
    fpr, tpr, _ = roc_curve(truth, scores, drop_intermediate=False)
    for rate, point in zip(fields["at_fpr"], answer["at_fpr"], strict=True):
        agree(point["tpr"]["value"], tpr[fpr <= rate].max())


def amounts(rows):
    in_cents = np.random.default_rng(1).lognormal(4, 1.5, rows.truth.size).round(2)
    return {"costs_fn": in_cents, "cost_fp": FEE, "optimize": "cost", "max_flagged_rate": CAPACITY}


def check_cost(truth, scores, fields, answer):
    changes = np.where(truth, -fields["costs_fn"], FEE)[np.argsort(-scores)][: int(CAPACITY * truth.size)]
    agree(
        answer["metrics"]["cost"]["value"], (fields["costs_fn"] @ truth + min(changes.cumsum().min(), 0)) / truth.size
    )


def check_top(truth, scores, fields, answer):
    order = np.lexsort([-scores, fields["groups"]])
    groups, truth = fields["groups"][order], truth[order]
    is_top = np.arange(truth.size) - groups.searchsorted(groups) < K
    agree(
        answer["within_groups"]["precision_at_k"]["value"], truth[is_top].sum() / K / np.unique(groups[truth > 0]).size
    )


GOALS = (
    goal("calibration 1M json", "with the slope and the smooth curve", check_calibration),
    goal("decision 1M json", "at 99 thresholds", check_net_benefit),
    goal("roc 1M json", "with two points", check_points, lambda _: {"at_fpr": [0.001, 0.01]}),
    goal("threshold 1M json", "the cheapest by each row's amount", check_cost, amounts),
    goal(f"pr 1M json groups=100000 k={K}", "with the top of each group", check_top, times_as_long=4),
)
