"""Rows sorted into cells, within which every observation moves a statistic alike."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array

from rocserve.core.arrays import Floats, Ints, sums_by_code
from rocserve.core.sample import Sample
from rocserve.core.tally import Tally
from rocserve.lazy import lazy

_UNSCALED = np.broadcast_to(1.0, (2, 1))


class Size(NamedTuple):
    """How much evidence lies behind a statistic. All three are effective sizes, in Kish's sense."""

    observations: float
    clusters: float = math.inf
    per_cluster: float = 1.0

    @property
    def is_lone(self) -> bool:
        """Whether it is a single draw, whose spread no data can show."""
        return min(self.observations, self.clusters) < 1 + 1e-9


class Placement(NamedTuple):
    """The cell of each row. With a second axis, a row lies in several. With `rows`, the others lie in the last cell."""

    cells: Ints
    rows: Ints | None = None


@dataclass(frozen=True, eq=False)
class Cells:
    """`place` is called only when rows must be lined up: across models, classes or clusters."""

    sample: Sample
    mass: Floats
    squares: Floats
    place: Callable[[], Placement]
    overlap: bool = False

    @classmethod
    def of_rows(cls, sample: Sample) -> "Cells":
        """A cell for each row."""
        mass, squares = sample.filled(sample.mass), sample.filled(sample.squares)
        return cls(sample, mass, squares, lambda: Placement(np.arange(sample.rows)))

    @lazy
    def placement(self) -> Placement:
        return self.place()

    def add_to_rows(self, values: Floats, totals: Floats) -> float:
        """Adds each cell's value to its rows' totals, but for a part that all rows share, which is returned."""
        (cells, rows), values = self.placement, values.ravel()
        if rows is None:
            totals += values.take(cells).sum(axis=1) if self.overlap else values.take(cells)
            return 0.0
        totals[rows] += values[cells] - values[-1]
        return float(values[-1])

    def by_cluster(self, values: Floats) -> Floats:
        """Each cluster's sum of mass times value."""
        values = values.ravel()
        if self.placement.rows is None:
            return self._mass_by_cluster @ values  # type: ignore[no-any-return]
        ids, draw_of_row = self.sample.draws
        shared = values[-1] * sums_by_code(draw_of_row, self.sample.mass, ids.size)
        return self._mass_by_cluster @ (values - values[-1]) + shared  # type: ignore[no-any-return]

    def mass_by(self, draw_of_row: Ints, draws: int) -> Any:
        """A sparse matrix, draws by cells, of the mass that the placed rows of each draw have in each cell."""
        cells, rows = self.placement
        mass = self.sample.filled(self.sample.mass)
        if rows is not None:
            mass, draw_of_row = mass[rows], draw_of_row[rows]
        if self.overlap:
            mass, draw_of_row = mass.repeat(cells.shape[1]), draw_of_row.repeat(cells.shape[1])
        return coo_array((np.ascontiguousarray(mass), (draw_of_row, cells.ravel())), shape=(draws, self.mass.size))

    @lazy
    def _mass_by_cluster(self) -> Any:
        ids, draw_of_row = self.sample.draws
        matrix = self.mass_by(draw_of_row, ids.size)
        # SciPy's product of a sparse matrix of one row is a number, not an array.
        return matrix.toarray() if ids.size == 1 or ids.size * self.mass.size <= 4 * matrix.nnz else matrix

    def size(self, part: Any = ...) -> Size:
        """The evidence in the cells that `part` indexes."""
        mass = float(self.mass[part].sum())
        if mass == 0:
            return Size(0.0)
        squares = mass if self.squares is self.mass else float(self.squares[part].sum())
        observations = min(mass * (mass / squares), self.sample.observations)
        if self.sample.clusters is None:
            return Size(observations)
        chosen = np.zeros(self.mass.shape)
        chosen[part] = 1 / mass
        shares = self.by_cluster(chosen)
        clusters = 1 / min(max(float(shares @ shares), 1 / shares.size), 1.0)  # Rounding could pass either end.
        return Size(observations, clusters, max(observations / clusters, 1.0))


@dataclass(frozen=True, eq=False)
class Split(Cells):
    """Cells by class and step: the first row holds the positives, the second the negatives."""

    prevalence: float | None = None

    @classmethod
    def of_steps(cls, sample: Sample, positive: Any, step: Any, steps: int, prevalence: float | None) -> "Split":
        """From each row's class and step."""
        cells = (~positive).astype(np.min_scalar_type(-2 * steps)) * steps + step
        mass, squares = (total.reshape(2, steps) for total in sample.totals_by(cells, 2 * steps))
        return cls(sample, mass, squares, lambda: Placement(cells), prevalence=prevalence)

    @lazy
    def totals(self) -> Floats:
        """The observed mass of each class."""
        return self.mass.sum(axis=1)  # type: ignore[no-any-return]

    @lazy
    def has_both_classes(self) -> bool:
        return bool(self.totals[0] and self.totals[1])

    @lazy
    def scale(self) -> Floats:
        """What each class's weights are multiplied by to reach the prevalence in force."""
        if self.prevalence is None or not self.has_both_classes:
            return _UNSCALED
        return self.scale_for(self.totals, self.prevalence)[:, None]

    def scale_for(self, totals: Floats, prevalence: float) -> Floats:
        """The factors that give class totals this prevalence, and leave their sum as it is here."""
        whole = self.totals.sum()
        return np.stack([whole * prevalence / totals[0], whole * (1 - prevalence) / totals[1]])

    @lazy
    def tally(self) -> Tally:
        return Tally(self.mass if self.prevalence is None else self.mass * self.scale)

    @lazy
    def typical_weights(self) -> Floats:
        """What one observation of each class weighs in the tally. One without rows is taken to be like the other."""
        if self.sample.weights is None:
            return self.scale
        squares = self.squares.sum(axis=1)
        if not self.has_both_classes:
            return np.full((2, 1), squares.sum() / self.totals.sum() if self.sample.rows else 1.0)
        return self.scale * (squares / self.totals)[:, None]  # type: ignore[no-any-return]

    @lazy
    def class_sizes(self) -> tuple[Size, Size]:
        return self.size(0), self.size(1)

    def centred(self, values: Floats) -> Floats:
        """Values less their class's mean."""
        return values - (np.vecdot(values, self.mass) / self.totals)[:, None]  # type: ignore[no-any-return]

    def from_tally(self, gradient: Floats) -> Floats:
        """A gradient in the tally's weights, as one in the observed weights. A stated prevalence does not vary."""
        return gradient if self.prevalence is None else self.centred(gradient) * self.scale
