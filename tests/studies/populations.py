"""Populations whose true figures are known from their distributions, and ways to sample them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import stats

SHAPES = ("normal", "unequal", "mixture", "heavy", "ratings")
PARTIAL_FPR = 0.2

_HARD_SHARE = 0.25
_RATING_CUTS = np.array([-0.3, 0.5, 1.3, 2.1])
_CLUSTER_CORRELATION = 0.3
_MODEL_CORRELATION = 0.6


@dataclass(frozen=True)
class Scores:
    """The scores of both classes. The positives lie `shift` above the negatives, in the negatives' spreads."""

    shape: str
    shift: float

    def draw(self, random, normal, positive):
        """Turns standard normal values, which may be correlated, into scores."""
        if self.shape == "unequal":
            return np.where(positive, 2 * normal + 1.5 * self.shift, normal)
        if self.shape == "mixture":
            return normal + positive * self.shift * np.where(random.random(normal.size) < _HARD_SHARE, 0.25, 1.5)
        if self.shape == "heavy":
            return normal / np.sqrt(random.chisquare(3, normal.size) / 3) + positive * self.shift
        scores = normal + positive * self.shift
        return _RATING_CUTS.searchsorted(scores).astype(float) if self.shape == "ratings" else scores

    def rates(self, threshold):
        """The true and the false positive rate."""
        above, shift = stats.t(3).sf if self.shape == "heavy" else stats.norm.sf, self.shift
        if self.shape == "ratings":
            threshold = np.array([-np.inf, *_RATING_CUTS, np.inf])[np.ceil(threshold).clip(0, 5).astype(int)]
        if self.shape == "unequal":
            return above((threshold - 1.5 * shift) / 2), above(threshold)
        if self.shape == "mixture":
            hard, easy = above(threshold - 0.25 * shift), above(threshold - 1.5 * shift)
            return _HARD_SHARE * hard + (1 - _HARD_SHARE) * easy, above(threshold)
        return above(threshold - shift), above(threshold)

    @cached_property
    def curve(self):
        """Thresholds from the strictest, and both rates at each. The grid is fine enough for five decimals."""
        thresholds = np.arange(5.0, -1, -1) if self.shape == "ratings" else np.sinh(np.linspace(7, -7, 400_001))
        return thresholds, *self.rates(thresholds)

    def threshold_for(self, recall):
        thresholds, tpr, _ = self.curve
        return float(thresholds[1:-1][np.abs(tpr[1:-1] - recall).argmin()])

    def areas(self, prevalence):
        _, tpr, fpr = self.curve
        inside = fpr < PARTIAL_FPR
        partial = np.trapezoid([*tpr[inside], np.interp(PARTIAL_FPR, fpr, tpr)], [*fpr[inside], PARTIAL_FPR])
        chance = PARTIAL_FPR**2 / 2
        return {
            "auc": np.trapezoid(tpr, fpr),
            "partial_auc_standardized": (1 + (partial - chance) / (PARTIAL_FPR - chance)) / 2,
            "average_precision": np.nansum(np.diff(tpr) * metrics_at(tpr, fpr, prevalence)["precision"][1:]),
        }


@np.errstate(all="ignore")
def metrics_at(tpr, fpr, prevalence):
    tp, fp = prevalence * tpr, (1 - prevalence) * fpr
    flagged = tp + fp
    return {
        "accuracy": tp + (1 - prevalence) - fp,
        "precision": tp / flagged,
        "recall": tpr,
        "fpr": fpr,
        "f1": 2 * tp / (flagged + prevalence),
        "mcc": (tp - prevalence * flagged) / np.sqrt(prevalence * (1 - prevalence) * flagged * (1 - flagged)),
    }


@dataclass(frozen=True)
class Sampling:
    """How many positives a sample has on average, and how its rows come about."""

    positives: int
    prevalence: float
    clusters: int = 0
    one_negative_in: int = 1

    @property
    def negatives(self):
        return self.positives * (1 - self.prevalence) / self.prevalence / self.one_negative_in

    @property
    def kind(self):
        kinds = ["clustered"] * bool(self.clusters) + ["sampled"] * (self.one_negative_in > 1)
        return " and ".join(kinds) or "plain"

    def draw(self, random, *models):
        """The request's fields for the rows, and each model's scores of them."""
        if self.clusters:
            # Clusters differ in size, in their share of positives, and in how high each class scores.
            size, propensity = random.gamma(4, 1 / 4, self.clusters), random.gamma(2, 1 / 2, self.clusters)
            expected = np.concatenate([size * self.negatives, size * propensity * self.positives]) / self.clusters
            cell = np.arange(2 * self.clusters).repeat(random.poisson(expected))
            positive, fields = cell >= self.clusters, {"clusters": cell % self.clusters}
        else:
            rows = round(self.positives + self.negatives)
            positive, fields = np.arange(rows) < random.binomial(rows, self.positives / rows), {}
        if self.one_negative_in > 1:
            fields["weights"] = np.where(positive, 1.0, self.one_negative_in)

        def normal():
            own = random.standard_normal(positive.size)
            return (
                _blend(random.standard_normal(2 * self.clusters)[cell], own, _CLUSTER_CORRELATION)
                if self.clusters
                else own
            )

        shared = normal()
        values = [shared] if len(models) == 1 else [_blend(shared, normal(), _MODEL_CORRELATION) for _ in models]
        scores = [model.draw(random, value, positive) for model, value in zip(models, values, strict=True)]
        return {"labels": positive, **fields}, scores


def _blend(shared, own, correlation):
    return np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own
