"""Columns that nearly follow from the score or the label. Inside their values, any model looks weak.

Each function takes one model's masses, or squared weights, by class, bin of the scores and level of the column.
"""

import numpy as np

from rocserve.core.arrays import Floats, Ints
from rocserve.core.references import area_weights
from rocserve.core.search.evidence import FEWEST_ROWS, binned_area

# The share of the label's variance that is left within a column's levels: by themselves, and together with the score.
_LEFT_BY_A_COPY = 0.5
_LEFT_BY_AN_ERROR = 0.2
# Somers' D of the score. Normal scores reach the second at a correlation of about 0.6.
_DETERMINED = 0.85
_RELATED = 0.45
# A numeric column with this share of the model's Gini is a rival model, and less of a relation is enough.
_AS_GOOD = 0.75
_SOMEWHAT_RELATED = 0.15
# A related column of values is still searched if the model keeps this share of its Gini within them.
_KEPT_WITHIN = 0.75
# Times the square of Somers' D: several times what normal scores lose, since estimates stray too.
_LOST_TO_NARROWING = 0.25


def follows_label(mass: Floats, squares: Floats) -> bool:
    return _label_left(mass.sum(axis=1, keepdims=True), squares.sum(axis=1, keepdims=True)) < _LEFT_BY_A_COPY


def follows_errors(mass: Floats, squares: Floats) -> bool:
    """Whether it gives the label away once the score is known, as a row's loss does, or whether it was right."""
    return _label_left(mass, squares) < _LEFT_BY_AN_ERROR


def follows_score(mass: Floats, is_numeric: bool) -> bool:
    """Whether it orders the rows as the score does, and is about as right to.

    Rows that all get one fallback score have a place in that order too. Their labels do not bear it out.
    """
    order, with_score = _relation(mass)
    right, wrong = _pairs(mass.sum(axis=1)[::-1, order])
    gini, weights = 2 * binned_area(mass.sum(axis=2)) - 1, area_weights(mass.sum(axis=1))
    if not (right - wrong) / (right + wrong) / gini >= 0.5:
        return False
    if is_numeric and (right - wrong) / mass[0].sum() / mass[1].sum() / gini >= _AS_GOOD:
        return bool(with_score >= _SOMEWHAT_RELATED)
    within = 2 * np.nansum(weights * binned_area(mass)) / weights.sum() - 1
    return bool(with_score >= (_RELATED if is_numeric or within / gini < _KEPT_WITHIN else _DETERMINED))


def narrowing(mass: Floats) -> float:
    """How much area a range of a numeric column may lose just by being narrower than the outermost ones.

    Within it the scores vary less, if they go with the column. That is slight, but a million rows would show it.
    """
    return float(_LOST_TO_NARROWING * np.nan_to_num(_relation(mass)[1]) ** 2)


def _relation(mass: Floats) -> tuple[Ints, np.float64]:
    """The levels in the order of their mean scores, and Somers' (1962) D of the score on that order."""
    rows = mass.sum(axis=0)
    by_level = rows.sum(axis=0)
    order = np.nan_to_num(np.arange(len(rows)) @ rows / by_level).argsort(kind="stable")
    agreeing, disagreeing = _pairs(rows[:, order])
    return order, (agreeing - disagreeing) / ((by_level.sum() ** 2 - by_level @ by_level) / 2)


def _pairs(table: Floats) -> tuple[np.float64, np.float64]:
    """The mass of the pairs of rows that a table's two axes put in the same order, and in opposite orders."""
    earlier = table.cumsum(axis=0) - table
    to_here = earlier.cumsum(axis=1)
    return (table * (to_here - earlier)).sum(), (table * (to_here[:, -1:] - to_here)).sum()


def _label_left(mass: Floats, squares: Floats) -> float:
    """How often two rows of one bin and level differ in class, against two of one bin. Rare levels do not bias it."""
    cell, squares = mass.sum(axis=0), squares.sum(axis=0)
    pairs = cell * cell - squares
    counted = cell * (pairs > 1e-9 * squares)
    share = mass[0].sum(axis=1, keepdims=True) / cell.sum(axis=1, keepdims=True)
    expected = np.nansum(counted * share * (1 - share))
    if not expected * cell.sum() / squares.sum() >= FEWEST_ROWS:
        return 1.0
    return float(np.sum(counted * mass[0] * mass[1] / pairs, where=counted > 0) / expected)
