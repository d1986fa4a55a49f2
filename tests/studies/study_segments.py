"""Gaps between segments: how often one is claimed where there is none, and whether their intervals cover."""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from tests.answers import result
from tests.studies.findings import COVERAGE, Claim, Finding, column
from tests.studies.populations import Scores
from tests.studies.sampling import Sampling

FALSE_GAP = Claim("Among 20 like segments of unequal size, some gap's interval leaves out 0", most=0.06)
_RATES = ("flagged_rate", "recall", "fpr", "precision", "accuracy")
_ENDPOINTS = {"roc": {"max_points": 0}, "pr": {"max_points": 0}, "threshold": {"threshold": 0.5}, "calibration": {}}


def _gaps(sample, segment, **options):
    """For each metric, the gaps of the segments that have any."""
    found = {}
    for endpoint, own in _ENDPOINTS.items():
        fields = sample | own | options | {"segments": {"by": segment}, "gaps": True}
        for each in result(endpoint, **fields)["segments"]:
            for name, gap in each.get("gaps", {}).items():
                found.setdefault(name, []).append(gap)
    return found


@dataclass(frozen=True)
class Alike:
    """The largest segment has 30 times the rows of the smallest."""

    scores: Scores
    sampling: Sampling
    by_cluster: bool
    """Whether a cluster's rows are all in one segment."""
    samples = 100

    def findings(self, random, samples):
        shares, claimed = np.geomspace(1, 30, 20), {}
        for _ in range(samples):
            rows, (scores,) = self.sampling.draw(random, self.scores)
            segment = random.choice(20, max(scores.size, self.sampling.clusters), p=shares / shares.sum())
            segment = segment[rows["clusters"]] if self.by_cluster and "clusters" in rows else segment[: scores.size]
            for name, gaps in _gaps(rows | {"scores": scores}, segment).items():
                claimed.setdefault(name, []).append(np.any((column(gaps, "low") > 0) | (column(gaps, "high") < 0)))
        for name, happened in claimed.items():
            yield Finding.share(FALSE_GAP, name, happened)


@dataclass(frozen=True)
class Unlike:
    """A segment of one population against twice as many rows of another. They share their clusters."""

    own: Scores
    other: Scores
    sampling: Sampling
    samples = 150

    def findings(self, random, samples):
        own, other = self._truth(self.own), self._truth(self.other)
        covered = {}
        for _ in range(samples):
            rows, scores = self.sampling.draw(random, self.own, self.other)
            is_other = random.random(scores[0].size) < 2 / 3
            if is_other.all() or not is_other.any():
                continue
            # With a reference there is one gap, and so the interval is a plain 95% one.
            gaps = _gaps(rows | {"scores": np.where(is_other, *scores[::-1])}, is_other, references={"by": True})
            for name in own:
                (gap,) = gaps[name]
                covered.setdefault(name, []).append(_holds(gap, own[name] - other[name]))
                if name in _RATES and other[name]:
                    covered.setdefault(f"ratio of {name}", []).append(_holds(gap["ratio"], own[name] / other[name]))
        for name, held in covered.items():
            if len(given := [each for each in held if each is not None]) >= samples / 2:
                yield Finding.share(COVERAGE, f"gap in {name}" if name in own else name, given)

    def _truth(self, population):
        scores, prevalence = np.concatenate(population.classes), self.sampling.prevalence
        positives, negatives = self.sampling.masses(population)
        labels = np.arange(scores.size) < positives.size
        mass, flagged = np.concatenate([positives * prevalence, negatives * (1 - prevalence)]), scores >= 0.5
        given = np.clip(np.where(labels, scores, 1 - scores), np.finfo(float).eps, 1)
        truth = {
            "auc": roc_auc_score(labels, scores, sample_weight=mass),
            "average_precision": average_precision_score(labels, scores, sample_weight=mass),
            "flagged_rate": mass @ flagged,
            "recall": positives @ flagged[labels],
            "fpr": negatives @ flagged[~labels],
            "accuracy": mass @ (flagged == labels),
            "brier": mass @ np.square(1 - given),
            "log_loss": -mass @ np.log(given),
        }
        return truth | {"precision": mass @ (flagged & labels) / (mass @ flagged)}


def _holds(estimate, truth):
    """None without an interval. A ratio's may be open above."""
    if estimate["low"] is None:
        return None
    return estimate["low"] <= truth + 1e-9 and (estimate["high"] is None or truth - 1e-9 <= estimate["high"])


def designs(half):
    positives = half.pick((200, 600), (300, 800))
    for at, (scores, sampling) in enumerate(half.grid("like segments", 10, positives=positives, most_rows=8_000)):
        yield Alike(scores, sampling, by_cluster=at >= 5)
    others = half.grid("other segments", 10)
    for (own, sampling), (other, _) in zip(half.grid("gaps", 10, positives=half.positives[1:]), others, strict=True):
        yield Unlike(own, other, sampling)
