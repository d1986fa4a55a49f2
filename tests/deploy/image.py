"""`make image-test`: build the image with a container engine, run it confined, call it and stop it."""

import subprocess
import sys

import httpx

from tests.deploy.calls import ROOT, check_installation
from tests.server import wait_until

TAG = "rocserve:test"
CONFINED = ["--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--memory=2g"]


def main(engine):
    def ask(*arguments):
        return subprocess.run([engine, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout.strip()

    # Podman's own image format has no place for a health check.
    image_format = ["--format=docker"] if engine == "podman" else []
    if subprocess.run([engine, "build", *image_format, "--tag", TAG, ROOT]).returncode:
        sys.exit(f"{engine} did not build the image. Is its engine running?")
    container = ask("run", "--detach", *CONFINED, "--publish=127.0.0.1::8000", TAG)
    try:
        wait_until(lambda: ask("inspect", "--format={{.State.Health.Status}}", container) == "healthy", 120)
        with httpx.Client(base_url=f"http://{ask('port', container, '8000')}/", timeout=60) as client:
            check_installation(client)
        assert ask("exec", container, "id", "-u") != "0"
        ask("stop", container)
        assert ask("inspect", "--format={{.State.ExitCode}}", container) == "0", "SIGTERM did not end the server"
    finally:
        subprocess.run([engine, "logs", container])
        ask("rm", "--force", container)
    print(f"{TAG} builds, becomes healthy, answers and stops.")


if __name__ == "__main__":
    main(sys.argv[1])
