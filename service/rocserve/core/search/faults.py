"""The kinds of fault that a slice can have. Each is screened on count tables, and then tested on the slice's rows."""

import math
from dataclasses import replace
from typing import Literal, NamedTuple, Protocol

import numpy as np

from rocserve.core.arrays import TINY, Amount, Bools, Floats, clipped
from rocserve.core.contrasts.comparison import difference
from rocserve.core.contrasts.significance import DifferenceTest
from rocserve.core.counting.problem import BinaryProblem
from rocserve.core.counting.sample import Sample
from rocserve.core.inference import intervals
from rocserve.core.inference.statistic import Estimate, Statistic
from rocserve.core.metrics import roc
from rocserve.core.metrics.confusion import BinaryConfusion
from rocserve.core.metrics.count_formulas import FLAGGED_RATE
from rocserve.core.search.bins import FEWEST_ROWS, OUTCOME, BinnedScores, IsotonicFit, midranks, ratio
from rocserve.core.search.candidates import Candidates
from rocserve.core.search.splits import Split, Spread, clustered
from rocserve.frozen import frozen

SliceMetric = Literal["auc", "observed_expected", "accuracy", "constant_score"]
Against = Literal["expected", "baseline"]

# Smaller faults are not listed, however many rows show them: an odds ratio of 1.25, and a loss that is 2% higher.
_ODDS_MARGIN = math.log(1.25)
_LOSS_MARGIN = 0.01
# The shares of the rows inside and outside a slice that have a fallback score.
_NEARLY_ALL, _FEW = 0.9, 0.1
# A score at an end of the scale is saturated, unless its likelihood ratio is significantly under this.
_SATURATED = 10


class Evidence(NamedTuple):
    """The size of a fault, on the scale on which it is tested."""

    metric: SliceMetric
    effect: float
    margin: float
    spread: Spread
    is_two_sided: bool = False

    def strength(self, alpha: float) -> float:
        """The z-score beyond the margin, over its critical value. The fault is significant if this is above 1."""
        size = abs(self.effect) if self.is_two_sided else self.effect
        return float(ratio(size - self.margin, self.half_width(alpha)))

    def half_width(self, alpha: float) -> float:
        return float(self.spread.error * intervals.critical_value(alpha, self.spread.degrees_of_freedom))


class FoundFault(NamedTuple):
    """A fault as it is reported. Each estimate has arrays of one entry."""

    metric: SliceMetric
    against: Against
    estimate: Estimate
    reference: Floats
    difference: Estimate


class FaultTest(Protocol):
    def screen(self, candidates: Candidates) -> Floats:
        """The approximate z-score of each candidate, beyond the margin."""

    def test(self, split: Split) -> list[Evidence]:
        """The evidence from each test that the slice has the rows for."""

    def finding(self, split: Split, evidence: Evidence, alpha: float, joint_alpha: float) -> FoundFault | None:
        """The report of significant evidence. `joint_alpha` is the Bonferroni-adjusted `alpha`."""


