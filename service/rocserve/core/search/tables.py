"""Rows counted by class, by bin of the scores, and by the levels of one or two columns."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rocserve.core.arrays import Bools, Floats, Ints, distinct_sorted, sums_by_code
from rocserve.core.counting.problem import Scores
from rocserve.core.counting.quantiles import quantile_edges, range_of
from rocserve.core.counting.sample import Sample
from rocserve.core.search.levels import Levels
from rocserve.lazy import lazy

# The positions of one column or of two.
Columns = tuple[int, ...]

# Each class's seven quantiles and a threshold make at most so many.
BINS = 16
# Two blocks of this many levels make a table that still fits a processor's cache.
_MOST_LEVELS_IN_A_BLOCK = 81
_ROWS_PER_CELL = 4


class CountTable(NamedTuple):
    """By model, class (positives first), bin (least positive first), and then by the levels of each column."""

    mass: Floats
    squares: Floats
    """The sums of the squared weights."""

    def less(self, other: "CountTable") -> "CountTable":
        mass = remainder(self.mass, other.mass)
        return CountTable(mass, mass if self.squares is self.mass else remainder(self.squares, other.squares))


def remainder(whole: Floats, part: Floats) -> Floats:
    """What is left of a total: exactly 0 where the part is all of it but for rounding."""
    return np.where(part < whole * (1 - 1e-9), whole - part, 0.0)


@dataclass(frozen=True, eq=False)
class BinnedScores:
    """Each model's scores in bins, which are cut at the quantiles of each class and at the model's threshold."""

    sample: Sample
    cells: list[Ints]
    """For each model, each row's bin; plus `BINS` for a negative."""
    flagged: Bools
    """By model and bin."""

    @classmethod
    def of(
        cls, sample: Sample, positive: Bools, models: Sequence[Scores], thresholds: Sequence[float | None]
    ) -> "BinnedScores":
        cells, flagged = [], []
        for scores, threshold in zip(models, thresholds, strict=True):
            sign = 1 if scores.higher_is_positive else -1
            values = scores.values if sign == 1 else -scores.values
            quantiles = [quantile_edges(sample, values, BINS // 2, rows) for rows in (positive, ~positive)]
            highest_unflagged = np.inf if threshold is None else np.nextafter(sign * threshold, -np.inf)
            edges = distinct_sorted(*quantiles, np.array([highest_unflagged]))
            cells.append(range_of(values, edges) + (~positive).view(np.uint8) * np.uint8(BINS))
            flagged.append(np.arange(BINS) > edges.searchsorted(highest_unflagged))
        return cls(sample, cells, np.array(flagged))

    def tables(
        self, columns: Sequence[Levels], wanted: Sequence[Columns], rows: Ints | None = None
    ) -> list[CountTable]:
        """A table for each wanted column or pair, of all rows or of some.

        Columns with few levels are packed in blocks, and one pass over two blocks serves all pairs between them.
        """
        sample = self.sample if rows is None else self.sample.take(rows)
        cells = [sample.of(each) for each in self.cells]
        room = min(math.isqrt(sample.rows // (2 * BINS * _ROWS_PER_CELL)), _MOST_LEVELS_IN_A_BLOCK)
        block_of = _blocks({at: columns[at].count for each in wanted for at in each}, room)
        by_pass = defaultdict(list)
        for each in wanted:
            by_pass[tuple(sorted({block_of[at] for at in each}))].append(each)

        packed, found = {block: _packed(sample, columns, block) for block in set(block_of.values())}, {}
        for blocks, served in by_pass.items():
            axes = [at for block in blocks for at in block]
            shape = [*(columns[at].count for at in axes), 2, BINS]
            codes = packed[blocks[0]].astype(np.int32)
            if len(blocks) > 1:
                codes *= math.prod(shape[len(blocks[0]) : -2])
                codes += packed[blocks[1]]
            codes *= 2 * BINS
            totals = [sample.totals_by(np.add(codes, cell, dtype=np.intp), math.prod(shape)) for cell in cells]
            for each in served:
                kept = [axes.index(at) for at in each]
                mass = _margin([of for of, _ in totals], shape, kept)
                squares = mass if sample.weights is None else _margin([of for _, of in totals], shape, kept)
                found[each] = CountTable(mass, squares)
        return [found[each] for each in wanted]

    @lazy
    def joint(self) -> Floats:
        """All rows' mass by class, by the first model's bin, and by the last's."""
        codes = self.cells[0].astype(np.intp) * BINS + self.cells[-1] % BINS
        return sums_by_code(codes, self.sample.mass, 2 * BINS**2).reshape(2, BINS, BINS)


def _blocks(levels: dict[int, int], room: int) -> dict[int, Columns]:
    """Each column's block: columns whose numbers of levels multiply to at most `room`, or one alone."""
    blocks: list[list[int]] = []
    size = math.inf
    for column in sorted(levels, key=levels.__getitem__):
        if (size := size * levels[column]) > room:
            blocks.append([])
            size = levels[column]
        blocks[-1].append(column)
    return {column: tuple(block) for block in blocks for column in block}


def _packed(sample: Sample, columns: Sequence[Levels], block: Columns) -> Ints:
    codes = sample.of(columns[block[0]].of_row)
    for at in block[1:]:
        codes = codes * columns[at].count + sample.of(columns[at].of_row)
    return codes


def _margin(by_model: list[Floats], shape: list[int], kept: list[int]) -> Floats:
    """Totals over all columns but the kept, with the axes of a `CountTable`."""
    shaped: list[Any] = [totals.reshape(shape) for totals in by_model]
    axes: Any = [*range(len(shape))]
    return np.array([np.einsum(totals, axes, axes[-2:] + kept) for totals in shaped])
