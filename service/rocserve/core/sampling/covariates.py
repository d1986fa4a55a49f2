"""What is known of every row, labelled or not, with the rows that agree in all of it merged into cells."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from rocserve.core.arrays import Bools, Floats, Ints, combined, distinct_sorted, sort_with_order, sums_by_code
from rocserve.core.counting.problem import Scores
from rocserve.frozen import frozen
from rocserve.lazy import lazy

_MOST_DISTINCT_SCORES = 2_000

Kind = Literal["score", "prediction", "stratum"]


@frozen
class Covariate:
    """A column of scores, or of categories numbered from 0."""

    kind: Kind
    title: str
    values: Floats | Ints
    names: Sequence[str] = ()
    """For categories: how a description writes each."""
    threshold: float | None = None
    higher_is_positive: bool = True


class CovariateLevels(NamedTuple):
    """A covariate's level in each cell. A score's levels are those of the labelled rows, and the gaps between them."""

    covariate: Covariate
    of_cell: Ints
    extremes: Floats | None = None
    """For scores: the lowest and the highest score of each level, as two rows."""


@frozen
class CovariateTable:
    """The number of observations in each cell, and of labelled ones. No cell is empty."""

    columns: list[CovariateLevels]
    rows: Floats
    labelled: Floats
    locate: Callable[[], Ints]
    """A function that returns the cell of each labelled row."""

    def levels(self, kind: Kind) -> list[Ints]:
        return [column.of_cell for column in self.columns if column.covariate.kind == kind]

    @lazy
    def predictions(self) -> list[Ints | Bools]:
        """Each model's predicted class in each cell, if it predicts any."""
        predictions: list[Ints | Bools] = []
        for covariate, of_cell, extremes in self.columns:
            if covariate.kind == "prediction":
                predictions.append(of_cell)
            elif covariate.threshold is not None and extremes is not None:
                lowest = Scores(extremes[0], covariate.higher_is_positive)
                predictions.append(lowest.flagged_at(covariate.threshold)[of_cell])
        return predictions

    def totals(self, codes: Ints) -> tuple[Floats, Floats]:
        """The observations and the labelled ones at each code, given a code for each cell."""
        return sums_by_code(codes, self.rows, 0), sums_by_code(codes, self.labelled, 0)


def table_of(covariates: Sequence[Covariate], labelled: Ints, counts: Floats | None) -> CovariateTable:
    """The table of some rows. `labelled` has the positions of those with a label."""
    if len(covariates) == 1 and covariates[0].kind == "score" and counts is None:
        return _table_of_one_score(covariates[0], labelled)
    by_row = [_levels_by_row(each, labelled) for each in covariates]
    cell = combined([each.of_cell for each in by_row])
    row = np.empty(int(cell.max()) + 1, np.intp)
    row[cell] = np.arange(cell.size)
    own = cell[labelled]
    seen = sums_by_code(own, None if counts is None else counts[labelled], row.size)
    columns = [each._replace(of_cell=each.of_cell[row]) for each in by_row]
    return CovariateTable(columns, sums_by_code(cell, counts, row.size), seen, lambda: own)


def _table_of_one_score(score: Covariate, labelled: Ints) -> CovariateTable:
    """The table of a single column. Counting sorted scores is three times as fast as locating each row."""
    lengths, extremes = _runs(np.sort(score.values).astype(np.float64, copy=False), score, labelled)
    own = score.values[labelled]
    seen = np.diff(np.sort(own).searchsorted(extremes[1], "right"), prepend=0).astype(np.float64)
    levels = CovariateLevels(score, np.arange(lengths.size), extremes)
    return CovariateTable([levels], lengths.astype(np.float64), seen, lambda: extremes[1].searchsorted(own))


def _levels_by_row(covariate: Covariate, labelled: Ints) -> CovariateLevels:
    """A covariate's levels, with each row as a cell."""
    if covariate.kind != "score":
        return CovariateLevels(covariate, covariate.values.astype(np.intp, copy=False))
    ordered, order = sort_with_order(np.ascontiguousarray(covariate.values, np.float64))
    lengths, extremes = _runs(ordered, covariate, labelled)
    levels = np.empty(order.size, np.int16)
    levels[order] = np.arange(lengths.size, dtype=np.int16).repeat(lengths)
    return CovariateLevels(covariate, levels, extremes)


def _runs(ordered: Floats, score: Covariate, labelled: Ints) -> tuple[Ints, Floats]:
    """The length of each level of the sorted scores that has rows, and its lowest and highest score."""
    seen = np.sort(score.values[labelled])[:: -(-labelled.size // _MOST_DISTINCT_SCORES)].astype(np.float64)
    if score.threshold is not None:
        seen = np.append(seen, score.threshold)
    starts = ordered.searchsorted(distinct_sorted(seen, np.nextafter(seen, np.inf)))
    edges = np.unique(np.concatenate([[0, ordered.size], starts]))
    return np.diff(edges), ordered[np.array([edges[:-1], edges[1:] - 1])]
