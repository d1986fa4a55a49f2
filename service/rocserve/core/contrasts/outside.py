"""The variance of a metric of each slice's complement (all rows outside it), for all slices at once.

Each complement's influence function is a linear combination of a few that all slices share. Its variance is therefore a
total over all rows less the slice's own part, and the work does not grow with slices times rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rocserve.core.arrays import TINY, Floats, Ints, renumber, sums_by_code
from rocserve.core.counting.sample import Sample
from rocserve.core.inference.influence import ClusterSums
from rocserve.lazy import lazy


@dataclass(frozen=True, eq=False)
class Basis:
    """The shared influence functions, per unit of weight. The methods' `factors` have the shape (slices, functions)."""

    sample: Sample
    make: Callable[[], Any]
    """A function that returns them as the columns of a dense or sparse matrix. It is called only if needed."""

    @lazy
    def _by_row(self) -> Any:
        return self.make()

    @lazy
    def _products_by_row(self) -> Any:
        return self._by_row.T @ (self._by_row * self.sample.filled(self.sample.squares)[:, None])

    @lazy
    def _clustered(self) -> "_Clustered":
        draws, by_draw = self.sample.draws, _summed(self._by_row, self.sample.draws.of_row, self.sample.mass)
        cluster, slice_of_draw = np.divmod(draws.ids, draws.slices)
        cluster = renumber(cluster)[1]
        by_cluster = _summed(by_draw, cluster, None)
        whole, inside = by_cluster[cluster], slice_of_draw[np.bincount(cluster)[cluster] == 1]
        outside = by_cluster.shape[0] - sums_by_code(inside, None, draws.slices)
        return _Clustered(by_cluster, by_cluster.T @ by_cluster, whole, whole - by_draw, slice_of_draw, outside)

    def independent_variance(self, factors: Floats) -> Floats:
        sample = self.sample
        assert sample.slice_of_row is not None
        (own,) = _weighted([self._by_row], factors, sample.slice_of_row)
        everywhere = np.vecdot(factors @ self._products_by_row, factors)
        return np.maximum(everywhere - sample.total(own * own * sample.filled(sample.squares)), 0)  # type: ignore[no-any-return]

    def by_cluster(self, factors: Floats, own: Floats) -> tuple[ClusterSums, Floats]:
        """The moments of the clusters' influences, and the covariance with a statistic whose draws have `own`."""
        of, slices = self._clustered, self.sample.slices
        whole, rest = _weighted([of.whole, of.rest], factors, of.slice_of_draw)
        inside = sums_by_code(of.slice_of_draw, (whole - rest) * (whole + rest), slices)
        squares = np.maximum(np.vecdot(factors @ of.products, factors) - inside, 0)
        # Fourth powers have no such shortcut. They only set the degrees of freedom, so average factors suffice.
        typical = (factors / (np.abs(factors).max(axis=1, keepdims=True) + TINY)).mean(axis=0)
        each = np.square(of.by_cluster @ typical)
        concentration = np.fmin(each @ each / each.sum() ** 2, 1)
        sums = ClusterSums(of.outside, squares, concentration * squares * squares)
        return sums, sums_by_code(of.slice_of_draw, own * rest, slices)


class _Clustered(NamedTuple):
    """The shared influences summed by cluster, in matrices with a column for each."""

    by_cluster: Any
    products: Any
    whole: Any
    """For each draw, the row of its cluster."""
    rest: Any
    """For each draw, the row of its cluster less the draw's own part."""
    slice_of_draw: Ints
    outside: Floats
    """How many clusters have rows outside each slice."""


def _summed(matrix: Any, codes: Ints, weights: Floats | None) -> Any:
    """The weighted sum of the matrix's rows for each code."""
    from scipy.sparse import csc_array  # Slow to load.

    by_code = csc_array((np.ones(codes.size) if weights is None else weights, codes, np.arange(codes.size + 1)))
    return by_code @ matrix if isinstance(matrix, np.ndarray) else by_code.tocsr() @ matrix


def _weighted(matrices: list[Any], factors: Floats, slice_of_row: Ints) -> list[Floats]:
    """The sum along each row of each matrix, with the factors of that row's slice."""
    if isinstance(matrices[0], np.ndarray):
        by_row = factors.take(slice_of_row, axis=0)
        return [np.einsum("ij,ij->i", matrix, by_row) for matrix in matrices]
    return [
        sums_by_code(cells.row, cells.data * factors[slice_of_row[cells.row], cells.col], slice_of_row.size)
        for cells in (matrix.tocoo() for matrix in matrices)
    ]
