"""A column as the search sees it."""

from dataclasses import dataclass, replace

import numpy as np

from rocserve.core.arrays import Bools, Floats, Ints
from rocserve.lazy import lazy


@dataclass(frozen=True, eq=False)
class Levels:
    """Each row's level, of `count`. Condition i holds for the levels from `starts[i]` up to, but not, `stops[i]`."""

    of_row: Ints
    count: int
    starts: Ints
    stops: Ints

    @classmethod
    def of(cls, of_row: Ints, count: int, ordered: int = 0) -> "Levels":
        """A condition for each level. Of the first `ordered`, which are ranges, also one for each run from an end."""
        runs = [(level, level + 1) for level in range(count)]
        runs += [run for cut in range(2, ordered) for run in ((0, cut), (ordered - cut, ordered))]
        return cls(of_row, count, *np.array(runs).T)

    @property
    def size(self) -> int:
        """How many times as large it makes a table, by levels or by conditions."""
        return max(self.count, self.starts.size)

    def holds(self, condition: int, levels: Ints) -> Bools:
        return (levels >= int(self.starts[condition])) & (levels < int(self.stops[condition]))

    def only(self, conditions: Bools) -> "Levels":
        return replace(self, starts=self.starts[conditions], stops=self.stops[conditions])

    def compacted(self) -> "Levels":
        """The same conditions, with the levels that are in none of them merged into one."""
        if self._has_runs or self.starts.size + 1 >= self.count:
            return self
        kept = np.arange(self.starts.size)
        merged = np.full(self.count, kept.size, np.min_scalar_type(kept.size))
        merged[self.starts] = kept
        return Levels(merged.take(self.of_row), kept.size + 1, kept, kept + 1)

    def summed(self, table: Floats) -> Floats:
        """A table whose last axis is by level, by condition instead."""
        if not self._has_runs:
            return table if self.starts.size == self.count else table.take(self.starts, axis=-1)
        return (table.reshape(-1, self.count) @ self._membership).reshape(*table.shape[:-1], -1)

    @lazy
    def _has_runs(self) -> bool:
        return bool(np.any(self.stops > self.starts + 1))

    @lazy
    def _membership(self) -> Floats:
        levels = np.arange(self.count)[:, None]
        return ((levels >= self.starts) & (levels < self.stops)).astype(np.float64)
