"""The server's side of its child processes: starting one, talking to it, measuring it and stopping it.

The stock pools do not fit. They cannot tell which process has a task, and they copy a body twice more to pickle it.
`multiprocessing`'s fork server needs a writable folder, and runs the main script again in each child.
"""

import asyncio
import multiprocessing
import os
import pickle
import socket
import subprocess
import sys
import weakref
from contextlib import suppress
from typing import Any

import psutil

from rocserve.web.child import HEAD, PID, pack, serve_spawned

# Elsewhere, forking is missing or unsafe, and each child takes a second to start afresh.
CAN_FORK = sys.platform == "linux"
SOCKET_BUFFER = 2**21
# The pages that a child copies as it writes to them, which its resident size does not show.
COPIED_BYTES = 10 * 2**20
ONE_WRITE = 2**19


class Child:
    """A child process. When it has ended, talking to it raises `ConnectionError`."""

    def __init__(self, line: socket.socket) -> None:
        self._line = line
        self._process: psutil.Process | None = None
        self._inherited = 0
        self.used = False
        self.size = 0
        """The bytes that it has taken since it started, when last measured."""
        self._close = weakref.finalize(self, line.close)

    async def greet(self, limits: object) -> None:
        try:
            [pid] = PID.unpack(await self.receive_bytes(PID.size))
        except ConnectionError:
            raise ChildProcessError("A child could not start.") from None
        self._process = psutil.Process(pid)
        self._inherited, self.size = self.measure() - COPIED_BYTES, COPIED_BYTES
        await self.send(limits, [])

    @property
    def alive(self) -> bool:
        return self._process is not None

    async def send(self, value: object, body: list[bytes]) -> None:
        length = sum(map(len, body))
        pieces = [pack(value, length), *body]
        # Each write wakes the child, which costs more than copying a small body.
        for piece in [b"".join(pieces)] if length <= ONE_WRITE else pieces:
            await asyncio.get_running_loop().sock_sendall(self._line, piece)

    async def receive(self) -> tuple[Any, int]:
        """A message's value, and how many bytes follow it."""
        pickled, length = HEAD.unpack(await self.receive_bytes(HEAD.size))
        return pickle.loads(await self.receive_bytes(pickled)), length

    async def receive_bytes(self, length: int) -> bytearray:
        received = bytearray(length)
        space = memoryview(received)
        while space:
            try:
                count = self._line.recv_into(space)
            except BlockingIOError:
                count = await asyncio.get_running_loop().sock_recv_into(self._line, space)
            if not count:
                raise ConnectionResetError
            space = space[count:]
        return received

    def measure(self) -> int:
        with suppress(psutil.Error):
            if self._process:
                memory = self._process.memory_info()
                # Pages of files, which are the libraries' code, are shared with the other processes.
                self.size = max(0, memory.rss - getattr(memory, "shared", 0) - self._inherited)
        return self.size

    def processor_seconds(self) -> float:
        with suppress(psutil.Error):
            if self._process:
                times = self._process.cpu_times()
                return times.user + times.system
        return 0

    def kill(self) -> None:
        with suppress(psutil.Error):
            if self._process:
                self._process.kill()
        self._process, self.size = None, 0

    def discard(self) -> None:
        self.kill()
        self._close()


class ForkServer:
    """A process that has loaded the package, so that a new child takes milliseconds."""

    def __init__(self) -> None:
        self._orders, theirs = socket.socketpair()
        with theirs:
            # BLAS threads spin on cores that others need. The session is its own, so that it can end all its children.
            environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
            command = [sys.executable, "-P", "-m", "rocserve.web.child"]
            self.process = subprocess.Popen(command, stdin=theirs.fileno(), env=environment, start_new_session=True)
        self.close = weakref.finalize(self, _end, self._orders, self.process)

    def fork(self, line: socket.socket) -> None:
        socket.send_fds(self._orders, [b"+"], [line.fileno()])


def _end(orders: socket.socket, process: subprocess.Popen[bytes]) -> None:
    orders.close()
    process.wait()


class Launcher:
    """Starts children in the best way that the platform has."""

    def __init__(self) -> None:
        self._fork_server: ForkServer | None = None

    def prepare(self) -> ForkServer | None:
        if CAN_FORK and (self._fork_server is None or self._fork_server.process.poll() is not None):
            self._fork_server = ForkServer()
        return self._fork_server

    def launch(self) -> Child:
        ours, theirs = socket.socketpair()
        child = Child(ours)
        with theirs:
            for end in (ours, theirs):
                end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SOCKET_BUFFER)
            ours.setblocking(False)
            if fork_server := self.prepare():
                fork_server.fork(theirs)
            else:
                multiprocessing.get_context("spawn").Process(target=serve_spawned, args=[theirs], daemon=True).start()
        return child

    def close(self) -> None:
        if self._fork_server:
            self._fork_server.close()
