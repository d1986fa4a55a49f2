"""A real rocserve process for tests and benchmarks, on a free loopback port."""

import atexit
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psutil


@dataclass(frozen=True)
class Server:
    url: str
    process: subprocess.Popen
    log_file: Path

    @property
    def address(self):
        return "127.0.0.1", int(self.url.rpartition(":")[2])

    @cached_property
    def client(self):
        """An HTTP client for this server. It keeps no connection open, so it needs no closing."""
        limits = httpx.Limits(max_keepalive_connections=0)
        return httpx.Client(base_url=self.url, timeout=300, trust_env=False, limits=limits)

    def log(self):
        """Everything printed so far, on standard output and standard error."""
        return self.log_file.read_text()

    def events(self, event):
        """The log's whole lines of one kind, parsed."""
        lines = (json.loads(line) for line in self.log().split("\n")[:-1] if line.startswith("{"))
        return [line for line in lines if line["event"] == event]

    def workers(self):
        """The live processes that serve requests."""
        started = re.findall(r"Started server process \[(\d+)\]", self.log())
        main = psutil.Process(self.process.pid)
        return [process for process in (main, *main.children()) if str(process.pid) in started]

    def family(self):
        """Every process of the server."""
        main = psutil.Process(self.process.pid)
        return [main, *main.children(recursive=True)]

    def children(self):
        """The processes that compute, which each worker's fork server has made."""
        return [child for worker in self.workers() for forks in worker.children() for child in forks.children()]

    def memory(self):
        """What a container would count, in bytes: a page that the processes share counts once. Linux only."""
        total = 0
        for process in self.family():
            with suppress(psutil.NoSuchProcess):
                total += process.memory_full_info().pss
        return total

    def allocated(self):
        """The bytes of anonymous memory. `memory()` also moves when other programs load or drop the same libraries."""
        return sum((memory := process.memory_info()).rss - memory.shared for process in self.family())

    @contextmanager
    def sampling_memory(self):
        """A list that gains `memory()` every few milliseconds."""
        samples, done = [self.memory()], threading.Event()

        def sample():
            while not done.wait(0.01):
                samples.append(self.memory())

        sampler = threading.Thread(target=sample)
        sampler.start()
        try:
            yield samples
        finally:
            done.set()
            sampler.join()


def wait_until(condition, seconds=60):
    """The first true value that `condition()` gives."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {seconds} s")
        time.sleep(0.02)
    return value


@contextmanager
def running_server(*args, env=None, command=(sys.executable, "-m", "rocserve")):
    """Start `rocserve *args` with `env` added, and yield once every worker serves. It stops without draining."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("ROCSERVE_", "OTEL_"))}
    settings = {"ROCSERVE_PORT": 0, "ROCSERVE_DRAIN_SECONDS": 0, **(env or {})}
    environment = inherited | {name: str(value) for name, value in settings.items()}
    args = [str(argument) for argument in args]
    workers = int(args[args.index("--workers") + 1] if "--workers" in args else settings.get("ROCSERVE_WORKERS", 1))
    with TemporaryDirectory() as folder:
        log_file = Path(folder, "log")
        with log_file.open("ab") as log:
            process = subprocess.Popen(
                [*command, *args], env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0
            )

        def port():
            printed = log_file.read_text()
            assert process.poll() is None, f"the server did not start:\n{printed}"
            found = re.search(r"running on http://\S+:(\d+)", printed)
            return found and printed.count("Application startup complete") >= workers and found[1]

        try:
            yield Server(f"http://127.0.0.1:{wait_until(port, 120)}", process, log_file)
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()


@cache
def shared_server():
    """A server with the default settings, which starts at its first use and stops when this process ends."""
    stack = ExitStack()
    server = stack.enter_context(running_server())
    atexit.register(stack.close)
    return server
