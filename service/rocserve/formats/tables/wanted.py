"""Which columns the query asks for, and which of a table's columns those are."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from rocserve.formats.fields import COLUMNS, Kind
from rocserve.refusal import Fault, Path, Refusal, echo, echo_all, invalid
from rocserve.schemas.categories import Categories
from rocserve.schemas.cells import CellError
from rocserve.schemas.requests import CompareRequest, Request
from rocserve.spelling import folded

_KINDS = {**COLUMNS, "segments": Kind.NAMES, "models": Kind.SCORES}
_DEFAULT_NAMES = {"labels": ("label", "labels"), "scores": ("score", "scores")}


@dataclass(frozen=True)
class Use:
    """A column as the query asks for it. `path` is where it goes in the request."""

    field: str
    names: tuple[str, ...]
    """The name in the query, or else the default names."""
    path: Path
    entry: int | None = None
    """Its position in each row of a matrix, if that is made of several columns."""

    @property
    def kind(self) -> Kind:
        return _KINDS[self.field]

    @property
    def takes_lists(self) -> bool:
        return self.field == "models" or (self.kind.is_matrix and self.entry is None)

    def cell(self, row: int, *entry: str | int) -> Path:
        if self.field == "models" and entry:
            return (*self.path[:-1], "score_matrix", row, *entry)
        return (*self.path, row, *(entry if self.entry is None else [self.entry]))

    @contextmanager
    def refusing(self, rows_before: int = 0) -> Iterator[None]:
        """Turns a fault in one of the column's cells into a refusal."""
        try:
            yield
        except CellError as error:
            row, *entry = error.path
            raise invalid(self.cell(rows_before + int(row), *entry), str(error)) from None


Column = NDArray[Any] | Categories
Columns = dict[Use, Column]


class Wanted:
    def __init__(self, request_type: type[Request], asked: Sequence[tuple[str, str]]) -> None:
        self.uses = list(_uses(request_type, asked))
        self.chosen: dict[Use, str] = {}
        """The table's own name for each column, once that is known."""

    def count_among(self, names: Sequence[str]) -> int:
        """How many of the wanted columns are among these."""
        present = set(map(folded, names))
        return sum(any(folded(name) in present for name in use.names) for use in self.uses)

    def choose(self, names: Sequence[str]) -> dict[Use, int]:
        """The position of each wanted column among the table's."""
        alike = defaultdict(list)
        for position, name in enumerate(names):
            alike[folded(name)].append(position)
        positions, faults = {}, []
        for use in self.uses:
            found = [position for name in use.names for position in alike.get(folded(name), ())]
            if len(use.names) == 1:
                found = [position for position in found if names[position].strip() == use.names[0].strip()] or found
            if len(found) == 1:
                positions[use] = found[0]
            else:
                faults.append(Fault(use.path, _repeated(use, names, found) if found else _missing(use, names)))
        if faults:
            raise Refusal(422, "invalid_request", faults, {"columns": [name for name in names if name.strip()]})
        self.chosen.update({use: names[position] for use, position in positions.items()})
        return positions


def _uses(request_type: type[Request], asked: Sequence[tuple[str, str]]) -> Iterator[Use]:
    times = Counter(field for field, _ in asked)
    paired = issubclass(request_type, CompareRequest) and not times["arms"]
    if not (times["labels"] or times["label_matrix"]):
        yield Use("labels", _DEFAULT_NAMES["labels"], ("labels",))
    if not (paired or any(times[field] for field in ("scores", "score_matrix", "predictions", "models"))):
        yield Use("scores", _DEFAULT_NAMES["scores"], ("scores",))
    models, entries, seen = 0, Counter[str](), set()
    for field, name in asked:
        if (field, name) in seen:
            raise invalid((), f"`{field}` names the column {echo(name)} twice. Name each column once.")
        seen.add((field, name))
        if field == "models" or (field == "predictions" and paired):
            yield Use(field, (name,), ("models", models, "scores" if field == "models" else field))
            models += 1
        elif field == "segments":
            yield Use(field, (name,), (field, name))
        elif times[field] == 1:
            yield Use(field, (name,), (field,))
        elif _KINDS[field].is_matrix:
            yield Use(field, (name,), (field,), entries[field])
            entries[field] += 1
        else:
            raise invalid((field,), "With `arms`, one column holds every model's predictions. Name it once.")


def _missing(use: Use, names: Sequence[str]) -> str:
    wanted = " or ".join(map(echo, use.names))
    remedy = f"Name the right one with `{use.field}=` in the query string."
    if "," in use.names[0]:
        remedy += " To name several, repeat the parameter."
    return f"The table has no column {wanted}; its columns are {echo_all(names) or 'none'}. {remedy}"


def _repeated(use: Use, names: Sequence[str], found: list[int]) -> str:
    first, second = (f"column {position + 1} ({echo(names[position])})" for position in found[:2])
    if names[found[0]].strip() == names[found[1]].strip():
        return f"The header has this name twice: as {first} and as {second}. Rename or remove one."
    return f"This could be {first} or {second}. Name one exactly, with `{use.field}=` in the query string."
