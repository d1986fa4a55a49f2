"""Which metrics decide a comparison, which can veto, and each one's margin."""

import numpy as np
import pytest

from tests.answers import answer, refusal, scored_rows
from tests.contract import FIELDS, SCHEMAS

SCORES = [0.9, 0.7, 0.4, 0.2]
MODELS = {"labels": [1, 0, 1, 0], "models": [{"name": name, "scores": SCORES} for name in ("old", "new")]}
HARD = {"models": [{"name": "old", "scores": SCORES}, {"name": "new", "predictions": [1, 1, 0, 0]}]}
LOGITS = {"models": [{"name": "old", "scores": SCORES}, {"name": "new", "scores": [1, 0, -2, 0]}]}
AREAS = ("auc", "average_precision")


# The new model is much worse by every metric, so each one that decides or can veto blocks it.
LABELS, OLD = scored_rows(1, 2_000, shift=3).values()
WORSE = [{"name": "old", "scores": OLD}, {"name": "new", "scores": np.random.default_rng(0).random(2_000)}]
WORSE_AND_HARD = [WORSE[0], {"name": "new", "predictions": WORSE[1]["scores"] > 0.5}]


def compare(**options):
    """The old model's probabilities are far too high, so calibration has no say."""
    return answer("compare", **{"labels": LABELS, "models": WORSE, "baseline": "old", "max_points": 0} | options)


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
        ({"models": WORSE_AND_HARD, "threshold": 0.5}, ("f1",), ()),
    ],
)
def test_what_is_measured_can_veto(options, deciding, vetoing):
    found = compare(**options)
    assert tuple(found["decided_on"]) == deciding
    assert sorted(found["blocking"]) == sorted(f"/comparisons/0/{metric}" for metric in deciding + vetoing)


def test_each_metric_has_its_margin():
    found = compare(threshold=0.5, decide_on=["auc", "fpr", "cost"], margin=0.005, margins={"fpr": 0.001})
    assert found["decided_on"] == {"auc": 0.005, "fpr": 0.001, "cost": 0}


@pytest.mark.parametrize(
    ("options", "veto_margin"),
    [({"margin": 0.005}, 0.01), ({"margin": 0.03}, 0.03), ({"margin": 0.005, "margins": {"f1": 0.001}}, 0.001)],
)
def test_a_veto_has_the_metrics_own_margin_or_else_at_least_a_hundredth(options, veto_margin):
    def blocking(drop):
        """Both models rank perfectly, but the new one flags enough negatives to lower F1 by `drop`."""
        models = [{"name": "old", "scores": [0.9, 0.4, 0.1]}, {"name": "new", "scores": [0.9, 0.6, 0.1]}]
        counts = [10**8, round(2 * 10**8 * drop / (1 - drop)), 10**8]
        return compare(labels=[1, 0, 0], models=models, counts=counts, threshold=0.5, **options)["blocking"]

    assert (blocking(0.95 * veto_margin), blocking(1.05 * veto_margin)) == ([], ["/comparisons/0/f1"])


def test_segments_and_groups_join_the_gate():
    def blocking_places(**options):
        return {pointer.split("/")[1] for pointer in compare(**options)["blocking"]}

    shops = np.arange(2_000) % 2
    assert blocking_places(segments={"shop": shops}) == {"comparisons", "segments"}
    assert blocking_places(segments={"shop": shops}, gate_segments=False) == {"comparisons"}
    assert tuple(compare(groups=shops)["decided_on"]) == tuple(f"within_groups/{metric}" for metric in AREAS)


def test_every_metric_with_a_better_side_can_decide():
    def members(schema):
        return SCHEMAS[schema]["properties"].keys()

    can_decide = set(FIELDS["compare"]["decide_on"]["items"]["enum"])
    assert members("Metrics") - can_decide == {"flagged_rate"}
    assert can_decide <= members("Comparison") | members("DifferencesWithinGroups")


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
