"""The query string of a table: its options, and the columns that it names."""

import subprocess
import sys
from datetime import UTC, datetime

import pytest

from rocserve import formats
from rocserve.endpoints.compare.schema import CompareRequest
from rocserve.endpoints.roc.schema import RocRequest
from rocserve.endpoints.threshold.schema import ThresholdRequest
from rocserve.formats.query_string import meant
from tests.formats.helpers import CSV, JSON, parse, read, refusal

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
        (RocRequest, "labels=cat&labels=dog", "given more than once"),
        (RocRequest, "scores=cat&scores=dog", "for each class in `score_matrix`"),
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
        (CompareRequest, "models=cat&models=dog&weights=arm", "Column 'arm', row 1"),
        (CompareRequest, "models=cat&models=cow", "Parameter `models`, value 2: The table has no column 'cow'"),
        (CompareRequest, "arms=arm&predictions=cat&predictions=dog", "Name it once"),
    ],
)
def test_a_fault_names_its_parameter_or_column(request_type, query, words):
    status, _, message = refusal(TABLE, CSV, query, request_type)
    assert status == 422
    assert words in message


def test_a_hint_is_close_or_names_the_endpoint_that_takes_the_field():
    assert "belongs to a request for /compare" in refusal('{"margin": 1}')[2]
    assert "/curves/roc" in refusal(TABLE, CSV, "groups=arm", ThresholdRequest)[2]
    assert refusal(TABLE, CSV, "colour=red")[2].endswith("does not know that name. Remove it.")


def test_an_object_is_a_repeated_key_and_value():
    query = "models=cat&models=dog&margins=auc:5e-3&margins=f1:1e+0"
    assert read(TABLE, CSV, query, CompareRequest)["margins"] == {"auc": 0.005, "f1": 1}
    assert read('{"margins": {"auc": 0.5}}' + " " * 10**5, request_type=CompareRequest) == {"margins": {"auc": 0.5}}
    for more, words in ("auc:1", "given twice"), ("0.1", "`margins=key:value`"), ("fpr:1:2", "for 'fpr': Found the"):
        assert words in refusal(TABLE, CSV, f"{query}&margins={more}", CompareRequest)[2]


PLUSES = "label,bert,bert+,a b,c+d,e+f,e f\nHER2+,1,2,3,4,5,6\nno change,1,2,3,4,5,6\n"


@pytest.mark.parametrize(
    ("name", "score"), [("bert+", 2), ("BERT+", 2), ("a+b", 3), ("c+d", 4), ("e%2Bf", 5), ("e%20f", 6)]
)
def test_a_bare_plus_names_the_column_that_there_is(name, score):
    assert read(PLUSES, CSV, f"scores={name}")["scores"][0] == score


def test_a_bare_plus_in_labels_and_models():
    query = "models=bert&models=bert+&baseline=bert+&positive_label=HER2+&classes=no+change&classes=HER2+&classes=x+"
    found = read(PLUSES, CSV, query, CompareRequest)
    assert [model["name"] for model in found["models"]] == ["bert", found["baseline"]] == ["bert", "bert+"]
    assert (found["positive_label"], found["classes"]) == ("HER2+", ["no change", "HER2+", "x+"])
    assert "could be 'e+f' or 'e f'" in refusal(PLUSES, CSV, "scores=e+f")[2]
    assert "no column 'bert+'" in refusal("label,bert\n1,1\n", CSV, "scores=bert+")[2]


@pytest.mark.parametrize("time", ["2026-03-01T09:00:00+01:00", "2026-03-01+09:00+0100"])
def test_a_bare_plus_in_a_time_is_its_offset(time):
    [(_, text)] = formats.split_query(f"at={time}".encode())
    assert datetime.fromisoformat(meant(text, (), ())) == datetime(2026, 3, 1, 8, tzinfo=UTC)


def test_the_columns_used_have_the_names_of_the_table():
    used = parse(TABLE, CSV, "score_matrix=CAT&score_matrix=Dog&segments=arm").notes["columns_used"]
    assert used == {"labels": ["label"], "score_matrix": ["cat", "Dog"], "segments": ["arm"]}


def test_label_columns_name_the_classes_and_must_pair_with_the_scores():
    table, labels = "toxic,spam,p_spam,p_toxic\n1,0,0.1,0.9\n", "label_matrix=toxic&label_matrix=spam"
    assert read(table, CSV, f"{labels}&score_matrix=p_toxic&score_matrix=p_spam")["classes"] == ["toxic", "spam"]
    assert read(table, CSV, f"{labels}&score_matrix=p_spam&score_matrix=p_toxic")["score_matrix"] == [[0.9, 0.1]]
    irregular = table.replace("p_toxic", "toxic_p"), CSV, f"{labels}&score_matrix=p_spam&score_matrix=toxic_p"
    assert "would pair 'p_spam'" in refusal(*irregular)[2]


def test_a_json_body_takes_no_query():
    assert "takes no query string" in refusal("{}", JSON, "confidence=0.9")[2]


def test_small_json_leaves_polars_unloaded():
    script = """
import sys, rocserve.web.app
from rocserve import formats, limits
from rocserve.endpoints.roc.schema import RocRequest
headers = dict(content_type="application/json", content_encoding="", query=[])
formats.read(RocRequest, b'{"labels": ["a"], "scores": [1]}', **headers, limits=limits.Limits())
print("polars" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120) == "False\n"
