"""The manual's canary, against a real server."""

import subprocess
import sys

import pytest

from tests.docs.manual import ROOT


@pytest.mark.parametrize(("canary", "status", "outcome"), [("bad", 3, "stopped"), ("good", 0, "promoted")])
def test_a_bad_canary_is_stopped_and_a_good_one_is_promoted(server, canary, status, outcome):
    command = [sys.executable, ROOT / "docs/examples/canary.py", server.url, canary]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (status, "")
    assert outcome in done.stdout
