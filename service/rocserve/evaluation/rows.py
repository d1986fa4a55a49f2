"""A plan's rows in slices, with their labels: the data that all models share."""

from functools import reduce
from operator import or_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocserve.core.arrays import Bools, Floats, Ints, rows_by_code
from rocserve.core.counting.cells import Cells, DistinctRows
from rocserve.core.counting.flags import true_cells
from rocserve.core.counting.sample import Sample
from rocserve.core.counting.stacking import SparseStack, Stack, by_class, labelled_entries
from rocserve.core.metrics.groups import Groups
from rocserve.dataset.naming import Partition
from rocserve.frozen import frozen
from rocserve.lazy import lazy
from rocserve.planning.plan import Plan

# Ranking costs more per entry in a stack than alone, so stacking pays only while the fixed cost per class dominates.
_MOST_RANKED_ENTRIES = 2**16
# With clusters, a stack's standard errors take several arrays of clusters by classes.
_MOST_DRAWS = 2**20
# Beyond this, stacked metrics save little of the time, and their arrays no longer fit in the processor's cache.
_MOST_ENTRIES_FOR_STACKED_METRICS = 2**13


@frozen
class Rows:
    """Some or all of a plan's rows, in one slice or in many."""

    plan: Plan
    sample: Sample
    dropped: Floats
    """The number of dropped observations in each slice."""

    @classmethod
    def of_plan(cls, plan: Plan) -> "Rows":
        return cls(plan, plan.sample, np.array([float(plan.dropped)]))

    @classmethod
    def of_partition(cls, plan: Plan, partition: Partition) -> "Rows":
        """All rows, with a slice for each value of a column."""
        return cls(plan, plan.sample.sliced(partition.value_of_row, len(partition.values)), partition.dropped)

    def by_arm(self, arms: Partition) -> list["Rows"]:
        """Each arm's part of all rows. Dropped rows are counted by arm and by segment, but not by both."""
        is_whole = self.sample is self.plan.sample
        return [
            Rows(self.plan, self.sample.take(rows), np.full(self.sample.slices, dropped * is_whole))
            for rows, dropped in zip(rows_by_code(arms.value_of_row, len(arms.values)), arms.dropped, strict=True)
        ]

    @lazy
    def actual(self) -> NDArray[Any]:
        return self.sample.of(self.plan.truth.actual)

    @lazy
    def cells(self) -> Cells:
        return Cells.of_rows(self.sample)

    @lazy
    def distinct(self) -> DistinctRows:
        """In a multiclass problem, the rows that agree in their label and in every model's prediction are merged."""
        if self.plan.truth.kind != "multiclass":
            return DistinctRows.of_rows(self.cells)
        return DistinctRows.by_labels(self.sample, [self.actual, *self._predicted])

    @property
    def _predicted(self) -> list[NDArray[Any]]:
        return [
            self.sample.of(each.predicted) for output in self.plan.outputs for each in (output, *output.alternatives)
        ]

    @lazy
    def _listed_entries(self) -> tuple[Ints, Ints]:
        """The cell and the class of each entry that is positive, or that any model predicts."""
        columns = [self.actual, *self._predicted]
        if self.actual.ndim == 1:
            return labelled_entries([each[self.distinct.row] for each in columns])
        return true_cells(reduce(or_, columns))

    @lazy
    def classes(self) -> list["ClassRows"]:
        """The one-vs-rest problems, stacked as far as they can be. A binary problem has only its positive class."""
        count, size = len(self.plan.truth.classes), _classes_at_once(self.plan)
        return [self._of_classes(range(first, min(first + size, count))) for first in range(0, count, size)]

    def _of_classes(self, columns: range) -> "ClassRows":
        sample, dropped, known = self.sample, self.dropped.repeat(len(columns)), self.plan.truth.known
        if known is not None:
            known = sample.of(known)[:, columns.start]
            dropped = dropped + sample.total_where(~known, sample.counts)
            sample = sample.take(np.flatnonzero(known))
        elif len(columns) > 1 and self.plan.ranks_scores:
            sample = Stack.of_rows(self.cells, columns)
        elif len(columns) > 1:
            sample = SparseStack.of_entries(self.distinct, *self._listed_entries, columns)
        return ClassRows(self.plan, sample, self.actual, columns, known, dropped)

    @lazy
    def stacks_metrics(self) -> bool:
        """Whether the metrics of the confusion counts are estimated together, rather than one at a time."""
        if self.sample.clusters is not None or self.sample.design is not None:
            return False
        is_binary = self.plan.truth.kind == "binary"
        entries = self.sample.slices if is_binary else sum(each.sample.rows for each in self.classes)
        return entries <= _MOST_ENTRIES_FOR_STACKED_METRICS

    @lazy
    def pooled(self) -> "ClassRows":
        """Every known cell of the matrix, as one binary problem."""
        known = self.plan.truth.known
        if known is None:
            row_of_entry = np.arange(self.sample.rows).repeat(len(self.plan.truth.classes))
        else:
            known = self.sample.of(known)
            row_of_entry = known.nonzero()[0]
        return ClassRows(self.plan, self.sample.entries(row_of_entry), self.actual, None, known, self.dropped)

    @lazy
    def class_masses(self) -> Floats:
        """The weight of each class's positives, as slices by classes."""
        return by_class([each.masses[0] for each in self.classes], self.sample.slices)


