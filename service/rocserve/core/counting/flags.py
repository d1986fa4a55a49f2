"""A sparse matrix of rows by classes, for sets of labels. Its size does not depend on the number of classes."""

from typing import Any, ClassVar

import numpy as np

from rocserve.core.arrays import Bools, Ints, concatenated_ranges, count_by_row, run_starts
from rocserve.frozen import frozen


@frozen
class SparseFlags:
    """The true cells of a boolean matrix. It has the few operations of an array that predicted labels need."""

    ndim: ClassVar[int] = 2

    cells: Ints
    """The distinct positions in the flattened matrix, in order."""
    shape: tuple[int, int]

    @classmethod
    def of_cells(cls, cells: Ints, shape: tuple[int, int]) -> "SparseFlags":
        ordered = np.sort(cells)
        return cls(ordered[run_starts(ordered)] if ordered.size else ordered, shape)

    def __array__(self, dtype: object = None, copy: object = None) -> Bools:
        dense = np.zeros(self.shape, bool)
        dense.ravel()[self.cells] = True
        return dense

    def __and__(self, other: "SparseFlags") -> "SparseFlags":
        return SparseFlags(self.cells[other._has(self.cells)], self.shape)

    def __or__(self, other: "SparseFlags") -> "SparseFlags":
        return SparseFlags.of_cells(np.concatenate([self.cells, other.cells]), self.shape)

    def __ne__(self, other: Any) -> Any:
        return SparseFlags(np.setxor1d(self.cells, other.cells, assume_unique=True), self.shape)

    def any(self) -> bool:
        return bool(self.cells.size)

    def __getitem__(self, index: Any) -> Any:
        """`flags[rows]`, `flags[rows, columns]` or `flags[:, column]`."""
        height, width = self.shape
        if isinstance(index, tuple):
            rows, columns = index
            return self._has((np.arange(height)[rows] if isinstance(rows, slice) else rows) * width + columns)
        index = index.astype(np.intp, copy=False)
        starts, ends = (self.cells.searchsorted((index + step) * width) for step in (0, 1))
        moves = ((np.arange(index.size) - index) * width).repeat(ends - starts)
        return SparseFlags(self.cells[concatenated_ranges(starts, ends - starts)] + moves, (index.size, width))

    def _has(self, cells: Ints) -> Bools:
        return np.append(self.cells, -1)[self.cells.searchsorted(cells)] == cells  # type: ignore[no-any-return]


def true_cells(flags: Bools | SparseFlags) -> tuple[Ints, Ints]:
    """The row and the column of each true cell."""
    return np.divmod(flags.cells if isinstance(flags, SparseFlags) else np.flatnonzero(flags), flags.shape[1])


def row_sums(flags: Bools | SparseFlags) -> Ints:
    if isinstance(flags, SparseFlags):
        return np.bincount(flags.cells // flags.shape[1], minlength=flags.shape[0])
    return count_by_row(flags)
