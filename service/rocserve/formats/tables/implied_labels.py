"""Labels that a join implies: `unmatched_label`, and `positive_label` for a `truth` that only lists the positives."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocserve.errors import Fault, RequestError, echo, echo_all, invalid
from rocserve.formats import texts
from rocserve.formats.query import TableQuery
from rocserve.formats.query_string import meant
from rocserve.formats.tables.selection import TRUTH_NAMES
from rocserve.formats.tables.specs import ColumnSpec
from rocserve.formats.tables.table import SourceTable
from rocserve.schemas.categories import Categories, spell
from rocserve.spelling import canonical, folded

# A column with more distinct values than this is no column of labels, even if it holds a 0.
_MOST_LABELS = 20


def all_positive(truth: SourceTable, rows: int, query: TableQuery) -> Categories:
    """The labels of a `truth` without a label column. Its unrequested columns are checked, and then removed."""
    names = [name for name in truth.names if name.strip()]

    def error(message: str) -> RequestError:
        return RequestError(422, "invalid_request", [Fault(("labels",), message)], {"columns": names})

    positive = query.options.get("positive_label")
    if positive is None or "unmatched_label" not in query.reading or not TRUTH_NAMES.isdisjoint(map(folded, names)):
        raise error(
            f"`truth` has no column 'label' or 'labels'; its columns are {echo_all(names)}. Name the right one with "
            "`labels=`. If it only lists the positives, send `positive_label` and `unmatched_label`."
        )
    positive = _spelled(positive, (), "positive_label")
    negative = _spelled(query.reading["unmatched_label"], (), "unmatched_label")
    for name, cells in truth.pop_others():
        if found := _labels_in(cells, positive, negative):
            raise error(
                f"Every row of `truth` would count as {echo(positive)}, but its column {echo(name)} holds "
                f"{echo_all(found)}. Name that column with `labels=`, or remove it if it does not hold the labels."
            )
    return Categories(np.zeros(rows, np.int8), [positive])


def _labels_in(cells: pl.Series, positive: str, negative: str) -> list[str]:
    """The column's distinct values, if they show that not every row is positive."""
    if cells.dtype.is_nested():
        return []
    values = texts.as_text(cells).drop_nulls().unique(maintain_order=True)
    if len(values) > _MOST_LABELS:
        is_word = values.str.strip_chars().str.to_lowercase() == folded(negative)
        return [] if canonical(negative).lstrip("-").isdecimal() else values.filter(is_word).to_list()
    found = {folded(canonical(value)) for value in values}
    # A 1 beside other numbers may be a quantity, but 'fraud' beside other words is an outcome.
    has_others = len(found) > 1 and folded(positive) in found and not canonical(positive).isdecimal()
    return values.to_list() if has_others or folded(canonical(negative)) in found else []


def fill_unmatched(table: SourceTable, unmatched: NDArray[np.bool_], label: object) -> None:
    """Gives the unmatched rows their label. The other labels keep the codes that they have in `truth`."""
    spec = next((spec for spec in table.columns if spec.field == "labels"), None)
    if spec is None:
        raise invalid(("unmatched_label",), "This needs `labels` that come from `truth`. Remove it.")
    labels = table.columns[spec]
    assert isinstance(labels, Categories)
    names = [*labels.names, _spelled(label, labels.names, "unmatched_label")]
    table.columns[spec] = Categories(np.where(unmatched, np.int32(len(names) - 1), labels.codes), names)


def _spelled(label: Any, names: Sequence[str], field: str) -> str:
    with ColumnSpec(field, (), (field,)).reporting_errors():
        return spell(meant(label, names, (field,)))
