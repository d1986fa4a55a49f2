"""Which metrics decide a comparison, which can veto, and each one's margin."""

from typing import get_args

import pytest

from rocserve.schemas.compare import ComparedMetric, Comparison, DifferencesWithinGroups, ThresholdMetric
from rocserve.schemas.responses import Metrics
from tests.answers import refusal
from tests.planning.test_reading import plan

SCORES = [0.9, 0.7, 0.4, 0.2]
MODELS = {"labels": [1, 0, 1, 0], "models": [{"name": name, "scores": SCORES} for name in ("old", "new")]}
HARD = {"models": [{"name": "old", "scores": SCORES}, {"name": "new", "predictions": [1, 1, 0, 0]}]}
LOGITS = {"models": [{"name": "old", "scores": SCORES}, {"name": "new", "scores": [1, 0, -2, 0]}]}
AREAS = ("auc", "average_precision")


def gate(**options):
    return plan("compare", **MODELS | options).gate


@pytest.mark.parametrize(
    ("options", "deciding", "vetoing"),
    [
        ({}, AREAS, ()),
        ({"threshold": 0.5}, AREAS, ("f1",)),
        ({"thresholds": [0.5, 0.3]}, AREAS, ("f1",)),
        ({"min_recall": 0.9}, AREAS, ("precision",)),
        ({"max_fpr": 0.1, "fpr_range": [0, 0.1]}, AREAS, ("recall", "partial_auc_standardized")),
        ({"optimize": "cost"}, AREAS, ("cost",)),
        ({"threshold": 0.5, "decide_on": ["fpr", "log_loss", "fpr"]}, ("fpr", "log_loss"), ()),
        (HARD | {"threshold": 0.5}, ("f1",), ()),
    ],
)
def test_what_is_measured_can_veto(options, deciding, vetoing):
    found = gate(**options)
    assert (found.deciding, found.vetoing) == (deciding, vetoing)


def test_each_metric_has_its_margin():
    found = gate(threshold=0.5, decide_on=["auc", "fpr", "cost"], margin=0.005, margins={"fpr": 0.001})
    assert [found.margin(metric) for metric in found.metrics] == [0.005, 0.001, 0]
    assert [found.veto_margin(metric) for metric in found.metrics] == [0.01, 0.001, 0.01]
    assert gate(margin=0.03).veto_margin("auc") == 0.03


def test_segments_and_groups_join_the_gate():
    segments = {"shop": list("aabb")}
    assert not gate().segments
    assert gate(segments=segments).segments
    assert not gate(segments=segments, gate_segments=False).segments
    assert (gate(groups=[1, 1, 2, 2]).within_groups, gate().within_groups) == (True, False)


def test_every_metric_with_a_better_side_can_decide():
    assert set(get_args(ThresholdMetric)) == set(Metrics.__annotations__) - {"flagged_rate"}
    assert set(get_args(ComparedMetric)) <= {*Comparison.__annotations__, *DifferencesWithinGroups.__annotations__}


@pytest.mark.parametrize(
    ("options", "pointer", "words"),
    [
        ({"margins": {"acu": 0.1}}, "/margins/acu", "`auc`"),
        ({"margins": {"recall": 0.1}, "threshold": 0.5}, "/margins/recall", "decide_on"),
        ({"margins": {"auc": -1}}, "/margins/auc", "0"),
        ({"decide_on": ["log_loss"], "margin": 0.1}, "/margin", "`margins`"),
        ({"decide_on": ["fpr"]}, "/decide_on", "threshold"),
        ({"decide_on": ["flagged_rate"], "threshold": 0.5}, "/decide_on/0", "fpr"),
        ({"decide_on": ["top_k_accuracy"], "threshold": 0.5}, "/decide_on", "`top_k`"),
        ({"decide_on": ["brier"], "direction": "lower"}, "/decide_on", "probabilities"),
        (HARD | {"decide_on": ["brier"]}, "/decide_on", "predictions"),
        (LOGITS | {"decide_on": ["brier"]}, "/models/1/scores/2", "probabilities"),
        (HARD | {"groups": [1, 1, 2, 2]}, "/groups", "predictions"),
        ({"gate_segments": False}, "/gate_segments", "segments"),
        ({"seed": 3, "min_recall": 0.9}, "/seed", "bootstrap"),
    ],
)
def test_refused(options, pointer, words):
    status, at, message = refusal("compare", **MODELS | options)
    assert (status, at) == (422, pointer)
    assert words in message
