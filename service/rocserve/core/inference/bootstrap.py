"""The Poisson bootstrap (Hanley and MacGibbon 2006): every draw is repeated a random number of times.

A draw is a cluster, or else an observation. No score is sorted again. Replicates come in blocks and only their moments
are kept, so memory does not depend on how many there are.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rocserve.core.arrays import Amount, Floats, Ints, renumber, sums_by_code
from rocserve.core.counting.cells import ClassCells
from rocserve.core.counting.tally import Tally

# Numbers in a block's largest array: few enough to stay in the processor's cache.
_BLOCK_NUMBERS = 2**18
# Below this share of replicates with a value, the rest say little about the spread.
_ENOUGH_DEFINED = 0.8


@dataclass(eq=False)
class Moments:
    """The mean and spread of an array of figures, over the replicates in which each is defined."""

    seen: int = 0
    defined: Amount = 0
    sums: Amount = 0.0
    squares: Amount = 0.0

    def add(self, values: Floats) -> None:
        """Takes in a block of replicates, which lie along the first axis."""
        defined = np.isfinite(values)
        values = np.where(defined, values, 0)
        self.seen += len(values)
        self.defined += defined.sum(axis=0)
        self.sums += values.sum(axis=0)
        self.squares += np.square(values).sum(axis=0)

    @property
    def error(self) -> Floats:
        """The standard deviation; NaN where too few replicates have a value."""
        variance = (self.squares - self.sums**2 / self.defined) / (self.defined - 1)
        return np.where(self.defined >= _ENOUGH_DEFINED * self.seen, np.sqrt(np.maximum(variance, 0)), np.nan)  # type: ignore[no-any-return, unused-ignore]


@dataclass(frozen=True)
class Bootstrap:
    replicates: int
    seed: int

    def tallies(self, cells: ClassCells, width: int) -> Iterator[Tally]:
        """The cells' tally in each replicate, a block of them at a time. Each replicate will make `width` numbers."""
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
    """Each row's unit, and the draws in each unit. A unit is a cluster, or else the rows of one cell and weight."""
    sample = cells.sample
    if sample.clusters is not None:
        ids, cluster_of_row = renumber(sample.clusters)
        return cluster_of_row, np.ones(ids.size)
    weight = 0 if sample.weights is None else np.unique(sample.weights, return_inverse=True)[1]
    seen, units = renumber(weight * cells.mass.size + cells.placement)
    return units, sums_by_code(units, sample.counts, seen.size)
