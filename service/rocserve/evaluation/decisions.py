"""A view's predicted labels, from a threshold or as given, and their confusion counts."""

from dataclasses import replace

import numpy as np

from rocserve.core.arrays import ROUNDING, Amount, Bools, Floats, any_of
from rocserve.core.counting.flags import row_sums
from rocserve.core.counting.problem import Scores
from rocserve.core.counting.tally import Counts
from rocserve.core.metrics.confusion import BinaryConfusion
from rocserve.core.thresholds.candidates import CandidateThresholds
from rocserve.core.thresholds.choice import FEWEST_BEHIND_A_BOUND, Choice, Goal
from rocserve.core.thresholds.confidence_set import ThresholdConfidenceSet, ThresholdGrid
from rocserve.core.thresholds.row_costs import RankedCosts, RowCosts
from rocserve.evaluation.views import AverageView, BinaryView, Members, View
from rocserve.evaluation.warnings import Warnings
from rocserve.frozen import frozen
from rocserve.planning.cutoffs import LOOSEST_ALPHA


@frozen
class Decisions:
    """The predictions of one binary problem, with their threshold and confusion matrix."""

    is_made: Bools
    """False where no threshold met the constraints, or a stated prevalence lacks a class to reweight."""
    threshold: Amount = np.nan
    """One for all slices, or one for each. NaN if there is none."""
    flagged: Bools | None = None
    confusion: BinaryConfusion | None = None
    candidates: CandidateThresholds | None = None
    """If the threshold was tuned, the candidate thresholds on all rows."""


def choice_of(view: BinaryView) -> Choice | None:
    """The threshold tuning that the request asks for, if any."""
    goal = view.plan.goal
    return None if goal is None or view.output.scores is None else view.once(choice_for, goal)


def choice_for(view: BinaryView, goal: Goal) -> Choice:
    """The optimal threshold for `goal`. Segments use the one that is tuned on all rows."""
    if view.whole is not None:
        return view.whole.once(choice_for, goal)  # type: ignore[no-any-return]
    if view.plan.costs is not None and goal.objective is view.plan.metrics["cost"]:
        return Choice(view.problem, goal, RankedCosts(view.once(row_costs), view.problem))
    return Choice(view.problem, goal)


def check_resolution(warnings: Warnings, choice: Choice, confusion: BinaryConfusion) -> None:
    rows = choice.rows_behind_bounds(confusion)
    message = (
        "A constraint depends on about {rows:.2g} rows, so the intervals may not cover. Loosen it, or send more rows."
    )
    warnings.add("beyond_resolution", rows < FEWEST_BEHIND_A_BOUND * (1 - ROUNDING), message, rows=rows)


def is_chosen(view: View) -> bool:
    return view.plan.goal is not None and view.output.scores is not None


def decision_of(view: BinaryView) -> Decisions:
    goal, thresholds, columns = view.plan.goal, view.output.thresholds, view.truth.columns
    if goal is not None and is_chosen(view):
        return view.once(decision_for, goal)
    own = np.resize(thresholds[columns.start : columns.stop], view.slices) if thresholds and columns else np.nan
    return _decision(view, own, view.truth.is_labelled(view.model.predicted))


def _decision(view: BinaryView, threshold: Amount, flagged: Bools) -> Decisions:
    truth, prevalence = view.truth, view.model.prevalence
    is_made = np.ones(view.slices, bool) if prevalence is None else truth.has_both_classes
    return Decisions(
        is_made, threshold, flagged, BinaryConfusion.of_rows(truth.sample, truth.positive, flagged, prevalence)
    )


def decision_for(view: BinaryView, goal: Goal) -> Decisions:
    """The predictions at the optimal threshold for `goal`."""
    choice = view.once(choice_for, goal)
    if choice.point is None:
        return Decisions(np.zeros(view.slices, bool))
    decision = _decision(view, choice.threshold, view.scores.flagged_at(choice.threshold))
    assert decision.confusion is not None
    if view.whole is not None:
        candidates = view.whole.once(decision_for, goal).candidates
    else:
        grid = ThresholdGrid(choice, decision.confusion)
        candidates = CandidateThresholds(ThresholdConfidenceSet(grid, min(view.plan.alpha, LOOSEST_ALPHA)))
    return replace(decision, confusion=candidates.with_shifts(decision.confusion, view.problem), candidates=candidates)


def threshold_correlation(view: View, other: View) -> float:
    """The correlation of the errors in two models' tuned thresholds. It is 0 for a threshold on each class."""
    first, second = (
        each.once(decision_of).candidates if isinstance(each, BinaryView) else each.output.candidates
        for each in (view, other)
    )
    return first.correlation(second) if first and second else 0.0


def deciding(view: View) -> Members:
    """The binary problems whose decisions make up the view's."""
    if isinstance(view, AverageView) and view.is_pooled:
        return [(each, np.ones(each.slices)) for each in view.classes]
    return view.members


def has_metrics(view: View) -> Bools:
    """The slices in which the view has members, and all of them have predictions."""
    members = deciding(view)
    has_members = view.by_class(weight > 0 for _, weight in members).any(axis=1)
    are_decided = view.by_class(each.once(decision_of).is_made | (weight == 0) for each, weight in members)
    return np.asarray(has_members & are_decided.all(axis=1))


def class_thresholds(view: View) -> Floats:
    """The given or tuned threshold of each class of a multilabel problem; NaN where none qualifies."""
    assert isinstance(view, AverageView)
    return np.array(view.output.thresholds or [each.once(decision_of).threshold for each in view.classes])


def predicted_sets(view: View) -> Bools | None:
    """A multilabel problem's flags, which are false in unknown cells. Call it through `View.once`."""
    if not any_of(view.once(has_metrics)):
        return None
    flags, known = view.model.predicted, view.plan.truth.known
    if is_chosen(view):
        flags = Scores(view.model.scores, view.output.higher_is_positive).flagged_at(class_thresholds(view))
    return flags if known is None else flags & view.rows.sample.of(known)


def counts_by_row(view: View) -> Counts:
    """Each row's own confusion counts over the classes of a multilabel problem. Call it through `View.once`."""
    actual, predicted = view.rows.actual, view.once(predicted_sets)
    assert predicted is not None
    hits, positives, flagged = (row_sums(each) * 1.0 for each in (actual & predicted, actual, predicted))
    return Counts.of_flagged(hits, flagged - hits, positives, actual.shape[1] - positives)


def row_costs(view: BinaryView) -> RowCosts:
    assert view.plan.costs is not None
    return RowCosts(view.truth.sample, view.truth.positive, view.truth.sample.of(view.plan.costs))
