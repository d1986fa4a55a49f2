"""A plan's rows in slices, with their truth: what all models have in common."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocserve.core.arrays import Bools, Floats, rows_by_code, sums_by_code, sums_elsewhere
from rocserve.core.groups import Groups
from rocserve.core.sample import Sample
from rocserve.lazy import lazy
from rocserve.planning.naming import Partition
from rocserve.planning.plan import Plan


@dataclass(frozen=True, eq=False)
class Rows:
    """Some or all of a plan's rows, in one slice or in many."""

    plan: Plan
    sample: Sample
    dropped: Floats
    """How many observations each slice lost."""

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
    def classes(self) -> list["ClassRows"]:
        """Each class against the rest; for a binary problem, the positive one alone."""
        truth, sample = self.plan.truth, self.sample
        if truth.kind != "multiclass":
            known = None if truth.known is None else sample.of(truth.known)
            return [self._of_flags(column, known) for column in range(len(truth.classes))]
        codes, count = sample.codes_by_slice(self.actual), len(truth.classes)

        def totals(amounts: Floats | None) -> Floats:
            positives = sums_by_code(codes, amounts, count * sample.slices).reshape(count, -1)
            return np.stack([positives, sums_elsewhere(positives.T).T], axis=1)

        observations = totals(sample.counts)
        masses = observations if sample.weights is None else totals(sample.mass)
        return [
            ClassRows(self.plan, sample, self.actual, column, None, self.dropped, masses[column], observations[column])
            for column in range(count)
        ]

    def _of_flags(self, column: int, known: Bools | None) -> "ClassRows":
        sample, dropped = self.sample, self.dropped
        positive = self.actual if self.actual.ndim == 1 else self.actual[:, column]
        if known is not None:
            known = known[:, column]
            dropped = dropped + sample.total_where(~known, sample.counts)
            sample, positive = sample.take(np.flatnonzero(known)), positive[known]
        positives = sample.total_where(positive, sample.counts)
        masses = observations = np.array([positives, sample.observations - positives])
        if sample.weights is not None:
            masses = np.array([sample.total_where(side, sample.mass) for side in (positive, ~positive)])
        return ClassRows(self.plan, sample, self.actual, column, known, dropped, masses, observations)

    @lazy
    def pooled(self) -> "ClassRows":
        """Every known cell of the matrix, as one binary problem."""
        known = self.plan.truth.known
        if known is None:
            row_of_entry = np.arange(self.sample.rows).repeat(len(self.classes))
        else:
            known = self.sample.of(known)
            row_of_entry = known.nonzero()[0]
        masses, observations = np.sum([(each.masses, each.observations) for each in self.classes], axis=0)
        entries = self.sample.entries(row_of_entry)
        return ClassRows(self.plan, entries, self.actual, None, known, self.dropped, masses, observations)


@dataclass(frozen=True, eq=False)
class ClassRows:
    """The rows of one binary problem: as sent, one class against the rest, or (`column` None) all classes pooled."""

    plan: Plan
    sample: Sample
    actual: NDArray[Any]
    column: int | None
    known: Bools | None
    """Which rows, or which cells if they are pooled, are in `sample`. None if all are."""
    dropped: Floats
    masses: Floats
    """Of each slice's positives in the first row, and of its negatives in the second."""
    observations: Floats
    """Likewise, but without weights."""

    def own(self, values: NDArray[Any]) -> NDArray[Any]:
        """This problem's part of a column or a matrix of all rows."""
        if self.column is None:
            return values.ravel() if self.known is None else values[self.known]
        values = values if values.ndim == 1 else values[:, self.column]
        return values if self.known is None else values[self.known]

    @lazy
    def positive(self) -> Bools:
        truth = self.plan.truth
        if truth.kind != "multiclass":
            return self.own(self.actual)
        if self.column is None:
            return self.own(self.actual[:, None] == np.arange(len(truth.classes)))
        return self.actual == self.column  # type: ignore[no-any-return]

    @lazy
    def has_both_classes(self) -> Bools:
        return np.minimum(self.masses[0], self.masses[1]) > 0  # type: ignore[no-any-return]

    @property
    def label(self) -> str:
        return self.plan.truth.classes[self.column or 0]

    @lazy
    def groups(self) -> Groups:
        assert self.plan.groups is not None
        by_rows = self.plan.options.average == "weighted"
        missed = self.plan.unretrieved.of_class(self.column or 0) if self.plan.unretrieved else None
        missed = None if missed is None else self.sample.of(missed)
        return Groups(self.sample, self.positive, self.sample.of(self.plan.groups), by_rows, missed)
