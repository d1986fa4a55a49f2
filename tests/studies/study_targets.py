"""Absolute targets, and the positives that would settle a comparison."""

from dataclasses import dataclass, replace

import numpy as np

from tests.answers import result
from tests.studies.asking import models
from tests.studies.batches import verdicts
from tests.studies.findings import Claim, Finding
from tests.studies.populations import Scores
from tests.studies.sampling import Sampling
from tests.studies.truth import Truth

SHORT_MEETS = Claim("A model that is just short of a target gets `met`", most=0.05)
SETTLED = Claim("A comparison passes with `positives_needed`", least=0.7, most=0.9)


@dataclass(frozen=True)
class Short:
    scores: Scores
    sampling: Sampling
    samples = 400

    def findings(self, random, samples):
        truth = Truth.of(self.scores, self.sampling)
        threshold = truth.threshold_for(0.7)
        true = truth.areas() | truth.at(threshold)
        asked = {
            "roc": {"targets": {"auc": min(true["auc"] + 1e-6, 1)}, "max_points": 0},
            "pr": {"targets": {"average_precision": min(true["average_precision"] + 1e-6, 1)}, "max_points": 0},
            "threshold": {
                "targets": {name: true[name] + way * 1e-6 for name, way in (("recall", 1), ("f1", 1), ("fpr", -1))},
                "threshold": threshold,
            },
        }
        found = []
        for _ in range(samples):
            rows, (scores,) = self.sampling.draw(random, self.scores)
            answers = (result(name, **rows, scores=scores, **options) for name, options in asked.items())
            found.append({metric: outcome for each in answers for metric, outcome in each["targets"].items()})
        for metric in found[0]:
            yield Finding.share(SHORT_MEETS, metric, [each[metric] == "met" for each in found])


class _Exactly(Sampling):
    """Rows are gathered until there are so many positives."""

    def _plain_rows(self, random):
        return np.arange(round(self.positives + self.negatives)) < self.positives, None, 0.0


@dataclass(frozen=True)
class Needed:
    """A pilot that happens to show the true difference says how many positives to get; then so many are drawn."""

    scores: Scores
    sampling: Sampling
    metric: str
    is_equal: bool
    """Whether an equal model is to pass a margin, or a better one to be called so."""
    samples = 400

    def findings(self, random, samples):
        weaker = replace(self.scores, shift=round(self.scores.shift * 0.75, 2))
        truths = [Truth.of(each, self.sampling) for each in (weaker, self.scores)]
        options = {"decide_on": [self.metric], "threshold": truths[1].threshold_for(0.7)}
        before, after = ((each.areas() | each.at(options["threshold"]))[self.metric] for each in truths)
        if (gap := float(after - before)) < 0.02:
            return
        pair = (self.scores if self.is_equal else weaker), self.scores
        options["margin"] = gap * self.is_equal

        def request(sampling):
            rows, (old, new) = sampling.draw(random, *pair)
            return rows | {"old": old, "new": new}

        needed = []
        for _ in range(samples // 2):
            rows = request(self.sampling)
            answer = result("compare", **models(old=rows.pop("old"), new=rows.pop("new")), **rows, **options)
            difference = answer["comparisons"][0][self.metric]
            if difference["positives_needed"] and abs(difference["value"] - gap * (not self.is_equal)) < gap / 8:
                needed.append(difference["positives_needed"])
        if len(needed) >= 5:
            larger = _Exactly(int(np.median(needed)), self.sampling.prevalence)
            found = verdicts((request(larger) for _ in range(samples)), **options)
            yield Finding.share(SETTLED, self.metric, np.isin(found, ("non_inferior", "better")))


def designs(half):
    yield from (Short(*each) for each in half.grid("targets", 10, most_rows=1_000))
    grid = half.grid("needed", 18, ways=["plain"], positives=half.pick((30, 60), (25, 50)), most_rows=500)
    for index, each in enumerate(grid):
        yield Needed(*each, ("auc", "average_precision", "recall")[index % 3], is_equal=bool(index % 2))
