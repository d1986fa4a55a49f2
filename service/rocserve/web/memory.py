"""One worker's memory budget, and its pools for the request and response bodies that it holds."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass

from rocserve.settings import Settings
from rocserve.web import problems, tuning
from rocserve.web.budget import MIB, worker_budget

# A connection buffers this many bytes in any case, so making a smaller body wait would save no memory.
TINY_BODY = 2**16
SMALL_BODY = MIB // 2
# Buffering more request bodies than this, over all workers, would only make the queue longer.
MAX_LARGE_POOL = 512 * MIB
MAX_SMALL_POOL = 128 * MIB


class WaitQueue:
    """Requests that wait for memory or a child, in order of arrival. Notify it whenever either is released."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._waiting: dict[asyncio.Future[None], Callable[[], bool]] = {}

    async def wait(self, acquire: Callable[[], bool], waited: float = 0) -> float:
        """Calls `acquire` now and on each `notify`, until it succeeds. Raises a 503 after the timeout.

        The seconds already `waited` count towards the timeout. Returns their new total.
        """
        if acquire():
            return waited
        acquired, start = asyncio.get_running_loop().create_future(), time.monotonic()
        self._waiting[acquired] = acquire
        try:
            await asyncio.wait([acquired], timeout=self._timeout - waited)
        finally:
            del self._waiting[acquired]
        if not acquired.done():
            raise problems.overloaded()
        return waited + time.monotonic() - start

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
    queue: WaitQueue
    used: int = 0
    overdrawn_by: "Reservation | None" = None


@dataclass(eq=False)
class Reservation:
    """The bytes that one body takes from a pool. `length` is its final size, if that is known and fits the pool."""

    pool: Pool
    length: int | None = None
    size: int = 0
    waited: float = 0
    """The seconds spent waiting, over all of the body's chunks."""

    def size_after(self, more: int) -> int:
        """A lower bound on the body's final size, once `more` bytes have arrived: its length, if that is known."""
        return self.size + more if self.length is None else self.length

    async def grow(self, more: int) -> None:
        self.waited = await self.pool.queue.wait(lambda: self._acquire(more), self.waited)

    def release(self) -> None:
        if not self.size:
            return
        self.pool.used -= self.size
        self.size = 0
        if self.pool.overdrawn_by is self:
            self.pool.overdrawn_by = None
        self.pool.queue.notify()

    def _acquire(self, more: int) -> bool:
        pool, target = self.pool, self.size_after(more)
        if target > TINY_BODY and pool.used - self.size + target > pool.capacity:
            if self.length is not None or pool.overdrawn_by not in (None, self):
                return False
            pool.overdrawn_by = self
        pool.used += more
        self.size += more
        return True


class WorkerMemory:
    def __init__(self, settings: Settings, queue: WaitQueue) -> None:
        self.budget = budget = worker_budget(settings)
        small = min(budget // 16, MAX_SMALL_POOL)
        large = min(budget // 4, max(MAX_LARGE_POOL // settings.workers, settings.max_body_bytes))
        self._small, self.requests, self.responses = Pool(small, queue), Pool(large, queue), Pool(large // 2, queue)
        self._peak = 0

    def pool_for(self, length: int | None, large: Pool) -> Pool:
        """The pool for a body. Small ones have their own, so that large ones cannot starve them."""
        return self._small if length is not None and length <= min(SMALL_BODY, self._small.capacity) else large

    @property
    def reserved(self) -> int:
        return self._small.used + self.requests.used + self.responses.used

    def peak(self) -> int:
        """The most bytes reserved since the last `trim`. The allocator keeps that much, even if it is now unused."""
        self._peak = max(self._peak, self.reserved)
        return self._peak

    def trim(self) -> None:
        """Returns unused memory to the operating system."""
        if self._peak > self.reserved + MIB:
            tuning.return_memory()
            self._peak = self.reserved

    def trim_if_idle(self) -> None:
        if not self.reserved:
            self.trim()
