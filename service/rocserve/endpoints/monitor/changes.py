"""Each period's figures minus those of the reference, and the gate's verdicts on them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rocserve.core.arrays import Bools
from rocserve.core.contrasts.change import change
from rocserve.core.contrasts.comparison import holm
from rocserve.core.contrasts.heterogeneity import prediction_margin
from rocserve.core.contrasts.significance import DifferenceTest
from rocserve.core.inference.statistic import Statistic
from rocserve.endpoints.compare.differences import Contrast
from rocserve.endpoints.compare.gate import Gate
from rocserve.endpoints.compare.verdicts import Judgement
from rocserve.endpoints.monitor.plan import MonitorPlan
from rocserve.endpoints.monitor.schema import DEFAULT_MARGIN
from rocserve.errors import Path
from rocserve.evaluation.compared import depends_on_prevalence, statistic_at
from rocserve.evaluation.views import BinaryView
from rocserve.evaluation.warnings import Warnings
from rocserve.metrics import METRICS

# However much the reference varies, a loss beyond this raises an alarm.
_WIDEST_MARGIN = 0.1


def judge(
    warnings: Warnings,
    plan: MonitorPlan,
    periods: BinaryView,
    reference: BinaryView,
    names: Sequence[str],
    judged: Bools,
) -> Judgement:
    """The changes in the `judged` periods, at the reference's share of positives. They hold jointly over those."""
    tests = int(np.count_nonzero(judged))
    views = reweighted = periods, reference
    if plan.prevalence is None:
        positives, negatives = reference.truth.masses[:, 0]
        prevalence = float(positives / (positives + negatives))
        reweighted = periods.at_prevalence(prevalence, None), reference.at_prevalence(prevalence, None)
    contrasts: dict[Path, Contrast] = {}
    statistics = {}
    for name in names:
        used = reweighted if depends_on_prevalence(periods, name) else views
        statistics[name], before = (view.once(statistic_at, (name,)) for view in used)
        test = DifferenceTest.of(change(statistics[name].only(judged, ""), before), plan.alpha / tests)
        contrasts[name,] = Contrast(test, test.p_value, holm(test.p_value, tests))
    gate = _with_wider_margins(warnings, plan, statistics, plan.alpha / tests)
    # The warning that a period is too small to pass is dropped: only `worse` raises an alarm.
    return Judgement.of(Warnings(periods.slices, []), gate, contrasts, misses_constraints=False)


def _with_wider_margins(
    warnings: Warnings, plan: MonitorPlan, statistics: Mapping[str, Statistic], alpha: float
) -> Gate:
    """Widens the default margin of a metric that varies by more within the reference. A margin that was sent stands.

    Average precision and F1 can move five times as far as the ROC AUC, so one margin does not suit them all.
    """
    gate, periods = plan.gate, plan.periods
    if plan.request.margin != DEFAULT_MARGIN:
        return gate
    in_reference, widened = np.arange(len(periods.partition.values)) < periods.in_reference, dict[str, float]()
    message = (
        "`{name}` varies between the reference's periods by more than sampling explains, so its margin is {margin:g}. "
        "To set your own, send it in `margins`."
    )
    for name in gate.metrics:
        if name not in gate.own_margins and METRICS[name].is_bounded:
            margin = min(round(prediction_margin(statistics[name], in_reference, alpha), 3), _WIDEST_MARGIN)
            if margin > DEFAULT_MARGIN:
                widened[name] = margin
                warnings.at("margins", name).add("unsteady_reference", True, message, name=name, margin=margin)
    return replace(gate, own_margins={**gate.own_margins, **widened})
