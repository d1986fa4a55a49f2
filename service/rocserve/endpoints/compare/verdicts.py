"""The release gate: the verdicts on differences, and the reasons why a comparison does not pass."""

from collections.abc import Iterator, Mapping
from functools import reduce
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import Bools, Floats, Ints, any_of
from rocserve.core.contrasts import comparison
from rocserve.core.contrasts.comparison import BETTER, INCONCLUSIVE, NON_INFERIOR, VERDICTS, WORSE
from rocserve.core.inference import corrections
from rocserve.core.inference.statistic import Estimate
from rocserve.endpoints.compare.calibration_veto import VetoMeasures
from rocserve.endpoints.compare.differences import Contrast
from rocserve.endpoints.compare.gate import Gate
from rocserve.errors import Path
from rocserve.evaluation.warnings import Warnings
from rocserve.frozen import frozen
from rocserve.metrics import METRICS

_ROUNDED = 1e-9
# A required sample size above the limit on `counts` is reported as null.
_MOST_POSITIVES = 2**53


@frozen
class TestedDifference:
    value: Floats
    low: Floats
    high: Floats
    standard_error: Floats
    p_value: Floats
    adjusted_p_value: Floats
    verdict: list[str]
    positives_needed: list[int | None] | None


class Blocker(NamedTuple):
    """The path of a result that keeps the gate from passing, and the best verdict that it permits."""

    verdict: int
    path: Path


def named(verdicts: Ints) -> list[str]:
    return [VERDICTS[verdict] for verdict in verdicts.tolist()]


def as_gain(metric: str, difference: Estimate | TestedDifference) -> tuple[Floats, Floats, Floats]:
    """A difference's value and limits, negated if lower is better."""
    if METRICS[metric].better == "lower":
        return -difference.value, -difference.high, -difference.low
    return difference.value, difference.low, difference.high


def vetoes(gate: Gate, metric: str, difference: Estimate | TestedDifference) -> Bools:
    """The slices in which a metric is significantly worse by more than its veto margin."""
    return as_gain(metric, difference)[2] < -gate.veto_margin(metric)


