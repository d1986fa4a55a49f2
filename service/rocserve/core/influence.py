"""How far each observation moves a statistic (Hampel 1974). Every standard error comes from this."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import Amount, Floats, Ints, any_of, renumber, sums_by_code
from rocserve.core.cells import Cells
from rocserve.core.sample import Sample

# Numbers in the table of slices by clusters that is held at a time.
_TABLE_NUMBERS = 2**20


@dataclass(frozen=True, eq=False)
class SharedInfluence:
    """The influence of one figure that any slice's may depend on, such as that of a reference.

    It is set out on all rows of the dataset, and on all of its clusters if it has any.
    """

    sample: Sample
    by_row: Floats
    by_cluster: Floats | None

    @classmethod
    def of_rows(cls, sample: Sample, by_row: Floats) -> "SharedInfluence":
        """From a value per unit of weight for each row of the whole dataset."""
        if sample.clusters is None:
            return cls(sample, by_row, None)
        sums = sums_by_code(sample.clusters, by_row * sample.filled(sample.mass), 0)
        clusters = np.count_nonzero(np.bincount(sample.clusters))
        return cls(sample, by_row, sums * np.sqrt(clusters / np.float64(clusters - 1)))


class ClusterSums(NamedTuple):
    """For each slice: how many clusters there are, and the sums of their influences' second and fourth powers."""

    clusters: Floats
    squares: Floats
    fourth_powers: Floats


