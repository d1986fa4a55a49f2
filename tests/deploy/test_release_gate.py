import ast
import gzip
import json
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import polars as pl
import pytest

from tests.challengers import lost_class, wrong_odds
from tests.deploy.calls import ROOT, free_port
from tests.deploy.gateway import KEY

RANDOM = np.random.default_rng(0)
LABELS = np.arange(2000) % 2
NOISE = RANDOM.normal(size=2000)
# The classes are 1 standard deviation apart under `old` and `same`, 2 under `good` and 0 under `bad`.
TABLE = pl.DataFrame(
    {"y": LABELS, "old": LABELS + NOISE, "same": LABELS + NOISE, "good": 2 * LABELS + NOISE, "bad": NOISE}
)
GOOD_COLUMNS = ["labels=y", "models=old", "models=good"]
WRITERS = {
    "rows.csv": TABLE.write_csv,
    "ROWS.CSV.GZ": lambda path: path.write_bytes(gzip.compress(TABLE.write_csv().encode())),
    "rows.tsv": lambda path: TABLE.write_csv(path, separator="\t"),
    "rows.jsonl": TABLE.write_ndjson,
    "rows.parquet": TABLE.write_parquet,
    "rows.arrow": TABLE.write_ipc,
    "rows.arrows": TABLE.write_ipc_stream,
}


