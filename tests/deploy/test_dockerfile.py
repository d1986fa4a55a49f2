import io
import subprocess

import httpx
import psutil
import pytest

from tests.deploy.calls import ROOT, check_installation, draw, free_port, imported_modules
from tests.deploy.replay import build
from tests.server import running_server

pytestmark = pytest.mark.system("bubblewrap, and the package registries")


# One test, so that under xdist the slow build happens once.
def test_the_replayed_image_serves_from_a_read_only_root_and_stops_on_sigterm(tmp_path):
    image = build(ROOT, tmp_path)

    def run(arguments, **env):
        return subprocess.run(image.command(arguments, env, read_only=True), capture_output=True, text=True)

    assert int(run(["id", "-u"]).stdout) > 0
    assert "Read-only file system" in run(["touch", "/tmp/file"]).stderr
    assert image.env["ROCSERVE_HOST"] == "0.0.0.0"
    imported = run(["python", "-c", f"import {', '.join(imported_modules())}"])
    assert imported.returncode == 0, imported.stderr
    mebibytes = int(run(["du", "-sm", "--apparent-size", "/opt/rocserve"]).stdout.split()[0])
    assert mebibytes < 580, "docs/deployment.md states the size"

    for workers in (1, 2):
        # The replay shares this machine's network, so it stays on loopback.
        env = {"ROCSERVE_HOST": "127.0.0.1", "ROCSERVE_PORT": free_port()}
        start = image.command(image.entrypoint, env, read_only=True)
        with running_server("--workers", workers, command=start) as server:
            assert run(image.health_check, **env).returncode == 0
            with httpx.Client(base_url=server.url, timeout=120) as client:
                check_installation(client)
                # Without a font, two characters of one script are drawn as the same box.
                assert pixels(draw(client, "新")) != pixels(draw(client, "旧"))
            (process_1,) = psutil.Process(server.process.pid).children()
            process_1.terminate()
            assert server.process.wait(60) == 0
        assert run(image.health_check, **env).returncode == 1


def pixels(png):
    from PIL import Image

    return Image.open(io.BytesIO(png)).tobytes()
