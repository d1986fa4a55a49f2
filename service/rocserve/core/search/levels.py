"""The levels of a searched column, and the conditions that are unions of them."""

from dataclasses import replace

import numpy as np

from rocserve.core.arrays import Bools, Floats, Ints
from rocserve.frozen import frozen
from rocserve.lazy import lazy


@frozen
class Levels:
    """The level of each row, out of `count`. Condition i holds for the levels in `range(starts[i], stops[i])`."""

    of_row: Ints
    count: int
    starts: Ints
    stops: Ints

    @classmethod
    def of(cls, of_row: Ints, count: int, ordered: int = 0) -> "Levels":
        """A condition for each level, and one for each run from either end of the first `ordered` levels."""
        runs = [(level, level + 1) for level in range(count)]
        runs += [run for cut in range(2, ordered) for run in ((0, cut), (ordered - cut, ordered))]
        return cls(of_row, count, *np.array(runs).T)

    @property
    def size(self) -> int:
        """The factor by which the column enlarges a table of levels or of conditions."""
        return max(self.count, self.starts.size)

    def holds(self, condition: int, levels: Ints) -> Bools:
        start, stop = int(self.starts[condition]), int(self.stops[condition])
        return np.equal(levels, start) if stop == start + 1 else (levels >= start) & (levels < stop)

    def only(self, conditions: Bools) -> "Levels":
        return replace(self, starts=self.starts[conditions], stops=self.stops[conditions])

    def compacted(self) -> "Levels":
        """A column with the same conditions, in which all levels outside them are merged."""
        if self.has_runs or self.starts.size + 1 >= self.count:
            return self
        kept = np.arange(self.starts.size)
        merged = np.full(self.count, kept.size, np.min_scalar_type(kept.size))
        merged[self.starts] = kept
        return Levels(merged.take(self.of_row), kept.size + 1, kept, kept + 1)

    def summed(self, table: Floats) -> Floats:
        """The totals by condition of a table whose last axis is by level."""
        if not self.has_runs:
            return table if self.starts.size == self.count else table.take(self.starts, axis=-1)
        return (table.reshape(-1, self.count) @ self._membership).reshape(*table.shape[:-1], -1)  # type: ignore[no-any-return, unused-ignore]

    @lazy
    def has_runs(self) -> bool:
        return bool(np.any(self.stops > self.starts + 1))

    @lazy
    def _membership(self) -> Floats:
        levels = np.arange(self.count)[:, None]
        return ((levels >= self.starts) & (levels < self.stops)).astype(np.float64)
