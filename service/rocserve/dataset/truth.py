"""The task of a request, and the true and the predicted class of each row.

A label matrix or sets of labels make the task multilabel. With one label in each row, it is binary or multiclass.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocserve.core.arrays import Bools
from rocserve.core.counting.flags import SparseFlags
from rocserve.dataset import label_checks
from rocserve.dataset.classes import (
    Classes,
    ClassFinder,
    LabelColumn,
    check_class_count,
    classes_of,
    label_column,
    listed_classes,
)
from rocserve.dataset.columns import OutputColumn, SentColumn
from rocserve.dataset.naming import check_lengths
from rocserve.dataset.rows import RowFilter, is_listed
from rocserve.errors import Fault, RequestError, echo, echo_all, invalid
from rocserve.frozen import frozen
from rocserve.limits import Limits
from rocserve.schemas.label_sets import LabelSets
from rocserve.schemas.requests import AbstainFields, Request, Task, fields_of
from rocserve.spelling import canonical

_MOST_LISTED = 100
_MOST_DENSE_CLASSES = 128

Predictions = dict[OutputColumn, LabelColumn]


@frozen
class Truth:
    """The task, its classes, and the class of each kept row.

    `actual` is a flag per row if binary, a class per row if multiclass, and rows by classes of flags if multilabel.
    `predicted` has the same form, for each output that has predictions. An abstention is the number of classes.
    """

    kind: Task
    classes: list[str]
    """For a binary problem, the positive label alone."""
    actual: NDArray[Any]
    predicted: dict[OutputColumn, NDArray[Any]]
    positive_column: int | None = None
    """For a binary problem: the positive label's place among the classes, and so in a matrix of scores."""
    known: Bools | None = None
    """For a multilabel problem: rows by classes, false where a cell is null or ignored. None if all are known."""


def truth_of(
    request: Request, truth: SentColumn, outputs: list[OutputColumn], row_filter: RowFilter, limits: Limits
) -> Truth:
    width = max(output.width for output in outputs)
    listed = listed_classes(request, width, limits)
    if isinstance(truth.column, np.ndarray):
        actual, known = row_filter.of(truth.column) > 0, row_filter.known
        return Truth("multilabel", listed or [], actual if known is None else actual & known, {}, known=known)

    predicting = [output for output in outputs if output.scores is None]
    # Where predictions are not enough, confidences are there to give a binary problem's scores.
    wanted: Task = "multiclass" if request.takes_predictions else "binary"
    single = next((output for output in outputs if output.has_scores(wanted) and not output.width), None)
    if has_sets := any(isinstance(sent.column, LabelSets) for sent in (truth, *predicting)):
        _check_fit_for_sets(request, outputs)
    elif request.task == "multilabel":
        raise invalid(("task",), "A multilabel problem needs `label_sets` or a `label_matrix`. Or leave `task` out.")
    else:
        for sent in truth, *predicting:
            label_checks.check_not_lists(sent, listed or (), row_filter)

    labels = label_column(truth, row_filter, limits, single is not None)
    predictions = {output: label_column(output, row_filter, limits, single is not None) for output in predicting}
    classes = classes_of([labels, *predictions.values()], listed, by_position=request.classes is None)
    if has_sets:
        return _multilabel(classes, labels, predictions, outputs, limits)
    if classes.are_inferred and len(classes.names) > 2 and request.task != "multiclass":
        for column in predictions.values():
            label_checks.check_coding(labels, column)
    if _is_multiclass(request, classes.names, width, single):
        return _multiclass(classes, labels, predictions, limits)
    return _binary(request, classes, labels, predictions, limits)


def _is_multiclass(request: Request, classes: list[str], width: int, single: OutputColumn | None) -> bool:
    """`single` is an output with one score per row, if there is one. It can only be of a binary problem."""
    if abstains := fields_of(request, AbstainFields).abstains:
        _check_abstentions(request, classes)
    elif request.task is None and not width:
        return len(classes) > 2 and single is None and request.positive_label is None
    is_multiclass = abstains or (request.task == "multiclass" if request.task else width > 2)
    if is_multiclass and single is not None:
        raise invalid(single.path, "A multiclass problem needs a score for each class. Send a `score_matrix` here.")
    if is_multiclass and len(classes) < 2:
        raise invalid(("task",), "A multiclass problem needs two classes or more. List them in `classes`.")
    return is_multiclass


def _binary(request: Request, classes: Classes, labels: LabelColumn, predictions: Predictions, limits: Limits) -> Truth:
    """The positive class against the rest. The rest may be several classes only if `classes` lists them."""
    names = classes.names
    if len(names) > 2 and (confident := next((each for each in predictions if each.confidences is not None), None)):
        message = f"These give scores only for two classes, and there are more: {echo_all(names)}."
        raise invalid(confident.confidences_path, f"{message} Correct the labels, or send a `score_matrix`.")
    positive, name = _positive_class(request, names)
    if classes.are_inferred and len(names) > 2:
        raise label_checks.third_label(classes, [labels, *predictions.values()], positive)
    check_lengths(("positive_label",), [name], limits)
    positives = classes.labels_of(positive)
    predicted = {output: column.is_among(positives) for output, column in predictions.items()}
    return Truth("binary", [name], labels.is_among(positives), predicted, positive)


