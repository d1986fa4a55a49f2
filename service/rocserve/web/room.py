"""Room in the server's own memory for the bodies and answers in flight."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from rocserve.web import problems

# A connection buffers this much unasked, so nothing is saved by making it wait.
TINY = 2**16


class Waiters:
    """Requests that wait for something, in the order in which they came."""

    def __init__(self) -> None:
        self._tries: dict[asyncio.Future[None], Callable[[], bool]] = {}

    async def wait(self, take: Callable[[], bool], seconds: float) -> None:
        """Calls `take` now and at each change, until it succeeds. After `seconds` the request gets a 503."""
        if take():
            return
        turn = asyncio.get_running_loop().create_future()
        self._tries[turn] = take
        try:
            await asyncio.wait([turn], timeout=seconds)
        finally:
            del self._tries[turn]
        if not turn.done():
            raise problems.overloaded()

    def notify(self) -> None:
        for turn, take in self._tries.items():
            if not turn.done() and take():
                turn.set_result(None)


@dataclass(eq=False)
class Room:
    """Counts the bytes that have really come, so a length that is only declared keeps nobody out.

    Holders never all wait for each other. One that knows its length goes on only while all the rest of it fits, so the
    last to go on can always finish (Dijkstra's banker, 1965). Of the others, one at a time may pass the capacity.
    """

    capacity: int
    used: int = 0
    overdrawn_by: "Holding | None" = None
    waiters: Waiters = field(default_factory=Waiters)


@dataclass(eq=False)
class Holding:
    """One body's or answer's part of a room. `length` is what it will grow to, if that is known to fit."""

    room: Room
    patience: float
    length: int | None = None
    size: int = 0

    async def grow(self, more: int) -> None:
        await self.room.waiters.wait(lambda: self._take(more), self.patience)

    def release(self) -> None:
        self.room.used -= self.size
        self.size = 0
        if self.room.overdrawn_by is self:
            self.room.overdrawn_by = None
        self.room.waiters.notify()

    def _take(self, more: int) -> bool:
        room, goal = self.room, self.size + more if self.length is None else self.length
        if goal > TINY and room.used - self.size + goal > room.capacity:
            if self.length is not None or room.overdrawn_by not in (None, self):
                return False
            room.overdrawn_by = self
        room.used += more
        self.size += more
        return True
