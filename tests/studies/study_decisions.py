"""The figures that decisions rest on: calibration, net benefit, operating points, costs by row and the top k."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtri

from tests.answers import result
from tests.studies.asking import as_segments
from tests.studies.findings import Claim, Finding, coverage

FALSE_WARNING = Claim("A calibrated model gets `miscalibrated`", most=0.06)
TRUE_WARNING = Claim("A model whose risks are a third too low gets `miscalibrated`, on 200 positives", least=0.8)

_NORMAL = ndtri((np.arange(20_000) + 0.5) / 20_000)
# True log odds, but for their mean, from a standard normal value.
_SHAPES = {
    "normal": lambda z: 1.2 * z,
    "strong": lambda z: 2.5 * z,
    "skewed": lambda z: 1.5 * np.exp(z / 2),
    "weak": lambda z: 0.6 * z,
    "two kinds": lambda z: 0.7 * z + 2 * (z > 1),
    "long tails": lambda z: np.sinh(z),
}
# What a model says of a true risk.
_FAULTS = {
    "none": lambda risk: risk,
    "a third too low": lambda risk: risk * 2 / 3,
    "too extreme": lambda risk: expit(1.5 * logit(risk) + 0.5),
    "too timid": lambda risk: expit(0.7 * logit(risk)),
    "twice the odds": lambda risk: expit(logit(risk) + 0.7),
}


@dataclass(frozen=True)
class Risks:
    """A population of true risks, and a way to sample it."""

    shape: str
    prevalence: float
    positives: int
    one_negative_in: int = 1
    weight_spread: float = 0
    per_cluster: int = 1
    """The rows of a cluster have like risks and like luck."""

    @property
    def population(self):
        log_odds = _SHAPES[self.shape](_NORMAL).clip(-12, 12)
        return expit(log_odds + brentq(lambda shift: expit(log_odds + shift).mean() - self.prevalence, -30, 30))

    def draw(self, random, risks):
        """The request's fields for the rows, and the place of each in the population."""
        rows = round(self.positives / self.prevalence)
        cluster = np.arange(rows) // self.per_cluster

        def ranks(correlation):
            shared = np.sqrt(correlation) * random.standard_normal(rows)[cluster]
            return _NORMAL[:-1].searchsorted(shared + np.sqrt(1 - correlation) * random.standard_normal(rows))

        place = ranks(0.5) if self.per_cluster > 1 else random.integers(risks.size, size=rows)
        luck = (ranks(0.3) + random.random(rows)) / risks.size if self.per_cluster > 1 else random.random(rows)
        fields = {"labels": luck < risks[place]} | ({"clusters": cluster} if self.per_cluster > 1 else {})
        if self.weight_spread or self.one_negative_in > 1:
            fields["weights"] = np.where(fields["labels"], 1, self.one_negative_in)
            fields["weights"] = fields["weights"] * random.lognormal(0, self.weight_spread, rows)
        kept = fields["labels"] | (random.random(rows) * self.one_negative_in < 1)
        return {name: column[kept] for name, column in fields.items()}, place[kept]


def _point(curve, member, index):
    return curve and {"value": curve[member][index], "low": curve["low"][index], "high": curve["high"][index]}


@dataclass(frozen=True)
class Calibration:
    risks: Risks
    fault: str
    samples = 500

    def findings(self, random, samples):
        risks = self.risks.population
        scores = _FAULTS[self.fault](risks)
        drawn = [self.risks.draw(random, risks) for _ in range(samples)]
        drawn = [fields | {"scores": scores[place]} for fields, place in drawn]
        # The population itself, as a request: each risk weighs as a positive, and the rest as a negative.
        everyone = {"labels": np.arange(2 * risks.size) < risks.size, "weights": np.r_[risks, 1 - risks]}
        truth = result("calibration", **everyone, scores=np.tile(scores, 2), bins=1)
        truth = {name: truth[name]["value"] for name in ("slope", "intercept", "observed_expected")}
        truth["calibration_error"] = np.sqrt(np.mean((risks - scores).reshape(10, -1).mean(axis=1) ** 2))
        if self.fault in ("none", "a third too low"):
            answers = [result("calibration", **sample, bins=1) for sample in drawn]
            warned = [any(each["code"] == "miscalibrated" for each in answer["warnings"]) for answer in answers]
            if self.fault == "none" or self.risks.positives == 200:
                yield Finding.share(FALSE_WARNING if self.fault == "none" else TRUE_WARNING, "warned", warned)
        else:
            answers = as_segments("calibration", drawn, bins=1)
        for name, value in truth.items():
            yield from coverage(name, [answer[name] for answer in answers], value, width=name != "calibration_error")
        for index, where in ((2, "start"), (25, "middle"), (47, "end")):
            curves = [answer["smooth_curve"] for answer in answers]
            true_rates = np.interp([curve["scores"][index] if curve else np.nan for curve in curves], scores, risks)
            points = [_point(curve, "positive_rate", index) for curve in curves]
            yield from coverage(f"smooth_curve, at its {where}", points, true_rates)


def _risks(half):
    a, b, c = half.pick(("normal", "strong", "skewed"), ("weak", "two kinds", "long tails"))
    few, some, many = half.pick((15, 60, 300), (20, 80, 400))
    rare, usual, common = half.pick((0.02, 0.1, 0.4), (0.03, 0.15, 0.5))
    return [
        Risks(a, rare, few),
        Risks(b, usual, few),
        Risks(c, common, some),
        Risks(b, common, many),
        Risks(a, usual, some, one_negative_in=half.pick(10, 8)),
        Risks(c, usual, some, weight_spread=half.pick(1.0, 0.8)),
        Risks(a, usual, some, per_cluster=half.pick(20, 12)),
    ]


def designs(half):
    faults = half.pick(("too extreme", "a third too low"), ("too timid", "twice the odds"))
    for index, risks in enumerate(_risks(half)):
        yield Calibration(risks, "none")
        yield Calibration(risks, faults[index % 2])
    for shape, prevalence in half.pick((("normal", 0.1),), (("weak", 0.05), ("two kinds", 0.3))):
        yield Calibration(Risks(shape, prevalence, 200), "a third too low")
