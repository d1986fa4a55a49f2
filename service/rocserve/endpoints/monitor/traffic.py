"""The rows of the reference or of the periods: all of them for drift, and the labelled ones for the metrics."""

from dataclasses import dataclass

import numpy as np

from rocserve.core.arrays import Floats, Ints
from rocserve.core.contrasts import drift
from rocserve.core.counting.problem import Scores
from rocserve.core.counting.quantiles import range_of
from rocserve.core.counting.sample import Sample
from rocserve.endpoints.monitor.plan import MonitorPlan, Periods
from rocserve.evaluation.results import RowCounts
from rocserve.evaluation.rows import Rows
from rocserve.evaluation.views import BinaryView, ModelRows
from rocserve.lazy import lazy


@dataclass(frozen=True, eq=False)
class PeriodData(RowCounts):
    unlabelled: Ints


@dataclass(frozen=True, eq=False)
class Traffic:
    """The rows of the reference, or those of all periods with a slice for each."""

    plan: MonitorPlan
    sample: Sample
    scores: Scores
    labelled: BinaryView

    @classmethod
    def of(cls, plan: MonitorPlan, periods: Periods, sample: Sample, dropped: Floats) -> "Traffic":
        (output,) = plan.outputs
        assert output.scores is not None
        known = sample if periods.is_labelled is None else sample.take(np.flatnonzero(sample.of(periods.is_labelled)))
        view = BinaryView(ModelRows(Rows(plan, known, dropped), output, plan.prevalence))
        return cls(
            plan,
            sample,
            view.scores if known is sample else Scores(sample.of(output.scores), output.higher_is_positive),
            view,
        )

    def in_bins(self, edges: Floats) -> drift.Histogram:
        return drift.Histogram(self.sample, range_of(self.scores.values, edges), edges.size + 1)

    @lazy
    def flags(self) -> drift.Histogram | None:
        thresholds = self.labelled.output.thresholds
        return (
            drift.Histogram(self.sample, self.scores.flagged_at(thresholds[0]).view(np.int8), 2) if thresholds else None
        )
