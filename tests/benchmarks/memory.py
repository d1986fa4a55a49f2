"""A fresh server's peak memory for one large request, children included, against the size of the body. Linux only."""

from tests.benchmarks.cells import cell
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
