"""One model on some rows: as a binary problem, or as an average of them over classes.

An endpoint asks a view for a figure, and need not know which it has.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from rocserve.core.arrays import Amount, Bools, Floats, any_of
from rocserve.core.cells import ClassCells
from rocserve.core.combining import average, average_by_positives
from rocserve.core.confusion import Confusion
from rocserve.core.influence import times
from rocserve.core.multiclass import BalancedClasses, ConfusionMatrix
from rocserve.core.problem import BinaryProblem, Scores
from rocserve.core.statistic import Statistic
from rocserve.core.tally import Tally
from rocserve.core.threads import is_worth_a_thread, on_two_cores
from rocserve.evaluation.rows import ClassRows, Rows
from rocserve.lazy import lazy
from rocserve.planning.outputs import Output
from rocserve.planning.plan import Plan

Figure = TypeVar("Figure")
# The binary problems that a view is the mean of, each with its weight in every slice.
Members = Sequence[tuple["BinaryView", Floats]]

NO_CURVE = "there is no curve"


@dataclass(frozen=True, eq=False)
class ModelRows:
    """Some rows, and what one model made of them."""

    rows: Rows
    output: Output
    prevalence: Amount = None
    """The share of positives that every slice, or each, is brought to."""

    @lazy
    def scores(self) -> Floats:
        assert self.output.scores is not None
        return self.rows.sample.of(self.output.scores)

    @lazy
    def predicted(self) -> NDArray[Any]:
        """As sent, or else each row's best column."""
        if self.output.predicted is not None:
            return self.rows.sample.of(self.output.predicted)
        best = np.argmax if self.output.higher_is_positive else np.argmin
        return best(self.scores, axis=1)  # type: ignore[no-any-return, unused-ignore]

    @lazy
    def matrix(self) -> ConfusionMatrix:
        return ConfusionMatrix(self.rows.sample, self.rows.actual, self.predicted, len(self.rows.classes))

    @lazy
    def confusions(self) -> list[Confusion]:
        return self.matrix.confusions()


@dataclass(frozen=True, eq=False)
class View:
    model: ModelRows
    whole: Any = None
    """Where there are segments: the same view with all rows as one slice."""
    _known: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @property
    def rows(self) -> Rows:
        return self.model.rows

    @property
    def output(self) -> Output:
        return self.model.output

    @property
    def plan(self) -> Plan:
        return self.model.rows.plan

    @property
    def slices(self) -> int:
        return self.model.rows.sample.slices

    @property
    def joint_slices(self) -> int:
        """Over how many slices a test must hold jointly: the segments of all columns, or all rows alone."""
        return 1 if self.whole is None else self.plan.segment_count

    def once(self, compute: Callable[..., Figure], *arguments: Hashable) -> Figure:
        """`compute(self, *arguments)`, kept: a class's figures serve its own result and the average."""
        key = compute, arguments
        if key not in self._known:
            self._known[key] = compute(self, *arguments)
        return self._known[key]  # type: ignore[no-any-return]

    @property
    def members(self) -> Members:
        raise NotImplementedError

    @property
    def ranked(self) -> Members:
        """The members that have curves, with a weight of 0 in the slices where they have none."""
        return [(each, weight * each.has_curves) for each, weight in self.members if any_of(each.has_curves)]

    def mean(self, members: Members, statistics: Sequence[Statistic], reason: str) -> Statistic:
        """The mean of some members' statistics. `reason` is for a slice where none of them has weight."""
        return statistics[0].only(members[0][1] > 0, reason) if members else Statistic.undefined(self.slices, reason)

    def statistic(self, measure: Callable[..., Statistic], *arguments: Hashable) -> Statistic:
        """The mean of a measure of each ranked member's cells."""
        ranked = self.ranked
        return self.mean(ranked, [member.once(_measured, measure, *arguments) for member, _ in ranked], NO_CURVE)

    def number(self, measure: Callable[[Tally], Floats]) -> Floats:
        """The mean of a measure of each ranked member's tally."""
        ranked = self.ranked
        total = sum((times(weight, member.once(_tallied, measure)) for member, weight in ranked), np.zeros(self.slices))
        return total / sum(weight for _, weight in ranked)


def _measured(view: "BinaryView", measure: Callable[..., Statistic], *arguments: Hashable) -> Statistic:
    return measure(view.problem.cells, *arguments)


def _tallied(view: "BinaryView", measure: Callable[[Tally], Floats]) -> Floats:
    return measure(view.problem.tally)


