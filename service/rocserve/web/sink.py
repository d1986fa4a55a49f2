"""Reads a known number of bytes from a socket straight into their final place."""

import asyncio
from collections.abc import Callable

# The loop accepts one connection on each of its rounds. If every upload read on every round, a probe that had
# connected behind many of them would wait for all their bytes.
_TURN = asyncio.Lock()


class _Sink(asyncio.BufferedProtocol):
    def __init__(self, transport: asyncio.Transport, space: memoryview, progress: Callable[[int], None]) -> None:
        self.transport = transport
        self.owner = transport.get_protocol()
        self.space = space
        self.progress = progress
        self.stirred = asyncio.Event()

    def get_buffer(self, sizehint: int) -> memoryview:
        return self.space

    def buffer_updated(self, nbytes: int) -> None:
        self.space = self.space[nbytes:]
        self.progress(nbytes)
        self.transport.pause_reading()
        self.stirred.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.owner.connection_lost(exc)
        self.stirred.set()

    def pause_writing(self) -> None:
        self.owner.pause_writing()

    def resume_writing(self) -> None:
        self.owner.resume_writing()


async def fill(transport: asyncio.Transport, space: memoryview, progress: Callable[[int], None]) -> bool:
    """Borrow a paused transport until `space` is full, or give false if it closes first. It is left paused."""
    if transport.is_closing():
        return False
    sink = _Sink(transport, space, progress)
    transport.set_protocol(sink)
    try:
        while sink.space:
            async with _TURN:
                await asyncio.sleep(0)
            if transport.is_closing():
                return False
            sink.stirred.clear()
            transport.resume_reading()
            await sink.stirred.wait()
        return True
    finally:
        sink.space.release()
        if not transport.is_closing():
            transport.pause_reading()
            transport.set_protocol(sink.owner)
