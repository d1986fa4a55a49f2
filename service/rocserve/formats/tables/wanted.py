"""Finds the requested columns among a table's column names."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rocserve.errors import Fault, RequestError, echo, over_limit
from rocserve.formats.query_string import literal, meant
from rocserve.formats.tables import pointers
from rocserve.formats.tables.uses import OTHER, ColumnRequest
from rocserve.schemas.cells import CellError
from rocserve.spelling import folded

TRUTH_NAMES = frozenset({"truth", "actual", "target", "y_true", "true_label", "ground_truth", "gold"})
MOST_OTHER_COLUMNS = 10_000


@dataclass(frozen=True)
class ColumnLocation:
    """The location of a requested column in a table."""

    position: int
    steps: pointers.Steps = ()
    """The rest of a pointer, which leads into each cell."""
    duplicates: tuple[int, ...] = ()
    """The positions of other columns with exactly the same name. They must have the same cells."""

    def cells(self, column_at: Callable[[int], Any]) -> Any:
        """The column's cells. Raises `CellError` if a duplicate column differs from it."""
        cells = column_at(self.position)
        for duplicate in self.duplicates:
            if not cells.equals(column_at(duplicate)):
                found = f"The header has this name twice, as columns {self.position + 1} and {duplicate + 1}"
                raise CellError((), f"{found}, and their cells differ. Rename or remove one.")
        return cells


def positions_of(picks: Iterable[ColumnLocation]) -> list[int]:
    """The columns that have to be read, in order."""
    return sorted({position for pick in picks for position in (pick.position, *pick.duplicates)})


@dataclass
class ColumnSelection:
    """The columns to read from one table, and how. Each call of `choose` records afresh which the table has."""

    uses: Sequence[ColumnRequest]
    optional: Collection[ColumnRequest] = ()
    others: bool = False
    """Whether to read all unrequested columns too."""
    is_other: Callable[[str], bool] = bool
    """Which names `others` applies to."""
    others_without: ColumnRequest | None = None
    """An optional column whose absence has the effect of `others`."""
    has_header: bool = True
    sheet: str | None = None
    sheets_read: list[tuple[str, list[str]]] = field(default_factory=list)
    """For each workbook so far, the sheet that was read and all its visible sheets. Copies share this list."""
    classes: Collection[str] = ()
    """The labels that the request names. They are never read as null, even if spelled like `NA`."""
    constants: Mapping[str, str | None] = field(default_factory=dict)
    """Constant columns from outside the data, such as the partition values in a file's path."""

    chosen: dict[ColumnRequest, str] = field(default_factory=dict)
    """The table's own name, or the pointer, for each column that was found."""
    absent: list[ColumnRequest] = field(default_factory=list)
    names: Sequence[str] = ()
    names_are_complete: bool = True
    """False for records, which may omit keys, so that `names` lists only those seen so far."""

    @property
    def required(self) -> list[ColumnRequest]:
        return [
            use for use in self.uses if use not in self.optional and not _is_among(use, {*map(folded, self.constants)})
        ]

    def count_among(self, names: Sequence[str]) -> int:
        """The number of requested columns that are among these names."""
        present = set(map(folded, names))
        return sum(_is_among(use, present) for use in self.uses)

    def are_among(self, names: Sequence[str]) -> bool:
        """Whether there are required columns, and all of them are among these names."""
        present, required = set(map(folded, names)), self.required
        return bool(required) and all(_is_among(use, present) for use in required)

    def choose(self, names: Sequence[str]) -> dict[ColumnRequest, ColumnLocation]:
        """The location of each requested column among the table's `names`. A missing required one is an error."""
        own = len(names)
        self.names = names = [*names, *(name for name in self.constants if name not in names)]
        alike = defaultdict(list)
        for position, name in enumerate(names):
            alike[folded(name)].append(position)
        picks, faults, self.chosen, self.absent = {}, [], {}, []
        for asked in self.uses:
            use = asked if asked.is_default else asked.renamed(meant(asked.names[0], names, asked.path))
            found, steps = _find(use, names, alike)
            if not found and asked in self.optional:
                self.absent.append(asked)
            elif problem := _problem(use, names, found):
                faults.append(Fault(use.path, problem))
            else:
                picks[use] = ColumnLocation(found[0], steps, tuple(found[1:]))
        if faults:
            raise self.error(faults)
        if self.others or self.others_without in self.absent:
            picks |= _others(names, picks.values(), self.is_other if self.others else bool)
        self.chosen = {use: use.names[0] if pick.steps else names[pick.position] for use, pick in picks.items()}
        return {use: pick for use, pick in picks.items() if pick.position < own}

    def error(self, faults: list[Fault]) -> RequestError:
        return RequestError(422, "invalid_request", faults, {"columns": [name for name in self.names if name.strip()]})


