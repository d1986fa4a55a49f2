"""The output of zero-shot pipelines: a list `scores` in descending order, beside a list `labels` in the same order."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocserve.formats import texts
from rocserve.formats.tables import values
from rocserve.formats.tables.class_scores import gather_scores
from rocserve.formats.tables.columns import Column, is_null
from rocserve.formats.tables.specs import OTHER, ColumnSpec
from rocserve.formats.tables.table import SourceTable
from rocserve.schemas.cells import CellError
from rocserve.spelling import folded


def label_specs(specs: Iterable[ColumnSpec]) -> list[ColumnSpec]:
    """An optional spec for the `labels` beside each requested matrix that is named `scores`."""
    found = []
    for spec in specs:
        parent, slash, name = spec.names[0].rpartition("/")
        if spec.takes_lists and spec.field != "label_matrix" and folded(name) == "scores":
            found.append(ColumnSpec(OTHER, (f"{parent}{slash}labels",), (OTHER, *spec.path)))
    return found


def name_scores(table: SourceTable, specs: Iterable[ColumnSpec]) -> None:
    """Pairs each matrix with its lists of class names, if the table has them, and removes those from the table."""
    by_path = {spec.path: spec for spec in table.columns}
    for of_labels in specs:
        if (found := by_path.get(of_labels.path)) is None:
            continue
        cells, spec = table.columns.pop(found), by_path[of_labels.path[1:]]
        del table.origins[found]
        matrix = table.columns[spec]
        if isinstance(cells, pl.Series) and cells.dtype.is_nested() and isinstance(matrix, np.ndarray):
            with spec.reporting_errors():
                table.columns[spec] = _paired(cells, matrix) if matrix.ndim == 2 else matrix


def _paired(cells: pl.Series, matrix: NDArray[np.float64]) -> Column:
    """The scores by class; or the matrix as it is, if the cells are not lists of as many class names."""
    lists, width = _lists_of_text(cells), matrix.shape[1]
    fits = (lists.list.len() == width).fill_null(False).to_numpy()
    if not fits.any():
        return matrix
    has_scores = ~is_null(matrix)
    if (unfit := has_scores & ~fits).any():
        raise CellError((int(unfit.argmax()),), f"This row has {width} scores, but not as many `labels` beside them.")
    names = texts.categorize(lists.filter(pl.Series(has_scores)).explode(empty_as_null=False))
    return gather_scores(has_scores * width, names, matrix[has_scores].ravel())


def _lists_of_text(cells: pl.Series) -> pl.Series:
    """Each cell as a list of text, or null if it is something else."""
    lists = pl.Series(dtype=pl.List(pl.String))
    if isinstance(cells.dtype, pl.List):
        is_text = cells.dtype.inner in (pl.String, pl.Categorical, pl.Enum)
        return cells.cast(lists.dtype) if is_text else lists.clear(len(cells))
    # The same few orders of the classes recur, so only the distinct cells are parsed.
    distinct = texts.categorize(texts.as_text(cells))
    try:
        parsed = values.parse_cells(texts.names_of(distinct))
        parsed = [each if isinstance(each, list) and set(map(type, each)) == {str} else None for each in parsed]
        return pl.Series([*parsed, None], dtype=lists.dtype).gather(distinct.codes)
    except (CellError, UnicodeEncodeError, TypeError):
        return lists.clear(len(cells))
