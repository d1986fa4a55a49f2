"""Checks for labels that could be evaluated as they are, but are most likely a mistake."""

import re
from collections.abc import Collection
from itertools import islice

import numpy as np

from rocserve.dataset.classes import Classes, LabelColumn, misspelling_remedy, place_of
from rocserve.dataset.columns import SentColumn
from rocserve.dataset.rows import RowFilter
from rocserve.errors import RequestError, echo, echo_all, invalid
from rocserve.schemas.categories import Categories
from rocserve.spelling import canonical

_GRADES = frozenset(map(str, range(-2, 11)))
_BRACKETS = ("[]", "{}", "()")
_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")
_MOST_CHECKED_FOR_LISTS = 1000


def check_not_lists(sent: SentColumn, classes: Collection[str], row_filter: RowFilter) -> None:
    """Rejects text such as `['a', 'b']`, because each combination of tags would become a class of its own."""
    column = sent.column
    assert isinstance(column, Categories)
    names = list(map(str.strip, islice(column.names, _MOST_CHECKED_FOR_LISTS)))
    lists = {code: name for code, name in enumerate(names) if name[:1] + name[-1:] in _BRACKETS and name not in classes}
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
        raise invalid((*sent.path, *place), message)


def check_overlap(classes: Classes, labels: LabelColumn, predictions: LabelColumn) -> None:
    """Rejects predictions of which none is a class of the labels."""
    actual, predicted = (set(map(classes.of_label.get, each.labels.values())) for each in (labels, predictions))
    if actual and predicted and actual.isdisjoint(predicted):
        found, wanted = (echo_all(sorted(set(map(canonical, each.labels.values())))) for each in (predictions, labels))
        message = f"No prediction ({found}) is among the labels ({wanted}). Spell them alike, or send `classes`."
        raise invalid(predictions.path, message)


def check_coding(labels: LabelColumn, predictions: LabelColumn) -> None:
    """Rejects predictions that code the classes differently from the labels, as 0 and 1 against -1 and 1."""
    actual, predicted = _whole_numbers(labels), _whole_numbers(predictions)
    if len(actual) < 2 or len(predicted) != len(actual) or predicted == actual:
        return
    is_shifted = len({one - other for one, other in zip(actual, predicted, strict=True)}) == 1
    if is_shifted or [-1, 1] in (actual, predicted):
        message = (
            f"The predictions ({echo_all(predicted)}) seem to be coded otherwise than the labels "
            f"({echo_all(actual)}). Code them alike, or list them all in `classes` if they are different classes."
        )
        raise invalid(predictions.path, message)


def _whole_numbers(column: LabelColumn) -> list[int]:
    """The column's distinct values in order, if they are all small whole numbers."""
    numbers = set()
    for spelling in map(canonical, column.labels.values()):
        if len(spelling) >= 10 or not spelling.removeprefix("-").isdecimal():
            return []
        numbers.add(spelling)
    return sorted(map(int, numbers))


def third_label(classes: Classes, columns: list[LabelColumn], positive: int | None) -> RequestError:
    """The error for a binary problem with more labels. It points at the rarest negative, the likeliest mistake."""
    names = classes.names
    rows = [np.bincount(classes.of(column), minlength=len(names)) for column in columns]
    negatives = (index for index in range(len(names)) if index != positive)
    rarest = min(negatives, key=lambda index: (rows[0][index] > 0, sum(counts[index] for counts in rows)))
    if rows[0][rarest]:
        usual = "Correct it, or list every label in `classes` to count all but the positive one as negative."
        usual = graded_remedy(names) or usual
    else:
        usual = "Only the predictions have it. Replace it with the label that it stands for."
    remedy = misspelling_remedy(names[rarest], names[:rarest] + names[rarest + 1 :]) or usual
    message = f"The label {echo(names[rarest])} is a third one, among {echo_all(names)}. {remedy}"
    return invalid(place_of(classes.labels_of(rarest), columns), message)


def graded_remedy(labels: list[str]) -> str | None:
    """What to do about more than two labels in a binary problem, if they look like grades of relevance."""
    if len(labels) <= 2 or not _GRADES.issuperset(map(canonical, labels)):
        return None
    return (
        "If these are grades, such as of relevance, recode them to 1 for every grade that counts as positive and 0 for "
        "the others; on /report, list the further positive grades in `also_positive`. If one marks unlabelled rows, "
        "list it in `ignore_labels`."
    )
