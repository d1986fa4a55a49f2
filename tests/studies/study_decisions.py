"""The figures that decisions rest on: calibration, net benefit, operating points, costs by row and the top k."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtri

from tests.answers import result
from tests.studies.asking import as_segments, each_alone, models
from tests.studies.findings import Claim, Finding, column, coverage
from tests.studies.populations import Scores
from tests.studies.sampling import Sampling
from tests.studies.study_chosen import OF_THE_RULE, ON_NEW_ROWS, is_resolved
from tests.studies.truth import Truth

FALSE_WARNING = Claim("A calibrated model gets `miscalibrated`", most=0.06)
TRUE_WARNING = Claim("A model whose risks are a third too low gets `miscalibrated`, on 200 positives", least=0.8)
FALSE_GAP = Claim("Some of four equally calibrated segments gets a gap", most=0.06)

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


@dataclass(frozen=True)
class CalibrationGaps:
    risks: Risks
    samples = 300

    def findings(self, random, samples):
        risks, found = self.risks.population, []
        for fields, place in (self.risks.draw(random, risks) for _ in range(samples)):
            # Segments differ in size, and in how risky their rows are.
            segment = np.array([0.1, 0.3, 0.6]).searchsorted((place / risks.size + 3 * random.random(place.size)) / 4)
            answer = result("calibration", **fields, scores=risks[place], segments={"s": segment}, gaps=True, bins=1)
            found.append({(each["code"], each["pointer"].rpartition("/")[2]) for each in answer["warnings"]})
        for name in ("slope", "intercept"):
            yield Finding.share(FALSE_GAP, name, [("segments_differ", name) in each for each in found])
        warned = [any(code == "miscalibrated" for code, _ in each) for each in found]
        yield Finding.share(FALSE_WARNING, "anywhere, with four segments", warned)


@dataclass(frozen=True)
class NetBenefit:
    risks: Risks
    samples = 500

    def findings(self, random, samples):
        risks = self.risks.population
        new, old = risks, expit(logit(risks) + np.random.default_rng(0).standard_normal(risks.size))
        thresholds = np.quantile(risks, [0.3, 0.8, 0.98])
        gains = (risks - thresholds[:, None]) / (1 - thresholds[:, None])
        of_new, of_old = (np.mean(gains * (each >= thresholds[:, None]), axis=1) for each in (new, old))
        answers = [
            result("decision", **fields, models=models(old=old[place], new=new[place])["models"], thresholds=thresholds)
            for fields, place in (self.risks.draw(random, risks) for _ in range(samples))
        ]
        for index in range(3):
            own = [_point(answer["models"][1]["curve"], "net_benefit", index) for answer in answers]
            gaps = [_point(answer["comparisons"][0]["curve"], "difference", index) for answer in answers]
            yield from coverage("net_benefit", own, of_new[index], width=True)
            yield from coverage("net_benefit, difference", gaps, (of_new - of_old)[index], width=True)


@dataclass(frozen=True)
class OperatingPoints:
    scores: Scores
    sampling: Sampling
    fpr: float
    tpr: float
    samples = 400

    def findings(self, random, samples):
        truth = Truth.of(self.scores, self.sampling)
        drawn = (self.sampling.draw(random, self.scores) for _ in range(samples))
        drawn = (rows | {"scores": scores} for rows, (scores,) in drawn)
        answers = each_alone("roc", drawn, at_fpr=[self.fpr], at_tpr=[self.tpr], max_points=0)
        answers = list(filter(is_resolved, answers))
        if len(answers) < samples / 2:
            return
        best = {"at_fpr": truth.tpr[truth.fpr <= self.fpr].max(), "at_tpr": truth.fpr[truth.tpr >= self.tpr].min()}
        for name, rate, metric in (("at_fpr", "tpr", "recall"), ("at_tpr", "fpr", "fpr")):
            points = [answer[name][0] for answer in answers]
            estimates = [point[rate] for point in points]
            yield from coverage(name, estimates, best[name], OF_THE_RULE, width=True)
            yield from coverage(name, estimates, truth.at(column(points, "threshold"))[metric], ON_NEW_ROWS)


# Amounts with a mean of 1.
_AMOUNTS = {
    "log-normal": lambda random, size, tail: random.lognormal(-tail * tail / 2, tail, size),
    "Pareto": lambda random, size, tail: random.pareto(tail, size) * (tail - 1),
}


@dataclass(frozen=True)
class Costs:
    """A missed positive costs its amount, and a flagged negative a fee. Larger amounts may go with lower risks."""

    risks: Risks
    amounts: str
    tail: float
    hiding: float = 0
    capacity: float | None = None
    samples = 400

    def findings(self, random, samples):
        risks, fee = self.risks.population, self.risks.prevalence
        usual = np.exp(-self.hiding * _NORMAL)
        old = expit(logit(risks) + np.random.default_rng(0).standard_normal(risks.size))
        # What flagging each row of the population adds to the cost, and the cost of each threshold.
        adds, of_none = (fee * (1 - risks) - risks * usual) / risks.size, np.mean(risks * usual)
        costs, simplest = of_none + np.append(adds[::-1].cumsum()[::-1], 0), min(of_none, fee * np.mean(1 - risks))
        drawn = [
            (fields | {"costs_fn": usual[place] * _AMOUNTS[self.amounts](random, place.size, self.tail)}, place)
            for fields, place in (self.risks.draw(random, risks) for _ in range(samples))
        ]
        given = risks[round(risks.size * (1 - 2 * min(fee, 0.25)))]
        compared = [
            result(
                "compare",
                **fields,
                **models(old=old[place], new=risks[place]),
                threshold=given,
                cost_fp=fee,
                decide_on=["cost", "savings"],
            )
            for fields, place in drawn
        ]
        rows = (fields | {"scores": risks[place]} for fields, place in drawn)
        chosen = each_alone("threshold", rows, optimize="cost", cost_fp=fee, max_flagged_rate=self.capacity)
        at_given, gap = costs[risks.searchsorted(given)], adds[risks >= given].sum() - adds[old >= given].sum()
        on_new_rows = costs[risks.searchsorted(column(chosen, "threshold"))]
        least = costs[round(risks.size * (1 - (self.capacity or 1))) :].min()
        for name, offset, factor in (("cost", 0, 1), ("savings", 1, -1 / simplest)):
            own = [answer["models"][1]["metrics"][name] for answer in compared]
            yield from coverage(f"{name} by row", own, offset + factor * at_given, width=True)
            gaps = [answer["comparisons"][0][name] for answer in compared]
            yield from coverage(f"{name} by row, difference", gaps, factor * gap, width=True)
            own = [answer["metrics"][name] for answer in chosen]
            yield from coverage(f"{name} by row", own, offset + factor * on_new_rows, ON_NEW_ROWS)
            yield from coverage(f"{name} by row", own, offset + factor * least, OF_THE_RULE)


@dataclass(frozen=True)
class TopK:
    queries: int
    rows: int
    """The most in a query."""
    k: int
    shift: float
    per_cluster: int = 1
    """Queries, which are alike in how hard they are."""
    samples = 400

    def findings(self, random, samples):
        answers = [result("compare", **self._draw(random), k=self.k) for _ in range(samples)]
        for name in ("precision_at_k", "recall_at_k", "ndcg_at_k"):
            for figure, member, index in ((name, "models", 1), (f"{name}, difference", "comparisons", 0)):
                estimates = [answer[member][index]["within_groups"][name] for answer in answers]
                # All samples together give the truth, with a twentieth of one's error.
                yield from coverage(figure, estimates, np.nanmean(column(estimates, "value")), width=True)

    def _draw(self, random):
        groups = np.arange(self.queries).repeat(random.integers(2, self.rows + 1, self.queries))
        clusters, labels = groups // self.per_cluster, random.random(groups.size) < 0.15
        signal = labels * (self.shift + 0.7 * random.standard_normal(self.queries)[clusters])
        new = signal + random.standard_normal(groups.size)
        old = (new + 0.7 * random.standard_normal(groups.size)).round()
        fields = {"labels": labels, "groups": groups} | models(old=old, new=new)
        return fields | ({"clusters": clusters} if self.per_cluster > 1 else {})


def _risks(half):
    a, b, c = half.pick(("normal", "strong", "skewed"), ("weak", "two kinds", "long tails"))
    few, some, many = half.pick((15, 60, 300), (20, 80, 400), (25, 100, 250))
    rare, usual, common = half.pick((0.02, 0.1, 0.4), (0.03, 0.15, 0.5), (0.04, 0.12, 0.3))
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
    sampled = _risks(half)
    yield from (CalibrationGaps(replace(sampled[at], positives=size)) for at, size in ((0, 40), (2, 300), (6, 150)))
    yield from map(NetBenefit, sampled)
    for each in half.grid("operating points", 5, ["plain", "clusters", "sampled"], half.positives[2:]):
        yield OperatingPoints(*each, *half.pick((0.1, 0.8), (0.08, 0.85)))
    light, heavy, pareto = half.pick((1.0, 1.5, 2.2), (0.8, 1.6, 2.0), (1.2, 1.7, 2.1))
    yield Costs(sampled[1], "log-normal", light)
    yield Costs(sampled[2], "Pareto", pareto)
    yield Costs(sampled[3], "log-normal", heavy, hiding=0.3)
    yield Costs(sampled[4], "log-normal", heavy, capacity=0.1)
    yield Costs(sampled[5], "log-normal", light, hiding=0.3)
    yield Costs(sampled[6], "Pareto", pareto, hiding=0.3, capacity=0.2)
    tops = half.pick(
        ((20, 20, 5, 1.0), (60, 10, 1, 3.0), (150, 30, 10, 2.5), (100, 15, 3, 1.5, 5)),
        ((25, 16, 3, 0.8), (50, 12, 1, 2.6), (120, 40, 10, 3.0), (120, 12, 5, 1.2, 4)),
    )
    yield from (TopK(*each) for each in tops)
