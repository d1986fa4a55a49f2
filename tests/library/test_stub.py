import re
import subprocess
import sys
from pathlib import Path

import pytest

from rocserve.library import stub

PROGRAM = """\
import rocserve
area: float | None = rocserve.roc(labels=[0, 1], scores=[0.1, 0.9], positive_label=1).auc.value
verdict: str = rocserve.compare("rows.csv", models=["old", "new"], margin=0.01).comparisons[0].auc.verdict
rocserve.pr("rows.csv").table("curve").height
rocserve.roc("rows.csv").auk
rocserve.roc("rows.csv", max_pionts=1)
rocserve.threshold("rows.csv", optimize="f2")
rocserve.roc("rows.csv", at_fpr="low")
rocserve.roc("rows.csv", at_fpr=0.1, at_tpr=[0.8, 0.9], classes=[0, 1], ignore_labels="unsure")
"""


def test_the_stub_is_fresh():
    assert stub.FILE.read_text("utf-8") == stub.stub(), "run `make openapi`"


def test_the_stubs_docstrings_have_returns_and_references():
    assert re.search(r"def roc\(.*?Returns.*?References.*?DeLong.*?def pr\(", stub.stub(), re.DOTALL)


def test_the_pages_that_docstrings_point_to_exist():
    pages = set(re.findall(r"docs/[\w-]+\.md", stub.stub()))
    assert len(pages) > 1
    assert [page for page in pages if not (Path(__file__).parents[2] / page).exists()] == []


@pytest.mark.system("a while, for mypy")
def test_a_type_checker_knows_the_keywords_and_the_members(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", "--strict", "program.py"]
    lines = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout.splitlines()
    assert [line.split(":")[1] for line in lines if ": error:" in line] == ["5", "6", "7", "8"], lines


@pytest.mark.system("Jedi, which comes with IPython")
@pytest.mark.parametrize(
    ("typed", "completion"),
    [("rocserve.compare(decide_", "decide_on="), ("rocserve.roc().auc.stand", "standard_error")],
)
def test_an_editor_completes_them(typed, completion):
    import jedi

    script = jedi.Script(f"import rocserve\n{typed}", environment=jedi.InterpreterEnvironment())
    assert completion in [found.name for found in script.complete()]
