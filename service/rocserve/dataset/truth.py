"""From labels as sent to classes: which kind of problem it is, and which class each row has."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocserve.core.arrays import Bools, Ints
from rocserve.core.counting.flags import SparseFlags
from rocserve.dataset.columns import OutputColumn, TruthColumn
from rocserve.dataset.naming import check_lengths, used_codes
from rocserve.dataset.rows import RowFilter, is_listed
from rocserve.errors import Fault, Path, RequestError, echo, echo_all, invalid
from rocserve.limits import Limits
from rocserve.schemas.categories import Categories
from rocserve.schemas.label_sets import LabelSets
from rocserve.schemas.requests import AbstainFields, Request, Task, fields_of
from rocserve.spelling import canonical, folded, natural_order

_SPELLINGS_PER_CLASS = 8
_MOST_LISTED = 100
_FEW_CODES = 4
_GRADES = frozenset(map(str, range(-2, 11)))
# Not + or -, which tell classes apart, as in ER+ and ER-.
_PUNCTUATION = " \t\n.,;:!*`'\"()[]"
_WRITTEN_LIST = re.compile(r"\[.*\]|\{.*\}|\(.*\)", re.DOTALL)
_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")
_MOST_CHECKED_FOR_LISTS = 1000
_MOST_DENSE_CLASSES = 128


@dataclass(frozen=True, eq=False)
class Truth:
    """The kind of problem, its classes, and the class of each kept row.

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


@dataclass(frozen=True, eq=False)
class Labelled:
    """A column of labels or predictions, with the canonical spelling of each code that its kept rows have."""

    path: Path
    codes: Ints
    spellings: dict[int, str]
    row_of_code: Ints | None = None
    """For a column of sets, whose `codes` are those of its entries: the row of each."""

    def rows_with(self, spellings: set[str]) -> Bools:
        wanted = [code for code, spelling in self.spellings.items() if spelling in spellings]
        if len(wanted) > _FEW_CODES:
            return np.isin(self.codes, wanted)
        found = np.zeros(self.codes.size, bool)
        for code in wanted:
            found |= self.codes == code
        return found

    def classes(self, class_of: dict[str, int], abstention: int = 0) -> Ints:
        table = np.full(max(self.spellings, default=0) + 2, abstention, np.intp)
        table[list(self.spellings)] = [class_of[spelling] for spelling in self.spellings.values()]
        return table.take(self.codes)

    def flags(self, class_of: dict[str, int], shape: tuple[int, int], is_dense: bool) -> Any:
        """Whether each row has each class, as an array or as `SparseFlags`."""
        rows = np.arange(shape[0]) if self.row_of_code is None else self.row_of_code
        cells = rows * shape[1] + self.classes(class_of)
        return np.asarray(SparseFlags(cells, shape)) if is_dense else SparseFlags.of_cells(cells, shape)

    def first_row_with(self, spellings: set[str]) -> int:
        first = int(self.rows_with(spellings).argmax())
        return first if self.row_of_code is None else int(self.row_of_code[first])


def truth_of(
    request: Request, truth: TruthColumn, outputs: list[OutputColumn], row_filter: RowFilter, limits: Limits
) -> Truth:
    width = max(output.width for output in outputs)
    listed = _listed(request, width, limits)
    if isinstance(truth.column, np.ndarray):
        return _multilabel(truth.column, listed or [], row_filter)
    if isinstance(truth.column, LabelSets) or any(isinstance(output.column, LabelSets) for output in outputs):
        return _of_sets(request, truth, outputs, listed, row_filter, limits)
    if request.task == "multilabel":
        raise invalid(("task",), "A multilabel problem needs `label_sets` or a `label_matrix`. Or leave `task` out.")
    for path, column in _sent_labels(truth, outputs):
        _check_not_lists(path, column, listed or (), row_filter)

    # Where predictions are not enough, confidences are there to give a binary problem's scores.
    wanted: Task = "multiclass" if request.takes_predictions else "binary"
    single = next((output for output in outputs if output.has_scores(wanted) and not output.width), None)
    labels = _labelled(truth.path, truth.column, row_filter, limits, single is not None)
    predictions = {
        output: _labelled(output.path, output.column, row_filter, limits, single is not None)
        for output in outputs
        if isinstance(output.column, Categories)
    }
    reading = _LabelsAndPredictions([labels, *predictions.values()], row_filter)
    classes = reading.inferred() if listed is None else listed
    class_of = reading.matched(classes, by_position=request.classes is None and bool(width))
    if listed is None and len(classes) > 2 and request.task != "multiclass":
        _check_coding(labels, list(predictions.values()))

    _check_abstentions(request, classes)
    if _is_multiclass(request, len(classes), width, single):
        if listed is None:
            _check_overlap(labels, list(predictions.values()), class_of)
            _check_count(len(classes), ("labels",), limits)
        codes = {output: column.classes(class_of, len(classes)) for output, column in predictions.items()}
        return Truth("multiclass", classes, labels.classes(class_of), codes)

    if len(classes) > 2 and (confident := next((each for each in outputs if each.confidences is not None), None)):
        message = f"These give scores only for two classes, and there are more: {echo_all(classes)}."
        raise invalid(confident.confidences_path, f"{message} Correct the labels, or send a `score_matrix`.")
    positive, name = _positive_class(request, classes)
    if listed is None and len(classes) > 2:
        raise reading.third_label(classes, class_of, positive)
    check_lengths(("positive_label",), [name], limits)
    spellings = {spelling for spelling, index in class_of.items() if index == positive}
    predicted = {output: column.rows_with(spellings) for output, column in predictions.items()}
    return Truth("binary", [name], labels.rows_with(spellings), predicted, positive)


