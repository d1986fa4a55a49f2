"""Overload, endurance and memory, at full size. They read /proc, so they need Linux."""

import gzip
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

from tests.server import running_server, wait_until
from tests.web.wire import (
    PARQUET,
    SMALL,
    SMALL_AREA,
    area,
    assert_problem,
    connect,
    exchange,
    head,
    json_rows,
    metric,
    parquet,
    post,
    scored_rows,
)

pytestmark = pytest.mark.system("Linux and time")

MIB = 2**20


# The budget that a container of 1 GiB gets, and a queue too short for all.
CRAMPED = {"ROCSERVE_MEMORY_BUDGET_BYTES": 537 * MIB, "ROCSERVE_QUEUE_SECONDS": 0.5}


@pytest.mark.parametrize(("workers", "env", "most"), [(1, {}, 2048), (2, {}, 2048), (1, CRAMPED, 1024)])
def test_64_clients_with_a_million_rows_each(workers, env, most):
    rows = scored_rows(1_000_000)
    body, expected = json_rows(*rows), roc_auc_score(*rows)
    medium = json_rows(*scored_rows(20_000))
    start = threading.Barrier(64)

    def upload():
        start.wait()
        return exchange(server, head(len(body)), body)

    with (
        running_server("--workers", workers, env=env) as server,
        server.sampling_memory() as memory,
        ThreadPoolExecutor(64) as clients,
    ):
        assert exchange(server, head(len(medium)) + medium).status == 200
        uploads = [clients.submit(upload) for _ in range(64)]
        probes = []
        while not all(each.done() for each in uploads):
            began = time.monotonic()
            assert exchange(server, b"GET /health/live HTTP/1.1\r\nhost: test\r\n\r\n").status == 200
            probes.append(time.monotonic() - began)
            assert area(exchange(server, head(len(SMALL)) + SMALL)) == SMALL_AREA
            assert exchange(server, head(len(medium)) + medium).status == 200
            time.sleep(0.05)
        replies, peak = [each.result() for each in uploads], max(memory)

    statuses = Counter(reply.status for reply in replies)
    print(f"{dict(statuses)}, peak {peak / MIB:.0f} MiB, slowest of {len(probes)} probes {max(probes):.3f} s")
    for reply in replies:
        if reply.status == 200:
            assert area(reply) == pytest.approx(expected, abs=1e-12)
        else:
            assert_problem(reply, 503, "overloaded")
            assert "retry-after" in reply.headers
    assert statuses[200] >= 4
    assert statuses[503] >= 1 or env is not CRAMPED
    assert peak < most * MIB
    assert max(probes) < 1


def test_ten_million_rows_take_at_most_eight_times_their_body_and_then_give_it_back():
    body = json_rows(*scored_rows(10_000_000))
    with running_server() as server, server.sampling_memory() as memory:
        for path in ("/curves/roc", "/curves/pr", "/metrics/threshold"):
            assert exchange(server, head(len(body), path), body).json()["data"]["rows"] == 10_000_000
        peak = max(memory)
        print(f"body {len(body) / MIB:.0f} MiB, peak {peak / MIB:.0f} MiB")
        assert peak <= 8 * len(body)
        wait_until(lambda: server.memory() < 256 * MIB)


def test_memory_is_flat_over_a_mix_of_good_and_bad_requests():
    labels, scores = scored_rows(50_000)
    large = json_rows(labels, scores)
    table = b"label,score\n" + b"".join(b"%d,%f\n" % row for row in zip(labels[:5000], scores[:5000], strict=True))
    mix = [
        (200, large, {}),
        (200, gzip.compress(large, 1), {"content_encoding": "gzip"}),
        (200, table, {"content_type": "text/csv"}),
        (200, parquet(label=labels, score=scores), {"content_type": PARQUET}),
        (422, large[:-2] + b',"high"]}', {}),
        (422, json_rows(labels[1:], scores), {}),
        (422, table + b"1,high\n", {"content_type": "text/csv"}),
        (400, large[:-2], {}),
        (415, large, {"content_type": "text/html"}),
        *[(200, SMALL, {}), (422, b"{}", {}), (404, SMALL, {"path": "/nowhere"})] * 10,
    ]

    def resident_after(rounds):
        sizes = []
        for _ in range(rounds):
            for status, body, headers in mix:
                assert exchange(server, head(len(body), **headers), body).status == status
            with connect(server) as leaving:
                leaving.send(head(len(large)) + large[:500_000])
            sizes.append(server.allocated())
        return np.median(sizes)

    with running_server() as server:
        [worker] = server.workers()
        resident_after(20)
        early, _, late = resident_after(20), resident_after(80), resident_after(20)
        print(f"resident {early / MIB:.1f} MiB, then {late / MIB:.1f} MiB after {100 * (len(mix) + 1)} requests")
        # A leak of one large body in each round would be 100 MiB.
        assert late - early < 12 * MIB
        wait_until(lambda: metric(server, "bytes_in_flight") == 0)
        assert len(worker.net_connections()) <= 2


@pytest.mark.parametrize("spelling", [b'"%x"', b'"\\n%x"'], ids=["plain", "escaped"])
def test_millions_of_text_ids_do_not_outgrow_a_small_container(spelling):
    body = b'{"clusters":[%b]}' % b",".join(spelling % number for number in range(4_000_000))
    # The budget that a container of 768 MiB gets.
    with running_server(env={"ROCSERVE_MEMORY_BUDGET_BYTES": 358 * MIB}) as server, server.sampling_memory() as memory:
        # Either the ids outgrow the budget, or they fit and the request is seen to have no labels.
        assert exchange(server, head(len(body)), body).status in (413, 422)
    assert max(memory) < 768 * MIB


def test_refusals_need_little_memory():
    labels, scores = scored_rows(20_000)
    constant = pa.chunked_array([np.zeros(1_000_000)] * 40)
    spaces = gzip.compress(b" " * 16 * MIB)
    models = [{"name": str(number), "scores": scores[:50]} for number in range(100)]
    each_its_own = {str(column): np.arange(20_000) for column in range(8)}
    ruinous = {
        "gzip": (spaces * 64, {"content_encoding": "gzip"}),
        "parquet": (parquet(label=constant, score=constant), {"content_type": PARQUET}),
        "replicates": (json_rows(labels, scores, bootstrap=1_000_000), {}),
        "segments": (json_rows(labels, scores, segments=each_its_own), {}),
        "classes": (json_rows(np.arange(5000), None, predictions=np.arange(5000)), {"path": "/metrics/threshold"}),
        "pairs": (
            json_rows(np.arange(50) % 2, None, models=models, segments={"id": np.arange(50)}),
            {"path": "/compare"},
        ),
    }
    with running_server(env={"ROCSERVE_MEMORY_BUDGET_BYTES": 48 * MIB}) as server:
        assert post(server, parquet(label=labels, score=scores), content_type=PARQUET).status_code == 200
        assert_problem(exchange(server, head(2**40)), 413, "limit_exceeded")
        for name, (body, headers) in ruinous.items():
            with server.sampling_memory() as memory:
                reply = exchange(server, head(len(body), **headers), body)
            assert max(memory) - memory[0] < 128 * MIB, name
            # What gzip holds is only known by unpacking it, which this budget ends before the limit on a body does.
            variable = "ROCSERVE_MEMORY_BUDGET_BYTES" if name == "gzip" else "ROCSERVE_MAX_"
            assert variable in assert_problem(reply, 413, "limit_exceeded")["detail"], name
        assert area(post(server)) == SMALL_AREA
