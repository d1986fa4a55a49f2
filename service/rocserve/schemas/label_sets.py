"""A column that has a set of labels in each row: tags, a top-k list or a conformal set."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from types import NoneType
from typing import Any

import numpy as np

from rocserve.core.arrays import Ints, concatenated_ranges
from rocserve.frozen import frozen
from rocserve.lazy import lazy
from rocserve.schemas.categories import Categories, to_categories
from rocserve.schemas.cells import CellError, as_rows, describe, first_misfit, first_true, is_null, plain
from rocserve.spelling import canonical

_ROWS = frozenset[type]({list, tuple, set, frozenset, NoneType})


@frozen
class LabelSets:
    """The labels of all rows, end to end in `entries`. A row may list a label twice, and a null row has length -1."""

    lengths: Ints
    entries: Categories

    @classmethod
    def of_entries(cls, lengths: Ints, entries: Categories) -> "LabelSets":
        """The sets, checked for null entries, and for rows of flags that would be read as the labels 0 and 1."""
        sets = cls(lengths, entries)
        if (null := entries.codes < 0).any():
            row = int(sets.row_of_entry[first_true(null)])
            raise CellError((row,), "Found null within a list of labels. Remove it: an empty list has no label.")
        is_rectangular = lengths.size and 2 < lengths[0] == lengths.min() == lengths.max()
        if is_rectangular and len(entries.names) <= 2 and {*map(canonical, entries.names)} <= {"0", "1"}:
            raise CellError(
                (0,), "Found a row of 0 and 1. List its labels, or send a `label_matrix` or `score_matrix`."
            )
        return sets

    def __len__(self) -> int:
        return len(self.lengths)

    @lazy
    def row_of_entry(self) -> Ints:
        return np.arange(len(self)).repeat(self.lengths.clip(0))

    def take(self, rows: Ints) -> "LabelSets":
        """The sets at these rows, and null at -1."""
        lengths, ends = np.append(self.lengths, -1)[rows], np.append(self.lengths.clip(0).cumsum(), 0)[rows]
        positions = concatenated_ranges(ends - lengths, lengths.clip(0))
        return LabelSets(lengths, replace(self.entries, codes=self.entries.codes[positions]))


def to_label_sets(value: object) -> LabelSets:
    if isinstance(value, LabelSets):
        return value
    rows = as_rows(value)
    if isinstance(rows, np.ndarray) and rows.ndim == 2:
        return _of_cells(np.full(len(rows), rows.shape[1]), rows.ravel())
    if not set(map(type, rows)) <= _ROWS:
        rows = [None if is_null(row) else plain(row) for row in rows]
    if not set(map(type, rows)) <= _ROWS:
        row = first_misfit(list(rows), _ROWS)
        raise CellError((row,), f'Found {describe(rows[row])}. Send a list of labels for each row, such as ["a", "b"].')
    sizes = (-1 if row is None else len(row) for row in rows) if None in rows else map(len, rows)
    lengths = np.fromiter(sizes, np.intp, len(rows))
    return _of_cells(lengths, list(chain.from_iterable(filter(None, rows))))


def _of_cells(lengths: Ints, cells: Sequence[Any] | np.ndarray) -> LabelSets:
    try:
        entries = to_categories(cells)
    except CellError as error:
        row = int(lengths.clip(0).cumsum().searchsorted(int(error.path[0]), "right"))
        raise CellError((row,), f"Within this list: {error}") from None
    return LabelSets.of_entries(lengths, entries)
