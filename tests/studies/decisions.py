"""Trials of verdicts and of assured thresholds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tests.answers import result
from tests.studies.populations import PARTIAL_FPR, Sampling, Scores, metrics_at

REPLICATES = 200
_WORSE = 0.8
_CHOICES = {"best F1": {"optimize": "f1"}, "equal recall": {"min_recall": 0.75}}


@dataclass(frozen=True)
class Gate:
    """A baseline against its equal, and against a model that is worse. Each metric's margin is that true loss."""

    scores: Scores
    sampling: Sampling
    paired: bool = True
    choice: str | None = None

    @property
    def kind(self):
        if self.choice:
            return "at chosen thresholds"
        return self.sampling.kind if self.sampling.kind != "plain" else "paired" if self.paired else "unpaired"

    @cached_property
    def worse(self):
        return replace(self.scores, shift=self.scores.shift * _WORSE)

    @cached_property
    def threshold(self):
        return self.scores.threshold_for(0.7)

    @cached_property
    def margins(self):
        baseline, worse = self._truth(self.scores), self._truth(self.worse)
        return {name: baseline[name] - worse[name] for name in baseline}

    def _truth(self, scores):
        prevalence = self.sampling.prevalence
        if not self.choice:
            metrics = metrics_at(*scores.rates(self.threshold), prevalence)
            return scores.areas(prevalence) | {
                name: metrics[name] for name in ("accuracy", "precision", "recall", "f1")
            }
        metrics = metrics_at(*scores.curve[1:], prevalence)
        merit = (
            metrics["f1"] if self.choice == "best F1" else np.where(metrics["recall"] >= 0.75, metrics["precision"], 0)
        )
        return {name: metrics[name][np.nanargmax(merit)] for name in ("accuracy", "precision", "recall", "f1")}

    def trial(self, random):
        rows, (baseline, equal, worse) = self.sampling.draw(random, self.scores, self.scores, self.worse)
        options = {"threshold": self.threshold, "fpr_range": [0, PARTIAL_FPR]}
        if self.choice:
            options = _CHOICES[self.choice] | {"bootstrap": REPLICATES, "seed": int(random.integers(2**31))}
        arm = random.random(baseline.size) < 0.5
        comparisons = []
        for model in (equal, worse):
            models = {"models": [{"name": "false", "scores": baseline}, {"name": "true", "scores": model}]}
            if not self.paired:
                models = {"arms": arm, "scores": np.where(arm, model, baseline)}
            comparisons += result("compare", **rows, **models, **options, baseline="false", max_points=0)["comparisons"]
        return comparisons

    def summarize(self, trials):
        for name, margin in self.margins.items():
            equal, worse = (
                np.array([[trial[which][name][end] for end in ("low", "high")] for trial in trials], float).T
                for which in (0, 1)
            )
            row = {"metric": name, "samples": len(trials)}
            yield row | {"study": "false alarm", "rate": np.mean((equal[0] > 0) | (equal[1] < 0))}
            if margin > 0:
                yield row | {"study": "gate", "rate": np.mean(worse[0] > -margin), "power": np.mean(equal[0] > -margin)}


@dataclass(frozen=True)
class Assured:
    """Each constraint is set to what the population has at a recall of about 0.6."""

    scores: Scores
    sampling: Sampling

    @property
    def kind(self):
        return self.sampling.kind

    @cached_property
    def limits(self):
        metrics = metrics_at(*self.scores.rates(self.scores.threshold_for(0.6)), self.sampling.prevalence)
        # Just past the population's own, so that for ratings too the tempting threshold is a failure.
        return {
            "min_precision": float(metrics["precision"]) ** 0.999,
            "min_recall": float(metrics["recall"]) ** 0.999,
            "max_fpr": float(metrics["fpr"]) * 0.999,
        }

    def trial(self, random):
        rows, (scores,) = self.sampling.draw(random, self.scores)
        return {
            name: result("threshold", **rows, scores=scores, assured=True, **{name: limit})["threshold"]
            for name, limit in self.limits.items()
        }

    def summarize(self, trials):
        for name, limit in self.limits.items():
            thresholds = np.array([trial[name] for trial in trials if trial[name] is not None])
            true = metrics_at(*self.scores.rates(thresholds), self.sampling.prevalence)[name[len("min_") :]]
            failures = np.count_nonzero(true < limit if name.startswith("min_") else true > limit)
            yield {
                "study": "assured",
                "metric": name,
                "samples": len(trials),
                "rate": failures / len(trials),
                "power": thresholds.size / len(trials),
            }
