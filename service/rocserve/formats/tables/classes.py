"""The classes of a table's matrices, from the names of their columns or the keys of their cells."""

from itertools import islice
from typing import Any

from rocserve.formats.tables.class_scores import ClassScores
from rocserve.formats.tables.columns import Columns
from rocserve.refusal import echo, invalid
from rocserve.schemas.categories import Categories
from rocserve.spelling import folded


def name_classes(columns: Columns, options: dict[str, Any], most_classes: int) -> list[str] | None:
    """The request's `classes`, if the table gives them."""
    score_names, label_names = _entry_names(columns, "score_matrix"), _entry_names(columns, "label_matrix")
    _check_pairs(label_names, score_names)
    if isinstance(given := options.get("classes"), list):
        listed = [folded(str(name)) for name in given]
        for field, names in ("score_matrix", score_names), ("label_matrix", label_names):
            if listed != (alike := list(map(folded, names))) and sorted(listed) == sorted(alike):
                raise invalid(("classes",), f"These are the names of `{field}` in another order. Use one order.")
        return None
    keyed = [column.classes for column in columns.values() if isinstance(column, ClassScores)]
    if label_names or keyed:
        return label_names or keyed[0]
    labels = next((column for use, column in columns.items() if use.field == "labels"), None)
    if not (score_names and isinstance(labels, Categories)):
        return None
    alike = list(map(folded, score_names))
    # Numbers and booleans have several spellings, and must not be mistaken for the columns' positions.
    are_values = all(name.removeprefix("-").isdecimal() or name in ("true", "false") for name in alike)
    are_labels = not set(alike).isdisjoint(map(folded, islice(labels.names, most_classes)))
    return score_names if are_values or are_labels else None


def _entry_names(columns: Columns, field: str) -> list[str]:
    return [use.names[0] for use in columns if use.field == field and use.entry is not None]


def _check_pairs(label_names: list[str], score_names: list[str]) -> None:
    """Refuse `toxic, spam` beside `p_spam, p_toxic`."""
    scores = list(map(folded, score_names))
    partners = [[at for at, score in enumerate(scores) if folded(name) in score] for name in label_names]
    if sorted(partners) == [[at] for at in range(len(scores))]:
        for at, (partner,) in enumerate(partners):
            if partner != at:
                found = f"This would pair {echo(score_names[at])} with the labels {echo(label_names[at])}."
                raise invalid(("score_matrix",), f"{found} Name the columns of both matrices in one order.")
