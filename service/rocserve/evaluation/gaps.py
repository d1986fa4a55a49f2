"""The gaps between segments: which figures have one, and what each is compared with."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from rocserve.core import comparison, pr, roc
from rocserve.core.arrays import Bools, Floats, any_of
from rocserve.core.cells import ClassCells
from rocserve.core.combining import average, average_by_positives
from rocserve.core.confusion import Confusion, PooledConfusion
from rocserve.core.gaps import Contrast
from rocserve.core.influence import Influence, times
from rocserve.core.metrics import RECALL
from rocserve.core.references import NO_REFERENCE, OtherRows, Reference, area_weights, mean_of_others
from rocserve.core.statistic import Statistic
from rocserve.evaluation.decisions import decision_of, metric_of
from rocserve.evaluation.figures import Gap, Nullable
from rocserve.evaluation.losses import loss
from rocserve.evaluation.miscalibration import COEFFICIENTS, coefficient
from rocserve.evaluation.views import AverageView, BinaryView, View, for_roc
from rocserve.evaluation.warnings import Warnings
from rocserve.planning.plan import Plan
from rocserve.planning.segments import Segmentation
from rocserve.refusal import Path, echo


class Gapped(NamedTuple):
    """How to get a figure in each segment, and from that in the rest of the rows."""

    own: Callable[[View], Statistic]
    rest: Callable[[View, Statistic], Reference]
    has_ratio: bool = False
    is_binary_only: bool = False


def area(own: Callable[[View], Statistic]) -> Gapped:
    """Pooling the other segments would add the differences between them to an area, so it is averaged within them."""
    return Gapped(own, lambda view, figure: mean_of_others(figure, view.rows.sample, _area_weights(view)))


def mean(own: Callable[[View], Statistic]) -> Gapped:
    """For a mean over rows, the other segments' mean by their rows is the figure of all other rows."""
    return Gapped(own, lambda view, figure: mean_of_others(figure, view.rows.sample))


def rate(name: str) -> Gapped:
    return Gapped(
        lambda view: view.once(metric_of, name), lambda view, own: _rate_of_other_rows(view, name, own), has_ratio=True
    )


def _levelled_average_precision(cells: ClassCells) -> Statistic:
    """At one share of positives in every segment: the one that was sent, or that of all rows."""
    if cells.prevalence is None:
        cells = replace(cells, prevalence=cells.totals[0].sum() / cells.totals.sum())
    return pr.average_precision(cells)


_AUC = area(lambda view: for_roc(view).statistic(roc.auc))
GAPS = {
    "/curves/roc": {"auc": _AUC},
    "/curves/gain": {"auc": _AUC},
    "/curves/pr": {"average_precision": area(lambda view: view.statistic(_levelled_average_precision))},
    "/curves/calibration": {
        **{name: mean(partial(loss, name=name)) for name in ("brier", "log_loss")},
        **{name: area(partial(coefficient, name=name))._replace(is_binary_only=True) for name in COEFFICIENTS},
    },
    "/metrics/threshold": {name: rate(name) for name in ("flagged_rate", "recall", "fpr", "precision", "accuracy")},
}


def _area_weights(view: View) -> Floats:
    return sum((area_weights(member.truth.masses) for member, _ in view.ranked), np.zeros(view.slices))


def _rate_of_other_rows(view: View, name: str, own: Statistic) -> Reference:
    metric, is_average = view.plan.metrics[name], isinstance(view, AverageView)
    if is_average and name == "accuracy" and view.plan.truth.kind == "multiclass":
        sample = view.rows.sample
        others = OtherRows(sample, [Confusion.of_rows(sample, np.ones(sample.rows, bool), view.model.matrix.right)])
        return others.reference(others.confusions[0].statistic(RECALL), own)
    others = view.once(_other_rows)
    cells = [confusion.cells for confusion in others.confusions]
    if not is_average or view.plan.options.average == "micro":
        statistic = PooledConfusion(others.confusions).statistic(metric)
        if view.plan.prevalence:
            statistic = statistic.only(cells[0].has_both_classes, NO_REFERENCE)
        return others.reference(statistic, own)
    parts = [confusion.statistic(metric) for confusion in others.confusions]
    parts = list(map(_zero_if_undefined, parts)) if name == "precision" else parts
    if view.plan.options.average == "weighted":
        return others.reference(
            average_by_positives(parts, [each.totals[0] for each in cells], cells, NO_REFERENCE), own
        )
    return others.reference(average(parts, [np.sign(each.totals[0]) for each in cells], NO_REFERENCE), own)


