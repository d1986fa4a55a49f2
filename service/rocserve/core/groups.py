"""The mean of an area within groups, from one tally that holds all the groups end to end."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rocserve.core.arrays import Floats, Ints, run_starts, sort_with_order, stable_order, sums_by_code
from rocserve.core.cells import Cells, Placement
from rocserve.core.influence import Influence
from rocserve.core.problem import Problem
from rocserve.core.sample import Sample
from rocserve.core.statistic import Statistic, mean_over_rows
from rocserve.core.tally import Amount, Tally
from rocserve.lazy import lazy


@dataclass(frozen=True, eq=False)
class GroupTally(Tally):
    starts: Ints
    """The first step of each group."""
    whole_numbers: bool

    @lazy
    def lengths(self) -> Ints:
        return np.diff(self.starts, append=self.mass.shape[1])

    def total(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts)

    def at_every_step(self, total: Amount) -> Floats:
        return total.repeat(self.lengths)  # type: ignore[no-any-return]

    def at_end(self, values: Floats) -> Floats:
        return self.at_every_step(values[self.starts + self.lengths - 1])

    def up_to(self, values: Floats) -> Floats:
        if not self.whole_numbers:
            return _sums_within_runs(values, self.lengths)
        sums = values.cumsum()
        sums -= self.at_every_step(sums[self.starts] - values[self.starts])
        return sums

    def from_on(self, values: Floats) -> Floats:
        return _sums_within_runs(values[::-1], self.lengths[::-1])[::-1]


def _sums_within_runs(values: Floats, lengths: Ints) -> Floats:
    """Running sums that start again with each run, by doubling: a light run is not lost after a heavy one."""
    sums = values.copy()
    before = np.arange(values.size) - (lengths.cumsum() - lengths).repeat(lengths)
    for doubling in range(int(lengths.max() - 1).bit_length()):
        reach = 2**doubling
        sums[reach:] += sums[:-reach] * (before[reach:] >= reach)
    return sums


@dataclass(frozen=True, eq=False)
class Grouped:
    """A problem's rows by group. `groups` are numbered from 0, and only those with both classes are used."""

    problem: Problem
    groups: Ints
    count: int

    @lazy
    def usable(self) -> Amount:
        positives = np.bincount(self.groups[self.problem.positive], minlength=self.count)
        return (positives > 0) & (positives < np.bincount(self.groups, minlength=self.count))

    @lazy
    def _steps(self) -> tuple[Ints, Ints, Ints]:
        """The used rows by group and key; each one's step, a distinct key in a group; and each group's first row."""
        rows = np.flatnonzero(self.usable[self.groups])
        keys, by_key = sort_with_order(self.problem.turned(self.problem.scores[rows]))
        rows = rows[by_key]
        groups = self.groups[rows]
        by_group = stable_order(groups)
        new_group = run_starts(groups[by_group])
        return rows[by_group], (new_group | run_starts(keys[by_group])).cumsum() - 1, np.flatnonzero(new_group)

    def mean(
        self, area: Callable[[Tally], Floats], gradient: Callable[[Tally], tuple[Floats, Floats]], by_rows: bool
    ) -> Statistic:
        """Each group is one draw, or part of one if it lies within a cluster."""
        if not self.usable.any():
            return Statistic.undefined("no group has both classes")
        sample, (rows, step, firsts) = self.problem.sample, self._steps
        steps = int(step[-1]) + 1
        cell = step + steps * ~self.problem.positive[rows]
        observed = sums_by_code(cell, None if sample.mass is None else sample.mass[rows], 2 * steps).reshape(2, steps)
        tally = GroupTally(observed, step[firsts], sample.weights is None)
        totals = np.add.reduceat(observed, tally.starts, axis=1)
        scale = np.ones((2, 1))
        if (prevalence := self.problem.prevalence) is not None:
            scale = (np.array([[prevalence], [1 - prevalence]]) / totals).repeat(tally.lengths, axis=1)
            tally = replace(tally, mass=observed * scale, whole_numbers=False)

        draws, spans_clusters = self._draws(rows, firsts)
        of_groups = Sample(firsts.size, clusters=draws)
        weights = totals.sum(axis=0) if by_rows else np.ones(firsts.size)
        mean = mean_over_rows(of_groups.weighted(weights), area(tally), (0.0, 1.0))
        if not spans_clusters:
            return mean

        # A cluster with rows in several groups moves their areas together.
        values = gradient(tally)[1]
        if prevalence is not None:
            means = np.add.reduceat(values * observed, tally.starts, axis=1) / totals
            values = (values - means.repeat(tally.lengths, axis=1)) * scale
        values *= tally.at_every_step(weights / weights.sum())
        used = sample.take(rows)
        cells = Cells(used, *used.totals_by(cell, 2 * steps), lambda: Placement(cell))
        return replace(mean, influence=Influence({**mean.influence.terms, cells: values.ravel()}))

    def _draws(self, rows: Ints, firsts: Ints) -> tuple[Ints, bool]:
        """Each group's draw, and whether any group has rows in several clusters."""
        own, all_clusters = np.flatnonzero(self.usable), self.problem.sample.clusters
        if all_clusters is None:
            return own, False
        clusters = all_clusters[rows]
        within_one = np.minimum.reduceat(clusters, firsts) == np.maximum.reduceat(clusters, firsts)
        return np.where(within_one, clusters[firsts], all_clusters.max() + 1 + own), not within_one.all()
