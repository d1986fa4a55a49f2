import numpy as np
import pytest

from rocserve.limits import Limits
from tests.answers import class_rows, refusal, result, scored_rows

ROWS = scored_rows(1, 100)


def models(rows, count):
    scores = rows["scores"]
    return {
        "labels": rows["labels"],
        "models": [{"name": str(at), "scores": np.roll(scores, at)} for at in range(count)],
    }


@pytest.mark.parametrize(
    ("limit", "reached", "name", "fields"),
    [
        ("max_values", 300, "compare", models(ROWS, 3)),
        ("max_values", 1200, "roc", class_rows(2)),
        ("max_work", 100 * 50 * 2, "roc", ROWS | {"bootstrap": 50, "segments": dict.fromkeys("ab", ROWS["labels"])}),
        ("max_work", 400 + 100 * 6, "compare", models(ROWS, 4)),
        ("max_results", 4 * 10, "roc", class_rows(2) | {"segments": {"shop": np.arange(300) % 10}}),
        ("max_classes", 4, "roc", class_rows(2)),
        ("max_classes", 5, "threshold", {"labels": [1, 2, 3], "predictions": [1, 4, 5]}),
        ("max_models", 3, "compare", models(ROWS, 3)),
        ("max_models", 4, "compare", ROWS | {"arms": np.arange(100) % 4, "baseline": "0"}),
        ("max_name_bytes", 6, "roc", {"labels": ["ééé", "no"], "scores": [1, 0], "positive_label": "no"}),
        ("max_name_bytes", 7, "roc", ROWS | {"segments": {"shop": ["Utrecht"] * 100}}),
    ],
)
def test_a_limit_may_be_reached_but_not_passed(limit, reached, name, fields):
    assert result(name, Limits(**{limit: reached}), **fields)["data"]["rows"]
    status, _, message = refusal(name, limits=Limits(**{limit: reached - 1}), **fields)
    assert status == 413
    assert f"ROCSERVE_{limit.upper()}" in message


MANY = scored_rows(3, 20_000)
TINY_SEGMENTS = {"segments": {"id": np.arange(20_000)}}
RUINOUS = {
    "a sweep in every segment": ("threshold", MANY | TINY_SEGMENTS | {"threshold_sweep": [0.5] * 1000}),
    "prevalences in every segment": ("pr", MANY | TINY_SEGMENTS | {"prevalence_sweep": [0.5] * 1000}),
    "every pair in every segment": ("compare", models(ROWS, 100) | {"segments": {"id": np.arange(100)}}),
    "a large matrix in every segment": (
        "threshold",
        {"labels": np.arange(2_000), "predictions": np.arange(2_000), "segments": {"shop": np.arange(2_000) % 20}},
    ),
    "whole curves of many models": ("compare", models(MANY, 100) | {"max_points": 10**9, "baseline": "0"}),
}


@pytest.mark.parametrize(("name", "fields"), RUINOUS.values(), ids=RUINOUS)
def test_a_small_request_for_a_huge_job_is_refused(name, fields):
    assert refusal(name, **fields)[0] == 413


def test_replicates_are_no_work_where_nothing_is_resampled():
    limits = Limits(max_work=1_000)
    assert result("threshold", limits, **ROWS, optimize="f1", bootstrap=1_000)["metrics"]["f1"]["value"] > 0
    assert refusal("roc", limits=limits, **ROWS, bootstrap=1_000)[0] == 413