def _other_rows(view: View) -> OtherRows:
    members = view.classes if isinstance(view, AverageView) else [view]
    decisions = (member.once(decision_of) for member in members if isinstance(member, BinaryView))
    return OtherRows(view.rows.sample, [decision.confusion for decision in decisions if decision.confusion])


def _zero_if_undefined(part: Statistic) -> Statistic:
    is_defined = ~part.is_undefined
    return replace(part, value=times(is_defined, part.value), influence=Influence.sum([(is_defined, part.influence)]))


@dataclass(frozen=True, eq=False)
class JointGaps:
    """The gaps of one request. Those of a metric are one family of tests, over all columns."""

    plan: Plan
    tests: int
    _families: defaultdict[Path, list[tuple[Segmentation, Gap]]]

    @classmethod
    def of(cls, plan: Plan) -> "JointGaps":
        return cls(plan, max(sum(int(_tested(column).sum()) for column in plan.segments), 1), defaultdict(list))

    def measure(self, column: Segmentation, warnings: Warnings, view: View) -> Nullable[dict[str, Gap]]:
        """The gaps of a column's segments, whose adjusted p-values are left for `adjust`."""
        has_gaps, gaps = np.arange(view.slices) != column.reference, {}
        for name, gapped in GAPS[self.plan.request.endpoint].items():
            if gapped.is_binary_only and self.plan.truth.kind != "binary":
                continue
            own = gapped.own(view)
            gaps[name] = gap = self._gap(column, view, gapped, own)
            _explain(warnings.at("gaps", name), column, name, gap, has_gaps & ~own.is_undefined)
            self._families[*warnings.path, name].append((column, gap))
        return Nullable(gaps, has_gaps)

    def _gap(self, column: Segmentation, view: View, gapped: Gapped, own: Statistic) -> Gap:
        alpha = self.plan.alpha / self.tests
        if view.slices == 1 or not any_of(~own.is_undefined):
            nothing = Statistic.undefined(view.slices, NO_REFERENCE)
            contrast = Contrast.of(nothing, Reference(nothing), alpha)
        elif column.reference is not None or view.slices == 2:
            contrast = Contrast.with_slices(own, view.rows.sample, alpha, column.reference)
        else:
            contrast = Contrast.of(own, gapped.rest(view, own), alpha)
        difference = contrast.difference()
        return Gap(
            difference.value,
            difference.low,
            difference.high,
            difference.standard_error,
            reference=contrast.reference.value,
            p_value=contrast.p_value(difference),
            adjusted_p_value=np.full(view.slices, np.nan),
            ratio=contrast.ratio() if gapped.has_ratio else None,
        )

    def adjust(self) -> None:
        """Fills in the adjusted p-values, once every column is measured."""
        for family in self._families.values():
            p_values = np.concatenate([gap.p_value[_tested(column)] for column, gap in family])
            adjusted = comparison.holm(p_values, self.tests)
            first = 0
            for column, gap in family:
                own = adjusted[first : (first := first + int(_tested(column).sum()))]
                gap.adjusted_p_value[... if own.size == 1 else _tested(column)] = own


def _tested(column: Segmentation) -> Bools:
    """The segments whose gaps are tests of their own. Of two without a reference, one only mirrors the other."""
    count = len(column.conditions)
    return np.arange(count) != (0 if column.reference is None and count <= 2 else column.reference)  # type: ignore[no-any-return, unused-ignore]


def _explain(warnings: Warnings, column: Segmentation, name: str, gap: Gap, expected: Bools) -> None:
    """`expected` is where a segment has the figure itself. Elsewhere its own warning says why not."""
    other = "the rest" if column.reference is None else echo(column.partition.values[column.reference])
    differs, way = expected & ((gap.low > 0) | (gap.high < 0)), np.where(gap.value > 0, "higher", "lower")
    message = "`{name}` is {size:.3g} {way} here than in {other}, which is more than chance explains."
    warnings.add("segments_differ", differs, message, name=name, size=np.abs(gap.value), way=way, other=other)
    is_missing, has_no_limits = expected & np.isnan(gap.value), expected & np.isnan(gap.low)
    warnings.add("undefined", is_missing, "There is no gap: `{name}` is undefined in {other}.", name=name, other=other)
    message = "This gap has no interval: one side rests on a single row or cluster."
    warnings.add("undefined", has_no_limits & ~is_missing, message)
    if gap.ratio is not None:
        message = "The ratio is null, or has no upper limit: the reference's rate is 0, or may be."
        warnings.at("ratio").add("undefined", expected & ~has_no_limits & ~np.isfinite(gap.ratio.high), message)
