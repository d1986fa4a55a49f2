"""A proposed slice against its reference, on the raw rows, with weights and clusters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import Bools, Floats, Ints, renumber
from rocserve.core.contrasts import comparison
from rocserve.core.contrasts.gaps import GapTest
from rocserve.core.contrasts.references import area_weights, mean_of_others
from rocserve.core.contrasts.significance import DifferenceTest
from rocserve.core.counting.problem import BinaryProblem, Scores
from rocserve.core.counting.sample import Sample
from rocserve.core.inference.statistic import Estimate, Statistic
from rocserve.core.metrics import roc
from rocserve.core.metrics.confusion import Confusion
from rocserve.core.metrics.count_formulas import FPR, RECALL
from rocserve.core.search.screening import SearchedMetric


class Finding(NamedTuple):
    """The figures of one slice, each in an array of one."""

    estimate: Estimate
    reference: Floats
    difference: Estimate
    shortfall: float
    """The least by which the slice is worse, at the difference's limit. NaN if there is no interval."""


@dataclass(frozen=True, eq=False)
class SliceTest:
    """Tests a slice: one model against itself elsewhere, or the last of two against the first."""

    sample: Sample
    positive: Bools
    models: Sequence[Scores]
    thresholds: Sequence[float | None]
    alpha: float
    joint_alpha: float
    """The chance that a difference's interval may miss, which is `alpha` shared among all candidates."""

    def finding(self, metric: SearchedMetric, inside: Bools, cells: Ints, counted: Bools | None = None) -> Finding:
        """`cells` number each row's levels in the slice's columns. Only the `counted` rows are used, if given."""
        if len(self.models) == 2:
            rows = np.flatnonzero(inside if counted is None else inside & counted)
            own, reference, difference = self._against_baseline(metric, rows)
        else:
            # The slice is first, and rows that do not count are second.
            codes = np.where(inside, 0, cells + 2 if metric == "auc" else 2)
            own, reference, difference = self._against_rest(
                metric, codes if counted is None else np.where(counted, codes, 1)
            )
        estimate, difference = (Estimate(*(of[:1] for of in each)) for each in (own.estimate(self.alpha), difference))
        return Finding(
            estimate, reference[:1], difference, difference.low[0] if metric == "fpr" else -difference.high[0]
        )

    def _against_baseline(self, metric: SearchedMetric, rows: Ints) -> tuple[Statistic, Floats, Estimate]:
        sample, positive = self.sample.take(rows).sliced(rows, 1), self.positive[rows]
        baseline, own = (
            _statistic(metric, sample, positive, replace(scores, values=scores.values[rows]), threshold)[0]
            for scores, threshold in zip(self.models, self.thresholds, strict=True)
        )
        return own, baseline.value, DifferenceTest.of(comparison.difference(own, baseline), self.joint_alpha).estimate

    def _against_rest(self, metric: SearchedMetric, codes: Ints) -> tuple[Statistic, Floats, Estimate]:
        ids, of_row = renumber(np.append(codes, [0, 1, 2]))
        sample = self.sample.sliced(of_row[:-3], ids.size)
        own, masses = _statistic(metric, sample, self.positive, self.models[0], self.thresholds[0])
        if metric == "auc":
            reference = mean_of_others(own, sample, area_weights(masses) * (ids != 1))
            # This far into the tails, the many small candidates need Student's t.
            cautious = own.corrected(degrees_of_freedom=np.maximum(own.size.observations - 1, 1))
            test = GapTest.of(cautious, reference, self.joint_alpha)
        else:
            test = GapTest.with_slices(own, sample, self.joint_alpha, reference=2)
        return own, test.reference.value, test.difference()


def _statistic(
    metric: SearchedMetric, sample: Sample, positive: Bools, scores: Scores, threshold: float | None
) -> tuple[Statistic, Floats]:
    """The metric in each slice, and the masses of its classes."""
    if metric == "auc" or threshold is None:
        cells = BinaryProblem(sample, positive, scores, keeps_row_order=True).cells
        return roc.auc(cells), cells.totals
    confusion = Confusion.of_rows(sample, positive, scores.flagged_at(threshold))
    return confusion.statistic(RECALL if metric == "recall" else FPR), confusion.cells.totals
