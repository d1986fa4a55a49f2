"""The two alarms of `/monitor`: the model has got worse, and its scores have moved."""

from dataclasses import dataclass

import numpy as np

from rocserve.core.arrays import Amount, Bools, Floats, any_of
from rocserve.core.contrasts import drift
from rocserve.core.contrasts.comparison import NON_INFERIOR, WORSE
from rocserve.core.counting.quantiles import quantile_edges
from rocserve.core.inference.statistic import Estimate
from rocserve.endpoints.compare.gate import Gate
from rocserve.endpoints.compare.verdicts import Difference
from rocserve.endpoints.monitor.changes import judge
from rocserve.endpoints.monitor.plan import MonitorPlan
from rocserve.endpoints.monitor.traffic import Traffic
from rocserve.evaluation.compared import compared_names
from rocserve.evaluation.results import Nullable
from rocserve.evaluation.views import BinaryView
from rocserve.evaluation.warnings import Warnings

# Deciles do not see the tail, so the share of rows that is flagged may not change by this factor either.
_FLAGGED_FACTOR = 2
_AT_THRESHOLD = ("precision", "recall", "fpr", "f1")
# A period has the rows to lift an alarm if it has half as many as is usual among this many of the latest.
LATEST = 7


@dataclass(frozen=True, eq=False)
class Alarm:
    """The periods in which an alarm is raised."""

    raised: Bools
    size: Floats
    """The observations behind each period's judgement; 0 or NaN where there is none."""
    ruled_out: Amount = False

    @property
    def is_ongoing(self) -> bool:
        """Whether it is raised in the latest period that can tell. The first minutes of a day cannot."""
        if not any_of(self.raised):
            return False
        usual = np.median(self.size[self.size > 0][-LATEST:])
        return bool(self.raised[self.raised | self.ruled_out | (self.size >= usual / 2)][-1])


def degradation(
    warnings: Warnings, plan: MonitorPlan, periods: BinaryView, reference: BinaryView, is_due: Bools
) -> tuple[Gate, Nullable[dict[str, Difference]], Alarm]:
    """The gate in force, the changes in the periods that are due and have labels, and where they raise the alarm."""
    judged = is_due & (periods.rows.sample.observations > 0) & (reference.rows.sample.rows > 0)
    if not any_of(judged):
        return plan.gate, Nullable(None, judged), Alarm(judged, np.zeros(judged.size))
    judgement = judge(warnings, plan, periods, reference, compared_metrics(plan), judged)
    counting = [judgement.contrasts[name,] for name in judgement.gate.metrics]
    size = np.fmin.reduce([each.test.gap.size.observations + 0 * each.estimate.low for each in counting])
    changes = {str(path[0]): judgement.difference(path) for path in judgement.contrasts}
    verdict = judgement.verdict
    return judgement.gate, Nullable(changes, judged), Alarm(verdict == WORSE, size, ruled_out=verdict >= NON_INFERIOR)


def compared_metrics(plan: MonitorPlan) -> list[str]:
    return list(dict.fromkeys([*compared_names(plan, _AT_THRESHOLD), *plan.gate.metrics]))


def score_drift(plan: MonitorPlan, periods: Traffic, reference: Traffic, judged: Bools) -> tuple[Estimate, Alarm]:
    alpha = plan.alpha / max(int(np.count_nonzero(judged)), 1)
    edges = quantile_edges(reference.sample, reference.scores.values, 10)
    if not edges.size:
        # The reference has a single score, and the others lie to either side of it.
        edges = np.nextafter(reference.scores.values[0], [-np.inf, reference.scores.values[0]])
    histogram = periods.in_bins(edges)
    psi = drift.stability_index(histogram, reference.in_bins(edges), alpha)
    raised = psi.low > plan.request.max_psi
    if periods.flags and reference.flags:
        now, before = drift.flagged_share(periods.flags, alpha), drift.flagged_share(reference.flags, alpha)
        raised |= drift.is_surely_multiple(now, before, _FLAGGED_FACTOR)
        raised |= drift.is_surely_multiple(before, now, _FLAGGED_FACTOR)
    return psi, Alarm(raised & judged, judged * histogram.size + 0 * psi.low)
