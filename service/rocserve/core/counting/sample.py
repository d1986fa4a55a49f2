"""The sampling design of the rows: their weights, counts, clusters and slices, without labels or scores."""

import math
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from rocserve.core.arrays import Amount, Bools, Floats, Ints, renumber, sums_by_code
from rocserve.frozen import frozen
from rocserve.lazy import lazy


@frozen
class Draws:
    """The independent sampling units of a clustered sample: one for each cluster within each slice."""

    ids: Ints
    """Each draw's id: cluster * slices + slice."""
    of_row: Ints
    slices: int

    @lazy
    def slice_of_draw(self) -> Ints:
        return self.ids % self.slices

    def total(self, values: Floats | None) -> Floats:
        """The sum over each slice's draws; without values, their number."""
        if self.slices == 1:
            return np.array([float(self.ids.size)]) if values is None else np.add.reduce(values, keepdims=True)
        return sums_by_code(self.slice_of_draw, values, self.slices)

    def stacked(self, classes: int) -> "Draws":
        """The draws repeated for each class. The result can be large, so it is cached for stacks of the same size."""
        if classes not in self._stacked:
            ids = (self.ids[:, None] * classes + np.arange(classes)).ravel()
            self._stacked[classes] = Draws(ids, self.of_row[:0], self.slices * classes)
        return self._stacked[classes]

    @lazy
    def _stacked(self) -> dict[int, "Draws"]:
        return {}

    @property
    def bessel(self) -> Floats:
        """Bessel's correction G / (G - 1) on the variance between each slice's G clusters. NaN if G is 1."""
        clusters = self.total(None)
        return clusters / np.where(clusters > 1, clusters - 1, np.nan)


@frozen
class StratifiedDesign:
    """The mark of weights that come from sampling within strata, whatever the rows' labels."""

    unmatched_mass: float = 0.0
    """The largest weight of a group of unlabelled rows whose predictions no labelled row of their stratum has."""
    absent_classes: int = 0
    """The number of classes that no labelled row has, though unlabelled rows may."""


