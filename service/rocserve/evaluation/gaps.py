"""The gaps between segments, with Bonferroni-adjusted intervals and Holm-adjusted p-values over all columns."""

from collections import defaultdict

import numpy as np

from rocserve.core.arrays import Bools, any_of
from rocserve.core.contrasts import comparison
from rocserve.core.contrasts.gaps import GapTest
from rocserve.core.contrasts.references import NO_REFERENCE, Reference
from rocserve.core.inference.statistic import Statistic
from rocserve.dataset.segments import Segmentation
from rocserve.errors import echo
from rocserve.evaluation.gap_metrics import GAPS, GapMetric
from rocserve.evaluation.results import GapEstimate, Nullable
from rocserve.evaluation.views import View
from rocserve.evaluation.warnings import Warnings
from rocserve.frozen import frozen
from rocserve.planning.plan import Plan


@frozen
class JointGaps:
    """The gaps of one request. Each metric's gaps, over all columns, form one family of tests."""

    plan: Plan
    tests: int
    _families: defaultdict[tuple[range | None, str], list[tuple[Segmentation, GapEstimate]]]

    @classmethod
    def of(cls, plan: Plan) -> "JointGaps":
        return cls(plan, max(sum(int(_tested(column).sum()) for column in plan.segments), 1), defaultdict(list))

    def measure(self, column: Segmentation, warnings: Warnings, view: View) -> Nullable[dict[str, GapEstimate]]:
        """The gaps of a column's segments, whose adjusted p-values are left for `adjust`."""
        has_gaps, gaps = np.arange(view.slices) != column.reference, {}
        for name, metric in GAPS[self.plan.request.endpoint].items():
            if metric.is_binary_only and self.plan.truth.kind != "binary":
                continue
            own = metric.own(view)
            gaps[name] = gap = self._gap(column, view, metric, own)
            _explain(warnings.at("gaps", name), column, name, gap, has_gaps & ~own.is_undefined)
            self._families[warnings.classes, name].append((column, gap))
        return Nullable(gaps, has_gaps)

    def _gap(self, column: Segmentation, view: View, metric: GapMetric, own: Statistic) -> GapEstimate:
        alpha = self.plan.alpha / self.tests
        if view.slices == 1 or not any_of(~own.is_undefined):
            nothing = Statistic.undefined(view.slices, NO_REFERENCE)
            test = GapTest.of(nothing, Reference(nothing), alpha)
        elif column.reference is not None or view.slices == 2:
            test = GapTest.with_slices(own, view.rows.sample, alpha, column.reference)
        else:
            test = GapTest.of(own, metric.rest(view, own), alpha)
        difference = test.difference()
        return GapEstimate(
            difference.value,
            difference.low,
            difference.high,
            difference.standard_error,
            reference=test.reference.value,
            p_value=test.p_value(difference),
            adjusted_p_value=np.full(view.slices, np.nan),
            ratio=test.ratio() if metric.has_ratio else None,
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
    """The segments that count as separate tests. Of two without a reference, one gap only mirrors the other."""
    count = len(column.conditions)
    return np.arange(count) != (0 if column.reference is None and count <= 2 else column.reference)  # type: ignore[no-any-return, unused-ignore]


def _explain(warnings: Warnings, column: Segmentation, name: str, gap: GapEstimate, expected: Bools) -> None:
    """Adds the warnings about a gap. `expected` is where the segment's own metric is defined."""
    other = "the rest" if column.reference is None else echo(column.partition.values[column.reference])
    differs, way = expected & ((gap.low > 0) | (gap.high < 0)), np.where(gap.value > 0, "higher", "lower")
    message = "`{name}` is {size:.3g} {way} here than in {other}, which is statistically significant."
    warnings.add("segments_differ", differs, message, name=name, size=np.abs(gap.value), way=way, other=other)
    is_missing, has_no_limits = expected & np.isnan(gap.value), expected & np.isnan(gap.low)
    warnings.add("undefined", is_missing, "There is no gap: `{name}` is undefined in {other}.", name=name, other=other)
    message = "This gap has no interval: one side has too few rows or clusters."
    warnings.add("undefined", has_no_limits & ~is_missing, message)
    if gap.ratio is not None:
        message = "The ratio is null, or has no upper limit: the reference's rate is 0, or may be."
        warnings.at("ratio").add("undefined", expected & ~has_no_limits & ~np.isfinite(gap.ratio.high), message)
