"""Finds the requested columns among a table's column names."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rocserve.errors import Fault, RequestError, echo, over_limit
from rocserve.formats.byte_budget import ByteBudget
from rocserve.formats.query_string import literal, meant
from rocserve.formats.tables import pointers
from rocserve.formats.tables.specs import OTHER, ColumnSpec, Specs
from rocserve.schemas.cells import CellError
from rocserve.spelling import folded

TRUTH_NAMES = frozenset({"truth", "actual", "target", "y_true", "true_label", "ground_truth", "gold"})
MOST_OTHER_COLUMNS = 10_000


def positions_of(specs: Iterable[ColumnSpec]) -> list[int]:
    """The columns that have to be read, in order."""
    return sorted({position for spec in specs for position in spec.positions})


def cells_of(spec: ColumnSpec, column_at: Callable[[int], Any]) -> Any:
    """The column's cells. Raises `CellError` if another column of the same name differs from it."""
    first, *duplicates = spec.positions
    cells = column_at(first)
    for duplicate in duplicates:
        if not cells.equals(column_at(duplicate)):
            found = f"The header has this name twice, as columns {first + 1} and {duplicate + 1}"
            raise CellError((), f"{found}, and their cells differ. Rename or remove one.")
    return cells


@dataclass
class ColumnSelection:
    """The columns to read from one table, and how. Each call of `choose` records afresh which the table has."""

    specs: Specs
    budget: ByteBudget
    optional: Collection[ColumnSpec] = ()
    others: Callable[[str], bool] | None = None
    """Which of the unrequested columns to read too, by name."""
    others_without: ColumnSpec | None = None
    """An optional column whose absence causes all unrequested columns to be read."""
    has_header: bool = True
    sheet: str | None = None
    sheets_read: list[tuple[str, list[str]]] = field(default_factory=list)
    """For each workbook so far, the sheet that was read and all its visible sheets. Copies share this list."""
    classes: Collection[str] = ()
    """The labels that the request names. They are never read as null, even if spelled like `NA`."""
    constants: Mapping[str, str | None] = field(default_factory=dict)
    """Constant columns from outside the data, such as the partition values in a file's path."""

    chosen: list[ColumnSpec] = field(default_factory=list)
    """The columns that were found, with their locations. Constants are among them."""
    absent: list[ColumnSpec] = field(default_factory=list)
    names: Sequence[str] = ()
    names_are_complete: bool = True
    """False for records, which may omit keys, so that `names` lists only those seen so far."""

    def count_among(self, names: Sequence[str]) -> int:
        """The number of requested columns that are among these names."""
        present = set(map(folded, set(names)))
        return sum(_is_among(spec, present) for spec in self.specs)

    def are_among(self, names: Sequence[str]) -> bool:
        """Whether there are required columns, and all of them are among these names."""
        present, constants = set(map(folded, set(names))), set(map(folded, self.constants))
        required = [spec for spec in self.specs if spec not in self.optional and not _is_among(spec, constants)]
        return bool(required) and all(_is_among(spec, present) for spec in required)

    def choose(self, names: Sequence[str]) -> list[ColumnSpec]:
        """The columns to read, located among the table's `names`. A missing required column is an error."""
        width = len(names)
        self.names = names = [*names, *(name for name in self.constants if name not in names)]
        alike = defaultdict(list)
        for position, name in enumerate(names):
            alike[folded(name)].append(position)
        found, faults, self.chosen, self.absent = {}, [], [], []
        for requested in self.specs:
            spec = _located(requested, names, alike)
            if not spec.positions and requested in self.optional:
                self.absent.append(requested)
            elif problem := _problem(spec, names):
                faults.append(Fault(spec.path, problem))
            else:
                found[spec] = names[spec.positions[0]]
        if faults:
            raise self.error(faults)
        self.chosen = [replace(spec, column=name) for spec, name in found.items()]
        if is_wanted := self.others or (bool if self.others_without in self.absent else None):
            self.chosen += _others(names, set(found.values()), is_wanted)
        return [spec for spec in self.chosen if spec.positions[0] < width]

    def error(self, faults: list[Fault]) -> RequestError:
        return RequestError(422, "invalid_request", faults, {"columns": [name for name in self.names if name.strip()]})


def _is_among(spec: ColumnSpec, present: Collection[str]) -> bool:
    readings = {reading for name in spec.names for reading in (name, literal(name), meant(name, (), spec.path))}
    return any(folded(name) in present for reading in readings for name in (reading, *pointers.split(reading)[:1]))


def _located(spec: ColumnSpec, names: Sequence[str], alike: Mapping[str, list[int]]) -> ColumnSpec:
    """The spec with the positions of the columns that it may mean. `alike` has the positions of each folded name."""
    if spec.is_default:
        return replace(spec, positions=tuple(position for name in spec.names for position in alike.get(name, ())))
    name = meant(spec.names[0], names, spec.path)
    spec = replace(spec, names=(name,), path=(spec.field, name) if spec.is_named else spec.path)
    if folded(name) not in alike and (pointer := pointers.split(name)):
        name, spec = pointer[0], replace(spec, steps=pointer[1:])
    found = alike.get(folded(name), [])
    exact = [position for position in found if names[position].strip() == name.strip()]
    return replace(spec, positions=tuple(exact or found))


def _problem(spec: ColumnSpec, names: Sequence[str]) -> str | None:
    if not (found := spec.positions):
        remedy = f"Name the right one with `{spec.field}=`."
        if "," in spec.names[0]:
            remedy += " To name several, repeat the parameter."
        expected = " or ".join(map(echo, spec.names))
        return f"The table has no column {expected}; its columns are {_both_ends(names) or 'none'}. {remedy}"
    if len(pointers.split(spec.names[0])) > pointers.MOST_STEPS:
        return f"This pointer has more than {pointers.MOST_STEPS} steps. Flatten the values."
    first = names[found[0]]
    if other := next((position for position in found if names[position].strip() != first.strip()), None):
        return (
            f"This could be column {found[0] + 1} ({echo(first)}) or column {other + 1} ({echo(names[other])}). "
            f"Name one exactly, with `{spec.field}=`."
        )
    if (
        spec.is_default
        and spec.field == "labels"
        and (truth := [name for name in names if folded(name) in TRUTH_NAMES])
    ):
        return (
            f"The table has both {echo(first)} and {echo(truth[0])}, and many tools call the predicted class a label. "
            "Say which is the truth with `labels=`."
        )
    return None


def _both_ends(names: Sequence[str]) -> str:
    """The first and the last names, for a message. Labels and scores often follow many features."""
    shown = [echo(name, 28) for name in names if name.strip()]
    return ", ".join(shown if len(shown) <= 20 else [*shown[:5], "...", *shown[-15:]])


def _others(names: Sequence[str], used: set[str], is_wanted: Callable[[str], bool]) -> list[ColumnSpec]:
    """The unrequested columns. Unnamed ones are skipped, and of several with one name only the first is read."""
    others = []
    for position, name in enumerate(names):
        if name.strip() and name not in used and is_wanted(name):
            used.add(name)
            others.append(ColumnSpec(OTHER, (name,), (OTHER, name), column=name, positions=(position,)))
            if len(others) > MOST_OTHER_COLUMNS:
                raise over_limit((), f"The table has more than {MOST_OTHER_COLUMNS:,} columns. Send fewer.")
    return others
