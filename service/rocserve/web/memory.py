"""One worker's memory budget, and the parts of it that hold bodies and answers."""

from rocserve.settings import Settings
from rocserve.web import tuning
from rocserve.web.budget import MIB, worker_budget
from rocserve.web.room import Room

SMALL_BODY = MIB // 2
# More bodies than this, over all workers, only make the queue longer.
AMPLE_FOR_BODIES = 512 * MIB
AMPLE_FOR_SMALL_BODIES = 128 * MIB


class Memory:
    def __init__(self, settings: Settings) -> None:
        self.budget = budget = worker_budget(settings)
        small = min(budget // 16, AMPLE_FOR_SMALL_BODIES)
        large = min(budget // 4, max(AMPLE_FOR_BODIES // settings.workers, settings.max_body_bytes))
        self._small, self.bodies, self.answers = Room(small), Room(large), Room(large // 2)
        self._peak = 0

    def room_for(self, length: int | None, large: Room) -> Room:
        """Small bodies and answers have a room of their own, which large ones cannot fill."""
        return self._small if length is not None and length <= min(SMALL_BODY, self._small.capacity) else large

    @property
    def held(self) -> int:
        return self._small.used + self.bodies.used + self.answers.used

    def kept(self) -> int:
        """What is held, and what the allocator has kept of earlier holdings."""
        self._peak = max(self._peak, self.held)
        return self._peak

    def trim(self) -> None:
        if self._peak > self.held + MIB:
            tuning.return_memory()
            self._peak = self.held
