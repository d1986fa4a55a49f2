"""Runs tasks in child processes, and stops those that take too much memory or time.

Nothing is predicted but a rough guess from the body's size, which only decides how many tasks start together. When
the children outgrow the budget, the oldest task goes on, and the youngest is stopped and run again later.
"""

import asyncio
import time
from dataclasses import dataclass

from rocserve.refusal import Refusal
from rocserve.settings import Settings
from rocserve.web import logs, problems
from rocserve.web.budget import LIBRARY_BYTES, MIB
from rocserve.web.children import Child, Launcher
from rocserve.web.memory import SMALL_BODY, Memory
from rocserve.web.room import Holding, Waiters
from rocserve.web.task import Reply, Task

WATCH_SECONDS = 0.005
# Children for small bodies alone, and the processor time after which a task no longer counts as small.
QUICK_CHILDREN = 2
QUICK_SECONDS = 0.25
# In multiples of a body: what a task usually takes, and the most that reading the largest may take.
USUAL_GROWTH = 4
READING_GROWTH = 6
MOST_ATTEMPTS = 5
# A child that has only loaded its libraries and done small tasks stays below this.
MODEST_CHILD = 32 * MIB


@dataclass(eq=False)
class Run:
    """A task on its way through the scheduler."""

    body_bytes: int
    answer: Holding
    quick: bool
    expected: int
    needs: int = 0
    """Bytes that an earlier attempt was seen to need."""
    wants_new_child: bool = False
    child: Child | None = None
    reading: bool = True
    began: float | None = None
    """The child's processor time when this attempt was first looked at."""
    stopped: bool = False
    inherited_much: bool = False
    """Whether earlier tasks had left much memory in the child."""
    refusal: Refusal | None = None
    timer: asyncio.TimerHandle | None = None

    @property
    def size(self) -> int:
        return self.child.size if self.child else 0


