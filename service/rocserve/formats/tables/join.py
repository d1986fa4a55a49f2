"""A left join of the rows with a table of labels, `truth`. Every row stays, once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocserve.errors import RequestError, echo, invalid
from rocserve.formats import texts
from rocserve.formats.parts import Part
from rocserve.formats.places import placed, placing
from rocserve.formats.query import TableQuery
from rocserve.formats.tables import columns, ids, implied_labels, sets
from rocserve.formats.tables.columns import Column
from rocserve.formats.tables.ids import Indices, JoinKey
from rocserve.formats.tables.origins import Origin, place_in
from rocserve.formats.tables.selection import ColumnSelection
from rocserve.formats.tables.specs import JOIN, OTHER, ColumnSpec, Specs
from rocserve.formats.tables.table import SourceTable, read_table
from rocserve.frozen import frozen
from rocserve.schemas.categories import Categories, recode, to_categories
from rocserve.schemas.fields import OUTPUT_FIELDS, TRUTH_FIELDS
from rocserve.schemas.label_sets import LabelSets
from rocserve.schemas.provenance import Judgments, Provenance
from rocserve.spelling import canonical, folded

BY_POSITION = "position"

_TOTALS = ("total", "totals", "grand total")


@frozen
class _Side:
    """One of the two tables, with its join key and its `groups` column, if that is known."""

    table: SourceTable
    key: JoinKey
    origin: Origin | None
    """Where the key's first column is. None if the rows are paired by position."""
    groups: pl.Series | None

    def error(self, row: int, message: str) -> RequestError:
        place = self.origin.place(row) if self.origin else f"Row {row + 1}"
        return placed(invalid((JOIN,), message), lambda _: place)


@frozen
class _Matching:
    matches: Indices
    """For each row, the row of `truth` that labels it, or -1."""
    firsts: Indices
    """For each row of `truth`, the first labelled row with its id, or -1 if the id is null."""
    unused: Indices
    """The rows of `truth` whose id no row has."""
    row_codes: Indices


def read_joined(
    row_parts: Sequence[Part], truth_parts: Sequence[Part], selection: ColumnSelection, query: TableQuery
) -> SourceTable:
    """The joined table. The labels come from `truth`. Any other column comes from the rows, or else from `truth`."""
    rows, truth = _read_sides(row_parts, truth_parts, selection, query)
    matching = _match(rows, truth)
    matches = matching.matches
    groups = _encode_groups(rows, truth, matching)
    with placing(truth.table.place):
        _check_repeats(truth, matching.firsts)
    if len(matching.firsts) and matches.max() < 0:
        message = f"No id is in both tables: the rows have {_examples(rows)}, and `truth` has {_examples(truth)}."
        raise invalid((JOIN,), message)

    from_truth = {spec: columns.take(column, matches) for spec, column in truth.table.columns.items()}
    origins = {spec: replace(origin, matches=matches) for spec, origin in truth.table.origins.items()}
    found = rows.table.columns | from_truth
    # Segments keep the order of the query, whichever table has them.
    in_order = {spec: found[spec] for spec in selection.specs if spec in found}
    joined = SourceTable(in_order | found, origins | rows.table.origins, [], rows.table.names)
    is_labelled = matches >= 0
    matched = int(np.count_nonzero(is_labelled))
    if "unmatched_label" in query.reading:
        _check_near_misses(rows, truth, matching)
        implied_labels.fill_unmatched(joined, ~is_labelled, query.reading["unmatched_label"])
        is_labelled = matching.row_codes >= 0
    counts = {"matched": matched, "rows_without_truth": len(matches) - matched}
    # Several rows for an id are intended where `clusters` or `arms` says so.
    expects_repeats = any(spec.field in ("clusters", "arms") for spec in joined.columns)
    repeated = 0 if expects_repeats else int(np.count_nonzero(np.bincount(matching.row_codes[is_labelled]) > 1))
    judgments = _judgments(truth.table, matching, groups) if query.options.get("k") else None
    notes = {"join": counts | {"truth_without_rows": len(matching.unused)}}
    return replace(joined, notes=notes, provenance=Provenance(repeated, judgments))