def gate(*arguments, key=""):
    # -I -S: nothing but the standard library can be imported.
    command = [sys.executable, "-I", "-S", ROOT / "deploy/release_gate.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, env={"RELEASE_GATE_API_KEY": key}, timeout=120)


def request_file(folder, model="good", **fields):
    models = [{"name": name, "scores": TABLE[name].to_list()} for name in (model, "old")]
    file = folder / "request.json"
    file.write_text(json.dumps({"labels": LABELS.tolist(), "models": models, **fields}))
    return file


def assert_no_verdict(ended, cause):
    assert (ended.returncode, ended.stdout) == (2, "")
    assert cause in ended.stderr
    assert "Traceback" not in ended.stderr


@pytest.mark.parametrize(
    ("model", "flags", "verdict", "status"),
    [
        ("good", [], "better", 0),
        ("good", ["--require", "better"], "better", 0),
        ("bad", [], "worse", 3),
        ("same", [], "inconclusive", 4),
        ("same", ["--margin", "0.01"], "non_inferior", 0),
        ("same", ["--margin", "0.01", "--require", "better"], "non_inferior", 5),
    ],
)
def test_the_exit_status_follows_the_verdict(server, tmp_path, model, flags, verdict, status):
    ended = gate(server.url, request_file(tmp_path, model), "--baseline", "old", *flags)
    assert (ended.returncode, ended.stderr) == (status, "")
    assert ended.stdout.startswith(f"'{model}' minus 'old'\n  auc ")
    assert ended.stdout.endswith(f"\nverdict: {verdict}\n")


@pytest.mark.parametrize("name", WRITERS)
def test_a_table_gets_the_same_report_as_json(server, tmp_path, name):
    WRITERS[name](tmp_path / name)
    ended = gate(server.url + "/", tmp_path / name, "--baseline", "old", *GOOD_COLUMNS)
    assert (ended.returncode, ended.stdout) == (0, gate(server.url, request_file(tmp_path), "--baseline=old").stdout)


def blocking(ended):
    return [line.removeprefix("blocking: ") for line in ended.stdout.splitlines() if line.startswith("blocking: ")]


def test_a_segment_that_blocks_is_named(server, tmp_path):
    shop = np.where(np.arange(2000) < 200, "north/east", "south")
    table = TABLE.with_columns(shop=shop, good=np.where(shop == "south", 3 * LABELS + NOISE, 1.5 + NOISE - LABELS))
    table.write_csv(tmp_path / "rows.csv")
    ended = gate(server.url, tmp_path / "rows.csv", "--baseline", "old", *GOOD_COLUMNS, "segments=shop")
    assert ended.returncode == 3
    assert ended.stdout.splitlines()[1].endswith("better")
    assert blocking(ended)[0].startswith("where 'shop' is 'north/east', 'good' minus 'old', auc -0.")
    assert all("north/east" in line and line.endswith("worse") for line in blocking(ended))


def test_a_model_that_cannot_meet_a_constraint_is_named(server, tmp_path):
    never = pl.Series("bad", NOISE.clip(-1, 1))
    TABLE.with_columns(never).write_csv(tmp_path / "rows.csv")
    options = ["labels=y", "models=good", "models=bad", "min_precision=0.9"]
    ended = gate(server.url, tmp_path / "rows.csv", "--baseline", "good", *options)
    assert "'bad', metrics cannot be had: see the warnings" in blocking(ended)


@pytest.mark.parametrize(
    ("rows", "start"),
    [
        (lost_class(), "class '0', 'new' minus 'old', f1 -0.7"),
        (wrong_odds(4), "'new' minus 'old', calibration is worse: calibration_error 0.1"),
    ],
)
def test_a_lost_class_and_wrong_odds_are_named(server, tmp_path, rows, start):
    (tmp_path / "request.json").write_text(json.dumps(rows, default=np.ndarray.tolist))
    ended = gate(server.url, tmp_path / "request.json", "--baseline", "old")
    assert ended.returncode == 3
    assert blocking(ended)[0].startswith(start)


def test_nothing_blocks_a_model_that_passes(server, tmp_path):
    assert blocking(gate(server.url, request_file(tmp_path), "--baseline", "old")) == []


def test_one_class_does_not_pass(server, tmp_path):
    ended = gate(server.url, request_file(tmp_path, labels=[1] * len(LABELS)), "--baseline", "old")
    assert ended.returncode == 4
    assert "null [null, null]" in ended.stdout
    assert "\nwarning: " in ended.stdout


@pytest.mark.parametrize(
    ("fields", "arguments", "cause"),
    [
        ({}, [], "required: --baseline"),
        ({"baseline": "old"}, [], "required: --baseline"),
        ({"baseline": "good"}, ["--baseline", "old"], "the file says 'good'"),
        ({}, ["--baseline", "olde"], "422"),
        ({}, ["--baseline", "old", "margin=0.1"], "for tables"),
        ({"margn": 0.1}, ["--baseline", "old"], "margin"),
    ],
)
def test_a_wrong_request_is_no_verdict(server, tmp_path, fields, arguments, cause):
    assert_no_verdict(gate(server.url, request_file(tmp_path, **fields), *arguments), cause)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", None, "No such file"),
        ("a.json", b"{", "line 1 column 2"),
        ("a.json", b"[]", "an object"),
        ("a.docx", b"", ".parquet"),
        ("a.csv.gz", gzip.compress(b"y\n1\n")[:-9], "ended before"),
        ("a.csv.gz", gzip.compress(b"")[:10] + b"\xff" * 9, "decompressing"),
    ],
    ids=["missing", "cut", "array", "unknown", "cut gzip", "damaged gzip"],
)
def test_an_unusable_file_is_no_verdict(server, tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    assert_no_verdict(gate(server.url, tmp_path / name, "--baseline", "old"), cause)


def test_no_server_is_no_verdict(tmp_path):
    assert_no_verdict(gate(f"http://127.0.0.1:{free_port()}", request_file(tmp_path), "--baseline=old"), "refused")


@contextmanager
def stranger(*responses):
    """The URL of a server that gives each of `responses` once: a status, headers and a body."""
    waiting = list(responses)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            status, headers, body = waiting.pop(0)
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as listening:
        threading.Thread(target=listening.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{listening.server_port}"
        listening.shutdown()
    assert waiting == []


@pytest.mark.parametrize(
    ("statuses", "cause"), [([200], "has no verdict"), ([429, 502, 503, 200], "has no verdict"), ([503] * 4, "503")]
)
def test_a_busy_server_is_asked_again_and_a_200_without_a_verdict_does_not_pass(tmp_path, statuses, cause):
    with stranger(*[(status, {"Retry-After": "0"}, b"{}") for status in statuses]) as url:
        assert_no_verdict(gate(url, request_file(tmp_path), "--baseline=old"), cause)


def test_a_dated_retry_after_is_waited_for(tmp_path):
    date = int(time.time()) + 3
    with stranger((503, {"Retry-After": formatdate(date, usegmt=True)}, b""), (200, {}, b"{}")) as url:
        assert_no_verdict(gate(url, request_file(tmp_path), "--baseline=old"), "has no verdict")
        assert time.time() >= date


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (403, b'{"detail": "No such plan."}', "No such plan."),
        (403, b'{"errors": {"key": "expired"}}', "403"),
        (403, b"[]", "403"),
        (403, b"<html>", "403"),
        (200, b'{"verdict": "better"}', "comparisons"),
    ],
)
def test_an_answer_in_another_shape_is_no_verdict(tmp_path, status, body, cause):
    with stranger((status, {"Content-Type": "application/problem+json"}, body)) as url:
        assert_no_verdict(gate(url, request_file(tmp_path), "--baseline=old"), cause)


def test_it_is_written_for_python_3_9():
    module = ast.parse((ROOT / "deploy/release_gate.py").read_text(), feature_version=(3, 9))
    # Or `float | None` would be evaluated.
    assert ast.unparse(module.body[1]) == "from __future__ import annotations"


def test_a_key_that_cannot_be_a_header_is_not_printed(server, tmp_path):
    ended = gate(server.url, request_file(tmp_path), "--baseline=old", key="secret\nsecret")
    assert_no_verdict(ended, "RELEASE_GATE_API_KEY")
    assert "secret" not in ended.stderr


@pytest.mark.system("nginx")
def test_the_key_takes_it_through_the_gateway(gateway, tmp_path):
    arguments = [gateway.url, request_file(tmp_path), "--baseline", "old"]
    assert gate(*arguments, key=KEY).returncode == 0
    assert_no_verdict(gate(*arguments), "X-API-Key")
