"""Which of a table's columns are the ones asked for."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rocserve.formats.query_string import literal, meant
from rocserve.formats.tables import pointers
from rocserve.formats.tables.uses import OTHER, Use
from rocserve.refusal import Fault, Refusal, echo, over_limit
from rocserve.schemas.cells import CellError
from rocserve.spelling import folded

TRUTH_NAMES = frozenset({"truth", "actual", "target", "y_true", "true_label", "ground_truth", "gold"})
MOST_OTHER_COLUMNS = 10_000


@dataclass(frozen=True)
class Pick:
    """Where a table has a wanted column."""

    position: int
    steps: pointers.Steps = ()
    """The rest of a pointer, which leads into each cell."""
    twins: tuple[int, ...] = ()
    """Other columns of the very same name. They must have the same cells."""

    def cells(self, column_at: Callable[[int], Any]) -> Any:
        """The column. Raises `CellError` if a twin differs from it."""
        cells = column_at(self.position)
        for twin in self.twins:
            if not cells.equals(column_at(twin)):
                found = f"The header has this name twice, as columns {self.position + 1} and {twin + 1}"
                raise CellError((), f"{found}, and their cells differ. Rename or remove one.")
        return cells


def positions_of(picks: Iterable[Pick]) -> list[int]:
    """The columns that have to be read, in order."""
    return sorted({position for pick in picks for position in (pick.position, *pick.twins)})


@dataclass
class Wanted:
    """What is asked of one table. Each call of `choose` fills in afresh what the table has."""

    uses: Sequence[Use]
    optional: Collection[Use] = ()
    others: bool = False
    """Every other column is wanted too."""
    others_without: Use | None = None
    """Every other column is wanted only if the table lacks this optional one."""
    has_header: bool = True
    sheet: str | None = None
    sheets_read: list[tuple[str, list[str]]] = field(default_factory=list)
    """For each workbook so far, the sheet that was read and all its visible sheets. Copies share this list."""
    classes: Collection[str] = ()
    """The labels that the request names, which are labels however they are spelled."""
    constants: Mapping[str, str | None] = field(default_factory=dict)
    """Columns that the table has apart from its data, as a file has in the names of its folders."""

    chosen: dict[Use, str] = field(default_factory=dict)
    """The table's own name for each column, or the pointer."""
    absent: list[Use] = field(default_factory=list)
    names: Sequence[str] = ()
    names_are_complete: bool = True
    """Records leave keys out, so theirs are only those seen."""

    @property
    def required(self) -> list[Use]:
        return [
            use for use in self.uses if use not in self.optional and not _is_among(use, {*map(folded, self.constants)})
        ]

    def count_among(self, names: Sequence[str]) -> int:
        """How many of the wanted columns are among these."""
        present = set(map(folded, names))
        return sum(_is_among(use, present) for use in self.uses)

    def are_among(self, names: Sequence[str]) -> bool:
        """Whether these are all the columns that are needed, if any are."""
        present, required = set(map(folded, names)), self.required
        return bool(required) and all(_is_among(use, present) for use in required)

    def choose(self, names: Sequence[str]) -> dict[Use, Pick]:
        """Where each wanted column is among the table's own."""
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
                picks[use] = Pick(found[0], steps, tuple(found[1:]))
        if faults:
            raise self.refusal(faults)
        if self.others or self.others_without in self.absent:
            picks |= _others(names, picks.values())
        self.chosen = {use: use.names[0] if pick.steps else names[pick.position] for use, pick in picks.items()}
        return {use: pick for use, pick in picks.items() if pick.position < own}

    def refusal(self, faults: list[Fault]) -> Refusal:
        return Refusal(422, "invalid_request", faults, {"columns": [name for name in self.names if name.strip()]})


def _is_among(use: Use, present: Collection[str]) -> bool:
    readings = {reading for name in use.names for reading in (name, literal(name), meant(name, (), use.path))}
    return any(folded(name) in present for reading in readings for name in (reading, *pointers.split(reading)[:1]))


def _find(use: Use, names: Sequence[str], alike: Mapping[str, list[int]]) -> tuple[list[int], pointers.Steps]:
    if use.is_default:
        return [position for name in use.names for position in alike.get(name, ())], ()
    name, steps = use.names[0], pointers.Steps()
    if folded(name) not in alike and (pointer := pointers.split(name)):
        name, steps = pointer[0], pointer[1:]
    found = alike.get(folded(name), [])
    return [position for position in found if names[position].strip() == name.strip()] or found, steps


def _problem(use: Use, names: Sequence[str], found: list[int]) -> str | None:
    if not found:
        remedy = f"Name the right one with `{use.field}=`."
        if "," in use.names[0]:
            remedy += " To name several, repeat the parameter."
        wanted = " or ".join(map(echo, use.names))
        return f"The table has no column {wanted}; its columns are {_both_ends(names) or 'none'}. {remedy}"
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
    """Labels and scores often follow many features."""
    shown = [echo(name, 28) for name in names if name.strip()]
    return ", ".join(shown if len(shown) <= 20 else [*shown[:5], "...", *shown[-15:]])


def _others(names: Sequence[str], taken: Collection[Pick]) -> dict[Use, Pick]:
    """A column without a name cannot be asked for, and of several with one name the first stands for all."""
    used, others = {names[pick.position] for pick in taken}, {}
    for position, name in enumerate(names):
        if name.strip() and name not in used:
            used.add(name)
            others[Use(OTHER, (name,), (OTHER, name))] = Pick(position)
            if len(others) > MOST_OTHER_COLUMNS:
                raise over_limit((), f"The table has more than {MOST_OTHER_COLUMNS:,} columns. Send fewer.")
    return others
