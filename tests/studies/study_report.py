"""How often a report finds a fault where there is none: in a calibrated model that is the same everywhere."""

from dataclasses import dataclass

import numpy as np

import rocserve
from tests.studies.findings import Claim, Finding

ANY_FAULT = Claim("A report on a sound model states some fault", most=0.12)
EACH_FAULT = Claim("A report on a sound model states this fault", most=0.06)
FAULTS = {
    *("worse", "worse_than_chance", "confidence_as_score", "miscalibrated", "weak_slice", "regressed_slice"),
    *("segment_gap", "selection_gap", "degraded", "drifted", "past_alarm", "weak_class", "nearly_perfect"),
}


@dataclass(frozen=True)
class Sound:
    rows: int
    prevalence: float
    separation: float
    models: int = 1
    """If two, they are equally good."""
    asks: str = ""
    samples = 300

    def findings(self, random, samples):
        reports = (rocserve.report(**self._draw(random), max_points=0) for _ in range(samples))
        stated = [{each.code for each in report.findings} & FAULTS for report in reports]
        yield Finding.share(ANY_FAULT, f"models: {self.models}; {self.asks or 'no options'}", list(map(bool, stated)))
        for code in sorted(set().union(*stated)):
            yield Finding.share(EACH_FAULT, code, [code in codes for codes in stated])

    def _draw(self, random):
        labels, shift = random.random(self.rows) < self.prevalence, self.separation
        shared = random.standard_normal(self.rows)
        # The log likelihood ratio of two normal classes, plus the prior log odds, is the true log odds.
        signals = (0.8 * shared + 0.6 * random.standard_normal(self.rows) + shift * labels for _ in range(self.models))
        odds = [np.exp(shift * signal - shift**2 / 2) * self.prevalence / (1 - self.prevalence) for signal in signals]
        scores = {f"model {at}": each / (1 + each) for at, each in enumerate(odds)}
        fields = {"labels": labels} | ({"models": scores} if self.models > 1 else {"scores": scores["model 0"]})
        if "segments" in self.asks:
            fields["segments"] = {"site": random.integers(5, size=self.rows), "os": random.integers(3, size=self.rows)}
            fields |= {"numeric_segments": {"age": random.random(self.rows)}, "threshold": self.prevalence}
        if "times" in self.asks:
            fields["times"] = 1_767_225_600 + random.integers(20 * 86_400, size=self.rows)
        return fields | ({"gaps": True} if "gaps" in self.asks else {})


def designs(half):
    sizes = half.pick(((400, 0.3, 1.0), (5000, 0.05, 1.8)), ((250, 0.4, 1.4), (8000, 0.03, 1.2)))
    for size in sizes:
        for models, asks in ((1, ""), (1, "segments"), (1, "segments, gaps and times"), (2, "segments and times")):
            yield Sound(*size, models, asks)