@frozen
class WorseThanExpected:
    """A slice whose outcomes differ from those of other rows with the same scores, by two score tests.

    One tests the level, much as Mantel and Haenszel (1959) do. The other tests the ROC AUC against the model-based
    concordance (van Klaveren et al. 2016), which is low where the scores vary little.
    """

    auc_margin: float
    counts_errors: bool
    """Whether the outcome is a wrong prediction. Then only an excess is a fault, and ranking is not tested."""

    def screen(self, candidates: Candidates) -> Floats:
        table, ranks = candidates.remaining.tables[-1], candidates.remaining.models[-1].ranks
        calibration = IsotonicFit(table)
        residuals, binomial = OUTCOME - calibration.probability, calibration.probability * (1 - calibration.probability)
        variances = (residuals * residuals + calibration.variance(calibration.probability)) / 2
        mass, excess, by_rank, information, variance, first, second = candidates.sums(
            [np.ones(1), residuals, residuals * ranks, binomial],
            [variances, variances * ranks, variances * ranks * ranks],
        )
        # Calibrating on all rows absorbs the slice's own share of its excess.
        outside = np.maximum(1 - ratio(information, np.sum(table.mass * binomial)), 0)
        beyond = (excess if self.counts_errors else np.abs(excess)) - _ODDS_MARGIN * information * outside
        level = ratio(beyond, np.sqrt(variance * outside))
        if self.counts_errors:
            return level
        centre = ratio(first, variance)
        deviation = np.sqrt(np.maximum(ratio(second, variance) - centre * centre - 1e-9, 0))
        # The slice's own ranks are uniform, with a variance of 1/12.
        shortfall = ratio(centre * excess - by_rank, deviation) - self.auc_margin * information * math.sqrt(12)
        is_minority = mass <= table.mass.sum() * (0.5 + 1e-9)
        return np.maximum(level * is_minority, ratio(shortfall, np.sqrt(variance) * outside**0.25))  # type: ignore[no-any-return, unused-ignore]

    def test(self, split: Split) -> list[Evidence]:
        own, found = split.tables[-1], []
        # Of two complementary slices that differ in level, only the smaller is the exception.
        if self.counts_errors or own.mass.sum() <= split.outside.tables[-1].mass.sum() * (1 + 1e-9):
            found.append(self._level(split))
        if not self.counts_errors and own.class_sizes.min() >= FEWEST_ROWS / 2:
            found.append(self._ranking(split))
        return found

    def _level(self, split: Split) -> Evidence:
        """Peto's one-step estimate of the log odds ratio."""
        mass = split.tables[-1].mass
        spread = split.spread_of_residuals(np.ones(mass.shape[1]), split.calibrations[-1].probability)
        excess = np.sum(mass * (OUTCOME - split.expected))
        effect, error = ratio(np.array([excess, spread.error]), split.information).tolist()
        metric: SliceMetric = "accuracy" if self.counts_errors else "observed_expected"
        return Evidence(metric, effect, _ODDS_MARGIN, spread._replace(error=error), not self.counts_errors)

    def _ranking(self, split: Split) -> Evidence:
        """The expected minus the observed ROC AUC. Given the slice's positives, both are linear in the midranks."""
        mass = split.tables[-1].mass
        (negatives, positives), rows = mass.sum(axis=1), mass.sum(axis=0)
        probability, ranks = _shifted(split.expected, rows, positives), midranks(rows)
        binomial = rows * probability * (1 - probability)
        factors = (ranks - ratio(binomial @ ranks, binomial.sum())) * (1 / positives + 1 / negatives)
        shortfall = float(np.sum(mass * factors * (probability - OUTCOME)))
        return Evidence("auc", shortfall, self.auc_margin, split.spread_of_residuals(factors, probability))

    def finding(self, split: Split, evidence: Evidence, alpha: float, joint_alpha: float) -> FoundFault:
        if evidence.metric == "auc":
            estimate = _auc(split, split.model).estimate(alpha)
            return _finding(evidence, estimate, min(estimate.value[0] + evidence.effect, 1), 1, joint_alpha)
        rows, positive = split.tables[-1].mass.sum(axis=0), split.model.positive[split.rows]
        expected, unit = rows @ split.expected / rows.sum(), split.information / rows.sum()
        if self.counts_errors:
            return _finding(evidence, _proportion(split.sample, ~positive, alpha), 1 - expected, unit, joint_alpha)
        if not expected:  # Half a positive keeps the ratio finite.
            expected = split.tables[-1].mass[1].sum() / split.tables[-1].class_sizes[1] / rows.sum() / 2
        estimate = Estimate(*(each / expected for each in _proportion(split.sample, positive, alpha)))
        return _finding(evidence, estimate, 1, unit / expected, joint_alpha)


