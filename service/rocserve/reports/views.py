"""One model on some rows: as a binary problem, or as an average of them over classes.

A report asks a view for a figure, and need not know which it has.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from rocserve.core.arrays import Bools
from rocserve.core.cells import Split
from rocserve.core.multiclass import Balanced
from rocserve.core.problem import Problem
from rocserve.core.statistic import Statistic, average, average_by_positives
from rocserve.lazy import lazy
from rocserve.planning.outputs import Output
from rocserve.planning.plan import Plan
from rocserve.reports.rows import Rows, Scored

Figure = TypeVar("Figure")


@dataclass(frozen=True, eq=False)
class View:
    scored: Scored
    whole: Any = None
    """In a segment: the same view of all rows."""
    _known: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @property
    def rows(self) -> Rows:
        return self.scored.rows

    @property
    def output(self) -> Output:
        return self.scored.output

    @property
    def plan(self) -> Plan:
        return self.scored.rows.plan

    def once(self, compute: Callable[..., Figure], *arguments: Hashable) -> Figure:
        """`compute(self, *arguments)`, kept: a class's figures serve its own result and the average."""
        key = compute, arguments
        if key not in self._known:
            self._known[key] = compute(self, *arguments)
        return self._known[key]  # type: ignore[no-any-return]

    @property
    def members(self) -> Sequence["Binary"]:
        """The binary problems whose mean this view is."""
        raise NotImplementedError

    @property
    def ranked(self) -> Sequence["Binary"]:
        """Those of them that have curves."""
        return [member for member in self.members if member.has_curves]

    def weight(self, member: "Binary") -> float:
        return 1.0

    def mean(self, members: Sequence["Binary"], statistics: Sequence[Statistic]) -> Statistic:
        return statistics[0]

    def statistic(self, measure: Callable[..., Statistic], *arguments: Hashable) -> Statistic:
        """The mean of a measure of each ranked member's tally cells."""
        if not (ranked := self.ranked):
            return Statistic.undefined("there is no curve")
        return self.mean(ranked, [member.once(_measured, measure, *arguments) for member in ranked])

    def number(self, measure: Callable[..., float]) -> float | None:
        """The mean of a measure of each ranked member's tally."""
        parts = [(self.weight(member), member.once(_counted, measure)) for member in self.ranked]
        total = math.fsum(weight for weight, _ in parts)
        return math.fsum(weight * value for weight, value in parts) / total if parts else None


def _measured(view: "Binary", measure: Callable[..., Statistic], *arguments: Hashable) -> Statistic:
    return measure(view.problem.split, *arguments)


def _counted(view: "Binary", measure: Callable[..., float]) -> float:
    return measure(view.problem.tally)


@dataclass(frozen=True, eq=False)
class Binary(View):
    """A binary problem as sent; or of an average, one class against the rest, or (`column` None) all its entries."""

    column: int | None = 0

    @property
    def label(self) -> str:
        return self.plan.truth.classes[self.column or 0]

    @lazy
    def masses(self) -> Sequence[float]:
        """Of the positives and of the negatives."""
        return np.sum(self.rows.masses, axis=0).tolist() if self.column is None else self.rows.masses[self.column]

    @lazy
    def has_curves(self) -> bool:
        return self.output.scores is not None and min(self.masses) > 0

    @property
    def members(self) -> Sequence["Binary"]:
        return [self]

    @property
    def is_class(self) -> bool:
        return self.plan.truth.kind != "binary"

    @property
    def positive(self) -> Bools:
        actual, truth = self.rows.actual, self.plan.truth
        if truth.kind != "multiclass":
            return np.ascontiguousarray(self._own(actual))
        return actual[:, None] == np.arange(len(truth.classes)) if self.column is None else actual == self.column  # type: ignore[no-any-return]

    def _own(self, values: NDArray[Any]) -> NDArray[Any]:
        return values if values.ndim == 1 or self.column is None else values[:, self.column]

    @lazy
    def problem(self) -> Problem:
        plan, scores = self.plan, self._own(self.scored.scores)
        is_paired = len(plan.outputs) > 1 and plan.arms is None
        traced = is_paired or self.is_class or bool(plan.asked["bootstrap"])
        return Problem(self.rows.sample, self.positive, scores, self.output.higher_is_positive, plan.prevalence, traced)

    @lazy
    def sides(self) -> Split:
        """Cells whose first row holds the positives."""
        if self.output.scores is None:
            return self.scored.confusions[self.column or 0].split
        return Split.of_steps(self.rows.sample, self.positive, 0, 1, None)


@dataclass(frozen=True, eq=False)
class Average(View):
    """Classes without rows are left out of it, unless it pools them all."""

    @property
    def method(self) -> str:
        return self.plan.asked["average"]  # type: ignore[no-any-return]

    @lazy
    def classes(self) -> list[Binary]:
        wholes = self.whole.classes if self.whole else [None] * len(self.rows.masses)
        return [Binary(self.scored, whole, column) for column, whole in enumerate(wholes)]

    @lazy
    def present(self) -> list[Binary]:
        return [member for member in self.classes if member.masses[0]]

    @lazy
    def pooled(self) -> Binary:
        return Binary(self.scored, column=None)

    @property
    def members(self) -> Sequence[Binary]:
        return [self.pooled] if self.method == "micro" else self.present

    def weight(self, member: Binary) -> float:
        return member.masses[0] if self.method == "weighted" else 1.0

    def mean(self, members: Sequence[Binary], statistics: Sequence[Statistic]) -> Statistic:
        if not members:
            return Statistic.undefined("no class has it")
        if members[0] is self.pooled:
            return statistics[0]
        if self.method == "weighted":
            return average_by_positives(statistics, [member.sides for member in members])
        return average(statistics)


@dataclass(frozen=True, eq=False)
class OneAgainstOne(Average):
    """The macro average once every class weighs the same."""

    balanced: Balanced | None = None

    @classmethod
    def of(cls, view: Average) -> "OneAgainstOne":
        actual = view.rows.actual
        balanced = Balanced(view.rows.sample, actual if actual.ndim == 1 else actual.argmax(axis=1), len(view.classes))
        return cls(Scored(Rows(view.plan, balanced.sample, 0), view.output), balanced=balanced)

    def mean(self, members: Sequence[Binary], statistics: Sequence[Statistic]) -> Statistic:
        assert self.balanced is not None
        return self.balanced.settled(super().mean(members, statistics))


def for_roc(view: View) -> View:
    """The view that ROC figures come from."""
    return view.once(OneAgainstOne.of) if isinstance(view, Average) and view.method == "one_vs_one" else view
