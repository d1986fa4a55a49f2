"""Every small-sample correction, each with the design that needs it. `make study` has those designs.

Each takes and gives arrays along the slices.
"""

import numpy as np

from rocserve.core.arrays import ROUNDING, TINY, Amount, Floats
from rocserve.core.cells import EffectiveSize
from rocserve.core.sample import Sample
from rocserve.core.tally import Tally

# How many observations more than the data show a difference allows for. Without them, two models pass as equal on ten
# rows, and one with a rare blind spot as better. Counts move in larger jumps than areas.
PSEUDO_COUNT_OF_AREAS = 0.5
PSEUDO_COUNT_OF_COUNTS = 1.0

# A sample tends to miss the few negatives at the start of a partial area's range, which take most from the area.
UNSEEN_AT_THE_START = 0.25


def bessel(sample: Sample, size: EffectiveSize) -> Amount:
    """The factor on an influence that is taken around the sample's own mean. Clusters have their own such factor."""
    if sample.clusters is not None:
        return 1.0
    return np.where(size.is_single_draw, 1.0, np.sqrt(size.observations / (size.observations - 1)))


def bessel_within_average(observations: Floats) -> Floats:
    """The same, for a class's share within an average over rare classes. Its own Wilson limits need none."""
    return np.where(observations > 2, np.sqrt(observations / (observations - 1)), 1.0)


def variance_of_single_draw(span: float) -> float:
    """That of a value that could lie anywhere: a class of one row must not leave an average without an interval."""
    return min(span, 1) ** 2 / 12


def design_effect(observed: Floats, evidence: Floats, per_cluster: Amount) -> Floats:
    """How many times clusters multiply a variance. With few clusters it leans to the worst case, of identical rows."""
    return observed ** (evidence / (evidence + 1)) * per_cluster ** (1 / (evidence + 1))  # type: ignore[no-any-return]


def cluster_evidence(concentration: Floats, clusters: Floats) -> Floats:
    """The degrees of freedom of a variance that a few large clusters may dominate (Satterthwaite 1946).

    `concentration` is the sum of the squares of the clusters' shares of the variance.
    """
    return np.minimum(2 / np.maximum(concentration - 1 / clusters, ROUNDING), clusters - 1)


def degrees_of_freedom_in_range(share_of_variance: Floats, observations: Floats) -> Floats:
    """Those of a partial area over a narrow range, part of whose variance is known from few observations."""
    return 1 / (share_of_variance**2 / (observations + 1) + TINY)


def with_unseen_negatives(tally: Tally, weight: Floats) -> Floats:
    """The false positives, with those that a sample of the negatives may well have missed, for average precision.

    `weight` is how much more a negative weighs than a positive. The sample tends to miss the few that score highest:
    a quarter of one is added there. It may also miss all that lie among the positives, or in one large tie: two.
    """
    passed = np.maximum(tally.tpr, tally.positives / (tally.tp + TINY))
    return np.maximum(tally.fp + 0.25 * weight, passed * (2 * weight))


def bias_of_share(hits: Amount, misses: Amount, hit_squares: Amount, miss_squares: Amount) -> Amount:
    """To second order. It is 0 if hits and misses weigh the same, but adds up in the macro F1 of many rare classes."""
    total = hits + misses
    return (hits / total * miss_squares - misses / total * hit_squares) / total / total


def excess_at_chosen_thresholds(drift: Floats) -> Floats:
    """How far a difference at chosen thresholds may run high, from the mean drift of its bootstrap replicates.

    Replicates share the sample's lucky peak, so they stray less from it than the truth may: hence twice their drift.
    """
    return -2 * drift
