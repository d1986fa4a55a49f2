"""Covariance matrices of several statistics that are computed from the same cells."""

import numpy as np

from rocserve.core.arrays import Amount, Floats
from rocserve.core.counting.cells import Cells


def products(first: Floats, second: Floats, total: Amount) -> Floats:
    """For each slice, the symmetric matrix with the entries `total(first[i] * second[j])`."""
    upper = {(i, j): total(first[i] * second[j]) for i in range(len(first)) for j in range(i + 1)}
    order = range(len(first))
    return np.array([[upper[max(i, j), min(i, j)] for j in order] for i in order]).transpose(2, 0, 1)


def products_by_slice(cells: Cells, values: Floats, weights: Floats) -> Floats:
    """For each slice, the weighted Gram matrix over its cells of the variables along the first axis of `values`."""
    if cells.sample.slices > 1:
        return products(values * weights, values, cells.total)
    flat = values.reshape(len(values), -1)
    return np.vecdot((flat * weights.ravel())[:, None], flat)[None]  # type: ignore[no-any-return, unused-ignore]


def covariance(cells: Cells, influences: Floats) -> Floats:
    """Each slice's covariance matrix, from influences along the first axis. NaN for a slice with only one cluster."""
    if cells.sample.clusters is None:
        return products_by_slice(cells, influences, cells.squares)
    draws, sums = cells.sample.draws, np.array([cells.by_cluster(influence) for influence in influences])
    return products(sums, sums, draws.total) * draws.bessel[:, None, None]
