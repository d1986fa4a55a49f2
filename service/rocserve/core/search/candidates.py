"""Which conditions and pairs of conditions are searched, and in what order the weakest are proposed."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import Floats, Ints
from rocserve.core.search.levels import Levels
from rocserve.core.search.screening import Screen
from rocserve.core.search.tables import Columns, CountTable
from rocserve.lazy import lazy

MOST_COLUMN_PAIRS = 1_000
MOST_CONDITION_PAIRS = 250_000
# In standard errors. Of the many ways to halve a weak slice, one always looks a little weaker than the whole.
_PENALTY_OF_A_SECOND_CONDITION = 0.6


class Candidate(NamedTuple):
    """One condition on each of one or two columns."""

    columns: Columns
    conditions: tuple[int, ...]


def pairs_to_search(columns: Sequence[Levels], largest_z: Floats) -> list[Columns]:
    """Every pair of columns that fits the limits, those of the columns that look weakest first."""
    order, pairs, room = np.argsort(-largest_z, kind="stable").tolist(), [], MOST_CONDITION_PAIRS
    sizes = np.array([columns[at].size for at in order])
    for rank, column in enumerate(order):
        for earlier in np.flatnonzero(sizes[:rank] * sizes[rank] <= room).tolist():
            if (size := sizes[earlier] * sizes[rank]) <= room:
                pairs.append(tuple(sorted((order[earlier], column))))
                room -= size
            if len(pairs) == MOST_COLUMN_PAIRS:
                return pairs
    return pairs


@dataclass(frozen=True, eq=False)
class Candidates:
    """The tables of the columns and pairs that are searched for one metric."""

    screen: Screen
    columns: Sequence[Levels]
    tables: dict[Columns, CountTable]

    @lazy
    def _shortfalls(self) -> dict[Columns, Floats]:
        columns = [[self.columns[at] for at in each] for each in self.tables]
        return dict(zip(self.tables, self.screen.of([*self.tables.values()], columns), strict=True))

    @property
    def count(self) -> int:
        return sum(int(np.count_nonzero(~np.isnan(z))) for z in self._shortfalls.values())

    def weakest(self, least: float) -> Iterator[Candidate]:
        """The weakest of each table, if it falls short by at least so many standard errors. The weakest come first."""
        best = []
        for columns, z in self._shortfalls.items():
            at = np.fmax(z, -math.inf).argmax()
            if z.flat[at] > least:
                penalty = _PENALTY_OF_A_SECOND_CONDITION * (len(columns) - 1)
                best.append((penalty - z.flat[at], Candidate(columns, tuple(map(int, np.unravel_index(at, z.shape))))))
        return (candidate for _, candidate in sorted(best))

    def without(self, rows: Ints) -> "Candidates":
        """Once a slice's rows are gone, its near copies no longer look weak."""
        parts = self.screen.scores.tables(self.columns, [*self.tables], rows)
        return replace(
            self, tables={at: table.less(part) for (at, table), part in zip(self.tables.items(), parts, strict=True)}
        )
