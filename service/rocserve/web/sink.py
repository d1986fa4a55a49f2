"""Reads a known number of bytes from a socket straight into their final place."""

import asyncio
from collections.abc import Callable


class _Sink(asyncio.BufferedProtocol):
    def __init__(self, transport: asyncio.Transport, space: memoryview, progress: Callable[[int], None]) -> None:
        self.transport = transport
        self.owner = transport.get_protocol()
        self.space = space
        self.progress = progress
        self.finished: asyncio.Future[bool] = asyncio.get_running_loop().create_future()

    def get_buffer(self, sizehint: int) -> memoryview:
        return self.space

    def buffer_updated(self, nbytes: int) -> None:
        self.space = self.space[nbytes:]
        self.progress(nbytes)
        if not self.space:
            # What follows belongs to the next request.
            self.transport.pause_reading()
            self._finish(True)

    def connection_lost(self, exc: Exception | None) -> None:
        self.owner.connection_lost(exc)
        self._finish(False)

    def pause_writing(self) -> None:
        self.owner.pause_writing()

    def resume_writing(self) -> None:
        self.owner.resume_writing()

    def _finish(self, filled: bool) -> None:
        if not self.finished.done():
            self.finished.set_result(filled)


async def fill(transport: asyncio.Transport, space: memoryview, progress: Callable[[int], None]) -> bool:
    """Borrow a paused transport until `space` is full, or give false if it closes first. It is left paused."""
    if transport.is_closing():
        return False
    sink = _Sink(transport, space, progress)
    transport.set_protocol(sink)
    transport.resume_reading()
    try:
        return await sink.finished
    finally:
        sink.space.release()
        if not transport.is_closing():
            transport.pause_reading()
            transport.set_protocol(sink.owner)
