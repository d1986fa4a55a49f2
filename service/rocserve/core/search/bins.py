"""A model's scores in bins, and their isotonic calibration. Only the order of the scores is used."""

from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import Amount, Bools, Floats, Ints, run_starts, sums_by_code
from rocserve.core.counting.problem import Scores
from rocserve.core.counting.runs import Runs
from rocserve.core.counting.sample import Sample
from rocserve.frozen import frozen
from rocserve.lazy import lazy

# The outcome, along the first axis of a table by class and bin.
OUTCOME = np.array([[0.0], [1.0]])
# The screening tables merge the bins into this many. The last is reserved for a fallback score.
COARSE_BINS = 16
# The fewest rows in a slice, and outside it. A ROC AUC needs half as many of each class.
FEWEST_ROWS = 20

_BINS = 256
# Shifted a little, so that rounding cannot decide which side of a quantile a whole number of rows falls on.
_QUANTILES = (np.arange(1, _BINS) - 0.0012345) / _BINS
# With fewer distinct scores (inverse Simpson index), a shared score is ordinary, as in a small tree.
_MANY_SCORES = 20


def ratio(numerator: Amount, denominator: Amount) -> Floats:
    """The quotient, or 0 where the denominator is not positive."""
    zeros = np.zeros(np.broadcast(numerator, denominator).shape)
    return np.divide(numerator, denominator, out=zeros, where=np.greater(denominator, 0))


def midranks(mass: Floats) -> Floats:
    """The share of the mass below each bin, counting half of the bin's own."""
    return ratio(mass.cumsum(axis=-1) - mass / 2, mass.sum(axis=-1, keepdims=True))


class WeightTable(NamedTuple):
    """Sums of the weights and of the squared weights. Without weights, both may be one array."""

    mass: Floats
    squares: Floats

    def less(self, other: "WeightTable") -> "WeightTable":
        mass = _remainder(self.mass, other.mass)
        return WeightTable(mass, mass if self.squares is self.mass else _remainder(self.squares, other.squares))

    @property
    def class_sizes(self) -> Floats:
        """Kish's effective number of rows in each class, of a table by class and bin."""
        return ratio(np.square(self.mass.sum(axis=1)), self.squares.sum(axis=1)) * (1 + 1e-9)


def _remainder(whole: Floats, part: Floats) -> Floats:
    """The difference, which is exactly 0 where it is only rounding error."""
    return np.where(part < whole * (1 - 1e-9), whole - part, 0.0)


@frozen
class IsotonicFit:
    """The isotonic regression of the outcome on the bins, by pooling adjacent violators (Ayer et al. 1955)."""

    table: WeightTable

    @lazy
    def block(self) -> Ints:
        """The block of each bin. An empty bin joins the block before it."""
        # SciPy's `isotonic_regression` is in scipy.optimize, which is slow to import and left out of the image.
        blocks: list[tuple[int, float, float]] = []
        for start, (negatives, positives) in enumerate(self.table.mass.T.tolist()):
            if not (total := negatives + positives):
                continue
            while blocks and blocks[-1][1] * total >= positives * blocks[-1][2] * (1 - 1e-12):
                start, earlier_positives, earlier_total = blocks.pop()
                positives, total = positives + earlier_positives, total + earlier_total
            blocks.append((start, positives, total))
        starts = np.array([start for start, _, _ in blocks[1:]], np.intp)
        return starts.searchsorted(np.arange(self.table.mass.shape[1]), "right")

    def pooled(self, by_bin: Floats) -> Floats:
        """At each bin, the total over its block."""
        return sums_by_code(self.block, by_bin, 0)[self.block]

    @lazy
    def probability(self) -> Floats:
        return ratio(self.pooled(self.table.mass[1]), self.pooled(self.table.mass.sum(axis=0)))

    def variance(self, probability: Floats) -> Floats:
        """The variance of a row's residual per squared weight, by class and bin, if `probability` is right.

        It is p(1 - p) unless one class has larger weights, as sampled negatives do.
        """
        weight = ratio(self.table.squares.sum(axis=1), self.table.mass.sum(axis=1))
        mixed = probability * (1 - probability) * (probability * weight[0] + (1 - probability) * weight[1])
        return ratio(mixed, weight[:, None])

    @lazy
    def log_loss(self) -> Floats:
        """The log loss by class and bin. Half a row of each class per block keeps it finite."""
        mass, squares = (each[1].sum() for each in self.table)
        rows = self.pooled(self.table.mass.sum(axis=0)) * ratio(mass, squares)
        smoothed = (self.probability * rows + 0.5) / (rows + 1)
        return -np.log(np.maximum([1 - smoothed, smoothed], 1e-16))  # type: ignore[no-any-return, unused-ignore]


