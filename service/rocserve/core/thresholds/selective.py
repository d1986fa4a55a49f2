"""Selective classification: a model answers only the rows whose confidence reaches a cut-off.

Accuracy against coverage is precision against flagged rate, in the binary problem "is the prediction right" with the
confidence as its score. A problem here has only the rows that the model has a prediction for.
"""

from dataclasses import replace

import numpy as np

from rocserve.core.arrays import Bools
from rocserve.core.counting.problem import BinaryProblem, Scores
from rocserve.core.counting.sample import Sample
from rocserve.core.metrics.confusion import BinaryConfusion
from rocserve.core.metrics.count_formulas import PRECISION, RECALL
from rocserve.core.thresholds.choice import Choice, Constraint, Goal
from rocserve.frozen import frozen
from rocserve.lazy import lazy


def correctness_problem(sample: Sample, is_right: Bools, confidences: Scores, has_prediction: Bools) -> BinaryProblem:
    if has_prediction.all():
        return BinaryProblem(sample, is_right, confidences, keeps_row_order=True)
    rows = np.flatnonzero(has_prediction)
    own = replace(confidences, values=confidences.values[rows])
    return BinaryProblem(sample.take(rows), is_right[rows], own, keeps_row_order=True)


def confusion_at(problem: BinaryProblem, cutoff: float) -> BinaryConfusion:
    return BinaryConfusion.of_rows(problem.sample, problem.positive, problem.scores.flagged_at(cutoff))


@frozen
class LowestCutoff(Choice):
    """The lowest cut-off at which the answered rows are accurate enough. If there is none, no row is answered."""

    @classmethod
    def of(cls, problem: BinaryProblem, accuracy: float, assured_z: float | None) -> "LowestCutoff":
        return cls(problem, Goal(RECALL, constraints=(Constraint(PRECISION, accuracy, True),), assured_z=assured_z))

    @lazy
    def key(self) -> float:
        """`Choice` stops at the last right row. The wrong rows that follow it add coverage while they qualify."""
        if self.point is None:
            return float(self.keys[0])
        key, following = np.append(self.keys, np.inf)[self.point : self.point + 2]
        wrong, (constraint,) = self.points.negatives.keys, self.goal.constraints
        keys = wrong[wrong.searchsorted(key, "right") : wrong.searchsorted(following)]
        counts = self.points.counts_at(keys)
        accuracy = PRECISION(counts)
        if self.goal.assured_z is not None:
            weighted = confusion_at(self.problem, self.problem.scores.to_sort_keys(key)).weighted
            accuracy, _ = replace(weighted, counts=counts).interval(PRECISION, self.goal.assured_z)
        return float(keys[constraint.is_met_by(accuracy)].max(initial=key))
