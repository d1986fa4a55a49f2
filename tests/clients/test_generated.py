"""Clients generated from the committed OpenAPI document, compiled, and run against a real server."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import pytest

from tests.clients.projects import set_up
from tests.deploy.gateway import KEY, running_gateway

pytestmark = pytest.mark.system("Java, Go, Node.js and nginx")

TOURS = Path(__file__).with_name("tours")
# Of the 9 pairs of a positive and a negative, the tours' scores order 8 rightly and their old model 5. The second
# score and the counts are more than 32 bits can hold.
EXPECTED = {
    "roc": [pytest.approx(8 / 9), 6 * 2**33, None, 0.8000000000001, "DE", 1],
    "one class": [None, None, "one_class"],
    "pr": [pytest.approx((1 + 1 + 3 / 4) / 3), 1],
    "default threshold": [0.5, 2],
    "chosen threshold": [0.4, pytest.approx(6 / 7)],
    "matrix": [[1, 0, 0], [0, 1, 0], [0, 1, 0]],
    "compare": ["inconclusive", "new", pytest.approx(3 / 9)],
    "large": [100_000, 1],
    "report": [pytest.approx(8 / 9), "maybe_chance"],
    "decision": [pytest.approx((2 - 1) / 6)],
    "monitor": ["2026-03-02T00:00:00+00:00", None],
    "slices": ["tablet", 0.5],
    "columns": [3, "label", ["ok", "fraud"]],
    "refusals": [
        [422, "invalid_request", "/scores/2"],
        [422, "invalid_request", "/prevalence"],
        [422, "invalid_request", "/min_recall"],
        [422, "invalid_request", "/baseline"],
    ],
}


@pytest.fixture(scope="module", params=["TypeScript", "Go", "Java"])
def project(request, tmp_path_factory):
    return set_up(request.param, tmp_path_factory.mktemp(request.param))


def tour(project, url):
    return json.loads(project.run((TOURS / project.main_file.name).read_text(), url, API_KEY=KEY))


def test_the_endpoints_and_their_refusals(project, server):
    assert tour(project, server.url) == EXPECTED


def test_the_same_through_the_gateway(project, server, tmp_path):
    with running_gateway(tmp_path, [server.address[1]] * 2) as gateway:
        assert tour(project, gateway.url.rstrip("/")) == EXPECTED


def test_the_manuals_example(project, server):
    assert project.run(project.example, server.url) == project.shown


def test_the_example_survives_members_that_a_later_version_adds(project, server):
    class LaterVersion(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            answer = httpx.post(server.url + self.path, json=request).json(object_hook=lambda old: old | {"new": [1]})
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    with HTTPServer(("127.0.0.1", 0), LaterVersion) as later:
        threading.Thread(target=later.serve_forever, args=[0.01], daemon=True).start()
        try:
            assert project.run(project.example, f"http://127.0.0.1:{later.server_port}") == project.shown
        finally:
            later.shutdown()
