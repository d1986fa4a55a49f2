"""Every small-sample correction, each with the design that needs it. Most are in tests/studies/test_allowances.py.

Each takes and gives arrays along the slices.
"""

import numpy as np

from rocserve.core.arrays import ROUNDING, TINY, Amount, Floats
from rocserve.core.counting.cells import ClassCells, EffectiveSize
from rocserve.core.counting.sample import Sample
from rocserve.core.counting.tally import Tally
from rocserve.core.inference.influence import Influence, times
from rocserve.core.inference.intervals import Interval, proportional

# How many observations more than the data show a difference allows for. Without them, two models pass as equal on ten
# rows, and one with a rare blind spot as better. Counts move in larger jumps than areas.
PSEUDO_COUNT_OF_AREAS = 0.5
PSEUDO_COUNT_OF_COUNTS = 1.0

# A canary with 5% of the traffic often has none of the few hard positives for a while, and polling finds that moment.
MORE_PSEUDO_COUNTS_WHEN_POLLED = 3

# A sample tends to miss the few negatives at the start of a partial area's range, which take most from the area.
UNSEEN_AT_THE_START = 0.5

# What sampled negatives may hide is not the same for two models, so this much of it counts in a difference's error.
UNSEEN_IN_A_DIFFERENCE = 0.25

# The best F1 runs high by about this many standard errors of the difference between its outermost plausible rivals.
OPTIMISM_AT_A_PEAK = 0.45


def observations_to_rule_out(margin: float, gain: Floats) -> Floats:
    """The rule of three: how many observations rule out a rare failure that costs `margin`, given the observed gain.

    With no misses among m, their true share may still be 3 / m (Hanley and Lippman-Hand 1983). With k misses, Poisson's
    limit of about k + 1.355 + 1.645 sqrt(k + 1) takes the place of the 3, or a blind spot that shows once would pass.
    """
    room, loss, z = np.fmax(margin + gain, TINY), np.fmax(-gain, 0), 1.645
    half = (3 - z) + z * z / 2 * loss / room
    return (half + np.sqrt(half * half + z * z - (3 - z) ** 2)) / room  # type: ignore[no-any-return, unused-ignore]


def bessel(sample: Sample, size: EffectiveSize) -> Amount:
    """Bessel's correction, as a factor on an influence. With clusters it is made between those instead."""
    if sample.clusters is not None:
        return 1.0
    return np.where(size.is_single_draw, 1.0, np.sqrt(size.observations / (size.observations - 1)))


def bessel_within_average(observations: Floats) -> Floats:
    """The factor on a class's influence within an average over rare classes. Its own Wilson limits need none."""
    return np.where(observations > 2, np.sqrt(observations / (observations - 1)), 1.0)


def variance_of_single_draw(span: float) -> float:
    """That of a value that could lie anywhere: a class of one row must not leave an average without an interval."""
    return min(span, 1) ** 2 / 12


def design_effect(observed: Floats, degrees_of_freedom: Floats, per_cluster: Amount) -> Floats:
    """How many times clusters multiply a variance. With few clusters it leans to the worst case, of identical rows."""
    weight_of_worst = 1 / (degrees_of_freedom + 1)
    return observed ** (1 - weight_of_worst) * per_cluster**weight_of_worst  # type: ignore[no-any-return]


def satterthwaite(concentration: Floats, clusters: Floats) -> Floats:
    """The degrees of freedom of a variance that a few large clusters may dominate (Satterthwaite 1946).

    `concentration` is the sum of the squares of the clusters' shares of the variance.
    """
    return np.minimum(2 / np.maximum(concentration - 1 / clusters, ROUNDING), clusters - 1)


def degrees_of_freedom_of_cluster_sizes(*samples: Sample) -> Amount:
    """The degrees of freedom that are left when a few clusters hold much of the weight (after Carter and others 2017).

    A sample with fewer of those than usual is off, and shows little spread. Sizes that differ mildly cost nothing.
    """
    inverse: Amount = TINY
    for sample in samples:
        if sample.clusters is not None:
            inverse = np.fmax(inverse, 1.5 * (sample.concentration_of_clusters - 3 / sample.draws.total(None)))
    return 1 / inverse


def jackknife_bias(mean_influence: Floats) -> Floats:
    """How far average precision runs high (Quenouille 1956). That adds up in the mean of many rare classes."""
    return np.maximum(-mean_influence, 0.0)


def degrees_of_freedom_of_jackknife(observations: Floats) -> Amount:
    """Those of average precision on a few positives."""
    return np.maximum(observations - 1, 1)


def covariance_with_positives(influence: Influence) -> Amount:
    """A class that happens to get more rows has both more weight and more precision, which lifts a weighted average."""
    terms = influence.terms.items()
    return sum(
        cells.layout.total(values[0] * cells.squares[0]) for cells, values in terms if isinstance(cells, ClassCells)
    )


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