def _read_sides(
    row_parts: Sequence[Part], truth_parts: Sequence[Part], selection: ColumnSelection, query: TableQuery
) -> tuple[_Side, _Side]:
    """Reads both tables. Two names in `join` are a composite key if both tables have both, and otherwise a rename."""
    keys = _key_specs(query.reading.get(JOIN, []))
    by_position = keys if [key.names for key in keys] == [(BY_POSITION,)] else []
    may_rename = len(keys) == 2
    labels = [spec for spec in selection.specs if spec.field in TRUTH_FIELDS]
    others = [spec for spec in selection.specs if spec not in labels]
    movable = [spec for spec in others if spec.field not in (*OUTPUT_FIELDS, "models", OTHER)]
    optional = [*selection.optional, *movable, *by_position, *(keys[1:] if may_rename else ())]
    rows = read_table(row_parts, replace(selection, specs=[*keys, *others], optional=optional))
    if not len(rows) and rows.origins:
        title = next(iter(rows.origins.values())).parts[0][0] or "The first table"
        raise invalid((), f"{title} has a header, but no rows. Send at least one.")

    truth_keys = keys[1:] if may_rename and not _has_ids(rows, keys[1]) else keys
    specs = [*truth_keys, *labels, *(spec for spec in rows.absent if spec in movable)]
    # A truth whose columns are requested by name has a header, even if the rows have none.
    has_header = selection.has_header or not any(spec.names[0].isdecimal() for spec in specs)
    # A column's number means the same in both tables only if the key says so.
    shared = [
        replace(spec, field=JOIN)
        for spec in others
        if spec.field == "groups" and (selection.has_header or any(key.names == spec.names for key in truth_keys))
    ]
    default_labels = next((spec for spec in labels if spec.is_default), None)
    optional = [*shared, *by_position, *(keys[:1] if may_rename else ()), *(labels if default_labels else ())]
    of_truth = replace(selection, specs=specs + shared, optional=optional, others=None, has_header=has_header)
    of_truth.others_without = default_labels if "unmatched_label" in query.reading else None
    truth = read_table(truth_parts, of_truth)

    is_renamed = may_rename and not (truth_keys == keys and _has_ids(truth, keys[0]))
    truth_count = len(truth)
    row_side = _side(rows, keys[:1] if is_renamed else keys)
    truth_side = _side(truth, keys[1:] if is_renamed else keys)
    if not (row_side.key and truth_side.key):
        positions = _positions(len(rows), truth_count, has_ids=bool(row_side.key or truth_side.key))
        row_side, truth_side = replace(row_side, key=[positions]), replace(truth_side, key=[positions])
    if default_labels and default_labels in truth.absent:
        truth.columns[default_labels] = implied_labels.all_positive(truth, truth_count, query)
    return row_side, truth_side


def _key_specs(names: Sequence[str]) -> list[ColumnSpec]:
    if not names:
        raise invalid(
            (JOIN,),
            "With `truth`, name the column of ids that it shares with the rows, as in `join=id`. Repeat `join` for a "
            f"composite key or for the name in `truth`, or send `join={BY_POSITION}` to pair the rows in order.",
        )
    distinct = list(dict.fromkeys(names))
    return [ColumnSpec(JOIN, (name,), (JOIN, name) if len(distinct) > 1 else (JOIN,)) for name in distinct]


def _has_ids(table: SourceTable, key: ColumnSpec) -> bool:
    """Whether the table has the column. A pointer whose first step exists may still lead to nothing."""
    found = [spec for spec in table.columns if spec.path == key.path]
    return any(not spec.steps or not columns.is_null(table.columns[spec]).all() for spec in found)


def _side(table: SourceTable, keys: Specs) -> _Side:
    """Takes the columns of ids out of the table."""
    key, origin, groups = [], None, None
    for spec in [spec for spec in table.columns if spec.field == JOIN]:
        column, is_key = columns.loaded(table.columns.pop(spec)), any(spec.path == each.path for each in keys)
        # Only a key is listed in `columns_used`.
        own = table.origins[spec] if is_key else table.origins.pop(spec)
        with placing(partial(place_in, {spec: own})), spec.reporting_errors():
            if is_key:
                key.append(ids.as_ids(column))
                origin = origin or own
            elif spec.path == ("groups",):
                groups = ids.as_ids(column)
    side = _Side(table, key, origin, groups)
    for end in accumulate(rows for _, rows in origin.parts if rows) if origin else ():
        if any(folded(str(column[end - 1])).rstrip(":") in _TOTALS for column in key):
            raise side.error(end - 1, f"The last row has the id {ids.show(key, end - 1)}. Remove the row of totals.")
    return side


def _positions(rows: int, labels: int, has_ids: bool) -> pl.Series:
    if has_ids:
        raise invalid((JOIN,), f"Only one of the tables has a column {BY_POSITION!r}. Rename it, or give both one.")
    if rows != labels:
        found = f"There are {rows:,} rows and {labels:,} labels in `truth`"
        raise invalid((JOIN,), f"{found}, so they cannot be paired in order. Check `labels`, or join on an id.")
    return pl.int_range(rows, eager=True)


def _match(rows: _Side, truth: _Side) -> _Matching:
    truth_codes, row_codes, count = ids.encode(truth.key, rows.key)
    size = len(truth_codes)
    # Rows without a label rank after all others, so an id's lowest rank is its first labelled row.
    labels = [column for spec, column in truth.table.columns.items() if spec.field in TRUTH_FIELDS]
    ranks = np.arange(size) + size * (columns.is_null(labels[0]) if labels else 0)
    best = np.full(count + 1, unlisted := 2 * size)
    np.minimum.at(best, truth_codes, ranks)
    # The last entry is for the code -1: a null id matches nothing.
    best[-1] = unlisted
    first_of_id = np.where(best < unlisted, best % max(size, 1), -1)
    firsts, matches = first_of_id.take(truth_codes), first_of_id.take(row_codes)
    is_used = np.zeros(size + 1, np.bool_)
    is_used[matches[matches >= 0]] = True
    return _Matching(matches, firsts, np.flatnonzero(~is_used[firsts]), row_codes)


