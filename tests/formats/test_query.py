"""The query string of a table: its options, and the columns that it names."""

import subprocess
import sys

import pytest

from rocserve.schemas.compare import CompareRequest
from rocserve.schemas.roc import RocRequest
from rocserve.schemas.threshold import ThresholdRequest
from tests.formats.helpers import CSV, JSON, read, refusal

TABLE = "label,score,cat,dog,Dog,arm\ncat,0.5,0.75,0.25,0.125,a\n"


def test_options_take_the_types_of_their_fields():
    query = "positive_label=007&drop_missing=True&fpr_range=0&fpr_range=.1&max_points=1e2&direction=lower"
    assert read(TABLE, CSV, query) == {
        "labels": ["cat"],
        "scores": [0.5],
        "positive_label": "007",
        "drop_missing": True,
        "fpr_range": [0, 0.1],
        "max_points": 100,
        "direction": "lower",
    }


def test_models_are_in_the_order_of_the_query():
    found = read(TABLE, CSV, "models=SCORE&predictions=arm&thresholds=0.5&thresholds=", CompareRequest)
    assert found["models"] == [{"name": "SCORE", "scores": [0.5]}, {"name": "arm", "predictions": ["a"]}]
    assert found["thresholds"] == [0.5, None]


def test_arms_take_one_column_of_scores_or_predictions():
    assert read(TABLE, CSV, "arms=arm", CompareRequest).keys() == {"labels", "scores", "arms"}
    assert read(TABLE, CSV, "arms=arm&predictions=label", CompareRequest).keys() == {"labels", "predictions", "arms"}


def test_an_exact_name_wins_over_letter_case():
    assert [read(TABLE, CSV, f"scores={name}")["scores"] for name in ("dog", "Dog")] == [[0.25], [0.125]]


@pytest.mark.parametrize(
    ("table", "columns", "classes"),
    [
        ("label,a,b\nB,1,2\n", "ab", ["a", "b"]),
        ("label,a,b\n0,1,2\n", "ab", None),
        ("label,0,1\n1.0,1,2\n", "10", ["1", "0"]),
    ],
)
def test_a_matrix_names_the_classes_if_its_columns_are_the_labels(table, columns, classes):
    assert read(table, CSV, "&".join(f"score_matrix={name}" for name in columns)).get("classes") == classes


@pytest.mark.parametrize(
    ("request_type", "query", "words"),
    [
        (RocRequest, "lables=label", "Parameter `lables`: This endpoint does not know that name; the nearest"),
        (RocRequest, "<b>=1", "Parameter '<b>'"),
        (RocRequest, "scores=cat&scores=dog", "given more than once"),
        (RocRequest, "confidence=0,9", "Parameter `confidence`: Found the text '0,9'"),
        (RocRequest, "fpr_range=0&fpr_range=2", "Parameter `fpr_range`, value 2: Found the number 2"),
        (RocRequest, "drop_missing=maybe", "Send true or false"),
        (RocRequest, "scores=DOG", "could be column 4 ('dog') or column 5 ('Dog')"),
        (RocRequest, "score_matrix=cat,dog", "repeat the parameter"),
        (RocRequest, "segments=arm&segments=arm", "names the column 'arm' twice"),
        (RocRequest, "score_matrix=cat&score_matrix=arm", "Column 'arm', row 1: Found the text 'a'"),
        (RocRequest, "score_matrix=cat&score_matrix=dog&classes=dog&classes=cat", "in another order"),
        (ThresholdRequest, "threshold=1e999", "Parameter `threshold`"),
        (CompareRequest, "models=cat", "Parameter `models`: Only one column is named"),
        (CompareRequest, "models=cat&models=arm", "Column 'arm', row 1"),
        (CompareRequest, "models=cat&models=cow", "Parameter `models`, value 2: The table has no column 'cow'"),
        (CompareRequest, "arms=arm&predictions=cat&predictions=dog", "Name it once"),
    ],
)
def test_a_fault_names_its_parameter_or_column(request_type, query, words):
    status, _, message = refusal(TABLE, CSV, query, request_type)
    assert status == 422
    assert words in message


def test_a_json_body_takes_no_query():
    assert "takes no query string" in refusal("{}", JSON, "confidence=0.9")[2]


def test_small_json_leaves_polars_unloaded():
    script = """
import sys, rocserve.web.app
from rocserve import formats, limits
from rocserve.schemas.roc import RocRequest
headers = dict(content_type="application/json", content_encoding="", query=[])
formats.read(RocRequest, b'{"labels": ["a"], "scores": [1]}', **headers, limits=limits.Limits())
print("polars" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120) == "False\n"
