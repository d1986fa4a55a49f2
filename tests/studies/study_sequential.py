"""A gate that is polled: 100 looks at all rows so far."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq
from sklearn.metrics import roc_auc_score

from tests.studies.batches import verdicts
from tests.studies.findings import Claim, Finding
from tests.studies.populations import Scores
from tests.studies.sampling import Sampling

EVER_DIFFERENT = Claim("Equal models are ever called `better` or `worse` in 100 looks", most=0.05)
EVER_PASSES = Claim("A model that is worse by the margin ever passes in 100 looks", most=0.05)
ROWS_NEEDED = Claim("Rows that `sequential` needs for the power of one look, as a multiple", most=2, is_share=False)

LOOKS, _LEVELS = 100, 7
# The new model's share of the traffic at each look; None if both models score every row.
TRAFFIC = {"paired": None, "even arms": np.full(LOOKS, 0.5), "a canary of 5%": np.full(LOOKS, 0.05)}
TRAFFIC["a ramp"] = np.repeat([0.01, 0.05, 0.25, 0.5], LOOKS // 4)


def _cell_shares(old, new, sampling):
    """The share of rows by label, old score and new score, once the scores are rounded to a few levels."""
    rows, scores = replace(sampling, positives=20_000).draw(np.random.default_rng(0), old, new)
    edges = np.quantile(
        np.concatenate([each[:: each.size // 500] for each in old.classes]), np.arange(1, _LEVELS) / _LEVELS
    )
    shares = np.zeros((2, _LEVELS, _LEVELS))
    np.add.at(shares, (rows["labels"].astype(int), *(edges.searchsorted(each) for each in scores)), 1 / scores[0].size)
    return (shares + shares.transpose(0, 2, 1)) / 2 if old == new else shares


def _areas(shares):
    labels, levels = np.indices((2, _LEVELS)).reshape(2, -1)
    return [roc_auc_score(labels, levels, sample_weight=shares.sum(axis=other).ravel()) for other in (2, 1)]


def _polled(random, shares, rows, traffic, samples, **options):
    """Each sample's verdict at each look, from counts that add up."""
    if traffic is None:
        arriving = np.broadcast_to(shares, (LOOKS, *shares.shape))
        labels, old, new = np.indices(shares.shape).reshape(3, -1)
        cells = {"labels": labels, "old": old, "new": new}
    else:
        by_arm = np.stack([shares.sum(axis=2), shares.sum(axis=1)])
        arriving = np.stack([1 - traffic, traffic], axis=1)[:, :, None, None] * by_arm
        cells = dict(zip(("arms", "labels", "scores"), np.indices(by_arm.shape).reshape(3, -1), strict=True))
    counts = random.poisson(arriving * rows / LOOKS, (samples, *arriving.shape)).cumsum(axis=1)
    looks = (cells | {"counts": each} for each in counts.reshape(samples * LOOKS, -1))
    return verdicts(looks, **options).reshape(samples, LOOKS)


def _is_called(found):
    return np.isin(found, ("better", "worse")).any(axis=1)


@dataclass(frozen=True)
class Counted:
    scores: Scores
    sampling: Sampling
    traffic: str
    samples = 300

    def findings(self, random, samples):
        rows, traffic = self.sampling.positives / self.sampling.prevalence, TRAFFIC[self.traffic]
        equal = _cell_shares(self.scores, self.scores, self.sampling)
        found = _polled(random, equal, rows, traffic, samples, sequential=True, threshold=_LEVELS - 3)
        yield Finding.share(EVER_DIFFERENT, self.traffic, _is_called(found))
        worse = _cell_shares(self.scores, replace(self.scores, shift=round(self.scores.shift * 0.7, 2)), self.sampling)
        if (margin := float(np.subtract(*_areas(worse)))) > 0:
            found = _polled(random, worse, rows, traffic, samples, sequential=True, decide_on=["auc"], margin=margin)
            yield Finding.share(EVER_PASSES, self.traffic, np.isin(found, ("non_inferior", "better")).any(axis=1))


@dataclass(frozen=True)
class Clustered:
    """Raw rows, of users who come back."""

    scores: Scores
    sampling: Sampling
    samples = 150

    def findings(self, random, samples):
        def looks():
            for _ in range(samples):
                rows, (old, new) = self.sampling.draw(random, self.scores, self.scores)
                arrival = random.integers(LOOKS, size=old.size)
                for look in range(LOOKS):
                    yield {name: each[arrival <= look] for name, each in (rows | {"old": old, "new": new}).items()}

        found = verdicts(looks(), sequential=True).reshape(samples, LOOKS)
        yield Finding.share(EVER_DIFFERENT, "clusters", _is_called(found))


@dataclass(frozen=True)
class Rows:
    """The rows by which four runs in five have stopped, against those with which one look has that power."""

    area: float
    gain: float
    sampling: Sampling
    samples = 400

    def findings(self, random, samples):
        def shares_at(area):
            return _cell_shares(Scores.with_area(self.area), Scores.with_area(area), self.sampling)

        shares = shares_at(
            brentq(lambda area: np.diff(_areas(shares_at(area)))[0] - self.gain, self.area + 1e-3, 0.99, xtol=1e-4)
        )
        rows = 2.5 / self.gain**2 / self.sampling.prevalence
        once, polled = (
            _polled(random, shares, rows, None, samples, sequential=sequential, decide_on=["auc"]) == "better"
            for sequential in (False, True)
        )
        powers = np.sort(once.mean(axis=0)), np.logical_or.accumulate(polled, axis=1).mean(axis=0)
        single, sequence = (np.interp(0.8, power, np.arange(1, LOOKS + 1), right=np.inf) for power in powers)
        yield Finding(ROWS_NEEDED, f"a gain of {self.gain} in the ROC AUC", float(sequence / single), samples)


def designs(half):
    sizes = half.pick((1_000, 6_000), (2_000, 8_000))
    grid = half.grid(half.pick("sequential", "polled"), 10, ways=["plain"], positives=sizes, most_rows=10**7)
    for (scores, sampling), traffic in zip(grid, [*TRAFFIC, "a canary of 5%"] * 2, strict=True):
        yield Counted(scores, replace(sampling, prevalence=max(sampling.prevalence, 0.03)), traffic)
    # Strong models with a few hard positives are the worst case of a small canary.
    for scores in half.pick([Scores("skewed", 2.8)], [Scores("laplace", 2.8), Scores("extra trees", 2.8)]):
        yield Counted(scores, Sampling(half.pick(10_000, 8_000), 0.4), "a canary of 5%")
    for (scores, _), clusters in zip(half.grid("polled users", 2), half.pick((40, 200), (50, 120)), strict=True):
        yield Clustered(scores, Sampling(250, 0.4, clusters=clusters))
    for gain in (0.01, 0.02, 0.05):
        yield Rows(half.pick(0.8, 0.83), gain, Sampling(1, half.pick(0.1, 0.15)))
