"""A short, seeded run of the fuzzer on each reader. `make fuzz` runs it for longer."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fuzz.readers import READERS

RUNS = 1500


@pytest.mark.system("atheris")
@pytest.mark.parametrize("reader", READERS)
def test_no_input_crashes_or_hangs_a_reader(reader, tmp_path):
    pytest.importorskip("atheris", reason="atheris is installed on x86-64 Linux only")
    options = ["-seed=1", f"-runs={RUNS}", "-max_total_time=0", f"-artifact_prefix={tmp_path}/"]
    command = [sys.executable, "-m", "tests.fuzz", reader, *options]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-5000:] + run.stderr[-5000:]
    covered = re.search(rf"#{RUNS}\s+DONE\s+cov: (\d+)", run.stderr)
    assert covered, run.stderr[-5000:]
    assert int(covered[1]) > 50