def _multilabel(flags: NDArray[Any], classes: list[str], row_filter: RowFilter) -> Truth:
    actual, known = row_filter.of(flags) > 0, row_filter.known
    if known is None:
        return Truth("multilabel", classes, actual, {})
    return Truth("multilabel", classes, actual & known, {}, known=known)


def _of_sets(
    request: Request,
    truth: TruthColumn,
    outputs: list[OutputColumn],
    listed: list[str] | None,
    row_filter: RowFilter,
    limits: Limits,
) -> Truth:
    """A multilabel problem whose labels or predictions are sets. A single label is a set of one."""
    _check_fit_for_sets(request, outputs)
    labels, *predictions = (_labelled(*each, row_filter, limits, False) for each in _sent_labels(truth, outputs))
    reading = _LabelsAndPredictions([labels, *predictions], row_filter)
    classes = reading.inferred() if listed is None else listed
    class_of = reading.matched(classes, by_position=request.classes is None and listed is not None)
    if not classes:
        raise invalid(truth.path, "Every list is empty. Send at least one label, or list the labels in `classes`.")
    if listed is None:
        _check_overlap(labels, predictions if labels.spellings else [], class_of)
        _check_count(len(classes), truth.path, limits)
    shape = len(truth.column if row_filter.kept is None else row_filter.kept), len(classes)
    # Scores take more room than dense flags do, and ranking needs those.
    is_dense = len(classes) <= _MOST_DENSE_CLASSES or any(output.scores is not None for output in outputs)
    predicting = (output for output in outputs if output.scores is None)
    predicted = {
        output: each.flags(class_of, shape, is_dense) for output, each in zip(predicting, predictions, strict=True)
    }
    return Truth("multilabel", classes, labels.flags(class_of, shape, is_dense), predicted)


def _sent_labels(truth: TruthColumn, outputs: list[OutputColumn]) -> list[tuple[Path, Categories | LabelSets]]:
    """The columns that name classes, with their paths."""
    columns = [(truth.path, truth.column), *((output.path, output.column) for output in outputs)]
    return [(path, column) for path, column in columns if not isinstance(column, np.ndarray)]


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


def _check_not_lists(
    path: Path, column: Categories | LabelSets, classes: Collection[str], row_filter: RowFilter
) -> None:
    """Rejects text such as `['a', 'b']`, because each combination of tags would become a class of its own."""
    if not isinstance(column, Categories):
        return
    names = {code: name.strip() for code, name in enumerate(islice(column.names, _MOST_CHECKED_FOR_LISTS))}
    lists = {code: name for code, name in names.items() if _WRITTEN_LIST.fullmatch(name) and name not in classes}
    if not lists:
        return
    quoted = {code: len(_QUOTED.findall(name)) for code, name in lists.items()}
    bare = {code: sum(bool(entry.strip()) for entry in name[1:-1].split(",")) for code, name in lists.items()}
    lengths = {code: quoted[code] or bare[code] for code in lists}
    suspects = [code for code, count in quoted.items() if count > 1]
    if not suspects and len(lists) == len(names) and len(set(lengths.values())) > 1:
        suspects = [code for code, length in lengths.items() if length != 1]
    if (found := np.isin(row_filter.of(column.codes), suspects)).any():
        place = row_filter.first(found)
        message = (
            f"Found the list {echo(names[int(column.codes[place])])}. Send lists of labels as `label_sets` and "
            "`prediction_sets`. If this text is the name of one class, list it in `classes`."
        )
        raise invalid((*path, *place), message)


