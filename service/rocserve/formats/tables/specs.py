"""The columns that a query requests from a table, and the request field that each one fills."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from rocserve.errors import Path, echo, invalid
from rocserve.formats.query import TableQuery
from rocserve.formats.tables.pointers import Steps
from rocserve.schemas.cells import CellError
from rocserve.schemas.fields import COLUMN_FIELDS, OUTPUT_FIELDS, TRUTH_FIELDS, Kind
from rocserve.schemas.requests import Request

T = TypeVar("T")

# Pseudo-fields for columns that fill no field of a request: a join key, and a column that the query does not name.
JOIN, OTHER = "join", "columns"

_KINDS = {"models": Kind.SCORES} | {name: field.kind for name, field in COLUMN_FIELDS.items()}
_PREDICTED = ("predictions", "prediction_sets")
_DEFAULT_NAMES = {"labels": ("label", "labels"), "scores": ("score", "scores")}


@dataclass(frozen=True)
class ColumnSpec:
    """The specification of a column to read. It fills `field`, at `path` in the assembled request."""

    field: str
    names: tuple[str, ...]
    """The name in the query, or else the default names."""
    path: Path
    entry: int | None = None
    """The column's position in a matrix that is made of several columns."""

    # Where a table has the column, as `ColumnSelection.choose` finds it. This may differ between a table's parts.
    column: str = dataclasses.field(default="", compare=False)
    """The table's own name for the column."""
    positions: tuple[int, ...] = dataclasses.field(default=(), compare=False)
    """The position of each column with that name."""
    steps: Steps = dataclasses.field(default=(), compare=False)
    """The rest of a pointer, which leads into each cell."""

    @property
    def title(self) -> str:
        """The column's name in messages and in `columns_used`."""
        return self.names[0] if self.steps else self.column

    @property
    def kind(self) -> Kind | None:
        return _KINDS.get(self.field)

    @property
    def is_default(self) -> bool:
        return len(self.names) > 1

    @property
    def is_categorical(self) -> bool:
        return self.kind is not None and self.kind.is_categorical

    @property
    def keeps_its_type(self) -> bool:
        """Whether the column is read as a polars series of whatever type it has."""
        return self.kind in (None, Kind.TIMES)

    @property
    def is_numeric(self) -> bool:
        return not (self.is_categorical or self.keeps_its_type or self.kind is Kind.LABEL_SETS)

    @property
    def is_named(self) -> bool:
        """Whether the field is a mapping from names to columns, as `segments` is."""
        return self.field in COLUMN_FIELDS and COLUMN_FIELDS[self.field].named

    @property
    def takes_lists(self) -> bool:
        return self.field == "models" or (self.kind is not None and self.kind.is_matrix and self.entry is None)

    def cell_path(self, row: int, *entry: str | int) -> Path:
        if self.field == "models" and entry:
            return (*self.path[:-1], "score_matrix", row, *entry)
        return (*self.path, row, *(entry if self.entry is None else [self.entry]))

    @contextmanager
    def reporting_errors(self, rows_before: int = 0) -> Iterator[None]:
        """Converts a `CellError` into a 422 that points at this column or at its cell."""
        try:
            yield
        except CellError as error:
            path = self.cell_path(rows_before + int(error.path[0]), *error.path[1:]) if error.path else self.path
            raise invalid(path, str(error)) from None


Specs = Sequence[ColumnSpec]


def per_column(specs: Iterable[ColumnSpec], convert: Callable[[ColumnSpec], T]) -> dict[ColumnSpec, T]:
    """The result of `convert` for each column. A `CellError` becomes a 422 that points at that column."""
    results = {}
    for spec in specs:
        with spec.reporting_errors():
            results[spec] = convert(spec)
    return results


def list_specs(request_type: type[Request], query: TableQuery) -> Iterator[ColumnSpec]:
    """The columns that the query names, after the default `labels` and `scores` where those apply."""
    times = Counter(field for field, _ in query.columns)
    given = {*times, *query.options}
    has_models = "models" in request_type.model_fields
    if given.isdisjoint(TRUTH_FIELDS):
        yield ColumnSpec("labels", _DEFAULT_NAMES["labels"], ("labels",))
    hard_models = sum(times[field] for field in _PREDICTED)
    if "models" in query.options and (hard_models or times["confidences"]):
        raise invalid(("models",), "Some outputs are given as data, and others by column name. Give all in one way.")
    paired = has_models and ("models" in given or request_type.endpoint == "/compare" or hard_models > 1)
    paired &= "arms" not in given
    if not paired and given.isdisjoint((*OUTPUT_FIELDS, "models")):
        yield ColumnSpec("scores", _DEFAULT_NAMES["scores"], ("scores",))
    confident = iter(_confident_models(query) if paired else ())
    models, entries, seen = 0, Counter[str](), set()
    for field, name in query.columns:
        if (field, name) in seen:
            raise invalid((), f"`{field}` names the column {echo(name)} twice. Name each column once.")
        seen.add((field, name))
        if field == "models" or (field in _PREDICTED and paired):
            yield ColumnSpec(field, (name,), ("models", models, "scores" if field == "models" else field))
            models += 1
        elif field == "confidences" and paired:
            yield ColumnSpec(field, (name,), ("models", next(confident), field))
        elif COLUMN_FIELDS[field].named:
            yield ColumnSpec(field, (name,), (field, name))
        elif times[field] == 1:
            yield ColumnSpec(field, (name,), (field,))
        elif _KINDS[field].is_matrix:
            yield ColumnSpec(field, (name,), (field,), entries[field])
            entries[field] += 1
        else:
            raise invalid((field,), f"One column holds the `{field}` of one model, or of all `arms`. Name it once.")


def _confident_models(query: TableQuery) -> list[int]:
    """The position of the model that each column of `confidences` belongs to."""
    fields = [field for field, _ in query.columns if field == "models" or field in _PREDICTED]
    count = sum(field == "confidences" for field, _ in query.columns)
    positions = [at for at, field in enumerate(fields) if field == "predictions" or count == len(fields)]
    if count not in (0, len(positions)):
        raise invalid(("confidences",), "Name one column for each model's `predictions`, in the same order.")
    return positions
