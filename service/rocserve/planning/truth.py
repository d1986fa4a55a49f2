"""From labels as sent to classes: which kind of problem it is, and which class each row has."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocserve.core.arrays import Bools, Ints
from rocserve.limits import Limits
from rocserve.planning.columns import Kind, Source, option
from rocserve.planning.naming import check_lengths, used_codes
from rocserve.planning.usable import Usable
from rocserve.refusal import Fault, Path, Refusal, echo, echo_all, invalid
from rocserve.schemas.columns import Categories
from rocserve.schemas.requests import Request
from rocserve.spelling import canonical, folded, natural_order

_SPELLINGS_PER_CLASS = 8
_MOST_LISTED = 100
_FEW_CODES = 4


@dataclass(frozen=True, eq=False)
class Truth:
    """`actual` is a flag per row if binary, a class per row if multiclass, and rows by classes of flags if multilabel.

    `predicted` has the same form, for each source that has predictions.
    """

    kind: Kind
    classes: list[str]
    """For a binary problem, the positive label alone."""
    actual: NDArray[Any]
    predicted: dict[Source, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Labelled:
    """A column of labels or predictions, with the canonical spelling of each code that its kept rows have."""

    path: Path
    codes: Ints
    spellings: dict[int, str]

    def rows_with(self, spellings: set[str]) -> Bools:
        wanted = [code for code, spelling in self.spellings.items() if spelling in spellings]
        if len(wanted) > _FEW_CODES:
            return np.isin(self.codes, wanted)
        found = np.zeros(self.codes.size, bool)
        for code in wanted:
            found |= self.codes == code
        return found

    def classes(self, class_of: dict[str, int]) -> Ints:
        table = np.zeros(max(self.spellings) + 1, np.intp)
        table[list(self.spellings)] = [class_of[spelling] for spelling in self.spellings.values()]
        return table.take(self.codes)


def resolve(request: Request, sources: list[Source], usable: Usable, limits: Limits) -> Truth:
    width = next((source.column.shape[1] for source in sources if source.is_matrix), 0)  # type: ignore[union-attr]
    listed = _listed(request, width, limits)
    if request.labels is None:
        return Truth("multilabel", listed or [], usable.of(option(request, "label_matrix")) > 0, {})

    has_scores = any(source.path[-1] == "scores" for source in sources)
    labels = _labelled(("labels",), request.labels, usable, limits, has_scores)
    predictions = {
        source: _labelled(source.path, source.column, usable, limits, has_scores)
        for source in sources
        if isinstance(source.column, Categories)
    }
    reading = _Reading([labels, *predictions.values()], usable)
    classes = reading.inferred() if listed is None else listed
    class_of = reading.matched(classes, by_position=request.classes is None and bool(width))

    one_against_rest = request.positive_label is not None
    if width or (len(classes) > 2 and not has_scores and not one_against_rest):
        if listed is None:
            _check_overlap(labels, list(predictions.values()), class_of)
            _check_count(len(classes), ("labels",), limits)
        codes = {source: column.classes(class_of) for source, column in predictions.items()}
        return Truth("multiclass", classes, labels.classes(class_of), codes)

    positive, name = _positive_class(request, classes)
    if listed is None and len(classes) > 2:
        raise reading.third_label(classes, class_of, positive)
    check_lengths(("positive_label",), [name], limits)
    spellings = {spelling for spelling, index in class_of.items() if index == positive}
    predicted = {source: column.rows_with(spellings) for source, column in predictions.items()}
    return Truth("binary", [name], labels.rows_with(spellings), predicted)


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


def _labelled(path: Path, column: Categories, usable: Usable, limits: Limits, is_binary: bool) -> Labelled:
    codes = usable.of(column.codes)
    used = used_codes(codes, len(column.names))
    if used.size > _SPELLINGS_PER_CLASS * limits.max_classes:
        if is_binary:
            raise invalid(path, f"This has {used.size:,} different values. Check that it is the column of labels.")
        _check_count(used.size, path, limits)
    names = {code: column.names[code] for code in used.tolist()}
    check_lengths(path, names.values(), limits)
    return Labelled(path, codes, {code: canonical(name) for code, name in names.items()})


@dataclass(frozen=True, eq=False)
class _Reading:
    """The labels and the predictions, which share their classes."""

    columns: list[Labelled]
    usable: Usable

    def spellings(self) -> list[str]:
        return sorted({spelling for column in self.columns for spelling in column.spellings.values()})

    def place_of(self, spellings: set[str]) -> Path:
        column = next(column for column in self.columns if not spellings.isdisjoint(column.spellings.values()))
        return (*column.path, *self.usable.first(column.rows_with(spellings)))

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
        finder, class_of = _Finder(classes), {}
        for spelling in self.spellings():
            if len(found := finder.matches(spelling)) == 1:
                class_of[spelling] = found[0]
                continue
            if found:
                rest = f"could be {echo(classes[found[0]])} or {echo(classes[found[1]])}. Spell it as in `classes`."
            elif by_position:
                rest = f"is not a column number from 0 to {len(classes) - 1}. Send `classes`, in the columns' order."
            else:
                rest = f"is not in `classes` ({echo_all(classes)}). Correct it, or add it there."
            raise invalid(self.place_of({spelling}), f"The label {echo(spelling)} {rest}")
        return class_of

    def third_label(self, classes: list[str], class_of: dict[str, int], positive: int | None) -> Refusal:
        """Points at the rarest negative, which is the likeliest slip."""
        rows = sum(np.bincount(column.classes(class_of), minlength=len(classes)) for column in self.columns)
        rarest = min((index for index in range(len(classes)) if index != positive), key=lambda index: rows[index])  # type: ignore[index]
        return invalid(
            self.place_of({spelling for spelling, index in class_of.items() if index == rarest}),
            f"The label {echo(classes[rarest])} is a third one, among {echo_all(classes)}. Correct it, or list "
            "every label in `classes` to count all but the positive one as negative.",
        )


def _by_folding(spellings: list[str]) -> dict[str, list[str]]:
    alike = defaultdict(list)
    for spelling in spellings:
        alike[folded(spelling)].append(spelling)
    return alike


class _Finder:
    """Finds a label among classes: as spelled, or failing that without regard to case and spaces."""

    def __init__(self, classes: list[str]) -> None:
        self.exactly = {canonical(name): index for index, name in enumerate(classes)}
        self.alike = _by_folding(list(self.exactly))

    def matches(self, spelling: str) -> list[int]:
        found = [spelling] if spelling in self.exactly else self.alike.get(folded(spelling), [])
        return [self.exactly[each] for each in found]


def _positive_class(request: Request, classes: list[str]) -> tuple[int | None, str]:
    """Its position among the classes, if it has one, and its name."""
    if request.positive_label is None:
        spelled = [canonical(name) for name in classes]
        if set(spelled) <= {"0", "1"} or set(spelled) <= {"-1", "1"}:
            return (spelled.index("1"), classes[spelled.index("1")]) if "1" in spelled else (None, "1")
        message = f"Say which label is positive with `positive_label`. The labels are {echo_all(classes)}."
        raise _with_labels(message + " To score every class, send `score_matrix`." * (len(classes) > 2), classes)
    wanted = canonical(request.positive_label)
    found = _Finder(classes).matches(wanted)
    if len(found) == 1:
        return found[0], classes[found[0]] if request.classes else wanted.strip()
    if not found and request.classes is None and len(classes) == 1:
        return None, wanted.strip()
    problem = "could be more than one" if found else "is none"
    raise _with_labels(f"{echo(wanted)} {problem} of the labels {echo_all(classes)}. Send one of those.", classes)


def _with_labels(message: str, classes: list[str]) -> Refusal:
    listed = [name for name in classes[:_MOST_LISTED] if len(name) <= 100]
    return Refusal(422, "invalid_request", [Fault(("positive_label",), message)], {"labels": listed})


def _check_overlap(labels: Labelled, predictions: list[Labelled], class_of: dict[str, int]) -> None:
    actual = {class_of[spelling] for spelling in labels.spellings.values()}
    for column in predictions:
        if actual.isdisjoint(class_of[spelling] for spelling in column.spellings.values()):
            found, wanted = (echo_all(sorted(set(each.spellings.values()))) for each in (column, labels))
            message = f"No prediction ({found}) is among the labels ({wanted}). Spell them alike, or send `classes`."
            raise invalid(column.path, message)
