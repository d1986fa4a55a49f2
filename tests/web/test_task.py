"""A request's memory is free once it is answered or error_response, without waiting for the collector of cycles."""

import gc

import numpy as np
import polars as pl
import pytest

from rocserve.errors import RequestError
from rocserve.limits import Limits
from rocserve.web.task import Task, error_response, run_task
from tests.benchmarks.cells import cell
from tests.benchmarks.formats import FORMATS, upload_of

ROWS = 5000
CELLS = [
    *(f"roc {ROWS} {name}" for name in FORMATS),
    *(f"roc {ROWS} {name} bad_rows=1" for name in ("json", "csv", "ndjson")),
    *(f"{name} {ROWS} csv segments=3" for name in ("pr", "gain", "calibration", "decision", "slices", "report")),
    f"threshold {ROWS} json optimize=f1 clusters=50",
    f"roc {ROWS} json classes=3",
    f"compare {ROWS} parquet models=2 segments=3",
]


def status_of(task, body):
    try:
        return run_task(task, body, Limits())[0].status
    except RequestError as refusal:
        return error_response(refusal)[0].status


@pytest.fixture(scope="module", autouse=True)
def _quick_collections():
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.mark.parametrize("name", CELLS)
def test_no_cycle_keeps_the_rows(name):
    upload = upload_of(cell(name))
    task = Task("", upload.path, upload.target.partition("?")[2].encode(), upload.content_type, "", "text/plain", "")
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        assert status_of(task, upload.body) == (422 if "bad_rows" in name else 200)
        gc.collect()
        columns = [held for held in gc.get_referents(*gc.garbage) if isinstance(held, np.ndarray | pl.Series)]
        assert [column.shape for column in columns if np.prod(column.shape) >= ROWS] == []
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
