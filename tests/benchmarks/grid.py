"""Many kinds of request, ranked by how far each is from its floor."""

import sys

from tests.benchmarks.cells import cell
from tests.benchmarks.formats import FORMATS, upload_of
from tests.benchmarks.report import figure, ms, print_machine, print_table
from tests.benchmarks.services import Services
from tests.benchmarks.timing import race

ENDPOINTS = ("roc", "pr", "threshold", "compare", "calibration", "gain")
USUAL_SETTINGS = {"threshold": "optimize=f1", "compare": "models=2"}
SHAPES = (
    "positives=0.001",
    "positives=0.5",
    "scores=tied",
    "scores=sorted",
    "scores=float32",
    "labels=boolean",
    "labels=text",
    "weights=1",
    "clusters=100000",
    "segments=200",
    "groups=100000",
    "bad_rows=1",
)


def names():
    """Each axis in full against the plain request. Arrow, which costs least to read, shows the computing best."""

    def of(endpoint, size, body_format, settings=""):
        return f"{endpoint} {size} {body_format} {USUAL_SETTINGS.get(endpoint, '')} {settings}"

    for size in ("100", "10k", "1M"):
        yield from (of("roc", size, body_format) for body_format in FORMATS)
        yield from (of(endpoint, size, "json") for endpoint in ENDPOINTS if endpoint != "roc")
    yield "threshold 1M json"
    for settings in SHAPES:
        yield from (of("roc", "1M", body_format, settings) for body_format in ("json", "csv", "arrow"))
    for settings in ("", "positives=0.5", "weights=1", "clusters=100000", "segments=200"):
        for endpoint in ENDPOINTS:
            if endpoint != "roc" and (endpoint, settings) != ("gain", "weights=1"):
                yield of(endpoint, "1M", "arrow", settings)
    yield "pr 1M arrow groups=100000"
    for body_format in ("json", "arrow"):
        yield from (
            f"{endpoint} 50k {body_format} classes=20" for endpoint in ("roc", "pr", "threshold", "calibration")
        )
        yield f"compare 100k {body_format} models=20"
    yield "roc 50k arrow classes=20 average=micro"
    yield from (of("roc", "10M", body_format) for body_format in ("json", "csv", "parquet", "arrow"))
    yield from (of(endpoint, "10M", "arrow") for endpoint in ("pr", "threshold"))


def measure(cell, services, seconds):
    print(cell.name, file=sys.stderr)  # The table waits for the ranking.
    own, floor = race([services.rocserve(cell), services.floor(cell)], seconds)
    return own / floor, [cell.name, figure(len(upload_of(cell).body) / 1e6), ms(own), ms(floor)]


def main(arguments):
    print_machine("fastapi", "uvicorn")
    cells = [each.capped(arguments.max_rows) for each in map(cell, names()) if arguments.wanted(each.name)]
    with Services() as services:
        lines = sorted((measure(each, services, arguments.seconds or 0.7) for each in cells), reverse=True)
    header = ["request", "body MB", "ms", "floor ms", "times the floor"]
    print_table(header, ([*line, figure(ratio)] for ratio, line in lines))
