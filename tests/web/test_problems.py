import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocserve.errors import Fault, RequestError, invalid
from rocserve.web.problems import document
from tests.web.wire import SMALL, assert_problem, client, connect, get, head, post


def test_a_problem_has_the_members_of_rfc_9457():
    assert json.loads(
        document(RequestError(400, "malformed_body", [Fault(("scores", 17), "Fix it.")], {"labels": ["a"]}))
    ) == {
        "type": "about:blank",
        "title": "Bad Request",
        "status": 400,
        "detail": "Fix it.",
        "code": "malformed_body",
        "errors": [{"pointer": "/scores/17", "message": "Fix it."}],
        "labels": ["a"],
    }


def test_a_pointer_is_escaped_as_in_rfc_6901():
    assert json.loads(document(invalid(("segments", "a/b~c"), "No.")))["errors"][0]["pointer"] == "/segments/a~1b~0c"


@given(st.sampled_from(["a", "\x00", "\ud800", "😀", '"']), st.sampled_from([1, 90, 5000]), st.sampled_from([1, 500]))
def test_a_problem_is_small_whatever_the_refusal_holds(character, length, count):
    text = character * length
    refusal = RequestError(422, "invalid_request", [Fault((text, text), text)] * count, {"columns": [text] * count})
    body = document(refusal)
    problem = json.loads(body)
    assert len(body) < 18_000
    assert 1 <= len(problem["errors"]) <= 20
    assert max(map(len, problem["columns"])) <= 100


def test_an_unknown_path_lists_the_endpoints(server):
    assert "/curves/roc" in assert_problem(post(server, path="/roc"), 404, "not_found")["detail"]


@pytest.mark.parametrize("path", ["/curves/roc/", "/docs/", "/static-offline-docs/missing.js"])
def test_a_near_miss_is_not_redirected(server, path):
    assert_problem(get(server, path), 404, "not_found")


@pytest.mark.parametrize(
    ("method", "path", "allowed"), [("GET", "/curves/roc", {"POST"}), ("POST", "/health/live", {"GET", "HEAD"})]
)
def test_a_wrong_method_is_told_the_right_one(server, method, path, allowed):
    reply = client.request(method, server.url + path)
    assert_problem(reply, 405, "method_not_allowed")
    assert set(reply.headers["allow"].split(", ")) == allowed


@pytest.mark.parametrize(
    ("headers", "status", "code", "offered"),
    [
        ({"accept": "application/xml"}, 406, "not_acceptable", "image/png"),
        ({"content_type": "text/html"}, 415, "unsupported_media_type", "text/csv"),
        ({"content_encoding": "br"}, 415, "unsupported_media_type", "zstd"),
    ],
)
def test_an_unsupported_header_is_told_what_is_supported(server, headers, status, code, offered):
    assert offered in assert_problem(post(server, SMALL, **headers), status, code)["detail"]


def test_a_refusal_from_the_plan_names_its_place_and_keeps_its_members(server):
    problem = assert_problem(post(server, b'{"labels": ["cat", "dog"], "scores": [1, 2]}'), 422, "invalid_request")
    assert problem["errors"][0]["pointer"] == "/positive_label"
    assert "positive_label" in problem["detail"]
    assert sorted(problem["labels"]) == ["cat", "dog"]


def test_a_query_string_that_is_not_utf8_is_refused(server):
    reply = post(server, b"label,score\n1,2\n", "/curves/roc?positive_label=%ff", content_type="text/csv")
    assert "UTF-8" in assert_problem(reply, 422, "invalid_request")["detail"]


@pytest.mark.parametrize(
    "sent",
    [
        b"hello\r\n\r\n",
        b"GET /caf\xc3\xa9 HTTP/1.1\r\nhost: test\r\n\r\n",
        b"CONNECT example.test:80 HTTP/1.1\r\nhost: test\r\n\r\n",
        head(-1),
        head(None) + b"zz\r\n",
    ],
)
def test_what_is_not_http_gets_a_problem_too(server, sent):
    with connect(server) as wire:
        wire.send(sent)
        assert_problem(wire.reply(), 400, "malformed_request")
        assert wire.incoming.read() == b""


def test_a_header_without_an_end_is_refused_before_it_fills_memory(server):
    with connect(server) as wire:
        wire.send(b"GET / HTTP/1.1\r\nx-note: ".ljust(2**17 + 1, b"a"))
        assert_problem(wire.reply(), 400, "malformed_request")


def test_a_url_or_a_header_may_have_16_kb(server):
    for size, status in (16_000, 200), (17_000, 400):
        for sent in (head(len(SMALL), x_note="a" * size), head(len(SMALL), "/curves/roc?" + "&" * size)):
            with connect(server) as wire:
                wire.send(sent + SMALL)
                assert wire.reply().status == status
