"""`rocserve.roc`, with its interval and curve, and the command as a whole process. Their rivals give the area alone."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson
import polars as pl
from sklearn.metrics import roc_auc_score

import rocserve
from tests.benchmarks.cells import rows_of
from tests.benchmarks.checks import agree, area_in_process, expected_area
from tests.benchmarks.goals import Goal
from tests.benchmarks.timing import in_process

SCRIPT = """
import sys
import pandas
from sklearn.metrics import roc_auc_score

table = pandas.read_csv(sys.argv[1])
print(roc_auc_score(table["label"], table["score"]))
"""


def our_area(labels, scores):
    return rocserve.roc(labels=labels, scores=scores).auc.value


def against_scikit_learn(_, cell):
    return area_in_process(our_area, cell), area_in_process(roc_auc_score, cell)


def against_scors(_, cell):
    from scors import roc_auc

    return area_in_process(our_area, cell), area_in_process(roc_auc, cell)


def against_script(services, cell):
    rows, file = rows_of(cell.shape), Path(services.enter_context(TemporaryDirectory()), "predictions.csv")
    pl.DataFrame({"label": rows.labels, "score": rows.outputs[0]}).write_csv(file)

    def process(arguments, area_in):
        run = partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)
        return in_process(run, lambda done: agree(area_in(orjson.loads(done.stdout)), expected_area(cell.shape)))

    ours = process(["-m", "rocserve", "roc", file, "--json"], lambda answer: answer["auc"]["value"])
    return ours, process(["-c", SCRIPT, file], float)


GOALS = (
    Goal("roc 300 function", "roc_auc_score", against_scikit_learn),
    Goal("roc 1M function", "roc_auc_score", against_scikit_learn, times_faster=20),
    Goal("roc 1M function", "scors", against_scors, times_faster=3),
    Goal("roc 300 command", "a script of pandas and scikit-learn", against_script, times_faster=3),
    Goal("roc 1M command", "a script of pandas and scikit-learn", against_script, times_faster=2),
)
