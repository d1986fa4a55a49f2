"""Matches the columns of score and label matrices to the classes by name, for tables and DataFrames alike."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import product
from os.path import commonprefix
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocserve.errors import Path, echo, echo_all, invalid
from rocserve.formats.places import Parsed, Place, R, placing
from rocserve.formats.tables.class_scores import ClassScores
from rocserve.formats.validation import validate
from rocserve.frozen import frozen
from rocserve.schemas.categories import spell, to_categories
from rocserve.schemas.cells import CellError, first_values, plain
from rocserve.schemas.label_sets import to_label_sets
from rocserve.schemas.provenance import Provenance
from rocserve.spelling import canonical, folded

# A prefix or a suffix never ends inside a number or a word: that of p_10 and p_11 is `p_`.
_WORD_BOUNDARY = re.compile(r"(?<![0-9])(?<![^\W_])|(?![^\W_])|(?<=\D)(?=\d)|(?<=\d)(?=\D)|(?<=[a-z])(?=[A-Z])")
_FIRST_ROWS = 1000
_MOST_CUTS = 6
_MOST_LABELS = 10_000
_NUMBERED = re.compile(r"[^0-9]*([0-9]{1,9})[^0-9]*")


@frozen
class NamedColumns:
    """A matrix whose columns have names, which may or may not be those of classes."""

    matrix: NDArray[Any]
    classes: list[str]


def validate_by_class(request_type: type[R], fields: dict[str, Any], place: Place) -> Parsed[R]:
    """The validated request, with its matrices' columns in the order of the classes."""
    fields, orders = _match_classes(fields)

    def place_in_input(path: Path) -> str:
        """The place, with a matrix's cell named by the column that it had in the input."""
        order = orders.get(path[:-2])
        return place((*path[:-1], order[path[-1]]) if order and isinstance(path[-1], int) else path)

    with placing(place_in_input):
        request = validate(request_type, fields)
    has_named_scores = any(path[-1] == "score_matrix" for path in orders)
    return Parsed(request, place_in_input, provenance=Provenance(has_named_scores=has_named_scores))


def with_column_names(field: str, frame: Any, matrix: Any) -> Any:
    """The matrix that was made from a DataFrame, with its columns' names. Default names are ignored."""
    if field not in ("score_matrix", "label_matrix") or not hasattr(frame, "columns") or np.ndim(matrix) != 2:
        return matrix
    names = list(getattr(frame, "column_names", frame.columns))
    positions = list(range(matrix.shape[1]))
    is_default = names in (positions, [f"column_{at}" for at in positions]) and not isinstance(names[0], bool)
    return matrix if is_default or len(names) != len(positions) else NamedColumns(matrix, list(map(str, names)))


def _match_classes(fields: dict[str, Any]) -> tuple[dict[str, Any], dict[Path, list[int]]]:
    """The fields, with `classes` set from the names of the matrices' columns and every matrix in that order.

    The second result gives, for each matrix that was matched by name, the input column of each class.
    """
    fields = dict(fields)
    holders: dict[Path, Any] = {("label_matrix",): fields, ("score_matrix",): fields}
    if isinstance(models := fields.get("models"), list):
        fields["models"] = models = _with_numbered_predictions(models, fields)
        holders |= {("models", at, "score_matrix"): model for at, model in enumerate(models) if isinstance(model, dict)}
    named = {
        path: matrix
        for path, holder in holders.items()
        if isinstance(matrix := holder.get(path[-1]), NamedColumns | ClassScores)
    }
    if not named:
        return fields, {}
    is_given = fields.get("classes") is not None
    classes = _spelled(fields["classes"]) if is_given else _infer_classes(named, fields)
    if classes and not is_given:
        fields["classes"] = classes
    orders, first = {}, next(iter(named.values()))
    for path, matrix in named.items():
        if isinstance(matrix, ClassScores):
            order = _order_of_scores(path, matrix.classes, classes) if classes else None
        else:
            order = _order_of_columns(path, matrix.classes, classes, is_given)
        if order is not None:
            orders[path] = order
        elif matrix is not first:
            order = _find_order(matrix.classes, first.classes)
        holders[path][path[-1]] = matrix.matrix if _is_unchanged(order) else matrix.matrix.take(order or [], axis=1)
    return fields, orders


def _with_numbered_predictions(models: list[Any], fields: dict[str, Any]) -> list[Any]:
    """The models, with `predictions` in place of any `scores` that only hold the numbers of three or more classes."""
    numbers = [_whole_numbers(model.get("scores") if isinstance(model, dict) else None) for model in models]
    if fields.get("positive_label") is not None or not any(numbers) or len(labels := _distinct_labels(fields)) < 3:
        return models
    known = labels.union(_spelled(fields.get("classes")), _spelled(fields.get("abstain")))
    return [
        {"predictions" if name == "scores" else name: value for name, value in model.items()}
        if own and own <= known
        else model
        for model, own in zip(models, numbers, strict=True)
    ]


def _whole_numbers(column: object) -> set[str]:
    """The distinct values among the first rows that have one, if they are all whole numbers."""
    if isinstance(column, list | tuple) and set(map(type, cells := first_values(column))) <= {int, float}:
        column = np.array(cells)
    if not isinstance(column, np.ndarray) or column.ndim != 1 or column.dtype.kind not in "iuf":
        return set()
    values = column[np.isnan(column).argmin() if column.size else 0 :][:_FIRST_ROWS]
    values = values[np.isfinite(values)]
    return set() if (values % 1).any() else {str(int(value)) for value in np.unique(values).tolist()}


