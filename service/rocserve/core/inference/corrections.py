"""The small-sample corrections. Arguments and results are arrays along the slices.

Each is marked "Published", with its reference, or "Tuned", with the module of tests/studies/ that measures it. A tuned
correction is this project's own heuristic. `test_corrections` has a design that fails without the correction.
"""

import numpy as np

from rocserve.core.arrays import ROUNDING, TINY, Amount, Floats
from rocserve.core.counting.cells import ClassCells, EffectiveSize
from rocserve.core.counting.sample import Sample
from rocserve.core.counting.tally import Tally
from rocserve.core.inference.influence import Influence, times
from rocserve.core.inference.intervals import Interval, proportional

# Tuned (test_corrections): the pseudo-observations that widen the interval of a difference. Without them, two models
# pass as equal on ten rows, and one with a rare failure mode as better. Counts move in larger jumps than areas.
PSEUDO_COUNT_OF_AREAS = 0.5
PSEUDO_COUNT_OF_COUNTS = 1.0

# Tuned (study_sequential): a canary on 5% of the traffic often lacks the few hard positives at some interim look.
MORE_PSEUDO_COUNTS_WHEN_POLLED = 3

# Tuned (test_corrections): a sample tends to miss the few negatives at the start of a partial AUC's range.
UNSEEN_AT_THE_START = 0.5

# Tuned (test_corrections): the fraction of the bias from subsampled negatives that does not cancel between models.
UNSEEN_IN_A_DIFFERENCE = 0.25

# Tuned (test_corrections): the optimism of a maximized metric, in standard errors across the near-optimal thresholds.
OPTIMISM_AT_A_PEAK = 0.45

# Tuned (study_labels): how many rows of the other label a thinly sampled stratum may hide (`unseen_rows.py`).
# Counts take the rule of three. Areas and losses take fewer, since few rows lie where they would matter most.
UNSEEN_ROWS_IN_AREAS = 2.5
UNSEEN_ROWS_IN_COUNTS = 3.0


def observations_to_rule_out(margin: float, gain: Floats) -> Floats:
    """The sample size needed to rule out a rare failure mode that costs `margin`, given the observed `gain`.

    Published: with no misses in m, their rate may be 3 / m (the rule of three; Hanley and Lippman-Hand 1983). Tuned
    (test_corrections): with k misses, 3 becomes the approximate Poisson limit k + 1.355 + 1.645 sqrt(k + 1).
    """
    room, loss, z = np.fmax(margin + gain, TINY), np.fmax(-gain, 0), 1.645
    half = (3 - z) + z * z / 2 * loss / room
    return (half + np.sqrt(half * half + z * z - (3 - z) ** 2)) / room  # type: ignore[no-any-return, unused-ignore]


def bessel(sample: Sample, size: EffectiveSize) -> Amount:
    """Published: Bessel's correction sqrt(n / (n - 1)) on an influence. With clusters, `Draws` applies it instead."""
    if sample.clusters is not None:
        return 1.0
    return np.where(size.is_single_draw, 1.0, np.sqrt(size.observations / (size.observations - 1)))


def bessel_within_average(observations: Floats) -> Floats:
    """Tuned (test_corrections): Bessel's correction for a class within an average, which Wilson limits lack."""
    return np.where(observations > 2, np.sqrt(observations / (observations - 1)), 1.0)


def variance_of_single_draw(span: float) -> float:
    """Tuned (test_corrections): for a class with one row, the variance of a uniform of width min(`span`, 1)."""
    return min(span, 1) ** 2 / 12


def design_effect(observed: Floats, degrees_of_freedom: Floats, per_cluster: Amount) -> Floats:
    """Tuned (test_corrections): the design effect, shrunk towards that of identical rows when clusters are few."""
    weight_of_worst = 1 / (degrees_of_freedom + 1)
    return observed ** (1 - weight_of_worst) * per_cluster**weight_of_worst  # type: ignore[no-any-return]


