"""What a caller is told about a bad JSON body. Each case goes down the path for small bodies and that for large."""

import json
from contextlib import nullcontext

import pytest

from rocserve.endpoints.compare.schema import CompareRequest
from rocserve.errors import RequestError
from tests.formats.helpers import as_if_large, parse, read, refusal


@pytest.fixture(autouse=True, params=["small", "large"])
def _either_path(request):
    with as_if_large(50_000) if request.param == "large" else nullcontext():
        yield


@pytest.mark.parametrize(
    ("body", "says"),
    [
        ("", "empty"),
        ('{"scores":[0.5,', "ends too soon"),
        ('{"labels":["yes', "ends too soon"),
        (json.dumps({"scores": [1, float("nan")]}), "JSON has no NaN"),
        (json.dumps({"scores": [float("-inf")]}), "JSON has no Infinity"),
        (json.dumps({"confidence": float("inf")}), "JSON has no Infinity"),
        ('{"scores":[1e999]}', "'1e999"),
        ('{\n "scores": [\n  1,\n  2 3]}', "line 4, column 5"),
        ('{"scores":[1,]}', "Trailing comma"),
        ("{'scores':[1]}", "column 2"),
        ('{"labels":[True]}', "'True"),
        ('{"labels":["\\ud800"]}', "surrogate"),
        ('{"scores":[1]}\n{"scores":[2]}', "line 2, column 1"),
        ("label,score\n1,0.5", "`Content-Type`"),
        ('{"scores":[1],"scores":[2]}', "'scores' occurs twice"),
        ('{"segments":{"a":[1],"\\u0061":[2]}}', "'a' occurs twice"),
        ('{"models":[{"name":"a","name":"b"}]}', "'name' occurs twice"),
        *[
            ('{"labels":["é"]}'.encode(encoding), "Save it as UTF-8")
            for encoding in ("latin-1", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
        ],
    ],
)
def test_what_cannot_be_parsed(body, says):
    status, path, message = refusal(body, request_type=CompareRequest)
    assert (status, path) == (400, ())
    assert says in message


@pytest.mark.parametrize(
    ("fields", "path", "says"),
    [
        ([0.5], (), "Send an object"),
        (None, (), "The body is null"),
        ({"wieghts": [1]}, ("wieghts",), "`weights`"),
        ({"Scores": [1]}, ("Scores",), "`scores`"),
        ({"y_true": [1]}, ("y_true",), "`labels`"),
        ({"models": [{"name": "a", "score": [1]}, {}]}, ("models", 0, "score"), "`scores`"),
        ({"models": [{"name": "a"}, {}]}, ("models", 1, "name"), "required"),
        ({"models": [{"name": "a"}, {"name": "b", "scores": [1, "x"]}]}, ("models", 1, "scores", 1), "s[1].scores[1]:"),
        ({"segments": {"a b": [1, {}]}}, ("segments", "a b", 1), "segments['a b'][1]:"),
        ({"segments": ["country"]}, ("segments",), "Send an object"),
        ({"scores": {"0": 0.5}}, ("scores",), "Found an object"),
        ({"scores": "[0.5]"}, ("scores",), "Send an array"),
        ({"confidence": 95}, ("confidence",), "less than"),
        ({"confidence": "0.9"}, ("confidence",), "Send a number"),
        ({"direction": "up"}, ("direction",), "'higher' or 'lower'"),
        ({"fpr_range": [0.1]}, ("fpr_range",), "at least 2"),
        ({"fpr_range": [0, 0.1, 0.2]}, ("fpr_range",), "at most 2"),
        ({"max_points": 1.5}, ("max_points",), "whole number"),
        ({"drop_missing": 1}, ("drop_missing",), "true or false"),
    ],
)
def test_what_is_invalid(fields, path, says):
    found = refusal(json.dumps(fields), request_type=CompareRequest)
    assert found[:2] == (422, path)
    assert says in found[2]


@pytest.mark.parametrize(
    "fields",
    [{"x" * 9000: 1}, {"direction": "x" * 9000}, {"scores": ["x" * 9000]}, {f"x{number}": 1 for number in range(500)}],
    ids=["key", "option", "entry", "many"],
)
def test_a_refusal_echoes_little(fields):
    with pytest.raises(RequestError) as raised:
        parse(json.dumps(fields))
    assert len(raised.value.faults) <= 20
    assert not any("x" * 101 in f"{fault.path}{fault.message}" for fault in raised.value.faults)


def test_a_byte_order_mark_and_colons_in_text_are_no_trouble():
    body = '\ufeff{"labels": ["a:b", "NaN"], "max_points": 1e3, "weights": null}\r\n'
    assert read(body) == {"labels": ["a:b", "NaN"], "max_points": 1000, "weights": None}


def test_deep_nesting_is_refused():
    for opening, closing in ("[", "]"), ('{"a":', "}"):
        for depth in (1000, 5000):
            assert refusal(f'{{"classes":{opening * depth}1{closing * depth}}}')[0] in (400, 422)


def test_a_query_string_is_refused():
    assert "Move 'confidence' into the body" in refusal("{}", query="confidence=0.9")[2]
