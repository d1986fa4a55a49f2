"""A semaphore whose holders take different amounts."""

import asyncio
from collections import deque
from dataclasses import dataclass, field


@dataclass(eq=False)
class Pool:
    """First come, first served. For use on the event loop only."""

    capacity: int
    used: int = 0
    _queue: deque[tuple[int, asyncio.Future[None]]] = field(default_factory=deque)

    def take_now(self, amount: int) -> bool:
        """Take `amount` if it is free and nobody is waiting."""
        if self._queue or self.used + amount > self.capacity:
            return False
        self.used += amount
        return True

    async def take(self, amount: int, seconds: float, *, first: bool = False) -> bool:
        """Wait up to `seconds` for `amount`, at the back of the queue or `first` in it."""
        turn = asyncio.get_running_loop().create_future()
        self._queue.insert(0 if first else len(self._queue), (amount, turn))
        self._serve()
        try:
            await asyncio.wait([turn], timeout=seconds)
        except asyncio.CancelledError:
            if turn.done():
                self.adjust(-amount)
            raise
        finally:
            if not turn.done():
                self._queue.remove((amount, turn))
                self._serve()
        return turn.done()

    def adjust(self, change: int) -> None:
        """Give some back, or count memory that is already taken, even past the capacity."""
        self.used += change
        self._serve()

    def _serve(self) -> None:
        while self._queue and self.used + self._queue[0][0] <= self.capacity:
            amount, turn = self._queue.popleft()
            self.used += amount
            turn.set_result(None)
