"""The reference that each slice is compared with: the mean of the other slices, or the metric of all other rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rocserve.core.arrays import Amount, Floats, Ints, clipped, sums_by_code, sums_elsewhere
from rocserve.core.contrasts.outside import ClusteredRows, IndependentRows
from rocserve.core.counting.cells import ClassCells, EffectiveSize
from rocserve.core.counting.sample import Sample
from rocserve.core.inference import corrections
from rocserve.core.inference.influence import ClusterSums, Influence, SummedInfluence, times
from rocserve.core.inference.statistic import Corrections, Statistic
from rocserve.core.metrics.confusion import BinaryConfusion
from rocserve.frozen import frozen
from rocserve.lazy import lazy

NO_REFERENCE = "no other segment has this metric"


class Reference(NamedTuple):
    """For each slice, a statistic of the rows outside it, and its covariance with the slice's own through clusters."""

    statistic: Statistic
    covariance: Amount = 0.0


def area_weights(masses: Floats) -> Floats:
    """The van Elteren (1960) weight of each slice's AUC in a stratified mean: P * N / (P + N)."""
    return np.nan_to_num(masses[0] * (masses[1] / (masses[0] + masses[1])))  # type: ignore[no-any-return]


def mean_of_others(own: Statistic, sample: Sample, weights: Floats | None = None) -> Reference:
    """The weighted mean of the other slices' estimates, with `weights` treated as fixed.

    By default slices are weighted by their rows, and the sampling variance of those weights is included.
    """
    by_rows = weights is None
    weights = np.where(own.is_undefined, 0.0, sample.total(sample.mass) if weights is None else weights)
    total = sums_elsewhere(weights)

    def mean(values: Amount, power: int = 1) -> Floats:
        return sums_elsewhere(times(weights**power, values)) / total**power

    value, variance = mean(own.value), mean(np.nan_to_num(own.influence.independent_variance), 2)
    # A row affects the mean through its slice's estimate and, when weighting by rows, through its slice's weight.
    centre = np.nansum(weights * own.value) / weights.sum()
    is_moved = by_rows & (weights > 0)
    apart, shift = times(is_moved, own.value - centre), value - centre
    unseen = own.corrections.unseen_variance
    if by_rows:
        squares = sample.total(sample.squares) * is_moved
        with_weights = times(weights, sum(cells.total(of * cells.squares) for cells, of in own.influence.terms.items()))
        second, first = sums_elsewhere(
            np.stack([apart * (2 * with_weights + squares * apart), with_weights + squares * apart])
        )
        variance += (second - 2 * shift * first + shift * shift * sums_elsewhere(squares)) / total / total
    else:
        unseen = np.where(own.single_draw, corrections.variance_of_single_draw(1), unseen)

    observations = 1 / mean(1 / own.size.observations, 2)
    statistic = Statistic(
        own.within_bounds(value),
        SummedInfluence(variance=np.maximum(variance, 0)),
        EffectiveSize(observations),
        own.bounds,
        NO_REFERENCE,
        corrections=Corrections(
            unseen_variance=mean(unseen, 2),
            bias=mean(own.corrections.bias),
            largest_bias=mean(own.corrections.largest_bias),
            pseudo_count=own.corrections.pseudo_count,
            largest_loss=mean(own.corrections.largest_loss),
        ),
    )
    if sample.clusters is None:
        return Reference(statistic)
    moves = Influence.sum([(weights * _bessel(sample.draws.total(None)), own.influence)]).by_row(sample)
    moves[~np.isfinite(moves)] = 0
    basis = np.column_stack([moves + sample.repeat(apart), sample.repeat(is_moved)]) if by_rows else moves[:, None]
    factors = np.column_stack([1 / total, -shift / total][: 1 + by_rows])
    return _clustered(statistic, own, ClusteredRows(sample, basis), factors, corrected=True)


