import numpy as np
import pytest

from tests.answers import class_rows, posted, refusal, scored_rows
from tests.server import running_server

ROWS = scored_rows(1, 100)


def models(rows, count):
    scores = rows["scores"]
    return {
        "labels": rows["labels"],
        "models": [{"name": str(at), "scores": np.roll(scores, at)} for at in range(count)],
    }


LIMITS = {"values": 1200, "work": 2500, "results": 40, "classes": 6, "models": 6, "name_bytes": 7}


def _server_with_limits(less):
    with running_server(env={f"ROCSERVE_MAX_{name.upper()}": most - less for name, most in LIMITS.items()}) as server:
        yield server


@pytest.fixture(scope="module")
def at_limits():
    yield from _server_with_limits(0)


@pytest.fixture(scope="module")
def below_limits():
    yield from _server_with_limits(1)


@pytest.mark.parametrize(
    ("limit", "name", "fields"),
    [
        ("values", "compare", models(scored_rows(1, 400), 3)),
        ("values", "roc", class_rows(2, 300, 4)),
        # 25 rows, 50 replicates and 2 columns of segments; then 250 rows for each of 4 models and 6 pairs.
        ("work", "roc", scored_rows(1, 25) | {"bootstrap": 50, "segments": dict.fromkeys("ab", np.arange(25) % 2)}),
        ("work", "compare", models(scored_rows(1, 250), 4)),
        ("results", "roc", class_rows(2, 100, 4) | {"segments": {"shop": np.arange(100) % 10}}),
        ("classes", "roc", class_rows(2, 100, 6)),
        ("classes", "threshold", {"labels": [1, 2, 3, 4], "predictions": [1, 4, 5, 6]}),
        ("models", "compare", models(ROWS, 6)),
        ("models", "compare", ROWS | {"arms": np.arange(100) % 6, "baseline": "0"}),
        ("name_bytes", "roc", {"labels": ["éééa", "no"], "scores": [1, 0], "positive_label": "no"}),
        ("name_bytes", "roc", ROWS | {"segments": {"shop": ["Utrecht"] * 100}}),
    ],
)
def test_a_limit_may_be_reached_but_not_passed(limit, name, fields, at_limits, below_limits):
    assert posted(name, at_limits, **fields).json()["data"]["rows"]
    status, _, message = refusal(name, below_limits, **fields)
    assert status == 413
    assert f"ROCSERVE_MAX_{limit.upper()}" in message


def test_too_many_pairs_of_segments_are_blamed_on_cross(at_limits):
    columns = {"numeric_segments": {"a": np.arange(100), "b": ROWS["scores"]}, "segment_bins": 10}
    assert refusal("roc", at_limits, **ROWS, **columns, cross=True)[:2] == (413, "/cross")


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


def test_replicates_are_no_work_where_nothing_is_resampled(at_limits):
    assert posted("threshold", at_limits, **ROWS, optimize="f1", bootstrap=1_000).json()["metrics"]["f1"]["value"] > 0
    assert refusal("roc", at_limits, **ROWS, bootstrap=1_000)[0] == 413
