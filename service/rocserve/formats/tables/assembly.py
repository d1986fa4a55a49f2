"""From a table's columns and the query's options to the request that JSON would have given."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from rocserve.formats.allowance import Allowance
from rocserve.formats.places import Parsed, R, placed
from rocserve.formats.query import Query, parse_query
from rocserve.formats.tables.upload import Upload
from rocserve.formats.tables.wanted import Column, Columns, Use, Wanted
from rocserve.formats.validation import validate
from rocserve.refusal import Path, Refusal, echo, invalid, malformed
from rocserve.schemas.categories import Categories
from rocserve.spelling import folded

Reader = Callable[[Upload, Wanted, Allowance], Columns]


def read_table(request_type: type[R], read: Reader, upload: Upload, query: Query, allowance: Allowance) -> Parsed[R]:
    place = partial(_place, {})
    try:
        asked = parse_query(request_type, query)
        wanted = Wanted(request_type, asked.columns)
        if not upload.data:
            raise malformed("The body is empty. Send the table; with curl, as `--data-binary @FILE`.")
        place = partial(_place, wanted.chosen)
        columns = read(upload, wanted, allowance)
        fields = {**asked.options, **_fields(columns)}
        _name_classes(fields, columns, allowance.limits.max_classes)
        return Parsed(validate(request_type, fields), place)
    except Refusal as refusal:
        raise placed(refusal, place) from None


def _fields(columns: Columns) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    matrices = defaultdict(list)
    for use, column in columns.items():
        if use.path[0] == "models":
            field = "score_matrix" if _has_lists(column) else use.path[-1]
            fields.setdefault("models", []).append({"name": use.names[0], field: column})
        elif use.field == "segments":
            fields.setdefault("segments", {})[use.names[0]] = column
        elif use.kind.is_matrix and not _has_lists(column):
            matrices[use.field].append(column)
        else:
            fields[use.field] = column
    if len(fields.get("models", ())) == 1:
        raise invalid(("models",), "Only one column is named. Name one per model, as in `models=old&models=new`.")
    return fields | {field: np.column_stack(parts) for field, parts in matrices.items()}  # type: ignore[arg-type]


def _has_lists(column: Column) -> bool:
    return isinstance(column, np.ndarray) and column.ndim > 1


def _name_classes(fields: dict[str, Any], columns: Columns, most_classes: int) -> None:
    """The columns of a matrix name its classes if they are named like labels."""
    names = [use.names[0] for use in columns if use.field == "score_matrix" and use.entry is not None]
    alike, labels = list(map(folded, names)), fields.get("labels")
    if "classes" in fields:
        listed = list(map(folded, fields["classes"]))
        if listed != alike and sorted(listed) == sorted(alike):
            raise invalid(
                ("classes",), "These are the names of `score_matrix` in another order. Put both in one order."
            )
    elif names and isinstance(labels, Categories):
        # Numbers and booleans have several spellings, and must not be mistaken for the columns' positions.
        are_values = all(name.removeprefix("-").isdecimal() or name in ("true", "false") for name in alike)
        if are_values or not set(alike).isdisjoint(map(folded, islice(labels.names, most_classes))):
            fields["classes"] = names


def _place(chosen: dict[Use, str], path: Path) -> str:
    """A path into the request as a place in the table, such as "Column 'score', row 18"."""
    # A model is one column, whichever of its fields the path goes on to.
    root = path[: 2 if path[0] in ("models", "segments") else 1]
    uses = [use for use in chosen if use.path[: len(root)] == root]
    steps = [step for step in path[len(root) :] if isinstance(step, int)]
    if len(uses) > 1 and len(steps) == 2:
        uses = [uses[steps.pop()]]
    if len(uses) != 1 or path == ("models",):
        known = str(path[0]).isidentifier() and len(str(path[0])) <= 40
        place = f"Parameter `{path[0]}`" if known else f"Parameter {echo(path[0])}"
        steps = [step for step in path[1:] if isinstance(step, int)]
        return f"{place}, {'row' if uses else 'value'} {steps[0] + 1}" if steps else place
    within = (f", {word} {step + 1}" for word, step in zip(("row", "entry"), steps, strict=False))
    return f"Column {echo(chosen[uses[0]])}{''.join(within)}"
