"""The source of each column of a request, so that an error can name its file, column and row."""

from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from rocserve.errors import Path, echo
from rocserve.formats.places import parameter_place
from rocserve.formats.tables.specs import ColumnSpec
from rocserve.frozen import frozen


@frozen
class Origin:
    column: str
    parts: Sequence[tuple[str, int]]
    """The title and the number of rows of each part of the table."""
    matches: NDArray[Any] | None = None
    """For a column from `truth`: the row there that matches each of the request's rows, or -1."""

    def place(self, row: int | None = None, entry: int | None = None) -> str:
        """A place for a message, such as `File 'a.csv', column 'score', row 18`."""
        column = f"column {echo(self.column, 100)}"
        if row is None:
            return _sentence(self.parts[0][0] if len(self.parts) == 1 else "", column)
        if self.matches is not None:
            if self.matches[row] < 0:
                return _sentence(column, f"for row {row + 1}, which has no truth")
            row = int(self.matches[row])
        title = self.parts[-1][0]
        for earlier, rows in self.parts[:-1]:
            if row < rows:
                title = earlier
                break
            row -= rows
        return _sentence(title, column, f"row {row + 1}", "" if entry is None else f"entry {entry + 1}")


def place_in(origins: Mapping[ColumnSpec, Origin], path: Path, title: str = "") -> str:
    # A model is one column, whichever of its fields the path leads to.
    is_one_of_many = path[0] == "models" or any(len(spec.path) > 1 and spec.path[0] == path[0] for spec in origins)
    root = path[: 2 if is_one_of_many else 1]
    specs = [spec for spec in origins if spec.path[: len(root)] == root]
    if path[0] == "models":
        specs = [spec for spec in specs if (spec.field == "confidences") == (path[2:3] == ("confidences",))] or specs
    steps = [step for step in path[len(root) :] if isinstance(step, int)]
    if len(specs) > 1 and len(steps) == 2:
        specs = [specs[steps.pop()]]
    if len(specs) != 1 or path == ("models",):
        parameter = parameter_place(path, "row" if specs else "value")
        return _sentence(title, parameter[0].lower() + parameter[1:])
    return origins[specs[0]].place(*steps[:2])


def _sentence(*pieces: str) -> str:
    text = ", ".join(filter(None, pieces))
    return text[0].upper() + text[1:]
