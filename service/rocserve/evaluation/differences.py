"""One metric's differences between pairs of models, in each slice."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rocserve.core import comparison
from rocserve.core.arrays import Amount, Bools, Floats, any_of
from rocserve.core.statistic import Estimate, StandardError, Statistic
from rocserve.evaluation.decisions import decision_of, flagged_rows, is_chosen, resampled_cells
from rocserve.evaluation.views import AverageView, BinaryView, View
from rocserve.evaluation.warnings import Warnings
from rocserve.schemas.compare import CompareRequest


class Pair(NamedTuple):
    """The positions of a model and of its baseline."""

    model: int
    baseline: int


@dataclass(frozen=True, eq=False)
class Difference:
    value: Floats
    low: Floats
    high: Floats
    standard_error: Floats
    p_value: Floats
    adjusted_p_value: Floats
    verdict: list[str]


def differences(
    warnings: Warnings, name: str, views: Sequence[View], statistics: Sequence[Statistic], pairs: Sequence[Pair]
) -> list[Difference]:
    """A metric's difference for each pair. They are judged jointly."""
    plan = views[0].plan
    if plan.arms is None and len(pairs) > 1:
        statistics = comparison.lined_up(statistics, views[0].rows.sample)
    estimates, p_values = [], []
    for index, (model, baseline) in enumerate(pairs):
        paired = views[model], views[baseline]
        is_alike = _have_same_classes(*paired)
        gap = comparison.difference(statistics[model], statistics[baseline]).only(is_alike, "")
        at_choice = name in plan.metrics and any(map(is_chosen, paired))
        gap, error = _at_choice(gap, paired) if at_choice else (gap, gap.standard_error())
        estimates.append(comparison.estimate(gap, error, plan.alpha / len(pairs)))
        p_values.append(comparison.z_test(estimates[-1]) if at_choice else _p_value(name, estimates[-1], paired))
        is_explained = at_choice and not plan.bootstrap
        _explain(warnings.at("comparisons", index, name), estimates[-1], p_values[-1], is_alike, is_explained)
    return [
        Difference(
            *estimate,
            p_value,
            adjusted,
            _named(comparison.verdict(estimate.low, estimate.high, plan.request_as(CompareRequest).margin)),
        )
        for estimate, p_value, adjusted in zip(estimates, p_values, comparison.holm(np.array(p_values)), strict=True)
    ]


def _named(verdicts: Amount) -> list[str]:
    return [comparison.VERDICTS[verdict] for verdict in verdicts.tolist()]


def _at_choice(gap: Statistic, paired: Sequence[View]) -> tuple[Statistic, StandardError]:
    bootstrap = paired[0].plan.bootstrap
    if bootstrap is None or gap.replicate is None or not any_of(~gap.is_undefined):
        return gap, StandardError(*np.full((2, gap.value.size), np.nan))
    (moments,) = bootstrap.moments(
        [cells for view in paired for cells in resampled_cells(view)], [(gap.replicate, gap.value)]
    )
    return comparison.resampled(gap, gap.standard_error(), moments)


def _p_value(name: str, estimate: Estimate, paired: Sequence[View]) -> Floats:
    """McNemar's if the metric is a plain share of the rows that both models scored; otherwise a z-test's."""
    p_value, sample = comparison.z_test(estimate), paired[0].rows.sample
    if paired[0].plan.arms is None and sample.weights is None and sample.clusters is None:
        first, second = (view.once(_right_rows, name) for view in paired)
        if first is not None and second is not None:
            sample = paired[0].truth.sample if isinstance(paired[0], BinaryView) else sample
            return np.where(estimate.standard_error > 0, comparison.mcnemar(sample, first, second), p_value)
    return p_value


def _right_rows(view: View, metric: str) -> Bools | None:
    """The rows that count for a metric, if it is a plain share of rows."""
    plan = view.plan
    if isinstance(view, AverageView):
        return view.model.matrix.right if metric == "accuracy" and plan.truth.kind == "multiclass" else None
    if not isinstance(view, BinaryView) or not (metric == "recall" or (metric == "accuracy" and not plan.prevalence)):
        return None
    flagged = flagged_rows(view, view.once(decision_of).threshold)
    return flagged & view.truth.positive if metric == "recall" else flagged == view.truth.positive


def _have_same_classes(first: View, second: View) -> Bools:
    """Whether two averages are over the same classes, as those of arms may not be."""
    if not isinstance(first, AverageView) or first.is_pooled or first.rows is second.rows:
        return np.ones(first.slices, bool)
    own, other = (np.array([each.masses[0] > 0 for each in view.rows.classes]) for view in (first, second))
    return np.all(own == other, axis=0)  # type: ignore[no-any-return]


def _explain(warnings: Warnings, estimate: Estimate, p_value: Floats, is_alike: Bools, is_explained: bool) -> None:
    """A model's own null has its own warning."""
    if not any_of(missing := np.isnan(p_value)):
        return
    no_spread = missing & (estimate.standard_error == 0)
    warnings.add("undefined", no_spread, "There is no p-value: the rows show no spread in this difference.")
    warnings.add("undefined", ~is_alike, "These arms have rows of different classes, so their averages do not compare.")
    no_interval = missing & ~no_spread & ~np.isnan(estimate.value) & (not is_explained)
    warnings.add("undefined", no_interval, "There is no interval: too few rows, clusters or replicates lie behind it.")
