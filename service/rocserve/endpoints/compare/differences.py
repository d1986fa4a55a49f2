"""One metric's differences between pairs of models, in each slice."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocserve.core.arrays import Bools, Floats, any_of
from rocserve.core.contrasts import comparison
from rocserve.core.contrasts.sequential import FEWEST_OBSERVATIONS
from rocserve.core.contrasts.significance import DifferenceTest
from rocserve.core.counting.sample import Sample
from rocserve.core.counting.stacking import Stack
from rocserve.core.inference.statistic import Estimate
from rocserve.dataset.models import Pair
from rocserve.endpoints.compare.gate import Gate
from rocserve.errors import Path
from rocserve.evaluation.compared import statistic_at
from rocserve.evaluation.decisions import decision_of, is_chosen, threshold_correlation
from rocserve.evaluation.mistakes import share_of_pair
from rocserve.evaluation.views import AverageView, BinaryView, View
from rocserve.evaluation.warnings import Warnings
from rocserve.frozen import frozen
from rocserve.metrics import PAIR_METRICS


@frozen
class Contrast:
    """A model's metric minus its baseline's, with its p-values."""

    test: DifferenceTest
    p_value: Floats
    adjusted_p_value: Floats

    @property
    def estimate(self) -> Estimate:
        return self.test.estimate


def contrasts(
    warnings: Warnings,
    gate: Gate,
    path: Path,
    views: Sequence[View],
    pairs: Sequence[Pair],
) -> list[Contrast]:
    """The difference for each pair in the metric at `path`, Bonferroni-adjusted over pairs, segments and classes."""
    plan, name = views[0].plan, str(path[-1])
    classes = len(plan.truth.classes) if views[0].is_class else 1
    tests = len(pairs) * views[0].joint_slices * classes
    statistics = [] if name in PAIR_METRICS else [view.once(statistic_at, path) for view in views]
    if plan.arms is None and len(pairs) > 1 and len(path) == 1:
        statistics = comparison.lined_up(statistics, _shared_sample(views[0]))
    found = []
    for index, (model, baseline) in enumerate(pairs):
        paired = views[model], views[baseline]
        is_alike = _have_same_classes(*paired)
        if statistics:
            gap = comparison.difference(statistics[model], statistics[baseline]).only(is_alike, "")
        else:
            gap = share_of_pair(name, *paired)
            gap = gap.corrected(least_interval=gap.interval)
        if gap.choice is not None:
            gap = replace(gap, choice=gap.choice.correlated(paired[0].once(threshold_correlation, paired[1])))
        test = DifferenceTest.of(gap, plan.alpha / tests, gate.sequential_effect(name, views[0].is_class))
        is_plain = test.sequential_effect is None and gap.choice is None and not any(map(is_chosen, paired))
        p_value = _p_value(name, test, paired) if is_plain else test.p_value
        _explain(warnings.at("comparisons", index, *path), test, p_value, is_alike)
        found.append((test, p_value))
    p_values = np.array([p_value for _, p_value in found])
    by_class = p_values.reshape(len(pairs) * views[0].rows.sample.slices, -1)
    adjusted = comparison.holm(by_class, tests).reshape(p_values.shape)
    return [Contrast(test, p_value, holm) for (test, p_value), holm in zip(found, adjusted, strict=True)]


def _shared_sample(view: View) -> Sample:
    """The sample on whose rows the statistics of all models can be paired."""
    if isinstance(view, BinaryView) and isinstance(view.truth.sample, Stack):
        return view.truth.sample
    return view.rows.sample


def _p_value(name: str, test: DifferenceTest, paired: Sequence[View]) -> Floats:
    """McNemar's p-value if the metric is an unweighted proportion of paired rows; otherwise a z-test's."""
    p_value, sample = test.p_value, paired[0].rows.sample
    if paired[0].plan.arms is None and sample.weights is None and sample.clusters is None:
        first, second = (view.once(_successes, name) for view in paired)
        if first is not None and second is not None:
            sample = paired[0].truth.sample if isinstance(paired[0], BinaryView) else sample
            return np.where(test.error.value > 0, comparison.mcnemar(sample, first, second), p_value)
    return p_value


def _successes(view: View, metric: str) -> Bools | None:
    """The rows that count as successes for a metric; None unless it is a plain proportion of rows."""
    if not isinstance(view, BinaryView):
        return view.model.is_right if metric == "accuracy" and view.plan.truth.kind == "multiclass" else None
    is_proportion = metric == "recall" or (metric == "accuracy" and view.model.prevalence is None)
    if not is_proportion or (flagged := view.once(decision_of).flagged) is None:
        return None
    return flagged & view.truth.positive if metric == "recall" else flagged == view.truth.positive


def _have_same_classes(first: View, second: View) -> Bools:
    """Whether two averages are over the same classes, as those of arms may not be."""
    if not isinstance(first, AverageView) or first.is_pooled or first.rows is second.rows:
        return np.ones(first.slices, bool)
    return np.all((first.rows.class_masses > 0) == (second.rows.class_masses > 0), axis=1)  # type: ignore[no-any-return]


def _explain(warnings: Warnings, test: DifferenceTest, p_value: Floats, is_alike: Bools) -> None:
    """Warns where a p-value is null, unless a model's own metric is null, which has its own warning."""
    if not any_of(missing := np.isnan(p_value)):
        return
    estimate = test.estimate
    is_early = missing & test.is_too_early & ~np.isnan(estimate.value)
    message = "`sequential` gives no interval until a difference has {fewest} observations. Try again later."
    warnings.add("too_few_for_sequential", is_early, message, fewest=FEWEST_OBSERVATIONS)
    missing &= ~is_early
    no_spread = missing & (estimate.standard_error == 0)
    warnings.add("undefined", no_spread, "There is no p-value: the standard error of this difference is 0.")
    warnings.add("undefined", ~is_alike, "These arms have rows of different classes, so their averages do not compare.")
    no_interval = missing & ~no_spread & ~np.isnan(estimate.value)
    warnings.add("undefined", no_interval, "There is no interval: there are too few rows or clusters.")