def _is_multiclass(request: Request, classes: int, width: int, single: OutputColumn | None) -> bool:
    """`single` is an output with one score per row, if there is one. It can only be of a binary problem."""
    abstains = fields_of(request, AbstainFields).abstains
    if request.task is None and not width and not abstains:
        return classes > 2 and single is None and request.positive_label is None
    is_multiclass = abstains or (request.task == "multiclass" if request.task else width > 2)
    if is_multiclass and single is not None:
        raise invalid(single.path, "A multiclass problem needs a score for each class. Send a `score_matrix` here.")
    if is_multiclass and classes < 2:
        raise invalid(("task",), "A multiclass problem needs two classes or more. List them in `classes`.")
    return is_multiclass


def _check_abstentions(request: Request, classes: list[str]) -> None:
    fields = fields_of(request, AbstainFields)
    if not fields.abstains:
        return
    if request.task == "binary" or request.positive_label is not None:
        message = "A model that abstains is evaluated as multiclass, even with two classes. Leave this out."
        raise invalid(("task" if request.task == "binary" else "positive_label",), message)
    if any(listed := is_listed(classes, filter(None, fields.abstain or ()), request.classes)):
        message = (
            f"{echo(classes[listed.index(True)])} is a class, so predicting it is an answer. Take it out of `abstain`, "
            "or leave its rows out with `ignore_labels`."
        )
        raise invalid(("abstain",), message)


def _listed(request: Request, width: int, limits: Limits) -> list[str] | None:
    if request.classes is None:
        _check_count(width, ("score_matrix",), limits)
        return [str(column) for column in range(width)] or None
    _check_count(len(request.classes), ("classes",), limits)
    check_lengths(("classes",), request.classes, limits)
    seen: set[str] = set()
    for index, name in enumerate(request.classes):
        if canonical(name) in seen:
            raise invalid(("classes", index), f"The label {echo(name)} is listed twice. List each class once.")
        seen.add(canonical(name))
    return request.classes


def _check_count(classes: int, path: Path, limits: Limits) -> None:
    if classes > limits.max_classes:
        raise limits.exceeded("max_classes", path, f"There are {classes:,} classes", "Merge rare ones, or send fewer.")


def _labelled(
    path: Path, column: Categories | LabelSets, row_filter: RowFilter, limits: Limits, is_binary: bool
) -> Labelled:
    if isinstance(column, LabelSets):
        sets = column if row_filter.kept is None else column.take(row_filter.kept)
        column, codes, row_of_code = sets.entries, sets.entries.codes, sets.row_of_entry
    else:
        codes, row_of_code = row_filter.of(column.codes), None
    used = used_codes(codes, len(column.names))
    if used.size > _SPELLINGS_PER_CLASS * limits.max_classes:
        if is_binary:
            raise invalid(path, f"This has {used.size:,} different values. Check that it is the column of labels.")
        _check_count(used.size, path, limits)
    names = {code: column.names[code] for code in used.tolist()}
    check_lengths(path, names.values(), limits)
    return Labelled(path, codes, {code: canonical(name) for code, name in names.items()}, row_of_code)


@dataclass(frozen=True, eq=False)
class _LabelsAndPredictions:
    """The labels and the predictions, which share their classes."""

    columns: list[Labelled]
    row_filter: RowFilter

    def spellings(self) -> list[str]:
        return sorted({spelling for column in self.columns for spelling in column.spellings.values()})

    def place_of(self, spellings: set[str]) -> Path:
        column = next(column for column in self.columns if not spellings.isdisjoint(column.spellings.values()))
        row, kept = column.first_row_with(spellings), self.row_filter.kept
        return (*column.path, row if kept is None else int(kept[row]))

    def inferred(self) -> list[str]:
        alike = _by_folding(self.spellings())
        for first, *others in alike.values():
            if others and len(alike) != 2:
                message = (
                    f"The labels {echo(first)} and {echo(others[0])} may be one class or two. Spell them alike, "
                    "or send `classes`: with both of them if they differ, or with one if they do not."
                )
                raise invalid(self.place_of({others[0]}), message)
        return sorted((min(map(str.strip, spellings)) for spellings in alike.values()), key=natural_order)

    def matched(self, classes: list[str], by_position: bool) -> dict[str, int]:
        """Each spelling's class."""
        finder, class_of = ClassFinder(classes), {}
        for spelling in self.spellings():
            if len(found := finder.matches(spelling)) == 1:
                class_of[spelling] = found[0]
                continue
            if found:
                rest = f"could be {echo(classes[found[0]])} or {echo(classes[found[1]])}. Spell it as in `classes`."
            elif by_position:
                rest = f"is not a column number from 0 to {len(classes) - 1}. Send `classes`, in the columns' order."
            else:
                remedy = _misspelling_remedy(spelling, classes) or "Correct it, or add it there."
                rest = f"is not in `classes` ({echo_all(classes)}). {remedy}"
            raise invalid(self.place_of({spelling}), f"The label {echo(spelling)} {rest}")
        return class_of

    def third_label(self, classes: list[str], class_of: dict[str, int], positive: int | None) -> RequestError:
        """The error for a binary problem with more labels. It points at the rarest negative, the likeliest mistake."""
        rows = [np.bincount(column.classes(class_of), minlength=len(classes)) for column in self.columns]
        negatives = (index for index in range(len(classes)) if index != positive)
        rarest = min(negatives, key=lambda index: (rows[0][index] > 0, sum(counts[index] for counts in rows)))
        others = [name for index, name in enumerate(classes) if index != rarest]
        if rows[0][rarest]:
            usual = "Correct it, or list every label in `classes` to count all but the positive one as negative."
            usual = graded_remedy(classes) or usual
        else:
            usual = "Only the predictions have it. Replace it with the label that it stands for."
        return invalid(
            self.place_of({spelling for spelling, index in class_of.items() if index == rarest}),
            f"The label {echo(classes[rarest])} is a third one, among {echo_all(classes)}. "
            + (_misspelling_remedy(classes[rarest], others) or usual),
        )


