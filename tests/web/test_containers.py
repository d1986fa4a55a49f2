"""Costly requests under the budget of a small container: each is answered or soon refused, and all stay inside it."""

import gzip
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

from rocserve.web.budget import MIB, container_budget
from tests.server import running_server, wait_until
from tests.web.wire import (
    PARQUET,
    SMALL,
    SMALL_AREA,
    area,
    assert_problem,
    connect,
    head,
    json_rows,
    metric,
    parquet,
    post,
    scored_rows,
)

pytestmark = pytest.mark.system("Linux and time")

MEDIUM, LARGE = SMALL.ljust(100_000), SMALL.ljust(20_000_000)


@contextmanager
def container(mebibytes, **settings):
    """A server with the budget that it would give itself there. It must stay inside, and stay well."""
    settings["memory_budget_bytes"] = container_budget(mebibytes * MIB)
    env = {f"ROCSERVE_{name.upper()}": value for name, value in settings.items()}
    with running_server(env=env) as server, server.sampling_memory() as memory:
        assert area(post(server, MEDIUM)) == SMALL_AREA
        yield server
        wait_until(lambda: metric(server, "bytes_in_flight") == metric(server, "busy_threads") == 0)
        assert area(post(server, LARGE)) == SMALL_AREA
        assert not server.events("fault") + server.events("crash")
    print(f"peak {max(memory) / MIB:.0f} of {mebibytes} MiB")
    assert max(memory) < mebibytes * MIB


def half_positive(rows, seed=0):
    random = np.random.default_rng(seed)
    return random.integers(2, size=rows), random.random(rows)


@pytest.mark.parametrize("framing", [bytes, lambda body: [body]], ids=["sized", "chunked"])
def test_four_at_once_of_a_million_rows_half_positive_are_all_answered(framing):
    rows = half_positive(1_000_000)
    body = json_rows(*rows)
    with container(1024) as server, ThreadPoolExecutor(4) as clients:
        replies = list(clients.map(lambda _: post(server, framing(body)), range(4)))
    assert [reply.status_code for reply in replies] == [200] * 4
    assert [area(reply) for reply in replies] == [pytest.approx(roc_auc_score(*rows), abs=1e-12)] * 4


def clustered_calibration(rows=50_000):
    body = json_rows(*half_positive(rows), clusters=np.arange(rows), bins=1000)
    return {"body": body, "path": "/curves/calibration"}


def many_row_groups(groups=45_000):
    labels, scores = half_positive(groups)
    return {"body": parquet(1, label=labels, score=scores), "content_type": PARQUET}


def empty_columns(columns=1_000_000):
    table = b"".join(line + b"," * columns + b"\n" for line in (b"label,score", b"1,0.9", b"0,0.1"))
    return {"body": gzip.compress(table), "content_type": "text/csv", "content_encoding": "gzip"}


def many_classes(classes=900, rows=300_000):
    labels, *predictions = np.random.default_rng(0).integers(classes, size=(3, rows))
    models = [{"name": name, "predictions": each} for name, each in zip("ab", predictions, strict=True)]
    return {"body": json_rows(labels, None, models=models), "path": "/compare"}


def long_texts(rows=300_000):
    """Each row repeats one text of 10 KB, which Parquet stores once."""
    labels, scores = half_positive(rows)
    notes = pa.DictionaryArray.from_arrays(np.zeros(rows, np.int8), ["x" * 10_000])
    body = parquet(label=labels, score=scores, note=notes)
    return {"body": body, "path": "/curves/roc?clusters=note", "content_type": PARQUET}


def sweep(thresholds=15_000):
    segments = {"shop": np.arange(200) % 8}
    body = json_rows(*half_positive(200), segments=segments, threshold_sweep=np.linspace(0, 1, thresholds).round(1))
    return {"body": body, "path": "/metrics/threshold"}


@pytest.mark.parametrize(
    ("mebibytes", "costly"),
    [
        (512, clustered_calibration),
        (512, many_row_groups),
        (512, empty_columns),
        (512, long_texts),
        (1024, many_classes),
    ],
)
def test_a_request_that_costs_far_more_than_its_size_suggests(mebibytes, costly):
    request = costly()
    with container(mebibytes) as server:
        reply = post(server, **request)
        print(reply.status_code, reply.elapsed.total_seconds(), reply.json().get("detail"))
        if reply.status_code != 200:
            assert_problem(reply, 413, "limit_exceeded")
            assert reply.elapsed.total_seconds() < 20


