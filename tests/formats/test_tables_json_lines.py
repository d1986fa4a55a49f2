"""NDJSON is held to the same types as JSON."""

import json

import pytest

from rocserve.endpoints.compare.schema import CompareRequest
from rocserve.formats.tables import json_lines
from tests.formats.helpers import NDJSON, parse, plain, read, refusal

FIRST = '{"label": 1, "score": 0.5, "m": [1, 2]}\n\n'


@pytest.fixture(autouse=True, params=[1, 2**17], ids=["a block per line", "one block"])
def _block_bytes(request, monkeypatch):
    monkeypatch.setattr(json_lines, "_BLOCK_BYTES", request.param)


def test_a_key_that_is_left_out_is_null():
    body = '\ufeff{"Label": 1}\r\n \r\n{"score": 2, "x": {"score": "a:b"}}\r\n{"score": 0.6, "Label": "007"}'
    assert read(body, NDJSON) == {"labels": ["1", None, "007"], "scores": [None, 2, 0.6]}


def test_lists_and_columns_make_matrices():
    body = '{"a": true, "b": 0, "m": null}\n{"a": false, "m": [1, 2.5]}\n'
    assert read(body, NDJSON, "label_matrix=a&label_matrix=b&score_matrix=m") == {
        "label_matrix": [[1, 0], [0, -1]],
        "score_matrix": [[None, None], [1, 2.5]],
        "classes": ["a", "b"],
    }
    found = read('{"y": [true, null], "a": [1, 2], "b": 3}', NDJSON, "label_matrix=y&models=a&models=b", CompareRequest)
    assert found == {
        "label_matrix": [[1, -1]],
        "models": [{"name": "a", "score_matrix": [[1, 2]]}, {"name": "b", "scores": [3]}],
    }


@pytest.mark.parametrize(
    ("line", "query", "status", "words"),
    [
        ('{"label": 1, "score": true}', "", 422, "Column 'score', row 2: Found the boolean true"),
        ('{"label": 1, "score": "0,5"}', "", 422, "Column 'score', row 2: Found the text '0,5'"),
        ('{"label": [1, 2], "score": 1}', "", 422, "Column 'label', row 2: Found an array"),
        ('{"label": 0.5, "score": 1}', "", 422, "Column 'label', row 2: Found the fraction"),
        ('{"label": 1, "m": [1]}', "score_matrix=m", 422, "Column 'm', row 2: This row has 1 entries"),
        ('{"label": 1, "m": [1, "x"]}', "score_matrix=m", 422, "Column 'm', row 2, entry 2: Found the text"),
        ('{"label": 1, "score": 1, "score": 2}', "", 400, "Row 2: The key 'score' occurs twice"),
        ('{"label": 1, "score": -Infinity}', "", 422, "Column 'score', row 2: Found -inf"),
        ('{"label": 1, "sco', "", 400, "Row 2 is not valid JSON"),
        ("[1, 0.5]", "", 422, "Row 2 is an array"),
        ("{}", "scores=p", 422, "its columns are 'label', 'score', 'm'"),
    ],
)
def test_a_fault_is_refused_with_its_row(line, query, status, words):
    found, _, message = refusal(FIRST + line, NDJSON, query)
    assert found == status
    assert words in message


def test_too_long_a_line_is_refused_unparsed():
    assert refusal('{"score": [' + "[]," * 2**19, NDJSON)[0] == 413


def test_a_model_keeps_its_form_in_rows_that_do_not_show_it():
    names, sets = [None] * 100 + ["cat", "dog", "7"], [["cat"]] * 102 + [[]]
    body = "\n".join(json.dumps({"label": "cat", "a": a, "b": b}) for a, b in zip(names, sets, strict=True))
    first, second = parse(body, NDJSON, "models=a&models=b", CompareRequest).request.models
    assert plain(first.predictions) == names
    assert second.prediction_sets.lengths.tolist() == list(map(len, sets))