@frozen
class BinnedScores:
    """A binary outcome, and the scores that predict it in ascending bins. Equal scores share a bin."""

    sample: Sample
    positive: Bools
    scores: Scores | None
    bins: int
    cell: Ints
    """The bin of each row, plus `bins` for a positive."""
    fallback: int | None = None
    """The bin that holds only the commonest score, if that could be a fallback value."""

    @classmethod
    def of(cls, sample: Sample, positive: Bools, scores: Scores | None) -> "BinnedScores":
        """Bins at the quantiles of the scores, with both classes weighted equally. No scores make one bin."""
        if scores is None:
            return cls(sample, positive, None, 1, positive.astype(np.uint16))
        keys, order = scores.in_order
        totals = sums_by_code(positive.view(np.uint8), sample.mass, 2)
        shares = ratio(1 / np.count_nonzero(totals), totals).take(positive[order])
        shares = (shares if sample.mass is None else shares * sample.mass[order]).cumsum()
        at_quantiles = keys.take(shares.searchsorted(_QUANTILES), mode="clip")
        # A score that spans two quantiles gets a bin of its own.
        spanning = at_quantiles[~run_starts(at_quantiles)]
        commonest = _commonest(keys, None if sample.counts is None else sample.counts[order])
        ends, starts = keys.searchsorted(at_quantiles, "right"), keys.searchsorted(spanning)
        edges = np.unique(np.concatenate([ends, starts, [0, keys.size, *commonest]]))
        bins, cell = edges.size - 1, np.empty(keys.size, np.uint16)
        cell[order] = np.arange(bins, dtype=np.uint16)[::-1].repeat(np.diff(edges))
        cell += positive * np.uint16(bins)
        fallback = bins - 1 - int(edges.searchsorted(commonest[0])) if commonest else None
        return cls(sample, positive, scores, bins, cell, fallback)

    def table(self, rows: Ints | None = None) -> WeightTable:
        """The table by class and bin of some rows, or of all."""
        sample, cell = (self.sample, self.cell) if rows is None else (self.sample.take(rows), self.cell[rows])
        return WeightTable(*(each.reshape(2, -1) for each in sample.totals_by(cell, 2 * self.bins)))

    @lazy
    def total(self) -> WeightTable:
        return self.table()

    @lazy
    def ranks(self) -> Floats:
        """The midrank of each bin, with both classes weighted equally."""
        return midranks(self.total.mass).mean(axis=0)  # type: ignore[no-any-return]

    @lazy
    def coarse_cell(self) -> Ints:
        """For each cell, its cell in the screening tables."""
        coarse = np.minimum(self.ranks * (COARSE_BINS - 1), COARSE_BINS - 2).astype(np.uint8)
        if self.fallback is not None:
            coarse[self.fallback] = COARSE_BINS - 1
        return np.concatenate([coarse, coarse + COARSE_BINS])

    @lazy
    def coarse_cell_of_row(self) -> Ints:
        return self.coarse_cell.take(self.cell)


def _commonest(keys: Floats, counts: Floats | None) -> list[int]:
    """The start and end of the commonest of the sorted keys; empty if it is rare, or if ties are ordinary."""
    if counts is None and not np.any(keys[FEWEST_ROWS - 1 :] == keys[: max(keys.size - FEWEST_ROWS + 1, 0)]):
        return []
    edges = Runs.of_starts(run_starts(keys)).edges
    sizes = np.diff(edges).astype(np.float64) if counts is None else np.add.reduceat(counts, edges[:-1])
    at = sizes.argmax()
    largest, sizes[at] = sizes[at], 0
    stands_out = largest >= FEWEST_ROWS and sizes.sum() ** 2 > _MANY_SCORES * (sizes @ sizes)
    return [int(edges[at]), int(edges[at + 1])] if stands_out else []