def test_fifty_callers_who_do_not_read_their_large_answers():
    request = sweep()
    with container(512, client_timeout_seconds=5) as server, ExitStack() as callers:
        assert len(post(server, **request, accept_encoding="identity").content) > 10 * MIB
        wires = [callers.enter_context(connect(server, receive_buffer=4096)) for _ in range(50)]
        for wire in wires:
            wire.send(head(len(request["body"]), request["path"]) + request["body"])
        assert area(post(server)) == SMALL_AREA
        assert {wire.head()[0] for wire in wires} == {200, 503}


def test_long_bootstraps_whose_callers_have_left_keep_nobody_out():
    body = json_rows(*half_positive(50_000), bootstrap=20_000)
    with container(1024, queue_seconds=1) as server:
        with ExitStack() as callers:
            for _ in range(4):
                callers.enter_context(connect(server)).send(head(len(body)) + body)
            wait_until(lambda: metric(server, "busy_threads") == 4)
        assert area(post(server, LARGE)) == SMALL_AREA


def test_six_pictures_with_long_names_keep_nobody_out():
    labels, scores = half_positive(200)
    models = [{"name": letter * 250, "scores": np.roll(scores, at)} for at, letter in enumerate("abcdefgh")]
    picture = {"body": json_rows(labels, None, models=models), "path": "/compare", "accept": "image/png"}
    with container(1024) as server, ThreadPoolExecutor(6) as clients:
        pictures = [clients.submit(post, server, **picture) for _ in range(6)]
        while not all(each.done() for each in pictures):
            assert area(post(server, MEDIUM)) == SMALL_AREA
            time.sleep(0.05)
    assert 200 in {each.result().status_code for each in pictures} <= {200, 503}


def test_two_uploads_that_declare_a_length_and_send_nothing_keep_nobody_out():
    with container(1024) as server, connect(server) as first, connect(server) as second:
        for wire in (first, second):
            wire.send(head(67 * MIB, expect="100-continue"))
            assert wire.reply().status == 100
        assert area(post(server, LARGE)) == SMALL_AREA


def random_request(random):
    def size(most):
        return int(most ** random.uniform(0.6, 1))

    def scored(path, rows, **options):
        return {"body": json_rows(*half_positive(rows, random.integers(99)), **options), "path": path}

    rows = size(1_000_000)
    kinds = [
        lambda: clustered_calibration(size(100_000)),
        lambda: many_row_groups(size(45_000)),
        lambda: empty_columns(size(1_000_000)),
        lambda: many_classes(size(900), size(300_000)),
        lambda: long_texts(size(300_000)),
        lambda: sweep(size(10_000)),
        lambda: scored("/curves/pr", rows, weights=random.random(rows), groups=np.arange(rows) // 10),
        lambda: scored("/curves/roc", rows, segments={"shop": np.arange(rows) % size(2000)}, max_points=size(10**6)),
        lambda: scored("/metrics/threshold", size(50_000), optimize="mcc", bootstrap=20 + size(2000)),
        lambda: {"body": json_rows(*scored_rows(rows)), "accept": "image/svg+xml"},
    ]
    return kinds[random.integers(len(kinds))]()


@pytest.mark.parametrize(("seed", "mebibytes"), [(0, 512), (1, 1024)])
def test_in_a_random_mix_whatever_fits_alone_is_answered(seed, mebibytes):
    random = np.random.default_rng(seed)
    requests = [random_request(random) for _ in range(18)]
    with container(mebibytes, queue_seconds=120, max_seconds=5) as server, ThreadPoolExecutor(8) as clients:
        together = list(clients.map(lambda request: post(server, **request).status_code, requests))
        print(Counter(together))
        assert set(together) <= {200, 413}
        assert together.count(200) >= 9
        for request, status in zip(requests, together, strict=True):
            assert status == 200 or post(server, **request).status_code == 413