def graded_remedy(labels: list[str]) -> str | None:
    """What to do about more than two labels in a binary problem, if they look like grades of relevance."""
    if len(labels) <= 2 or not _GRADES.issuperset(map(canonical, labels)):
        return None
    return (
        "If these are grades, such as of relevance, recode them to 1 for every grade that counts as positive and 0 for "
        "the others; on /report, list the further positive grades in `also_positive`. If one marks unlabelled rows, "
        "list it in `ignore_labels`."
    )


def _misspelling_remedy(label: str, classes: list[str]) -> str | None:
    """What to do about a label that is a class's name but for its punctuation, as a language model may write it."""
    bare = folded(label).strip(_PUNCTUATION)
    if meant := next((name for name in classes if folded(name).strip(_PUNCTUATION) == bare), None):
        return f"It looks like {echo(meant)}. Spell them alike: as a class of its own, it would not count as that one."
    return None


def _by_folding(spellings: list[str]) -> dict[str, list[str]]:
    alike = defaultdict(list)
    for spelling in spellings:
        alike[folded(spelling)].append(spelling)
    return alike


class ClassFinder:
    """Finds a label among classes: as spelled, or failing that without regard to case and spaces."""

    def __init__(self, classes: list[str]) -> None:
        self.exactly = {canonical(name): index for index, name in enumerate(classes)}
        self.alike = _by_folding(list(self.exactly))

    def matches(self, spelling: str) -> list[int]:
        found = [spelling] if spelling in self.exactly else self.alike.get(folded(spelling), [])
        return [self.exactly[each] for each in found]


def _positive_class(request: Request, classes: list[str]) -> tuple[int | None, str]:
    """The positive label's position among the classes, if it has one, and its name."""
    if request.positive_label is None:
        spelled = [canonical(name) for name in classes]
        if set(spelled) <= {"0", "1"} or set(spelled) <= {"-1", "1"}:
            return (spelled.index("1"), classes[spelled.index("1")]) if "1" in spelled else (None, "1")
        message = f"Say which label is positive with `positive_label`. The labels are {echo_all(classes)}."
        if len(classes) > 2 and not request.task:
            if graded := graded_remedy(classes):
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


def _check_overlap(labels: Labelled, predictions: list[Labelled], class_of: dict[str, int]) -> None:
    actual = {class_of[spelling] for spelling in labels.spellings.values()}
    for column in predictions:
        predicted = {class_of[spelling] for spelling in column.spellings.values()}
        if actual and predicted and actual.isdisjoint(predicted):
            found, wanted = (echo_all(sorted(set(each.spellings.values()))) for each in (column, labels))
            message = f"No prediction ({found}) is among the labels ({wanted}). Spell them alike, or send `classes`."
            raise invalid(column.path, message)


def _check_coding(labels: Labelled, predictions: list[Labelled]) -> None:
    """Rejects predictions that code the classes differently from the labels, as 0 and 1 against -1 and 1."""
    actual = _whole_numbers(labels)
    for column in predictions:
        predicted = _whole_numbers(column)
        if len(actual) < 2 or len(predicted) != len(actual) or predicted == actual:
            continue
        is_shifted = len({one - other for one, other in zip(actual, predicted, strict=True)}) == 1
        if is_shifted or [-1, 1] in (actual, predicted):
            message = (
                f"The predictions ({echo_all(predicted)}) seem to be coded otherwise than the labels "
                f"({echo_all(actual)}). Code them alike, or list them all in `classes` if they are different classes."
            )
            raise invalid(column.path, message)


def _whole_numbers(column: Labelled) -> list[int]:
    """The column's distinct values in order, if they are all small whole numbers."""
    spellings = set(column.spellings.values())
    are_numbers = all(len(spelling) < 10 and spelling.removeprefix("-").isdecimal() for spelling in spellings)
    return sorted(map(int, spellings)) if are_numbers else []