def _is_among(use: ColumnRequest, present: Collection[str]) -> bool:
    readings = {reading for name in use.names for reading in (name, literal(name), meant(name, (), use.path))}
    return any(folded(name) in present for reading in readings for name in (reading, *pointers.split(reading)[:1]))


def _find(use: ColumnRequest, names: Sequence[str], alike: Mapping[str, list[int]]) -> tuple[list[int], pointers.Steps]:
    if use.is_default:
        return [position for name in use.names for position in alike.get(name, ())], ()
    name, steps = use.names[0], pointers.Steps()
    if folded(name) not in alike and (pointer := pointers.split(name)):
        name, steps = pointer[0], pointer[1:]
    found = alike.get(folded(name), [])
    return [position for position in found if names[position].strip() == name.strip()] or found, steps


def _problem(use: ColumnRequest, names: Sequence[str], found: list[int]) -> str | None:
    if not found:
        remedy = f"Name the right one with `{use.field}=`."
        if "," in use.names[0]:
            remedy += " To name several, repeat the parameter."
        expected = " or ".join(map(echo, use.names))
        return f"The table has no column {expected}; its columns are {_both_ends(names) or 'none'}. {remedy}"
    if len(pointers.split(use.names[0])) > pointers.MOST_STEPS:
        return f"This pointer has more than {pointers.MOST_STEPS} steps. Flatten the values."
    first = names[found[0]]
    if other := next((position for position in found if names[position].strip() != first.strip()), None):
        return (
            f"This could be column {found[0] + 1} ({echo(first)}) or column {other + 1} ({echo(names[other])}). "
            f"Name one exactly, with `{use.field}=`."
        )
    if use.is_default and use.field == "labels" and (truth := [name for name in names if folded(name) in TRUTH_NAMES]):
        return (
            f"The table has both {echo(first)} and {echo(truth[0])}, and many tools call the predicted class a label. "
            "Say which is the truth with `labels=`."
        )
    return None


def _both_ends(names: Sequence[str]) -> str:
    """The first and the last names, for a message. Labels and scores often follow many features."""
    shown = [echo(name, 28) for name in names if name.strip()]
    return ", ".join(shown if len(shown) <= 20 else [*shown[:5], "...", *shown[-15:]])


def _others(
    names: Sequence[str], taken: Collection[ColumnLocation], is_wanted: Callable[[str], bool]
) -> dict[ColumnRequest, ColumnLocation]:
    """The unrequested columns. Unnamed ones are skipped, and of several with one name only the first is read."""
    used, others = {names[pick.position] for pick in taken}, {}
    for position, name in enumerate(names):
        if name.strip() and name not in used and is_wanted(name):
            used.add(name)
            others[ColumnRequest(OTHER, (name,), (OTHER, name))] = ColumnLocation(position)
            if len(others) > MOST_OTHER_COLUMNS:
                raise over_limit((), f"The table has more than {MOST_OTHER_COLUMNS:,} columns. Send fewer.")
    return others
