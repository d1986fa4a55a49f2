"""The variance of a metric of each slice's complement (all rows outside it), for all slices at once.

Each complement's influence function is a linear combination of a few that all slices share. Its variance is therefore a
total over all rows less the slice's own part, and the work does not grow with slices times rows.

A `basis` has those shared functions, per unit of weight, as the columns of a dense or sparse matrix with a row for each
row of the sample. The `factors` of the combinations have the shape (slices, functions).
"""

from typing import Any

import numpy as np

from rocserve.core.arrays import TINY, Floats, Ints, renumber, sums_by_code
from rocserve.core.counting.sample import Sample
from rocserve.core.inference.influence import ClusterSums


class IndependentRows:
    """The variances of the complements if the rows are independent."""

    def __init__(self, sample: Sample, basis: Any) -> None:
        self.sample, self.basis, self.squares = sample, basis, sample.filled(sample.squares)
        self.products = basis.T @ (basis * self.squares[:, None])

    def variance(self, factors: Floats) -> Floats:
        assert self.sample.slice_of_row is not None
        (own,) = _weighted([self.basis], factors, self.sample.slice_of_row)
        everywhere = np.vecdot(factors @ self.products, factors)
        return np.maximum(everywhere - self.sample.total(own * own * self.squares), 0)  # type: ignore[no-any-return]


class ClusteredRows:
    """The cluster-robust variances of the complements."""

    def __init__(self, sample: Sample, basis: Any) -> None:
        self.draws = draws = sample.draws
        by_draw, cluster = _summed(basis, draws.of_row, sample.mass), renumber(draws.ids // draws.slices)[1]
        self.by_cluster = _summed(by_draw, cluster, None)
        self.products = self.by_cluster.T @ self.by_cluster
        whole = self.by_cluster[cluster]
        self.whole_and_rest = [whole, whole - by_draw]
        """For each draw, the sums of its cluster, with and without the draw's own part."""
        inside = draws.slice_of_draw[np.bincount(cluster)[cluster] == 1]
        self.count = self.by_cluster.shape[0] - sums_by_code(inside, None, draws.slices)
        """How many clusters have rows outside each slice."""

    def sums(self, factors: Floats, own: Floats) -> tuple[ClusterSums, Floats]:
        """The moments of the clusters' influences, and the covariance with a statistic whose draws have `own`."""
        whole, rest = _weighted(self.whole_and_rest, factors, self.draws.slice_of_draw)
        inside = self.draws.total((whole - rest) * (whole + rest))
        squares = np.maximum(np.vecdot(factors @ self.products, factors) - inside, 0)
        # Fourth powers have no such shortcut. They only set the degrees of freedom, so average factors suffice.
        typical = (factors / (np.abs(factors).max(axis=1, keepdims=True) + TINY)).mean(axis=0)
        each = np.square(self.by_cluster @ typical)
        concentration = np.fmin(each @ each / each.sum() ** 2, 1)
        return ClusterSums(self.count, squares, concentration * squares * squares), self.draws.total(own * rest)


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
