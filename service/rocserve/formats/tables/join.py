"""A table of labels, joined to the rows on an id. Every row stays, once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocserve.formats import texts
from rocserve.formats.allowance import Allowance
from rocserve.formats.places import parameter_place, placing
from rocserve.formats.query import TableQuery
from rocserve.formats.query_string import meant
from rocserve.formats.tables import columns, series
from rocserve.formats.tables.columns import Column
from rocserve.formats.tables.origins import place_in
from rocserve.formats.tables.parts import Part, Table, read_parts
from rocserve.formats.tables.uses import JOIN, TRUTH_FIELDS, Use
from rocserve.formats.tables.wanted import TRUTH_NAMES, Wanted
from rocserve.refusal import Fault, Refusal, echo, echo_all, invalid
from rocserve.schemas.categories import Categories, recode, spell, to_categories
from rocserve.schemas.cells import CellError
from rocserve.schemas.fields import OUTPUT_FIELDS
from rocserve.spelling import canonical, folded

BY_POSITION = "position"

Rows = NDArray[np.int64]


def read_joined(
    row_parts: Sequence[Part], truth_parts: Sequence[Part], wanted: Wanted, asked: TableQuery, allowance: Allowance
) -> tuple[Table, dict[str, int]]:
    """The joined table, and the answer's `join`. A refusal raised here already names its places.

    The labels come from the truth. Any other column comes from the rows, or else from the truth.
    """
    with placing(parameter_place):
        row_id, truth_id = _id_uses(asked.reading.get(JOIN, []))
    by_position = [row_id, truth_id] if row_id.names == truth_id.names == (BY_POSITION,) else []
    labels = [use for use in wanted.uses if use.field in TRUTH_FIELDS]
    others = [use for use in wanted.uses if use not in labels]
    movable = [use for use in others if use.field not in (*OUTPUT_FIELDS, "models")]
    rows = read_parts(row_parts, replace(wanted, uses=[row_id, *others], optional=movable + by_position), allowance)

    uses = [truth_id, *labels, *(use for use in rows.absent if use != row_id)]
    optional = [use for use in labels if use.is_default] + by_position
    # A truth whose columns are asked for by name has a header, even if the rows have none.
    has_header = wanted.has_header or not any(use.names[0].isdecimal() for use in uses)
    asked_of_truth = replace(wanted, uses=uses, optional=optional, others=False, has_header=has_header)
    truth = read_parts(truth_parts, asked_of_truth, allowance)

    row_ids, truth_ids = _take_ids(rows), _take_ids(truth)
    if row_ids is None or truth_ids is None:
        with placing(parameter_place):
            row_ids = truth_ids = _positions(rows, truth, has_ids=row_ids is not None or truth_ids is not None)
    if labels and labels[0] in truth.absent:
        with placing(parameter_place):
            truth.columns[labels[0]] = _all_positive(truth, len(truth_ids), asked)

    with placing(partial(place_in, truth.origins)):
        matches, unused = _match(row_ids, truth_ids, truth)
    joined = Table(
        rows.columns | {use: columns.take(column, matches) for use, column in truth.columns.items()},
        {use: replace(origin, matches=matches) for use, origin in truth.origins.items()} | rows.origins,
        [],
        rows.names,
    )
    unmatched = int(np.count_nonzero(matches < 0))
    if "unmatched_label" in asked.reading:
        with placing(parameter_place):
            _label_unmatched(joined, matches < 0, asked.reading["unmatched_label"])
    return joined, {"matched": len(matches) - unmatched, "rows_without_truth": unmatched, "truth_without_rows": unused}


def _id_uses(names: Sequence[str]) -> tuple[Use, Use]:
    if not 1 <= len(names) <= 2:
        raise invalid(
            (JOIN,),
            "With `truth`, name the one column of ids that it shares with the rows, as in `join=id`. Give two names "
            f"if `truth` calls it otherwise, or `join={BY_POSITION}` to pair the rows in order.",
        )
    return Use(JOIN, (names[0],), (JOIN,)), Use(JOIN, (names[-1],), (JOIN,))


def _take_ids(table: Table) -> pl.Series | None:
    """Removes the ids from the table's columns. Whole numbers stay numbers, and all else becomes text."""
    use = next((use for use in table.columns if use.field == JOIN), None)
    if use is None:
        return None
    ids = table.columns.pop(use)
    assert isinstance(ids, pl.Series)
    with placing(partial(place_in, table.origins)), use.refusing():
        if ids.dtype.is_nested():
            raise CellError((), "This column holds nested values. Point at an id within them: a number or text.")
        if ids.dtype.is_float():
            # This refuses a fraction, and a number too large for a float to have kept its digits.
            to_categories(ids.cast(pl.Float64).to_numpy())
            return ids.cast(pl.Int64)
    return ids if ids.dtype.is_integer() else texts.as_text(ids)