@frozen
class Judgement:
    """The verdicts on one model against its baseline, in each slice."""

    gate: Gate
    contrasts: Mapping[Path, Contrast]
    verdicts: Mapping[Path, Ints]
    misses_constraints: bool
    """Whether the baseline meets a threshold's constraints, and the model cannot."""
    calibration: VetoMeasures | None

    @classmethod
    def of(
        cls,
        warnings: Warnings,
        gate: Gate,
        contrasts: Mapping[Path, Contrast],
        misses_constraints: bool,
        calibration: VetoMeasures | None = None,
    ) -> "Judgement":
        verdicts = {path: _verdict(warnings.at(*path), gate, path, each) for path, each in contrasts.items()}
        return cls(gate, contrasts, verdicts, misses_constraints, calibration)

    def difference(self, path: Path, positives: Floats | None = None) -> TestedDifference:
        """The difference at `path`. Given each slice's `positives`, it includes `positives_needed`."""
        found, verdicts = self.contrasts[path], self.verdicts[path]
        needed = None
        if positives is not None:
            counts = np.full(verdicts.size, np.nan)
            if any_of(is_open := verdicts == INCONCLUSIVE):
                counts = np.where(is_open, np.ceil(self._growth_needed(path) * positives * (1 - _ROUNDED)), np.nan)
            needed = [int(count) if count < _MOST_POSITIVES else None for count in counts.tolist()]
        return TestedDifference(*found.estimate[:4], found.p_value, found.adjusted_p_value, named(verdicts), needed)

    def _growth_needed(self, path: Path) -> Floats:
        metric, test = str(path[-1]), self.contrasts[path].test
        gain, low, _ = as_gain(metric, test.estimate)
        growth = test.growth_needed(gain + self.gate.margin(metric), gain - low)
        # A significant improvement passes without the rows that the rule of three needs for the margin.
        for_margin = _observations_needed(self.gate, metric, gain) / test.gap.size.observations
        if not any_of(for_margin > growth):
            return growth
        least: Floats = np.fmin(for_margin, test.growth_needed(gain, gain - low))
        return np.maximum(growth, least)

    @property
    def verdict(self) -> Ints:
        """The lowest of the deciding metrics' verdicts, unless another metric vetoes."""
        gate = self.gate
        deciding = [self.verdicts[gate.path(metric)] for metric in gate.deciding]
        verdict: Ints = reduce(np.minimum, deciding)
        if len(deciding) > 1:
            # Small-sample corrections would hide a gain near the top of a scale. So a comparison is also `better` when
            # one metric passes its corrected interval, and the others are significant by the ordinary test.
            is_clear = reduce(np.logical_and, map(self._is_clear, gate.deciding))
            verdict = np.where(is_clear & (reduce(np.maximum, deciding) == BETTER), BETTER, verdict)
        if self.misses_constraints:
            verdict = np.minimum(verdict, INCONCLUSIVE)
        for metric in gate.vetoing:
            verdict = np.where(vetoes(gate, metric, self.contrasts[gate.path(metric)].estimate), WORSE, verdict)
        return np.minimum(verdict, WORSE) if self.calibration else verdict

    def _is_clear(self, metric: str) -> Bools:
        path = self.gate.path(metric)
        found = self.contrasts[path]
        return (as_gain(metric, found.estimate)[0] > found.test.textbook_margin) | (self.verdicts[path] == BETTER)  # type: ignore[no-any-return, unused-ignore]

    def blockers(self, index: int, model: int) -> Iterator[Blocker]:
        """The blockers of the comparison at `index`, with all rows as one slice."""
        gate = self.gate
        if self.verdict[0] >= NON_INFERIOR:
            return
        for metric in gate.metrics:
            path = gate.path(metric)
            if metric in gate.deciding and (verdict := int(self.verdicts[path][0])) < NON_INFERIOR:
                yield Blocker(verdict, ("comparisons", index, *path))
            elif metric in gate.vetoing and vetoes(gate, metric, self.contrasts[path].estimate)[0]:
                yield Blocker(WORSE, ("comparisons", index, *path))
        if self.calibration:
            yield Blocker(WORSE, ("comparisons", index, "calibration"))
        if self.misses_constraints:
            yield Blocker(INCONCLUSIVE, ("models", model, "metrics"))


def _observations_needed(gate: Gate, metric: str, gain: Floats) -> Floats:
    """The number of observations that the rule of three requires for this metric's margin."""
    margin = gate.margin(metric)
    if not margin or not (METRICS[metric].is_bounded or metric == "cost"):
        return np.zeros(gain.size)
    unit = (gate.largest_cost if metric == "cost" else 1) or 1
    return corrections.observations_to_rule_out(margin / unit, np.nan_to_num(gain) / unit) * (1 - _ROUNDED)


def _verdict(warnings: Warnings, gate: Gate, path: Path, contrast: Contrast) -> Ints:
    metric, seen = str(path[-1]), contrast.test.gap.size.observations
    gain, low, high = as_gain(metric, contrast.estimate)
    verdict, needed = comparison.verdict(low, high, gate.margin(metric)), _observations_needed(gate, metric, gain)
    too_few = (verdict == NON_INFERIOR) & (seen < needed)
    if metric in gate.deciding and path == gate.path(metric):
        message = (
            "With {seen:,.0f} observations for `{metric}`, a rare failure mode that costs the margin could have gone "
            "unseen. Ruling that out takes {needed:,.0f}."
        )
        warnings.add("too_few_for_margin", too_few, message, seen=seen, metric=metric, needed=np.ceil(needed))
    return np.where(too_few, INCONCLUSIVE, verdict)
