import signal
import socket

import psutil
import pytest

from tests.server import running_server, wait_until
from tests.web.wire import SMALL, SMALL_AREA, area, assert_problem, connect, get, head, metric, post


def refuses_connections(server):
    with socket.socket() as probe:
        return probe.connect_ex(server.address) != 0


def begin_upload(wire):
    wire.send(head(len(SMALL), expect="100-continue"))
    assert wire.reply().status == 100


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.system("time"))])
def test_on_sigterm_readiness_fails_then_requests_finish_and_the_process_exits(workers):
    with running_server("--workers", workers, env={"ROCSERVE_DRAIN_SECONDS": 2}) as server, connect(server) as wire:
        assert get(server, "/health/ready").json() == {"status": "ok"}
        begin_upload(wire)
        server.process.terminate()
        wait_until(lambda: server.log().count("Lame duck") == workers)

        unready = get(server, "/health/ready")
        assert_problem(unready, 503, "shutting_down")
        assert "retry-after" in unready.headers
        assert get(server, "/health/live").status_code == 200
        assert area(post(server)) == SMALL_AREA

        wait_until(lambda: refuses_connections(server), 10)
        wire.send(SMALL)
        assert area(wire.reply()) == SMALL_AREA
        assert server.process.wait(30) == 0


def test_a_request_that_outlasts_the_shutdown_is_told_to_retry():
    with running_server(env={"ROCSERVE_SHUTDOWN_SECONDS": 0}) as server, connect(server) as wire:
        begin_upload(wire)
        server.process.send_signal(signal.SIGINT)
        assert_problem(wire.reply(), 503, "shutting_down")
        assert server.process.wait(10) == 0


@pytest.mark.system("time")
def test_counts_add_up_over_workers_and_outlive_a_killed_one_which_is_replaced():
    def answered():
        return metric(server, "requests_total", route="/curves/roc", status="200")

    with running_server("--workers", 2, env={"ROCSERVE_MEMORY_BUDGET_BYTES": 10**9}) as server:
        first, second = server.workers()
        # While one worker is stopped, the other must be the one that answers.
        for stopped in (first, second):
            stopped.suspend()
            wait_until(lambda stopped=stopped: stopped.status() == psutil.STATUS_STOPPED)
            assert [area(post(server)) for _ in range(3)] == [SMALL_AREA] * 3
            stopped.resume()
        wait_until(lambda: answered() == 6)
        assert metric(server, "rows_total") == 24
        assert metric(server, "request_duration_seconds_count", route="/curves/roc") == 6
        assert metric(server, "memory_budget_bytes") == 10**9

        with connect(server) as wire:
            begin_upload(wire)
            wire.send(SMALL[:10])
            wait_until(lambda: metric(server, "bytes_in_flight") == 10)
            port = wire.socket.getsockname()[1]
            [victim] = [each for each in (first, second) if any(port in c.raddr for c in each.net_connections())]
            victim.kill()
        wait_until(lambda: server.log().count("Application startup complete") == 3)

        assert len(server.workers()) == 2
        assert victim not in server.workers()
        assert area(post(server)) == SMALL_AREA
        wait_until(lambda: answered() == 7)
        assert metric(server, "bytes_in_flight") == 0
        assert metric(server, "memory_budget_bytes") == 10**9
