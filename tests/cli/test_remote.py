import json
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tests.cli.running import run

GATE = ["compare", "rows.csv", "models=old", "models=new"]


@pytest.mark.parametrize(
    "words",
    [
        "roc rows.csv scores=new confidence=0.8 segments=region",
        "roc rows.csv scores=new --json",
        "roc scores=new",
        "roc request.json",
        "roc folder scores=new segments=day",
        "threshold scores.parquet --truth truth.csv join=id scores=new optimize=cost cost_fn=5",
        "calibration rows.csv scores=new",
        "gain rows.csv scores=new",
        "compare rows.csv models=old models=new baseline=new margin=0.01",
    ],
)
def test_a_server_gives_what_the_command_gives_by_itself(frame, server, words):
    frame.with_row_index("id").select("id", "new").write_parquet("scores.parquet")
    frame.with_row_index("id").select("id", "label").write_csv("truth.csv")
    frame.rename({"region": "day"}).write_parquet("folder", partition_by="day")
    Path("request.json").write_text('{"labels": [0, 1, 0, 1], "scores": [1, 2, 3, 4], "confidence": 0.5}')
    table = Path("rows.csv").read_bytes()
    local = run(*words.split(), stdin=table)
    assert local.err == ""
    assert run(*words.split(), "--url", server.url, stdin=table) == local


def test_a_server_draws_the_picture(frame, server):
    run(*GATE, "--output", "local.svg")
    run(*GATE, "--output", "remote.svg", "--url", server.url)
    assert Path("local.svg").read_bytes() == Path("remote.svg").read_bytes()


def test_a_servers_refusal_is_passed_on(frame, server):
    done = run("roc", "rows.csv", "scores=absent", "--url", server.url)
    assert (done.status, "no column 'absent'" in done.err) == (2, True)


def test_no_server_is_no_verdict(frame):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        done = run(*GATE, "--url", f"http://127.0.0.1:{closed.getsockname()[1]}")
    assert (done.status, "No response" in done.err) == (2, True)


@contextmanager
def replying(*replies):
    """A server that gives these statuses and bodies in turn. Yields its address, and the keys that it was sent."""
    keys = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            status, body = replies[len(keys)]
            keys.append(self.headers["X-API-Key"])
            self.send_response_only(status)
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(body.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", keys
        finally:
            server.shutdown()


def test_a_busy_server_is_asked_again_with_the_key(frame, monkeypatch):
    monkeypatch.setenv("ROCSERVE_API_KEY", "sesame")
    with replying((503, ""), (429, ""), (200, run(*GATE, "--json").out)) as (url, keys):
        assert run(*GATE, "--url", url) == run(*GATE)
    assert keys == ["sesame"] * 3


@pytest.mark.parametrize("reply", [(200, "<html>"), (200, json.dumps({"ok": True})), (401, "no"), (502, "[]")])
def test_a_strangers_reply_passes_no_gate(frame, reply):
    with replying(reply) as (url, _):
        done = run(*GATE, "--url", url)
    assert (done.status, done.out, "--url" in done.err) == (2, "", True)
