import gzip
import urllib.error
import urllib.request
from contextlib import ExitStack, contextmanager

import pytest

from tests.server import running_server, wait_until
from tests.web.wire import (
    JSON,
    SMALL,
    SMALL_AREA,
    area,
    assert_problem,
    chunk,
    connect,
    get,
    head,
    json_rows,
    metric,
    post,
    scored_rows,
)

# A quarter of the budget is for large bodies: room for two of these, and not for three.
BUDGET = 40_000_000
LENGTH = 4_000_000
PADDED = SMALL.ljust(LENGTH)
MAX_BODY = 200_000_000


@pytest.fixture(scope="module")
def tight():
    settings = {"MEMORY_BUDGET_BYTES": BUDGET, "QUEUE_SECONDS": 1, "MAX_BODY_BYTES": MAX_BODY, "THREADS": 1}
    with running_server(env={f"ROCSERVE_{name}": value for name, value in settings.items()}) as server:
        yield server


@pytest.fixture(scope="module")
def limited():
    with running_server(env={"ROCSERVE_MAX_BODY_BYTES": 1000}) as server:
        yield server


@contextmanager
def filled(server):
    """Two uploads that lack only their last byte."""
    with connect(server) as first, connect(server) as second:
        for wire in (first, second):
            wire.send(head(LENGTH) + PADDED[:-1])
        wait_until(lambda: metric(server, "bytes_in_flight") == 2 * (LENGTH - 1))
        yield first, second
    wait_until(lambda: metric(server, "bytes_in_flight") == 0)


def test_past_the_budget_a_request_gets_503_while_small_ones_get_through(tight):
    with filled(tight):
        refused = post(tight, PADDED)
        assert_problem(refused, 503, "overloaded")
        assert refused.headers["retry-after"] == "1"
        assert area(post(tight)) == SMALL_AREA
        assert area(post(tight, gzip.compress(SMALL), content_encoding="gzip")) == SMALL_AREA
        assert get(tight, "/health/ready").status_code == 200
    assert area(post(tight, PADDED)) == SMALL_AREA


def test_only_one_chunked_upload_at_a_time_may_pass_the_room_for_bodies(tight):
    with filled(tight), connect(tight) as third:
        third.send(head(None) + chunk(PADDED))
        wait_until(lambda: metric(tight, "bytes_in_flight") == 3 * LENGTH - 2)
        assert_problem(post(tight, [PADDED]), 503, "overloaded")
        third.send(chunk(b""))
        assert area(third.reply()) == SMALL_AREA


def test_a_length_that_is_only_declared_keeps_nobody_out(tight):
    with connect(tight) as first, connect(tight) as second:
        for wire in (first, second):
            wire.send(head(BUDGET // 4, expect="100-continue"))
            assert wire.reply().status == 100
        assert area(post(tight, SMALL.ljust(BUDGET // 4))) == SMALL_AREA


def test_stalled_small_uploads_do_not_shut_out_a_tiny_request(tight):
    with ExitStack() as stalled:
        # A sixteenth of the budget is for small bodies, and these take all of it.
        for _ in range(5):
            wire = stalled.enter_context(connect(tight))
            wire.send(head(BUDGET // 16 // 5) + b" " * (BUDGET // 16 // 5 - 1))
        wait_until(lambda: metric(tight, "bytes_in_flight") == BUDGET // 16 - 5)
        assert area(post(tight)) == SMALL_AREA
    wait_until(lambda: metric(tight, "bytes_in_flight") == 0)


def test_a_waiting_request_takes_the_room_of_a_client_that_vanishes(tight):
    with filled(tight) as (first, _), connect(tight) as third:
        third.send(head(LENGTH, expect="100-continue"))
        get(tight, "/health/live")
        first.socket.shutdown(2)
        assert third.reply().status == 100
        third.send(PADDED)
        assert area(third.reply()) == SMALL_AREA


def test_a_body_that_can_never_fit_is_not_told_to_retry(tight):
    with connect(tight) as wire:
        wire.send(head(BUDGET // 2))
        assert "ROCSERVE_MEMORY_BUDGET_BYTES" in assert_problem(wire.reply(), 413, "limit_exceeded")["detail"]


def test_what_a_body_decompresses_to_counts_against_the_budget(tight):
    reply = post(tight, gzip.compress(SMALL.ljust(MAX_BODY - 1), 1), content_encoding="gzip")
    assert "ROCSERVE_MEMORY_BUDGET_BYTES" in assert_problem(reply, 413, "limit_exceeded")["detail"]
    assert metric(tight, "bytes_in_flight") == 0


def test_what_the_answer_will_take_counts_against_the_budget(tight):
    labels, scores = scored_rows(2000)
    segments = {str(column): list(range(2000)) for column in range(20)}
    reply = post(tight, json_rows(labels, scores, segments=segments, threshold=0.5), "/metrics/threshold")
    assert "ROCSERVE_MEMORY_BUDGET_BYTES" in assert_problem(reply, 413, "limit_exceeded")["detail"]


@pytest.mark.parametrize("framing", [bytes, lambda body: [body]], ids=["sized", "chunked"])
def test_the_body_limit_is_exact(limited, framing):
    assert area(post(limited, framing(SMALL.ljust(1000)))) == SMALL_AREA
    problem = assert_problem(post(limited, framing(SMALL.ljust(1001))), 413, "limit_exceeded")
    assert "ROCSERVE_MAX_BODY_BYTES" in problem["detail"]


@pytest.mark.parametrize(
    "start",
    [head(1001), head(1001, expect="100-continue"), head(None) + chunk(b" " * 1001)],
    ids=["sized", "waiting to be asked", "chunked"],
)
def test_the_body_limit_does_not_wait_for_the_end_of_the_body(limited, start):
    with connect(limited) as wire:
        wire.send(start)
        assert_problem(wire.reply(), 413, "limit_exceeded")


def test_a_client_that_sends_everything_before_it_reads_still_sees_its_refusal(limited):
    request = urllib.request.Request(f"{limited.url}/curves/roc", b" " * 50_000_000, JSON)
    with pytest.raises(urllib.error.HTTPError) as refused:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    with refused.value as reply:
        assert reply.status == 413
