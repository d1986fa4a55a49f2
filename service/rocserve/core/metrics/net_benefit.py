"""Net benefit (Vickers and Elkin 2006) at many thresholds at once. Arrays have the shape (thresholds, slices)."""

from dataclasses import replace
from functools import partial

import numpy as np

from rocserve.core.arrays import Amount, Bools, Floats, Ints, rows_by_code, stable_order, sums_by_code
from rocserve.core.counting.cells import ClassCells
from rocserve.core.counting.grid import count_below
from rocserve.core.counting.runs import Runs
from rocserve.core.counting.sample import Sample
from rocserve.core.counting.tally import Counts
from rocserve.core.inference import corrections, intervals
from rocserve.core.inference.influence import ClusterSums, SummedInfluence
from rocserve.core.inference.statistic import Statistic
from rocserve.core.inference.unseen_rows import UnseenRows
from rocserve.core.metrics.bands import in_blocks
from rocserve.core.metrics.count_formulas import CountFormula
from rocserve.frozen import frozen
from rocserve.lazy import lazy


@frozen
class Flags:
    """The rows that a model predicts positive at each of several ascending thresholds."""

    sample: Sample
    positive: Bools
    prevalence: float | None
    thresholds: Floats
    reached: Ints
    """How many of the thresholds each row's probability reaches."""

    @classmethod
    def of(cls, sample: Sample, positive: Bools, prevalence: Amount, thresholds: Floats, scores: Floats) -> "Flags":
        return cls(sample, positive, prevalence, thresholds, count_below(np.nextafter(thresholds, -1), scores))

    @lazy
    def cells(self) -> ClassCells:
        steps = self.thresholds.size + 1
        return ClassCells.of_steps(self.sample, self.positive, self.reached, steps, self.prevalence)

    @lazy
    def gains(self) -> Floats:
        """The utility at each threshold t of a true positive, 1, and of a false positive, -t / (1 - t)."""
        return np.stack([np.ones(self.thresholds.size), -self.thresholds / (1 - self.thresholds)])[:, :, None]

    def flagged(self, by_cell: Floats) -> Floats:
        """Each class's sum of `by_cell` over the rows predicted positive."""
        return self.by_step(by_cell)[:, :0:-1].cumsum(axis=1)[:, ::-1]

    def counts(self, by_cell: Floats) -> Counts:
        (tp, fp), (fn, tn) = self.flagged(by_cell), self.by_step(by_cell)[:, :-1].cumsum(axis=1)
        return Counts(tp, fn, fp, tn)

    def by_step(self, by_cell: Floats) -> Floats:
        return by_cell.reshape(2, self.sample.slices, -1).transpose(0, 2, 1)


def treat_all(flags: Flags) -> Floats:
    """The net benefit of predicting every row positive."""
    totals = flags.cells.tally.totals
    return (flags.gains * totals[:, None]).sum(axis=0) / totals.sum(axis=0)  # type: ignore[no-any-return, unused-ignore]


def net_benefit(flags: Flags) -> Statistic:
    """The net benefit (tp - fp * t / (1 - t)) / n at each threshold t."""
    cells = flags.cells
    squares = flags.flagged(cells.squares)
    statistic = _statistic(flags, None, flags.flagged(cells.mass), squares, squares)
    if cells.sample.is_stratified:
        statistic = statistic.corrected(unseen_rows=_unseen_rows(flags, statistic.value))
    return replace(statistic, bounds=(flags.gains[1], 1.0), interval=partial(_interval, flags))


def _unseen_rows(flags: Flags, value: Floats) -> UnseenRows:
    """The changes from the heaviest unseen positive and negative among the rows flagged at each threshold."""
    cells = flags.cells
    twins = corrections.UNSEEN_ROWS_IN_COUNTS * cells.largest_excess_weight[::-1] * cells.layout.repeat(cells.scale)
    heaviest = np.maximum.accumulate(flags.by_step(twins)[:, :0:-1], axis=1)[:, ::-1]
    rise, fall = np.square((flags.gains - value) * heaviest / (cells.totals.sum(axis=0) + heaviest))
    return UnseenRows(squared_fall=fall, squared_rise=rise)


