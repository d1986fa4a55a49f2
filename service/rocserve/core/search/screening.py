"""A quick first look at every candidate slice of a table: its shortfall, as a rough z-score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rocserve.core.arrays import TINY, Bools, Floats, clipped
from rocserve.core.contrasts.references import area_weights
from rocserve.core.search.levels import Layout, Levels
from rocserve.core.search.tables import BINS, BinnedScores, CountTable, remainder
from rocserve.lazy import lazy

SearchedMetric = Literal["auc", "recall", "fpr"]

# Of each class that the metric rests on.
FEWEST_ROWS = 10
_CLASSES = {"auc": [0, 1], "recall": [0], "fpr": [1]}
_OUTSCORES = np.tri(BINS) - np.eye(BINS) / 2


def binned_area(mass: Floats) -> Floats:
    """The ROC AUC, from masses by class and bin and then by anything."""
    positives, negatives = mass.reshape(2, BINS, -1)
    pairs = np.einsum("ij,ij->j", positives, _OUTSCORES @ negatives)
    return (pairs / positives.sum(axis=0) / negatives.sum(axis=0)).reshape(mass.shape[2:])  # type: ignore[no-any-return, unused-ignore]


@dataclass(frozen=True, eq=False)
class Screen:
    """The z-scores of one metric: a model against itself elsewhere, or the last of two models against the first."""

    scores: BinnedScores
    metric: SearchedMetric
    margin: float

    def of(self, tables: Sequence[CountTable], columns: Sequence[Sequence[Levels]]) -> list[Floats]:
        """For each table, by the conditions of its columns. NaN where a slice, or the rest, is too small."""
        layout = Layout(columns)
        mass = layout.joined([table.mass for table in tables])
        totals = mass[0].sum(axis=1)
        is_weighted = tables[0].squares is not tables[0].mass
        squares = layout.joined([table.squares[0].sum(axis=1) for table in tables]) if is_weighted else totals
        by_cell = [mass, totals, squares]
        if len(mass) == 1 and self.metric == "auc":
            weights, variances = area_weights(totals), self._variance(totals * totals / squares)
            by_cell.append(np.nan_to_num([weights, weights * binned_area(mass[0]), weights**2 * variances]))
        inside = layout.summed(by_cell)
        sizes = np.square(inside[1]) / inside[2]
        is_candidate = self._is_enough(sizes)
        figures = [self._figure(model, each) for model, each in enumerate(inside[0])]

        def outside(at: int) -> Floats:
            return remainder(layout.totals(by_cell[at]), inside[at])

        if len(figures) == 2:
            z = (figures[0] - figures[1] - self.margin) / np.sqrt(self._variance(sizes))
            return layout.parted(np.where(is_candidate, np.nan_to_num(z), np.nan))
        rest = np.square(outside(1)) / outside(2)
        if self.metric == "auc":
            weight, weighted, variance = outside(3)
            z = (weighted / weight - figures[0] - self.margin) / np.sqrt(self._variance(sizes) + variance / weight**2)
        else:
            # On the arcsine scale a share's variance is the same at any value (Fisher 1922).
            (side,) = _CLASSES[self.metric]
            other, own = np.arcsin(np.sqrt(clipped([self._figure(0, outside(0)[0]) - self.margin, figures[0]], 0, 1)))
            z = 2 * (other - own) / np.sqrt(1 / sizes[side] + 1 / rest[side])
        return layout.parted(np.where(is_candidate & self._is_enough(rest), np.nan_to_num(z), np.nan))

    def _is_enough(self, sizes: Floats) -> Bools:
        return np.all(sizes[_CLASSES[self.metric]] >= FEWEST_ROWS - 1e-9, axis=0)  # type: ignore[no-any-return, unused-ignore]

    def _figure(self, model: int, mass: Floats) -> Floats:
        """The metric, or its complement where less is better."""
        if self.metric == "auc":
            return binned_area(mass)
        (side,) = _CLASSES[self.metric]
        return mass[side, self.scores.flagged[model] != side].sum(axis=0) / mass[side].sum(axis=0)  # type: ignore[no-any-return]

    def _variance(self, sizes: Floats) -> Floats:
        return sum(self._variances[side] / sizes[side] for side in _CLASSES[self.metric])  # type: ignore[return-value]

    @lazy
    def _variances(self) -> Floats:
        """Of one row of each class, pooled over all rows: a slice's own would favour those that show no spread."""
        joint = self.scores.joint
        shares = joint / joint.sum(axis=(1, 2), keepdims=True)
        values = self._values(-1, shares.sum(axis=1))[:, None, :]
        if len(self.scores.cells) == 2:
            values = values - self._values(0, shares.sum(axis=2))[:, :, None]
        centred = values - (shares * values).sum(axis=(1, 2), keepdims=True)
        return (shares * centred * centred).sum(axis=(1, 2)) + TINY**0.5  # type: ignore[no-any-return]

    def _values(self, model: int, shares: Floats) -> Floats:
        """What a row of each class and bin counts for, but for its sign. For the area, that is DeLong's placement."""
        if self.metric == "auc":
            return (shares.cumsum(axis=1) - shares / 2)[::-1]  # type: ignore[no-any-return, unused-ignore]
        return np.tile(self.scores.flagged[model], (2, 1)).astype(np.float64)  # type: ignore[no-any-return, unused-ignore]
