"""The workflow passes actionlint, and its own command gates a release, in the shell that GitHub Actions uses."""

import re
import shutil
import subprocess

import numpy as np
import polars as pl
import pytest

from tests.deploy.calls import ROOT, load_yaml, with_commands

pytestmark = pytest.mark.system("actionlint and bash")

WORKFLOW = ROOT / "deploy/github/release-gate.yml"


def test_actionlint_accepts_the_workflow_but_not_a_misspelt_one():
    def lint(text):
        return subprocess.run(["actionlint", "-"], input=text, text=True, env=with_commands()).returncode

    assert lint(WORKFLOW.read_text()) == 0
    assert lint(WORKFLOW.read_text().replace("python-version", "pyton-version")) == 1


@pytest.mark.parametrize(("separation", "status", "verdict"), [(2, 0, "better"), (1, 3, "worse")])
def test_the_gate_writes_the_summary_and_the_report_and_sets_the_status(separation, status, verdict, tmp_path):
    random = np.random.default_rng(0)
    label = random.random(3000) < 0.3
    scores = {"production": random.normal(1.5 * label), "candidate": random.normal(separation * label)}
    pl.DataFrame({"label": label, **scores}).write_csv(tmp_path / "holdout.csv")
    shutil.copy(WORKFLOW.with_name("gate.args"), tmp_path)
    *_, gate, upload = load_yaml(WORKFLOW)[0]["jobs"]["gate"]["steps"]

    summary = tmp_path / "summary"
    done = subprocess.run(["bash", "-ec", gate["run"]], cwd=tmp_path, env=with_commands(GITHUB_STEP_SUMMARY=summary))
    assert done.returncode == status
    assert verdict in summary.read_text().splitlines()[0]
    assert f"candidate is {verdict}" in re.sub("<.*?>", "", (tmp_path / upload["with"]["path"]).read_text())