@dataclass(frozen=True, eq=False)
class Influence:
    """The influence on a statistic in each slice.

    `terms` are what a slice's own rows do: a value per unit of weight in each of some cells. Terms on parts of one
    whole are lined up row by row; others have at most clusters in common. `shared` are what any rows do: a factor
    for each slice, times the influence of a figure that all slices share.
    """

    terms: Mapping[Cells, Floats] = field(default_factory=dict)
    shared: Mapping[SharedInfluence, Amount] = field(default_factory=dict)

    @classmethod
    def sum(cls, parts: Iterable[tuple[Amount, "Influence"]]) -> "Influence":
        """A weighted sum. Where a factor is 0, its part may be undefined."""
        terms: dict[Cells, Floats] = {}
        shared: dict[SharedInfluence, Amount] = {}
        for factor, part in parts:
            for cells, values in part.terms.items():
                scaled = times(cells.layout.repeat(factor), values, any_of(factor == 0))
                terms[cells] = terms[cells] + scaled if cells in terms else scaled
            for figure, factors in part.shared.items():
                shared[figure] = shared.get(figure, 0.0) + times(factor, factors)
        return cls(terms, shared)

    @property
    def is_clustered(self) -> bool:
        return any(part.sample.clusters is not None for part in (*self.terms, *self.shared))  # type: ignore[attr-defined]

    def by_row(self, sample: Sample) -> Floats:
        """The terms' value at each row of a sample: the one that they are all on, or its whole."""
        totals, common = np.zeros(sample.rows), np.zeros(sample.slices)
        for cells, values in self.terms.items():
            values, rows, rest = cells.split_by_row(values)
            origin = None if cells.sample is sample else cells.sample.origin
            if origin is not None and rest is not None:
                totals[origin] += cells.sample.repeat(rest)
            elif rest is not None:
                common += rest
            if origin is not None:
                rows = origin if rows is None else origin[rows]
            if rows is None:
                totals += values
            elif cells.sample.entries_of:
                totals += sums_by_code(rows, values, sample.rows)
            else:
                totals[rows] += values
        return totals + sample.repeat(common) if any_of(common) else totals

    def pooled(self, weights: Amount) -> SharedInfluence:
        """The influence on a weighted sum over the slices, which have rows of one dataset."""
        part = Influence.sum([(weights, self)])
        whole = next(iter((*part.terms, *part.shared))).sample.whole  # type: ignore[attr-defined]
        by_row, by_cluster = part.by_row(whole), None
        if whole.clusters is not None:
            ids, sums = part._by_draw(whole.slices)
            by_cluster = sums_by_code(ids // whole.slices, sums, int(whole.clusters.max()) + 1)
        for figure, factors in part.shared.items():
            factor = np.broadcast_to(factors, np.shape(weights) or 1).sum()
            by_row += factor * figure.by_row
            if by_cluster is not None and figure.by_cluster is not None:
                by_cluster += factor * figure.by_cluster
        return SharedInfluence(whole, by_row, by_cluster)

    def independent_variance(self) -> Amount:
        """The variance, were every observation its own draw."""
        variance: Amount = 0.0
        for sample, part in self._by_whole():
            (cells, values), *others = part.terms.items()
            if not others and not sample.entries_of and not self.shared:
                variance += cells.total(values * cells.squares * values)
                continue
            if sample.entries_of or self.shared or any(other.sample is not sample for other, _ in others):
                sample = sample.whole
            values = part.by_row(sample)
            weighted = values if sample.squares is None else values * sample.squares
            variance += sample.total(weighted * values)
            for figure, factors in self.shared.items():
                if figure.by_row.size == sample.rows:
                    variance += 2 * factors * sample.total(weighted * figure.by_row)
        for first, first_factors in self.shared.items():
            weighted = first.by_row * first.sample.filled(first.sample.squares)
            for second, second_factors in self.shared.items():
                variance = variance + first_factors * second_factors * (weighted @ second.by_row)
        return np.maximum(variance, 0) if self.shared else variance

    def by_cluster(self, slices: int) -> ClusterSums:
        """The sums are NaN in a slice where a sample is one cluster."""
        ids, sums = self._by_draw(slices)
        slice_of_draw = ids % slices
        if self.shared:
            return self._with_shared(ids // slices, slice_of_draw, sums, slices)
        squares = sums * sums
        return ClusterSums(*(sums_by_code(slice_of_draw, of, slices) for of in (None, squares, squares * squares)))

    def _by_draw(self, slices: int) -> tuple[Ints, Floats]:
        """The draws' ids, and the terms' influence of each, scaled so that the squares sum to the variance."""
        by_sample: dict[Sample, Amount] = {}
        for cells, values in self.terms.items():
            by_sample[cells.sample] = by_sample.get(cells.sample, 0.0) + cells.by_cluster(values)
        ids, scaled = [np.empty(0, np.intp)], [np.empty(0)]
        for sample, sums in by_sample.items():
            draws = sample.draws
            clusters = draws.total(None)
            ids.append(draws.ids)  # type: ignore[arg-type]
            scaled.append(sums * np.sqrt(clusters / np.where(clusters > 1, clusters - 1, np.nan))[draws.slice_of_draw])
        if len(by_sample) < 2:
            return ids[-1], scaled[-1]
        distinct, position = renumber(np.concatenate(ids))
        return distinct, sums_by_code(position, np.concatenate(scaled), distinct.size)

    def _with_shared(self, cluster: Ints, slice_of_draw: Ints, sums: Floats, slices: int) -> ClusterSums:
        """Every cluster may now move every slice, so the table of both is made, a block at a time."""
        shared = np.stack([figure.by_cluster for figure in self.shared if figure.by_cluster is not None])
        factors = np.stack([np.broadcast_to(factors, slices) for factors in self.shared.values()], axis=1)
        totals, block = np.empty((3, slices)), max(_TABLE_NUMBERS // shared.shape[1], 1)
        for start in range(0, slices, block):
            table = factors[start : start + block] @ shared
            own = np.flatnonzero((slice_of_draw >= start) & (slice_of_draw < start + block))
            table[slice_of_draw[own] - start, cluster[own]] += sums[own]
            table *= table
            totals[1:, start : start + block] = table.sum(axis=1), np.vecdot(table, table)
        is_shared = np.logical_or.reduce(shared != 0)
        totals[0] = np.count_nonzero(is_shared) + sums_by_code(slice_of_draw[~is_shared[cluster]], None, slices)
        return ClusterSums(*totals)

    def _by_whole(self) -> Iterator[tuple[Sample, "Influence"]]:
        """The terms on parts of each whole, with the first of those parts."""
        if len(self.terms) == 1:
            yield next(iter(self.terms)).sample, self
            return
        wholes: dict[Sample, dict[Cells, Floats]] = {}
        for cells, values in self.terms.items():
            wholes.setdefault(cells.sample.whole, {})[cells] = values
        for terms in wholes.values():
            yield next(iter(terms)).sample, Influence(terms)


def times(factor: Amount, values: Amount, may_be_zero: bool = True) -> Amount:
    """The product, in which 0 times an undefined value is 0."""
    if isinstance(factor, int | float):
        return values if factor == 1 else factor * values if factor else np.zeros_like(values)
    return np.where(factor == 0, 0.0, factor * values) if may_be_zero else factor * values
