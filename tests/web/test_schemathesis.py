"""Requests generated from the OpenAPI document, valid and not: none may get a 500 or an undocumented reply."""

import subprocess
import sys

import pytest

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "unsupported_method",
]


@pytest.mark.system("time")
def test_generated_requests(server, tmp_path):
    options = ["--seed=1", "--max-examples=30", "--phases=examples,fuzzing", f"--checks={','.join(CHECKS)}"]
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json", *options]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
