"""Each slice's figure minus a reference's, whose rows may be apart from the slice's or overlap them."""

from dataclasses import dataclass, field, replace

import numpy as np

from rocserve.core.arrays import Amount, any_of, sums_by_code
from rocserve.core.contrasts.comparison import difference
from rocserve.core.inference.influence import ClusterSums, Influence
from rocserve.core.inference.statistic import Statistic


def change(slices: Statistic, reference: Statistic) -> Statistic:
    """`reference` has one slice, of the same dataset. The result can be estimated, but not combined further."""
    gap = difference(slices, replace(reference, value=reference.value.repeat(slices.value.size)))
    influence = _Change(gap.influence.terms, slices.influence, reference.influence, ~gap.is_undefined)
    return replace(gap, influence=influence)


@dataclass(frozen=True, eq=False)
class _Change(Influence):
    own: Influence = field(default_factory=Influence)
    reference: Influence = field(default_factory=Influence)
    is_defined: Amount = True

    def independent_variance(self) -> Amount:
        variance = self.own.independent_variance() + self.reference.independent_variance()
        if not any_of(self.is_defined):
            return variance
        sliced, dataset = (next(iter(each.terms)).sample.whole for each in (self.own, self.reference))
        is_wanted = np.broadcast_to(sliced.repeat(self.is_defined), sliced.rows)
        if not any(any_of(cells.sample.of(is_wanted)) for cells in self.reference.terms):
            return variance
        products = self.own.by_row(sliced) * self.reference.by_row(dataset) * sliced.filled(sliced.squares)
        return np.maximum(variance - 2 * sliced.total(products), 0)

    def by_cluster(self, slices: int) -> ClusterSums:
        """Every slice starts from the reference's sums, and corrects them for the clusters that it has rows of."""
        (draws, sums), (clusters, before) = self.own.by_draw(slices), self.reference.by_draw(1)
        cluster, slice_of_draw = np.divmod(draws, slices)
        table = np.zeros((2, max(cluster.max(initial=0), clusters.max(initial=0)) + 1))
        table[0, clusters], table[1, clusters] = 1, before
        is_shared, shared = table.take(cluster, axis=1)
        now, then = np.square(sums - shared), np.square(shared)
        return ClusterSums(
            clusters.size + sums_by_code(slice_of_draw, 1 - is_shared, slices),
            np.maximum(before @ before + sums_by_code(slice_of_draw, now - then, slices), 0),
            np.maximum(
                np.sum(np.square(before * before)) + sums_by_code(slice_of_draw, now * now - then * then, slices), 0
            ),
        )
