"""The Poisson bootstrap: every draw is repeated a random number of times, and no score is sorted again.

A draw is a cluster, or else an observation. Replicates come in blocks and only their moments are kept, so memory does
not depend on how many there are.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from rocserve.core.arrays import Floats, Ints, renumber, sums_by_code
from rocserve.core.cells import Split
from rocserve.core.sample import Sample
from rocserve.core.tally import Amount, Tally

Result = TypeVar("Result")

# Numbers in a block's largest array: few enough to stay in the processor's cache.
_BLOCK_NUMBERS = 2**18
# Below this share of replicates with a value, the rest say little about the spread.
_ENOUGH_DEFINED = 0.8


@dataclass(frozen=True, eq=False)
class Replicates:
    """A block of replicates: how often each unit was drawn, and what one draw of it adds to each cell."""

    times_drawn: Floats
    loadings: dict[Split, Any]
    _known: dict[object, Any] = field(default_factory=dict)

    def tally(self, split: Split) -> Tally:
        """The split's tally in each replicate, with as much weight in all as the sample has."""
        drawn = (self.loadings[split] @ self.times_drawn).reshape(*split.mass.shape, -1)
        mass = np.ascontiguousarray(drawn.transpose(0, 2, 1))
        if split.prevalence is not None:
            mass *= split.scale_for(mass.sum(axis=2, keepdims=True), split.prevalence)
        return Tally(mass)

    def once(self, compute: Callable[["Replicates"], Result]) -> Result:
        """A small result that several statistics share."""
        if compute not in self._known:
            self._known[compute] = compute(self)
        return self._known[compute]  # type: ignore[no-any-return]


@dataclass(eq=False)
class Moments:
    """The spread of one figure, or of an array of them, over the replicates in which it is defined."""

    replicate: Callable[[Replicates], Floats]
    centre: Amount
    seen: int = 0
    defined: Amount = 0
    deviations: Amount = 0.0
    squares: Amount = 0.0

    def __call__(self, replicates: Replicates) -> None:
        deviations = self.replicate(replicates) - self.centre
        defined = np.isfinite(deviations)
        deviations[~defined] = 0
        self.seen += len(deviations)
        self.defined += defined.sum(axis=0)
        self.deviations += deviations.sum(axis=0)
        self.squares += np.square(deviations).sum(axis=0)

    @property
    @np.errstate(all="ignore")
    def error(self) -> Amount:
        """The standard deviation; NaN where too few replicates have a value."""
        variance = (self.squares - self.deviations**2 / self.defined) / (self.defined - 1)
        return np.where(self.defined >= _ENOUGH_DEFINED * self.seen, np.sqrt(np.maximum(variance, 0)), np.nan)


Watcher = TypeVar("Watcher", bound=Callable[[Replicates], None])


@dataclass(eq=False)
class Bootstrap:
    """Resamples a whole sample once, for all that asked to watch: segments, arms and models see the same draws."""

    sample: Sample
    replicates: int
    seed: int
    _splits: dict[Split, None] = field(default_factory=dict)
    _watchers: list[Callable[[Replicates], None]] = field(default_factory=list)
    _widest: int = 1

    def include(self, splits: Iterable[Split]) -> None:
        """Makes these tallies available in the replicates."""
        self._splits.update(dict.fromkeys(splits))

    def watch(self, watcher: Watcher, width: int = 1) -> Watcher:
        """Has `watcher` called with each block. It makes `width` numbers of each replicate."""
        self._watchers.append(watcher)
        self._widest = max(self._widest, width)
        return watcher

    @np.errstate(all="ignore")
    def run(self) -> None:
        if not self._watchers:
            return
        unit_of_row, draws = self._units()
        loadings = {split: self._loadings(split, unit_of_row, draws) for split in self._splits}
        widest = max(draws.size, self._widest, *(split.mass.size for split in self._splits))
        block = replicates_per_block(widest)
        random = np.random.default_rng(self.seed)
        for done in range(0, self.replicates, block):
            times_drawn = _poisson(random, draws, min(block, self.replicates - done))
            replicates = Replicates(times_drawn, loadings)
            for watcher in self._watchers:
                watcher(replicates)

    def _units(self) -> tuple[Ints, Floats]:
        """Each row's unit, and the draws in each unit. Rows that no tally tells apart are drawn together."""
        sample = self.sample
        if sample.clusters is not None:
            ids, draw_of_row = sample.draws
            return draw_of_row, np.ones(ids.size)
        units: Ints = np.zeros(sample.rows, np.intp)
        if sample.weights is not None:
            units = np.unique(sample.weights, return_inverse=True)[1]
        unused = sample.rows
        for split in self._splits:
            rows = _rows_of(split)
            seen, within = renumber(renumber(units[rows])[1] * split.mass.size + split.placement.cells)
            units[rows], unused = within + unused, unused + seen.size
        seen, units = renumber(units)
        return units, sums_by_code(units, sample.counts, seen.size)

    @staticmethod
    def _loadings(split: Split, unit_of_row: Ints, draws: Floats) -> Any:
        loadings = split.mass_by(unit_of_row[_rows_of(split)], draws.size).T.tocsr()
        loadings.data /= draws[loadings.indices]
        return loadings


def replicates_per_block(numbers_each: int) -> int:
    return max(_BLOCK_NUMBERS // numbers_each, 4)


def _rows_of(split: Split) -> Ints | slice:
    return slice(None) if split.sample.origin is None else split.sample.origin


def _poisson(random: np.random.Generator, means: Floats, replicates: int) -> Floats:
    return random.poisson(means[:, None], (means.size, replicates)).astype(np.float64)
