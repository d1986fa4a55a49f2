"""The row counts of a result, and the warnings about its rows and scores."""

from collections.abc import Sequence

import numpy as np

from rocserve.core.arrays import Bools, Floats, any_of
from rocserve.core.counting.sample import Sample
from rocserve.core.counting.stacking import Stack
from rocserve.core.inference.statistic import Statistic
from rocserve.core.metrics import roc
from rocserve.errors import echo
from rocserve.evaluation.results import RowCounts
from rocserve.evaluation.rows import ClassRows, Rows
from rocserve.evaluation.views import BinaryView, View
from rocserve.evaluation.warnings import Warnings
from rocserve.planning.plan import Plan
from rocserve.schemas.requests import Fields, ModelFields, fields_of

_FEW = 10
_FIRST_FEW = 8
_ENOUGH_TO_SUSPECT = 30
# Fewer distinct rows are often in descending order by chance.
_ENOUGH_TO_BE_SORTED = 3
_POOR_AREA = 0.6
_COPIES = 3
# Above this ROC AUC, rounded scores rarely tie across the classes either.
_SEPARATED = 0.98
# Tied pairs times distinct scores: near the classes' overlap for rounded scores, and near 0 for copies.
_CHANCE_TIES = 0.02


def check_input(warnings: Warnings, plan: Plan) -> None:
    """Warns about the input as a whole: dropped rows, repeated ids, and scores that were sorted within each row."""
    which = "a missing value or a label to ignore" if plan.request.ignore_labels else "a missing value"
    which += ", or too recent to count," * plan.row_filter.has_pending
    message = "Rows with {which} were dropped: {count:,}."
    warnings.at("data", "dropped").add("rows_dropped", plan.dropped > 0, message, which=which, count=plan.dropped)
    message = (
        "Some ids occur in more than one row, as retried requests do: {count:,}. Each of those rows is counted. Keep "
        "one row for each id, extend `join` until it tells them apart, or send the id as `clusters`."
    )
    repeated = plan.provenance.repeated_ids
    warnings.at("data", "rows").add("repeated_ids", repeated > 0, message, count=repeated)
    message = (
        "Every row of `score_matrix` is in descending order. If the model sorted each row's scores, the columns are "
        "not classes and every metric is wrong: send the scores in one order of the classes, or with their `labels`."
    )
    warnings.at("data").add("sorted_scores", not plan.provenance.has_named_scores and _has_sorted_scores(plan), message)


def _has_sorted_scores(plan: Plan) -> bool:
    holders: Sequence[Fields] = fields_of(plan.request, ModelFields).models or [plan.request]
    matrices = (matrix for holder in holders if (matrix := vars(holder).get("score_matrix")) is not None)
    return any(
        not any((rows[:, 1:] > rows[:, :-1]).any() for rows in (matrix[:_FIRST_FEW], matrix))
        and (matrix[:, 1:] < matrix[:, :-1]).any()
        and np.unique(matrix[:, 0] + 1j * matrix[:, 1]).size >= _ENOUGH_TO_BE_SORTED
        for matrix in matrices
    )


def data(warnings: Warnings, rows: Rows, of_class: ClassRows | None) -> RowCounts:
    """The row counts of a binary problem or of a class; without `of_class`, those of an average."""
    source = of_class or rows
    sample = source.sample
    counted = sample.observations.astype(np.int64), source.dropped.astype(np.int64)
    clusters = None if sample.clusters is None else sample.draws.total(None).astype(np.int64)
    if of_class is None:
        unknown = np.full(sample.slices, np.nan)
        return RowCounts(*counted, unknown, unknown, unknown, [None] * sample.slices, clusters=clusters)
    if any_of(of_class.observations < _FEW):
        _check_classes(warnings, of_class)
    positives, negatives = of_class.masses
    share = positives / (positives + negatives)
    return RowCounts(
        *counted, positives * sample.unit, negatives * sample.unit, share, [*of_class.labels], clusters=clusters
    )


