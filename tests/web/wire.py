"""HTTP by hand, for the tests that must control what is sent and when."""

import io
import json
import socket
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
import numpy as np
import orjson
import pyarrow as pa
import pyarrow.parquet as pq
from prometheus_client.parser import text_string_to_metric_families

JSON = {"content-type": "application/json"}
PARQUET = "application/vnd.apache.parquet"
# Three of the four positive-negative pairs are in order.
SMALL = b'{"labels": [1, 0, 1, 0], "scores": [0.9, 0.6, 0.4, 0.1]}'
SMALL_AREA = 0.75

client = httpx.Client(timeout=120, trust_env=False, limits=httpx.Limits(max_keepalive_connections=0))


@dataclass(frozen=True)
class Reply:
    status: int
    headers: dict
    body: bytes

    def json(self):
        return json.loads(self.body)


class Wire:
    def __init__(self, connection):
        self.socket = connection
        self.send = connection.sendall
        self.incoming = connection.makefile("rb")

    def head(self):
        status = int(self.incoming.readline().split()[1])
        lines = iter(lambda: self.incoming.readline().decode().strip(), "")
        return status, dict(line.split(": ", 1) for line in lines)

    def reply(self):
        status, headers = self.head()
        return Reply(status, headers, self.incoming.read(int(headers.get("content-length", 0))))


@contextmanager
def connect(server, receive_buffer=None):
    with socket.socket() as connection:
        connection.settimeout(120)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if receive_buffer:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
        connection.connect(server.address)
        wire = Wire(connection)
        with wire.incoming:
            yield wire


def head(length, path="/curves/roc", **headers):
    """The head of a POST of JSON; chunked if `length` is None."""
    framing = {"transfer-encoding": "chunked"} if length is None else {"content-length": length}
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    lines = [f"{name}: {value}" for name, value in {"host": "test", **JSON, **framing, **named}.items()]
    return "\r\n".join([f"POST {path} HTTP/1.1", *lines, "", ""]).encode()


def exchange(server, *pieces):
    with connect(server) as wire:
        for piece in pieces:
            wire.send(piece)
        return wire.reply()


def parquet(row_group_size=None, **columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, row_group_size, compression="zstd")
    return file.getvalue()


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


def post(server, body=SMALL, path="/curves/roc", **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return client.post(server.url + path, content=body, headers=JSON | named)


def get(server, path, **options):
    return client.get(server.url + path, **options)


def area(reply):
    return reply.json()["auc"]["value"]


def scored_rows(count, seed=0):
    random = np.random.default_rng(seed)
    labels = (random.random(count) < 0.05).astype(np.int8)
    return labels, 1 / (1 + np.exp(-random.normal(size=count) - labels))


def json_rows(labels, scores, **options):
    return orjson.dumps({"labels": labels, "scores": scores, **options}, option=orjson.OPT_SERIALIZE_NUMPY)


def samples(server):
    return [
        sample for family in text_string_to_metric_families(get(server, "/metrics").text) for sample in family.samples
    ]


def metric(server, name, **labels):
    """The sum of the series that have these labels."""
    matching = (each for each in samples(server) if each.name == f"rocserve_{name}")
    return sum(each.value for each in matching if labels.items() <= each.labels.items())


def assert_problem(reply, status, code):
    """The problem document, once it is seen to be well formed."""
    problem = reply.json()
    assert (reply.status if isinstance(reply, Reply) else reply.status_code, problem.get("code")) == (status, code)
    assert reply.headers["content-type"] == "application/problem+json"
    assert problem["status"] == status
    assert {"type", "title", "detail"} <= problem.keys()
    assert 1 <= len(problem["errors"]) <= 20
    return problem
