"""Tables from a URL, Prometheus's results and `--poll`, against a server that returns prepared responses."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

import rocserve
from tests.cli.running import run
from tests.deploy.calls import free_port

GATE = ["arms=arm", "counts=value", "baseline=old", "decide_on=auc", "margin=0.02", "sequential=true", "--json"]
POLL = ["--poll", 0.001]


def query_result(kind, result):
    return json.dumps({"status": "success", "data": {"resultType": kind, "result": result}}).encode()


def counted(rows, **aucs):
    """An instant vector with `rows` rows of each label in each arm, whose ROC AUC is as given."""
    series = [
        {"metric": {"arm": arm, "label": str(label), "score": str(score)}, "value": [1.5, str(round(rows * share))]}
        for arm, auc in aucs.items()
        for label, score, share in [(1, 1, auc), (1, 0, 1 - auc), (0, 0, auc), (0, 1, 1 - auc)]
    ]
    return query_result("vector", series)


@contextmanager
def source(*responses):
    """Yields a URL and the list of paths requested. A response is a body, or a status and a body. The last repeats."""
    paths = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            response = responses[min(len(paths), len(responses) - 1)]
            status, body = response if isinstance(response, tuple) else (200, response)
            paths.append(self.path)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/", paths
        finally:
            server.shutdown()


def test_a_url_is_read_like_a_pipe_and_needs_no_percent_encoding(server):
    query, body = 'sum by (arm) (x{a="é", b=~"#.*"}[7d])', counted(1000, old=0.7, new=0.9)
    piped = run("compare", *GATE, stdin=body)
    assert (piped.status, json.loads(piped.out)["comparisons"][0]["auc"]["value"]) == (0, pytest.approx(0.2))
    with source(body) as (url, paths):
        assert run("compare", f"{url}?query={query}&plus=%2B", *GATE) == piped
        assert run("compare", url, *GATE, "--url", server.url) == piped
    assert parse_qs(urlsplit(paths[0]).query) == {"query": [query], "plus": ["+"]}


def test_a_range_vector_has_a_row_for_each_sample():
    cells = [("1", "0.9", [3, 1]), ("1", "0.2", [1, 3]), ("0", "0.5", [2, 2])]
    result = [
        {"metric": {"label": label, "score": score}, "values": [[86400 * day, str(n)] for day, n in enumerate(counts)]}
        for label, score, counts in cells
    ]
    found = rocserve.roc(query_result("matrix", result), counts="value", segments="time")
    assert [segment.auc.value for segment in found.segments] == [0.75, 0.25]


def test_pointers_still_reach_into_a_query_result():
    places = {"labels": "metric/label", "scores": "metric/score", "counts": "value/1"}
    pointers = {field: f"/data/result/*/{place}" for field, place in places.items()}
    assert rocserve.roc(counted(10, old=0.7), **pointers).auc.value == pytest.approx(0.7)


@pytest.mark.parametrize(
    ("response", "words"),
    [
        (query_result("vector", []), "matched no series"),
        (query_result("scalar", [1, "2"]), "not a vector"),
        (query_result("vector", [{"metric": {}, "histogram": [1, {}]}]), "not a vector"),
        (counted(10, old=0.7, new=0.7).replace(b'"7"', b'"7.06"'), "7.06"),
        ((400, b'{"status": "error", "error": "parse error"}'), "400 Bad Request, 'parse error'"),
        ((404, b"<html>"), "(404 Not Found)"),
    ],
)
def test_what_is_no_table_is_an_error_that_omits_the_url(response, words):
    with source(response) as (url, _):
        done = run("compare", f"{url}?token=secret", *GATE)
    assert (done.status, words in done.err, "secret" in done.err) == (2, True, False), done.err


@pytest.mark.parametrize(("user", "words"), [("", "could not be downloaded"), ("me:secret@", "user name")])
def test_a_url_that_cannot_be_read(user, words):
    done = run("roc", f"http://{user}127.0.0.1:{free_port()}/")
    assert (done.status, words in done.err, "secret" in done.err) == (2, True, False)


@pytest.mark.parametrize(("auc", "status"), [(0.9, 0), (0.7, 3)])
def test_polling_outlasts_errors_and_ends_at_the_first_verdict(auc, status):
    early = [query_result("vector", []), counted(10, old=0.8), (503, b""), counted(40, old=0.8, new=auc)]
    with source(*early, counted(4000, old=0.8, new=auc)) as (url, paths):
        done = run("compare", url, *GATE, *POLL, "--deadline", 30)
    assert (done.status, len(paths), json.loads(done.out)["data"]["rows"]) == (status, 5, 16_000)
    assert done.err.splitlines()[-1] == "rocserve compare: 160 rows: inconclusive."


@pytest.mark.parametrize(
    ("response", "status"),
    [(counted(40, old=0.8, new=0.8), 4), (counted(10**5, old=0.8, new=0.8), 5), (query_result("vector", []), 2)],
)
def test_at_the_deadline_the_status_is_that_of_the_last_look(response, status):
    with source(response) as (url, paths):
        done = run("compare", url, *GATE, "--poll", 60, "--deadline", 0.2, "--require", "better")
    assert (done.status, len(paths)) == (status, 2)


def test_rows_that_go_missing_stop_the_poll():
    with source(counted(2000, old=0.8, new=0.78), counted(1000, old=0.6, new=0.9)) as (url, _):
        done = run("compare", url, *GATE, *POLL, "--deadline", 30)
    assert (done.status, done.out, "fell from 8,000 to 4,000" in done.err) == (2, "", True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["rows.csv", *POLL], "sequential=true"),
        (["rows.csv", "sequential=true", "margn=1", *POLL], "margin"),
        (["sequential=true", *POLL], "only once"),
        (["rows.csv", "--deadline", 1], "--poll"),
    ],
)
def test_a_wrong_poll_fails_at_once(arguments, words):
    done = run("compare", *arguments)
    assert (done.status, words in done.err) == (2, True)