@dataclass(frozen=True, eq=False)
class BinaryView(View):
    """A binary problem as sent; or of an average, one class against the rest, or (`column` None) all classes pooled."""

    column: int | None = 0
    same_scores: Scores | None = None
    """Those of another view of the same rows, which may be sorted already."""
    same_rows: "BinaryView | None" = None
    """This view at another prevalence, which may be ranked already."""

    @lazy
    def truth(self) -> ClassRows:
        return self.rows.pooled if self.column is None else self.rows.classes[self.column]

    @property
    def is_class(self) -> bool:
        return self.plan.truth.kind != "binary"

    @lazy
    def has_curves(self) -> Bools:
        return self.truth.has_both_classes & (self.output.scores is not None)

    @property
    def members(self) -> Members:
        return [(self, np.ones(self.slices))]

    def statistic(self, measure: Callable[..., Statistic], *arguments: Hashable) -> Statistic:
        if not any_of(self.has_curves):
            return Statistic.undefined(self.slices, NO_CURVE)
        return self.once(_measured, measure, *arguments).only(self.has_curves, NO_CURVE)

    def number(self, measure: Callable[[Tally], Floats]) -> Floats:
        return np.where(self.has_curves, self.once(_tallied, measure) if any_of(self.has_curves) else 0, np.nan)

    @lazy
    def scores(self) -> Scores:
        """They are sorted once, for all rows and for every column of segments."""
        if self.whole is not None:
            return self.whole.scores  # type: ignore[no-any-return]
        shared = self.output.sorts if self.truth.sample is self.plan.sample else None
        is_reused = not self.is_class or bool(self.plan.segments) or shared is not None
        own = self.same_scores or Scores(self.truth.own(self.model.scores), self.output.higher_is_positive, is_reused)
        return own if shared is None else shared.setdefault(self.column, own)

    @lazy
    def problem(self) -> BinaryProblem:
        if self.same_rows is not None:
            return replace(self.same_rows.problem, prevalence=self.model.prevalence, ranked_as=self.same_rows.problem)
        plan = self.plan
        is_lined_up = self.is_class or len(plan.outputs) > 1 or bool(plan.segments or plan.options.bootstrap)
        return BinaryProblem(self.truth.sample, self.truth.positive, self.scores, self.model.prevalence, is_lined_up)

    def at_prevalence(self, prevalence: Amount, whole: "BinaryView | None") -> "BinaryView":
        """The same model and rows, with every slice, or each, brought to a share of positives."""
        scores = None if self.output.scores is None else self.scores
        return BinaryView(replace(self.model, prevalence=prevalence), whole, self.column, scores, same_rows=self)

    @lazy
    def by_class(self) -> ClassCells:
        """Cells whose first row holds the positives."""
        if self.output.scores is None:
            return self.model.confusions[self.column or 0].cells
        return ClassCells.of_steps(self.truth.sample, self.truth.positive, 0, 1, None)


@dataclass(frozen=True, eq=False)
class AverageView(View):
    """An average over classes. It leaves out those without rows, unless it pools them all."""

    @property
    def is_pooled(self) -> bool:
        return self.plan.options.average == "micro"

    @lazy
    def classes(self) -> list[BinaryView]:
        wholes = self.whole.classes if self.whole else [None] * len(self.rows.classes)
        return [BinaryView(self.model, whole, column) for column, whole in enumerate(wholes)]

    @lazy
    def present(self) -> Members:
        """The classes that have rows, with their weights in the average."""
        by_rows = self.plan.options.average == "weighted"
        positives = ((each, each.truth.masses[0]) for each in self.classes)
        return [(each, mass if by_rows else np.sign(mass)) for each, mass in positives if any_of(mass)]

    @lazy
    def pooled(self) -> BinaryView:
        return BinaryView(self.model, self.whole and self.whole.pooled, None)

    @property
    def members(self) -> Members:
        return self.pooled.members if self.is_pooled else self.present

    @property
    def ranked(self) -> Members:
        return self._ranked

    @lazy
    def _ranked(self) -> Members:
        ranked = super().ranked
        # With fewer rows, the threads would mostly wait for each other's Python.
        if len(ranked) > 1 and is_worth_a_thread(self.rows.sample.rows * min(len(ranked), 8)):
            on_two_cores(attrgetter("ranking"), [member.problem for member, _ in ranked])
        return ranked

    def mean(self, members: Members, statistics: Sequence[Statistic], reason: str) -> Statistic:
        if not members or members[0][0].column is None:
            return super().mean(members, statistics, reason)
        weights = [weight for _, weight in members]
        if self.plan.options.average == "weighted":
            return average_by_positives(statistics, weights, [member.by_class for member, _ in members], reason)
        return average(statistics, weights, reason)


@dataclass(frozen=True, eq=False)
class OneAgainstOne(AverageView):
    """The macro average once every class weighs the same."""

    balanced: BalancedClasses | None = None

    @classmethod
    def of(cls, view: AverageView) -> "OneAgainstOne":
        actual = view.rows.actual
        balanced = BalancedClasses(view.rows.sample, actual if actual.ndim == 1 else actual.argmax(axis=1))
        return cls(replace(view.model, rows=replace(view.rows, sample=balanced.sample)), view.whole, balanced)

    def mean(self, members: Members, statistics: Sequence[Statistic], reason: str) -> Statistic:
        assert self.balanced is not None
        mean = super().mean(members, statistics, reason)
        return self.balanced.on_observed_rows(mean) if members else mean


def for_roc(view: View) -> View:
    """The view that ROC figures come from."""
    is_paired = isinstance(view, AverageView) and view.plan.options.average == "one_vs_one"
    return view.once(OneAgainstOne.of) if is_paired else view


def views_of(rows: Rows, wholes: Sequence[View] | None = None) -> list[View]:
    """A view for each model. Where there are segments, `wholes` are those of all rows."""
    plan = rows.plan
    parts = [rows] * len(plan.outputs) if plan.arms is None else rows.by_arm(plan.arms)
    kind = BinaryView if plan.truth.kind == "binary" else AverageView
    return [
        kind(ModelRows(part, output, plan.prevalence), wholes and wholes[index])
        for index, (part, output) in enumerate(zip(parts, plan.outputs, strict=True))
    ]
