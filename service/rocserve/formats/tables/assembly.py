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
from rocserve.formats.parts import Part
from rocserve.formats.places import Parsed, R, json_place, parameter_place, placing
from rocserve.formats.query import TableQuery
from rocserve.formats.query_string import BarePlus, meant
from rocserve.formats.tables import zero_shot
from rocserve.formats.tables.class_scores import ClassScores
from rocserve.formats.tables.classes import NamedColumns, validate_by_class
from rocserve.formats.tables.columns import OUTPUT_OF_TYPE, Columns
from rocserve.formats.tables.description import describe_table
from rocserve.formats.tables.join import read_joined
from rocserve.formats.tables.others import is_named_like_an_id, take_unused
from rocserve.formats.tables.selection import ColumnSelection
from rocserve.formats.tables.specs import ColumnSpec, list_specs
from rocserve.formats.tables.table import SourceTable, read_table
from rocserve.formats.upload import JSON, Upload
from rocserve.schemas.categories import Categories
from rocserve.schemas.cells import plain
from rocserve.schemas.labelling import FOR_NULL_LABELS, FOR_NULLS, LabellingFields
from rocserve.schemas.provenance import UnusedColumns
from rocserve.schemas.requests import Request

Q = TypeVar("Q", bound=Request)

_SEARCHED_NAMES = 10_000


def assemble(
    request_type: type[R], rows: Sequence[Part], truth: Sequence[Part], query: TableQuery, budget: ByteBudget
) -> Parsed[R]:
    """The validated request. Errors raised here already include their location."""
    if not issubclass(request_type, Request):
        if truth:
            raise invalid((), "One table is described at a time. Send `truth` by itself, as `rows`.")
        selection = replace(_selection([], query, budget), others=bool)
        description = describe_table(read_table(rows, selection), budget.limits)
        if selection.sheets_read:
            description["sheet"], description["sheets"] = selection.sheets_read[0]
        return Parsed(request_type(), parameter_place, dict(description))
    if len(rows) == 1 and not (truth or query.columns or query.reading):
        rows = [rows[0].opened(budget)]
        if isinstance(upload := rows[0].source, Upload) and upload.format is JSON and holds_request(upload.data):
            with placing(json_place, rows[0].title):
                saved = json_fields(request_type, upload.data, budget)
                assert isinstance(saved, dict)
                return validate_by_class(request_type, saved | _resolve_pluses(query.options, {}), json_place)
    with placing(parameter_place):
        return _of_tables(request_type, rows, truth, query, budget)


def _of_tables(
    request_type: type[Q], rows: Sequence[Part], truth: Sequence[Part], query: TableQuery, budget: ByteBudget
) -> Parsed[Q]:
    for name in ("join", "unmatched_label"):
        if name in query.reading and not truth:
            raise invalid((name,), "This needs a second table, `truth`, with the labels. Send one, or remove this.")
    specs = list(list_specs(request_type, query))
    class_lists = zero_shot.label_specs(specs)
    may_lack = [spec for spec in specs if spec.is_default and spec.field == "labels" and not request_type.needs_labels]
    has_segments = not {"segments", "numeric_segments"}.isdisjoint({*(spec.field for spec in specs), *query.options})

    def read(searches: bool) -> SourceTable:
        """The requested columns. With `searches`, the others are in the table's provenance."""
        selection = _selection(specs + class_lists, query, replace(budget))
        selection.optional = may_lack + class_lists
        if searches:
            selection.others = is_named_like_an_id if has_segments else bool
        table = read_joined(rows, truth, selection, query) if truth else read_table(rows, selection)
        with placing(table.place):
            zero_shot.name_scores(table, class_lists)
        if selection.sheets_read:
            table.notes["sheet"] = selection.sheets_read[0][0]
        if searches:
            table.provenance = replace(table.provenance, unused=take_unused(table, budget.limits, not has_segments))
        return table

    searches = request_type.searches_other_columns and query.options.get("max_slices") != 0
    try:
        table = read(searches)
    except RequestError as error:
        if not searches or request_type.endpoint == "/slices":
            raise
        # The report does not fail for a column that only its search would read.
        table = read(searches=False)
        if not len(table):  # A stream can be read only once.
            raise
        table.provenance = replace(table.provenance, unused=UnusedColumns(error=error.faults[0].message))
    if truth and request_type.needs_labels:
        _check_unmatched_rows(request_type, table.notes["join"], query)

    with placing(table.place):
        fields = _resolve_pluses(query.options, table.columns) | _fields(table.columns)
        parsed = validate_by_class(request_type, fields, table.place)
    files = tuple(part.file.name for part in (*rows, *truth) if part.file.name)
    provenance = replace(table.provenance, files=files, has_named_scores=parsed.provenance.has_named_scores)
    return replace(parsed, notes={"columns_used": _columns_used(table), **table.notes}, provenance=provenance)


def _selection(specs: list[ColumnSpec], query: TableQuery, budget: ByteBudget) -> ColumnSelection:
    lists = [plain(query.options.get(field)) for field in ("classes", "ignore_labels", "abstain")]
    named = [name for names in lists if isinstance(names, list) for name in names]
    named += [query.options.get("positive_label"), query.reading.get("unmatched_label")]
    named += [spec.names[0] for spec in specs if spec.entry is not None]
    classes = [name for name in named if isinstance(name, str)]
    has_header, sheet = query.reading.get("header", True), query.reading.get("sheet")
    return ColumnSelection(specs, budget, has_header=has_header, sheet=sheet, classes=classes)


def _check_unmatched_rows(request_type: type[Request], counts: dict[str, int], query: TableQuery) -> None:
    unmatched = counts["rows_without_truth"]
    is_settled = "unmatched_label" in query.reading or any(map(query.options.get, ("drop_missing", "unlabelled")))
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
    names = {spec.names[0] for spec in columns}
    for column in columns.values():
        if isinstance(column, Categories | ClassScores):
            names.update(islice(column.names if isinstance(column, Categories) else column.classes, _SEARCHED_NAMES))
    return names


def _fields(columns: Columns) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    matrices: dict[str, dict[str, Any]] = defaultdict(dict)
    models: dict[str | int, dict[Any, Any]] = defaultdict(dict)
    for spec, column in columns.items():
        has_lists = isinstance(column, ClassScores) or (isinstance(column, np.ndarray) and column.ndim > 1)
        if spec.path[0] == "models":
            field = "score_matrix" if has_lists else OUTPUT_OF_TYPE.get(type(column), spec.path[-1])
            models[spec.path[1]] |= {field: column} | ({} if field == "confidences" else {"name": spec.names[0]})
        elif spec.is_named:
            fields.setdefault(spec.field, {})[spec.names[0]] = column
        elif spec.kind and spec.kind.is_matrix and not has_lists:
            matrices[spec.field][spec.names[0]] = column
        else:
            fields[spec.field] = column
    if models:
        fields["models"] = [models[position] for position in sorted(models)]
    if len(models) == 1:
        raise invalid(("models",), "Only one column is named. Name one per model, as in `models=old&models=new`.")
    for field, parts in matrices.items():
        fields[field] = NamedColumns(np.column_stack(list(parts.values())), list(parts))
    return fields


def _columns_used(table: SourceTable) -> dict[str, list[str]]:
    used: dict[str, list[str]] = defaultdict(list)
    for spec, origin in table.origins.items():
        if origin.column not in used[spec.field]:
            used[spec.field].append(origin.column)
    return dict(used)
