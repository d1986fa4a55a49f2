"""Rows aggregated into cells, within which all observations have the same influence on a statistic."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rocserve.core.arrays import Amount, Bools, Floats, Ints, clipped, combined, sums_by_code
from rocserve.core.counting.runs import Runs
from rocserve.core.counting.sample import Sample
from rocserve.core.counting.tally import Tally
from rocserve.frozen import frozen
from rocserve.lazy import lazy

_UNSCALED = np.broadcast_to(1.0, (2, 1))


class EffectiveSize(NamedTuple):
    """The Kish (1965) effective sample sizes of a statistic in each slice: sum(w)² / sum(w²)."""

    observations: Amount
    clusters: Amount = math.inf
    per_cluster: Amount = 1.0

    @property
    def is_single_draw(self) -> Bools:
        """Whether there is only one observation or one cluster, so that no variance can be estimated."""
        fewest = self.observations if self.clusters is math.inf else np.minimum(self.observations, self.clusters)
        return np.less(fewest, 1 + 1e-9)  # type: ignore[no-any-return]

    def or_smaller(self, other: "EffectiveSize") -> "EffectiveSize":
        """In each slice, the size with fewer observations; in a tie, the one with fewer clusters."""
        if isinstance(self.clusters, float) and isinstance(other.clusters, float):
            return EffectiveSize(np.minimum(self.observations, other.observations))
        is_tied = other.observations == self.observations
        return self.unless(
            np.where(is_tied, other.clusters < self.clusters, other.observations < self.observations), other
        )

    def unless(self, where: Bools, other: "EffectiveSize") -> "EffectiveSize":
        return EffectiveSize(*(np.where(where, theirs, own) for own, theirs in zip(self, other, strict=True)))


@frozen
class Cells:
    """The sum of the weights and of the squared weights in each cell. `layout` maps the last axis to slices.

    `place` returns each row's cell. It is called only when rows must be paired, across models, classes or clusters.
    """

    sample: Sample
    mass: Floats
    squares: Floats
    place: Callable[[], Ints]
    layout: Runs | Sample

    @classmethod
    def of_rows(cls, sample: Sample) -> "Cells":
        """A cell for each row."""
        mass, squares = sample.filled(sample.mass), sample.filled(sample.squares)
        return cls(sample, mass, squares, lambda: np.arange(sample.rows), sample)

    @lazy
    def placement(self) -> Ints:
        """The cell of each row."""
        return self.place()

    @lazy
    def largest_excess_weight(self) -> Floats:
        """The largest of `Sample.excess_weights` in each cell, and 0 in an empty one."""
        largest = np.zeros(self.mass.size)
        np.maximum.at(largest, self.placement, self.sample.excess_weights)
        return largest.reshape(self.mass.shape)

    def total(self, values: Floats) -> Floats:
        """The sum over each slice's cells."""
        totals = self.layout.total(values)
        return totals if totals.ndim == 1 else totals[0] + totals[1]

    def by_row(self, values: Floats) -> Floats:
        """The value of each row's cell."""
        if self.layout is self.sample:
            return values
        return values.reshape(*values.shape[: -self.mass.ndim], -1).take(self.placement, axis=-1)

    def repeat(self, per_slice: Amount) -> Amount:
        """Each slice's value at all of its cells, or an array that broadcasts to that."""
        repeated = self.layout.repeat(per_slice)
        return repeated[:, None] if np.ndim(repeated) == self.mass.ndim == 2 else repeated

    def by_cluster(self, values: Floats) -> Floats:
        """Each draw's sum of mass times value."""
        if self.layout is self.sample or self.sample.has_merged_rows:
            return self.sample.sums_by_draw(self.by_row(values))
        return np.reshape(self._mass_by_cluster @ values.ravel(), -1)

    def mass_by(self, draw_of_row: Ints, draws: int) -> Any:
        """A sparse matrix, draws by cells, of the mass that each draw has in each cell."""
        from scipy.sparse import coo_array  # Slow to import, and most requests have no clusters.

        mass = np.ascontiguousarray(self.sample.filled(self.sample.mass))
        return coo_array((mass, (draw_of_row, self.placement)), shape=(draws, self.mass.size))

    @lazy
    def _mass_by_cluster(self) -> Any:
        draws = self.sample.draws
        matrix = self.mass_by(draws.of_row, draws.ids.size)
        # A dense matrix is faster, but would spread one slice's NaN to the others.
        is_dense = draws.slices == 1 and draws.ids.size * self.mass.size <= 4 * matrix.nnz
        return matrix.toarray() if is_dense else matrix

    def size(self, chosen: Amount = 1.0) -> EffectiveSize:
        """The effective sample size of the cells where `chosen`, which broadcasts to their shape, is 1."""
        if self.layout is self.sample and self.sample.weights is None:
            return self._size(self.sample.observations, self.sample.observations, chosen)
        mass = self.total(self.mass * chosen)
        return self._size(mass, mass if self.squares is self.mass else self.total(self.squares * chosen), chosen)

    def _size(self, mass: Floats, squares: Floats, chosen: Amount) -> EffectiveSize:
        observations = np.minimum(mass * np.fmax(mass / squares, 0), self.sample.observations)
        if self.sample.clusters is None:
            return EffectiveSize(observations)
        draws = self.sample.draws
        shares = self.by_cluster(np.broadcast_to(chosen, self.mass.shape)) / mass[draws.slice_of_draw]
        # Clipped, since rounding could exceed either bound.
        clusters = np.where(mass > 0, 1 / clipped(draws.total(shares * shares), 1 / draws.total(None), 1.0), np.inf)
        return EffectiveSize(observations, clusters, np.maximum(observations / clusters, 1.0))


