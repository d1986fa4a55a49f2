"""The package works where the checkout is not: from a wheel, and from a git URL."""

import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.deploy.calls import ROOT, check_installation
from tests.server import running_server

pytestmark = pytest.mark.system("git, and the package registries")


def uv(*arguments, cwd):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], cwd=cwd, check=True)


def wheel(folder):
    # uv builds it from the source distribution, so that is checked too.
    uv("build", "--python", sys.executable, "--out-dir", folder, ROOT, cwd=folder)
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_package_serves(source, tmp_path):
    uv("venv", "--python", sys.executable, cwd=tmp_path)
    locked = ROOT / "requirements/runtime.txt"
    uv("pip", "install", "--python", ".venv", "--constraints", locked, source(tmp_path), cwd=tmp_path)
    scripts = tmp_path / ".venv/bin"

    where = [scripts / "python", "-c", "import rocserve; print(rocserve.__file__, end='')"]
    assert Path(subprocess.check_output(where, text=True)).is_relative_to(tmp_path)
    with (
        running_server(command=[scripts / "rocserve"]) as server,
        httpx.Client(base_url=server.url, timeout=120) as client,
    ):
        check_installation(client)
