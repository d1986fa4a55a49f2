"""What a picture adds to a request once matplotlib is warm: `python -m tests.render.plots.timing`."""

import statistics
import time
import timeit
from functools import partial

import numpy as np

from tests.answers import saved
from tests.render.plots.drawing import as_models, binary, evaluated, multiclass

ROWS = binary(10_000)


def segmented(values):
    return {**ROWS, "segments": {"shop": np.arange(10_000) % values}}


CASES = [
    *(
        (path, "", ROWS)
        for path in ("/curves/roc", "/curves/pr", "/metrics/threshold", "/curves/calibration", "/curves/gain")
    ),
    ("/compare", "", as_models(ROWS)),
    ("/curves/roc", ", 40 classes", multiclass(40, 10_000)),
    ("/curves/roc", ", 1,000 segments", segmented(1000)),
    ("/metrics/threshold", ", 40 classes", multiclass(40, 10_000)),
    ("/compare", ", 5 models, all pairs", as_models(ROWS, "abcde")),
    ("/compare", ", 40 segments", as_models(segmented(40))),
]


def milliseconds(call):
    call()
    return 1000 * statistics.median(timeit.repeat(call, "gc.enable()", time.process_time, repeat=7, number=1))


if __name__ == "__main__":
    print("| picture | SVG, ms | PNG, ms |\n|---|---|---|")
    for path, detail, body in CASES:
        result = evaluated(path, body)
        svg, png = (milliseconds(partial(saved, result, ending)) for ending in ("svg", "png"))
        print(f"| `{path}`{detail} | {svg:.0f} | {png:.0f} |")