@frozen
class DistinctRows:
    """Cells of rows that are interchangeable, with one row to represent each."""

    cells: Cells
    row: Ints
    observations: Floats
    slice_of_cell: Ints

    @classmethod
    def of_rows(cls, rows: Cells) -> "DistinctRows":
        """One cell for each row."""
        sample = rows.sample
        slice_of_row = np.broadcast_to(sample.repeat(np.arange(sample.slices)), sample.rows)
        return cls(rows, np.arange(sample.rows), sample.filled(sample.counts), slice_of_row)

    @classmethod
    def by_labels(cls, sample: Sample, columns: Sequence[Ints]) -> "DistinctRows":
        """One cell for each combination of slice, cluster and the classes in `columns`."""
        within = sample.slice_of_row if sample.clusters is None else sample.draws.of_row
        cell = combined(columns if within is None else [within, *columns])
        row = np.empty(cell.max(initial=-1) + 1, np.intp)
        row[cell] = np.arange(sample.rows)
        slice_of_cell = np.zeros(row.size, np.intp) if sample.slice_of_row is None else sample.slice_of_row[row]
        mass, squares = sample.totals_by(cell, row.size)
        observations = mass if sample.weights is None else sums_by_code(cell, sample.counts, row.size)
        layout = Sample(row.size).sliced(slice_of_cell, sample.slices)
        return cls(Cells(sample, mass, squares, lambda: cell, layout), row, observations, slice_of_cell)


@frozen
class ClassCells(Cells):
    """Cells by class and step. The first row of each array holds the positives, and the second the negatives."""

    layout: Runs
    prevalence: Amount | None = None
    """The prevalence to reweight the classes to: one for all slices, one for each, or None."""

    @classmethod
    def of_steps(cls, sample: Sample, positive: Bools, step: Amount, steps: int, prevalence: Amount) -> "ClassCells":
        """The cells given each row's class and its step, where every slice has the same number of `steps`."""
        within = step if sample.slice_of_row is None else sample.slice_of_row * steps + step
        return cls.of_runs(sample, positive, within, Runs.even(sample.slices, steps), prevalence)

    @classmethod
    def of_runs(cls, sample: Sample, positive: Bools, step: Amount, runs: Runs, prevalence: Amount) -> "ClassCells":
        """The cells given each row's class and its step, where steps are numbered consecutively across slices."""
        steps = int(runs.edges[-1])
        cells = (~positive).astype(np.min_scalar_type(-2 * steps)) * steps + step
        mass, squares = (total.reshape(2, steps) for total in sample.totals_by(cells, 2 * steps))
        return cls(sample, mass, mass if sample.weights is None else squares, lambda: cells, runs, prevalence)

    @lazy
    def totals(self) -> Floats:
        """The observed weight of each class in each slice."""
        return self.layout.total(self.mass)

    @lazy
    def has_both_classes(self) -> Bools:
        return np.minimum(self.totals[0], self.totals[1]) > 0  # type: ignore[no-any-return]

    @lazy
    def scale(self) -> Floats:
        """The factor on each class's weights that gives the stated prevalence; 1 if none is stated."""
        return _UNSCALED if self.prevalence is None else np.where(self.has_both_classes, self.scale_for(self.totals), 1)

    def scale_for(self, totals: Floats) -> Floats:
        """The factors that bring the class `totals` to the stated prevalence, at the observed total weight."""
        assert self.prevalence is not None
        whole = self.totals[0] + self.totals[1]
        return np.stack([whole * self.prevalence / totals[0], whole * (1 - self.prevalence) / totals[1]])

    @lazy
    def tally(self) -> Tally:
        return Tally(self.mass if self.prevalence is None else self.mass * self.layout.repeat(self.scale), self.layout)

    @lazy
    def _squared_totals(self) -> Floats:
        return self.totals if self.squares is self.mass else self.layout.total(self.squares)

    @lazy
    def typical_weights(self) -> Floats:
        """Each class's sum(w²) / sum(w), after reweighting. If a class is absent, both get the value of all rows."""
        if self.sample.weights is None:
            return self.scale
        squares, totals = self._squared_totals, self.totals
        of_any = np.nan_to_num(squares.sum(axis=0) / totals.sum(axis=0), nan=1.0)
        return np.where(self.has_both_classes, self.scale * (squares / totals), of_any)

    @lazy
    def class_sizes(self) -> tuple[EffectiveSize, EffectiveSize]:
        totals, squares = self.totals, self._squared_totals
        if self.sample.weights is None and self.sample.clusters is None and not self.sample.entries_of:
            return EffectiveSize(totals[0]), EffectiveSize(totals[1])
        return self._size(totals[0], squares[0], [[1.0], [0.0]]), self._size(totals[1], squares[1], [[0.0], [1.0]])

    @lazy
    def smaller_class(self) -> EffectiveSize:
        return EffectiveSize.or_smaller(*self.class_sizes)

    @lazy
    def has_single_draw(self) -> Bools:
        """Whether either class consists of a single observation or cluster."""
        return self.class_sizes[0].is_single_draw | self.class_sizes[1].is_single_draw

    def centred(self, values: Floats) -> Floats:
        """The values minus the weighted mean of their class."""
        return values - self.layout.repeat(self.layout.total(values * self.mass) / self.totals)  # type: ignore[no-any-return]

    def from_tally(self, gradient: Floats) -> Floats:
        """A gradient with respect to the reweighted tally, converted by the chain rule to the observed weights."""
        return gradient if self.prevalence is None else self.centred(gradient) * self.layout.repeat(self.scale)
