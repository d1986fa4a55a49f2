"""Measures the children, and stops those that take too much memory or time.

When they outgrow the budget together, the oldest task goes on, and the youngest is stopped to be run again later.
"""

import asyncio
import time
from dataclasses import dataclass

from rocserve.refusal import Refusal
from rocserve.settings import Settings
from rocserve.web import problems
from rocserve.web.budget import LIBRARY_BYTES, MIB
from rocserve.web.children import Child
from rocserve.web.memory import Memory
from rocserve.web.room import Holding

WATCH_SECONDS = 0.005
# The processor time after which a task with a small body no longer counts as quick.
QUICK_SECONDS = 0.25
# The most that reading may take, in multiples of the limit on a body's decoded size.
READING_GROWTH = 6
# A child that has only loaded its libraries and done small tasks stays below this.
MODEST_CHILD = 32 * MIB


@dataclass(eq=False)
class Attempt:
    """One try at a task. If it is stopped without a `refusal`, it lacked only room."""

    body_bytes: int
    answer: Holding
    quick: bool
    expected: int
    """A guess at the bytes that the child will take."""
    needs: int = 0
    """The bytes that an earlier attempt was seen to need."""
    wants_new_child: bool = False
    child: Child | None = None
    reading: bool = True
    answered: bool = False
    began: float | None = None
    """The child's processor time when it was first looked at."""
    stopped_at_size: int | None = None
    refusal: Refusal | None = None
    out_of_time: bool = False
    timer: asyncio.TimerHandle | None = None

    @property
    def size(self) -> int:
        return self.child.size if self.child else 0

    def stop(self, refusal: Refusal | None = None) -> None:
        """The request then finds its child gone."""
        self.stopped_at_size, self.refusal = self.size, refusal
        if self.child:
            self.child.kill()


class Watch:
    def __init__(self, settings: Settings, memory: Memory) -> None:
        self._settings = settings
        self._memory = memory
        self._looked_at = 0.0
        self.ceiling = memory.budget + LIBRARY_BYTES
        self.idle: list[Child] = []
        self.running: list[Attempt] = []
        """The oldest first."""

    def follow(self, attempt: Attempt) -> None:
        """Keeps looking until the attempt's timer is cancelled."""

        def look_again() -> None:
            self.follow(attempt)
            self.look_if_due()

        attempt.timer = asyncio.get_running_loop().call_later(WATCH_SECONDS, look_again)

    def look_if_due(self) -> None:
        if time.monotonic() - self._looked_at >= WATCH_SECONDS / 2:
            self.look()

    def look(self) -> None:
        self._looked_at = time.monotonic()
        for attempt in self.running:
            if attempt.child and attempt.child.alive:
                self._check(attempt, attempt.child)
        left = self.ceiling - sum(attempt.size for attempt in self.running) - sum(map(Child.measure, self.idle))
        if self._memory.kept() > left:
            self._memory.trim()
            self._free(self._memory.held - left)

    def _check(self, attempt: Attempt, child: Child) -> None:
        size, clock = child.measure(), child.processor_seconds()
        attempt.began = clock if attempt.began is None else attempt.began
        seconds, waits_to_answer = clock - attempt.began, attempt.answered and not attempt.answer.size
        if seconds > self._settings.max_seconds:
            attempt.out_of_time = True
            attempt.stop(problems.too_much_time(self._settings))
        elif attempt.reading and size > READING_GROWTH * self._settings.max_body_bytes + 2 * LIBRARY_BYTES:
            attempt.stop(problems.too_large(self._settings, "once decoded"))
        elif size + attempt.body_bytes + attempt.answer.size > self.ceiling:
            attempt.stop(problems.too_much_memory())
        elif attempt.quick and (seconds > QUICK_SECONDS or waits_to_answer):
            # It takes a place among the slow ones, or else goes back to wait for one.
            if sum(not each.quick for each in self.running) < self._settings.threads:
                attempt.quick = False
            else:
                attempt.stop()

    def _free(self, excess: int) -> None:
        while excess > 0 and self.idle:
            largest = max(self.idle, key=lambda child: child.size)
            excess -= largest.size
            self.idle.remove(largest)
            largest.discard()
        for attempt in reversed(self.running):
            if excess > 0 and attempt.size > MODEST_CHILD // 2:
                excess -= attempt.size
                attempt.stop()