@frozen
class ConstantScore:
    """A slice that nearly always gets the commonest score. Such a score can be calibrated, so it needs its own test."""

    is_fallback: Floats
    """1 at the bin of that score, and 0 at the others."""

    @classmethod
    def of(cls, model: BinnedScores, counts_errors: bool) -> "ConstantScore | None":
        """None without such a score, or if it is saturated, as a forest's 0 is on rows that are nearly all negative."""
        if model.fallback is None:
            return None
        rows, tied = model.total.mass.sum(axis=0), model.fallback
        shares = ratio(model.total.mass[:, tied], model.total.mass.sum(axis=1))
        # At the low end the positives are rare, and at the high end the negatives. Errors are never saturated.
        for rare, beyond in ((1, rows[:tied]), (0, rows[tied + 1 :]))[: 2 - counts_errors]:
            seen, few = model.total.class_sizes[rare] * np.array([shares[rare], shares[1 - rare] / _SATURATED])
            if beyond.sum() < _FEW * rows[tied] and seen <= intervals.poisson(few, 1, 2)[1]:
                return None
        return cls((np.arange(model.bins) == tied).astype(np.float64))

    def screen(self, candidates: Candidates) -> Floats:
        (mass, tied), table = candidates.sums([np.ones(1), self.is_fallback]), candidates.remaining.tables[-1]
        total = table.mass.sum()
        overall = np.sum(table.mass * self.is_fallback) / total
        inside, outside = ratio(tied, mass), ratio(overall * total - tied, total - mass)
        variance = overall * (1 - overall) * table.squares.sum() * ratio(1, mass * (total - mass))
        return ratio(inside - outside, np.sqrt(variance)) * self._is_constant(inside, outside)

    def _is_constant(self, inside: Floats, outside: Floats) -> Bools:
        return (inside >= _NEARLY_ALL - 1e-9) & (outside < _FEW)

    def _by_side(self, split: Split) -> tuple[Floats, Floats]:
        """The mass outside and inside, and the share of each that has the score."""
        mass = np.array([each[-1].mass.sum(axis=0) for each in (split.outside.tables, split.tables)])
        return mass.sum(axis=1), ratio(mass @ self.is_fallback, mass.sum(axis=1))

    def test(self, split: Split) -> list[Evidence]:
        mass, shares = self._by_side(split)
        if not self._is_constant(shares[1], shares[0]):
            return []
        overall = mass @ shares / mass.sum()
        slopes = ratio(np.array([-1, 1]), mass)[:, None, None] * np.ones((2, self.is_fallback.size))
        spread = split.spread(slopes * (self.is_fallback - overall), slopes * slopes * overall * (1 - overall))
        return [Evidence("constant_score", shares[1] - shares[0], 0, spread)]

    def finding(self, split: Split, evidence: Evidence, alpha: float, joint_alpha: float) -> FoundFault:
        is_tied = split.model.cell[split.rows] % split.model.bins == split.model.fallback
        estimate = _proportion(split.sample, is_tied, alpha)
        return _finding(evidence, estimate, self._by_side(split)[1][0], 1, joint_alpha)


