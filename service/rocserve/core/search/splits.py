"""A slice against the other rows: what their scores lead one to expect of it, and the standard error of a gap."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import Bools, Floats, Ints, sums_by_code
from rocserve.core.counting.sample import Sample
from rocserve.core.search.bins import OUTCOME, BinnedScores, IsotonicFit, WeightTable, ratio
from rocserve.frozen import frozen
from rocserve.lazy import lazy


class Spread(NamedTuple):
    """A standard error with its degrees of freedom."""

    error: float
    degrees_of_freedom: float = math.inf


@frozen
class RemainingRows:
    """The rows that no slice has taken, with each model's table of them. The searched model is the last."""

    models: Sequence[BinnedScores]
    clusters: Sequence[Ints]
    """Each way in which the rows are clustered."""
    kept: Bools
    tables: Sequence[WeightTable]

    @classmethod
    def of(cls, models: Sequence[BinnedScores], clusters: Sequence[Ints]) -> "RemainingRows":
        return cls(models, clusters, np.ones(models[0].sample.rows, bool), [model.total for model in models])

    def split(self, inside: Bools) -> "Split":
        """The remaining rows that meet a condition, against the others."""
        rows = np.flatnonzero(inside & self.kept)
        own = [model.table(rows) for model in self.models]
        tables = [table.less(part) for table, part in zip(self.tables, own, strict=True)]
        return Split(rows, own, replace(self, kept=self.kept & ~inside, tables=tables))


@frozen
class Split:
    """The rows of a slice with each model's table of them, and the rows that they are compared with."""

    rows: Ints
    tables: Sequence[WeightTable]
    outside: RemainingRows

    def with_rows(self, inside: Bools) -> "Split":
        """Other rows against the same outside."""
        rows = np.flatnonzero(inside)
        return Split(rows, [model.table(rows) for model in self.outside.models], self.outside)

    @property
    def model(self) -> BinnedScores:
        return self.outside.models[-1]

    @lazy
    def sample(self) -> Sample:
        """The slice as a sample of its own."""
        return self.model.sample.take(self.rows).sliced(self.rows, 1)

    @lazy
    def calibrations(self) -> list[IsotonicFit]:
        """The calibration of each model, on the rows inside and outside together."""
        both = zip(self.tables, self.outside.tables, strict=True)
        return [IsotonicFit(WeightTable(own.mass + rest.mass, own.squares + rest.squares)) for own, rest in both]

    @lazy
    def _shares(self) -> Floats:
        """The weight of one row outside, and of one inside, in the `expected` rate of its block."""
        pooled = self.calibrations[-1].pooled
        inside, outside = (pooled(each[-1].mass.sum(axis=0)) for each in (self.tables, self.outside.tables))
        larger = np.maximum(inside, outside)
        of_all = ratio(larger - outside, larger * (inside + outside))
        return np.array([of_all + ratio(1, larger), of_all])

    @lazy
    def expected(self) -> Floats:
        """The rate of positives at each bin among the other rows of its isotonic block (indirect standardization).

        Where the other rows are fewer than the slice's, the pooled rate makes up the difference. So a range of scores
        that only the slice has is no evidence against it.
        """
        positives = [self.calibrations[-1].pooled(each[-1].mass[1]) for each in (self.outside.tables, self.tables)]
        return np.minimum((self._shares * positives).sum(axis=0), 1)  # type: ignore[no-any-return]

    @lazy
    def information(self) -> float:
        """The excess of positives over `expected` per unit of log odds ratio, to first order."""
        calibration, mass = self.calibrations[-1], self.tables[-1].mass.sum(axis=0)
        contrasted = mass * (1 - calibration.pooled(mass) * self._shares[1])
        return float(contrasted @ (calibration.probability * (1 - calibration.probability)))

    def spread_of_residuals(self, factors: Floats, probability: Floats) -> Spread:
        """The spread of the slice's sum of `factors * (outcome - probability)`, including the noise in `expected`."""
        calibration = self.calibrations[-1]
        slopes = -calibration.pooled(self.tables[-1].mass.sum(axis=0) * factors) * self._shares
        slopes[1] += factors
        sides, slopes = (calibration.probability, probability), slopes[:, None]
        residuals, variances = [OUTCOME - each for each in sides], list(map(calibration.variance, sides))
        return self.spread(slopes * residuals, slopes * slopes * variances)

    def spread(self, terms: Floats, null_variances: Floats) -> Spread:
        """The spread of a weighted sum, whose terms are given by side (outside first), class and bin.

        The variance is the mean of the observed one and that under the null hypothesis. With few events, each alone
        is far too small in one of the two directions, and their mean is close to a likelihood-ratio test.
        """
        squares = np.array([self.outside.tables[-1].squares, self.tables[-1].squares])
        variance = float(np.sum(squares * (terms * terms + null_variances))) / 2
        if not self.outside.clusters:
            return Spread(math.sqrt(variance))
        model, is_compared = self.model, self.outside.kept.copy()
        cell, is_compared[self.rows] = model.cell.astype(np.intp), True
        cell[self.rows] += 2 * model.bins
        by_row = (each.take(cell) * is_compared for each in (terms, null_variances))
        return clustered(variance, model.sample, self.outside.clusters, *by_row)


def clustered(variance: float, sample: Sample, clusters: Sequence[Ints], terms: Floats, variances: Floats) -> Spread:
    """The spread of a weighted sum of terms, from its variance for independent rows and the largest design effect.

    The degrees of freedom are Satterthwaite's, from each cluster's share of the rows' `variances`.
    """
    effect, degrees = 1.0, math.inf
    for ids in clusters:
        shares = sums_by_code(ids, variances * sample.filled(sample.squares), 0)
        effect = max(effect, design_effect(sample, ids, terms))
        degrees = min(degrees, max(float(ratio(shares.sum() ** 2, shares @ shares)) - 1, 1))
    return Spread(math.sqrt(variance * effect), degrees)


def design_effect(sample: Sample, ids: Ints, terms: Floats) -> float:
    """The factor by which clustering multiplies the variance of the weighted sum of the terms."""
    sums = sums_by_code(ids, terms * sample.filled(sample.mass), 0)
    return float(ratio(sums @ sums, np.sum(terms * terms * sample.filled(sample.squares))))


def design_effect_of_residuals(model: BinnedScores, ids: Ints, without_largest: bool = False) -> float:
    """The design effect of a column's values as clusters, on the residuals of the calibrated scores.

    `without_largest` omits the value that contributes most, since a fault in a single value is a slice.
    """
    sample = model.sample
    residuals = (OUTCOME - IsotonicFit(model.total).probability).take(model.cell)
    if without_largest:
        sums = sums_by_code(ids, residuals * sample.filled(sample.mass), 0)
        largest = ratio(sums * sums, sums_by_code(ids, sample.squares, 0)).argmax()
        rest = RemainingRows.of([model], []).split(ids == largest).outside
        residuals = (OUTCOME - IsotonicFit(rest.tables[0]).probability).take(model.cell) * rest.kept
    return design_effect(sample, ids, residuals)
