"""From labels to classes. The classes are those in `classes`, a matrix's columns, or else the labels that occur.

A label is first put in its canonical spelling, so that `1.0` and `true` are `1`. It then belongs to the class that is
spelled the same, or failing that, to the one that differs only in case and surrounding spaces.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

import numpy as np

from rocserve.core.arrays import Bools, Ints
from rocserve.dataset.columns import SentColumn
from rocserve.dataset.naming import check_lengths, used_codes
from rocserve.dataset.rows import RowFilter
from rocserve.errors import Path, echo, echo_all, invalid
from rocserve.frozen import frozen
from rocserve.lazy import lazy
from rocserve.limits import Limits
from rocserve.schemas.label_sets import LabelSets
from rocserve.schemas.requests import Request
from rocserve.spelling import canonical, folded, natural_order

_SPELLINGS_PER_CLASS = 8
_FEW_CODES = 4
# Not + or -, which tell classes apart, as in ER+ and ER-.
_PUNCTUATION = " \t\n.,;:!*`'\"()[]"


@frozen
class LabelColumn:
    """A column of true or predicted labels, on the kept rows."""

    path: Path
    codes: Ints
    """A code for each row, or in a column of sets, for each entry. Null is -1."""
    labels: dict[int, str]
    """The label of each code that occurs, as it was sent."""
    row_of_entry: Ints | None
    row_filter: RowFilter

    def is_among(self, labels: Collection[str]) -> Bools:
        wanted = [code for code, label in self.labels.items() if label in labels]
        if len(wanted) > _FEW_CODES:
            return np.isin(self.codes, wanted)
        found = np.zeros(self.codes.size, bool)
        for code in wanted:
            found |= self.codes == code
        return found


@frozen
class Classes:
    """The classes that the labels and the predictions share."""

    names: list[str]
    of_label: dict[str, int]
    """The position among `names` of each label that occurs."""
    are_inferred: bool

    def of(self, column: LabelColumn, null: int = 0) -> Ints:
        """The class of each row or entry."""
        table = np.full(max(column.labels, default=0) + 2, null, np.intp)
        table[list(column.labels)] = [self.of_label[label] for label in column.labels.values()]
        return table.take(column.codes)

    def labels_of(self, index: int | None) -> set[str]:
        return {label for label, own in self.of_label.items() if own == index}


class ClassFinder:
    """Finds a canonical label among classes: as spelled, or failing that without regard to case and spaces."""

    def __init__(self, classes: list[str]) -> None:
        self.exactly = {canonical(name): index for index, name in enumerate(classes)}

    @lazy
    def alike(self) -> dict[str, list[str]]:
        return _by_folding(self.exactly)

    def matches(self, spelling: str) -> list[int]:
        if spelling in self.exactly:
            return [self.exactly[spelling]]
        return [self.exactly[each] for each in self.alike.get(folded(spelling), ())]


def listed_classes(request: Request, width: int, limits: Limits) -> list[str] | None:
    """The request's `classes`, or else the numbers of a matrix's columns. None if it has neither."""
    if request.classes is None:
        check_class_count(width, ("score_matrix",), limits)
        return [str(column) for column in range(width)] or None
    check_class_count(len(request.classes), ("classes",), limits)
    check_lengths(("classes",), request.classes, limits)
    seen: set[str] = set()
    for index, name in enumerate(request.classes):
        if canonical(name) in seen:
            raise invalid(("classes", index), f"The label {echo(name)} is listed twice. List each class once.")
        seen.add(canonical(name))
    return request.classes


def check_class_count(classes: int, path: Path, limits: Limits) -> None:
    if classes > limits.max_classes:
        raise limits.exceeded("max_classes", path, f"There are {classes:,} classes", "Merge rare ones, or send fewer.")


def label_column(sent: SentColumn, row_filter: RowFilter, limits: Limits, is_binary: bool) -> LabelColumn:
    """A column's labels on the kept rows. `is_binary` words the error for far too many of them."""
    column = sent.column
    assert not isinstance(column, np.ndarray)
    if isinstance(column, LabelSets):
        sets = column if row_filter.kept is None else column.take(row_filter.kept)
        column, codes, row_of_entry = sets.entries, sets.entries.codes, sets.row_of_entry
    else:
        codes, row_of_entry = row_filter.of(column.codes), None
    used = used_codes(codes, len(column.names))
    if used.size > _SPELLINGS_PER_CLASS * limits.max_classes:
        if is_binary:
            raise invalid(sent.path, f"This has {used.size:,} different values. Check that it is the column of labels.")
        check_class_count(used.size, sent.path, limits)
    labels = {code: column.names[code] for code in used.tolist()}
    check_lengths(sent.path, labels.values(), limits)
    return LabelColumn(sent.path, codes, labels, row_of_entry, row_filter)


