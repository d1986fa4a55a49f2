"""The mean of a metric computed within groups, such as users, queries or folds. Each group is treated as a slice."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rocserve.core.arrays import Amount, Bools, Floats, Ints, renumber
from rocserve.core.counting.cells import Cells
from rocserve.core.counting.problem import BinaryProblem, Scores
from rocserve.core.counting.sample import Sample
from rocserve.core.counting.tally import Tally
from rocserve.core.inference.influence import Influence, times
from rocserve.core.inference.statistic import UNIT, Statistic, mean_over_rows
from rocserve.frozen import frozen
from rocserve.lazy import lazy

NO_GROUP = "no group has both classes"


@frozen
class Groups:
    """A sample's rows by group, within each slice. Groups without both classes (or without a positive) are skipped.

    The models of a comparison share one instance, so that their metrics are paired by group.
    """

    sample: Sample
    positive: Bools
    groups: Ints
    """Each row's group, numbered over the whole dataset."""
    by_rows: bool
    """Whether groups are weighted by their total weight, rather than equally."""
    unretrieved: Floats | None = None
    """For each row, the number of its group's positives that have no row. None if every positive has one."""
    needs_negatives: bool = True

    @lazy
    def _numbered(self) -> tuple[Ints, Ints, Bools]:
        """The ids of the groups within slices, each row's index into those ids, and whether each group is used."""
        ids, of_row = renumber(self.sample.codes_by_slice(self.groups))
        positives = np.bincount(of_row[self.positive], minlength=ids.size)
        if self.needs_negatives:
            return ids, of_row, (positives > 0) & (positives < np.bincount(of_row, minlength=ids.size))
        if self.unretrieved is not None:
            positives[of_row[self.unretrieved > 0]] += 1
        return ids, of_row, positives > 0

    @lazy
    def with_positives(self) -> "Groups | None":
        """All groups that have a positive, retrieved or not; None if those are the groups with both classes."""
        ids, of_row, _ = self._numbered
        if self.unretrieved is None and np.bincount(of_row[~self.positive], minlength=ids.size).all():
            return None
        return replace(self, needs_negatives=False)

    @property
    def ids(self) -> Ints:
        """The id of every group in every slice: group * slices + slice."""
        return self._numbered[0]

    @lazy
    def used_ids(self) -> Ints:
        return self.ids[self._numbered[2]]

    @lazy
    def _rows(self) -> Ints | slice:
        _, of_row, is_used = self._numbered
        return slice(None) if is_used.all() else np.flatnonzero(is_used[of_row])

    @lazy
    def used_rows(self) -> Sample:
        """The rows of the groups that are used, in the sample's slices."""
        return self.sample if isinstance(self._rows, slice) else self.sample.take(self._rows)

    @lazy
    def by_group(self) -> Sample:
        """`used_rows`, with one slice for each group."""
        _, of_row, is_used = self._numbered
        return self.used_rows.sliced((is_used.cumsum() - 1)[of_row[self._rows]], self.used_ids.size)

    @lazy
    def unretrieved_by_group(self) -> Amount:
        """The number of positives without a row in each group that is used."""
        return 0.0 if self.unretrieved is None else self.by_group.largest(self.unretrieved[self._rows])

    def problem(self, scores: Scores, prevalence: Amount) -> BinaryProblem:
        """A model's scores of the sample's rows, as a problem with a slice for each group."""
        if np.ndim(prevalence):
            prevalence = prevalence[self.used_ids % self.sample.slices]
        used = scores if isinstance(self._rows, slice) else replace(scores, values=scores.values[self._rows])
        return BinaryProblem(self.by_group, self.positive[self._rows], used, prevalence, keeps_row_order=True)

    @lazy
    def _draws(self) -> tuple[Ints, bool]:
        """Each group's sampling unit (its cluster, if it has only one), and whether any group spans clusters."""
        own = self.used_ids // self.sample.slices
        if self.sample.whole.clusters is None or (clusters := self.by_group.clusters) is None:
            return own, False
        ids = clusters.astype(np.float64)
        last = self.by_group.largest(ids)
        within_one = last == -self.by_group.largest(-ids)
        return np.where(
            within_one, last.astype(np.intp), self.sample.whole.clusters.max() + 1 + own
        ), not within_one.all()

    @lazy
    def as_rows(self) -> Sample:
        """A sample with one row for each group."""
        count, slices = self.used_ids.size, self.sample.slices
        sample = Sample(count, clusters=self._draws[0]).sliced(self.used_ids % slices, slices)
        return sample.weighted(self.by_group.total(self.by_group.mass)) if self.by_rows else sample

    def mean(
        self,
        ranked: "Groups",
        problem: BinaryProblem,
        metric: Callable[[Tally], tuple[Floats, Floats]],
        of_all_rows: bool = True,
    ) -> Statistic:
        """The mean over groups of `metric`, which returns values and gradients. The groups are the sampling units.

        `problem` belongs to `ranked`, a superset of these groups. `of_all_rows` is false for a metric that a single row
        can swing, such as precision at k; each group then counts as one observation.
        """
        values, gradient = metric(problem.tally)
        groups, own = self.as_rows, self._numbered[2][ranked._numbered[2]]
        mean = mean_over_rows(groups, values[own], UNIT)
        # The variance is that between groups, but the small-sample corrections count rows rather than groups.
        rows_in_each = np.maximum(problem.cells.smaller_class.observations[own], 1) if of_all_rows else 1
        weights = groups.filled(groups.weights)
        shares = weights / groups.repeat(groups.total(weights))
        size = mean.size._replace(observations=1 / groups.total(shares * shares / rows_in_each))
        mean = replace(mean, size=size, reason=NO_GROUP)
        if not self._draws[1]:
            return mean
        # A cluster with rows in several groups makes their metrics correlated.
        cells, share_of_ranked = problem.cells, np.zeros(own.size)
        share_of_ranked[own] = shares
        gradient = times(cells.layout.repeat(share_of_ranked), cells.from_tally(gradient))
        terms = {**mean.influence.terms, Cells.of_rows(ranked.used_rows): gradient.take(cells.placement)}
        return replace(mean, influence=Influence(terms))
