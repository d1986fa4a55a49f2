"""Assembles a request from tables and a query. The result is the request that the same data in JSON would give."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import Any, TypeVar

import numpy as np

from rocserve.errors import RequestError, invalid
from rocserve.formats.byte_budget import ByteBudget
from rocserve.formats.json_body import holds_request, json_fields
from rocserve.formats.places import Parsed, R, json_place, parameter_place, placing
from rocserve.formats.query import TableQuery
from rocserve.formats.query_string import BarePlus, meant
from rocserve.formats.tables import zero_shot
from rocserve.formats.tables.class_scores import ClassScores
from rocserve.formats.tables.classes import NamedColumns, match_classes
from rocserve.formats.tables.columns import Columns
from rocserve.formats.tables.description import describe_table
from rocserve.formats.tables.join import read_joined
from rocserve.formats.tables.origins import place_in
from rocserve.formats.tables.others import is_named_like_an_id, take_unused
from rocserve.formats.tables.parts import Part, SourceTable, read_parts
from rocserve.formats.tables.uses import ColumnRequest, list_uses
from rocserve.formats.tables.wanted import ColumnSelection
from rocserve.formats.upload import JSON
from rocserve.formats.validation import validate
from rocserve.schemas.categories import Categories
from rocserve.schemas.label_sets import LabelSets
from rocserve.schemas.labelling import FOR_NULL_LABELS, FOR_NULLS, LabellingFields
from rocserve.schemas.provenance import NO_PROVENANCE, Provenance, UnusedColumns
from rocserve.schemas.requests import Request

Q = TypeVar("Q", bound=Request)

_OUTPUT_OF_TYPE: dict[type, str] = {Categories: "predictions", LabelSets: "prediction_sets"}
_SEARCHED_NAMES = 10_000


def assemble(
    request_type: type[R], rows: Sequence[Part], truth: Sequence[Part], asked: TableQuery, budget: ByteBudget
) -> Parsed[R]:
    """The validated request. An error raised here already names its place in the table."""
    if not issubclass(request_type, Request):
        if truth:
            raise invalid((), "One table is described at a time. Send `truth` by itself, as `rows`.")
        wanted = _wanted([], asked, others=True)
        description = describe_table(read_parts(rows, wanted, budget), budget.limits)
        if wanted.sheets_read:
            description["sheet"], description["sheets"] = wanted.sheets_read[0]
        return Parsed(request_type(), parameter_place, dict(description))
    if len(rows) == 1 and not (truth or asked.columns or asked.reading):
        rows = [rows[0].loaded(budget)]
        if (upload := rows[0].upload) and upload.format is JSON and holds_request(upload.data):
            with placing(json_place, rows[0].title):
                saved = json_fields(request_type, upload.data, budget)
                assert isinstance(saved, dict)
                return Parsed(
                    validate(request_type, match_classes(saved | _resolve_pluses(asked.options, {})).fields), json_place
                )
    return _of_tables(request_type, rows, truth, asked, budget)


def _of_tables(
    request_type: type[Q], rows: Sequence[Part], truth: Sequence[Part], asked: TableQuery, budget: ByteBudget
) -> Parsed[Q]:
    with placing(parameter_place):
        for name in ("join", "unmatched_label"):
            if name in asked.reading and not truth:
                raise invalid((name,), "This needs a second table, `truth`, with the labels. Send one, or remove this.")
        uses = list(list_uses(request_type, asked))
    read = partial(_read_tables, request_type, rows, truth, uses, asked)
    searches = request_type.searches_other_columns and asked.options.get("max_slices") != 0
    try:
        table, notes, provenance = read(replace(budget), searches)
    except RequestError as error:
        if not searches or request_type.endpoint == "/slices":
            raise
        # The report does not fail for a column that only its search would read.
        table, notes, provenance = read(budget, False)
        if not len(table):  # A stream can be read only once.
            raise
        provenance = replace(provenance, unused=UnusedColumns(error=error.faults[0].message))
    place = partial(place_in, table.origins)
    if truth and request_type.needs_labels:
        with placing(parameter_place):
            _check_unmatched_rows(request_type, notes["join"], asked)

    with placing(place):
        options = _resolve_pluses(asked.options, table.columns)
        matched = match_classes(options | _fields(table.columns))
    with placing(matched.place(place)):
        request = validate(request_type, matched.fields)
    provenance = replace(provenance, has_named_scores=matched.has_named_scores)
    return Parsed(request, matched.place(place), {"columns_used": _columns_used(table), **notes}, provenance)


def _read_tables(
    request_type: type[Request],
    rows: Sequence[Part],
    truth: Sequence[Part],
    uses: list[ColumnRequest],
    asked: TableQuery,
    budget: ByteBudget,
    searches: bool,
) -> tuple[SourceTable, dict[str, Any], Provenance]:
    """The requested columns, the notes for the response, and the provenance, which holds the columns for a search."""
    class_lists, notes = zero_shot.label_requests(uses), dict[str, Any]()
    wanted = _wanted(uses + class_lists, asked, others=searches)
    if names_segments := not {"segments", "numeric_segments"}.isdisjoint(
        {*(use.field for use in uses), *asked.options}
    ):
        wanted.is_other = is_named_like_an_id
    may_lack = [use for use in uses if use.is_default and use.field == "labels" and not request_type.needs_labels]
    wanted.optional = may_lack + class_lists
    if truth:
        table, notes["join"], provenance = read_joined(rows, truth, wanted, asked, budget)
    else:
        table, provenance = read_parts(rows, wanted, budget), NO_PROVENANCE
    with placing(partial(place_in, table.origins)):
        zero_shot.name_scores(table, class_lists)
    if wanted.sheets_read:
        notes["sheet"] = wanted.sheets_read[0][0]
    unused = take_unused(table, budget.limits, searches=not names_segments) if searches else None
    files = tuple(part.file_name for part in (*rows, *truth) if part.file_name)
    return table, notes, replace(provenance, unused=unused, files=files)


def _wanted(uses: list[ColumnRequest], asked: TableQuery, others: bool) -> ColumnSelection:
    lists = [*map(asked.options.get, ("classes", "ignore_labels", "abstain")), [asked.options.get("positive_label")]]
    named = [name for names in lists if isinstance(names, list) for name in names]
    named += [use.names[0] for use in uses if use.entry is not None]
    return ColumnSelection(
        uses,
        others=others,
        has_header=asked.reading.get("header", True),
        sheet=asked.reading.get("sheet"),
        classes=[name for name in named if isinstance(name, str)],
    )


def _check_unmatched_rows(request_type: type[Request], counts: dict[str, int], asked: TableQuery) -> None:
    unmatched = counts["rows_without_truth"]
    is_settled = "unmatched_label" in asked.reading or any(map(asked.options.get, ("drop_missing", "unlabelled")))
    if unmatched and not is_settled:
        raise invalid(
            ("join",),
            f"`truth` has no label for {unmatched:,} of the {unmatched + counts['matched']:,} rows. Give them one with "
            f"`unmatched_label`, or {FOR_NULL_LABELS if issubclass(request_type, LabellingFields) else FOR_NULLS}.",
        )


def _resolve_pluses(options: dict[str, Any], columns: Columns) -> dict[str, Any]:
    """The options, with each bare + in a value resolved to a plus or a space by the table's labels and names."""
    names = cache(partial(_names, columns))
    return {field: _resolved(value, field, names) for field, value in options.items()}


