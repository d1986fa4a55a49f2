"""Rows counted by class, by coarse bin of the scores, and by the levels of one or two columns."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from rocserve.core.arrays import Floats, Ints
from rocserve.core.counting.runs import Runs
from rocserve.core.search.bins import COARSE_BINS, BinnedScores, WeightTable
from rocserve.core.search.levels import Levels
from rocserve.core.threads import shared_map
from rocserve.frozen import frozen
from rocserve.lazy import lazy

# The positions of one column or of two.
ColumnPositions = tuple[int, ...]

_SCORE_CELLS = 2 * COARSE_BINS
# Two blocks of this many levels make a table that still fits a processor's cache.
_MOST_LEVELS_IN_A_BLOCK = 81
_ROWS_PER_CELL = 4


@frozen
class Layout:
    """The tables of the `searched` columns and pairs, end to end along a last axis: by cell, or by candidate slice."""

    columns: Sequence[Levels]
    searched: Sequence[ColumnPositions]

    @lazy
    def _cells(self) -> Runs:
        return Runs.of_lengths(np.array([math.prod(self.columns[at].count for at in of) for of in self.searched]))

    @lazy
    def shapes(self) -> list[list[int]]:
        """The number of conditions on each column of each table."""
        return [[self.columns[at].starts.size for at in of] for of in self.searched]

    @lazy
    def candidates(self) -> Runs:
        return Runs.of_lengths(np.array(list(map(math.prod, self.shapes))))

    def summed(self, by_cell: Floats) -> Floats:
        """The totals of each row of a matrix over the cells of each candidate."""
        sums = np.empty((len(by_cell), self.candidates.edges[-1]))
        for at, of in enumerate(self.searched):
            first, last = self.columns[of[0]], self.columns[of[-1]]
            table = last.summed(by_cell[:, self._cells.span(at)].reshape(len(by_cell), -1, last.count))
            table = table if len(of) == 1 else first.summed(table.mT).mT
            sums[:, self.candidates.span(at)] = table.reshape(len(by_cell), -1)
        return sums

    def count(self, model: BinnedScores, rows: Ints | None = None) -> WeightTable:
        """The tables of some rows or of all, as one matrix of the model's coarse cells by the layout's cells.

        Columns with few levels are packed in blocks, and one pass over two blocks serves all pairs between them.
        """
        sample = model.sample if rows is None else model.sample.take(rows)
        room = min(math.isqrt(sample.rows // (_SCORE_CELLS * _ROWS_PER_CELL)), _MOST_LEVELS_IN_A_BLOCK)
        block_of = _blocks({at: self.columns[at].count for each in self.searched for at in each}, room)
        passes = defaultdict(list)
        for table, of in enumerate(self.searched):
            passes[tuple(sorted({block_of[at] for at in of}))].append(table)

        cells, packed = sample.of(model.coarse_cell_of_row), {}
        for block in set(block_of.values()):
            packed[block] = sample.of(self.columns[block[0]].of_row)
            for at in block[1:]:
                packed[block] = packed[block] * self.columns[at].count + sample.of(self.columns[at].of_row)
        found = [np.empty((_SCORE_CELLS, self._cells.edges[-1])) for _ in range(1 + (sample.weights is not None))]

        def fill(blocks: tuple[ColumnPositions, ...]) -> None:
            axes = [at for block in blocks for at in block]
            shape = [_SCORE_CELLS, *(self.columns[at].count for at in axes)]
            codes = cells.astype(np.min_scalar_type(math.prod(shape)))
            for block in blocks:
                codes *= math.prod(self.columns[at].count for at in block)
                np.add(codes, packed[block], out=codes, casting="unsafe")
            for into, totals in zip(found, sample.totals_by(codes, math.prod(shape)), strict=False):
                by_level: Any = totals.reshape(shape)
                for table in passes[blocks]:
                    kept: Any = [0, *(1 + axes.index(at) for at in self.searched[table])]
                    margin = np.einsum(by_level, [*range(len(shape))], kept)
                    into[:, self._cells.span(table)] = margin.reshape(_SCORE_CELLS, -1)

        shared_map(fill, list(passes), sample.rows)  # Each pass fills its own tables.
        return WeightTable(found[0], found[-1])


def _blocks(levels: dict[int, int], room: int) -> dict[int, ColumnPositions]:
    """The block of each column: columns whose numbers of levels multiply to at most `room`, or one alone."""
    blocks: list[list[int]] = []
    size = math.inf
    for column in sorted(levels, key=levels.__getitem__):
        if (size := size * levels[column]) > room:
            blocks.append([])
            size = levels[column]
        blocks[-1].append(column)
    return {column: tuple(block) for block in blocks for column in block}