def weight_tail_factor(*samples: Sample) -> Amount:
    """How many times the typical weight an observation that the sample lacks may have.

    Under log-normal weights most samples lack the heavy rows that count for most, and a small one shows least of the
    tail. Weights that take a few values, as those of sampled negatives do, get about 1.
    """
    factor: Amount = 1.0
    for sample in samples:
        if sample.weights is not None:
            effective_size = np.square(sample.total(sample.mass)) / sample.total(sample.squares)
            factor = np.fmax(factor, (sample.largest_over_typical_weight - 1) * (1 + 20 / effective_size))
    return factor


def weight_tail_factor_in_a_difference(*samples: Sample) -> Amount:
    """The same, up to 2. A heavy row mostly moves both models alike, and more would only cost power."""
    return np.minimum(weight_tail_factor(*samples), 2)


def largest_log_loss(sample: Sample, least_likely: Floats) -> Floats:
    """About what a row would lose if it were wrong, from each row's loss for its least likely outcome.

    A forest gives many rows a probability of 0. Most samples lack the few of them that are wrong, at 36 each.
    """
    squares = sample.total(least_likely * least_likely * sample.filled(sample.mass))
    return np.fmax(np.sqrt(squares / sample.total(sample.mass)), 1)


def squared_distances_to_limits(factor: Amount, value: Floats, bounds: Interval, limits: Interval) -> Interval:
    """How far one term's own interval lets a weighted sum fall and rise, squared (Zou and Donner 2008).

    A rare class that is predicted twice or never shows no spread, though its precision could be anything. Nor does an
    arm whose sampled negatives are none of them flagged.
    """
    down = times(factor, np.fmax(limits[0], bounds[0]) - value)
    up = times(factor, np.fmin(limits[1], bounds[1]) - value)
    return np.square(np.minimum(down, up)), np.square(np.maximum(down, up))


def room_in_a_pilot(observations: Amount) -> Amount:
    """The factor on a standard error from which a sample size is planned (after Browne 1995).

    That of a pilot with 30 positives is more often too small than too large, most of all for average precision.
    """
    return 1 + 2 / observations


def expected_squares(cells: ClassCells, chance: Floats) -> Floats:
    """The squared weights that cells would have if each step's rows had this `chance` of each cell's class.

    A variance is taken to be no less than these give: a few positives seldom show the surprises that more would.
    """
    return cells.tally.mass.sum(axis=0) * chance * cells.layout.repeat(cells.typical_weights / cells.scale**2)  # type: ignore[no-any-return]


def limits_of_few_events(share: Floats, error: Floats, observations: Amount, z: Amount) -> Interval:
    """A share's usual limits, widened to those on the square-root scale, which hold for very few events."""
    low, high = proportional(share, error, observations, z)
    least, least_other = (np.fmax(root - z * error / 2 / root, 0) ** 2 for root in np.sqrt([share, 1 - share]))
    return np.minimum(low, least), np.maximum(high, 1 - least_other)


def bias_of_square(mean: Floats, variance: Floats, concentration: Floats) -> Floats:
    """What sampling adds to a mean's square. `concentration` is 1 over its observations; one alone shows nothing."""
    return np.where(concentration < 1 - 1e-9, variance / (1 - concentration), mean * mean)


def unseen_cost(mean: Floats, typical: Floats, largest: Floats, share: Floats) -> Floats:
    """What a row that the sample lacks may cost, in an outcome that has this `share` of its class's rows.

    With long-tailed amounts, most samples lack the costliest rows. One may fall here twice as often as other rows do.
    """
    return mean + np.minimum(2 * share, 1) * np.maximum(3 * largest - 2 * typical - mean, 0)  # type: ignore[no-any-return, unused-ignore]


def limits_without_spread(value: Floats, observations: Amount, pseudo_count: Amount, z: Amount) -> Interval:
    """So many observations' worth to each side. Tied scores, or a few rows that are all alike, show no spread."""
    margin = z * pseudo_count / observations
    return value - margin, value + margin


def limits_of_savings(value: Floats, error: Floats, z: Amount) -> Interval:
    """Wald's upper limit. Savings level off as the costs of the positives rise, so limits from those fall short."""
    return value, value + z * error


def limits_of_unseen_groups(value: Floats, groups: Amount, found: float, z: Amount) -> Interval:
    """Wilson's limits for a mean at k that shows no spread. An unseen group may score from 0 to `found`.

    At a `k` of 1, all of 35 queries are often right where the true share is 0.94.
    """
    share = z * z / (groups + z * z)
    return value * (1 - share), value + share * np.maximum(found - value, 0)
