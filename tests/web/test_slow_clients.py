import select
from contextlib import suppress
from time import sleep

import pytest

from tests.server import running_server, wait_until
from tests.web.wire import SMALL, SMALL_AREA, area, assert_problem, chunk, connect, head, json_rows, metric, scored_rows

TIMEOUT = 0.8


@pytest.fixture(scope="module")
def impatient():
    with running_server(env={"ROCSERVE_CLIENT_TIMEOUT_SECONDS": TIMEOUT, "ROCSERVE_KEEP_ALIVE_SECONDS": 1}) as server:
        yield server


def trickle(wire, piece):
    """Keep sending, slowly, until there is an answer."""
    for _ in range(600):
        if select.select([wire.socket], [], [], TIMEOUT / 3.5)[0]:
            return
        wire.send(piece)
    pytest.fail("the server put up with it")


@pytest.mark.parametrize(
    ("start", "piece"),
    [
        (b"", b""),
        (b"POST /curves/roc HTTP/1.1\r\n", b"x-more: 1\r\n"),
        (head(1000), b" "),
        (head(None), chunk(b" ")),
        (head(5_000_000) + b" " * 1_000_000, b""),
        (head(5_000_000) + b" " * 1_000_000, b" "),
    ],
    ids=["silent", "head", "body", "chunked body", "large body stops", "large body trickles"],
)
def test_a_slow_sender_gets_408_and_frees_its_share(impatient, start, piece):
    with connect(impatient) as wire:
        wire.send(start)
        trickle(wire, piece)
        reply = wire.reply()
        assert_problem(reply, 408, "too_slow")
        assert reply.headers["connection"] == "close"
        assert metric(impatient, "bytes_in_flight") == 0


def test_a_later_request_on_a_connection_is_timed_too(impatient):
    with connect(impatient) as wire:
        wire.send(head(len(SMALL)) + SMALL)
        assert area(wire.reply()) == SMALL_AREA
        wire.send(b"POST /cur")
        assert_problem(wire.reply(), 408, "too_slow")


def test_an_idle_connection_is_closed_without_a_word(impatient):
    with connect(impatient) as wire:
        wire.send(head(len(SMALL)) + SMALL)
        assert area(wire.reply()) == SMALL_AREA
        assert wire.incoming.read() == b""


def test_a_steady_sender_may_take_longer_than_the_timeout(impatient):
    padding = b" " * 50_000
    with connect(impatient) as wire:
        wire.send(head(15 * len(padding) + len(SMALL)))
        for _ in range(15):
            wire.send(padding)
            sleep(TIMEOUT / 10)
        wire.send(SMALL)
        assert area(wire.reply()) == SMALL_AREA


def test_a_client_that_never_reads_is_cut_off_and_frees_its_share(impatient):
    body = json_rows(*scored_rows(300_000), max_points=1_000_000)
    with connect(impatient, receive_buffer=4096) as wire:
        wire.send(head(len(body), x_request_id="deaf") + body)
        status, headers = wire.head()
        assert status == 200
        [line] = wait_until(lambda: [line for line in impatient.events("request") if line["request_id"] == "deaf"])
        assert line["code"] == "client_left"
        assert line["sent_bytes"] < int(headers["content-length"])
        assert metric(impatient, "bytes_in_flight") == 0


def test_a_refused_client_cannot_go_on_sending_for_ever(impatient):
    with connect(impatient) as wire:
        wire.send(head(10**12))
        assert_problem(wire.reply(), 413, "limit_exceeded")
        with suppress(ConnectionError):
            for _ in range(600):
                wire.send(b" " * 100_000)
                sleep(0.05)
            pytest.fail("the server went on reading")
