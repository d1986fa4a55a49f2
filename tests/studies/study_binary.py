"""Coverage of every figure of a binary problem, at a given threshold."""

from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np

from tests.studies.asking import as_segments
from tests.studies.findings import COVERAGE, Claim, coverage
from tests.studies.populations import Scores
from tests.studies.sampling import Sampling
from tests.studies.truth import Truth, bin_of

LACKING = Claim("A 95% interval holds the truth, where one sample in eight has none of the large, hard clusters")

_COSTS = {"beta": 2, "cost_fn": 5}
_BINS = 5
_MANY = 300


@dataclass(frozen=True)
class Binary:
    scores: Scores
    sampling: Sampling
    recall: float = 0.8
    """The threshold is fixed where the population has about this recall."""
    prevalence: float | None = None
    """The one that the request states."""
    samples = 1_000

    def findings(self, random, samples):
        truth = Truth.of(self.scores, self.sampling, self.prevalence)
        threshold = truth.threshold_for(self.recall)
        within = {"fpr_range": [0, 0.2]} if self.recall < 0.7 else {"tpr_range": [0.7, 1]}
        true = truth.areas() | truth.partial_areas(**within) | truth.losses() | truth.at(threshold, **_COSTS)
        drawn = (self.sampling.draw(random, self.scores) for _ in range(samples))
        drawn = [rows | {"scores": scores} for rows, (scores,) in drawn]

        def ask(endpoint, **options):
            return as_segments(endpoint, drawn, prevalence=self.prevalence, **options)

        calibrations = ask("calibration", bins=_BINS)
        decisions = [each["metrics"] or {} for each in ask("threshold", threshold=threshold, **_COSTS)]
        for answers in (ask("roc", max_points=0, **within), ask("pr", max_points=0), calibrations, decisions):
            for name in true:
                estimates = [answer.get(name) for answer in answers]
                yield from coverage(name, estimates, true[name], width=self.sampling.positives >= _MANY)
        yield from _coverage_of_bins(calibrations, truth)


@dataclass(frozen=True)
class Lacking(Binary):
    """No interval can allow for a kind of cluster that the sample lacks. This shows what that costs."""

    def findings(self, random, samples):
        for finding in super().findings(random, samples):
            if finding.claim == COVERAGE and finding.figure in ("auc", "average_precision", "recall"):
                yield replace(finding, claim=LACKING)


def _coverage_of_bins(answers, truth):
    curves = [answer["curve"] for answer in answers if answer["curve"]]
    low, high, scores = (np.concatenate([curve[name] for curve in curves]) for name in ("low", "high", "mean_score"))
    bins = bin_of(scores, _BINS)
    for at, rate in enumerate(truth.rates_in_bins(_BINS)):
        estimates = [{"low": low[each], "high": high[each]} for each in np.flatnonzero(bins == at)]
        if len(estimates) >= len(answers) / 2:
            yield from coverage("a calibration bin", estimates, rate)


def designs(half):
    recalls = cycle(half.pick((0.4, 0.8), (0.5, 0.9)))
    yield from (Binary(*each, next(recalls)) for each in half.grid("binary", 50))
    stated = cycle(half.pick((0.002, 0.02, 0.3), (0.001, 0.05, 0.5)))
    yield from (Binary(*each, next(recalls), next(stated)) for each in half.grid("stated", 10, ["plain", "clusters"]))
    for scores, _ in half.grid("lacking", 3):
        yield Lacking(scores, Sampling(200, 0.2, clusters=100, large_clusters=True))