def satterthwaite(concentration: Floats, clusters: Floats) -> Floats:
    """Published (Satterthwaite 1946): the degrees of freedom of a variance that a few clusters may dominate.

    `concentration` is the sum of the squares of the clusters' fractions of the variance.
    """
    return np.minimum(2 / np.maximum(concentration - 1 / clusters, ROUNDING), clusters - 1)


def degrees_of_freedom_of_cluster_sizes(*samples: Sample) -> Amount:
    """Tuned (test_corrections): a cap on the degrees of freedom when a few clusters hold much of the weight.

    The idea is the effective number of clusters of Carter et al. (2017). Mildly unequal sizes leave no cap.
    """
    inverse: Amount = TINY
    for sample in samples:
        if sample.clusters is not None:
            inverse = np.fmax(inverse, 1.5 * (sample.concentration_of_clusters - 3 / sample.draws.total(None)))
    return 1 / inverse


def jackknife_bias(mean_influence: Floats) -> Floats:
    """Published (Quenouille 1956): the jackknife estimate of the bias of average precision, here floored at 0."""
    return np.maximum(-mean_influence, 0.0)


def degrees_of_freedom_of_jackknife(observations: Floats) -> Amount:
    """Tuned (test_corrections): n - 1 degrees of freedom for average precision on n positives."""
    return np.maximum(observations - 1, 1)


def covariance_with_positives(influence: Influence) -> Amount:
    """Tuned (test_corrections): a class's covariance of metric and support, which biases a weighted average."""
    terms = influence.terms.items()
    return sum(
        cells.layout.total(values[..., 0, :] * cells.squares[0])
        for cells, values in terms
        if isinstance(cells, ClassCells)
    )


def with_unseen_negatives(tally: Tally, weight: Floats) -> Floats:
    """Tuned (test_corrections): the false positives, with those that subsampling may have missed, for precision.

    `weight` is a negative's weight in excess of a positive's. A quarter of a negative is added at the highest scores,
    and at least two are assumed to lie among the positives.
    """
    passed = np.maximum(tally.tpr, tally.positives / (tally.tp + TINY))
    return np.maximum(tally.fp + 0.25 * weight, passed * (2 * weight))


def bias_of_share(hits: Amount, misses: Amount, hit_squares: Amount, miss_squares: Amount) -> Amount:
    """The second-order (delta method) bias of hits / (hits + misses), which is 0 if both have the same weights.

    Tuned (test_corrections): its use in averages, where it accumulates over many rare classes.
    """
    total = hits + misses
    return (hits / total * miss_squares - misses / total * hit_squares) / total / total


def weight_tail_factor(*samples: Sample) -> Amount:
    """Tuned (test_corrections): the weight of an unsampled observation, as a multiple of the typical weight.

    With log-normal weights, most samples lack the heaviest rows, and small samples most of all. Weights that take only
    a few values, as with subsampled negatives, give about 1.
    """
    factor: Amount = 1.0
    for sample in samples:
        if sample.weights is not None:
            effective_size = np.square(sample.total(sample.mass)) / sample.total(sample.squares)
            factor = np.fmax(factor, (sample.largest_over_typical_weight - 1) * (1 + 20 / effective_size))
    return factor


def weight_tail_factor_in_a_difference(*samples: Sample) -> Amount:
    """Tuned (study_gate): `weight_tail_factor` capped at 2, as a heavy row mostly moves both models alike."""
    return np.minimum(weight_tail_factor(*samples), 2)


def largest_log_loss(sample: Sample, least_likely: Floats) -> Floats:
    """Tuned (test_corrections): the root mean square of each row's log loss for its least likely outcome.

    A random forest gives many rows a probability of 0. Most samples lack the few that are wrong, at a loss of 36 each.
    """
    squares = sample.total(least_likely * (least_likely if sample.mass is None else least_likely * sample.mass))
    return np.fmax(np.sqrt(squares / sample.total(sample.mass)), 1)


