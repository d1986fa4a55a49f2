"""The manual's clients that need no generated code."""

import shutil

import numpy as np
import polars as pl
import pytest

from tests.clients.projects import ROOT, set_up, shell
from tests.docs.sections import code_blocks

pytestmark = pytest.mark.system("bash")


def test_python(server, tmp_path):
    project = set_up("Python", tmp_path)
    assert project.run(project.example, server.url) == project.shown
    with pytest.raises(AssertionError, match=r"(?s)main\.py.*labels"):
        project.run(project.example.replace("1, 0, 0]", "1]"), server.url)


def test_the_release_gate(server, tmp_path):
    script, shown = code_blocks(ROOT / "docs/gate.md", "Without installing rocserve")
    # numpy promises that this generator's numbers never change.
    random = np.random.RandomState(0)
    fraud, noise = (np.arange(5000) % 10 == 0).astype(int), random.normal(size=5000)
    candidate = 1.8 * fraud + 0.9 * noise + 0.4 * random.normal(size=5000)
    table = pl.DataFrame({"fraud": fraud, "production": 1.5 * fraud + noise, "candidate": candidate})
    table.write_csv(tmp_path / "holdout.csv")
    shutil.copy(ROOT / "deploy/release_gate.py", tmp_path)
    assert shell(script, tmp_path, SERVICE_URL=server.url) == shown
