"""Columns that nearly follow from the score or the label. Inside their values, any model looks weak.

`mass` and `squares` are one model's weights and squared weights by class, bin of the scores and level of the column.
"""

import numpy as np

from rocserve.core.arrays import Floats, Ints
from rocserve.core.counting.problem import BinaryProblem
from rocserve.core.metrics import roc
from rocserve.core.search.screening import FEWEST_ROWS, binned_area

# The share of the label's variance that is left within the levels of a copy of it.
_LEFT_BY_A_COPY = 0.5
# The ROC AUC among rows that the model got wrong is 0, but for ties.
_ALL_WRONG = 0.001
# Discordant pairs per concordant one: few enough for rounding and a few nulls to explain them.
_STRAY_PAIRS = 0.002
# Somers' D of the score on the column. Normal scores reach the second at a correlation of about 0.6.
_CLOSELY_RELATED = 0.85
_RELATED = 0.45
# A numeric column with this share of the model's Gini is a rival model, and less of a relation is enough.
_AS_GOOD = 0.75
_SOMEWHAT_RELATED = 0.15
# A related column of values is still searched if the model keeps this share of its Gini in half of them.
_KEPT_WITHIN = 0.75
# Times the square of Somers' D: several times what normal scores lose, since estimates stray too.
_LOST_TO_NARROWING = 0.25
_LOST_TO_A_LEAK = 0.25
# Times the best level's lead over chance. An inverted segment loses twice that.
_LOST_IN_A_TAIL = 1.7


def follows_label(mass: Floats, squares: Floats) -> bool:
    """By how often two rows of one level differ in class, against any two rows. Rare levels do not bias that."""
    (positives, negatives), squares = mass.sum(axis=1), squares.sum(axis=(0, 1))
    rows = positives + negatives
    pairs = rows * rows - squares
    counted = rows * (pairs > 1e-9 * squares)
    expected = counted.sum() * positives.sum() * negatives.sum() / rows.sum() ** 2
    left = np.sum(counted * positives * negatives / pairs, where=counted > 0) / expected
    return bool(expected * rows.sum() / squares.sum() >= FEWEST_ROWS and left < _LEFT_BY_A_COPY)


def follows_errors(mass: Floats, is_numeric: bool, by_level: BinaryProblem) -> bool:
    """Whether it is computed from the score and the label, as a row's loss is, or whether the model was right.

    Its levels are then ranges of the score within each class, but not overall. `by_level` has a slice for each level.
    """
    if not (_are_ranges(mass[0]) and _are_ranges(mass[1])) or is_cut_from_score(mass):
        return False
    return is_numeric or bool(np.any(roc.area(by_level.tally) < _ALL_WRONG))


def is_cut_from_score(mass: Floats) -> bool:
    """Whether its levels are ranges of the score, as those of the predicted class are."""
    return _are_ranges(mass.sum(axis=0))


def follows_score(mass: Floats, is_numeric: bool) -> bool:
    """Whether it orders the rows much as the score does, as another model's output would."""
    order, relation = _pairs_with_score(mass.sum(axis=0))[0], _somers_d(mass)
    right, wrong = _pairs(mass.sum(axis=1)[::-1, order])
    # Rows that all get one fallback score have a place in that order too, but their labels do not bear it out.
    if not (right - wrong) / (right + wrong) / _gini(mass) >= 0.5:
        return False
    if is_numeric:
        is_rival = (right - wrong) / mass[0].sum() / mass[1].sum() / _gini(mass) >= _AS_GOOD
        return relation >= (_SOMEWHAT_RELATED if is_rival else _RELATED)
    # A leak narrows the scores in most of its levels. One weak level must not get its own column skipped.
    areas = _areas(mass)
    is_narrowed = areas.size and (2 * areas[areas.size // 2] - 1) / _gini(mass) < _KEPT_WITHIN
    return relation >= (_RELATED if is_narrowed else _CLOSELY_RELATED)


def largest_loss(mass: Floats, is_numeric: bool) -> float:
    """The most ROC AUC that a level may lose just because its column is a leak."""
    if is_cut_from_score(mass):
        # In a tail of the scores, a sound model may rank backwards. An inverted segment loses still more.
        return max(_LOST_TO_A_LEAK, _LOST_IN_A_TAIL * (_areas(mass).max(initial=0) - 0.5))
    # Within a range of a rival's score, the model can be left at chance.
    return max(_LOST_TO_A_LEAK, _gini(mass) / 2 * is_numeric)


def narrowing(mass: Floats) -> float:
    """How much area a range of a numeric column may lose just by being narrower than the outermost ones.

    Within it the scores vary less, if they go with the column. That is slight, but a million rows would show it.
    """
    return _LOST_TO_NARROWING * _somers_d(mass) ** 2


def _gini(mass: Floats) -> float:
    return 2 * float(binned_area(mass.sum(axis=2))) - 1


def _areas(mass: Floats) -> Floats:
    """Those of the levels that have both classes, in ascending order."""
    return np.sort(binned_area(mass)[mass.sum(axis=1).all(axis=0)])


def _somers_d(mass: Floats) -> float:
    """Of the score on the order of the levels (Somers 1962)."""
    _, concordant, discordant = _pairs_with_score(mass.sum(axis=0))
    by_level = mass.sum(axis=(0, 1))
    return float(np.nan_to_num((concordant - discordant) / ((by_level.sum() ** 2 - by_level @ by_level) / 2)))


def _are_ranges(rows: Floats) -> bool:
    """Whether the levels are ranges of the score among some rows, which are given by bin and level."""
    _, concordant, discordant = _pairs_with_score(rows)
    return bool(discordant <= _STRAY_PAIRS * concordant)


def _pairs_with_score(rows: Floats) -> tuple[Ints, np.float64, np.float64]:
    """The levels in the order of their mean scores, and the pairs of rows whose scores agree and disagree with it."""
    order = np.nan_to_num(np.arange(len(rows)) @ rows / rows.sum(axis=0)).argsort(kind="stable")
    return order, *_pairs(rows[:, order])


def _pairs(table: Floats) -> tuple[np.float64, np.float64]:
    """The mass of the pairs of rows that a table's two axes put in the same order, and in opposite orders."""
    earlier = table.cumsum(axis=0) - table
    to_here = earlier.cumsum(axis=1)
    return (table * (to_here - earlier)).sum(), (table * (to_here[:, -1:] - to_here)).sum()