@frozen
class Sample:
    """Rows divided into slices, which may be empty. Every statistic of a sample has one entry for each slice.

    A row stands for `counts` observations that each have its weight; None means 1 throughout. Weights and counts are
    positive. Weights are normalized: multiplying by `unit` gives the caller's.
    """

    has_merged_rows: ClassVar[bool] = False
    """Whether a row may stand for rows of several clusters, as in a sparse stack of classes."""

    rows: int
    weights: Floats | None = None
    counts: Floats | None = None
    clusters: Ints | None = None
    unit: float = 1.0
    slices: int = 1
    slice_of_row: Ints | None = None
    """None if all rows are one slice."""
    taken_from: "Sample | None" = None
    origin: Ints | None = None
    """The indices of the rows in `taken_from`."""
    entries_of: "Sample | None" = None
    """If classes are pooled, the original sample, whose rows appear here once for each class."""
    design: StratifiedDesign | None = None

    @property
    def whole(self) -> "Sample":
        """The sample that this is a subset of, or else itself. Statistics are paired on its rows."""
        return self.taken_from or self

    @property
    def is_stratified(self) -> bool:
        """Whether the rows are a stratified sample with unequal sampling rates."""
        return self.design is not None and self.weights is not None

    @lazy
    def excess_weights(self) -> Floats:
        """Each row's weight minus the lightest of its slice: about the number of unseen rows that it stands for."""
        weights = self.filled(self.weights)
        return weights + self.repeat(self.largest(-weights))  # type: ignore[no-any-return]

    @lazy
    def mass(self) -> Floats | None:
        """Each row's total weight."""
        if self.weights is None or self.counts is None:
            return self.counts if self.weights is None else self.weights
        return self.weights * self.counts

    @lazy
    def squares(self) -> Floats | None:
        """Each row's sum of squared weights."""
        return self.counts if self.weights is None or self.mass is None else self.weights * self.mass

    @lazy
    def observations(self) -> Floats:
        """The number of observations in each slice."""
        return self.entries_of.observations if self.entries_of else self.total(self.counts)

    @lazy
    def largest_over_typical_weight(self) -> Floats:
        """Each slice's largest weight divided by its typical weight, sum(w²) / sum(w)."""
        return self.largest(self.filled(self.weights)) * self.total(self.mass) / self.total(self.squares)

    @lazy
    def concentration_of_clusters(self) -> Floats:
        """The sum of the clusters' squared fractions of a variance, if each cluster's rows were identical."""
        draws = self.draws
        squares = np.square(self.mass_of_draws)
        return draws.total(np.square(squares / draws.total(squares)[draws.slice_of_draw]))

    @lazy
    def draws(self) -> Draws:
        assert self.clusters is not None
        return Draws(*renumber(self.codes_by_slice(self.clusters)), self.slices)

    @lazy
    def mass_of_draws(self) -> Floats:
        return sums_by_code(self.draws.of_row, self.mass, self.draws.ids.size)

    def sums_by_draw(self, values: Floats) -> Floats:
        """Each draw's sum of its rows' mass times value."""
        return sums_by_code(self.draws.of_row, values if self.mass is None else values * self.mass, self.draws.ids.size)

    def codes_by_slice(self, codes: Ints) -> Ints:
        """Codes that also distinguish the slices: code * slices + slice."""
        return codes if self.slice_of_row is None else codes.astype(np.int64) * self.slices + self.slice_of_row

    def total(self, values: Floats | None) -> Floats:
        """The sum over each slice's rows; without values, their number."""
        if self.slice_of_row is not None:
            return sums_by_code(self.slice_of_row, values, self.slices)
        return np.array([float(self.rows)]) if values is None else np.add.reduce(values, -1, keepdims=True)

    def total_where(self, where: Bools, values: Floats | None) -> Floats:
        """`total`, restricted to the rows `where`."""
        if self.slice_of_row is not None:
            return sums_by_code(self.slice_of_row[where], None if values is None else values[where], self.slices)
        return np.array([float(np.count_nonzero(where) if values is None else values @ where)])

    def largest(self, values: Floats) -> Floats:
        """Each slice's largest value; minus infinity if it has no rows."""
        if self.slice_of_row is None:
            return np.maximum.reduce(values, initial=-np.inf, keepdims=True)
        largest = np.full(self.slices, -np.inf)
        np.maximum.at(largest, self.slice_of_row, values)
        return largest

    def repeat(self, per_slice: Amount) -> Amount:
        """Each slice's value repeated at all of its rows, or an array that broadcasts to that."""
        if self.slice_of_row is None or np.shape(per_slice)[-1:] in ((), (1,)):
            return per_slice
        return per_slice.take(self.slice_of_row, axis=-1)

    def totals_by(self, codes: Ints, distinct: int) -> tuple[Floats, Floats]:
        """The sum of the weights and of the squared weights for each code."""
        mass = sums_by_code(codes, self.mass, distinct)
        return mass, mass if self.weights is None else sums_by_code(codes, self.squares, distinct)

    def filled(self, column: Floats | None) -> Floats:
        return self._ones if column is None else column

    @lazy
    def _ones(self) -> Floats:
        return np.broadcast_to(1.0, self.rows)

    def of(self, column: NDArray[Any]) -> NDArray[Any]:
        """The entries of a column of `whole` that belong to this sample's rows."""
        return column if self.origin is None else column[self.origin]

    def sliced(self, slice_of_row: Ints, slices: int) -> "Sample":
        """A new, independent sample of the same rows, divided into other slices."""
        codes = None if slices == 1 else slice_of_row.astype(np.intp, copy=False)
        return Sample(self.rows, self.weights, self.counts, self.clusters, self.unit, slices, codes, design=self.design)

    def take(self, rows: Ints) -> "Sample":
        """A subset of the rows, in the same slices."""
        return Sample(
            rows.size,
            None if self.weights is None else self.weights[rows],
            None if self.counts is None else self.counts[rows],
            None if self.clusters is None else self.clusters[rows],
            self.unit,
            self.slices,
            None if self.slice_of_row is None else self.slice_of_row[rows],
            taken_from=self.whole,
            origin=rows if self.origin is None else self.origin[rows],
            design=self.design,
        )

    def entries(self, rows: Ints) -> "Sample":
        """A sample of matrix entries, given by their row indices. Each original row remains one observation."""
        return replace(self.take(rows), entries_of=self, design=None)

    def weighted(self, weights: Floats) -> "Sample":
        """The sample with other weights, normalized by a power of two so that no sum or square overflows."""
        heaviest = float(weights.max())
        if weights.min() == heaviest:
            return replace(self, weights=None, unit=heaviest, design=None)
        exponent = math.frexp(heaviest)[1] - 1
        return replace(self, weights=np.ldexp(weights, -exponent), unit=math.ldexp(1, exponent), design=None)
