"""One metric's differences between pairs of models."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rocserve.core import comparison
from rocserve.core.arrays import Bools
from rocserve.core.bootstrap import Moments
from rocserve.core.statistic import Estimate, Statistic
from rocserve.planning.conflicts import AT_THRESHOLD
from rocserve.reports.decisions import decision_of, flagged_rows, is_chosen
from rocserve.reports.scope import Scope, or_null, written
from rocserve.reports.views import Average, Binary, View
from rocserve.schemas import responses

Pair = tuple[int, int]


@dataclass(frozen=True)
class Family:
    """The comparisons of one metric, which are judged jointly."""

    scope: Scope
    name: str
    views: Sequence[View]
    pairs: Sequence[Pair]

    def differences(self, statistics: Sequence[Statistic]) -> Callable[[], list[responses.Difference]]:
        """Call what this returns once the bootstrap, if there is one, has run."""
        if self.scope.plan.arms is None:
            statistics = comparison.lined_up(statistics, self.views[0].rows.sample)
        pending = [self._estimate(statistics[model], statistics[base], (model, base)) for model, base in self.pairs]
        return lambda: self._judged([estimate() for estimate in pending])

    def _is_chosen(self, pair: Pair) -> bool:
        return self.name in AT_THRESHOLD and any(is_chosen(self.views[index]) for index in pair)

    def _estimate(self, model: Statistic, baseline: Statistic, pair: Pair) -> Callable[[], Estimate]:
        """Holds no influences, which for many pairs would not fit in memory."""
        gap = comparison.difference(model, baseline)
        if gap.reason or _classes_in(self.views[pair[0]]) != _classes_in(self.views[pair[1]]):
            return lambda: Estimate(math.nan)
        spread, gap = gap.spread(), gap.without_influence()
        confidence = 1 - (1 - self.scope.confidence) / len(self.pairs)
        if not self._is_chosen(pair):
            return lambda: comparison.estimate(gap, spread, confidence)
        bootstrap = self.scope.shared.bootstrap
        if bootstrap is None or gap.replicate is None:
            return lambda: Estimate(gap.value)
        moments = bootstrap.watch(Moments(gap.replicate, gap.value))
        return lambda: comparison.resampled(gap, spread, moments, confidence)

    def _judged(self, estimates: list[Estimate]) -> list[responses.Difference]:
        p_values = [self._p_value(estimate, pair) for estimate, pair in zip(estimates, self.pairs, strict=True)]
        differences: list[responses.Difference] = []
        for index, (estimate, adjusted) in enumerate(zip(estimates, comparison.holm(p_values), strict=True)):
            if math.isnan(p_values[index]):
                self._explain(self.scope.at("comparisons", index, self.name), estimate, self.pairs[index])
            differences.append(
                {
                    **written(estimate),
                    "p_value": or_null(p_values[index]),
                    "adjusted_p_value": or_null(adjusted),
                    "verdict": comparison.verdict(estimate, self.scope.plan.asked["margin"]),
                }
            )
        return differences

    def _p_value(self, estimate: Estimate, pair: Pair) -> float:
        sample = self.views[0].rows.sample
        is_plain = self.scope.plan.arms is None and sample.weights is None and sample.clusters is None
        if is_plain and estimate.standard_error > 0 and not self._is_chosen(pair):
            first, second = (self.views[index].once(_right_rows, self.name) for index in pair)
            if first is not None and second is not None:
                return comparison.mcnemar(sample, first, second)
        return comparison.z_test(estimate)

    def _explain(self, scope: Scope, estimate: Estimate, pair: Pair) -> None:
        """A model's own null has its own warning."""
        if estimate.standard_error == 0:
            scope.warn("undefined", "There is no p-value: the rows show no spread in this difference.")
        elif _classes_in(self.views[pair[0]]) != _classes_in(self.views[pair[1]]):
            scope.warn("undefined", "These arms have rows of different classes, so their averages do not compare.")
        elif not math.isnan(estimate.value) and (self.scope.shared.bootstrap or not self._is_chosen(pair)):
            scope.warn("undefined", "There is no interval: too few rows, clusters or replicates lie behind it.")


def _classes_in(view: View) -> list[int | None]:
    return [member.column for member in view.members]


def _right_rows(view: View, metric: str) -> Bools | None:
    """The rows that count for a metric, if it is a plain share of rows."""
    plan = view.plan
    if isinstance(view, Average):
        return view.scored.matrix.right if metric == "accuracy" and plan.truth.kind == "multiclass" else None
    if not isinstance(view, Binary) or not (metric == "recall" or (metric == "accuracy" and not plan.prevalence)):
        return None
    flagged = flagged_rows(view, view.once(decision_of).threshold)
    return flagged & view.positive if metric == "recall" else flagged == view.positive