def _classes_at_once(plan: Plan) -> int:
    """The number of classes in a stack. It is the same for all rows, segments and arms of a request."""
    sample = plan.sample
    if plan.takes_classes_apart:
        return 1
    if plan.ranks_scores:
        return max(_MOST_RANKED_ENTRIES // sample.rows, 1)
    if sample.clusters is None:
        return len(plan.truth.classes)
    most_slices = max((len(column.conditions) for column in plan.segments), default=1)
    return max(_MOST_DRAWS // min(sample.draws.ids.size * most_slices, sample.rows), 1)


@frozen
class ClassRows:
    """The rows of a binary problem: the one that was sent, or some classes against the rest, or all classes pooled."""

    plan: Plan
    sample: Sample
    actual: NDArray[Any]
    columns: range | None
    """The classes, which are slices of `sample` if there are several. None if they are pooled."""
    known: Bools | None
    """The rows, or the cells if classes are pooled, that are in `sample`. None if all are."""
    dropped: Floats

    def own(self, values: NDArray[Any]) -> NDArray[Any]:
        """This problem's part of a column, or of a matrix of rows by classes."""
        if isinstance(self.sample, Stack):
            return self.sample.of_matrix(values)
        if self.columns is None:
            return np.ravel(values) if self.known is None else values[self.known]
        values = values if values.ndim == 1 else values[:, self.columns.start]
        return values if self.known is None else values[self.known]

    def is_labelled(self, labels: NDArray[Any]) -> Bools:
        """Whether each row has its problem's class, in true or predicted labels."""
        truth = self.plan.truth
        if truth.kind != "multiclass":
            return self.own(labels)
        if isinstance(self.sample, Stack):
            return self.sample.of_labels(labels)
        if self.columns is None:
            return self.own(labels[:, None] == np.arange(len(truth.classes)))
        return labels == self.columns.start  # type: ignore[no-any-return]

    @lazy
    def positive(self) -> Bools:
        return self.is_labelled(self.actual)

    @lazy
    def observations(self) -> Floats:
        """The number of each slice's positives in the first row, and of its negatives in the second."""
        sample = self.sample
        positives = sample.total_where(self.positive, sample.counts)
        return np.array([positives, sample.total(sample.counts) - positives])

    @lazy
    def masses(self) -> Floats:
        """The total weight of the positives and of the negatives, laid out like `observations`."""
        if self.sample.weights is None:
            return self.observations
        return np.array([self.sample.total_where(side, self.sample.mass) for side in (self.positive, ~self.positive)])

    @lazy
    def has_both_classes(self) -> Bools:
        return np.minimum(self.masses[0], self.masses[1]) > 0  # type: ignore[no-any-return]

    @property
    def labels(self) -> list[str]:
        """The positive class of each slice."""
        columns = self.columns or range(1)
        return self.plan.truth.classes[columns.start : columns.stop] * (self.sample.slices // len(columns))

    @lazy
    def groups(self) -> Groups:
        assert self.plan.groups is not None
        by_rows = self.plan.options.average == "weighted"
        missed = (
            self.plan.unretrieved.of_class(self.columns.start if self.columns else 0) if self.plan.unretrieved else None
        )
        missed = None if missed is None else self.sample.of(missed)
        return Groups(self.sample, self.positive, self.sample.of(self.plan.groups), by_rows, missed)
