"""The answered rows of a model that may abstain: their counts, and their accuracy at every cut-off."""

from dataclasses import replace

import numpy as np

from rocserve.core.arrays import Floats, distinct_sorted
from rocserve.core.counting.problem import BinaryProblem
from rocserve.core.inference.choice_error import ChoiceError
from rocserve.core.inference.statistic import Statistic
from rocserve.core.metrics.confusion import BinaryConfusion
from rocserve.core.metrics.count_formulas import PRECISION
from rocserve.core.thresholds.selective import confusion_at
from rocserve.evaluation.results import NamedArrays
from rocserve.evaluation.views import View


def _correctness(view: View) -> BinaryProblem:
    return view.output.correctness(view.rows.sample, view.plan.truth)


def answers_of(view: View) -> BinaryConfusion:
    """The confusion of "the best guess is right" against "it is given as an answer". Call it through `View.once`."""
    rows, output = view.rows, view.output
    is_answered = view.model.predicted < len(view.plan.truth.classes)
    confusion = BinaryConfusion.of_rows(rows.sample, rows.sample.of(output.best) == rows.actual, is_answered)
    if output.candidates is None or output.cutoff is None:
        return confusion
    problem = view.once(_correctness)
    shifted = output.candidates.with_shifts(confusion_at(problem, output.cutoff), problem)
    return replace(confusion, shifts=shifted.shifts)


def alternative_views(view: View) -> list[View]:
    """A copy of the view at each end of a tuned cut-off's confidence set. Call it through `View.once`."""
    return [replace(view, model=replace(view.model, output=each), whole=None) for each in view.output.alternatives]


def with_cutoff_error(statistic: Statistic, alternatives: list[Floats]) -> Statistic:
    """The statistic, with an interval that is widened by its change from the tuned cut-off to the alternatives.

    The change is added in full, because tied confidences make it a jump and not a normal error.
    """
    changes = np.nan_to_num(np.array(alternatives) - statistic.value, posinf=0, neginf=0)
    jumps, none = np.maximum([-changes.min(axis=0), changes.max(axis=0)], 0), np.zeros(changes.shape)
    return replace(statistic, choice=ChoiceError(none[0], none, none, jumps))


def coverage_curves(view: View) -> list[NamedArrays | None] | None:
    """The curve in each slice, which is None without any answer. None if the response has no such curves."""
    most, output = view.plan.options.coverage_points, view.output
    if not most or view.is_class or output.confidences is None:
        return None
    problem, sample = view.once(_correctness), view.rows.sample
    totals = enumerate(sample.total(sample.mass).tolist())
    return [_curve(problem, index, total, most) if problem.sample.rows else None for index, total in totals]


def _curve(problem: BinaryProblem, index: int, total: float, most: int) -> NamedArrays | None:
    """One slice's curve, at its distinct confidences, or at `most` of them in even steps that include both ends."""
    points = problem.ranking.of_slice(index)
    keys = distinct_sorted(points.positives.keys, points.negatives.keys)
    if not keys.size:
        return None
    if thinned := keys.size > most:
        keys = keys[np.linspace(0, keys.size - 1, most).round().astype(np.intp)]
    counts = points.counts_at(keys)
    return {
        "thresholds": problem.scores.to_sort_keys(keys),
        "coverage": np.minimum((counts.tp + counts.fp) / total, 1),
        "selective_accuracy": PRECISION(counts),
        "thinned": thinned,
    }