def _check_classes(warnings: Warnings, rows: ClassRows) -> None:
    label, has_both = np.array(list(map(echo, rows.labels)), object), rows.has_both_classes
    is_absent = (rows.observations[0] == 0) & (rows.plan.truth.kind != "binary")
    message = "The class {label} has no rows, so macro and weighted averages leave it out."
    warnings.add("class_absent", is_absent, message, label=label)
    message = "{which} row is {label}, so curves and the metrics that need both classes are null."
    warnings.add(
        "one_class", ~has_both & ~is_absent, message, label=label, which=np.where(rows.observations[0], "Every", "No")
    )
    message = "There are under {few} {name} for {label} ({count:.0f}). Rely on the confidence intervals."
    for name, count in zip(("positives", "negatives"), rows.observations, strict=True):
        warnings.at("data", name).add(
            f"few_{name}", has_both & (count < _FEW), message, few=_FEW, name=name, label=label, count=count
        )


def check_scores(warnings: Warnings, view: View, direction: bool = True, auc: Statistic | None = None) -> None:
    """Warns about suspicious scores. `direction` adds a test of the ROC AUC, or of `auc` if given, against 0.5."""
    if not isinstance(view, BinaryView) or not any_of(view.has_curves):
        return
    message = "The scores have at most two values. If they are predictions, send the raw scores."
    warnings.add("hard_scores", view.has_curves & _has_two_values(view), message)
    check_confidences(warnings, view)
    if direction and any_of((view.number(roc.area) if auc is None else auc.value) < 0.5):
        is_worse = view.statistic(roc.auc).estimate(view.plan.alpha).high < 0.5
        message = "The ROC AUC is significantly below 0.5. Check `direction` and `positive_label`."
        warnings.add("worse_than_chance", is_worse, message)


def check_confidences(warnings: Warnings, view: View) -> None:
    """Warns if the scores look like the probability of the predicted class, rather than of the positive class."""
    if not isinstance(view, BinaryView) or view.is_class or view.whole is not None or not view.has_curves[0]:
        return
    scores = view.scores.values
    if min(scores[:_FIRST_FEW].tolist()) < 0.5 or view.truth.sample.observations[0] < _ENOUGH_TO_SUSPECT:
        return
    message = (
        "Every score is from 0.5 to 1, and they rank poorly. If each is the confidence in its row's prediction, send "
        "`predictions` and `confidences` in place of `scores`."
    )
    is_suspect = scores.min() >= 0.5 and scores.max() <= 1 and view.number(roc.area)[0] < _POOR_AREA
    warnings.add("confidence_as_score", is_suspect, message)


def check_copies(warnings: Warnings, view: BinaryView) -> None:
    """Warns about duplicated rows, whose scores tie only within a class. Rounded scores tie across classes too."""
    if view.truth.sample.clusters is not None or not view.has_curves[0]:
        return
    positives = view.scores.values[view.truth.positive]
    distinct = np.unique(positives).size
    if _FEW <= distinct <= positives.size / _COPIES and view.number(roc.area)[0] < _SEPARATED:
        message = (
            "Many rows share their score and label, as copies do. If they are of one user or case, send its column as "
            "`clusters`: until then, the slices may be false."
        )
        warnings.add("repeated_rows", view.number(roc.tied_pairs) * distinct < _CHANCE_TIES, message)


def _has_two_values(view: BinaryView) -> Bools:
    """The slices whose scores take at most two values."""
    if not isinstance(stack := view.truth.sample, Stack):
        return _is_two_valued(stack, view.scores.values)
    sample, scores = stack.base.sample, view.model.scores[:, stack.columns.start : stack.columns.stop]
    found = np.zeros((sample.slices, scores.shape[1]), bool)
    varies = np.count_nonzero(np.diff(np.sort(scores[:_FIRST_FEW], axis=0), axis=0), axis=0) > 1
    for column in np.flatnonzero(~varies | (sample.slices > 1)).tolist():
        found[:, column] = _is_two_valued(sample, scores[:, column])
    return found.ravel()


def _is_two_valued(sample: Sample, scores: Floats) -> Bools:
    if sample.slices == 1 and len(set(scores[:_FIRST_FEW].tolist())) > 2:
        return np.zeros(1, bool)
    is_between = (scores < sample.repeat(sample.largest(scores))) & (-scores < sample.repeat(sample.largest(-scores)))
    return np.bincount(sample.codes_by_slice(is_between), minlength=2 * sample.slices)[sample.slices :] == 0  # type: ignore[no-any-return, unused-ignore]
