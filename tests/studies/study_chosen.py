"""Chosen thresholds: intervals, `expected`, `threshold_interval`, and the promise of `assured`."""

from dataclasses import dataclass
from itertools import cycle

import numpy as np

from tests.studies.asking import each_alone
from tests.studies.findings import Claim, Finding, column, coverage
from tests.studies.populations import Scores
from tests.studies.sampling import Sampling
from tests.studies.truth import Truth, aim_of, costs_in, meets

ON_NEW_ROWS = Claim("A 95% interval holds what the chosen threshold does on new rows", least=0.92)
OF_THE_RULE = Claim("A 95% interval holds what the rule reaches on the population", least=0.92)
OPTIMISM = Claim("The mean error in the metric aimed at, in standard deviations of that error", is_share=False)
BROKEN = Claim("An assured constraint fails on the population", most=0.06)
FOUND = Claim("An assured threshold is found")


@dataclass(frozen=True)
class Chosen:
    scores: Scores
    sampling: Sampling
    rule: dict
    """The request's options. A `min_precision` of None stands for the population's at a recall of 0.6."""
    segment: bool = False
    """Whether the figures are those of a third of the rows, at the threshold chosen on all."""
    samples = 250

    def findings(self, random, samples):
        truth = Truth.of(self.scores, self.sampling, self.rule.get("prevalence"))
        rule, costs = settled(self.rule, truth), costs_in(self.rule)
        drawn = [self._draw(random) for _ in range(samples)]
        answers = each_alone("threshold", drawn, **rule)
        answers = [each | {"scores": sample["scores"]} for each, sample in zip(answers, drawn, strict=True)]
        answers = [each for each in answers if each["metrics"] and is_resolved(each)]
        if len(answers) < samples / 2:
            return
        best, on_new_rows = truth.threshold_by(rule), truth.at(column(answers, "threshold"), **costs)
        metrics = [(each["segments"][0] if self.segment else each)["metrics"] or {} for each in answers]
        for name, true in on_new_rows.items():
            estimates, is_aim = [each.get(name) for each in metrics], name == aim_of(rule)
            yield from coverage(name, estimates, true, ON_NEW_ROWS)
            if best is not None:
                yield from coverage(name, estimates, truth.at(best, **costs)[name], OF_THE_RULE, width=is_aim)
            for member in ("value", "expected") if is_aim else ():
                errors = (column(estimates, member) - true) * (-1 if name == "cost" else 1)
                yield Finding(OPTIMISM, member, float(np.nanmean(errors) / (np.nanstd(errors) or 1)), len(answers))
        if best is not None:
            yield from _coverage_of_threshold(answers, truth, best)

    def _draw(self, random):
        rows, (scores,) = self.sampling.draw(random, self.scores)
        segments = {"segments": {"part": random.integers(3, size=scores.size).clip(max=1)}} if self.segment else {}
        return rows | {"scores": scores} | segments


def _coverage_of_threshold(answers, truth, best):
    """Thresholds between two neighbouring scores of the population are one, and so are all beyond a sample's."""
    places = [
        {end: truth.scores.searchsorted(at) for end, at in each["threshold_interval"].items()} for each in answers
    ]
    within = [np.clip(best, each["scores"].min(), np.nextafter(each["scores"].max(), np.inf)) for each in answers]
    yield from coverage("threshold_interval", places, truth.scores.searchsorted(within), OF_THE_RULE)


def settled(rule, truth):
    if rule.get("min_precision", 0) is not None:
        return rule
    return rule | {"min_precision": float(truth.at(truth.threshold_for(0.6))["precision"]) * 0.99}


def is_resolved(answer):
    return all(warning["code"] != "beyond_resolution" for warning in answer.get("warnings", ()))


@dataclass(frozen=True)
class Assured:
    """The constraint is set to what the population has at a recall of about 0.6."""

    scores: Scores
    sampling: Sampling
    constraint: str
    samples = 250

    def findings(self, random, samples):
        truth = Truth.of(self.scores, self.sampling)
        limit = float(truth.at(truth.threshold_for(0.6))[self.constraint[len("min_") :]])
        # Just past the population's own, so that with ties too the tempting threshold is a failure.
        limit = limit**0.999 if self.constraint.startswith("min_") else limit * 0.999
        drawn = (self.sampling.draw(random, self.scores) for _ in range(samples))
        drawn = (rows | {"scores": scores} for rows, (scores,) in drawn)
        thresholds = column(each_alone("threshold", drawn, assured=True, **{self.constraint: limit}), "threshold")
        found, true = np.isfinite(thresholds), truth.at(thresholds)
        is_empty = true["flagged_rate"] == 0
        yield Finding.share(BROKEN, self.constraint, found & ~is_empty & ~meets(true, self.constraint, limit))
        yield Finding.share(FOUND, self.constraint, found)


def rules(half):
    return [
        {"optimize": "f1"},
        {"max_fpr": half.pick(0.05, 0.1)},
        {"min_recall": half.pick(0.75, 0.8)},
        {"optimize": "youden"},
        {"min_precision": None},
        {"optimize": "cost", "cost_fn": half.pick(5, 8)},
        {"max_flagged_rate": half.pick(0.1, 0.15)},
        {"optimize": half.pick("mcc", "accuracy")},
        {"optimize": "f_beta", "beta": half.pick(2, 0.5), "max_fpr": half.pick(0.1, 0.05)},
        {"optimize": "f1", "prevalence": half.pick(0.05, 0.1)},
        {"optimize": half.pick("balanced_accuracy", "mcc"), "min_recall": half.pick(0.7, 0.6)},
    ]


def designs(half):
    sizes = half.positives[1:]
    for each, rule in zip(half.grid("chosen", 44, positives=sizes), cycle(rules(half))):
        yield Chosen(*each, rule)
    for each, rule in zip(half.grid("few", 4, ["plain"], half.positives[:1]), rules(half), strict=False):
        yield Chosen(*each, rule)
    for each, rule in zip(half.grid("segment", 3, ["plain"], sizes[1:]), rules(half), strict=False):
        yield Chosen(*each, rule, segment=True)
    for scores, _ in half.grid("far ends", 2):
        yield Chosen(scores, Sampling(half.pick(100, 200), half.pick(0.01, 0.025)), {"max_fpr": 0.001})
        yield Chosen(scores, Sampling(half.pick(150, 130), 0.2), {"min_recall": 0.95})
    constraints = cycle(("min_precision", "min_recall", "max_fpr", "max_flagged_rate"))
    yield from (
        Assured(*each, next(constraints)) for each in half.grid("assured", 12, ["plain", "sampled", "heavy weights"])
    )
