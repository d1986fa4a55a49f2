"""One cell in process, as the server takes it: the time of each stage, then of each function."""

import cProfile
import pstats
import statistics
import time
from collections import defaultdict
from contextlib import contextmanager

import orjson

from rocserve import formats
from rocserve.dataset.dataset import Context
from rocserve.endpoints.registry import ENDPOINTS
from rocserve.errors import RequestError
from rocserve.limits import Limits
from rocserve.web.tuning import tune_process
from tests.benchmarks.cells import cell
from tests.benchmarks.checks import check_answer
from tests.benchmarks.formats import upload_of
from tests.benchmarks.report import ms, print_table
from tests.contract import PATHS

FUNCTIONS_SHOWN = 18


def endpoint_of(cell):
    return next(endpoint for endpoint in ENDPOINTS if endpoint.path == PATHS[cell.endpoint])


def serve(endpoint, upload, limits, stage):
    """The status and the result."""
    headers = {"content_type": upload.content_type, "content_encoding": ""}
    try:
        with stage("read"):
            parsed = formats.read(endpoint.request, upload.body, **headers, query=upload.query, limits=limits)
        with stage("plan"):
            plan = endpoint.plan(parsed.request, Context(limits))
    except RequestError as refusal:
        return refusal.status, refusal.faults
    with stage("answer"):
        result = endpoint.evaluate(plan)
    with stage("write"):
        orjson.dumps(result, option=orjson.OPT_SERIALIZE_NUMPY)
    return 200, result


def profile(cell, seconds):
    clocks = defaultdict(list)

    @contextmanager
    def stage(name):
        began = time.perf_counter(), time.process_time()
        try:
            yield
        finally:
            clocks[name].append((time.perf_counter() - began[0], time.process_time() - began[1]))

    job = endpoint_of(cell), upload_of(cell), Limits(), stage
    check_answer(cell, *serve(*job))
    clocks.clear()
    until = time.perf_counter() + seconds
    while time.perf_counter() < until:
        serve(*job)
    calls = len(clocks["read"])
    medians = {name: map(statistics.median, zip(*pairs, strict=True)) for name, pairs in clocks.items()}
    print_table([cell.name, "ms", "CPU ms"], ([name, *map(ms, pair)] for name, pair in medians.items()))

    with cProfile.Profile() as profiler:
        for _ in range(calls):
            serve(*job)
    print(f"\nOver {calls} requests:")
    pstats.Stats(profiler).strip_dirs().sort_stats("tottime").print_stats(FUNCTIONS_SHOWN)


def main(arguments):
    tune_process()
    for name in arguments.names:
        profile(cell(name).capped(arguments.max_rows), arguments.seconds or 2)
