"""Contestants over HTTP: the servers, and a client that is little more than a socket."""

import re
import socket
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import orjson

from tests.benchmarks.checks import agree, check_answer, expected_area
from tests.benchmarks.formats import upload_of
from tests.benchmarks.peers import MOST_POINTS
from tests.benchmarks.timing import Contestant
from tests.server import running_server

ROOT = Path(__file__).parents[2]
UVICORN = (sys.executable, "-m", "uvicorn", "--port", "0", "--loop", "uvloop", "--http", "httptools", "--no-access-log")


class Services(ExitStack):
    """Starts each server when it is first wanted, and stops them all at the end."""

    def __init__(self):
        super().__init__()
        self._servers = {}

    def server(self, name):
        if name not in self._servers:
            peer = partial(running_server, "--app-dir", ROOT, "--factory", command=UVICORN)
            starting = running_server() if name.startswith("rocserve") else peer(f"tests.benchmarks.peers:{name}")
            self._servers[name] = self.enter_context(starting)
        return self._servers[name]

    def rocserve(self, cell, name="rocserve"):
        return over_http(self.server(name), upload_of(cell), partial(check_answer, cell))

    def peer(self, name, cell):
        """`usual` or `fastest`, on the cell's rows as JSON."""

        def check(status, answer):
            assert status == 200, answer
            assert len(answer.get("fpr", ())) <= MOST_POINTS
            agree(answer["auc"], expected_area(cell.shape))

        return over_http(self.server(name), upload_of(replace(cell, format="json")), check)

    def floor(self, cell):
        upload = replace(upload_of(cell), path=f"/{cell.shape.columns_of_scores}/{cell.shape.rows}", query=[])

        def check(status, received):
            assert (status, received) == (200, len(upload.body))

        return over_http(self.server("floor"), upload, check)


def over_http(server, upload, check, accept="application/json"):
    request = (
        f"POST {upload.target} HTTP/1.1\r\nHost: localhost\r\nAccept: {accept}\r\n"
        f"Content-Type: {upload.content_type}\r\nContent-Length: {len(upload.body)}\r\n\r\n"
    ).encode() + upload.body

    @contextmanager
    def connected():
        with socket.create_connection(server.address) as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            yield partial(exchange, connection, request)

    read = orjson.loads if accept == "application/json" else bytes
    return Contestant(connected, lambda reply: check(reply[0], read(reply[1])))


def exchange(connection, request):
    """The reply's status and body."""
    connection.sendall(request)
    received = b""
    while b"\r\n\r\n" not in received:
        received += (part := connection.recv(65_536))
        assert part, "the server closed the connection"
    head, _, body = received.partition(b"\r\n\r\n")
    if missing := int(re.search(rb"content-length: (\d+)", head)[1]) - len(body):
        body += connection.recv(missing, socket.MSG_WAITALL)
    return int(head[9:12]), body
