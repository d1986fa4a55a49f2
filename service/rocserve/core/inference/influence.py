"""Empirical influence functions (Hampel 1974), from which every analytic standard error is derived."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, field
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import Amount, Floats, Ints, any_of, renumber, sums_by_code
from rocserve.core.counting.cells import Cells
from rocserve.core.counting.sample import Sample
from rocserve.frozen import frozen
from rocserve.lazy import lazy


class ClusterSums(NamedTuple):
    """For each slice: the number of clusters, and the sums of their influences' second and fourth powers."""

    clusters: Floats
    squares: Floats
    fourth_powers: Floats


@frozen
class Influence:
    """The influence function of a statistic in each slice: its derivative with respect to each row's weight.

    `terms` maps cells to the influence per unit of weight in each. Terms on subsets of the same sample are paired row
    by row; terms on different samples are independent, except through shared clusters.
    """

    terms: Mapping[Cells, Floats] = field(default_factory=dict)

    @classmethod
    def sum(cls, parts: Iterable[tuple[Amount, "Influence"]]) -> "Influence":
        """A weighted sum. Where a factor is 0, its part may be undefined."""
        terms: dict[Cells, Floats] = {}
        for factor, part in parts:
            for cells, values in part.terms.items():
                scaled = times(cells.repeat(factor), values, any_of(factor == 0))
                terms[cells] = terms[cells] + scaled if cells in terms else scaled
        return cls(terms)

    @property
    def is_clustered(self) -> bool:
        return any(cells.sample.clusters is not None for cells in self.terms)

    def by_row(self, sample: Sample) -> Floats:
        """The influence of each row of `sample`, which is the terms' own sample or the one that they are subsets of."""
        metrics = next((values.shape[: -cells.mass.ndim] for cells, values in self.terms.items()), ())
        totals = np.zeros((*metrics, sample.rows))
        for cells, values in self.terms.items():
            origin = None if cells.sample is sample else cells.sample.origin
            if origin is None:
                totals += cells.by_row(values)
            elif cells.sample.entries_of:
                totals += sums_by_code(origin, cells.by_row(values), sample.rows)
            else:
                totals.T[origin] += cells.by_row(values).T
        return totals

    @lazy
    def independent_variance(self) -> Amount:
        """The variance if all observations were independent, ignoring clusters."""
        variance: Amount = 0.0
        for sample, part in self._by_whole():
            (cells, values), *others = part.terms.items()
            if not others and not sample.entries_of:
                # Summing over the classes as it multiplies, einsum needs half of the memory.
                summed = "...cs,cs,...cs->...s" if cells.mass.ndim == 2 else "...s,s,...s->...s"
                variance += cells.layout.total(np.einsum(summed, values, cells.squares, values))
                continue
            if sample.entries_of or any(other.sample is not sample for other, _ in others):
                sample = sample.whole
            values = part.by_row(sample)
            variance += sample.total(values * values if sample.squares is None else values * sample.squares * values)
        return variance

    def by_cluster(self, slices: int) -> ClusterSums:
        """The moments of the clusters' influences. They are NaN in a slice where a sample has only one cluster."""
        if slices not in self._cluster_sums:
            ids, sums = self.by_draw(slices)
            slice_of_draw, squares = ids % slices, sums * sums
            powers = None, squares, squares * squares
            self._cluster_sums[slices] = ClusterSums(*(sums_by_code(slice_of_draw, of, slices) for of in powers))
        return self._cluster_sums[slices]

    @lazy
    def _cluster_sums(self) -> dict[int, ClusterSums]:
        return {}

    def by_draw(self, slices: int) -> tuple[Ints, Floats]:
        """The id and the influence of each draw, scaled so that the squares sum to the variance."""
        by_sample: dict[Sample, Amount] = {}
        for cells, values in self.terms.items():
            by_sample[cells.sample] = by_sample.get(cells.sample, 0.0) + cells.by_cluster(values)
        ids, scaled = [np.empty(0, np.intp)], [np.empty(0)]
        for sample, sums in by_sample.items():
            draws = sample.draws
            ids.append(draws.ids)  # type: ignore[arg-type]
            scaled.append(sums * np.sqrt(draws.bessel)[draws.slice_of_draw])
        if len(by_sample) < 2:
            return ids[-1], scaled[-1]
        distinct, position = renumber(np.concatenate(ids))
        return distinct, sums_by_code(position, np.concatenate(scaled), distinct.size)

    def _by_whole(self) -> Iterator[tuple[Sample, "Influence"]]:
        """The terms grouped by the sample that they are subsets of, each group with its first subset."""
        if len(self.terms) == 1:
            yield next(iter(self.terms)).sample, self
            return
        wholes: dict[Sample, dict[Cells, Floats]] = {}
        for cells, values in self.terms.items():
            wholes.setdefault(cells.sample.whole, {})[cells] = values
        for terms in wholes.values():
            yield next(iter(terms)).sample, Influence(terms)


@frozen
class SummedInfluence(Influence):
    """An influence function reduced to its moments. It gives a standard error, but cannot be added to another."""

    _: KW_ONLY
    variance: Floats
    clusters: ClusterSums | None = None

    @property
    def is_clustered(self) -> bool:
        return self.clusters is not None

    @lazy
    def independent_variance(self) -> Amount:
        return self.variance

    def by_cluster(self, slices: int) -> ClusterSums:
        assert self.clusters is not None
        return self.clusters


def times(factor: Amount, values: Amount, may_be_zero: bool = True) -> Amount:
    """The product, in which 0 times an undefined value is 0."""
    if isinstance(factor, int | float):
        return values if factor == 1 else factor * values if factor else np.zeros_like(values)
    return np.where(factor == 0, 0.0, factor * values) if may_be_zero else factor * values