def classes_of(columns: list[LabelColumn], listed: list[str] | None, by_position: bool) -> Classes:
    """The listed or inferred classes, with every label matched to one. `by_position` if they are column numbers."""
    spelling_of = {label: canonical(label) for label in set().union(*(column.labels.values() for column in columns))}
    spellings = sorted(set(spelling_of.values()))
    if listed is None:
        names, class_of = _inferred(spellings, columns)
    else:
        names, class_of = listed, _matched(spellings, columns, listed, by_position)
    return Classes(names, {label: class_of[spelling] for label, spelling in spelling_of.items()}, listed is None)


def _inferred(spellings: list[str], columns: list[LabelColumn]) -> tuple[list[str], dict[str, int]]:
    """The classes in order, and each spelling's class. Spellings that are alike merge only if two classes result."""
    groups = list(_by_folding(spellings).values())
    if len(groups) != 2 and (alike := next((group for group in groups if len(group) > 1), None)):
        message = (
            f"The labels {echo(alike[0])} and {echo(alike[1])} may be one class or two. Spell them alike, "
            "or send `classes`: with both of them if they differ, or with one if they do not."
        )
        raise invalid(place_of([alike[1]], columns), message)
    by_name = {min(map(str.strip, group)): group for group in groups}
    names = sorted(by_name, key=natural_order)
    return names, {spelling: index for index, name in enumerate(names) for spelling in by_name[name]}


def _matched(spellings: list[str], columns: list[LabelColumn], classes: list[str], by_position: bool) -> dict[str, int]:
    """Each spelling's class."""
    finder, class_of = ClassFinder(classes), {}
    for spelling in spellings:
        if len(found := finder.matches(spelling)) == 1:
            class_of[spelling] = found[0]
            continue
        if found:
            rest = f"could be {echo(classes[found[0]])} or {echo(classes[found[1]])}. Spell it as in `classes`."
        elif by_position:
            rest = f"is not a column number from 0 to {len(classes) - 1}. Send `classes`, in the columns' order."
        else:
            remedy = misspelling_remedy(spelling, classes) or "Correct it, or add it there."
            rest = f"is not in `classes` ({echo_all(classes)}). {remedy}"
        raise invalid(place_of([spelling], columns), f"The label {echo(spelling)} {rest}")
    return class_of


def place_of(labels: Iterable[str], columns: list[LabelColumn]) -> Path:
    """The first place in the request that has one of these labels, however it is spelled."""
    spellings = set(map(canonical, labels))
    sent = {label for column in columns for label in column.labels.values() if canonical(label) in spellings}
    column = next(column for column in columns if not sent.isdisjoint(column.labels.values()))
    row, kept = column.is_among(sent).argmax(), column.row_filter.kept
    row = row if column.row_of_entry is None else column.row_of_entry[row]
    return (*column.path, int(row if kept is None else kept[row]))


def misspelling_remedy(label: str, classes: list[str]) -> str | None:
    """What to do about a label that is a class's name but for its punctuation, as a language model may write it."""
    bare = folded(label).strip(_PUNCTUATION)
    if meant := next((name for name in classes if folded(name).strip(_PUNCTUATION) == bare), None):
        return f"It looks like {echo(meant)}. Spell them alike: as a class of its own, it would not count as that one."
    return None


def _by_folding(spellings: Iterable[str]) -> dict[str, list[str]]:
    alike = defaultdict(list)
    for spelling in spellings:
        alike[folded(spelling)].append(spelling)
    return alike
