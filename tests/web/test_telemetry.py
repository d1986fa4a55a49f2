import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.server import running_server, wait_until
from tests.web.faults import faulty_server
from tests.web.wire import SMALL, SMALL_AREA, area, assert_problem, client, get, metric, post, samples

SECRET = "oncology-ward-7"
PRIVATE = json.dumps({"labels": [SECRET, "other"], "scores": [0.31415926, 0.2], "positive_label": SECRET}).encode()


def line_of(server, reply):
    [line] = wait_until(
        lambda: [line for line in server.events("request") if line["request_id"] == reply.headers["x-request-id"]]
    )
    return line


def test_a_request_gets_one_line_with_the_gateways_id(server):
    reply = post(server, x_request_id="gateway-42")
    line = line_of(server, reply)
    assert line.pop("duration_ms") > 0
    assert line.pop("time").endswith("Z")
    assert line == {
        "level": "info",
        "event": "request",
        "request_id": "gateway-42",
        "trace_id": None,
        "client": "127.0.0.1",
        "method": "POST",
        "route": "/curves/roc",
        "status": 200,
        "code": None,
        "rows": 4,
        "received_bytes": len(SMALL),
        "sent_bytes": len(reply.content),
    }


@pytest.mark.parametrize("given", ["", 'a", "level": "error', "x" * 129])
def test_a_missing_or_odd_id_is_replaced(server, given):
    first, second = (post(server, x_request_id=given).headers["x-request-id"] for _ in range(2))
    assert first != second
    assert len(bytes.fromhex(first)) == 16


def test_the_log_is_json_and_holds_nothing_from_a_body_a_path_or_a_query(server):
    replies = [
        post(server, PRIVATE),
        post(server, PRIVATE.replace(b"0.2", f'"{SECRET}"'.encode())),
        post(server, PRIVATE[:-5]),
        post(server, path=f"/{SECRET}"),
        post(server, b"label,score\n0,1\n", f"/curves/roc?positive_label={SECRET}", content_type="text/csv"),
    ]
    assert [line_of(server, reply)["status"] for reply in replies[:4]] == [200, 422, 400, 404]
    line_of(server, replies[-1])
    assert all("event" in json.loads(line) for line in server.log().splitlines())
    assert SECRET not in server.log()
    assert "31415926" not in server.log()


@pytest.mark.parametrize("in_child", [False, True])
def test_a_fault_is_logged_with_its_place_but_without_the_data(tmp_path, in_child):
    with faulty_server(tmp_path) as server:
        for fault in ("ValueError", "Panic"):
            reply = post(server, PRIVATE + b" " * 100_000 * in_child, x_request_id=f"raise:{fault}")
            assert_problem(reply, 500, "internal_error")
        faults = server.events("fault")
        assert [fault["exception"] for fault in faults] == ["ValueError", "Panic"]
        assert faults[0]["request_id"] == "raise:ValueError"
        assert faults[0]["stack"][-1].endswith(" misbehave")
        assert server.events("warning")
        assert server.events("library")
        assert SECRET not in server.log()
        assert metric(server, "bytes_in_flight") == 0


def test_requests_rows_and_refusals_are_counted(server):
    def counts():
        return [
            metric(server, "requests_total", route="/curves/pr", status="200"),
            metric(server, "rows_total", route="/curves/pr"),
            metric(server, "refusals_total", route="/curves/pr", code="malformed_body"),
            metric(server, "request_duration_seconds_count", route="/curves/pr"),
        ]

    before = counts()
    for body in (SMALL, SMALL, b"{"):
        post(server, body, "/curves/pr")
    assert [after - earlier for after, earlier in zip(counts(), before, strict=True)] == [2, 8, 1, 3]


def test_a_caller_cannot_add_series(server):
    def series_after(names):
        for name in names:
            client.request(name.upper(), f"{server.url}/{name}")
        samples(server)
        return len(samples(server))

    assert series_after(["a"]) == series_after(["b", "c", "d"])


def test_forwarded_headers_are_ignored_by_default(server):
    assert line_of(server, post(server, x_forwarded_for="203.0.113.9"))["client"] == "127.0.0.1"


@pytest.fixture
def collector():
    """A stand-in for an OTLP collector: its address, and the messages that it gets."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append((self.path, self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as listening:
        threading.Thread(target=listening.serve_forever, args=[0.05]).start()
        yield f"http://127.0.0.1:{listening.server_port}", received
        listening.shutdown()


def test_behind_a_gateway_with_a_collector(collector):
    address, received = collector
    trace, parent = "0123456789abcdef" * 2, "fedcba9876543210"
    env = {"OTEL_EXPORTER_OTLP_ENDPOINT": address, "no_proxy": "127.0.0.1", "ROCSERVE_TRUSTED_PROXIES": "127.0.0.0/8"}
    env["OTEL_PROPAGATORS"] = "tracecontext,baggage,b3"
    with running_server(env=env) as server:
        reply = post(
            server,
            f"label,score\n{SECRET},2\nother,1\n".encode(),
            f"/curves/roc?positive_label={SECRET}",
            content_type="text/csv",
            traceparent=f"00-{trace}-{parent}-01",
            tracestate="vendor=7",
            x_forwarded_for="198.51.100.1, 203.0.113.9",
        )
        line = line_of(server, reply)
    # Only the hop that the trusted proxy saw is believed.
    assert (line["client"], line["trace_id"]) == ("203.0.113.9", trace)
    [(path, message)] = received
    assert path == "/v1/traces"
    assert SECRET.encode() not in message
    [sent] = ExportTraceServiceRequest.FromString(message).resource_spans
    [span] = sent.scope_spans[0].spans
    attributes = {each.key: each.value for each in [*sent.resource.attributes, *span.attributes]}
    assert (span.name, span.trace_id.hex(), span.parent_span_id.hex()) == ("POST /curves/roc", trace, parent)
    assert span.trace_state == "vendor=7"
    assert attributes["service.name"].string_value == "rocserve"
    assert attributes["http.response.status_code"].int_value == 200
    assert attributes["rocserve.rows"].int_value == 2


def test_a_protocol_that_is_not_spoken_is_logged_and_nothing_is_sent(collector):
    address, received = collector
    with running_server(env={"OTEL_EXPORTER_OTLP_ENDPOINT": address, "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}) as server:
        assert line_of(server, post(server))["trace_id"] is None
        [line] = server.events("tracing")
    assert "http/protobuf" in line["message"]
    assert received == []


def test_a_collector_that_hangs_does_not_hold_up_the_shutdown():
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        env = {"OTEL_EXPORTER_OTLP_ENDPOINT": address, "OTEL_EXPORTER_OTLP_TIMEOUT": 600, "no_proxy": "127.0.0.1"}
        with running_server(env=env) as server:
            assert line_of(server, post(server))["trace_id"]
            server.process.terminate()
            assert server.process.wait(15) == 0


def test_tracing_and_pictures_are_not_loaded_until_needed():
    with running_server(env={"PYTHONPROFILEIMPORTTIME": 1}) as server:
        assert area(post(server)) == SMALL_AREA
        assert get(server, "/health/live").status_code == 200
        imported = {line.rpartition("|")[2].strip() for line in server.log().splitlines()}
    assert "numpy" in imported
    assert not imported & {"opentelemetry.sdk", "matplotlib"}
