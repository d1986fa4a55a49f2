"""Fast binning of many probabilities by a few edges."""

import numpy as np

from rocserve.core.arrays import Floats, Ints

# A power of two, so that multiplying by it does not round.
_CELLS = 2**14


def count_below(edges: Floats, probabilities: Floats) -> Ints:
    """The number of ascending `edges` below each probability: `np.searchsorted`, in a third of its time.

    A lookup table settles every probability that does not share a table cell with an edge.

    >>> count_below(np.array([0.25, 0.5]), np.array([0.1, 0.5, 0.7])).tolist()
    [0, 1, 2]
    """
    if probabilities.size < _CELLS:
        return edges.searchsorted(probabilities)
    below = edges.searchsorted(np.arange(_CELLS + 2) / _CELLS).astype(np.int16)
    table = np.where(below[:-1] == below[1:], below[:-1], -1)
    found: Ints = table.take((probabilities * _CELLS).astype(np.intp))
    unsure = np.flatnonzero(found < 0)
    found[unsure] = edges.searchsorted(probabilities[unsure])
    return found
