"""Segmented arrays, which hold many slices end to end, with sums and searches that stay within each slice."""

from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rocserve.core.arrays import Amount, Bools, Floats, Ints
from rocserve.frozen import frozen
from rocserve.lazy import lazy


@frozen
class Runs:
    """Consecutive runs along an array's last axis, one for each slice. Run i is from `edges[i]` to `edges[i + 1]`.

    >>> runs = Runs.of_lengths(np.array([2, 3]))
    >>> runs.up_to(np.array([1.0, 2, 10, 20, 30])).tolist()
    [1.0, 3.0, 10.0, 30.0, 60.0]
    """

    edges: Ints

    @classmethod
    def of_lengths(cls, lengths: Ints) -> "Runs":
        edges = np.zeros(lengths.size + 1, np.intp)
        lengths.cumsum(out=edges[1:])
        return cls(edges)

    @classmethod
    def of_starts(cls, is_first: Bools) -> "Runs":
        return cls(np.concatenate([is_first.nonzero()[0], [is_first.size]]))

    @staticmethod
    def even(count: int, length: int) -> "Runs":
        return _single(length) if count == 1 else Runs(np.arange(count + 1) * length)

    @lazy
    def count(self) -> int:
        return self.edges.size - 1

    @lazy
    def starts(self) -> Ints:
        return self.edges[:-1]

    @lazy
    def lengths(self) -> Ints:
        return self.edges[1:] - self.starts

    @lazy
    def lasts(self) -> Ints:
        return self.edges[1:] - 1

    def span(self, run: int) -> slice:
        return slice(self.edges[run], self.edges[run + 1])

    def reversed(self) -> "Runs":
        """The runs of the reversed array."""
        return Runs(self.edges[-1] - self.edges[::-1])

    def repeat(self, per_run: Amount) -> Amount:
        """Each run's value repeated at all of its positions, or an array that broadcasts to that."""
        if self.count == 1 or np.shape(per_run)[-1:] in ((), (1,)):
            return per_run
        return per_run.repeat(self.lengths, axis=-1)

    def searchsorted(self, values: Floats, wanted: Floats, runs: Amount, side: Literal["left", "right"]) -> Ints:
        """`np.searchsorted` of each wanted value within its own run, given by `runs`. Each run must be sorted."""
        if self.count == 1:
            return values.searchsorted(wanted, side)
        own = _pairs(np.arange(self.count).repeat(self.lengths), values)
        return own.searchsorted(_pairs(runs, wanted), side)  # type: ignore[no-any-return, unused-ignore]

    # The methods below need runs that are not empty.

    def total(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts, axis=-1)

    def largest(self, values: Floats) -> Floats:
        return np.maximum.reduceat(values, self.starts, axis=-1)

    def last(self, values: Floats) -> Floats:
        return values.take(self.lasts, axis=-1)

    def first(self, where: Bools) -> Ints:
        """The index of each run's first true entry; an arbitrary index for a run that has none."""
        if self.count == 1:
            return where.argmax(0, keepdims=True)  # type: ignore[no-any-return, unused-ignore]
        found = np.append(np.flatnonzero(where), where.size - 1)
        return found[found[:-1].searchsorted(self.starts)]  # type: ignore[no-any-return, unused-ignore]

    def up_to(self, values: Floats) -> Floats:
        """Cumulative sums within each run. Each restarts at 0, so a light run loses no precision after a heavy one."""
        return values.cumsum(axis=-1) if self.count == 1 else self._running_sums(values, 1)

    def from_on(self, values: Floats) -> Floats:
        """The sums from each position to the end of its run."""
        return values[..., ::-1].cumsum(axis=-1)[..., ::-1] if self.count == 1 else self._running_sums(values, -1)

    def _running_sums(self, values: Floats, step: int) -> Floats:
        places, tables = self._padded
        padded = np.zeros((*values.shape[:-1], tables[-1][1]))
        padded[..., places] = values
        for start, stop, width in tables:
            table = padded[..., start:stop].reshape(*values.shape[:-1], -1, width)[..., ::step]
            table.cumsum(axis=-1, out=table)
        return padded.take(places, axis=-1)

    @lazy
    def _padded(self) -> tuple[Ints, list[tuple[int, int, int]]]:
        """Each position's index when the runs are rows of tables with power-of-two widths; and the tables' extents."""
        widths = 1 << np.frexp(self.lengths - 1)[1].astype(np.intp)
        order = widths.argsort(kind="stable")
        row_starts = np.empty(self.count, np.intp)
        row_starts[order] = widths[order].cumsum() - widths[order]
        distinct, rows = np.unique(widths, return_counts=True)
        stops = (distinct * rows).cumsum()
        tables = list(zip((stops - distinct * rows).tolist(), stops.tolist(), distinct.tolist(), strict=True))
        return np.arange(self.edges[-1]) + (row_starts - self.starts).repeat(self.lengths), tables


@lru_cache(maxsize=8)
def _single(length: int) -> Runs:
    return Runs(np.array([0, length]))


def _pairs(runs: Amount, values: Floats) -> NDArray[Any]:
    """(run, value) pairs as complex numbers, which numpy orders lexicographically."""
    pairs = np.empty(np.broadcast_shapes(np.shape(runs), values.shape), np.complex128)
    pairs.real, pairs.imag = runs, values
    return pairs
