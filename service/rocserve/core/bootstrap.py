"""The Poisson bootstrap (Hanley and MacGibbon 2006): every draw is repeated a random number of times.

A draw is a cluster, or else an observation. No score is sorted again. Replicates come in blocks and only their moments
are kept, so memory does not depend on how many there are.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocserve.core.arrays import Amount, Floats, Ints, renumber, sums_by_code
from rocserve.core.cells import ClassCells
from rocserve.core.tally import Tally

# Numbers in a block's largest array: few enough to stay in the processor's cache.
_BLOCK_NUMBERS = 2**18
# Below this share of replicates with a value, the rest say little about the spread.
_ENOUGH_DEFINED = 0.8


@dataclass(frozen=True, eq=False)
class Replicates:
    """A block of replicates: how often each unit was drawn, and what one draw of it adds to each cell."""

    times_drawn: Floats
    loadings: dict[ClassCells, Any]

    def tally(self, cells: ClassCells) -> Tally:
        """The cells' tally in each replicate, with as much weight in all as the sample has."""
        drawn = (self.loadings[cells] @ self.times_drawn).reshape(*cells.mass.shape, -1)
        mass = np.ascontiguousarray(drawn.transpose(0, 2, 1))
        if cells.prevalence is not None:
            mass *= cells.layout.repeat(cells.scale_for(cells.layout.total(mass)))
        return Tally(mass, cells.layout)


@dataclass(eq=False)
class Moments:
    """The mean and spread of an array of figures, over the replicates in which each is defined."""

    centre: Floats
    seen: int = 0
    defined: Amount = 0
    deviations: Amount = 0.0
    squares: Amount = 0.0

    def add(self, values: Floats) -> None:
        """Takes in a block of replicates, which lie along the first axis."""
        deviations = values - self.centre
        defined = np.isfinite(deviations)
        deviations[~defined] = 0
        self.seen += len(deviations)
        self.defined += defined.sum(axis=0)
        self.deviations += deviations.sum(axis=0)
        self.squares += np.square(deviations).sum(axis=0)

    @property
    def error(self) -> Floats:
        """The standard deviation; NaN where too few replicates have a value."""
        variance = (self.squares - self.deviations**2 / self.defined) / (self.defined - 1)
        return np.where(self.defined >= _ENOUGH_DEFINED * self.seen, np.sqrt(np.maximum(variance, 0)), np.nan)  # type: ignore[no-any-return, unused-ignore]


@dataclass(frozen=True)
class Bootstrap:
    replicates: int
    seed: int

    def blocks(self, resampled: Iterable[ClassCells], width: int = 1) -> Iterator[Replicates]:
        """Replicates of some cells of one dataset, which all see the same draws. Each makes `width` numbers."""
        distinct = list(dict.fromkeys(resampled))
        unit_of_row, draws = _units(distinct)
        loadings = {cells: _loadings(cells, unit_of_row, draws) for cells in distinct}
        block = max(_BLOCK_NUMBERS // max(draws.size, width, *(cells.mass.size for cells in distinct)), 4)
        random = np.random.default_rng(self.seed)
        for done in range(0, self.replicates, block):
            times_drawn = random.poisson(draws[:, None], (draws.size, min(block, self.replicates - done)))
            yield Replicates(times_drawn.astype(np.float64), loadings)


def _units(resampled: Sequence[ClassCells]) -> tuple[Ints, Floats]:
    """Each row's unit, and the draws in each unit. Rows that no cells tell apart are drawn together."""
    sample = resampled[0].sample.whole
    if sample.clusters is not None:
        ids, cluster_of_row = renumber(sample.clusters)
        return cluster_of_row, np.ones(ids.size)
    units: Ints = np.zeros(sample.rows, np.intp)
    if sample.weights is not None:
        units = np.unique(sample.weights, return_inverse=True)[1]
    unused = sample.rows
    for cells in resampled:
        rows = slice(None) if cells.sample.origin is None else cells.sample.origin
        seen, within = renumber(renumber(units[rows])[1] * cells.mass.size + cells.placement.cells)
        units[rows], unused = within + unused, unused + seen.size
    seen, units = renumber(units)
    return units, sums_by_code(units, sample.counts, seen.size)


def _loadings(cells: ClassCells, unit_of_row: Ints, draws: Floats) -> Any:
    loadings = cells.mass_by(cells.sample.of(unit_of_row), draws.size).T.tocsr()
    loadings.data /= draws[loadings.indices]
    return loadings