def _multiclass(classes: Classes, labels: LabelColumn, predictions: Predictions, limits: Limits) -> Truth:
    _check_inferred(classes, labels, predictions, limits)
    predicted = {output: classes.of(column, null=len(classes.names)) for output, column in predictions.items()}
    return Truth("multiclass", classes.names, classes.of(labels), predicted)


def _multilabel(
    classes: Classes, labels: LabelColumn, predictions: Predictions, outputs: list[OutputColumn], limits: Limits
) -> Truth:
    """A multilabel problem whose labels or predictions are sets. A single label is a set of one."""
    if not classes.names:
        raise invalid(labels.path, "Every list is empty. Send at least one label, or list the labels in `classes`.")
    _check_inferred(classes, labels, predictions, limits)
    kept = labels.row_filter.kept
    shape = len(outputs[0].column if kept is None else kept), len(classes.names)
    # Scores take more room than dense flags do, and ranking needs those.
    is_dense = len(classes.names) <= _MOST_DENSE_CLASSES or any(output.scores is not None for output in outputs)

    def flags(column: LabelColumn) -> Any:
        """Whether each row has each class, as an array or as `SparseFlags`."""
        rows = np.arange(shape[0]) if column.row_of_entry is None else column.row_of_entry
        cells = rows * shape[1] + classes.of(column)
        return np.asarray(SparseFlags(cells, shape)) if is_dense else SparseFlags.of_cells(cells, shape)

    predicted = {output: flags(column) for output, column in predictions.items()}
    return Truth("multilabel", classes.names, flags(labels), predicted)


def _positive_class(request: Request, classes: list[str]) -> tuple[int | None, str]:
    """The positive label's position among the classes, if it has one, and its name."""
    if request.positive_label is None:
        spelled = [canonical(name) for name in classes]
        if set(spelled) <= {"0", "1"} or set(spelled) <= {"-1", "1"}:
            return (spelled.index("1"), classes[spelled.index("1")]) if "1" in spelled else (None, "1")
        message = f"Say which label is positive with `positive_label`. The labels are {echo_all(classes)}."
        if len(classes) > 2 and not request.task:
            if graded := label_checks.graded_remedy(classes):
                message = f"The labels are {echo_all(classes)}, but one score per row needs two. {graded}"
            message += " To score every class, send `score_matrix`."
        raise _with_labels(message, classes)
    wanted = canonical(request.positive_label)
    found = ClassFinder(classes).matches(wanted)
    if len(found) == 1:
        return found[0], classes[found[0]] if request.classes else wanted.strip()
    if not found and request.classes is None and len(classes) <= 1:
        return None, wanted.strip()
    problem = "could be more than one" if found else "is none"
    raise _with_labels(f"{echo(wanted)} {problem} of the labels {echo_all(classes)}. Send one of those.", classes)


def _with_labels(message: str, classes: list[str]) -> RequestError:
    listed = [name for name in classes[:_MOST_LISTED] if len(name) <= 100]
    return RequestError(422, "invalid_request", [Fault(("positive_label",), message)], {"labels": listed})


def _check_inferred(classes: Classes, labels: LabelColumn, predictions: Predictions, limits: Limits) -> None:
    if classes.are_inferred:
        for column in predictions.values():
            label_checks.check_overlap(classes, labels, column)
        check_class_count(len(classes.names), labels.path, limits)


def _check_abstentions(request: Request, classes: list[str]) -> None:
    if request.task == "binary" or request.positive_label is not None:
        message = "A model that abstains is evaluated as multiclass, even with two classes. Leave this out."
        raise invalid(("task" if request.task == "binary" else "positive_label",), message)
    abstain = fields_of(request, AbstainFields).abstain or ()
    if any(listed := is_listed(classes, filter(None, abstain), request.classes)):
        message = (
            f"{echo(classes[listed.index(True)])} is a class, so predicting it is an answer. Take it out of `abstain`, "
            "or leave its rows out with `ignore_labels`."
        )
        raise invalid(("abstain",), message)


def _check_fit_for_sets(request: Request, outputs: list[OutputColumn]) -> None:
    reason = "Sets of labels make the task multilabel"
    if request.task not in (None, "multilabel"):
        raise invalid(("task",), f"{reason}. Leave `task` out.")
    if fields_of(request, AbstainFields).abstain is not None:
        raise invalid(("abstain",), f"{reason}, where an empty list means no answer. Leave this out.")
    for output in outputs:
        if output.confidences is not None:
            raise invalid(output.confidences_path, f"{reason}, which has no use for these. Leave them out.")
        if output.scores is not None and not output.width:
            raise invalid(output.path, f"{reason}. Send a `score_matrix` or `prediction_sets` here.")
