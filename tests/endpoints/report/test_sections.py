"""A report's sections are the endpoints' own answers, and those that do not apply are left out."""

import numpy as np
import pytest

import rocserve
from rocserve.core.counting import problem
from tests.answers import class_rows
from tests.contract import PATHS, SCHEMAS
from tests.endpoints.report.rows import DAY, START, drawn, probabilities, report

RANDOM, LABELS, OTHERS = drawn(600)
OLD, NEW = probabilities(RANDOM, LABELS, 1.0), probabilities(RANDOM, LABELS)
ONE, TWO = {"labels": LABELS, "scores": NEW}, {"labels": LABELS, "models": {"old": OLD, "new": NEW}}
SEGMENTS, TIMES = {"segments": {"country": OTHERS["country"]}}, {"times": START + DAY * OTHERS["day"]}
OF_SCORES = ["roc", "pr", "threshold", "calibration", "decision", "gain"]


def own(name, **fields):
    return getattr(rocserve, name)(**fields).to_dict()


def sections(answer):
    return [name for name in answer if name in PATHS]


def test_every_endpoint_that_evaluates_is_a_section():
    assert PATHS.keys() - SCHEMAS["ReportResponse"]["properties"].keys() == {"report", "columns"}


@pytest.mark.parametrize(
    "shared",
    [{}, {"weights": RANDOM.uniform(1, 2, 600), "confidence": 0.9}, {"clusters": np.arange(600) // 3, **SEGMENTS}],
    ids=lambda shared: "+".join(shared),
)
def test_one_models_sections_equal_the_endpoints_answers(shared):
    answer = report(**ONE, **shared)
    assert sections(answer) == OF_SCORES + ["slices"] * ("segments" in shared)
    for name in sections(answer):
        assert answer[name] == own(name, **ONE, **shared), name


def test_of_several_models_the_last_gets_the_other_sections_with_its_own_threshold():
    answer = report(**TWO, **SEGMENTS, **TIMES, thresholds=[0.2, 0.4], bins=4, margin=0.05)
    assert answer["compare"] == own("compare", **TWO, **SEGMENTS, thresholds=[0.2, 0.4], margin=0.05)
    assert answer["decision"] == own("decision", **TWO, **SEGMENTS)
    assert answer["threshold"] == own("threshold", **ONE, **SEGMENTS, threshold=0.4)
    assert answer["calibration"] == own("calibration", **ONE, **SEGMENTS, bins=4)
    assert answer["gain"] == own("gain", **ONE, **SEGMENTS)
    assert answer["monitor"] == own("monitor", **ONE, **TIMES, threshold=0.4, margin=0.05)


def test_each_section_keeps_its_own_default_margin():
    answer = report(**TWO, **SEGMENTS, **TIMES)
    assert answer["compare"] == own("compare", **TWO, **SEGMENTS)
    assert answer["slices"] == own("slices", **TWO, **SEGMENTS, baseline="old")
    assert answer["monitor"] == own("monitor", **ONE, **TIMES)


def test_each_models_scores_are_sorted_once(monkeypatch):
    sorts, sort = [], problem.sort_with_order
    monkeypatch.setattr(problem, "sort_with_order", lambda keys: sorts.append(keys.size) or sort(keys))
    report(**TWO, **SEGMENTS)
    assert sorts.count(600) == 2


def test_a_row_that_only_the_baseline_lacks_stays_in_the_last_models_sections():
    models = {"old": np.where(np.arange(600) < 50, np.nan, OLD), "new": NEW}
    answer = report(labels=LABELS, models=models, drop_missing=True, **SEGMENTS)
    assert answer["data"]["dropped"] == 50
    assert answer["roc"] == own("roc", **ONE, **SEGMENTS)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"labels": LABELS, "scores": 9 * NEW, "bins": 5}, ["roc", "pr", "gain"]),
        ({"labels": LABELS, "scores": 1 - NEW, "direction": "lower", "threshold": 0.5}, [*OF_SCORES[:3], "gain"]),
        ({"labels": LABELS, "predictions": NEW > 0.5}, ["threshold"]),
        ({**ONE, **TIMES, "arms": OTHERS["device"], "baseline": "phone"}, ["compare"]),
        ({**class_rows(0, 600), **SEGMENTS, **TIMES}, [*OF_SCORES[:4], "slices", "monitor"]),
        (class_rows(0, multilabel=True), OF_SCORES[:4]),
    ],
    ids=["raw scores", "lower", "predictions", "arms", "multiclass", "multilabel"],
)
def test_a_section_that_does_not_apply_is_left_out(fields, expected):
    result = rocserve.report(**fields)
    assert sections(result.to_dict()) == expected
    assert "Findings" in repr(result)


def test_an_option_goes_to_the_sections_that_can_use_it():
    answer = report(**ONE, bootstrap=20, seed=3)
    assert answer["roc"] == own("roc", **ONE, bootstrap=20, seed=3)
    assert answer["threshold"] == own("threshold", **ONE)
    answer = report(**ONE, targets={"auc": 0.6, "recall": 0.99})
    assert answer["targets"] == {"auc": "met", "recall": "missed"}
    assert answer["roc"] == own("roc", **ONE, targets={"auc": 0.6})


def test_with_times_a_label_may_still_be_coming_but_a_score_may_not():
    labels = [None if day == 11 else bool(label) for label, day in zip(LABELS, OTHERS["day"], strict=True)]
    answer = report(labels=labels, scores=NEW, **TIMES)
    assert answer["monitor"]["data"]["unlabelled"] == answer["roc"]["data"]["dropped"] == labels.count(None)
    with pytest.raises(rocserve.InputError, match=r"scores\[0\]"):
        report(labels=LABELS, scores=[None, *NEW[1:]], **TIMES)


def test_other_labels_can_count_as_the_positive_one():
    labels = np.where(LABELS, np.where(np.arange(600) % 3, "fraud", "fruad"), "genuine")
    answer = report(labels=labels, scores=NEW, positive_label="fraud", also_positive=["fruad"])
    assert answer["pr"]["average_precision"] == own("pr", **ONE)["average_precision"]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({**TWO, "baseline": "odl"}, "No model is named 'odl'"),
        ({**ONE, "baseline": "old"}, "baseline: "),
        ({**ONE, "period": "week"}, "needs `times`"),
        ({**ONE, **TIMES, "timezone": "Mars/Base"}, "timezone"),
        ({**ONE, "threshold": 0.5, "optimize": "f1"}, "one is given too"),
        ({**ONE, "threshold": None}, "threshold is null"),
        ({**ONE, "thresholds": [0.1, 0.2]}, "one for each model"),
        ({**ONE, "targets": {"auc": 80}}, "at most 1"),
        ({**ONE, "targets": {"aoc": 0.8}}, "not a metric"),
        ({"labels": LABELS, "scores": 9 * NEW, "targets": {"recall": 0.8}}, "No section that applies"),
        ({**class_rows(0), "threshold": 0.3}, "multiclass"),
        ({**ONE, "positive_label": 1, "also_positive": ["yes"]}, "No row has the label 'yes'"),
        ({"labels": np.where(LABELS, "a", "b"), "scores": NEW}, "positive_label"),
        ({"labels": LABELS}, "output is missing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_slip_is_refused_and_not_hidden_by_leaving_out_its_section(fields, words):
    with pytest.raises(rocserve.InputError, match=words):
        report(**fields)