@frozen
class Regressed:
    """A slice in which the challenger's loss exceeds the baseline's, and by more than it does on the other rows.

    The loss is the log loss of each model's calibrated scores, or else its errors. The effect is the difference of the
    two losses over their sum.
    """

    by_itself: WorseThanExpected

    def _losses(self, calibration: IsotonicFit) -> Floats:
        return OUTCOME + 0 * calibration.table.mass if self.by_itself.counts_errors else calibration.log_loss

    def screen(self, candidates: Candidates) -> Floats:
        rows = candidates.remaining
        losses = [self._losses(IsotonicFit(table)) for table in rows.tables]
        (old, old_scale), (new, new_scale) = (candidates.sums([each], [each], at) for at, each in enumerate(losses))
        totals = [np.sum(table.mass * each) for table, each in zip(rows.tables, losses, strict=True)]
        allowed = np.maximum(_change(totals[0] - old, totals[1] - new), 0) + _LOSS_MARGIN
        # The variance is taken to be proportional to the loss.
        by_row = [each.take(model.cell) for each, model in zip(losses, rows.models, strict=True)]
        squares = rows.kept * rows.models[0].sample.filled(rows.models[0].sample.squares)
        dispersion = ratio(squares @ np.square(by_row[1] - by_row[0]), squares @ (by_row[0] + by_row[1]))
        return ratio(new - old - allowed * (new + old), np.sqrt(dispersion * (old_scale + new_scale)))

    def test(self, split: Split) -> list[Evidence]:
        outside, sample = split.outside, split.sample
        losses = list(map(self._losses, split.calibrations))
        elsewhere = _change(*(np.sum(table.mass * each) for table, each in zip(outside.tables, losses, strict=True)))
        old, new = (each.take(model.cell[split.rows]) for each, model in zip(losses, outside.models, strict=True))
        mass = sample.filled(sample.mass)
        terms = ratio(new - old - max(float(elsewhere), 0) * (new + old), np.sum(mass * (new + old)))
        variance = float(np.sum(sample.filled(sample.squares) * terms * terms))
        spread = clustered(variance, sample, [ids[split.rows] for ids in outside.clusters], terms, old + new)
        metric: SliceMetric = "accuracy" if self.by_itself.counts_errors else "auc"
        return [Evidence(metric, float(np.sum(mass * terms)), _LOSS_MARGIN, spread)]

    def finding(self, split: Split, evidence: Evidence, alpha: float, joint_alpha: float) -> FoundFault | None:
        """The clearer of a lower ROC AUC and a wrong level; None if neither is significant by itself."""
        if self.by_itself.counts_errors:
            old, new = (float(table.mass[1].sum() / table.mass.sum()) for table in split.tables)
            estimate = _proportion(split.sample, ~split.model.positive[split.rows], alpha)
            return _finding(evidence, estimate, 1 - old, old + new, joint_alpha)._replace(against="baseline")
        found, strongest = None, 1.0
        if split.tables[-1].class_sizes.min() >= FEWEST_ROWS / 2:
            baseline, own = (_auc(split, model) for model in split.outside.models)
            gap = DifferenceTest.of(difference(own, baseline), joint_alpha).estimate
            if gap.high[0] < -self.by_itself.auc_margin:
                strongest = (-gap.value[0] - self.by_itself.auc_margin) / (gap.high[0] - gap.value[0])
                found = FoundFault("auc", "baseline", own.estimate(alpha), baseline.value, gap)
        for level in self.by_itself.test(split):
            if level.metric == "observed_expected" and level.strength(joint_alpha) > strongest:
                found = self.by_itself.finding(split, level, alpha, joint_alpha)._replace(against="baseline")
        return found


def _change(old: Amount, new: Amount) -> Floats:
    return ratio(new - old, new + old)


def _shifted(probability: Floats, rows: Floats, positives: float) -> Floats:
    """The probabilities with a constant added to their log odds, so that they predict this many positives."""
    probability = clipped(probability, 1e-9, 1 - 1e-9)
    odds = probability / (1 - probability)
    for _ in range(40):
        step = float(positives - rows @ probability) / max(float(rows @ (probability / (1 + odds))), TINY)
        if abs(step) < 1e-9:
            break
        odds *= math.exp(min(max(step, -1.5), 1.5))
        probability = odds / (1 + odds)
    return probability


def _auc(split: Split, model: BinnedScores) -> Statistic:
    assert model.scores is not None
    scores = replace(model.scores, values=model.scores.values[split.rows])
    return roc.auc(BinaryProblem(split.sample, model.positive[split.rows], scores, keeps_row_order=True).cells)


def _proportion(sample: Sample, flags: Bools, alpha: float) -> Estimate:
    return BinaryConfusion.of_rows(sample, flags, flags).statistic(FLAGGED_RATE).estimate(alpha)


def _finding(evidence: Evidence, estimate: Estimate, reference: float, unit: float, joint_alpha: float) -> FoundFault:
    """A finding whose difference has the test's interval. `unit` converts the test's scale to the metric's."""
    gap, half = estimate.value - reference, unit * evidence.half_width(joint_alpha)
    highest = math.inf if evidence.metric == "observed_expected" else 1 - reference
    error = np.array([unit * evidence.spread.error])
    interval = Estimate(gap, np.maximum(gap - half, -reference), np.minimum(gap + half, highest), error)
    return FoundFault(evidence.metric, "expected", estimate, np.array([float(reference)]), interval)
