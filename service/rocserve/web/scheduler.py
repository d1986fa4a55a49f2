"""Gives each task its turn in a child process, and another if it was stopped through no fault of its own.

Nothing is predicted but a rough guess from the body's size, which only decides how many tasks start together.
"""

import asyncio
import math
import time
from functools import partial

from rocserve.settings import Settings
from rocserve.web import logs, problems
from rocserve.web.budget import MIB
from rocserve.web.children import Child, Launcher
from rocserve.web.memory import SMALL_BODY, Memory
from rocserve.web.room import Holding, Waiters
from rocserve.web.task import Reply, Task
from rocserve.web.watch import MODEST_CHILD, Attempt, Watch

# Children that are kept for small bodies, beside those that `threads` allows.
QUICK_CHILDREN = 2
# What a task usually takes, in multiples of its body.
USUAL_GROWTH = 4
# How many bodies the event loop reads a piece of, before it looks for new connections again.
UPLOADS_PER_ROUND = 8


class Scheduler:
    def __init__(self, settings: Settings) -> None:
        self.memory = Memory(settings)
        self.launcher = Launcher()
        self.watch = Watch(settings, self.memory)
        self.upload_turns = asyncio.Semaphore(UPLOADS_PER_ROUND)
        self._settings = settings
        self._waiters = Waiters()
        self._waiting: list[Attempt] = []

    @property
    def bytes_in_flight(self) -> int:
        return self.memory.held + sum(attempt.size for attempt in self.watch.running)

    async def run(self, task: Task, body: list[bytes], answer: Holding) -> tuple[Reply, bytearray]:
        """The reply and its bytes, for which `answer` then holds room. Cancelling this stops the child."""
        length, patience = sum(map(len, body)), self._settings.queue_seconds
        attempt, last_start = Attempt(length, answer, length <= SMALL_BODY, USUAL_GROWTH * length), math.inf
        while time.monotonic() <= last_start:
            current, left_over = attempt, 0
            try:
                self._waiting.append(current)
                await self._waiters.wait(partial(self._start, current), patience)
                child = await self._take_child(current)
                left_over = child.size
                return await self._converse(current, child, task, body)
            except ConnectionError:
                answer.release()
                attempt = _next_attempt(current, left_over, task)
                if not attempt.wants_new_child:
                    last_start = min(last_start, time.monotonic() + patience)
            finally:
                self._finish(current)
        raise problems.overloaded()

    def notify(self) -> None:
        """Lets waiting tasks start, once memory has been given back."""
        self._waiters.notify()

    def close(self) -> None:
        while self.watch.idle:
            self.watch.idle.pop().discard()
        self.launcher.close()

    def _start(self, attempt: Attempt) -> bool:
        running, threads = self.watch.running, self._settings.threads
        slow = [each for each in running if not each.quick]
        if attempt.quick:
            may_start = len(running) < threads + QUICK_CHILDREN
        else:
            free = self.watch.ceiling - self.memory.held
            first = next((each for each in self._waiting if not each.quick and each.needs <= free), None)
            fits = not slow or attempt.expected + sum(max(each.expected, each.size) for each in slow) <= free
            may_start = first is attempt and fits and len(slow) < threads
        if may_start:
            self._waiting.remove(attempt)
            running.append(attempt)
        return may_start

    async def _take_child(self, attempt: Attempt) -> Child:
        idle = self.watch.idle
        if idle and attempt.wants_new_child:
            idle.pop(0).discard()  # The new one takes its place.
        child = attempt.child = idle.pop() if idle and not attempt.wants_new_child else self.launcher.launch()
        if not child.used:
            await child.greet(self._settings)
        return child

    async def _converse(self, attempt: Attempt, child: Child, task: Task, body: list[bytes]) -> tuple[Reply, bytearray]:
        self.watch.follow(attempt)
        await child.send(task, body)
        reply, length = await child.receive()
        attempt.reading = False
        if reply is None:
            reply, length = await child.receive()
        attempt.answered, attempt.answer.room = True, self.memory.room_for(length, self.memory.answers)
        await attempt.answer.grow(length)
        if length > MIB:
            self.watch.look()  # Before the answer takes its memory twice.
        if not child.alive:
            raise ConnectionAbortedError
        answer = await child.receive_bytes(length)
        if child.alive:
            attempt.child, child.used = None, True
            self.watch.idle.append(child)
        return reply, answer

    def _finish(self, attempt: Attempt) -> None:
        if attempt.timer:
            attempt.timer.cancel()
        if attempt.child:
            attempt.child.discard()
        (self._waiting if attempt in self._waiting else self.watch.running).remove(attempt)
        self.notify()


def _next_attempt(last: Attempt, left_over: int, task: Task) -> Attempt:
    """What follows when a child has ended in mid-task, having begun it with `left_over` bytes. Or else the refusal."""
    size = last.stopped_at_size
    if size is not None and not last.refusal:
        return Attempt(last.body_bytes, last.answer, False, max(last.expected, 2 * size), needs=size)
    crashed_after_others = size is None and last.child and last.child.used
    if crashed_after_others or (last.refusal and not last.out_of_time and left_over > MODEST_CHILD):
        # What earlier tasks left in the child may be to blame.
        return Attempt(last.body_bytes, last.answer, last.quick, last.expected, wants_new_child=True)
    if last.refusal:
        raise last.refusal
    logs.write("error", "crash", request_id=task.request_id, reading=last.reading)
    raise problems.unreadable() if last.reading else problems.failed()
