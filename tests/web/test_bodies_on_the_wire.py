"""However a body is framed and split, the same bytes reach the reader."""

import json
import subprocess

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tests.server import wait_until
from tests.web.wire import SMALL, SMALL_AREA, area, chunk, connect, head, json_rows, scored_rows

ROWS = scored_rows(60_000)
LARGE = json_rows(*ROWS)
LARGE_AREA = pytest.approx(roc_auc_score(*ROWS), abs=1e-12)
BODIES = pytest.mark.parametrize(
    ("body", "expected"), [(SMALL, SMALL_AREA), (LARGE, LARGE_AREA)], ids=["small", "large"]
)

JAVA_CLIENT = """
import java.net.URI;
import java.net.http.*;
import java.nio.file.Path;

class Post {
    public static void main(String[] args) throws Exception {
        var client = HttpClient.newHttpClient();
        var request = HttpRequest.newBuilder(URI.create(args[0])).header("Content-Type", "application/json");
        for (int i = 1; i < args.length; i++) {
            request.POST(HttpRequest.BodyPublishers.ofFile(Path.of(args[i])));
            System.out.println(client.send(request.build(), HttpResponse.BodyHandlers.ofString()).body());
        }
    }
}
"""


@pytest.mark.parametrize("seed", range(5))
def test_requests_back_to_back_cut_at_random_places(server, seed):
    stream = b"".join(head(len(body)) + body for body in (LARGE, SMALL, LARGE, LARGE, SMALL))
    cuts = sorted(np.random.default_rng(seed).integers(len(stream), size=3**seed))
    with connect(server) as wire:
        for start, end in zip([0, *cuts], [*cuts, None], strict=True):
            wire.send(stream[start:end])
        assert [area(wire.reply()) for _ in range(5)] == [LARGE_AREA, SMALL_AREA, LARGE_AREA, LARGE_AREA, SMALL_AREA]


@BODIES
def test_a_chunked_body(server, body, expected):
    with connect(server) as wire:
        wire.send(head(None) + chunk(body[:7]) + chunk(body[7:]) + chunk(b""))
        assert area(wire.reply()) == expected


@BODIES
def test_a_client_that_waits_to_be_asked_for_its_body(server, body, expected):
    with connect(server) as wire:
        wire.send(head(len(body), expect="100-continue"))
        assert wire.reply().status == 100
        wire.send(body)
        assert area(wire.reply()) == expected


def test_a_response_without_a_body_is_not_held_back(server):
    with connect(server) as wire:
        wire.send(b"HEAD /health/live HTTP/1.1\r\nhost: test\r\n\r\n")
        assert wire.head()[0] == 200
        wire.send(b"HEAD /static-offline-docs/favicon.png HTTP/1.1\r\nhost: test\r\n\r\n")
        tag = wire.head()[1]["etag"].encode()
        wire.send(b"GET /static-offline-docs/favicon.png HTTP/1.1\r\nhost: test\r\nif-none-match: %s\r\n\r\n" % tag)
        assert wire.reply().status == 304


def test_a_length_with_leading_zeros(server):
    with connect(server) as wire:
        wire.send(head(str(len(SMALL)).zfill(5000)) + SMALL)
        assert area(wire.reply()) == SMALL_AREA


@BODIES
def test_an_offer_of_http2_keeps_the_body_and_the_connection(server, body, expected):
    offer = head(len(body), connection="Upgrade, HTTP2-Settings", upgrade="h2c", http2_settings="AAMAAABkAAQCAAAA")
    with connect(server) as wire:
        for _ in range(2):
            wire.send(offer + body)
            assert area(wire.reply()) == expected
    assert "upgrade" not in server.log()


def test_a_client_of_http_1_0_that_asks_to_keep_the_connection_is_not_left_waiting(server):
    # As `ab -k`, which reads until the connection closes unless the answer says that it stays open.
    with connect(server) as wire:
        wire.send(head(len(SMALL), connection="Keep-Alive").replace(b"HTTP/1.1", b"HTTP/1.0") + SMALL)
        reply = wire.reply()
        assert (area(reply), reply.headers["connection"]) == (SMALL_AREA, "close")
        assert wire.incoming.read() == b""


@BODIES
def test_a_client_that_leaves_halfway_is_logged_as_such(server, body, expected):
    name = f"left-{len(body)}"
    with connect(server) as wire:
        wire.send(head(len(body), x_request_id=name) + body[: len(body) // 2])
    [line] = wait_until(lambda: [line for line in server.events("request") if line["request_id"] == name])
    assert (line["status"], line["code"]) == (499, "client_left")


@pytest.mark.system("curl")
@BODIES
def test_curl_with_http2(server, body, expected):
    command = ["curl", "-sf", "--noproxy", "*", "--http2", "--json", "@-", f"{server.url}/curves/roc"]
    assert json.loads(subprocess.check_output(command, input=body))["auc"]["value"] == expected


@pytest.mark.system("Java")
def test_the_default_client_of_java(server, tmp_path):
    for name, content in {"Post.java": JAVA_CLIENT.encode(), "small": SMALL, "large": LARGE}.items():
        (tmp_path / name).write_bytes(content)
    command = ["java", "Post.java", f"{server.url}/curves/roc", "small", "large", "small"]
    replies = subprocess.check_output(command, cwd=tmp_path).splitlines()
    assert [json.loads(reply)["auc"]["value"] for reply in replies] == [SMALL_AREA, LARGE_AREA, SMALL_AREA]
