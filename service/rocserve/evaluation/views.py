"""Views: one model on some rows, as a binary problem or as an average of binary problems over classes.

Both kinds have the same methods, so an endpoint need not know which it has.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import field, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from rocserve.core.arrays import Amount, Bools, Floats, any_of
from rocserve.core.counting.cells import ClassCells
from rocserve.core.counting.problem import BinaryProblem, Scores
from rocserve.core.counting.stacking import by_class
from rocserve.core.counting.tally import Tally
from rocserve.core.inference.combining import average, average_by_positives
from rocserve.core.inference.influence import times
from rocserve.core.inference.statistic import Statistic
from rocserve.core.metrics.multiclass import BalancedClasses, ConfusionMatrix
from rocserve.core.threads import shared_map
from rocserve.evaluation.rows import ClassRows, Rows
from rocserve.frozen import frozen
from rocserve.lazy import lazy
from rocserve.planning.outputs import Output
from rocserve.planning.plan import Plan

Value = TypeVar("Value")
# The binary problems that a view is the mean of, each with its weight in every slice.
Members = Sequence[tuple["BinaryView", Floats]]

NO_CURVE = "there is no curve"


@frozen
class ModelRows:
    """Some rows, with one model's scores and predictions for them."""

    rows: Rows
    output: Output
    prevalence: Amount = None
    """The prevalence to reweight the classes to: one for all slices, one for each, or None."""

    @lazy
    def scores(self) -> Floats:
        assert self.output.scores is not None
        return self.rows.sample.of(self.output.scores)

    @lazy
    def predicted(self) -> NDArray[Any]:
        return self.rows.sample.of(self.output.predicted)

    @lazy
    def is_right(self) -> Bools:
        """In a multiclass problem: whether each row's predicted class is its true one."""
        return self.rows.actual == self.predicted  # type: ignore[no-any-return]

    @lazy
    def matrix(self) -> ConfusionMatrix:
        distinct, classes = self.rows.distinct, len(self.rows.plan.truth.classes)
        return ConfusionMatrix(distinct, self.rows.actual[distinct.row], self.predicted[distinct.row], classes)


@frozen
class View:
    model: ModelRows
    whole: Any = None
    """In a view of segments, the same view with all rows as one slice."""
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

    @lazy
    def slices(self) -> int:
        return self.model.rows.sample.slices

    @property
    def is_class(self) -> bool:
        """Whether it is part of an average over classes."""
        return False

    @property
    def is_overall(self) -> bool:
        """Whether it is the top level of a response: neither of segments nor of classes."""
        return self.whole is None and not self.is_class

    @property
    def joint_slices(self) -> int:
        """The Bonferroni divisor for a test in each slice: the number of segments in all columns, or else 1."""
        return 1 if self.whole is None else self.plan.segment_count

    def once(self, compute: Callable[..., Value], *arguments: Hashable) -> Value:
        """`compute(self, *arguments)`, cached, since a class's statistics serve its own result and the average."""
        key = compute, arguments
        if key not in self._known:
            self._known[key] = compute(self, *arguments)
        return self._known[key]  # type: ignore[no-any-return]

    @property
    def members(self) -> Members:
        raise NotImplementedError

    @lazy
    def has_curves(self) -> Bools:
        return self.by_class(weight for _, weight in self.ranked).any(axis=1)  # type: ignore[return-value]

    @property
    def ranked(self) -> Members:
        """The members that have curves, with a weight of 0 in the slices where they have none."""
        if self.output.scores is None:
            return []
        return [(each, weight * each.has_curves) for each, weight in self.members if any_of(each.has_curves)]

    def mean(self, members: Members, statistics: Sequence[Statistic], reason: str) -> Statistic:
        """The mean of some members' statistics. `reason` is for a slice where none of them has weight."""
        return statistics[0].only(members[0][1] > 0, reason) if members else Statistic.undefined(self.slices, reason)

    def statistic(self, measure: Callable[..., Statistic], *arguments: Hashable) -> Statistic:
        """The mean of a measure of each ranked member's cells."""
        return self.mean(self.ranked, self._of_ranked(_measured, measure, *arguments), NO_CURVE)

    def number(self, measure: Callable[[Tally], Floats]) -> Floats:
        """The mean of a measure of each ranked member's tally."""
        weights = self.by_class(weight for _, weight in self.ranked)
        return times(weights, self.by_class(self._of_ranked(_tallied, measure))).sum(axis=1) / weights.sum(axis=1)  # type: ignore[no-any-return]

    def _of_ranked(self, compute: Callable[..., Value], *arguments: Hashable) -> list[Value]:
        members = [member for member, _ in self.ranked]
        # With fewer rows, the threads would mostly wait for the GIL.
        numbers = members[0].truth.sample.rows * min(len(members), 8) if members else 0
        return shared_map(lambda member: member.once(compute, *arguments), members, numbers)

    def by_class(self, arrays: Iterable[NDArray[Any]]) -> NDArray[Any]:
        """A matrix of slices by classes, from an array along the slices of each of some members."""
        return by_class(list(arrays), self.slices)


