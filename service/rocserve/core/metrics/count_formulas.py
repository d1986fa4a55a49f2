"""Metrics as formulas of the four confusion counts.

A formula uses only + - * /, powers and comparisons of real parts, so that it works on arrays, and on complex numbers
for complex-step differentiation.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from rocserve.core.arrays import Amount, Floats
from rocserve.core.counting.tally import Counts
from rocserve.core.inference.influence import times
from rocserve.core.inference.statistic import NON_NEGATIVE, UNIT, Bounds
from rocserve.frozen import frozen
from rocserve.lazy import lazy

Outcomes = tuple[int, ...]

# The imaginary step, relative to the count. The derivative's error is of the order of its square.
COMPLEX_STEP = 1e-10
COMPLEX_STEPS = 1 + 1j * COMPLEX_STEP * np.eye(4)

# Positions in `Counts`.
_POSITIVES, _NEGATIVES, _ALL = (0, 1), (2, 3), (0, 1, 2, 3)


@frozen
class CountFormula:
    """A function of tp, fn, fp and tn, with the properties that its confidence interval depends on."""

    function: Callable[[Counts], Amount]
    undefined_when: Amount
    bounds: Bounds = UNIT
    denominators: tuple[Outcomes, ...] = (_POSITIVES, _NEGATIVES)
    """The metric's effective sample size is that of the smallest of these sets of outcomes."""
    sides: tuple[dict[int, Amount], ...] = ()
    """For a proportion: the weight of each outcome among the hits, and among the misses."""
    is_zero_if_undefined: Amount = False
    """Whether a class for which it is undefined counts as 0 in an average, as with scikit-learn's `zero_division=0`."""
    members: tuple["CountFormula", ...] = ()
    """For stacked formulas, the single ones."""

    @staticmethod
    @lru_cache(maxsize=16)
    def stacked(*members: "CountFormula") -> "CountFormula":
        """Several formulas as one, whose values and properties have an axis of metrics before that of the slices.

        On few rows, a metric's cost is that of its numpy calls, and stacked metrics share those.
        """

        def column(values: Iterable[object], dtype: type = float) -> Amount:
            return np.array(list(values), dtype)[:, None]

        return CountFormula(
            lambda counts: np.stack([each.function(counts) for each in members], axis=-2),
            column((each.undefined_when for each in members), object),
            (column(each.bounds[0] for each in members), column(each.bounds[1] for each in members)),
            sides=tuple(
                {at: column(each.sides[side].get(at, 0) if each.sides else 0 for each in members) for at in _ALL}
                for side in (0, 1)
            ),
            is_zero_if_undefined=column((each.is_zero_if_undefined for each in members), bool),
            members=members,
        )

    def __call__(self, counts: Counts) -> Amount:
        return self.function(counts)

    def hits_and_misses(self, counts: Counts) -> list[Amount]:
        terms = ([times(worth, counts[at], False) for at, worth in side.items()] for side in self.sides)
        return [sum(others, first) for first, *others in terms]

    def gradient(self, counts: Floats) -> Floats:
        """The gradient at one set of four nonzero counts, by complex-step differentiation."""
        return self(Counts(*(counts[:, None] * COMPLEX_STEPS))).imag / COMPLEX_STEP / counts  # type: ignore[no-any-return]

    @lazy
    def is_proportion(self) -> Amount:
        return np.array([[each.is_proportion] for each in self.members]) if self.members else bool(self.sides)

    @lazy
    def is_within_class(self) -> Amount:
        if self.members:
            return np.array([[each.is_within_class] for each in self.members])
        return self.denominators in ((_POSITIVES,), (_NEGATIVES,))


def proportion(sides: Callable[[Counts], tuple[Amount, Amount]], undefined_when: str) -> CountFormula:
    """A metric of the form hits / (hits + misses)."""

    def function(counts: Counts) -> Amount:
        hits, misses = sides(counts)
        return hits / (hits + misses)

    hits, misses = ({at: float(side[at]) for at in _ALL if side[at]} for side in sides(Counts(*np.eye(4))))
    return CountFormula(function, undefined_when, denominators=(tuple(sorted(hits | misses)),), sides=(hits, misses))


def f_beta(beta: float) -> CountFormula:
    return proportion(lambda c: ((1 + beta**2) * c.tp, beta**2 * c.fn + c.fp), "no row is positive or predicted so")


def cost(cost_fp: float, cost_fn: float) -> CountFormula:
    bounds = 0.0, max(cost_fp, cost_fn)
    return CountFormula(lambda c: (cost_fp * c.fp + cost_fn * c.fn) / sum(c), _NO_ROWS, bounds, (_ALL,))


def savings(cost_fp: float, cost_fn: float) -> CountFormula:
    def function(c: Counts) -> Amount:
        of_none, of_all = cost_fn * (c.tp + c.fn), cost_fp * (c.fp + c.tn)
        return 1 - (cost_fp * c.fp + cost_fn * c.fn) / np.where(np.real(of_none) <= np.real(of_all), of_none, of_all)

    return CountFormula(function, "always predicting one of the classes costs nothing", (-np.inf, 1.0))


def _mcc(c: Counts) -> Amount:
    # Two roots, since a product of four weights could underflow.
    return (c.tp * c.tn - c.fp * c.fn) / (
        ((c.tp + c.fp) * (c.tp + c.fn)) ** 0.5 * ((c.tn + c.fp) * (c.tn + c.fn)) ** 0.5
    )


def _kappa(c: Counts) -> Amount:
    return 2 * (c.tp * c.tn - c.fp * c.fn) / ((c.tp + c.fp) * (c.fp + c.tn) + (c.tp + c.fn) * (c.fn + c.tn))


_NO_ROWS = "there are no rows"
_NO_POSITIVES = "there are no positives"
_NO_NEGATIVES = "there are no negatives"

MCC = CountFormula(_mcc, "the labels, or the predictions, are all the same")
KAPPA = CountFormula(_kappa, "the labels and the predictions are all the same")
PRECISION = replace(proportion(lambda c: (c.tp, c.fp), "no row is predicted positive"), is_zero_if_undefined=True)
RECALL = proportion(lambda c: (c.tp, c.fn), _NO_POSITIVES)
SPECIFICITY = proportion(lambda c: (c.tn, c.fp), _NO_NEGATIVES)
FPR = proportion(lambda c: (c.fp, c.tn), _NO_NEGATIVES)
FNR = proportion(lambda c: (c.fn, c.tp), _NO_POSITIVES)
FLAGGED_RATE = proportion(lambda c: (c.tp + c.fp, c.fn + c.tn), _NO_ROWS)
LIFT = CountFormula(lambda c: RECALL(c) / FLAGGED_RATE(c), "no row is positive, or none is predicted so", NON_NEGATIVE)
