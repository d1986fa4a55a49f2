"""Trials of intervals. Each yields, for one sample, every metric's Estimate and its true value."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import stats

from tests.answers import result
from tests.studies.populations import PARTIAL_FPR, Sampling, Scores, metrics_at

AT_THRESHOLD = ("precision", "recall", "f1", "mcc")


class Coverage:
    def summarize(self, trials):
        """For each metric: how often its interval, and the textbook's, held the truth; and how wide it was."""
        reach = stats.norm.ppf(0.975)
        for name in dict.fromkeys(name for trial in trials for name in trial):
            estimates = [list(trial[name].values()) for trial in trials if name in trial]
            estimates = np.array([each for each in estimates if each[0] is not None], float)
            if len(estimates) < len(trials) / 10:
                continue
            (value, low, high, error), truth = estimates.T, self.truth[name]
            yield {
                "study": "coverage",
                "metric": name,
                "samples": len(value),
                "rate": np.mean((low <= truth) & (truth <= high)),
                "textbook": np.mean(np.abs(value - truth) <= reach * error),
                "width": np.nanmedian(high - low) / (2 * reach * value.std()) if value.std() else np.nan,
            }


@dataclass(frozen=True)
class Binary(Coverage):
    scores: Scores
    sampling: Sampling
    recall: float
    """The threshold is fixed where the population has about this recall."""
    stated_prevalence: float | None = None

    @property
    def positives(self):
        return self.sampling.positives

    @property
    def kind(self):
        return "at another prevalence" if self.stated_prevalence else self.sampling.kind

    @cached_property
    def threshold(self):
        return self.scores.threshold_for(self.recall)

    @cached_property
    def truth(self):
        prevalence = self.stated_prevalence or self.sampling.prevalence
        return self.scores.areas(prevalence) | metrics_at(*self.scores.rates(self.threshold), prevalence)

    def trial(self, random):
        rows, (scores,) = self.sampling.draw(random, self.scores)
        rows |= {"scores": scores, "prevalence": self.stated_prevalence}
        found = result("pr", **rows, max_points=0) | (
            result("threshold", **rows, threshold=self.threshold)["metrics"] or {}
        )
        names = ["average_precision", "precision", "f1", "mcc"]
        if not self.stated_prevalence:
            found |= result("roc", **rows, max_points=0, fpr_range=[0, PARTIAL_FPR])
            names += ["auc", "partial_auc_standardized", "recall"]
        return {name: found[name] for name in names if name in found}


@dataclass(frozen=True)
class Multiclass(Coverage):
    """Each column is standard normal, and `shift` higher in the row's own class. The rarest has `positives` rows."""

    classes: int
    shift: float
    positives: int
    imbalance: float
    average: str

    @property
    def kind(self):
        return "averaged"

    @cached_property
    def shares(self):
        sizes = np.geomspace(1, self.imbalance, self.classes)
        return sizes / sizes.sum()

    @cached_property
    def truth(self):
        classes, shares, scores = self.classes, self.shares, Scores("normal", self.shift)
        right = stats.norm(self.shift).expect(lambda own: stats.norm.cdf(own) ** (classes - 1))
        wrong = (1 - right) / (classes - 1)
        of_classes = [
            scores.areas(share) | metrics_at(right, wrong, share)
            for share in ([1 / classes] if self.average == "micro" else shares)
        ]
        weights = shares if self.average == "weighted" else None
        truth = {name: np.average([each[name] for each in of_classes], weights=weights) for name in of_classes[0]}
        predicted = shares * right + (1 - shares) * wrong
        return truth | {
            "mcc": (right - shares @ predicted) / np.sqrt((1 - shares @ shares) * (1 - predicted @ predicted))
        }

    def trial(self, random):
        labels = random.choice(self.classes, round(self.positives / self.shares[0]), p=self.shares)
        scores = random.standard_normal((labels.size, self.classes))
        scores[np.arange(labels.size), labels] += self.shift
        rows = {"labels": labels, "score_matrix": scores, "average": self.average}
        found = {"auc": result("roc", **rows, max_points=0)["auc"]}
        if self.average != "one_vs_one":
            found["average_precision"] = result("pr", **rows, max_points=0)["average_precision"]
            metrics = result("threshold", **rows)["metrics"]
            found |= {name: metrics[name] for name in AT_THRESHOLD}
        return found
