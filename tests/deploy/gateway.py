"""A real nginx on loopback, with deploy/nginx as it ships but for the addresses."""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from tests.deploy.calls import ROOT, free_port
from tests.server import running_server, wait_until

KEY, OTHER_KEY = "0123456789abcdef" * 4, "fedcba9876543210" * 4
KEYS = f"{KEY} tests;\n{OTHER_KEY} others;\n"


@dataclass(frozen=True)
class Gateway:
    origin: str
    folder: Path

    @property
    def url(self):
        return f"{self.origin}/rocserve/"

    def client(self, key=KEY):
        return httpx.Client(base_url=self.url, headers={"X-API-Key": key} if key else {}, timeout=120)

    def log(self):
        return (self.folder / "stdout").read_text() + (self.folder / "stderr").read_text()

    def calls(self):
        return [json.loads(line) for line in (self.folder / "stdout").read_text().split("\n")[:-1]]


def running_replica(**settings):
    return running_server(env={"ROCSERVE_ROOT_PATH": "/rocserve", "ROCSERVE_TRUSTED_PROXIES": "127.0.0.1"} | settings)


def nginx_command(folder, port, replica_ports, keys):
    # Debian puts it where only root's PATH looks.
    nginx = shutil.which("nginx") or "/usr/sbin/nginx"
    configuration = shutil.copytree(
        ROOT / "deploy/nginx", folder / "configuration", ignore=shutil.ignore_patterns("api-keys.conf")
    )
    listen, replicas = configuration / "listen.conf", configuration / "replicas.conf"
    listen.write_text(listen.read_text().replace("listen 8080", f"listen 127.0.0.1:{port}"))
    ports = iter(replica_ports)
    replicas.write_text(re.sub(r"(?m)^server \S+", lambda _: f"server 127.0.0.1:{next(ports)}", replicas.read_text()))
    if keys is not None:
        (configuration / "api-keys.conf").write_text(keys)
    return [nginx, "-p", folder, "-e", "stderr", "-c", configuration / "nginx.conf"]


@contextmanager
def running_gateway(folder, replica_ports, keys=KEYS):
    port = free_port()
    gateway = Gateway(f"http://127.0.0.1:{port}", folder)
    with (folder / "stdout").open("ab") as stdout, (folder / "stderr").open("ab") as stderr:
        process = subprocess.Popen(nginx_command(folder, port, replica_ports, keys), stdout=stdout, stderr=stderr)

    def is_up():
        assert process.poll() is None, gateway.log()
        with suppress(httpx.ConnectError):
            return httpx.get(f"{gateway.origin}/health").status_code == 204

    try:
        wait_until(is_up)
        yield gateway
    finally:
        process.terminate()
        process.wait()
