"""Runs each task in a child process, and retries it if it was stopped because of other tasks.

The memory estimate from a body's size only decides how many tasks start together. The watchdog enforces the limits.
"""

import asyncio
import math
import time
from contextlib import suppress
from functools import partial

import psutil

from rocserve.errors import RequestError
from rocserve.render import HTML, PNG, SVG
from rocserve.settings import Settings
from rocserve.web import logs, problems
from rocserve.web.budget import MIB
from rocserve.web.children import Child, Launcher
from rocserve.web.memory import SMALL_BODY, Reservation, WaitQueue, WorkerMemory
from rocserve.web.task import Outcome, Progress, Task
from rocserve.web.watchdog import Attempt, Watchdog

# The children that are set aside for small bodies, in addition to the `threads` setting.
FAST_CHILDREN = 2
# The memory that a task typically takes, as a multiple of its body's size.
TYPICAL_GROWTH = 4
# The most uploads that are read from in one iteration of the event loop.
UPLOADS_PER_ITERATION = 8
# A fork server that is dying can fail a few launches before it is seen to have exited.
LAUNCH_TRIES = 4


class Scheduler:
    def __init__(self, settings: Settings) -> None:
        self._queue = WaitQueue(settings.queue_seconds)
        self.memory = WorkerMemory(settings, self._queue)
        self.launcher = Launcher()
        self.watchdog = Watchdog(settings, self.memory)
        self.upload_slots = asyncio.Semaphore(UPLOADS_PER_ITERATION)
        self._settings = settings

    async def run(self, task: Task, body: list[bytes], response: Reservation) -> tuple[Outcome, bytearray]:
        """The task's outcome and response body, whose bytes `response` then reserves. Cancelling kills the child."""
        length, retry_until = sum(map(len, body)), math.inf
        draws = task.media_type in (SVG, PNG, HTML)
        attempt = Attempt(length, response, draws, length <= SMALL_BODY, TYPICAL_GROWTH * length)
        while time.monotonic() <= retry_until:
            self.watchdog.waiting.append(attempt)
            try:
                await self._queue.wait(partial(self._try_start, attempt))
                return await self._run_in(attempt, await self._assign_child(attempt), task, body)
            except ConnectionError:
                response.release()
            finally:
                self._finish(attempt)
            attempt = _retry(attempt, task)
            if not attempt.needs_new_child:
                retry_until = min(retry_until, time.monotonic() + self._settings.queue_seconds)
        raise problems.overloaded()

    def close(self) -> None:
        while self.watchdog.idle:
            self.watchdog.idle.pop().discard()
        self.launcher.close()

    def _try_start(self, attempt: Attempt) -> bool:
        running, waiting, threads = self.watchdog.running, self.watchdog.waiting, self._settings.threads
        most = threads + FAST_CHILDREN
        if attempt.fast:
            # A plot may first import matplotlib, which is never interrupted, so plots leave one child to the others.
            is_crowding = attempt.draws and sum(each.draws or not each.fast for each in running) >= most - 1
            may_start = len(running) < most and not is_crowding
        else:
            slow = [max(each.estimated_bytes, each.size) for each in running if not each.fast]
            free = self.watchdog.memory_limit - self.memory.reserved
            first = next((each for each in waiting if not each.fast and each.required_bytes <= free), None)
            fits = not slow or attempt.estimated_bytes + sum(slow) <= free
            may_start = first is attempt and fits and len(slow) < threads
        if may_start:
            waiting.remove(attempt)
            running.append(attempt)
        return may_start

    async def _assign_child(self, attempt: Attempt) -> Child:
        idle = self.watchdog.idle
        if idle and not attempt.needs_new_child:
            attempt.child = idle.pop()
            attempt.inherited_bytes = attempt.child.size
            return attempt.child
        if idle:
            idle.pop(0).discard()  # The new child replaces it.
        for _ in range(LAUNCH_TRIES):
            child = attempt.child = self.launcher.launch()
            with suppress(ConnectionError, psutil.NoSuchProcess):
                await child.handshake(self._settings)
                return child
            child.discard()
        raise ChildProcessError("A child could not start.")

    async def _run_in(self, attempt: Attempt, child: Child, task: Task, body: list[bytes]) -> tuple[Outcome, bytearray]:
        self.watchdog.watch(attempt)
        await child.send(task, body)
        message, length = await child.receive()
        while isinstance(message, Progress):
            attempt.record(message)
            message, length = await child.receive()
        attempt.parsing = False
        attempt.computed, attempt.response.pool = True, self.memory.pool_for(length, self.memory.responses)
        await attempt.response.grow(length)
        if length > MIB:
            self.watchdog.check()  # The response is about to be in the memory of both processes.
        if not child.alive:
            raise ConnectionAbortedError
        content = await child.receive_bytes(length)
        if child.alive:
            attempt.child = None
            self.watchdog.idle.append(child)
        return message, content

    def _finish(self, attempt: Attempt) -> None:
        if attempt.timer:
            attempt.timer.cancel()
        if attempt.child:
            attempt.child.discard()
        (self.watchdog.waiting if attempt in self.watchdog.waiting else self.watchdog.running).remove(attempt)
        self._queue.notify()


def _retry(last: Attempt, task: Task) -> Attempt:
    """The next attempt after a child died in the middle of a task. Raises the error if a retry would not help."""
    if isinstance(last.verdict, RequestError):
        raise last.verdict
    if last.verdict:
        return last.verdict
    if last.inherited_bytes is not None:
        return last.in_new_child()
    logs.write("error", "crash", request_id=task.request_id, reading=last.parsing)
    raise problems.unreadable() if last.parsing else problems.failed()
