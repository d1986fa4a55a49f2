"""Columns that give the outcome away. Any model looks weak within their values, so they are not searched."""

import math

import numpy as np

from rocserve.core.arrays import Bools, Floats, sums_by_code
from rocserve.core.search.bins import COARSE_BINS, FEWEST_ROWS, BinnedScores, ratio
from rocserve.core.search.levels import Levels

_LEAKING_LOG_ODDS = math.log(10)
_STANDARD_ERRORS = 3
# Concordant pairs per discordant one: few enough for rounding and a few nulls to explain them.
_STRAY_PAIRS = 0.002
_STRAY_ERRORS = 0.02
# Beyond this many levels, coarse bins keep the table small.
_MANY_LEVELS = 2_000


def _rows_by_condition(model: BinnedScores, levels: Levels) -> tuple[Floats, Floats]:
    """The effective rows inside and outside each condition, by class, bin and condition."""
    cell, bins = (model.cell, model.bins) if levels.count <= _MANY_LEVELS else (model.coarse_cell_of_row, COARSE_BINS)
    codes = np.multiply(cell, levels.count, dtype=np.intp)
    codes += levels.of_row
    table = sums_by_code(codes, model.sample.mass, 2 * bins * levels.count).reshape(2, bins, -1)
    table *= ratio(model.total.class_sizes, model.total.mass.sum(axis=1))[:, None, None]
    inside = levels.summed(table)
    return inside, np.maximum(table.sum(axis=2, keepdims=True) - inside, 0)


def leaking_condition(model: BinnedScores, levels: Levels, counts_errors: bool) -> int | None:
    """The condition that most clearly gives the outcome away, if any does.

    Either its odds ratio is beyond 10, both crude and matched on the score (Mantel and Haenszel 1959), or it selects
    the model's errors. If the outcome is an error, it must also hold nearly all of them; otherwise it is a slice.
    """
    inside, outside = _rows_by_condition(model, levels)
    cells = np.array([inside.sum(axis=1), outside.sum(axis=1)]) + 0.5
    crude = np.log(cells[0, 1] * cells[1, 0] / (cells[0, 0] * cells[1, 1]))
    weights = ratio(1, (inside + outside)[..., :1].sum(axis=0))
    more, fewer = ((weights * inside[side] * outside[1 - side]).sum(axis=0) + 0.25 for side in (1, 0))
    sign, error = np.sign(crude), np.sqrt((1 / cells).sum(axis=(0, 1)))
    leaks = np.minimum(sign * crude - _STANDARD_ERRORS * error, sign * np.log(more / fewer)) > _LEAKING_LOG_ODDS
    if counts_errors:
        leaks &= cells[1, 1] - 0.5 <= _STRAY_ERRORS * cells[0, 1]
    if leaks.any():
        # Of two complementary conditions, the smaller is named.
        return int(np.argmax(leaks * np.abs(crude) / error * (1 + 1e-6 * (cells[0].sum(0) < cells[1].sum(0)))))
    has_both_classes = (cells.min(axis=(0, 1)) > FEWEST_ROWS / 2) & (not counts_errors)
    # The ranges of a row's loss hold the lowest positives and the highest negatives. One weak segment is not that.
    is_worst = _is_below(inside[1], outside[1]) & _is_below(outside[0], inside[0])
    leaks = has_both_classes & (_is_below(inside[1], inside[0]) | (is_worst & (np.count_nonzero(is_worst) > 2)))
    return int(np.where(leaks, cells[0].sum(axis=0), np.inf).argmin()) if leaks.any() else None


def _is_below(lower: Floats, upper: Floats) -> Bools:
    """Whether one set of rows scores below another, apart from some ties. Both are given by bin and condition."""
    above = (lower[1:] * upper.cumsum(axis=0)[:-1]).sum(axis=0)
    below = (upper[1:] * lower.cumsum(axis=0)[:-1]).sum(axis=0)
    return (above < _STRAY_PAIRS * below) & (2 * below > lower.sum(axis=0) * upper.sum(axis=0))  # type: ignore[no-any-return]
