"""The outputs that are made from the long table, against `to_dict`, on the threshold metrics of 100 segments."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import rocserve
from tests.benchmarks.cells import rows_of
from tests.benchmarks.checks import agree
from tests.benchmarks.goals import Goal
from tests.benchmarks.timing import in_process


def against_a_dictionary(output, services, cell):
    rows, folder = rows_of(cell.shape), Path(services.enter_context(TemporaryDirectory()))
    segments = {"shard": np.arange(cell.shape.rows) % 100}
    result = rocserve.threshold(labels=rows.labels, scores=rows.outputs[0], threshold=0.5, segments=segments)
    accuracy, file = result.metrics.accuracy.value, folder / f"result.{output}"

    def check_file(_):
        assert repr(accuracy) in file.read_text()

    ours = {
        "table": in_process(result.table, lambda table: agree(table.filter(metric="accuracy")["value"][0], accuracy)),
        "flat": in_process(result.flat, lambda flat: agree(flat["accuracy"], accuracy)),
    }.get(output, in_process(partial(result.save, file), check_file))
    return ours, in_process(result.to_dict, lambda found: agree(found["metrics"]["accuracy"]["value"], accuracy))


GOALS = tuple(
    Goal("threshold 10k function", f"{output}, against to_dict", partial(against_a_dictionary, output))
    for output in ("table", "flat", "csv", "prom")
)
