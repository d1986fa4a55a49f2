"""Ranking metrics of information retrieval, each with its gradient. Each slice of the tally is one group.

`unretrieved` is the number of a group's positives that are not among its rows. They count as trec_eval counts
relevant documents that a run did not return.
"""

import numpy as np

from rocserve.core.arrays import TINY, Amount, Floats
from rocserve.core.counting.tally import Tally
from rocserve.core.metrics import pr


def precision(k: int, unretrieved: Amount, tally: Tally) -> tuple[Floats, Floats]:
    """The number of positives among the first k rows, divided by k even in a shorter group."""
    gains = np.arange(_places(k, unretrieved, tally) + 1.0)
    return _normalized_gain(tally, unretrieved, gains, np.full(tally.runs.count, float(k)))


def recall(k: int, unretrieved: Amount, tally: Tally) -> tuple[Floats, Floats]:
    """The fraction of the positives that is among the first k rows."""
    gains = np.arange(_places(k, unretrieved, tally) + 1.0)
    return _normalized_gain(tally, unretrieved, gains, tally.totals[0] + unretrieved)


def ndcg(k: int, unretrieved: Amount, tally: Tally) -> tuple[Floats, Floats]:
    """DCG over ideal DCG, where a positive at rank i gains 1 / log2(i + 1) (Järvelin and Kekäläinen 2002)."""
    gains = np.append(0, np.cumsum(1 / np.log2(np.arange(_places(k, unretrieved, tally)) + 2)))
    return _normalized_gain(tally, unretrieved, gains, _up_to(gains, tally.totals[0] + unretrieved))


def average_precision(unretrieved: Amount, tally: Tally) -> tuple[Floats, Floats]:
    """Average precision, in which an unretrieved positive has a precision of 0."""
    value, gradient = (np.nan_to_num(each, posinf=0, neginf=0) for each in pr.area_and_gradient(tally))
    positives = tally.totals[0] + unretrieved
    retrieved = tally.totals[0] / positives
    gradient *= tally.runs.repeat(retrieved)
    gradient[0] += tally.runs.repeat(value * unretrieved / positives**2)
    return value * retrieved, gradient


def _places(k: int, unretrieved: Amount, tally: Tally) -> int:
    return int(min(k, (tally.totals[0] + tally.totals[1] + unretrieved).max()))


def _up_to(gains: Floats, places: Floats) -> Floats:
    return gains.take(places.astype(np.intp), mode="clip")


def _normalized_gain(tally: Tally, unretrieved: Amount, gains: Floats, ideal: Floats) -> tuple[Floats, Floats]:
    """Each group's gain divided by its `ideal`, and the gradient of that ratio.

    `gains` is the cumulative gain by rank. Tied rows share their ranks (McSherry and Najork 2008).
    """
    runs, through, tied = tally.runs, tally.tp + tally.fp, tally.of_both_classes
    each = (_up_to(gains, through) - _up_to(gains, through - tied)) / (tied + TINY)
    gained = runs.total(each * tally.positives)
    gradient = np.zeros(tally.mass.shape)
    gradient[0] = (each - runs.repeat(gained / (tally.totals[0] + unretrieved))) / runs.repeat(ideal)
    return np.minimum(gained / ideal, 1), gradient
