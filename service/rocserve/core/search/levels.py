"""Columns as the search sees them: their levels, and the conditions that those add up to."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rocserve.core.arrays import Bools, Floats, Ints
from rocserve.core.counting.runs import Runs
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
        return (table.reshape(-1, self.count) @ self._membership).reshape(*table.shape[:-1], -1)  # type: ignore[no-any-return, unused-ignore]

    @lazy
    def _has_runs(self) -> bool:
        return bool(np.any(self.stops > self.starts + 1))

    @lazy
    def _membership(self) -> Floats:
        levels = np.arange(self.count)[:, None]
        return ((levels >= self.starts) & (levels < self.stops)).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Layout:
    """Many tables, each of one or two columns, end to end along a last axis: by their cells, or by their candidates."""

    columns: Sequence[Sequence[Levels]]

    @lazy
    def _cells(self) -> Runs:
        return Runs.of_lengths(np.array([math.prod(each.count for each in of) for of in self.columns]))

    @lazy
    def _shapes(self) -> list[list[int]]:
        return [[each.starts.size for each in of] for of in self.columns]

    @lazy
    def _candidates(self) -> Runs:
        return Runs.of_lengths(np.array(list(map(math.prod, self._shapes))))

    def joined(self, tables: Sequence[Floats]) -> Floats:
        flat = [table.reshape(*table.shape[: -len(of)], -1) for table, of in zip(tables, self.columns, strict=True)]
        return np.concatenate(flat, axis=-1)

    def summed(self, by_cell: Sequence[Floats]) -> list[Floats]:
        """Each array's totals over the cells of each candidate."""
        rows = [each.reshape(-1, each.shape[-1]) for each in by_cell]
        stacked = np.concatenate(rows)
        sums = np.empty((len(stacked), self._candidates.edges[-1]))
        for at, of in enumerate(self.columns):
            table = of[-1].summed(stacked[:, self._cells.span(at)].reshape(len(stacked), -1, of[-1].count))
            table = table if len(of) == 1 else of[0].summed(table.mT).mT
            sums[:, self._candidates.span(at)] = table.reshape(len(stacked), -1)
        parts = np.split(sums, np.cumsum([len(each) for each in rows[:-1]]))
        return [part.reshape(*each.shape[:-1], -1) for part, each in zip(parts, by_cell, strict=True)]

    def totals(self, by_cell: Floats) -> Floats:
        """At each candidate, the total over its whole table."""
        return self._candidates.repeat(self._cells.total(by_cell))  # type: ignore[no-any-return]

    def parted(self, by_candidate: Floats) -> list[Floats]:
        return [by_candidate[self._candidates.span(at)].reshape(shape) for at, shape in enumerate(self._shapes)]
