"""Rows, apart from their labels and scores: what each weighs, and which were drawn together."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rocserve.core.arrays import Floats, Ints, renumber, sums_by_code
from rocserve.lazy import lazy


@dataclass(frozen=True, eq=False)
class Sample:
    """A row stands for `counts` observations that each have its weight. None means 1 throughout.

    Weights and counts are above 0. A weight of 1 here is `unit` to the caller.
    """

    rows: int
    weights: Floats | None = None
    counts: Floats | None = None
    clusters: Ints | None = None
    unit: float = 1.0
    origin: Ints | None = None
    """Where the rows are in the sample that this one was taken from."""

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
    def observations(self) -> int:
        return self.rows if self.counts is None else int(self.counts.sum())

    @lazy
    def draws(self) -> tuple[Ints, Ints]:
        """The clusters that have rows here, and each row's position among them."""
        assert self.clusters is not None
        return renumber(self.clusters)

    def totals_by(self, codes: Ints, distinct: int) -> tuple[Floats, Floats]:
        """The mass and the squared weights of the rows at each code."""
        mass = sums_by_code(codes, self.mass, distinct)
        return mass, mass if self.weights is None else sums_by_code(codes, self.squares, distinct)

    def filled(self, column: Floats | None) -> Floats:
        return np.broadcast_to(1.0, self.rows) if column is None else column

    def take(self, rows: Ints) -> "Sample":
        return Sample(
            rows.size,
            None if self.weights is None else self.weights[rows],
            None if self.counts is None else self.counts[rows],
            None if self.clusters is None else self.clusters[rows],
            self.unit,
            rows if self.origin is None else self.origin[rows],
        )

    def weighted(self, weights: Floats) -> "Sample":
        """These rows under other weights, scaled without rounding so that no sum or square overflows."""
        heaviest = float(weights.max())
        if weights.min() == heaviest:
            return replace(self, weights=None, unit=heaviest)
        exponent = math.frexp(heaviest)[1] - 1
        return replace(self, weights=np.ldexp(weights, -exponent), unit=math.ldexp(1, exponent))
