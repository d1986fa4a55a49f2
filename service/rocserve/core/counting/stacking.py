"""Classes as slices: the one-vs-rest problems of several classes, stacked into one binary problem.

A stack has an entry for each row and class. Its slice `s * classes + c` holds class c within slice s of the rows, so
whatever is computed for segments is computed for classes too, by the same array operations.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from rocserve.core.arrays import Amount, Bools, Floats, Ints, sums_by_code
from rocserve.core.counting.cells import Cells, DistinctRows
from rocserve.core.counting.sample import Draws, Sample
from rocserve.frozen import frozen
from rocserve.lazy import lazy

# A remainder below this fraction of its total has lost too many digits to cancellation.
_CANCELLED = 1e-4


def by_class(arrays: Sequence[NDArray[Any]], slices: int) -> NDArray[Any]:
    """The arrays of single classes or of stacks, joined into one with the shape (..., slices, classes)."""
    matrices = [each.reshape(*each.shape[:-1], slices, -1) for each in arrays] or [np.empty((slices, 0), bool)]
    return matrices[0] if len(matrices) == 1 else np.concatenate(matrices, axis=-1)


def for_each_class(per_slice: Amount, stacked_slices: int) -> Amount:
    """Each slice's value, repeated for every class of a stack that has this many slices."""
    size = np.shape(per_slice)[-1:]
    return per_slice if size in ((), (stacked_slices,)) else per_slice.repeat(stacked_slices // size[0], axis=-1)


@frozen
class Stack(Sample):
    """A sample with every row repeated for each class in `columns`, in row-major order. Ranking needs all entries."""

    _: KW_ONLY
    base: Cells
    """The unstacked rows. An average over the classes has its influence on these cells."""
    columns: range

    @classmethod
    def of_rows(cls, rows: Cells, columns: range) -> "Stack":
        sample, count = rows.sample, len(columns)

        def repeated(column: NDArray[Any] | None) -> NDArray[Any] | None:
            return None if column is None else column.repeat(count)

        first = np.broadcast_to(sample.repeat(np.arange(sample.slices) * count), sample.rows)
        return cls(
            *(sample.rows * count, repeated(sample.weights), repeated(sample.counts), repeated(sample.clusters)),
            *(sample.unit, sample.slices * count, (first[:, None] + np.arange(count)).ravel()),
            design=sample.design,
            base=rows,
            columns=columns,
        )

    def of_matrix(self, matrix: NDArray[Any]) -> NDArray[Any]:
        """Each entry's value in a matrix of rows by classes."""
        return matrix[:, self.columns.start : self.columns.stop].ravel()

    def of_labels(self, labels: Ints) -> Bools:
        """Whether each entry's class is the one that its row has in `labels`."""
        return (labels[:, None] == np.array(self.columns)).ravel()  # type: ignore[no-any-return]

    def sum_over_classes(self, values: Floats) -> Floats:
        """The sum of the entries' values, for each cell of `base`."""
        return values.reshape(*values.shape[:-1], -1, len(self.columns)).sum(axis=-1)  # type: ignore[no-any-return, unused-ignore]


@frozen
class SparseStack(Stack):
    """A stack for predicted labels, whose size does not grow with rows times classes.

    It lists only the entries that are positive or that some model predicts. All others are true negatives of every
    model, and are merged into one last entry for each slice. `of_matrix` and `of_labels` give False for those.
    """

    has_merged_rows: ClassVar[bool] = True

    _: KW_ONLY
    distinct: DistinctRows
    cell: Ints
    """For each listed entry, its cell of `base`."""
    column: Ints
    """For each listed entry, its class."""
    merged: tuple[Floats, Floats]
    """Each entry's sum of weights and of squared weights, which no single weight implies once rows are merged."""

    @classmethod
    def of_entries(cls, distinct: DistinctRows, cell: Ints, column: Ints, columns: range) -> "SparseStack":
        base, count = distinct.cells, len(columns)
        sample, slices = base.sample, base.sample.slices * count
        is_own = (column >= columns.start) & (column < columns.stop)
        cell, column = cell[is_own], column[is_own]
        slice_of_entry = distinct.slice_of_cell[cell] * count + (column - columns.start)

        def with_remainders(amounts: Floats) -> Floats:
            listed = amounts[cell]
            totals = base.total(amounts).repeat(count)
            remainders = totals - sums_by_code(slice_of_entry, listed, slices)
            if sample.weights is not None:
                for at in np.unique(np.flatnonzero(remainders < _CANCELLED * totals) % count).tolist():
                    unlisted = amounts.copy()
                    unlisted[cell[column == columns[at]]] = 0
                    remainders[at::count] = base.total(unlisted)
            return np.concatenate([listed, remainders])

        mass = squares = counts = with_remainders(distinct.observations)
        weights = None
        if sample.weights is not None:
            mass, squares = with_remainders(base.mass), with_remainders(base.squares)
            weights = squares / mass
        clusters = None if sample.clusters is None else sample.clusters[distinct.row[cell]]
        slice_of_row = np.concatenate([slice_of_entry, np.arange(slices)])
        return cls(
            *(counts.size, weights, counts, clusters, sample.unit, slices, slice_of_row),
            design=sample.design,
            base=base,
            columns=columns,
            distinct=distinct,
            cell=cell,
            column=column,
            merged=(mass, squares),
        )

    @lazy
    def mass(self) -> Floats:
        return self.merged[0]

    @lazy
    def squares(self) -> Floats:
        return self.merged[1]

    @lazy
    def excess_weights(self) -> Floats:
        """The largest among each entry's rows. A merged entry's is that of the heaviest cell that its class omits."""
        assert self.slice_of_row is not None
        own, slice_of_cell = self.base.largest_excess_weight, self.distinct.slice_of_cell
        order, place = np.lexsort((-own, slice_of_cell)), np.empty(own.size, np.intp)
        place[order] = np.arange(own.size)
        edges = slice_of_cell[order].searchsorted(np.arange(self.base.sample.slices + 1))
        starts, stops = edges[:-1].repeat(len(self.columns)), edges[1:].repeat(len(self.columns))
        slices, places = np.divmod(np.sort(self.slice_of_row[: self.cell.size] * own.size + place[self.cell]), own.size)
        is_leading = places - starts[slices] == np.arange(places.size) - slices.searchsorted(slices)
        omitted = starts + np.bincount(slices[is_leading], minlength=self.slices)
        return np.concatenate([own[self.cell], own[order].take(omitted, mode="clip") * (omitted < stops)])

    @lazy
    def largest_over_typical_weight(self) -> Floats:
        return self.base.sample.largest_over_typical_weight.repeat(len(self.columns))

    @lazy
    def concentration_of_clusters(self) -> Floats:
        return self.base.sample.concentration_of_clusters.repeat(len(self.columns))

    @lazy
    def draws(self) -> Draws:
        return self.base.sample.draws.stacked(len(self.columns))

    def sums_by_draw(self, values: Floats) -> Floats:
        """Each draw's sum of mass times value: the merged entry's value for all its rows, plus the listed excesses."""
        listed, common = self._less_merged(values)
        sums = self.base.sample.mass_of_draws[:, None] * common[self.base.sample.draws.slice_of_draw]
        return sums.ravel() + sums_by_code(self._draw, listed * self.mass[: listed.size], sums.size)

    @lazy
    def _draw(self) -> Ints:
        return self.base.sample.draws.of_row[self._row] * len(self.columns) + (self.column - self.columns.start)

    @lazy
    def _row(self) -> Ints:
        return self.distinct.row[self.cell]

    def of_matrix(self, matrix: NDArray[Any]) -> Bools:
        return np.concatenate([matrix[self._row, self.column], np.zeros(self.slices, bool)])

    def of_labels(self, labels: Ints) -> Bools:
        return np.concatenate([labels[self._row] == self.column, np.zeros(self.slices, bool)])

    def sum_over_classes(self, values: Floats) -> Floats:
        listed, common = self._less_merged(values)
        return sums_by_code(self.cell, listed, self.base.mass.size) + self.base.layout.repeat(common.sum(axis=-1))  # type: ignore[no-any-return]

    def _less_merged(self, values: Floats) -> tuple[Floats, Floats]:
        """The listed entries' values minus their slice's merged value; and the merged values, as (slices, classes)."""
        assert self.slice_of_row is not None
        listed, common = values[..., : self.cell.size], values[..., self.cell.size :]
        excess = listed - common.take(self.slice_of_row[: self.cell.size], axis=-1)
        return excess, common.reshape(*values.shape[:-1], -1, len(self.columns))


def labelled_entries(labels: Sequence[Ints]) -> tuple[Ints, Ints]:
    """The row and the class of each distinct label that a row has in any of these columns."""
    matrix = np.sort(np.column_stack(labels), axis=1)
    is_first = np.ones(matrix.shape, bool)
    is_first[:, 1:] = matrix[:, 1:] != matrix[:, :-1]
    return is_first.nonzero()[0], matrix[is_first].astype(np.intp)
