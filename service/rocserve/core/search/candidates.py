"""The candidate slices, which are conditions and pairs of conditions, and sums over all of them at once."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from rocserve.core.arrays import Bools, Floats, sums_by_code
from rocserve.core.search.bins import COARSE_BINS, FEWEST_ROWS, WeightTable, ratio
from rocserve.core.search.levels import Levels
from rocserve.core.search.splits import RemainingRows, Split
from rocserve.core.search.tables import ColumnPositions, Layout
from rocserve.frozen import frozen
from rocserve.lazy import lazy

# The position of a column, and of one of its conditions.
Part = tuple[int, int]

_MOST_COLUMN_PAIRS = 1_000
_MOST_CONDITION_PAIRS = 250_000
_MOST_ROWS_TIMES_PAIRS = 500_000_000


def pairs_to_search(columns: Sequence[Levels], priority: Floats) -> list[ColumnPositions]:
    """The pairs of columns that fit the limits, those among the columns of the highest priority first."""
    order, pairs, room = np.argsort(-priority, kind="stable").tolist(), list[ColumnPositions](), _MOST_CONDITION_PAIRS
    most = min(_MOST_COLUMN_PAIRS, _MOST_ROWS_TIMES_PAIRS // columns[0].of_row.size)
    sizes = np.array([columns[at].size for at in order])
    for rank, column in enumerate(order):
        for earlier in np.flatnonzero(sizes[:rank] * sizes[rank] <= room).tolist():
            if len(pairs) == most:
                return pairs
            if (size := sizes[earlier] * sizes[rank]) <= room:
                pairs.append(tuple(sorted((order[earlier], column))))
                room -= size
    return pairs


@frozen
class Candidates:
    """Each model's screening tables, of the rows that remain."""

    layout: Layout
    remaining: RemainingRows
    tables: Sequence[WeightTable]

    @classmethod
    def of(cls, layout: Layout, rows: RemainingRows) -> "Candidates":
        return cls(layout, rows, [layout.count(model) for model in rows.models])

    def without(self, split: Split) -> "Candidates":
        """The candidates once a slice is removed, which keeps its near copies from being found too."""
        removed = (self.layout.count(model, split.rows) for model in self.remaining.models)
        return Candidates(self.layout, split.outside, list(map(WeightTable.less, self.tables, removed)))

    def sums(self, values: Sequence[Floats], squared: Sequence[Floats] = (), model: int = -1) -> Floats:
        """Each candidate's weighted sum of each of `values`, and then its sum of each of `squared` by squared weights.

        Each is given by class and bin. The sums are approximate, since a row counts with the mean of its coarse bin.
        """
        coarse, by_cell = self.remaining.models[model].coarse_cell, []
        for some, fine, table in zip((values, squared), self.remaining.tables[model], self.tables[model], strict=True):
            totals = [sums_by_code(coarse, (fine * each).ravel(), 2 * COARSE_BINS) for each in (np.ones(1), *some)]
            by_cell.append(ratio(np.array(totals)[1:], totals[0]) @ table)
        return self.layout.summed(np.concatenate(by_cell))

    def have_enough_rows(self) -> Bools:
        """Whether each candidate has enough effective rows, both inside and outside."""
        mass, squares = self.sums([np.ones(1)], [np.ones(1)])
        all_mass, all_squares = map(np.sum, self.remaining.tables[-1])
        rest = ratio(np.square(all_mass - mass), all_squares - squares) * (mass < all_mass * (1 - 1e-9))
        return np.minimum(ratio(mass * mass, squares), rest) >= FEWEST_ROWS - 1e-6  # type: ignore[no-any-return, unused-ignore]

    @lazy
    def is_pair(self) -> Bools:
        return np.array([len(each) == 2 for each in self.layout.searched]).repeat(self.layout.candidates.lengths)

    def ranked(self, merit: Floats, is_proposed: Bools, rejected: Collection[int]) -> Iterator[tuple[int, list[Part]]]:
        """The position and conditions of the proposed candidates, the best first. A pair of columns offers only one."""
        positions = np.setdiff1d(np.flatnonzero(is_proposed), [*rejected], assume_unique=True)
        positions = positions[np.argsort(-merit[positions].astype(np.float32), kind="stable")]
        tables = self.layout.candidates.edges.searchsorted(positions, "right") - 1
        is_offered = ~self.is_pair[positions]
        is_offered[np.unique(tables, return_index=True)[1]] = True
        for position, table in zip(positions[is_offered].tolist(), tables[is_offered].tolist(), strict=True):
            conditions = np.unravel_index(position - self.layout.candidates.edges[table], self.layout.shapes[table])
            yield position, list(zip(self.layout.searched[table], map(int, conditions), strict=True))