class Scheduler:
    def __init__(self, settings: Settings) -> None:
        self.memory = Memory(settings)
        self.launcher = Launcher()
        self._settings = settings
        self._ceiling = self.memory.budget + LIBRARY_BYTES
        self._reading_ceiling = READING_GROWTH * settings.max_body_bytes + 2 * LIBRARY_BYTES
        self._idle: list[Child] = []
        self._waiters = Waiters()
        self._waiting: list[Run] = []
        self._watched_at = 0.0
        self.running: list[Run] = []
        """The oldest first."""

    @property
    def bytes_in_flight(self) -> int:
        return self.memory.held + sum(run.size for run in self.running)

    async def run(self, task: Task, body: list[bytes], answer: Holding) -> tuple[Reply, bytearray]:
        """The reply and its bytes, for which `answer` then holds room. Cancelling this stops the child."""
        length = sum(map(len, body))
        run = Run(length, answer, quick=length <= SMALL_BODY, expected=USUAL_GROWTH * length)
        for _ in range(MOST_ATTEMPTS):
            try:
                await self._wait_for_turn(run)
                return await self._attempt(run, task, body)
            except ConnectionError:
                answer.release()
                self._judge(run, task)
            finally:
                self._finish(run)
        raise problems.overloaded()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().discard()
        self.launcher.close()

    async def _wait_for_turn(self, run: Run) -> None:
        self._waiting.append(run)
        await self._waiters.wait(lambda: self._start(run), self._settings.queue_seconds)

    def _start(self, run: Run) -> bool:
        slow = [each for each in self.running if not each.quick]
        if run.quick:
            if len(self.running) - len(slow) >= QUICK_CHILDREN + max(0, self._settings.threads - len(slow)):
                return False
        else:
            free = self._ceiling - self.memory.held
            taken = sum(max(each.expected, each.size) for each in slow)
            first = next((each for each in self._waiting if not each.quick and each.needs <= free), None)
            if first is not run or len(slow) >= self._settings.threads or (slow and taken + run.expected > free):
                return False
        self._waiting.remove(run)
        self.running.append(run)
        return True

    async def _attempt(self, run: Run, task: Task, body: list[bytes]) -> tuple[Reply, bytearray]:
        run.reading, run.began, run.stopped, run.refusal = True, None, False, None
        if self._idle and not run.wants_new_child:
            child = run.child = self._idle.pop()
        else:
            if self._idle:
                self._idle.pop(0).discard()
            child = run.child = self.launcher.launch()
            await child.greet(self._settings)
        run.inherited_much = child.size > MODEST_CHILD
        run.timer = asyncio.get_running_loop().call_later(WATCH_SECONDS, self._keep_watching, run)
        await child.send(task, body)
        reply, length = await child.receive()
        run.reading = False
        if reply is None:
            reply, length = await child.receive()
        run.answer.room = self.memory.room_for(length, self.memory.answers)
        await run.answer.grow(length)
        if length > MIB:
            self._enforce_limits()
            if run.stopped:
                raise ConnectionAbortedError
        answer = await child.receive_bytes(length)
        if not run.stopped:
            run.child, child.used = None, True
            self._idle.append(child)
        return reply, answer

    def _judge(self, run: Run, task: Task) -> None:
        """After a child has ended in mid-task: raises the refusal, unless the task deserves another attempt."""
        if run.stopped and not run.refusal:
            return
        if run.inherited_much if run.refusal else run.child and run.child.used:
            # What earlier tasks left in the child may be to blame.
            run.wants_new_child = True
        elif run.refusal:
            raise run.refusal
        else:
            logs.write("error", "crash", request_id=task.request_id, reading=run.reading)
            raise problems.unreadable() if run.reading else problems.failed()

    def _finish(self, run: Run) -> None:
        if run.timer:
            run.timer.cancel()
        if run.child:
            run.child.discard()
            run.child = None
        for runs in (self._waiting, self.running):
            if run in runs:
                runs.remove(run)
        self.notify()

    def notify(self) -> None:
        """Call when memory has been given back."""
        self._waiters.notify()

    def _keep_watching(self, run: Run) -> None:
        run.timer = asyncio.get_running_loop().call_later(WATCH_SECONDS, self._keep_watching, run)
        self.watch()

    def watch(self) -> None:
        """Measures the children and enforces the limits, unless that has just been done."""
        if time.monotonic() - self._watched_at >= WATCH_SECONDS / 2:
            self._enforce_limits()

    def _enforce_limits(self) -> None:
        self._watched_at = time.monotonic()
        for run in self.running:
            if run.child and run.child.alive:
                self._check(run, run.child)
        busy = sum(run.size for run in self.running)
        if self.memory.kept() + busy + sum(child.measure() for child in self._idle) > self._ceiling:
            self._make_room(self._ceiling - busy)

    def _check(self, run: Run, child: Child) -> None:
        size, seconds = child.measure(), child.processor_seconds()
        run.began = seconds if run.began is None else run.began
        if seconds - run.began > self._settings.max_seconds:
            run.inherited_much = False  # That is no excuse here.
            self._stop(run, problems.too_much_time(self._settings))
        elif run.reading and size > self._reading_ceiling:
            self._stop(run, problems.too_large(self._settings, "once decoded"))
        elif size + run.body_bytes + run.answer.size > self._ceiling:
            self._stop(run, problems.too_much_memory())
        elif run.quick and seconds - run.began > QUICK_SECONDS:
            if sum(not each.quick for each in self.running) >= self._settings.threads:
                self._stop(run)
            run.quick = False
            self.notify()

    def _make_room(self, free: int) -> None:
        self.memory.trim()
        free -= self.memory.held + sum(child.size for child in self._idle)
        while free < 0 and self._idle:
            largest = max(self._idle, key=lambda child: child.size)
            free += largest.size
            self._idle.remove(largest)
            largest.discard()
        for run in reversed(self.running):
            if free < 0 and run.size > MODEST_CHILD // 2:
                free += run.size
                self._stop(run)

    def _stop(self, run: Run, refusal: Refusal | None = None) -> None:
        """The task then finds its child gone. Without a refusal, it is run again."""
        if not refusal:
            run.needs, run.expected = run.size, max(run.expected, 2 * run.size)
        run.stopped, run.refusal, run.quick = True, refusal, False
        if run.child:
            run.child.kill()
