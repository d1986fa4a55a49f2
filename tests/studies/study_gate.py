"""Verdicts: false alarms, worse models that pass, and the power to find a better one."""

from dataclasses import dataclass, field, replace
from itertools import cycle, product

import numpy as np

from tests.answers import result
from tests.studies import batches
from tests.studies.asking import models
from tests.studies.findings import FALSE_ALARM, Claim, Finding, column, coverage
from tests.studies.populations import Scores
from tests.studies.sampling import Sampling
from tests.studies.study_chosen import is_resolved, rules, settled
from tests.studies.truth import Truth, costs_in

WORSE_PASSES = Claim("A model that is worse by the margin passes", most=0.05)
BLIND_PASSES = Claim("A model passes whose rare blind spot costs it the margin", most=0.10)
EQUAL_PASSES = Claim("An equal model passes that margin")
FALSE_SEGMENT = Claim("Equal models get `worse` in any of 20 segments", most=0.06)
NEAR_ONE = Claim("`better`, from a ROC AUC of 0.99 to 0.997, with 100 positives", least=0.8)
AT_LOW_FPR = Claim("`better` on recall at 5% FPR, from a ROC AUC of 0.85 to 0.88, with 100 positives", least=0.4)

_METRICS = ("accuracy", "precision", "recall", "f1")
_PASSING = ("non_inferior", "better")


@dataclass(frozen=True)
class Gate:
    """A baseline against its equal, and against a model that is worse. Each metric's margin is that true loss."""

    scores: Scores
    sampling: Sampling
    paired: bool = True
    rule: dict | None = None
    """How each model's threshold is chosen, if it is."""

    @property
    def samples(self):
        return 200 if self.rule else 500

    def findings(self, random, samples):
        worse = replace(self.scores, shift=round(self.scores.shift * 0.7, 2))
        truths = [Truth.of(each, self.sampling) for each in (self.scores, worse)]
        given = {"threshold": truths[0].threshold_for(0.7), "fpr_range": [0, 0.2]}
        options = settled(self.rule, truths[0]) if self.rule else given
        before, after = (self._figures(truth, options) for truth in truths)
        losses = {name: float(before[name] - after[name]) for name in after if name in before}
        options = options | {"margin": max(losses.get("auc", 0), 0)}
        requests = zip(*(self._requests(random, worse) for _ in range(samples)), strict=True)
        equal, worse = (self._answers(each, options) for each in requests)

        kind = " at chosen thresholds" if self.rule else ""
        for name, loss in losses.items():
            of_equal, of_worse = (
                [each["comparisons"][0][name] for each in answers if is_resolved(each)] for answers in (equal, worse)
            )
            if min(len(of_equal), len(of_worse)) < samples / 2:
                continue
            low, high = column(of_equal, "low"), column(of_equal, "high")
            yield Finding.share(FALSE_ALARM, name + kind, (low > 0) | (high < 0))
            yield from coverage(f"a difference in {name}{kind}", of_worse, -loss)
            if loss > 0:
                yield Finding.share(WORSE_PASSES, name + kind, column(of_worse, "low") > -loss)
                yield Finding.share(EQUAL_PASSES, name + kind, low > -loss)
        if not self.rule:
            yield Finding.share(FALSE_ALARM, "the verdict", [each["verdict"] in ("better", "worse") for each in equal])
        if options["margin"]:
            yield Finding.share(WORSE_PASSES, "the verdict", [each["verdict"] in _PASSING for each in worse])

    def _figures(self, truth, options):
        threshold = truth.threshold_by(options) if self.rule else options["threshold"]
        if threshold is None:
            return {}
        metrics = truth.at(threshold, **costs_in(options))
        metrics = {name: metrics[name] for name in _METRICS}
        if self.rule:
            return metrics
        return (
            truth.areas()
            | {"partial_auc_standardized": truth.partial_areas([0, 0.2])["partial_auc_standardized"]}
            | metrics
        )

    def _requests(self, random, worse):
        rows, (old, *others) = self.sampling.draw(random, self.scores, self.scores, worse)
        is_new = random.random(old.size) < 0.5
        for new in others:
            arms = {"arms": is_new.astype(int), "scores": np.where(is_new, new, old)}
            yield rows | ({"old": old, "new": new} if self.paired else arms)

    def _answers(self, requests, options):
        if not self.rule:
            return batches.answers(requests, **options)
        return [
            result("compare", **models(old=each.pop("old"), new=each.pop("new")), **each, **options)
            for each in requests
        ]


