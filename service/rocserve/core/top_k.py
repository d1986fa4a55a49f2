"""How many of a group's positives are among its first k rows, and how early. Each slice of the tally is a group."""

from collections.abc import Callable

import numpy as np

from rocserve.core.arrays import TINY, Floats
from rocserve.core.tally import Tally


def precision(k: int, tally: Tally) -> tuple[Floats, Floats]:
    """The positives among the first k, over k, even in a shorter group."""
    return _gain(tally, np.arange(_places(k, tally) + 1.0), np.full(tally.runs.count, float(k)))


def recall(k: int, tally: Tally) -> tuple[Floats, Floats]:
    """The share of the positives that is among the first k."""
    return _gain(tally, np.arange(_places(k, tally) + 1.0), tally.totals[0])


def ndcg(k: int, tally: Tally) -> tuple[Floats, Floats]:
    """A positive in place i gains 1 / log2(i + 1); the sum is over the most possible (Järvelin and Kekäläinen 2002)."""
    gains = np.append(0, np.cumsum(1 / np.log2(np.arange(_places(k, tally)) + 2)))
    return _gain(tally, gains, _up_to(gains, tally.totals[0]))


AT_K: dict[str, Callable[[int, Tally], tuple[Floats, Floats]]] = {
    "precision_at_k": precision,
    "recall_at_k": recall,
    "ndcg_at_k": ndcg,
}


def _places(k: int, tally: Tally) -> int:
    return int(min(k, (tally.totals[0] + tally.totals[1]).max()))


def _up_to(gains: Floats, places: Floats) -> Floats:
    return gains.take(places.astype(np.intp), mode="clip")


def _gain(tally: Tally, gains: Floats, most: Floats) -> tuple[Floats, Floats]:
    """Each group's gain as a share of its `most`, and the gradient of that.

    `gains` is the cumulative gain by place. Tied rows share their places (McSherry and Najork 2008).
    """
    runs, through, tied = tally.runs, tally.tp + tally.fp, tally.positives + tally.negatives
    each = (_up_to(gains, through) - _up_to(gains, through - tied)) / (tied + TINY)
    gained = runs.total(each * tally.positives)
    gradient = np.zeros(tally.mass.shape)
    gradient[0] = (each - runs.repeat(gained / tally.totals[0])) / runs.repeat(most)
    return np.minimum(gained / most, 1), gradient
