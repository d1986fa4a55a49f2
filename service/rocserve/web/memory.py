"""One worker's memory budget, and its pools for request and response bodies."""

from rocserve.settings import Settings
from rocserve.web import tuning
from rocserve.web.budget import MIB, worker_budget
from rocserve.web.pool import Pool

SMALL_BODY = MIB // 2
# Buffering more request bodies than this, over all workers, would only make the queue longer.
MAX_LARGE_POOL = 512 * MIB
MAX_SMALL_POOL = 128 * MIB


class WorkerMemory:
    def __init__(self, settings: Settings) -> None:
        self.budget = budget = worker_budget(settings)
        small = min(budget // 16, MAX_SMALL_POOL)
        large = min(budget // 4, max(MAX_LARGE_POOL // settings.workers, settings.max_body_bytes))
        self._small, self.requests, self.responses = Pool(small), Pool(large), Pool(large // 2)
        self._peak = 0

    def pool_for(self, length: int | None, large: Pool) -> Pool:
        """Small bodies have a pool of their own, so that large ones cannot starve them."""
        return self._small if length is not None and length <= min(SMALL_BODY, self._small.capacity) else large

    @property
    def reserved(self) -> int:
        return self._small.used + self.requests.used + self.responses.used

    def peak(self) -> int:
        """The most bytes reserved since the last `trim`. The allocator keeps that much, even if it is now unused."""
        self._peak = max(self._peak, self.reserved)
        return self._peak

    def trim(self) -> None:
        if self._peak > self.reserved + MIB:
            tuning.return_memory()
            self._peak = self.reserved
