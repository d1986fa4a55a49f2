"""Peak memory: a fresh server's for one large request, children included (Linux only), and what a function adds."""

import tracemalloc

from sklearn.metrics import roc_auc_score

import rocserve
from tests.benchmarks.cells import cell, rows_of
from tests.benchmarks.checks import agree
from tests.benchmarks.formats import upload_of
from tests.benchmarks.report import figure, print_machine, print_table, verdict
from tests.benchmarks.services import Services

MOST_TIMES_A_JSON_BODY = 8
NAMES = (
    "roc 10M json",
    "pr 10M json",
    "threshold 10M json optimize=f1",
    "calibration 10M json",
    "gain 10M json",
    "roc 10M csv",
    "roc 10M parquet",
    "roc 10M arrow",
    "roc 10M json positives=0.5",
    "compare 10M json models=2 scores=float32",
)
FUNCTIONS = ("roc 10M function positives=0.5", "roc 50k function classes=1000")


def with_peak(call):
    """A call's result, and the most bytes that it held at once. numpy reports its arrays to tracemalloc."""
    tracemalloc.start()
    try:
        return call(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def measure_function(cell):
    rows, roc = rows_of(cell.shape), rocserve.roc
    scores = {"score_matrix" if cell.shape.classes else "scores": rows.outputs[0]}
    found, ours = with_peak(lambda: roc(labels=rows.truth, **scores).auc.value)
    expected, theirs = with_peak(lambda: roc_auc_score(rows.truth, rows.outputs[0], multi_class="ovr"))
    agree(found, expected)
    return [cell.name, figure(ours / 1e6), figure(theirs / 1e6), f"{figure(ours / theirs)}x", verdict(ours <= theirs)]


def measure(cell):
    with Services() as services:
        server = services.server("rocserve")
        contender = services.rocserve(cell)
        with server.sampling_memory() as samples:
            contender.turn()
    idle, peak = samples[0], max(samples)
    body, most = len(upload_of(cell).body), MOST_TIMES_A_JSON_BODY
    aim = [f"at most {most}x", verdict(peak <= most * body)] if cell.format == "json" else ["", ""]
    return [cell.name, *(figure(size / 1e6) for size in (body, idle, peak)), f"{figure(peak / body)}x", *aim]


def main(arguments):
    print_machine()
    lines = (measure(cell(name).capped(arguments.max_rows)) for name in NAMES if arguments.wanted(name))
    print_table(["request", "body MB", "idle MB", "peak MB", "peak over body", "goal", ""], lines)
    if names := [name for name in FUNCTIONS if arguments.wanted(name)]:
        lines = (measure_function(cell(name).capped(arguments.max_rows)) for name in names)
        print_table(["call", "peak MB", "roc_auc_score's", "ratio", "at most 1x"], lines)
