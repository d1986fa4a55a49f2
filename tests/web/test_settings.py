import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import ValidationError

from rocserve.settings import Settings
from tests.server import running_server

MANUAL = Path(__file__).parents[2] / "docs" / "operations.md"


def rocserve(*args, **env):
    command = [sys.executable, "-m", "rocserve", *args]
    return subprocess.run(command, env=os.environ | env, capture_output=True, text=True, timeout=120)


def test_the_manual_lists_every_setting_with_its_default_and_meaning():
    rows = re.findall(r"^\| `ROCSERVE_(\w+)` \|(.*)\| (.*) \|$", MANUAL.read_text(), re.MULTILINE)
    assert {name.lower(): (default.strip(" `"), meaning) for name, default, meaning in rows} == {
        name: ("" if field.default is None else str(field.default).lower(), field.description)
        for name, field in Settings.model_fields.items()
    }


def test_the_default_is_loopback_and_no_trust():
    settings = Settings()
    assert (settings.host, settings.port, settings.trusted_proxies) == ("127.0.0.1", 8000, "")


def test_a_flag_beats_its_variable(monkeypatch):
    monkeypatch.setenv("ROCSERVE_PORT", "9000")
    monkeypatch.setenv("ROCSERVE_MAX_MODELS", "7")
    assert (Settings().port, Settings(port="9001").port, Settings().max_models) == (9000, 9001, 7)


@pytest.mark.parametrize(
    "setting",
    [
        {"root_path": "roc"},
        {"root_path": "/a'><script>"},
        {"trusted_proxies": "gateway"},
        {"trusted_proxies": "10.0.0.1/8"},
        {"queue_seconds": "nan"},
        {"max_body_bytes": 0},
    ],
)
def test_a_senseless_setting_is_refused(setting):
    with pytest.raises(ValidationError):
        Settings(**setting)


def test_the_command_names_each_bad_setting():
    run = rocserve("--workers", "0", ROCSERVE_MAX_BODY_BYTES="lots")
    assert run.returncode == 2
    assert "--workers: " in run.stderr
    assert "ROCSERVE_MAX_BODY_BYTES: " in run.stderr
    assert "Traceback" not in run.stderr


def test_a_port_in_use_is_a_failure():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = rocserve("--port", str(taken.getsockname()[1]))
    assert run.returncode != 0
    assert "already in use" in run.stdout


def test_a_worker_starts_no_blas_threads(monkeypatch):
    def threads(**env):
        with running_server(env=env) as server:
            return server.workers()[0].num_threads()

    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    assert threads() == threads(OPENBLAS_NUM_THREADS=1)
