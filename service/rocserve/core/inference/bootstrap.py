"""The Poisson bootstrap (Hanley and MacGibbon 2006): each cluster, or observation, gets a Poisson(1) multiplicity.

Scores are not sorted again. Replicates are generated in blocks and only their moments are kept, so memory does not grow
with the number of replicates.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rocserve.core.arrays import Amount, Floats, Ints, renumber, sums_by_code
from rocserve.core.counting.cells import ClassCells
from rocserve.core.counting.tally import Tally
from rocserve.frozen import frozen

# The size of a block's largest array, chosen to fit in the processor's cache.
_BLOCK_NUMBERS = 2**18
# No standard error is given if the statistic is defined in a smaller fraction of the replicates than this.
_ENOUGH_DEFINED = 0.8


@dataclass(eq=False)
class Moments:
    """Running moments of an array of statistics, each over the replicates in which it is defined."""

    seen: int = 0
    defined: Amount = 0
    sums: Amount = 0.0
    squares: Amount = 0.0

    def add(self, values: Floats) -> None:
        """Adds a block of replicates, which lie along the first axis."""
        defined = np.isfinite(values)
        values = np.where(defined, values, 0)
        self.seen += len(values)
        self.defined += defined.sum(axis=0)
        self.sums += values.sum(axis=0)
        self.squares += np.square(values).sum(axis=0)

    @property
    def error(self) -> Floats:
        """The bootstrap standard error; NaN where too few replicates are defined."""
        variance = (self.squares - self.sums**2 / self.defined) / (self.defined - 1)
        return np.where(self.defined >= _ENOUGH_DEFINED * self.seen, np.sqrt(np.maximum(variance, 0)), np.nan)  # type: ignore[no-any-return, unused-ignore]


@frozen
class Bootstrap:
    replicates: int
    seed: int

    def tallies(self, cells: ClassCells, width: int) -> Iterator[Tally]:
        """The resampled tallies, in blocks of replicates. `width`, the caller's values per replicate, sizes a block."""
        unit_of_row, draws = _units(cells)
        mass_of_draw = cells.mass_by(unit_of_row, draws.size).T.tocsr()
        mass_of_draw.data /= draws[mass_of_draw.indices]
        block = max(_BLOCK_NUMBERS // max(draws.size, width, cells.mass.size), 4)
        random = np.random.default_rng(self.seed)
        for done in range(0, self.replicates, block):
            times_drawn = random.poisson(draws[:, None], (draws.size, min(block, self.replicates - done)))
            drawn = (mass_of_draw @ times_drawn.astype(np.float64)).reshape(*cells.mass.shape, -1)
            mass = np.ascontiguousarray(drawn.transpose(0, 2, 1))
            if cells.prevalence is not None:
                mass *= cells.layout.repeat(cells.scale_for(cells.layout.total(mass)))
            yield Tally(mass, cells.layout)


def _units(cells: ClassCells) -> tuple[Ints, Floats]:
    """Each row's resampling unit, and each unit's size.

    A unit is a cluster, of size 1, or else all observations with the same cell and weight.
    """
    sample = cells.sample
    if sample.clusters is not None:
        ids, cluster_of_row = renumber(sample.clusters)
        return cluster_of_row, np.ones(ids.size)
    weight = 0 if sample.weights is None else np.unique(sample.weights, return_inverse=True)[1]
    seen, units = renumber(weight * cells.mass.size + cells.placement)
    return units, sums_by_code(units, sample.counts, seen.size)
