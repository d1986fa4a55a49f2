"""Keeps the benchmarks running and their checks sharp. No time is judged here."""

import subprocess
import sys

import orjson
import pytest

from tests.benchmarks import goals, grid
from tests.benchmarks.cells import cell
from tests.benchmarks.checks import check_answer, expected_area
from tests.benchmarks.formats import upload_of
from tests.benchmarks.services import ROOT, over_http
from tests.benchmarks.timing import in_process, race

QUICK = ("--max-rows", "2000", "--seconds", "0.01")


def run(*arguments):
    """The lines of the table that a suite prints, without its header."""
    done = subprocess.run(
        [sys.executable, "-m", "tests.benchmarks", *arguments, *QUICK], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return [line for line in done.stdout.splitlines() if line.startswith("| ")][1:]


def test_every_cell_of_the_grid_gets_the_right_answer(server):
    cells = {each.name: each for each in (cell(name).capped(100) for name in grid.names())}
    for each in cells.values():
        with over_http(server, upload_of(each), None).ready() as call:
            status, body = call()
        check_answer(each, status, orjson.loads(body))


@pytest.mark.parametrize(("status", "error", "message"), [(200, 1e-7, "the answer is"), (503, 0, "503")])
def test_a_wrong_answer_stops_a_race(status, error, message):
    plain = cell("roc 100 json")
    answer = {"auc": {"value": expected_area(plain.shape) + error}}
    with pytest.raises(AssertionError, match=message):
        race([in_process(lambda: answer, lambda found: check_answer(plain, status, found))], 0)


@pytest.mark.system("the benchmarks' peers, and Spark")
@pytest.mark.parametrize(
    ("arguments", "lines"),
    [
        (["goals"], sum(len(goals.goals_of(group)) for group in goals.GROUPS)),
        (["rivals", "20k json usual"], 1),
        (["grid", "models=20"], 2),
        (["memory", "csv"], 1),
        (["scaling", "roc 1M", "roc 5k"], 2),
        (["profile", "roc 1M csv"], 4),
        (["spark", "ROC"], 3),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_a_suite_prints_its_table(arguments, lines):
    assert len(run(*arguments)) == lines
