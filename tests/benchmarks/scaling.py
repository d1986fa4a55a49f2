"""Time and memory per score as a problem grows: from arrays to the whole result, with no body and no HTTP."""

import tracemalloc
from functools import partial

import rocserve
from tests.benchmarks.cells import cell
from tests.benchmarks.checks import check_answer
from tests.benchmarks.formats import fields_of
from tests.benchmarks.report import figure, ms, print_machine, print_table
from tests.benchmarks.timing import in_process, race

NAMES = (
    *(f"roc {size} arrays" for size in ("100k", "1M", "10M")),
    *(f"roc 50k arrays classes={classes}" for classes in (10, 100, 1000)),
    *(f"roc {size} arrays classes=1000" for size in ("5k", "15k")),
    *(f"pr 50k arrays classes={classes}" for classes in (10, 100, 1000)),
)


def measure(cell, seconds):
    answer = partial(getattr(rocserve, cell.endpoint), **fields_of(cell))
    (median,) = race([in_process(answer, lambda result: check_answer(cell, 200, result))], seconds)
    tracemalloc.start()
    answer()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    values = cell.shape.rows * cell.shape.columns_of_scores
    return [cell.name, f"{values:,}", ms(median), *map(figure, (median / values * 1e9, peak / 1e6, peak / values))]


def main(arguments):
    print_machine()
    cells = (cell(name).capped(arguments.max_rows) for name in NAMES if arguments.wanted(name))
    header = ["request", "scores", "ms", "ns per score", "MB beyond the input", "bytes per score"]
    print_table(header, (measure(each, arguments.seconds or 1) for each in cells))