def _measured(view: "BinaryView", measure: Callable[..., Statistic], *arguments: Hashable) -> Statistic:
    return measure(view.problem.cells, *arguments)


def _tallied(view: "BinaryView", measure: Callable[[Tally], Floats]) -> Floats:
    return measure(view.problem.tally)


@frozen
class BinaryView(View):
    """A binary problem: the one that was sent, or some classes against the rest, or all classes pooled."""

    block: int | None = 0
    """Its position in `Rows.classes`; None if the classes are pooled."""
    same_scores: Scores | None = None
    """The scores of another view of the same rows, which may be sorted already."""
    same_rows: "BinaryView | None" = None
    """This view at another prevalence, which may be ranked already."""

    @lazy
    def truth(self) -> ClassRows:
        return self.rows.pooled if self.block is None else self.rows.classes[self.block]

    @lazy
    def slices(self) -> int:
        return self.truth.sample.slices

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
        """The problem's scores. They are sorted once, for all rows and for every segment column."""
        if self.whole is not None:
            return self.whole.scores  # type: ignore[no-any-return]
        shared = self.output.sorts if self.rows.sample is self.plan.sample and self._has_all_rows else None
        is_reused = not self.is_class or bool(self.plan.segments) or shared is not None
        own = self.same_scores or Scores(self.truth.own(self.model.scores), self.output.higher_is_positive, is_reused)
        return own if shared is None else shared.setdefault(self.truth.columns, own)

    @property
    def _has_all_rows(self) -> bool:
        return self.block is not None and self.truth.known is None

    @lazy
    def problem(self) -> BinaryProblem:
        if self.same_rows is not None:
            return replace(self.same_rows.problem, prevalence=self.model.prevalence, ranked_as=self.same_rows.problem)
        plan = self.plan
        is_lined_up = self.is_class or len(plan.outputs) > 1 or bool(plan.segments or plan.options.bootstrap)
        return BinaryProblem(self.truth.sample, self.truth.positive, self.scores, self.model.prevalence, is_lined_up)

    def at_prevalence(self, prevalence: Amount, whole: "BinaryView | None") -> "BinaryView":
        """The view of the same model and rows, reweighted to one prevalence, or to one for each slice."""
        scores = None if self.output.scores is None else self.scores
        return BinaryView(replace(self.model, prevalence=prevalence), whole, self.block, scores, same_rows=self)

    @lazy
    def class_cells(self) -> ClassCells:
        """Cells whose first row holds the positives."""
        return ClassCells.of_steps(self.truth.sample, self.truth.positive, 0, 1, None)


@frozen
class AverageView(View):
    """An average over classes. Classes without rows are omitted, except from a micro average."""

    @property
    def is_pooled(self) -> bool:
        return self.plan.options.average == "micro"

    @lazy
    def classes(self) -> list[BinaryView]:
        """The one-vs-rest problems. Each view has one class, or a stack of them as its slices."""
        wholes = self.whole.classes if self.whole else [None] * len(self.rows.classes)
        return [BinaryView(self.model, whole, block) for block, whole in enumerate(wholes)]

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

    def mean(self, members: Members, statistics: Sequence[Statistic], reason: str) -> Statistic:
        if not members or members[0][0].block is None:
            return super().mean(members, statistics, reason)
        weights = [weight for _, weight in members]
        if self.plan.options.average == "weighted":
            cells = [member.class_cells for member, _ in members]
            return average_by_positives(statistics, weights, cells, self.slices, reason)
        return average(statistics, weights, self.slices, reason)


@frozen
class OneAgainstOne(AverageView):
    """The one-vs-one average of Hand and Till (2001), computed as the macro average over balanced classes."""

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
    """The view from which ROC metrics are computed, which differs only for the `one_vs_one` average."""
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
