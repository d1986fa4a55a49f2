"""Score matrices whose rows give their scores by class name, in any order, as Hugging Face pipelines do."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocserve.errors import echo
from rocserve.formats.ordering import by_number
from rocserve.frozen import frozen
from rocserve.schemas.categories import Categories
from rocserve.schemas.cells import CellError

_EVERY_CLASS = (
    "Every row needs a score for every class: ask the model for all, as `top_k=None` does in Hugging Face. "
    "For the best of two classes alone, use `predictions` and `confidences`."
)


@frozen
class ClassScores:
    matrix: NDArray[np.float64]
    classes: list[str]
    """The classes in natural sort order, in which LABEL_2 comes before LABEL_10."""

    def __len__(self) -> int:
        return len(self.matrix)


def gather_scores(lengths: NDArray[Any], names: Categories, scores: NDArray[np.float64]) -> ClassScores:
    """The matrix for all rows' concatenated entries, of which each row has `lengths`. A row with none is null."""
    rows = np.repeat(np.arange(len(lengths)), lengths)
    if (names.codes < 0).any():
        raise CellError((int(rows[names.codes.argmin()]),), "An entry has no `label`. Give each score its class.")
    classes = sorted({names.names[code] for code in np.unique(names.codes).tolist()}, key=by_number)
    position = {name: at for at, name in enumerate(classes)}
    columns = np.array([position.get(name, -1) for name in names.names], np.intp)[names.codes]
    if (short := (lengths > 0) & (lengths < len(classes))).any():
        row = int(short.argmax())
        raise _lacks(row, classes[np.setdiff1d(np.arange(len(classes)), columns[rows == row])[0]])
    cells = rows * len(classes) + columns
    if len(cells) and (times := np.bincount(cells)).max() > 1:
        row, column = divmod(int(times.argmax()), len(classes))
        raise CellError((row,), f"The class {echo(classes[column])} has two scores in this row. Give it one.")
    matrix = np.full((len(lengths), len(classes)), np.nan)
    matrix.reshape(-1)[cells] = scores
    return ClassScores(matrix, classes)


def of_columns(columns: dict[str, NDArray[Any]]) -> ClassScores:
    classes = sorted(columns, key=by_number)
    return ClassScores(np.column_stack([columns[name] for name in classes]), classes)


def concatenate_scores(parts: Sequence[ClassScores]) -> ClassScores:
    classes, row = {name for part in parts for name in part.classes}, 0
    for part in parts:
        if lacking := classes.difference(part.classes):
            raise _lacks(row, min(lacking))
        row += len(part)
    return ClassScores(np.concatenate([part.matrix for part in parts]), parts[0].classes)


def _lacks(row: int, name: str) -> CellError:
    return CellError((row,), f"This row has no score for {echo(name)}. {_EVERY_CLASS}")
