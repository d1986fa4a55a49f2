"""Every metric of the confusion counts, as one formula each.

A formula uses only + - * /, powers and choices by real parts, so that it works on arrays and, for its derivative,
on complex numbers.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from rocserve.core.arrays import Amount, Floats
from rocserve.core.statistic import NON_NEGATIVE, UNIT, Bounds
from rocserve.core.tally import Counts

Formula = Callable[[Counts], Amount]
Outcomes = tuple[int, ...]

# The imaginary step of a derivative, relative to the count. Its error is of the order of its square.
COMPLEX_STEP = 1e-10
COMPLEX_STEPS = 1 + 1j * COMPLEX_STEP * np.eye(4)

# Positions in `Counts`.
_POSITIVES, _NEGATIVES, _ALL = (0, 1), (2, 3), (0, 1, 2, 3)


@dataclass(frozen=True, eq=False)
class Metric:
    """A figure of the four counts."""

    formula: Formula
    undefined_when: str
    bounds: Bounds = UNIT
    denominators: tuple[Outcomes, ...] = (_POSITIVES, _NEGATIVES)
    """The metric's effective sample size is that of the smallest of these sets of outcomes."""
    sides: tuple[dict[int, float], dict[int, float]] | None = None
    """For a share: what each outcome counts among the hits, and among the misses."""

    def hits_and_misses(self, counts: Counts) -> list[Amount]:
        assert self.sides is not None
        terms = (
            [counts[at] if worth == 1 else counts[at] * worth for at, worth in side.items()] for side in self.sides
        )
        return [sum(others, first) for first, *others in terms]

    def gradient(self, counts: Floats) -> Floats:
        """At one set of four counts, none of which is 0."""
        return self.formula(Counts(*(counts[:, None] * COMPLEX_STEPS))).imag / COMPLEX_STEP / counts  # type: ignore[no-any-return]

    @property
    def is_within_class(self) -> bool:
        return self.denominators in ((_POSITIVES,), (_NEGATIVES,))


def share(sides: Callable[[Counts], tuple[Amount, Amount]], undefined_when: str) -> Metric:
    """A metric of the form hits / (hits + misses)."""

    def formula(counts: Counts) -> Amount:
        hits, misses = sides(counts)
        return hits / (hits + misses)

    hits, misses = ({at: float(side[at]) for at in _ALL if side[at]} for side in sides(Counts(*np.eye(4))))
    return Metric(formula, undefined_when, denominators=(tuple(sorted(hits | misses)),), sides=(hits, misses))


def _f_beta(beta: float) -> Metric:
    return share(
        lambda c: ((1 + beta**2) * c.tp, beta**2 * c.fn + c.fp), "there are no positives and nothing is flagged"
    )


def _mcc(c: Counts) -> Amount:
    # Two roots, since a product of four weights could underflow.
    return (c.tp * c.tn - c.fp * c.fn) / (
        ((c.tp + c.fp) * (c.tp + c.fn)) ** 0.5 * ((c.tn + c.fp) * (c.tn + c.fn)) ** 0.5
    )


def _kappa(c: Counts) -> Amount:
    return 2 * (c.tp * c.tn - c.fp * c.fn) / ((c.tp + c.fp) * (c.fp + c.tn) + (c.tp + c.fn) * (c.fn + c.tn))


def _savings(cost_fp: float, cost_fn: float) -> Metric:
    def formula(c: Counts) -> Amount:
        of_none, of_all = cost_fn * (c.tp + c.fn), cost_fp * (c.fp + c.tn)
        return 1 - (cost_fp * c.fp + cost_fn * c.fn) / np.where(np.real(of_none) <= np.real(of_all), of_none, of_all)

    return Metric(formula, "flagging no row, or every row, costs nothing", (-np.inf, 1.0))


_NO_ROWS = "there are no rows"
_NO_POSITIVES = "there are no positives"
_NO_NEGATIVES = "there are no negatives"
_ONE_CLASS = "there is only one class"
_SIGNED = (-1.0, 1.0)

PRECISION = share(lambda c: (c.tp, c.fp), "nothing is flagged")
RECALL = share(lambda c: (c.tp, c.fn), _NO_POSITIVES)
SPECIFICITY = share(lambda c: (c.tn, c.fp), _NO_NEGATIVES)
FPR = share(lambda c: (c.fp, c.tn), _NO_NEGATIVES)
FNR = share(lambda c: (c.fn, c.tp), _NO_POSITIVES)
FLAGGED_RATE = share(lambda c: (c.tp + c.fp, c.fn + c.tn), _NO_ROWS)
LIFT = Metric(
    lambda c: RECALL.formula(c) / FLAGGED_RATE.formula(c), "there are no positives or nothing is flagged", NON_NEGATIVE
)


@lru_cache(maxsize=16)
def metrics(beta: float = 1, cost_fp: float = 1, cost_fn: float = 1) -> dict[str, Metric]:
    """The register: a metric listed here is estimated, averaged and reported."""
    return {
        "accuracy": share(lambda c: (c.tp + c.tn, c.fp + c.fn), _NO_ROWS),
        "balanced_accuracy": Metric(lambda c: (RECALL.formula(c) + SPECIFICITY.formula(c)) / 2, _ONE_CLASS),
        "precision": PRECISION,
        "recall": RECALL,
        "specificity": SPECIFICITY,
        "npv": share(lambda c: (c.tn, c.fn), "everything is flagged"),
        "fpr": FPR,
        "fnr": FNR,
        "flagged_rate": FLAGGED_RATE,
        "f1": _f_beta(1),
        "f_beta": _f_beta(beta),
        "mcc": Metric(_mcc, "the labels, or the predictions, are all the same", _SIGNED),
        "kappa": Metric(_kappa, "the labels and the predictions are all the same", _SIGNED),
        "youden": Metric(lambda c: RECALL.formula(c) - FPR.formula(c), _ONE_CLASS, _SIGNED),
        "lift": LIFT,
        "positive_likelihood_ratio": Metric(
            lambda c: RECALL.formula(c) / FPR.formula(c), "there are no positives or no false positives", NON_NEGATIVE
        ),
        "negative_likelihood_ratio": Metric(
            lambda c: FNR.formula(c) / SPECIFICITY.formula(c),
            "there are no positives or no true negatives",
            NON_NEGATIVE,
        ),
        "cost": Metric(
            lambda c: (cost_fp * c.fp + cost_fn * c.fn) / sum(c), _NO_ROWS, (0.0, max(cost_fp, cost_fn)), (_ALL,)
        ),
        "savings": _savings(cost_fp, cost_fn),
    }