def _examples(side: _Side) -> str:
    complete = np.flatnonzero(~np.logical_or.reduce([columns.is_null(column) for column in side.key]))
    return ", ".join(ids.show(side.key, row) for row in complete[:2].tolist()) or "null"


def _encode_groups(rows: _Side, truth: _Side, matching: _Matching) -> tuple[Indices, Indices] | None:
    """The groups of the rows and of `truth` in one numbering, if `truth` has them. They must agree for each id."""
    if truth.groups is None:
        return None
    found = next(((spec, column) for spec, column in rows.table.columns.items() if spec.field == "groups"), None)
    if found is None:
        truth_codes = ids.encode([truth.groups], [truth.groups.clear()])[0]
        return np.append(truth_codes, -1)[matching.matches], truth_codes
    spec, column = found
    assert isinstance(column, Categories)
    with placing(rows.table.place), spec.reporting_errors():
        row_groups = ids.as_ids(texts.as_series(column))
    row_codes, truth_codes, _ = ids.encode([_without_point(row_groups)], [_without_point(truth.groups)])
    name = echo(rows.table.origins[spec].column)
    remedy = f"Add {name} to `join`." if rows.origin else "Put both tables in one order, or join on an id."
    for side, cells, codes, partners in (
        (rows, row_groups, row_codes, matching.matches),
        (truth, truth.groups, truth_codes, matching.firsts),
    ):
        expected = np.append(truth_codes, -1)[partners]
        if (differs := (codes != expected) & (codes >= 0) & (expected >= 0)).any():
            row = int(differs.argmax())
            here, there = ids.show([cells], row), ids.show([truth.groups], int(partners[row]))
            message = f"This row has {here} in the column {name}, but its match in `truth` has {there}."
            raise side.error(row, f"{message} {remedy}")
    return row_codes, truth_codes


def _without_point(groups: pl.Series) -> pl.Series:
    """The groups with 7 for 7.0, which a CSV's reader leaves in the rows but not in `truth`."""
    return groups.str.replace(r"^(-?[0-9]+)[.,]0{1,2}$", "$1") if groups.dtype == pl.String else groups


def _check_repeats(truth: _Side, firsts: Indices) -> None:
    repeats = np.flatnonzero((firsts >= 0) & (firsts != np.arange(len(firsts))))
    for spec, column in truth.table.columns.items() if len(repeats) else ():
        values = _comparable(column, spec)
        differs = (values[repeats] != values[firsts[repeats]]).reshape(len(repeats), values[:1].size).any(axis=1)
        if (differs := differs & ~columns.is_null(column)[repeats]).any():
            row = int(repeats[differs.argmax()])
            what = "label" if spec.field in TRUTH_FIELDS else "value"
            raise invalid(
                spec.cell_path(row),
                f"The id {ids.show(truth.key, row)} has another {what} in an earlier row of `truth`. Keep one for "
                "each id, or add the column that tells these rows apart to `join`.",
            )


def _comparable(column: Column, spec: ColumnSpec) -> NDArray[Any]:
    if isinstance(column, pl.Series):
        return column.rank("dense").fill_null(0).to_numpy()
    if isinstance(column, LabelSets):
        return sets.fingerprints(column)
    if isinstance(column, Categories):
        spellings = map(canonical, column.names) if spec.field == "labels" else column.names
        return recode(column.codes, to_categories(list(spellings))).codes
    numbers: NDArray[np.float64] = columns.unnamed(column)
    return np.nan_to_num(numbers, nan=-np.inf)


def _check_near_misses(rows: _Side, truth: _Side, matching: _Matching) -> None:
    if pair := ids.find_near_miss(rows.key, truth.key, np.flatnonzero(matching.matches < 0), matching.unused):
        raise rows.error(
            pair[0],
            f"The id {ids.show(rows.key, pair[0])} would get `unmatched_label`, but `truth` has "
            f"{ids.show(truth.key, pair[1])}, which differs only in leading zeros, letter case or spaces. "
            "Write the ids alike in both tables.",
        )


def _judgments(truth: SourceTable, matching: _Matching, groups: tuple[Indices, Indices] | None) -> Judgments | None:
    size = len(matching.firsts)
    distinct = np.where(matching.firsts == np.arange(size), matching.firsts, -1)
    labels = [columns.take(column, distinct) for spec, column in truth.columns.items() if spec.field in TRUTH_FIELDS]
    if not labels:
        return None
    if isinstance(labels[0], LabelSets):
        raise invalid(("k",), "With a joined `truth`, this needs `labels` or a `label_matrix`.")
    values = labels[0].codes if isinstance(labels[0], Categories) else np.column_stack([*map(columns.unnamed, labels)])
    row_groups, truth_groups = groups or (np.zeros(len(matching.matches), np.intp), np.full(size, -1))
    return Judgments(values, truth_groups, row_groups, matching.matches)
