"""Responses do not change by accident.

After a change that is meant, record them again: `python -m tests.recorded record tests/recorded/responses.xz 90`.
"""

from pathlib import Path

import pytest

from tests.recorded.recording import differences, read, response_to
from tests.recorded.requests import random_request

RECORDING = Path(__file__).with_name("responses.xz")


def test_responses_equal_the_recorded_ones(server):
    found = {
        case["seed"]: list(differences(case["response"], response_to(server.client, case["request"])))[:3]
        for case in read(RECORDING)
    }
    assert len(found) >= 90
    assert {seed: lines for seed, lines in found.items() if lines} == {}


def test_most_random_requests_are_valid(server):
    statuses = [response_to(server.client, random_request(seed))["status"] for seed in range(1000, 1030)]
    assert set(statuses) <= {200, 422}
    assert statuses.count(200) >= 24


def test_an_error_keeps_its_code_and_pointer_but_not_its_wording(server):
    response = response_to(server.client, {"url": "/curves/roc", "json": {"labels": [0, 1], "scores": [0.5, "high"]}})
    assert (response["status"], response["body"]["code"]) == (422, "invalid_request")
    assert response["body"]["errors"] == [{"pointer": "/scores/1", "message": "..."}]


@pytest.mark.parametrize(
    ("recorded", "found", "expected"),
    [
        ({"auc": [0.5, 1e6]}, {"auc": [0.5 + 5e-10, 1e6 + 5e-4]}, []),
        ({"auc": [0.5]}, {"auc": [0.500000002]}, ["/auc/0: was 0.5, is 0.500000002"]),
        ({"low": 0.0}, {"low": None}, ["/low: was 0.0, is None"]),
        ({"rows": 1}, {"rows": 1.0}, ["/rows: was 1, is 1.0"]),
        ({"verdict": "worse"}, {"verdict": "better"}, ["/verdict: was 'worse', is 'better'"]),
        ({"low": None}, {"lower": None}, ["/low: is gone", "/lower: is new"]),
        ({"warnings": []}, {"warnings": [{}]}, ["/warnings: had 0 items, has 1"]),
    ],
)
def test_each_kind_of_change_is_found(recorded, found, expected):
    assert list(differences(recorded, found)) == expected
