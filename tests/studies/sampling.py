"""How a sample's rows come about.

Each row has a standard normal value, whose rank picks its score from its class. Clusters, weights and models are tied
together through those values, so any population can be sampled in any way, and its truth is still known.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

_CLUSTER_CORRELATION = 0.3
_HARDNESS_OF_HEAVY_ROWS = 0.3
_LARGE_SHARE, _LARGE_SIZE, _LARGE_HARDNESS = 0.02, 15, 0.7


@dataclass(frozen=True, repr=False)
class Sampling:
    positives: int
    """On average."""
    prevalence: float
    clusters: int = 0
    large_clusters: bool = False
    """Whether 2% of the clusters are 15 times as large as the others, and harder."""
    one_negative_in: int = 1
    weight_spread: float = 0
    """The standard deviation of the weights' logarithms. Heavy rows are harder."""
    correlation: float = 0.6
    """Between models."""

    def __repr__(self):
        changed = (f"{name}={value}" for name, value in vars(self).items() if value != getattr(Sampling, name, None))
        return f"Sampling({', '.join(changed)})"

    @property
    def negatives(self):
        return self.positives * (1 - self.prevalence) / self.prevalence / self.one_negative_in

    @property
    def kind(self):
        if self.large_clusters:
            return "a few large, hard clusters"
        if self.weight_spread:
            return "heavy-tailed weights"
        return "clusters" if self.clusters else "sampled negatives" if self.one_negative_in > 1 else "plain rows"

    def draw(self, random, *models):
        """The request's fields for the rows, and each model's scores of them."""
        positive, cell, hardness = self._clustered_rows(random) if self.clusters else self._plain_rows(random)
        fields = {"labels": positive} | ({"clusters": cell % self.clusters} if self.clusters else {})
        weights = np.where(positive, 1.0, self.one_negative_in)

        def normal():
            own = random.standard_normal(positive.size)
            if not self.clusters:
                return own
            return _blend(random.standard_normal(2 * self.clusters)[cell], own, _CLUSTER_CORRELATION)

        shared, towards_error = normal(), np.where(positive, -1, 1)
        values = [shared] if len(models) == 1 else [_blend(shared, normal(), self.correlation) for _ in models]
        if self.weight_spread:
            weight_tail_factor = random.standard_normal(positive.size)
            weights = weights * np.exp(self.weight_spread * weight_tail_factor)
            values = [_blend(towards_error * weight_tail_factor, each, _HARDNESS_OF_HEAVY_ROWS**2) for each in values]
        if self.weight_spread or self.one_negative_in > 1:
            fields["weights"] = weights
        ranks = (ndtr(each + towards_error * hardness) for each in values)
        return fields, [_scores(model, rank, positive) for model, rank in zip(models, ranks, strict=True)]

    def masses(self, scores):
        """The share of its class's weight that each of the population's scores has under this sampling."""
        large = _LARGE_SHARE * _LARGE_SIZE * self.large_clusters
        large /= large + 1 - _LARGE_SHARE
        for values, towards_error in zip(scores.classes, (-1, 1), strict=True):
            # Weighing a normal value by its exponential moves its mean, and nothing else.
            edges = ndtri(np.linspace(0, 1, values.size + 1))
            edges -= towards_error * self.weight_spread * _HARDNESS_OF_HEAVY_ROWS
            yield np.diff((1 - large) * ndtr(edges) + large * ndtr(edges - towards_error * _LARGE_HARDNESS))

    def _plain_rows(self, random):
        rows = round(self.positives + self.negatives)
        return np.arange(rows) < random.binomial(rows, self.positives / rows), None, 0.0

    def _clustered_rows(self, random):
        """Clusters differ in size, in their share of positives, and in how high each class scores."""
        size, propensity = random.gamma(4, 1 / 4, self.clusters), random.gamma(2, 1 / 2, self.clusters)
        is_large = random.random(self.clusters) < _LARGE_SHARE * self.large_clusters
        size *= np.where(is_large, _LARGE_SIZE, 1) / (1 + _LARGE_SHARE * (_LARGE_SIZE - 1) * self.large_clusters)
        expected = np.concatenate([size * self.negatives, size * propensity * self.positives]) / self.clusters
        cell = np.arange(2 * self.clusters).repeat(random.poisson(expected))
        return cell >= self.clusters, cell, _LARGE_HARDNESS * is_large[cell % self.clusters]


def _blend(shared, own, correlation):
    return np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own


def _scores(model, ranks, positive):
    return np.where(
        positive, *(values.take((ranks * values.size).astype(int), mode="clip") for values in model.classes)
    )