def squared_distances_to_limits(factor: Amount, value: Floats, bounds: Interval, limits: Interval) -> Interval:
    """Published (MOVER; Zou and Donner 2008): one term's squared contributions to the two limits of a weighted sum.

    Unlike the variance, they are not 0 for a class that is rarely predicted, or an arm without false positives.
    """
    down = times(factor, np.fmax(limits[0], bounds[0]) - value)
    up = times(factor, np.fmin(limits[1], bounds[1]) - value)
    return np.square(np.minimum(down, up)), np.square(np.maximum(down, up))


def room_in_a_pilot(observations: Amount) -> Amount:
    """Tuned (study_targets): the inflation 1 + 2 / n of a pilot's standard error, for planning a sample size.

    The idea is Browne's (1995): a small pilot underestimates its standard error more often than not.
    """
    return 1 + 2 / observations


def expected_squares(cells: ClassCells, chance: Floats) -> Floats:
    """Tuned (study_decisions): the cells' expected squared weights if each class had the probability `chance`.

    The model-based variance that they give is a floor under the sandwich variance, which runs low with few positives.
    """
    if cells.sample.is_stratified and cells.prevalence is None:  # A row's weight then does not depend on its class.
        return cells.squares.sum(axis=0) * chance  # type: ignore[no-any-return]
    squares: Floats = chance * cells.tally.of_both_classes
    if cells.sample.weights is not None or cells.prevalence is not None:
        squares *= cells.layout.repeat(cells.typical_weights / cells.scale**2)
    return squares


def limits_with_unseen_rows(value: Floats, margin: Floats, squared_fall: Amount, squared_rise: Amount) -> Interval:
    """Tuned (study_labels): Wald's limits, with the changes from a stratified sample's unseen rows in quadrature."""
    variance = margin * margin
    # A change that is only rounding error must not bring in Wald's limit.
    fall, rise = (np.sqrt(variance + each) * (each > ROUNDING * variance) for each in (squared_fall, squared_rise))
    return value - fall, value + rise


def limits_of_few_events(share: Floats, error: Floats, observations: Amount, z: Amount) -> Interval:
    """Tuned (study_decisions): a proportion's limits, widened to those on the square-root scale for rare events."""
    low, high = proportional(share, error, observations, z)
    roots = np.sqrt([share, 1 - share])
    least, least_other = np.square(np.fmax(roots - z * error / 2 / roots, 0))
    return np.minimum(low, least), np.maximum(high, 1 - least_other)


def bias_of_square(mean: Floats, variance: Floats, concentration: Floats) -> Floats:
    """The bias of a squared mean: its variance, with Bessel's correction. `concentration` is 1 / n.

    Published (Kumar, Liang and Ma 2019). Tuned (study_decisions): with one observation, the whole square is bias.
    """
    return np.where(concentration < 1 - 1e-9, variance / (1 - concentration), mean * mean)


def unseen_cost(mean: Floats, typical: Floats, largest: Floats, share: Floats) -> Floats:
    """Tuned (study_decisions): the cost of an unsampled row, in an outcome with this `share` of its class's rows.

    With long-tailed costs, most samples lack the costliest rows. One is taken to fall here with probability 2 * share.
    """
    return mean + np.minimum(2 * share, 1) * np.maximum(3 * largest - 2 * typical - mean, 0)  # type: ignore[no-any-return, unused-ignore]


def limits_without_spread(value: Floats, observations: Amount, pseudo_count: Amount, z: Amount) -> Interval:
    """Tuned (study_segments): the limits `value ± z * pseudo_count / n`, for samples with no variance."""
    margin = z * pseudo_count / observations
    return value - margin, value + margin


def limits_of_savings(value: Floats, error: Floats, z: Amount) -> Interval:
    """Tuned (test_corrections): the Wald upper limit. Limits derived from the costs fall short, as savings saturate."""
    return value, value + z * error


def limits_of_unseen_groups(value: Floats, groups: Amount, found: float, z: Amount) -> Interval:
    """Tuned (study_decisions): Wilson limits for a mean at k over groups, where an unseen one scores 0 to `found`.

    At a `k` of 1, all of 35 queries are often correct when the true proportion is 0.94.
    """
    share = z * z / (groups + z * z)
    return value * (1 - share), value + share * np.maximum(found - value, 0)
