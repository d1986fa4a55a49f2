"""Each planted fault is found and named first, and a sound model gets none."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tests.answers import class_rows, leaves
from tests.endpoints.report.rows import DAY, START, drawn, probabilities, report, told

RANDOM, LABELS, OTHERS = drawn(12_000)
GOOD, WEAK = probabilities(RANDOM, LABELS), probabilities(RANDOM, LABELS, 0.8)
SEGMENTS = {name: OTHERS[name] for name in ("country", "device")}
TIMES = START + DAY * OTHERS["day"]
INDIAN_TABLETS = (OTHERS["country"] == "India") & (OTHERS["device"] == "tablet")


def useless_where(rows):
    return np.where(rows, RANDOM.permutation(GOOD), GOOD)


def findings(**fields):
    answer = report(**{"labels": LABELS, "max_points": 0} | fields)
    places = leaves(answer)
    assert len(answer["findings"]) <= 10
    for finding in answer["findings"]:
        assert any(f"{place}/".startswith(finding["pointer"] + "/") for place in places), finding
    return told(answer)


def test_a_sound_model_has_no_fault():
    found = findings(scores=GOOD, segments=SEGMENTS, gaps=True, times=TIMES)
    assert list(found) == ["ranking", "calibrated", "at_threshold", "net_benefit", "no_alarm"]
    assert f"ROC AUC {roc_auc_score(LABELS, GOOD):.3f}"[:-1] in found["ranking"]


def test_periods_too_small_to_show_a_fall_give_no_reassurance():
    scores = np.append(GOOD[:80], GOOD[1000:1040])
    found = findings(labels=LABELS[:120], scores=scores, times=START + DAY * (np.arange(120) // 20))
    assert {"no_alarm", "degraded"}.isdisjoint(found)
    assert "too small to show even a fall to chance" in found["too_few_to_alarm"]
    waiting = findings(
        scores=GOOD, times=TIMES, labelled_until=int(START + 4 * DAY), reference_until=int(START + 4 * DAY)
    )
    assert "has final labels to judge" in waiting["too_few_to_alarm"]


@pytest.mark.parametrize(("power", "fault"), [(0.4, "too timid"), (1, None), (3, "too extreme")])
def test_the_top_class_of_several_is_held_to_its_probability(power, fault):
    random = np.random.default_rng(0)
    risks = random.dirichlet([0.5] * 4, 3000)
    labels = (random.random((3000, 1)) > risks.cumsum(axis=1)).sum(axis=1)
    found = findings(labels=labels, score_matrix=risks**power / (risks**power).sum(axis=1, keepdims=True))
    assert fault in found["miscalibrated"] if fault else "miscalibrated" not in found


def test_the_verdict_comes_first_with_the_models_names():
    found = findings(models={"old": WEAK, "new": GOOD})
    assert next(iter(found.values())).startswith("`new` is better than `old`: ROC AUC +0.1")
    found = findings(models={"old": GOOD, "new": WEAK})
    assert next(iter(found.values())).startswith("`new` is worse than `old`: ROC AUC -0.1")
    found = findings(labels=LABELS[:200], models={"a": GOOD[:200], "b": GOOD[:200] + RANDOM.normal(0, 0.01, 200)})
    assert next(iter(found.values())).startswith("These rows cannot tell whether `b` is as good as `a`")


def test_a_segments_veto_is_told_as_that_segments():
    models = {"old": probabilities(RANDOM, LABELS, 1.2), "new": useless_where(OTHERS["day"] == 0)}
    found = findings(models=models, segments={"day": OTHERS["day"]})
    assert found["worse"].startswith("`new` is worse than `old` in ROC AUC for day = 0: -")
    assert "better" not in found
    assert "day = 0" in found["regressed_slice"]


def test_a_weak_pair_of_conditions_is_named():
    found = findings(scores=useless_where(INDIAN_TABLETS), segments=SEGMENTS)
    assert next(iter(found)) == "weak_slice"
    assert "country = India and device = tablet" in found["weak_slice"]


def test_probabilities_that_are_half_the_risk():
    found = findings(scores=GOOD / 2)
    assert "too low" in found["miscalibrated"]
    assert f"{LABELS.sum() / GOOD.sum() * 2:.3f}" in found["miscalibrated"]
    assert "too extreme" in findings(scores=GOOD**2 / (GOOD**2 + (1 - GOOD) ** 2 * 0.55))["miscalibrated"]


def test_decay_is_told_as_ongoing_or_as_past():
    found = findings(scores=useless_where(OTHERS["day"] >= 9), times=TIMES)
    assert next(iter(found)) == "degraded"
    assert "2026-01-10" in found["degraded"]
    found = findings(scores=useless_where(OTHERS["day"] == 6), times=TIMES)
    assert "degraded" not in found
    assert "2026-01-07" in found["past_alarm"]


@pytest.mark.parametrize(
    ("fields", "first", "absent"),
    [
        ({"scores": 1 - GOOD}, "worse_than_chance", "ranking"),
        ({"scores": 9 * RANDOM.permutation(GOOD)}, "maybe_chance", "ranking"),
        ({"scores": LABELS + 0.1 * GOOD}, "nearly_perfect", "ranking"),
        ({"scores": GOOD, "labels": np.zeros(12_000)}, "one_class", "at_threshold"),
        ({"scores": GOOD, "targets": {"auc": 0.95}}, "target_missed", "target_met"),
        ({"scores": GOOD, "min_recall": 0.99, "min_precision": 0.99}, "constraints_unmet", "at_threshold"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_matters_most_comes_first(fields, first, absent):
    found = findings(**fields)
    assert next(iter(found)) == first
    assert absent not in found


def test_a_class_is_called_weak_only_if_it_surely_is():
    rows = class_rows(0, 3000)
    rows["score_matrix"][:, 2] /= 4
    assert "class `2`" in findings(**rows)["weak_class"]
    assert "weak_class" not in findings(**class_rows(0, 3000))


def test_a_target_names_the_models_that_miss_it():
    models = [{"name": name, "scores": scores} for name, scores in {"old": GOOD, "weak": WEAK, "new": GOOD}.items()]
    found = findings(models=models, baseline="old", targets={"auc": 0.8})
    assert found["target_missed"] == "The target of 0.8 for ROC AUC is missed by `weak`."


def test_a_model_that_is_worse_everywhere_is_blamed_on_no_slice():
    found = findings(models=[{"name": "old", "scores": GOOD}, {"name": "new", "scores": WEAK}], segments=SEGMENTS)
    assert "worse" in found
    assert "regressed_slice" not in found


def test_an_alarm_is_told_by_the_metrics_that_the_monitor_took():
    models = [{"name": "old", "scores": GOOD}, {"name": "new", "scores": useless_where(TIMES.max() == TIMES)}]
    assert "ROC AUC" in findings(models=models, decide_on=["recall"], min_recall=0.8, times=TIMES)["degraded"]


def test_the_findings_are_of_the_challenger_wherever_the_baseline_stands():
    models = [{"name": "new", "scores": GOOD**0.3}, {"name": "old", "scores": GOOD}]
    assert findings(models=models, baseline="old")["miscalibrated"].startswith(
        "The probabilities of `new` are too high"
    )
