"""The source of each column of a request, so that an error can name its file, column and row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from rocserve.errors import Path, echo
from rocserve.formats.places import parameter_place
from rocserve.formats.tables.uses import ColumnRequest


@dataclass(frozen=True)
class RowRange:
    """A part's name and its number of rows."""

    title: str
    rows: int


@dataclass(frozen=True, eq=False)
class Origin:
    column: str
    spans: Sequence[RowRange]
    matches: NDArray[Any] | None = None
    """For a column from `truth`: the row there that matches each of the request's rows, or -1."""

    def place(self, row: int | None = None, entry: int | None = None) -> str:
        """A place for a message, such as `File 'a.csv', column 'score', row 18`."""
        column = f"column {echo(self.column, 100)}"
        if row is None:
            return _sentence(self.spans[0].title if len(self.spans) == 1 else "", column)
        if self.matches is not None:
            if self.matches[row] < 0:
                return _sentence(column, f"for row {row + 1}, which has no truth")
            row = int(self.matches[row])
        title = self.spans[-1].title
        for span in self.spans[:-1]:
            if row < span.rows:
                title = span.title
                break
            row -= span.rows
        return _sentence(title, column, f"row {row + 1}", "" if entry is None else f"entry {entry + 1}")


def place_in(origins: Mapping[ColumnRequest, Origin], path: Path, title: str = "") -> str:
    # A model is one column, whichever of its fields the path leads to.
    is_one_of_many = path[0] == "models" or any(len(use.path) > 1 and use.path[0] == path[0] for use in origins)
    root = path[: 2 if is_one_of_many else 1]
    uses = [use for use in origins if use.path[: len(root)] == root]
    if path[0] == "models":
        uses = [use for use in uses if (use.field == "confidences") == (path[2:3] == ("confidences",))] or uses
    steps = [step for step in path[len(root) :] if isinstance(step, int)]
    if len(uses) > 1 and len(steps) == 2:
        uses = [uses[steps.pop()]]
    if len(uses) != 1 or path == ("models",):
        parameter = parameter_place(path, "row" if uses else "value")
        return _sentence(title, parameter[0].lower() + parameter[1:])
    return origins[uses[0]].place(*steps[:2])


def _sentence(*pieces: str) -> str:
    text = ", ".join(filter(None, pieces))
    return text[0].upper() + text[1:]
