"""The worker's side of its child processes: starting, messaging, measuring and killing them.

The standard library's process pools do not fit: they cannot tell which process has a task, and pickling copies a body
twice more. `multiprocessing`'s fork server needs a writable folder, and runs the main script again in each child.
"""

import asyncio
import os
import pickle
import socket
import subprocess
import sys
import weakref
from contextlib import suppress
from multiprocessing import get_context
from typing import Any

import psutil

from rocserve.web.child import HEADER, pack, serve_spawned

# On other platforms, forking is unavailable or unsafe, and each child takes a second to start a new interpreter.
CAN_FORK = sys.platform == "linux"
SOCKET_BUFFER = 2**21
# An estimate of a child's copy-on-write pages, which its resident size does not show.
COPIED_BYTES = 10 * 2**20
MAX_JOINED_BODY = 2**19


class Child:
    """A child process. After it has exited, sending and receiving raise `ConnectionError`."""

    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._process: psutil.Process | None = None
        self._inherited = 0
        self.size = 0
        """The bytes that the child had allocated since its start, when it was last measured."""
        self._close = weakref.finalize(self, channel.close)

    async def handshake(self, limits: object) -> None:
        pid, _ = await self.receive()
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
        for piece in [b"".join(pieces)] if length <= MAX_JOINED_BODY else pieces:
            await asyncio.get_running_loop().sock_sendall(self._channel, piece)

    async def receive(self) -> tuple[Any, int]:
        """The next message's value, and the length of the body that follows it."""
        pickled, length = HEADER.unpack(await self.receive_bytes(HEADER.size))
        return pickle.loads(await self.receive_bytes(pickled)), length

    async def receive_bytes(self, length: int) -> bytearray:
        received = bytearray(length)
        space = memoryview(received)
        while space:
            try:
                count = self._channel.recv_into(space)
            except BlockingIOError:
                count = await asyncio.get_running_loop().sock_recv_into(self._channel, space)
            if not count:
                raise ConnectionResetError
            space = space[count:]
        return received

    def measure(self) -> int:
        with suppress(psutil.Error):
            if self._process:
                memory = self._process.memory_info()
                # File-backed pages, which hold the libraries' code, are shared with the other processes.
                self.size = max(0, memory.rss - getattr(memory, "shared", 0) - self._inherited)
        return self.size

    def cpu_seconds(self) -> float:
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
    """A process that has already imported the package, so that it can fork a new child in milliseconds."""

    def __init__(self) -> None:
        self._control, child_end = socket.socketpair()
        with child_end:
            # Idle BLAS threads busy-wait. A new session lets the fork server kill its children as one process group.
            environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
            command = [sys.executable, "-P", "-m", "rocserve.web.child"]
            self.process = subprocess.Popen(command, stdin=child_end.fileno(), env=environment, start_new_session=True)
        self.close = weakref.finalize(self, _shut_down, self._control, self.process)

    def fork(self, channel: socket.socket) -> None:
        try:
            socket.send_fds(self._control, [b"+"], [channel.fileno()])
        except ConnectionError:
            self.close()  # It is exiting. The child's handshake fails, and the next launch starts a new fork server.


def _shut_down(control: socket.socket, process: subprocess.Popen[bytes]) -> None:
    control.close()
    process.wait()


class Launcher:
    """Starts children: from a fork server where the platform allows it, and otherwise by spawning."""

    def __init__(self) -> None:
        self._fork_server: ForkServer | None = None

    def prepare(self) -> ForkServer | None:
        if CAN_FORK and (self._fork_server is None or self._fork_server.process.poll() is not None):
            self._fork_server = ForkServer()
        return self._fork_server

    def launch(self) -> Child:
        parent_end, child_end = socket.socketpair()
        child = Child(parent_end)
        with child_end:
            for end in (parent_end, child_end):
                end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SOCKET_BUFFER)
            parent_end.setblocking(False)
            if fork_server := self.prepare():
                fork_server.fork(child_end)
            else:
                get_context("spawn").Process(target=serve_spawned, args=[child_end], daemon=True).start()
        return child

    def close(self) -> None:
        if self._fork_server:
            self._fork_server.close()