def _positions(rows: Table, truth: Table, has_ids: bool) -> pl.Series:
    if has_ids:
        raise invalid((JOIN,), f"Only one of the tables has a column {BY_POSITION!r}. Rename it, or give both one.")
    if len(rows) != len(truth):
        found = f"There are {len(rows):,} rows and {len(truth):,} labels in `truth`"
        raise invalid((JOIN,), f"{found}, so they cannot be paired in order. Check `labels`, or join on an id.")
    return pl.int_range(len(rows), eager=True)


def _all_positive(truth: Table, count: int, asked: TableQuery) -> Categories:
    """The labels of a truth that only lists the positives."""
    positive, names = asked.options.get("positive_label"), [name for name in truth.names if name.strip()]
    if positive is None or "unmatched_label" not in asked.reading or not TRUTH_NAMES.isdisjoint(map(folded, names)):
        message = (
            f"`truth` has no column 'label' or 'labels'; its columns are {echo_all(names)}. Name the right one with "
            "`labels=`. If it only lists the positives, send `positive_label` and `unmatched_label`."
        )
        raise Refusal(422, "invalid_request", [Fault(("labels",), message)], {"columns": names})
    return Categories(np.zeros(count, np.int8), [_spelled(positive, (), "positive_label")])


def _match(row_ids: pl.Series, truth_ids: pl.Series, truth: Table) -> tuple[Rows, int]:
    """For each row its truth's row or -1, and how many rows of the truth have an id that no row has."""
    if row_ids.dtype != truth_ids.dtype:
        common = pl.Int128 if row_ids.dtype.is_integer() and truth_ids.dtype.is_integer() else pl.String
        row_ids, truth_ids = row_ids.cast(common), truth_ids.cast(common)
    # Numbering the ids as clusters are numbered takes under half the time of polars' join, and finds repeats too.
    ids = series.to_codes(pl.concat([truth_ids, row_ids]))
    truth_codes, row_codes = np.split(ids.codes, [len(truth_ids)])
    # Rows without a label rank after all others, so an id's least rank is its first labelled row.
    labels = [column for use, column in truth.columns.items() if use.field in TRUTH_FIELDS]
    ranks = np.arange(len(truth_ids)) + len(truth_ids) * (columns.is_null(labels[0]) if labels else 0)
    best = np.full(len(ids.names) + 1, unlisted := 2 * len(truth_ids))
    np.minimum.at(best, truth_codes, ranks)
    # The last is for the code -1: a null id meets nothing.
    best[-1] = unlisted
    first_of_id = np.where(best < unlisted, best % max(len(truth_ids), 1), -1)
    firsts, matches = first_of_id.take(truth_codes), first_of_id.take(row_codes)
    _check_repeats(truth, truth_ids, firsts)
    if len(row_ids) and len(truth_ids) and matches.max() < 0:
        examples = [echo_all(some.drop_nulls().head(2)) or "null" for some in (row_ids, truth_ids)]
        raise invalid((JOIN,), "No id is in both tables: the rows have {}, and `truth` has {}.".format(*examples))
    is_met = np.zeros(len(truth_ids) + 1, np.bool_)
    is_met[matches[matches >= 0]] = True
    return matches, int(np.count_nonzero(~is_met[firsts]))


def _check_repeats(truth: Table, ids: pl.Series, firsts: Rows) -> None:
    repeats = np.flatnonzero((firsts >= 0) & (firsts != np.arange(len(firsts))))
    for use, column in truth.columns.items() if len(repeats) else ():
        values = _comparable(column, use)
        differs = (values[repeats] != values[firsts[repeats]]).reshape(len(repeats), values[:1].size).any(axis=1)
        if (differs := differs & ~columns.is_null(column)[repeats]).any():
            row = int(repeats[differs.argmax()])
            what = "label" if use.field in TRUTH_FIELDS else "value"
            message = f"The id {echo(ids[row])} has another {what} in an earlier row of `truth`. Keep one for each id."
            raise invalid(use.cell(row), message)


def _comparable(column: Column, use: Use) -> NDArray[Any]:
    if isinstance(column, pl.Series):
        return column.rank("dense").fill_null(0).to_numpy()
    if isinstance(column, Categories):
        spellings = map(canonical, column.names) if use.field == "labels" else column.names
        return recode(column.codes, to_categories(list(spellings))).codes
    numbers: NDArray[np.float64] = columns.unnamed(column)
    return np.nan_to_num(numbers, nan=-np.inf)


def _label_unmatched(table: Table, unmatched: NDArray[np.bool_], label: object) -> None:
    use = next((use for use in table.columns if use.field == "labels"), None)
    if use is None:
        raise invalid(("unmatched_label",), "This needs `labels` that come from `truth`. Remove it.")
    labels = table.columns[use]
    assert isinstance(labels, Categories)
    names = [*labels.names, _spelled(label, labels.names, "unmatched_label")]
    table.columns[use] = recode(np.where(unmatched, np.int32(len(names) - 1), labels.codes), to_categories(names))


def _spelled(label: Any, names: Sequence[str], field: str) -> str:
    with Use(field, (), (field,)).refusing():
        return spell(meant(label, names, (field,)))
