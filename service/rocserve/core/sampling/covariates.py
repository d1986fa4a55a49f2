"""What is known of every row, labelled or not, with the rows that agree in all of it merged into cells."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from rocserve.core.arrays import Bools, Floats, Ints, combined, distinct_sorted, sort_with_order, sums_by_code
from rocserve.core.counting.problem import Scores

_MOST_DISTINCT_SCORES = 2_000


@dataclass(frozen=True, eq=False)
class Covariate:
    """A column of scores, or of categories numbered from 0."""

    values: Floats | Ints
    threshold: float | None = None
    lower_is_positive: bool = False

    @property
    def is_score(self) -> bool:
        return self.values.dtype.kind == "f"


@dataclass(frozen=True, eq=False)
class CovariateLevels:
    """A covariate's level in each cell. A score's levels are those of the labelled rows, and the gaps between them."""

    of_cell: Ints
    extremes: Floats | None = None
    """For scores: the lowest and the highest score of each level, as two rows."""
    is_flagged: Bools | None = None
    """For scores with a threshold: whether each cell is predicted positive."""


@dataclass(frozen=True, eq=False)
class CovariateTable:
    """The number of observations in each cell, and of labelled ones. No cell is empty."""

    columns: list[CovariateLevels]
    rows: Floats
    labelled: Floats
    locate: Callable[[], Ints]
    """A function that returns the cell of each labelled row."""

    @classmethod
    def of(cls, covariates: Sequence[Covariate], labelled: Ints, counts: Floats | None) -> "CovariateTable":
        """The table of these rows. `labelled` has the positions of those with a label."""
        cuts = [_cuts(each, labelled) if each.is_score else None for each in covariates]
        if len(cuts) == 1 and cuts[0] is not None and counts is None:
            columns, rows, seen, locate = _of_one_score(covariates[0].values, cuts[0], labelled)
        else:
            by_row = [_levels(each.values, own) for each, own in zip(covariates, cuts, strict=True)]
            columns, rows, seen, locate = _of_rows(by_row, labelled, counts)
        return cls(list(map(_with_flags, covariates, columns)), rows, seen, locate)

    def totals(self, codes: Ints) -> tuple[Floats, Floats]:
        """The observations and the labelled ones at each code, given a code for each cell."""
        return sums_by_code(codes, self.rows, 0), sums_by_code(codes, self.labelled, 0)


_Cells = tuple[list[CovariateLevels], Floats, Floats, Callable[[], Ints]]


def _cuts(covariate: Covariate, labelled: Ints) -> Floats:
    """The least score of every level but the first."""
    seen = np.sort(covariate.values[labelled])[:: -(-labelled.size // _MOST_DISTINCT_SCORES)].astype(np.float64)
    if covariate.threshold is not None:
        seen = np.append(seen, covariate.threshold)
    return distinct_sorted(seen, np.nextafter(seen, np.inf))


def _with_flags(covariate: Covariate, levels: CovariateLevels) -> CovariateLevels:
    if covariate.threshold is None or levels.extremes is None:
        return levels
    flagged = Scores(levels.extremes[0], not covariate.lower_is_positive).flagged_at(covariate.threshold)
    return replace(levels, is_flagged=flagged[levels.of_cell])


def _runs(ordered: Floats, cuts: Floats) -> tuple[Ints, Floats]:
    """The length of each level that has rows, and its lowest and highest score."""
    edges = np.unique(np.concatenate([[0, ordered.size], ordered.searchsorted(cuts)]))
    return np.diff(edges), ordered[np.array([edges[:-1], edges[1:] - 1])]


def _of_one_score(scores: Floats | Ints, cuts: Floats, labelled: Ints) -> _Cells:
    """The cells of a single column. Counting sorted scores is three times as fast as locating each row."""
    lengths, extremes = _runs(np.sort(scores).astype(np.float64, copy=False), cuts)
    own = scores[labelled]
    seen = np.diff(np.sort(own).searchsorted(extremes[1], "right"), prepend=0).astype(np.float64)
    levels = CovariateLevels(np.arange(lengths.size), extremes)
    return [levels], lengths.astype(np.float64), seen, lambda: extremes[1].searchsorted(own)


def _levels(values: Floats | Ints, cuts: Floats | None) -> CovariateLevels:
    """The level of each row."""
    if cuts is None:
        return CovariateLevels(values.astype(np.intp, copy=False))
    ordered, order = sort_with_order(np.ascontiguousarray(values, np.float64))
    lengths, extremes = _runs(ordered, cuts)
    levels = np.empty(values.size, np.int16)
    levels[order] = np.arange(lengths.size, dtype=np.int16).repeat(lengths)
    return CovariateLevels(levels, extremes)


def _of_rows(by_row: list[CovariateLevels], labelled: Ints, counts: Floats | None) -> _Cells:
    cell = combined([each.of_cell for each in by_row])
    row = np.empty(int(cell.max()) + 1, np.intp)
    row[cell] = np.arange(cell.size)
    own = cell[labelled]
    seen = sums_by_code(own, None if counts is None else counts[labelled], row.size)
    columns = [CovariateLevels(each.of_cell[row], each.extremes) for each in by_row]
    return columns, sums_by_code(cell, counts, row.size), seen, lambda: own


def disagreement(predictions: Sequence[Ints | Bools]) -> Bools:
    """Whether any two of some models predict different classes."""
    return np.asarray(np.logical_or.reduce([first != second for first, second in pairwise(predictions)]))
