"""Children are watched, stopped, run again and ended."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import psutil
import pytest

from tests.server import wait_until
from tests.web.faults import faulty_server
from tests.web.wire import SMALL, SMALL_AREA, area, assert_problem, connect, head, metric, post

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="looks for the children under a fork server")

MIB = 2**20
# With the allowance for libraries, the children may take 164 MiB.
BUDGET = 100 * MIB
# Too long for the event loop, and for the children that are kept for small bodies.
MEDIUM, LARGE = SMALL.ljust(100_000), SMALL.ljust(600_000)


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    settings = {"memory_budget_bytes": BUDGET, "max_seconds": 1, "threads": 3, "queue_seconds": 30}
    with faulty_server(tmp_path_factory.mktemp("faulty"), **settings, max_body_bytes=MIB) as server:
        yield server
        wait_until(lambda: metric(server, "bytes_in_flight") == metric(server, "busy_threads") == 0)


def order(server, misbehaviour, body=LARGE):
    return post(server, body, x_request_id=misbehaviour)


def limit_named(reply):
    return assert_problem(reply, 413, "limit_exceeded")["detail"]


def begin(server, wire, misbehaviour, body=LARGE):
    busy = metric(server, "busy_threads")
    wire.send(head(len(body), x_request_id=misbehaviour) + body)
    wait_until(lambda: metric(server, "busy_threads") > busy)


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize(
    ("misbehaviour", "variable"),
    [
        ("spin", "ROCSERVE_MAX_SECONDS"),
        ("hold:400:60", "ROCSERVE_MEMORY_BUDGET_BYTES"),
        ("raise:MemoryError", "ROCSERVE_MEMORY_BUDGET_BYTES"),
        ("early-hold:150:60", "ROCSERVE_MAX_BODY_BYTES"),
    ],
)
def test_a_request_past_a_limit_is_stopped_and_told_which(faulty, misbehaviour, variable):
    assert variable in limit_named(order(faulty, misbehaviour))
    assert area(post(faulty, LARGE)) == SMALL_AREA


def test_waiting_is_not_processor_time(faulty):
    assert area(order(faulty, "hold:1:1.3")) == SMALL_AREA


def test_a_crash_is_the_bodys_fault_while_that_is_read_and_the_services_afterwards(faulty):
    assert_problem(order(faulty, "early-crash"), 400, "malformed_body")
    assert_problem(order(faulty, "crash"), 500, "internal_error")
    assert [line["reading"] for line in faulty.events("crash")] == [True, False]
    assert "scores" not in faulty.log()
    assert area(post(faulty, LARGE)) == SMALL_AREA


def test_requests_that_fit_only_one_at_a_time_are_all_answered(faulty):
    with ThreadPoolExecutor(3) as clients:
        replies = list(clients.map(lambda _: order(faulty, "hold:110:0.3"), range(3)))
    assert [area(reply) for reply in replies] == [SMALL_AREA] * 3


def test_the_oldest_request_goes_on_and_the_youngest_is_run_again(faulty):
    with connect(faulty) as oldest, connect(faulty) as youngest:
        begin(faulty, oldest, "hold:100:1.5")
        wait_until(lambda: metric(faulty, "bytes_in_flight") > 50 * MIB)
        youngest.send(head(len(LARGE), x_request_id="hold:100:0.2") + LARGE)
        assert area(youngest.reply()) == area(oldest.reply()) == SMALL_AREA

    def finished():
        return [line["request_id"] for line in faulty.events("request") if line["request_id"].startswith("hold:100")]

    wait_until(lambda: len(finished()) == 2)
    assert finished() == ["hold:100:1.5", "hold:100:0.2"]


def test_what_an_earlier_request_left_in_a_child_is_not_held_against_the_next(faulty):
    assert area(order(faulty, "leak:100")) == SMALL_AREA
    assert area(order(faulty, "hold:110:0.1")) == SMALL_AREA


@pytest.mark.parametrize("victims", ["children", "fork server"])
def test_processes_that_are_killed_at_rest_are_replaced(faulty, victims):
    assert area(post(faulty, LARGE)) == SMALL_AREA
    killed = faulty.children() if victims == "children" else faulty.family()[1:]
    for process in killed:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_until(lambda: all(map(has_ended, killed)))
    assert area(post(faulty, LARGE)) == SMALL_AREA


def test_a_request_that_is_waiting_for_the_fork_server_as_it_dies_is_served(faulty):
    _, fork_server, *children = faulty.family()
    fork_server.suspend()
    for child in children:
        child.kill()
    wait_until(lambda: all(map(has_ended, children)))
    with connect(faulty) as wire:
        begin(faulty, wire, "ordinary")
        fork_server.kill()
        assert area(wire.reply()) == SMALL_AREA


def test_the_time_that_imports_take_is_not_charged_to_a_request(faulty):
    assert area(order(faulty, "import:1.2")) == SMALL_AREA


def test_small_plots_and_reports_are_served_while_slow_requests_fill_every_slot(tmp_path):
    with faulty_server(tmp_path, threads=1, queue_seconds=0.2) as server, connect(server) as wire:
        begin(server, wire, "hold:1:600")
        assert post(server, accept="image/png").status_code == 200
        assert post(server, path="/report", accept="text/html").status_code == 200
        # Past its 0.25 s, a small request still keeps a child that no other needs.
        assert area(order(server, "spin:0.4", MEDIUM)) == SMALL_AREA


@pytest.mark.parametrize("sent_ahead", [b"", head(len(SMALL)) + SMALL], ids=["alone", "with another behind it"])
def test_work_stops_when_its_caller_leaves(faulty, sent_ahead):
    with connect(faulty) as wire:
        wire.send(head(len(MEDIUM), x_request_id="hold:100:600") + MEDIUM + sent_ahead)
        wait_until(lambda: metric(faulty, "bytes_in_flight") > 100 * MIB)
        child = max(faulty.children(), key=lambda child: child.memory_info().rss)
    wait_until(lambda: has_ended(child), 10)
    wait_until(lambda: metric(faulty, "busy_threads") == 0, 10)


def test_small_bodies_that_turn_out_to_be_long_work_do_not_shut_out_others(tmp_path):
    with faulty_server(tmp_path, threads=1, queue_seconds=30) as server, ExitStack() as callers:
        for _ in range(6):
            callers.enter_context(connect(server)).send(head(len(MEDIUM), x_request_id="spin") + MEDIUM)
        wait_until(lambda: metric(server, "busy_threads") == 3)
        assert area(post(server, MEDIUM)) == SMALL_AREA


def test_when_no_child_comes_free_the_answer_is_503_and_children_end_with_a_killed_server(tmp_path):
    with faulty_server(tmp_path, threads=1, queue_seconds=0.2) as server, connect(server) as wire:
        assert area(post(server, LARGE)) == SMALL_AREA
        begin(server, wire, "spin")
        assert_problem(post(server, LARGE), 503, "overloaded")
        assert area(post(server, MEDIUM)) == SMALL_AREA
        family = server.family()
        assert len(family) == 4
        server.process.kill()
        wait_until(lambda: all(map(has_ended, family)), 10)


def test_children_finish_their_work_when_every_process_gets_sigterm(tmp_path):
    with faulty_server(tmp_path) as server, connect(server) as wire:
        begin(server, wire, "hold:20:1")
        wait_until(lambda: metric(server, "bytes_in_flight") > 20 * MIB)
        family = server.family()
        for process in family:
            process.send_signal(signal.SIGTERM)
        assert area(wire.reply()) == SMALL_AREA
        assert server.process.wait(30) == 0
        wait_until(lambda: all(map(has_ended, family)), 10)
        assert not server.events("crash")


SORTING = """
import polars as pl, psutil
pl.select(x=pl.int_range(6_000_000)).lazy().sort(pl.col("x").hash()).group_by("x").len().collect(engine="streaming")
print(psutil.Process().io_counters().write_chars)
"""


def test_polars_in_a_child_writes_nothing_where_it_would_spill_by_default(tmp_path):
    def bytes_written(set_up):
        short_of_memory = {"POLARS_OVERRIDE_TOTAL_MEMORY_MB": "50", "POLARS_OOC_SPILL_DIR": str(tmp_path)}
        return int(subprocess.check_output([sys.executable, "-Bc", set_up + SORTING], env=os.environ | short_of_memory))

    assert bytes_written("from rocserve.web import child; child._set_up()") < 1000 < bytes_written("")


def test_a_child_can_leave_no_core_dump(faulty):
    assert area(post(faulty, LARGE)) == SMALL_AREA
    assert {child.rlimit(psutil.RLIMIT_CORE) for child in faulty.children()} == {(0, 0)}
