"""Whatever the rows and options, a report is refused in plain words or can be written in each of its forms."""

import numpy as np
import pytest

import rocserve
from tests.answers import saved
from tests.endpoints.report.rows import DAY, START


def odd_request(random):
    rows = int(random.choice([1, 2, 5, 12, 60]))
    labels = (random.random(rows) < random.choice([0, 0.1, 0.5, 0.5, 1])).astype(int)

    def scores():
        kinds = [random.random(rows), labels * 1.0, np.full(rows, 0.5), 1 - 0.9 * labels, 1e9 * random.normal(labels)]
        return kinds[random.integers(len(kinds))]

    def ids(count):
        return random.integers(count, size=rows)

    models = [{"name": name, "scores": scores()} for name in "abc"]
    forms = [
        {"scores": scores()},
        {"scores": scores()},
        {"models": models[:2]},
        {"models": models, "baseline": "c"},
        {"models": [models[0], {"name": "rule", "predictions": ids(2)}]},
        {"predictions": ids(2)},
        {"predictions": ids(2), "confidences": random.uniform(0.5, 1, rows)},
        {"scores": scores(), "arms": ids(2), "baseline": "0"},
        {"labels": ids(3), "score_matrix": random.dirichlet([1] * 4, rows)},
        {"labels": ids(3), "models": [{"name": name, "score_matrix": random.random((rows, 3))} for name in "ab"]},
        {"labels": None, "label_matrix": random.integers(2, size=(rows, 3)), "score_matrix": random.random((rows, 3))},
    ]
    options = [
        {"segments": {"site": ids(3)}},
        {"segments": {"site": ids(2)}, "numeric_segments": {"age": random.random(rows)}, "cross": True, "gaps": True},
        {"times": START + DAY * ids(5)},
        {"weights": random.random(rows)},
        {"clusters": ids(3)},
        {"groups": ids(2)},
        {"prevalence": 0.01},
        {"optimize": "f1"},
        {"min_precision": 0.99},
        {"threshold": 2},
        {"direction": "lower"},
        {"fpr_range": [0, 0.1]},
        {"targets": {"auc": 0.9, "recall": 0.9}},
        {"max_points": 0},
    ]
    fields = {"labels": labels} | forms[random.integers(len(forms))]
    for at in random.choice(len(options), random.integers(4), replace=False):
        fields |= options[at]
    return fields


@pytest.mark.parametrize(("endings", "requests"), [(("json", "txt"), 150), (("html",), 12)])
def test_none_fails(endings, requests):
    random, answered = np.random.default_rng(requests), 0
    for _ in range(requests):
        try:
            report = rocserve.report(**odd_request(random))
        except rocserve.InputError:
            continue
        answered += all(saved(report, ending) for ending in endings)
        assert not any("nan" in finding["message"].split() for finding in report.findings)
    assert answered > requests / 2


@pytest.mark.parametrize("names", [["task", "warnings"], ["value", "standard_error"]])
def test_merged_classes_may_be_named_like_members_of_a_response(names):
    labels = [*names, *map(str.upper, names), "other"] * 10
    result = rocserve.report(labels=labels, predictions=labels, classes=[*names, "other"])
    assert f"Counted as {names[0]}" in saved(result, "html").decode()
    assert b"merged_labels" not in saved(result, "csv")


def test_rows_without_any_label_are_not_called_negative():
    result = rocserve.report(scores=np.tile([0.2, 0.8], 150), times=1.7e9 + 3600 * np.arange(300))
    assert [each.code for each in result.findings] == ["too_few_to_alarm"]
