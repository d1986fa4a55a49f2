"""Coverage of the bootstrap's bands around curves, point by point."""

from dataclasses import dataclass

import numpy as np

from tests.studies.asking import each_alone
from tests.studies.findings import coverage
from tests.studies.populations import Scores
from tests.studies.sampling import Sampling
from tests.studies.truth import Truth, metrics_at

# For each curve: the name of its x axis, the metrics along both axes, and where it is read.
_CURVES = {
    "roc": ("fpr", "fpr", "recall", (0.05, 0.3)),
    "pr": ("recall", "recall", "precision", (0.3, 0.8)),
    "gain": ("flagged_rate", "flagged_rate", "recall", (0.1, 0.4)),
}


@dataclass(frozen=True)
class Bands:
    scores: Scores
    sampling: Sampling
    samples = 200

    def findings(self, random, samples):
        truth = Truth.of(self.scores, self.sampling)
        # Points between the population's own, since a curve runs on through a tie.
        between = np.linspace(truth.tpr.size - 1, 0, 200_000)
        rates = (np.interp(between, np.arange(each.size), each) for each in (truth.tpr, truth.fpr))
        true = metrics_at(*rates, truth.prevalence)
        drawn = (self.sampling.draw(random, self.scores) for _ in range(samples))
        drawn = [rows | {"scores": scores} for rows, (scores,) in drawn]
        for endpoint, (axis, x, y, places) in _CURVES.items():
            curves = [each["curve"] for each in each_alone(endpoint, drawn, bootstrap=50, max_points=40)]
            for place in places:
                nearest = ((curve, np.abs(curve[axis] - place).argmin()) for curve in curves if curve)
                points = [{name: curve[name][at] for name in (axis, "low", "high")} for curve, at in nearest]
                heights = np.interp([point[axis] for point in points], true[x], true[y])
                yield from coverage(f"the band of the {endpoint} curve", points, heights)


def designs(half):
    return (Bands(*each) for each in half.grid("bands", 10, positives=half.positives[1:3], most_rows=600))
