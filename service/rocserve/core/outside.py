"""The influence on a figure of the rows outside each slice, for all slices at once.

Each slice's is a weighted sum of a few influences that all slices share. So its variance is a total over all rows,
less the slice's own part, and the work does not grow with slices times rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocserve.core.arrays import TINY, Floats, Ints, renumber, sums_by_code
from rocserve.core.influence import ClusterSums, Influence
from rocserve.core.sample import Sample
from rocserve.lazy import lazy


@dataclass(frozen=True, eq=False, kw_only=True)
class Outside(Influence):
    """Such an influence, summed up. It gives a standard error, but cannot be added to another."""

    variance: Floats
    clusters: ClusterSums | None = None

    @property
    def is_clustered(self) -> bool:
        return self.clusters is not None

    def independent_variance(self) -> Floats:
        return self.variance

    def by_cluster(self, slices: int) -> ClusterSums:
        assert self.clusters is not None
        return self.clusters


@dataclass(frozen=True, eq=False)
class Basis:
    """The shared influences, per unit of weight. `factors`, below, have a row for each slice and a column for each."""

    sample: Sample
    make: Callable[[], Any]
    """Gives them as the columns of a matrix with a row for each row. Without clusters or classes it is never needed."""

    @lazy
    def _by_row(self) -> Any:
        from scipy.sparse import csr_array  # Slow to load.

        return csr_array(self.make())

    @lazy
    def _products_by_row(self) -> Any:
        return self._by_row.T @ self._by_row.multiply(self.sample.filled(self.sample.squares)[:, None])

    @lazy
    def _by_draw(self) -> Any:
        draws = self.sample.draws
        return _summed(self._by_row, draws.of_row, self.sample.filled(self.sample.mass))

    @lazy
    def _cluster_of_draw(self) -> Ints:
        return renumber(self.sample.draws.ids // self.sample.slices)[1]

    @lazy
    def _by_cluster(self) -> Any:
        return _summed(self._by_draw, self._cluster_of_draw, np.ones(self._cluster_of_draw.size))

    def independent_variance(self, factors: Floats) -> Floats:
        sample = self.sample
        assert sample.slice_of_row is not None
        own = _weighted(self._by_row, factors, sample.slice_of_row)
        everywhere = np.vecdot(factors @ self._products_by_row, factors)
        return np.maximum(everywhere - sample.total(own * own * sample.filled(sample.squares)), 0)  # type: ignore[no-any-return]

    def by_cluster(self, factors: Floats) -> tuple[ClusterSums, Floats]:
        """The sums over the clusters; and for each draw, what its cluster's rows in other slices add to them."""
        draws, clusters, cluster_of_draw = self.sample.draws, self._by_cluster, self._cluster_of_draw

        def outside(everywhere: Floats, whole: Floats, rest: Floats, power: int) -> Floats:
            return np.maximum(everywhere - draws.total(whole**power) + draws.total(rest**power), 0)

        whole = _weighted(clusters[cluster_of_draw], factors, draws.slice_of_draw)
        rest = whole - _weighted(self._by_draw, factors, draws.slice_of_draw)
        squares = outside(np.vecdot(factors @ (clusters.T @ clusters), factors), whole, rest, 2)

        # Fourth powers have no such short cut. They only set the degrees of freedom, for which typical factors do.
        typical = (factors / (np.abs(factors).max(axis=1, keepdims=True) + TINY)).mean(axis=0)
        each = clusters @ typical
        parts = each[cluster_of_draw], each[cluster_of_draw] - self._by_draw @ typical
        second, fourth = (outside(np.sum(each**power), *parts, power) for power in (2, 4))
        is_inside = np.bincount(cluster_of_draw)[cluster_of_draw] == 1
        count = clusters.shape[0] - draws.total(is_inside.astype(np.float64))
        return ClusterSums(count, squares, np.fmin(fourth / second / second, 1) * squares * squares), rest


def _summed(matrix: Any, codes: Ints, weights: Floats) -> Any:
    """A sparse matrix whose rows are the weighted sums of those with each code."""
    from scipy.sparse import csc_array

    return csc_array((np.ascontiguousarray(weights), codes, np.arange(codes.size + 1))).tocsr() @ matrix


def _weighted(matrix: Any, factors: Floats, slice_of_row: Ints) -> Floats:
    """The sum along each row of a sparse matrix, with the factors of that row's slice."""
    cells = matrix.tocoo()
    return sums_by_code(cells.row, cells.data * factors[slice_of_row[cells.row], cells.col], matrix.shape[0])
