"""Pools of memory for the request and response bodies that a worker holds."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from rocserve.web import problems

# A connection buffers this many bytes in any case, so making a smaller body wait would save no memory.
TINY_BODY = 2**16


class WaitQueue:
    """Requests that wait for a resource, in order of arrival."""

    def __init__(self) -> None:
        self._waiting: dict[asyncio.Future[None], Callable[[], bool]] = {}

    async def wait(self, acquire: Callable[[], bool], timeout: float) -> None:
        """Calls `acquire` now and on each `notify`, until it succeeds. Raises a 503 after `timeout` seconds."""
        if acquire():
            return
        acquired = asyncio.get_running_loop().create_future()
        self._waiting[acquired] = acquire
        try:
            await asyncio.wait([acquired], timeout=timeout)
        finally:
            del self._waiting[acquired]
        if not acquired.done():
            raise problems.overloaded()

    def notify(self) -> None:
        for acquired, acquire in self._waiting.items():
            if not acquired.done() and acquire():
                acquired.set_result(None)


@dataclass(eq=False)
class Pool:
    """A byte capacity. Only bytes that have arrived count, so a declared Content-Length alone blocks no other request.

    Requests cannot deadlock. A body of known length grows only while all the rest of it fits, so at least one can
    always finish (the banker's algorithm; Dijkstra, 1965). Of the bodies of unknown length, one at a time may exceed
    the capacity.
    """

    capacity: int
    used: int = 0
    overdrawn_by: "Reservation | None" = None
    queue: WaitQueue = field(default_factory=WaitQueue)


@dataclass(eq=False)
class Reservation:
    """The bytes that one body takes from a pool. `length` is its final size, if that is known and fits the pool."""

    pool: Pool
    timeout: float
    length: int | None = None
    size: int = 0

    async def grow(self, more: int) -> None:
        await self.pool.queue.wait(lambda: self._acquire(more), self.timeout)

    def release(self) -> None:
        self.pool.used -= self.size
        self.size = 0
        if self.pool.overdrawn_by is self:
            self.pool.overdrawn_by = None
        self.pool.queue.notify()

    def _acquire(self, more: int) -> bool:
        pool, target = self.pool, self.size + more if self.length is None else self.length
        if target > TINY_BODY and pool.used - self.size + target > pool.capacity:
            if self.length is not None or pool.overdrawn_by not in (None, self):
                return False
            pool.overdrawn_by = self
        pool.used += more
        self.size += more
        return True