def _spelled(labels: object) -> list[str]:
    """A field that lists labels, as text. One that is not valid is left for validation to reject."""
    with suppress(CellError):
        if isinstance(listed := plain(labels), list):
            return [spell(label) for label in listed if label is not None]
    return []


def _infer_classes(named: dict[Path, NamedColumns | ClassScores], fields: dict[str, Any]) -> list[str]:
    if label_matrix := named.get(("label_matrix",)):
        return label_matrix.classes
    labels = _distinct_labels(fields)
    for matrix in named.values():
        stems = _best_stems(matrix.classes, labels)
        keys = list(map(_key, stems))
        are_numbers = all(map(_is_number, keys))
        # Labels that the names p1, p2, p3 do not cover are the columns' positions, 0 to 2.
        is_uncovered = are_numbers and stems != matrix.classes and not labels.issubset(keys)
        if is_uncovered and isinstance(matrix, NamedColumns) and sorted(keys, key=int) == keys:
            continue
        # Names that are numbers or booleans must not be mistaken for positions.
        if isinstance(matrix, ClassScores) or (labels and are_numbers) or not labels.isdisjoint(keys):
            return stems
    return []


def _distinct_labels(fields: dict[str, Any]) -> set[str]:
    try:
        labels = to_categories(fields["labels"]) if "labels" in fields else to_label_sets(fields["label_sets"]).entries
    except (CellError, KeyError):
        return set()
    used = np.flatnonzero(np.bincount(labels.codes[labels.codes >= 0]))[:_MOST_LABELS]
    ignored = set(map(_key, _spelled(fields.get("ignore_labels"))))
    return {_key(labels.names[code]) for code in used.tolist()} - ignored


def _order_of_scores(path: Path, names: list[str], classes: list[str]) -> list[int]:
    """The order for scores that carry their classes. Other names may replace only numbered ones, such as LABEL_0."""
    if sorted(names) == sorted(classes):
        position = {name: at for at, name in enumerate(names)}
        return [position[name] for name in classes]
    are_others = len(names) == len(classes) and set(map(_key, names)).isdisjoint(map(_key, classes))
    numbers = [int(found[1]) for name in names if (found := _NUMBERED.fullmatch(name))]
    if are_others and numbers and numbers == list(range(numbers[0], numbers[0] + len(names))):
        return list(range(len(names)))
    if (order := _find_order(names, classes)) is not None:
        return order
    raise invalid(
        path,
        f"These scores are for {echo_all(names)}, but the classes are {echo_all(classes)}. Use the scores' names in "
        "the labels too, or point at the positive class's score by its name, as in `scores=/output/POSITIVE/score`.",
    )


def _order_of_columns(path: Path, names: list[str], classes: list[str], is_given: bool) -> list[int] | None:
    """The order for named columns, or None if their names say nothing about the classes."""
    order = _find_order(names, classes)
    if is_given and not _is_unchanged(order):
        message = f"These are the names of `{path[-1]}` in another order. Use one order, or leave `classes` out."
        raise invalid(("classes",), message)
    if order is None and len(names) == len(classes):
        _check_pairs(path, names, list(map(_key, classes)))
    return order


def _check_pairs(path: Path, names: list[str], classes: list[str]) -> None:
    """Rejects columns that name some classes, or name them irregularly, at other positions than the classes have."""
    words = {name: at for at, name in enumerate(classes) if not _is_number(name)}
    partners = [words.get(_key(stem), at) for at, stem in enumerate(_best_stems(names, words))]
    contained = [[at for word, at in words.items() if word in name] for name in map(folded, names)]
    if sorted(contained) == [[at] for at in range(len(names))]:
        partners = [at for (at,) in contained]
    for at, partner in enumerate(partners):
        if partner != at:
            found = f"This would pair {echo(names[at])} with the class {echo(classes[at])}."
            raise invalid(path, f"{found} Name the columns in the order of the classes.")


def _find_order(names: list[str], classes: list[str]) -> list[int] | None:
    """The position of each class among the names, if the two lists are the same but for a prefix and a suffix."""
    if len(names) != len(classes):
        return None
    if names == classes:
        return list(range(len(names)))
    positions = [{_key(stem): at for at, stem in enumerate(stems)} for stems in _stems(names)]
    for stems in _stems(classes):
        keys = list(map(_key, stems))
        for position in positions:
            if len(position) == len(names) and position.keys() == set(keys):
                return [position[key] for key in keys]
    return None


def _best_stems(names: list[str], labels: Collection[str]) -> list[str]:
    """The names, without the prefix and suffix whose removal makes the most of them labels."""
    return max(_stems(names), key=lambda stems: sum(_key(stem) in labels for stem in stems))


def _stems(names: list[str]) -> Iterator[list[str]]:
    """The names as they are, and then without each prefix and suffix that they share."""
    first = names[0]
    prefix, suffix = len(commonprefix(names)), len(commonprefix([name[::-1] for name in names]))  # noqa: RUF071 (no paths)
    cuts = [found.start() for found in _WORD_BOUNDARY.finditer(first)] if len(names) > 1 else []
    starts = [cut for cut in cuts if 0 < cut <= prefix][-_MOST_CUTS:]
    ends = [len(first) - cut for cut in reversed(cuts) if 0 < len(first) - cut <= suffix][-_MOST_CUTS:]
    shortest = min(map(len, names))
    for start, end in product([0, *starts], [0, *ends]):
        if start + end < shortest or start + end == 0:
            yield [name[start : len(name) - end] for name in names]


def _key(label: str) -> str:
    return folded(canonical(label))


def _is_number(key: str) -> bool:
    return len(key) < 20 and key.removeprefix("-").isdecimal()


def _is_unchanged(order: Sequence[int] | None) -> bool:
    return order is None or list(order) == sorted(order)
