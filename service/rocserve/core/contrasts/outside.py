"""The influence on a figure of the rows outside each slice, for all slices at once.

Each slice's is a weighted sum of a few influences that all slices share. So its variance is a total over all rows,
less the slice's own part, and the work does not grow with slices times rows.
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
    """The shared influences, per unit of weight. `factors`, below, have a row for each slice and a column for each."""

    sample: Sample
    make: Callable[[], Any]
    """Gives them as a matrix's columns, dense or sparse. Without clusters or classes they are never needed."""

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
        """The sums over the clusters; and the covariance with a figure that each draw moves by `own`."""
        of, slices = self._clustered, self.sample.slices
        whole, rest = _weighted([of.whole, of.rest], factors, of.slice_of_draw)
        inside = sums_by_code(of.slice_of_draw, (whole - rest) * (whole + rest), slices)
        squares = np.maximum(np.vecdot(factors @ of.products, factors) - inside, 0)
        # Fourth powers have no such short cut. They only set the degrees of freedom, for which typical factors do.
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
    """The same, less the draw's own part."""
    slice_of_draw: Ints
    outside: Floats
    """How many clusters have rows outside each slice."""


def _summed(matrix: Any, codes: Ints, weights: Floats | None) -> Any:
    """The matrix whose rows are the weighted sums of those with each code."""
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
