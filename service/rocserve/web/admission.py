"""Decides which requests may go on, so that a worker stays within its memory and small requests keep moving.

A request takes room for its body, then a thread, then working memory. Each comes from a pool of its own, so that
bodies which wait can never use up what the requests ahead of them need in order to finish.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Self, TypeVar

from rocserve.refusal import Refusal, over_limit
from rocserve.settings import Settings
from rocserve.web import problems
from rocserve.web.budget import MIB, worker_budget
from rocserve.web.pool import Pool

# The connection buffers this much unasked, so nothing is saved by making such a body wait.
TINY_BODY = 2**16
SMALL_BODY = MIB // 2
SMALL_LANE_THREADS = 2
# A request on a thread gets this much without queueing behind large ones.
SMALL_WORKING_MEMORY = 8 * MIB
# More bodies than this, over all workers, only make the queue longer.
AMPLE_FOR_BODIES = 512 * MIB
AMPLE_FOR_SMALL_BODIES = 128 * MIB

Result = TypeVar("Result")


@dataclass(frozen=True)
class Lane:
    bodies: Pool
    threads: Pool


class Admission:
    """One worker's pools."""

    def __init__(self, settings: Settings) -> None:
        self.budget = budget = worker_budget(settings)
        small = min(budget // 16, AMPLE_FOR_SMALL_BODIES)
        large = min(budget // 4, max(AMPLE_FOR_BODIES // settings.workers, settings.max_body_bytes))
        self.small = Lane(Pool(small), Pool(SMALL_LANE_THREADS))
        self.large = Lane(Pool(large), Pool(settings.threads))
        self.memory = Pool(budget - small - large)
        self.executor = ThreadPoolExecutor(SMALL_LANE_THREADS + settings.threads, thread_name_prefix="evaluate")
        self.queue_seconds = settings.queue_seconds
        self.jobs_run = 0

    @property
    def bytes_in_flight(self) -> int:
        return self.small.bodies.used + self.large.bodies.used + self.memory.used

    @property
    def busy_threads(self) -> int:
        return self.small.threads.used + self.large.threads.used

    def lane_for(self, body_length: int) -> Lane:
        return self.small if body_length <= min(SMALL_BODY, self.small.bodies.capacity) else self.large


class Share:
    """What one request holds. Leaving its `with` block gives all of it back."""

    def __init__(self, admission: Admission) -> None:
        self._admission = admission
        self._held: dict[Pool, int] = {}
        self._reserved = 0
        self._loop = asyncio.get_running_loop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._give_back(*self._held)

    async def hold_body(self, length: int) -> None:
        """Room for a body of this length in all. A chunked body asks again as it grows."""
        pool = self._admission.lane_for(length).bodies
        if length > pool.capacity:
            raise _never_fits("The body", length, pool)
        await self._hold(pool, length, unqueued=TINY_BODY)

    async def hold_thread(self, lane: Lane) -> None:
        if lane.threads not in self._held:
            self._give_back(self._admission.small.threads)
            await self._hold(lane.threads, 1)

    async def expect(self, guess: int) -> None:
        """Take working memory ahead of need, since a request that waits for it halfway holds up others."""
        await self._hold_memory(min(max(guess, SMALL_WORKING_MEMORY), self._admission.memory.capacity))

    async def reserve(self, size: int) -> None:
        """Count `size` more bytes of working memory, which are about to be taken."""
        self._reserved += size
        if self._reserved > self._admission.memory.capacity:
            raise _never_fits("Answering", self._reserved, self._admission.memory)
        await self._hold_memory(self._reserved)

    def reserve_from_thread(self, size: int) -> None:
        if self._reserved + size <= self._held.get(self._admission.memory, 0):
            self._reserved += size
        else:
            asyncio.run_coroutine_threadsafe(self.reserve(size), self._loop).result()

    async def run(self, job: Callable[[], Result]) -> Result:
        """Run `job` on the thread that this share holds."""
        self._admission.jobs_run += 1
        return await self._loop.run_in_executor(self._admission.executor, job)

    def keep_only_response(self, length: int) -> None:
        """While the client reads, the response counts as a body in flight."""
        self._give_back(*self._held)
        pool = self._admission.lane_for(length).bodies
        pool.adjust(length)
        self._held[pool] = length

    async def _hold_memory(self, total: int) -> None:
        await self._hold(self._admission.memory, total, unqueued=SMALL_WORKING_MEMORY)

    async def _hold(self, pool: Pool, total: int, unqueued: int = 0) -> None:
        """Raise the holding to `total`. Up to `unqueued`, that is granted even if the pool is full."""
        more = total - self._held.get(pool, 0)
        if more <= 0:
            return
        if total <= unqueued:
            pool.adjust(more)
        # Those who already hold some go first: the sooner they finish, the sooner everyone has more.
        elif not (pool.take_now(more) or await pool.take(more, self._admission.queue_seconds, first=more < total)):
            raise problems.overloaded()
        self._held[pool] = total

    def _give_back(self, *pools: Pool) -> None:
        for pool in pools:
            if amount := self._held.pop(pool, 0):
                pool.adjust(-amount)


def _never_fits(what: str, size: int, pool: Pool) -> Refusal:
    return over_limit(
        (),
        f"{what} would take at least {size:,} bytes of memory, and ROCSERVE_MEMORY_BUDGET_BYTES leaves "
        f"{pool.capacity:,} for that. Send fewer rows, merge equal ones into `counts`, or raise the budget.",
    )