@frozen
class OtherRows:
    """Confusion matrices of a sample's slices, and those of each slice's complement."""

    sample: Sample
    own: Sequence[BinaryConfusion]

    @lazy
    def confusions(self) -> list[BinaryConfusion]:
        return [_outside(each.cells) for each in self.own]

    def reference(self, statistic: Statistic, own: Statistic) -> Reference:
        """A statistic of `confusions`, with its variance corrected for clusters and for rows shared between classes."""
        if len(self.own) == 1 and self.sample.clusters is None:
            return Reference(statistic)
        slices, terms = self.sample.slices, statistic.influence.terms
        factors = np.zeros((slices, 4 * len(self.own) + 1))
        for at, (confusion, theirs) in enumerate(zip(self.own, self.confusions, strict=True)):
            if theirs.cells in terms:
                gradient = np.nan_to_num(terms[theirs.cells]).reshape(2, slices, 2).transpose(1, 0, 2).reshape(-1, 4)
                common = gradient[:, 3] * (confusion.cells.sample.origin is None)
                factors[:, 4 * at : 4 * at + 4] = gradient - common[:, None]
                factors[:, -1] += common
        if len(self.own) > 1:
            statistic = replace(statistic, influence=SummedInfluence(variance=self._independent.variance(factors)))
        if self.sample.clusters is None:
            return Reference(statistic)
        return _clustered(statistic, own, self._clustered, factors, corrected=False)

    @lazy
    def _independent(self) -> IndependentRows:
        return IndependentRows(self.sample, self._outcomes)

    @lazy
    def _clustered(self) -> ClusteredRows:
        return ClusteredRows(self.sample, self._outcomes)

    @lazy
    def _outcomes(self) -> Any:
        """An indicator matrix of rows by outcomes. A last column of ones replaces the true negatives, for sparsity."""
        from scipy.sparse import coo_array

        count, slices = self.sample.rows, self.sample.slices
        rows: list[Ints] = [np.arange(count)]
        columns: list[Ints] = [np.full(count, 4 * len(self.own))]
        for at, confusion in enumerate(self.own):
            cell, origin = confusion.cells.placement, confusion.cells.sample.origin
            outcome = 2 * (cell >= 2 * slices) + (cell & 1)
            kept = np.flatnonzero(outcome < 3 + (origin is not None))
            rows.append(kept if origin is None else origin[kept])
            columns.append(outcome[kept] + 4 * at)
        places = np.concatenate(rows), np.concatenate(columns)
        matrix = coo_array((np.ones(places[0].size), places), shape=(count, 4 * len(self.own) + 1))
        return matrix.toarray() if len(self.own) == 1 else matrix.tocsr()


def _outside(cells: ClassCells) -> BinaryConfusion:
    """The confusion matrix of each slice's complement, as a sample with one row for each slice and outcome."""
    slices = cells.sample.slices
    mass, squares = (sums_elsewhere(each.reshape(2, slices, 2).mT) for each in (cells.mass, cells.squares))
    is_negative, is_unflagged, slice_of_row = mass.nonzero()
    held = mass > 0
    weights = None if cells.sample.weights is None else squares[held] / mass[held]
    counts = mass[held] if weights is None else mass[held] / weights
    sample = Sample(counts.size, weights, counts).sliced(slice_of_row, slices)
    return BinaryConfusion.of_rows(sample, is_negative == 0, is_unflagged == 0, cells.prevalence)


def _bessel(clusters: Floats) -> Floats:
    return np.sqrt(clusters / np.maximum(clusters - 1, 1))


def _clustered(
    statistic: Statistic, own: Statistic, rows: ClusteredRows, factors: Floats, corrected: bool
) -> Reference:
    """The reference with a cluster-robust variance. `corrected` means that the basis includes Bessel's correction."""
    draws = rows.draws
    ids, moves = own.influence.by_draw(draws.slices)
    if ids.size < draws.ids.size:
        moves = sums_by_code(draws.ids.searchsorted(ids), moves, draws.ids.size)
    (count, squares, fourth_powers), covariance = rows.sums(np.nan_to_num(factors, posinf=0, neginf=0), moves)
    scale = np.where(count > 1, 1.0 if corrected else _bessel(count), np.nan)
    sums = ClusterSums(count, squares * scale**2, fourth_powers * scale**4)

    effective = np.broadcast_to(np.nan_to_num(own.size.clusters, posinf=0), count.shape)
    clusters, observations = clipped(sums_elsewhere(effective), 1, count), statistic.size.observations
    size = EffectiveSize(observations, clusters, np.maximum(observations / clusters, 1))
    influence = SummedInfluence(variance=statistic.influence.independent_variance, clusters=sums)
    return Reference(replace(statistic, influence=influence, size=size), covariance * scale)