def _resolved(value: Any, field: str, names: Callable[[], Collection[str]]) -> Any:
    if isinstance(value, dict):
        return {_resolved(key, field, names): _resolved(entry, field, names) for key, entry in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], str):
        return [_resolved(entry, field, names) for entry in value]
    return meant(value, names(), (field,)) if isinstance(value, BarePlus) else value


def _names(columns: Columns) -> Collection[str]:
    names = {use.names[0] for use in columns}
    for column in columns.values():
        if isinstance(column, Categories | ClassScores):
            names.update(islice(column.names if isinstance(column, Categories) else column.classes, _SEARCHED_NAMES))
    return names


def _fields(columns: Columns) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    matrices: dict[str, dict[str, Any]] = defaultdict(dict)
    models: dict[str | int, dict[Any, Any]] = defaultdict(dict)
    for use, column in columns.items():
        has_lists = isinstance(column, ClassScores) or (isinstance(column, np.ndarray) and column.ndim > 1)
        if use.path[0] == "models":
            field = "score_matrix" if has_lists else _OUTPUT_OF_TYPE.get(type(column), use.path[-1])
            models[use.path[1]] |= {field: column} | ({} if field == "confidences" else {"name": use.names[0]})
        elif use.is_named:
            fields.setdefault(use.field, {})[use.names[0]] = column
        elif use.kind and use.kind.is_matrix and not has_lists:
            matrices[use.field][use.names[0]] = column
        else:
            fields[use.field] = column
    if models:
        fields["models"] = [models[position] for position in sorted(models)]
    if len(models) == 1:
        raise invalid(("models",), "Only one column is named. Name one per model, as in `models=old&models=new`.")
    for field, parts in matrices.items():
        fields[field] = NamedColumns(np.column_stack(list(parts.values())), list(parts))
    return fields


def _columns_used(table: SourceTable) -> dict[str, list[str]]:
    used: dict[str, list[str]] = defaultdict(list)
    for use, origin in table.origins.items():
        if origin.column not in used[use.field]:
            used[use.field].append(origin.column)
    return dict(used)