@dataclass(frozen=True)
class Segments:
    scores: Scores
    sampling: Sampling
    samples = 100

    def findings(self, random, samples):
        def has_worse_segment():
            rows, (old, new) = self.sampling.draw(random, self.scores, self.scores)
            segments = {"part": random.integers(20, size=old.size)}
            answer = result("compare", **rows, **models(old=old, new=new), segments=segments)
            return any(segment["verdict"] == "worse" for segment in answer["segments"])

        yield Finding.share(FALSE_SEGMENT, self.sampling.kind, [has_worse_segment() for _ in range(samples)])


@dataclass(frozen=True)
class BlindSpot:
    """The new model is a copy that ranks a few positives last, enough to lose the margin in ROC AUC."""

    scores: Scores
    sampling: Sampling
    margin: float
    samples = 600

    def findings(self, random, samples):
        share = self.margin / Truth.of(self.scores, self.sampling).areas()["auc"]

        def request():
            rows, (old,) = self.sampling.draw(random, self.scores)
            return rows | {"old": old, "new": np.where(rows["labels"] & (random.random(old.size) < share), -1, old)}

        verdicts = batches.verdicts((request() for _ in range(samples)), margin=self.margin)
        yield Finding.share(BLIND_PASSES, "the verdict", np.isin(verdicts, _PASSING))


@dataclass(frozen=True)
class Power:
    claim: Claim = field(repr=False)
    areas: tuple[float, float]
    sampling: Sampling
    options: dict
    samples = 600

    def findings(self, random, samples):
        def verdict():
            rows, (old, new) = self.sampling.draw(random, *map(Scores.with_area, self.areas))
            return result("compare", **rows, **models(old=old, new=new), **self.options)["verdict"]

        figure = f"{self.sampling.negatives:,.0f} negatives, correlation {self.sampling.correlation}"
        yield Finding.share(self.claim, figure, [verdict() == "better" for _ in range(samples)])


def designs(half):
    sizes = half.positives[1:]
    yield from (Gate(*each) for each in half.grid("paired", 15, most_rows=1_500))
    yield from (Gate(*each, paired=False) for each in half.grid("arms", 5, positives=sizes, most_rows=1_500))
    for each, rule in zip(half.grid("chosen gate", 18, positives=sizes, most_rows=1_500), cycle(rules(half)[:6])):
        yield Gate(*each, rule=rule)
    yield from (Segments(*each) for each in half.grid("segments", 5, positives=half.pick((300, 1000), (400, 800))))
    blind = product(half.pick((120, 340, 400, 560), (150, 320, 500)), half.pick((0.01,), (0.01, 0.02)))
    for (scores, _), (positives, margin) in zip(half.grid("blind", 6), blind, strict=False):
        yield BlindSpot(scores, Sampling(positives, 0.25), margin)
    yield BlindSpot(Scores("normal", half.pick(3.0, 3.5)), Sampling(half.pick(340, 350), 0.25), 0.01)
    yield Power(NEAR_ONE, (0.99, 0.997), Sampling(100, 0.1, correlation=0.9), {})
    yield Power(
        replace(NEAR_ONE, title="The same, between less alike models", least=None),
        (0.99, 0.997),
        Sampling(100, 0.1),
        {},
    )
    at_low_fpr = {"max_fpr": 0.05, "decide_on": ["recall"]}
    for prevalence in (0.1, 0.05):
        yield Power(AT_LOW_FPR, (0.85, 0.88), Sampling(100, prevalence, correlation=0.95), at_low_fpr)