def difference(model: Flags, baseline: Flags) -> Statistic:
    """The model's net benefit minus the baseline's, on the same rows."""
    both = replace(model, reached=np.minimum(model.reached, baseline.reached))
    own, other, common = (each.flagged(each.cells.squares) for each in (model, baseline, both))
    mass = model.flagged(model.cells.mass) - baseline.flagged(baseline.cells.mass)
    statistic = _statistic(model, baseline, mass, own - other, own + other - 2 * common)
    return replace(statistic, bounds=(model.gains[1] - 1, 1 - model.gains[1]))


def _statistic(flags: Flags, baseline: Flags | None, mass: Floats, signed: Floats, unsigned: Floats) -> Statistic:
    """The mean over rows of gain * sign, where sign is the prediction of `flags` minus that of `baseline`, if any.

    For each class, `mass` sums sign * weight, `signed` sums sign * weight², and `unsigned` sums |sign| * weight².
    """
    cells, gains = flags.cells, flags.gains
    per_mass = (cells.scale / cells.totals.sum(axis=0))[:, None]
    value = (gains * mass * per_mass).sum(axis=0)
    # A stated prevalence is fixed, so each class is centred on its own mean, as in a stratified sample.
    centres = np.stack([value, value]) if flags.prevalence is None else gains * mass / cells.totals[:, None]
    all_squares = cells.layout.total(cells.squares)[:, None]
    spread = gains * gains * unsigned - 2 * gains * centres * signed + centres * centres * all_squares
    # When the terms cancel, what remains is rounding error.
    variance = (per_mass * per_mass * spread * (spread > 1e-12 * centres * centres * all_squares)).sum(axis=0)
    sums = None if flags.sample.clusters is None else _cluster_sums(flags, baseline, per_mass[:, 0], centres)
    size = cells.size()
    # Keeping each row's influence for every threshold would take too much memory.
    influence = SummedInfluence(variance=variance, clusters=sums)
    single_draw = size.is_single_draw
    pseudo_count = corrections.PSEUDO_COUNT_OF_COUNTS * corrections.weight_tail_factor_in_a_difference(flags.sample)
    return Statistic(value, influence, size, single_draw=single_draw).corrected(pseudo_count=pseudo_count)


def _cluster_sums(flags: Flags, baseline: Flags | None, per_mass: Floats, centres: Floats) -> ClusterSums:
    """The moments of the clusters' influences, updated incrementally from the highest threshold to the lowest."""
    draws, sample = flags.sample.draws, flags.sample
    # Sorting the draws by slice makes each slice's sum a contiguous one.
    runs, place = Runs.of_lengths(draws.total(None).astype(np.intp)), np.empty(draws.ids.size, np.intp)
    place[stable_order(draws.slice_of_draw)] = np.arange(place.size)
    codes = ~flags.positive * place.size + place[draws.of_row]
    mass = sample.filled(sample.mass) * np.where(flags.positive, *sample.repeat(per_mass * np.sqrt(draws.bessel)))
    totals, flagged = sums_by_code(codes, mass, 2 * place.size).reshape(2, -1), np.zeros((2, place.size))
    signed = [(1, flags), (-1, baseline)] if baseline else [(1, flags)]
    newly_flagged = [(sign, rows_by_code(each.reached, flags.thresholds.size + 1)) for sign, each in signed]
    squares, fourth_powers = np.empty((2, *centres.shape[1:]))
    for at in reversed(range(flags.thresholds.size)):
        for sign, rows in newly_flagged:
            np.add.at(flagged.ravel(), codes[rows[at + 1]], sign * mass[rows[at + 1]])
        influence = flagged[0] + flags.gains[1, at] * flagged[1]
        for centre, total in zip(centres[:, at], totals, strict=True):
            influence -= runs.repeat(centre) * total
        squares[at] = runs.total(np.square(influence, out=influence))
        fourth_powers[at] = runs.total(np.square(influence, out=influence))
    return ClusterSums(draws.total(None), squares, fourth_powers)


def _interval(flags: Flags, z: Amount) -> intervals.Interval:
    """The confidence interval of net benefit as a function of the four confusion counts."""
    cells = flags.cells
    limits = []
    for part, weighted in in_blocks(cells, flags.counts(cells.tally.mass), flags.counts(cells.squares)):
        metric = CountFormula(partial(_formula, flags.gains[1, part]), "")
        limits.append(weighted.interval(metric, z[part] if np.ndim(z) == 2 else z))
    low, high = np.concatenate(limits, axis=1)
    return low, high


def _formula(gain_of_negative: Floats, counts: Counts) -> Amount:
    return (counts.tp + gain_of_negative * counts.fp) / sum(counts)
