"""Measures the child processes, and kills those that take too much memory or CPU time.

When the children exceed the budget together, the oldest task continues, and the newest is killed and retried later.
"""

import asyncio
import time
from dataclasses import dataclass

from rocserve.errors import RequestError
from rocserve.settings import Settings
from rocserve.web import problems
from rocserve.web.budget import LIBRARY_BYTES, MIB
from rocserve.web.children import Child
from rocserve.web.memory import Reservation, WorkerMemory
from rocserve.web.task import Progress

CHECK_SECONDS = 0.005
# The CPU time after which a task with a small body no longer counts as fast.
FAST_SECONDS = 0.25
# The most memory that parsing a body may take, as a multiple of `max_body_bytes`.
PARSING_GROWTH = 6
# A child that has only imported its libraries and run small tasks stays below this size.
SMALL_CHILD = 32 * MIB


@dataclass(eq=False)
class Attempt:
    """One run of a task in a child."""

    body_bytes: int
    response: Reservation
    draws: bool
    """Whether its response has a plot."""
    fast: bool
    """Whether it may use one of the children that are set aside for small bodies."""
    estimated_bytes: int
    required_bytes: int = 0
    """The size that an earlier attempt's child had reached when it was stopped."""
    needs_new_child: bool = False
    child: Child | None = None
    inherited_bytes: int | None = None
    """The size at which earlier tasks left the child. None if the child is new."""
    parsing: bool = True
    computed: bool = False
    importing: bool = False
    cpu_seconds: float = 0
    """The CPU time charged so far. Importing a library is a cost of the child, and is not charged to the task."""
    cpu_clock: float | None = None
    verdict: "Attempt | RequestError | None" = None
    """Once the watchdog has stopped this attempt: the next attempt, or the error to respond with."""
    timer: asyncio.TimerHandle | None = None

    @property
    def size(self) -> int:
        return self.child.size if self.child else 0

    def record(self, progress: Progress) -> None:
        if progress is Progress.BODY_PARSED:
            self.parsing = False
        else:
            self.charge_cpu()
            self.importing = progress is Progress.IMPORT_STARTED

    def charge_cpu(self) -> None:
        previous, self.cpu_clock = self.cpu_clock, self.child.cpu_seconds() if self.child else 0
        if previous is not None and not self.importing:
            self.cpu_seconds += self.cpu_clock - previous

    def postponed(self) -> "Attempt":
        """The next attempt, which waits for as much memory as this one has taken."""
        estimate = max(self.estimated_bytes, 2 * self.size)
        return Attempt(self.body_bytes, self.response, self.draws, False, estimate, required_bytes=self.size)

    def in_new_child(self) -> "Attempt":
        """The next attempt, if this one may have failed because of what earlier tasks left in its child."""
        estimate = self.estimated_bytes
        return Attempt(self.body_bytes, self.response, self.draws, self.fast, estimate, needs_new_child=True)

    def stop(self, verdict: "Attempt | RequestError") -> None:
        """Kills the child. The scheduler then gets a `ConnectionError`, and reads the verdict."""
        self.verdict = verdict
        if self.child:
            self.child.kill()

    def stop_for_memory(self, error: RequestError) -> None:
        self.stop(self.in_new_child() if (self.inherited_bytes or 0) > SMALL_CHILD else error)


class Watchdog:
    def __init__(self, settings: Settings, memory: WorkerMemory) -> None:
        self._settings = settings
        self._memory = memory
        self._checked_at = 0.0
        self.memory_limit = memory.budget + LIBRARY_BYTES
        self.idle: list[Child] = []
        # Both lists have the oldest attempt first.
        self.running: list[Attempt] = []
        self.waiting: list[Attempt] = []

    def watch(self, attempt: Attempt) -> None:
        """Checks the children periodically, until the attempt's timer is cancelled."""

        def tick() -> None:
            self.watch(attempt)
            self.check_if_due()

        attempt.timer = asyncio.get_running_loop().call_later(CHECK_SECONDS, tick)

    def check_if_due(self) -> None:
        if time.monotonic() - self._checked_at >= CHECK_SECONDS / 2:
            self.check()

    def check(self) -> None:
        self._checked_at = time.monotonic()
        for attempt in self.running:
            if attempt.child and attempt.child.alive:
                self._enforce_limits(attempt, attempt.child)
        left = self.memory_limit - sum(attempt.size for attempt in self.running) - sum(map(Child.measure, self.idle))
        if self._memory.peak() > left:
            self._memory.trim()
            self._reclaim(self._memory.reserved - left)

    def _enforce_limits(self, attempt: Attempt, child: Child) -> None:
        attempt.charge_cpu()
        size, response_is_blocked = child.measure(), attempt.computed and not attempt.response.size
        if attempt.cpu_seconds > self._settings.max_seconds:
            attempt.stop(problems.too_much_time(self._settings))
        elif attempt.parsing and size > PARSING_GROWTH * self._settings.max_body_bytes + 2 * LIBRARY_BYTES:
            attempt.stop_for_memory(problems.too_large(self._settings, "once decoded"))
        elif size + attempt.body_bytes + attempt.response.size > self.memory_limit:
            attempt.stop_for_memory(problems.too_much_memory())
        elif attempt.fast and (attempt.cpu_seconds > FAST_SECONDS or response_is_blocked):
            # The task has turned out to be slow. If the slow slots are full, it runs until a fast task needs its child.
            if sum(not each.fast for each in self.running) < self._settings.threads:
                attempt.fast = False
            elif any(each.fast for each in self.waiting):
                attempt.stop(attempt.postponed())

    def _reclaim(self, excess: int) -> None:
        """Frees `excess` bytes by killing idle children, the largest first, and then running ones, the newest first."""
        while excess > 0 and self.idle:
            largest = max(self.idle, key=lambda child: child.size)
            excess -= largest.size
            self.idle.remove(largest)
            largest.discard()
        for attempt in reversed(self.running):
            if excess > 0 and attempt.size > SMALL_CHILD // 2:
                excess -= attempt.size
                attempt.stop(attempt.postponed())
