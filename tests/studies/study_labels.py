"""Partly labelled rows of real populations: the guard on `drop_missing`, and the intervals of `unlabelled: estimate`.

Each sample is `rows` independent rows, of which about `labels` are then labelled. The truth is the population's.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from unittest.mock import patch

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit
from scipy.stats import rankdata
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import rocserve
from rocserve.core.counting.sample import Sample
from tests.answers import result
from tests.studies.findings import Claim, Finding, column, coverage
from tests.studies.real_data import Model, Problem
from tests.studies.truth import Truth, bin_of

FALSE_REJECTION = Claim("Labels missing at random are rejected", most=0.01)
REJECTION = Claim("Labels picked five times as often by flag or by score are rejected", least=0.95)
ESTIMATED = Claim("Under `estimate`, a 95% interval holds the truth", least=0.92)
WEIGHTED = Claim("With stratum weights sent as `weights`, a 95% interval holds the truth", least=0.92)
UNCORRECTED = Claim("Without the correction for unseen rows, the interval holds the truth")
FALSELY_WORSE = Claim("An equal or better model is called `worse`", most=0.03)
WIDTH = Claim("The mean width, against that without the correction on the same weights", is_share=False)
NO_ESTIMATE = Claim("`estimate` is rejected, because a range has no label")

_AT_THRESHOLD = ("recall", "precision", "fpr", "npv", "accuracy", "f1", "mcc", "lift", "savings")
_COMPARED = ("auc", "average_precision", "recall", "precision", "accuracy", "f1")


def uncorrected():
    """A context in which intervals are those that any other weights get."""
    return patch.object(Sample, "is_stratified", False)


def _or_none(endpoint, **fields):
    try:
        return result(endpoint, **fields)
    except rocserve.InputError as error:
        if not str(error).startswith("unlabelled:"):
            raise
        return None


def _equal_shares(strata):
    """The relative probabilities that give every stratum the same number of labels."""
    return 1 / np.bincount(strata)[strata]


@dataclass(frozen=True)
class Partly:
    """A population, two models of it, and a way to pick rows for labelling."""

    source: str
    task: str
    old: Model
    new: Model
    picked: str
    labels: int
    rows: int = 20_000
    flagged: float = 0.05
    """In a binary problem, the share of rows that each model flags."""

    @cached_property
    def problem(self):
        return Problem(self.source, self.task)

    @cached_property
    def scores(self):
        return [self.problem.scores(model) for model in (self.old, self.new)]

    @cached_property
    def thresholds(self):
        return [float(np.quantile(each, 1 - self.flagged)) for each in self.scores]

    @cached_property
    def judge(self):
        """A verdict on every row: the label, but wrong for 20% of the positives and 5% of the negatives."""
        labels = self.problem.labels
        return labels ^ (np.random.default_rng(0).random(labels.size) < np.where(labels, 0.2, 0.05))

    @cached_property
    def chances(self):
        """Each row's probability of being labelled."""
        relative = self._multiclass_chances() if self.task == "multiclass" else self._binary_chances()
        scale = brentq(lambda by: np.minimum(by * relative, 1).mean() - self.labels / self.rows, 0, 1 / relative.min())
        return np.minimum(scale * relative, 1)

    def _binary_chances(self):
        (old, new), score = (each >= at for each, at in zip(self.scores, self.thresholds, strict=True)), self.scores[0]
        rank = rankdata(score) / score.size
        return {
            "at random": lambda: np.ones(score.size),
            "5 times by flag": lambda: 1 + 4.0 * old,
            "5 times by score": lambda: 1 + 4.0 * (rank > 0.8),
            "5 times, gradually": lambda: 5.0 ** np.clip(2 * rank - 0.5, 0, 1),
            "half flagged": lambda: _equal_shares(old.astype(int)),
            "mostly flagged": lambda: _equal_shares(old.astype(int)) * (1 + 3 * old),
            "half flagged by either": lambda: _equal_shares((old | new).astype(int)),
            "half disagreements": lambda: _equal_shares((old != new).astype(int)),
            "by score band": lambda: _equal_shares(np.digitize(rank, [0.6, 0.9, 0.98])),
            "in proportion to the score": lambda: score + score.mean() / 5,
            "near the threshold": lambda: 1 + 15.0 * (np.abs(rank - 1 + self.flagged) < self.flagged / 2),
            "by a judge": lambda: _equal_shares(self.judge),
        }[self.picked]()

    def _multiclass_chances(self):
        (old, new), confidence = (each.argmax(axis=1) for each in self.scores), self.scores[0].max(axis=1)
        return {
            "at random": lambda: np.ones(old.size),
            "by predicted class": lambda: _equal_shares(old),
            "5 times by score": lambda: 1 + 4.0 * (confidence < np.quantile(confidence, 0.2)),
            "half least confident": lambda: _equal_shares((confidence < np.quantile(confidence, 0.1)).astype(int)),
            "mostly disagreements": lambda: _equal_shares((old != new).astype(int)) * (1 + 3 * (old != new)),
        }[self.picked]()

    def draw(self, random):
        """The positions of a sample in the population, and its labels with NaN where there is none."""
        rows = self.problem.draw(random, self.rows)
        return rows, np.where(random.random(self.rows) < self.chances[rows], self.problem.labels[rows], np.nan)

    def outputs(self, rows):
        field = "score_matrix" if self.task == "multiclass" else "scores"
        return [{"name": name, field: each[rows]} for name, each in zip(("old", "new"), self.scores, strict=True)]

    def estimating(self, rows, labels):
        strata = {"strata": self.judge[rows]} if self.picked == "by a judge" else {}
        return {"labels": labels, "unlabelled": "estimate", **strata}


@dataclass(frozen=True)
class Guard(Partly):
    samples = 300

    def findings(self, random, samples):
        rejected = []
        for _ in range(samples):
            rows, labels = self.draw(random)
            if self.task == "multiclass":
                endpoint, fields = "threshold", {"score_matrix": self.scores[0][rows]}
            else:  # The ROC endpoint does not know the threshold, so it has the hardest task.
                endpoint, fields = "roc", {"scores": self.scores[0][rows], "max_points": 0}
            rejected.append(_or_none(endpoint, labels=labels, drop_missing=True, **fields) is None)
        yield Finding.share(FALSE_REJECTION if self.picked == "at random" else REJECTION, self.picked, rejected)


@dataclass(frozen=True)
class Comparison(Partly):
    """`/compare`, whose response has each model's own metrics too."""

    is_weighted: bool = False
    """Whether the caller sends the labelled rows alone, with the inverses of their probabilities as `weights`."""

    samples = 200

    @cached_property
    def truths(self):
        labels = self.problem.labels
        if self.task == "multiclass":
            return [_multiclass_truth(labels, each) for each in self.scores]
        truths = (Truth.of_rows(labels == 1, each) for each in self.scores)
        return [truth.areas() | truth.at(at) for truth, at in zip(truths, self.thresholds, strict=True)]

    @cached_property
    def changed(self):
        if self.task == "multiclass":
            predicted = [each.argmax(axis=1) for each in self.scores]
        else:
            predicted = [each >= at for each, at in zip(self.scores, self.thresholds, strict=True)]
        old, new = (each == self.problem.labels for each in predicted)
        return {"fixed": np.mean(new & ~old), "broken": np.mean(old & ~new)}

    def request(self, random):
        rows, labels = self.draw(random)
        fields = self.estimating(rows, labels)
        if self.is_weighted:
            rows = rows[~np.isnan(labels)]
            fields = {"labels": self.problem.labels[rows], "weights": 1 / self.chances[rows]}
        if self.task != "multiclass":
            fields["thresholds"] = self.thresholds
        return fields | {"models": self.outputs(rows), "baseline": "old", "max_points": 0}

    def estimates(self, responses):
        """By name, each sample's estimate and the truth."""
        own = ("accuracy", "f1", "mcc", "balanced_accuracy") if self.task == "multiclass" else _AT_THRESHOLD
        prefix, (old, new) = "multiclass " * (self.task == "multiclass"), self.truths
        for (model, truth), name in product(enumerate(self.truths), ("auc", "average_precision", *own)):
            found = (each["models"][model] for each in responses)
            yield prefix + name, [each.get(name) or (each["metrics"] or {}).get(name) for each in found], truth[name]
        for name in filter(old.__contains__, _COMPARED):
            found = [each["comparisons"][0][name] for each in responses]
            yield f"{prefix}difference in {name}", found, new[name] - old[name]
        for name, truth in self.changed.items():
            yield prefix + name, [each["comparisons"][0][name] for each in responses], truth

    def findings(self, random, samples):
        responses, plain = [], []
        for index in range(samples):
            if response := _or_none("compare", **(request := self.request(random))):
                responses.append(response)
                if index < samples / 4:
                    with uncorrected():
                        plain.append(result("compare", **request))
        yield Finding(NO_ESTIMATE, self.picked, 1 - len(responses) / samples, samples)
        claim = WEIGHTED if self.is_weighted else ESTIMATED
        for (name, found, truth), (_, before, _) in zip(self.estimates(responses), self.estimates(plain), strict=True):
            yield from coverage(name, found, truth, claim)
            yield from coverage(name, before, truth, UNCORRECTED)
            wide, narrow = (np.nanmean(column(of, "high") - column(of, "low")) for of in (found[: len(before)], before))
            yield Finding(WIDTH, name, wide / narrow, len(before))
        old, new = self.truths
        if all(new[name] >= old[name] for name in ("auc", "average_precision", "f1")):
            yield Finding.share(FALSELY_WORSE, "better", [each["verdict"] == "worse" for each in responses])


@dataclass(frozen=True)
class EqualModels(Comparison):
    """Two models that are exactly equal: a coin decides for each row which of them gets which learner's score."""

    @cached_property
    def scores(self):
        first, second = (self.problem.scores(model) for model in (self.old, self.new))
        swapped = np.random.default_rng(1).random(len(first)) < 0.5
        swapped = swapped[:, None] if first.ndim > 1 else swapped
        return [np.where(swapped, second, first), np.where(swapped, first, second)]

    def findings(self, random, samples):
        responses = filter(None, (_or_none("compare", **self.request(random)) for _ in range(samples)))
        yield Finding.share(FALSELY_WORSE, "equal", [each["verdict"] == "worse" for each in responses])


def _multiclass_truth(labels, scores):
    predicted, classes = scores.argmax(axis=1), range(scores.shape[1])
    areas = [Truth.of_rows(labels == each, scores[:, each]).areas() for each in classes]
    return {name: np.mean([each[name] for each in areas]) for name in areas[0]} | {
        "accuracy": metrics.accuracy_score(labels, predicted),
        "f1": metrics.f1_score(labels, predicted, average="macro"),
        "mcc": metrics.matthews_corrcoef(labels, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(labels, predicted),
    }


@dataclass(frozen=True)
class Probabilities(Partly):
    """The intervals of calibration, of net benefit, and of a segment, for the model that picked the rows."""

    samples = 150

    def findings(self, random, samples):
        labels, (scores, other) = self.problem.labels, self.scores
        segment, cuts = self.problem.population["date"].dt.weekday.to_numpy() < 2, [0.03, 0.1, 0.3]
        found = []
        for _ in range(samples):
            rows, sent = self.draw(random)
            fields = self.estimating(rows, sent)
            if calibration := _or_none("calibration", scores=scores[rows], **fields):
                decision = _or_none("decision", models=self.outputs(rows), thresholds=cuts, **fields)
                options = {"threshold": self.thresholds[0], "segments": {"early": segment[rows]}}
                found.append((calibration, decision, _or_none("threshold", scores=scores[rows], **options, **fields)))
        calibrations, decisions, thresholds = (list(filter(None, each)) for each in zip(*found, strict=True))

        truth = Truth.of_rows(labels == 1, scores)
        for name, value in (truth.losses() | _calibration_truth(labels, scores)).items():
            yield from coverage(name, [each[name] for each in calibrations], value, ESTIMATED)
        rates, curves = truth.rates_in_bins(10), [each["curve"] for each in calibrations]
        at = np.concatenate([bin_of(each["mean_score"], 10) for each in curves])
        yield from coverage("reliability bins", _points(curves, slice(None)), rates[at], ESTIMATED)
        for index, cut in enumerate(cuts):
            old, new = (np.mean((each >= cut) * (labels - (1 - labels) * cut / (1 - cut))) for each in (scores, other))
            for name, part, value in ("net benefit", "models", old), ("net benefit gain", "comparisons", new - old):
                points = _points([each[part][0]["curve"] for each in decisions], slice(index, index + 1))
                yield from coverage(name, points, value, ESTIMATED)
        within = Truth.of_rows(labels[segment] == 1, scores[segment]).at(self.thresholds[0])
        for name in ("recall", "precision", "f1"):
            estimates = [each["segments"][1]["metrics"][name] for each in thresholds]
            yield from coverage(f"a segment's {name}", estimates, within[name], ESTIMATED)


def _points(curves, which):
    ends = (zip(each["low"][which], each["high"][which], strict=True) for each in curves)
    return [{"low": low, "high": high} for own in ends for low, high in own]


def _calibration_truth(labels, scores):
    inside = (scores > 0) & (scores < 1)
    log_odds, outcomes = logit(scores[inside]), labels[inside]
    decile = np.minimum((10 * (rankdata(scores) - 0.5) / scores.size).astype(int), 9)
    gaps = np.bincount(decile, labels - scores) ** 2 / np.maximum(np.bincount(decile), 1)
    return {
        "slope": LogisticRegression(C=1e9).fit(log_odds[:, None], outcomes).coef_[0, 0],
        "intercept": brentq(lambda shift: expit(log_odds + shift).sum() - outcomes.sum(), -9, 9),
        "observed_expected": labels.sum() / scores.sum(),
        "calibration_error": np.sqrt(gaps.sum() / scores.size),
    }


def designs(half):
    source, (few, many) = half.pick("flights", "ratings"), half.pick((400, 1_500), (300, 1_000), (500, 2_000))
    boosting, forest, logistic = map(Model, ("boosting", "forest", "logistic"))
    weak, strong = half.pick((logistic, boosting), (forest, boosting), (logistic, forest))
    flagged = half.pick(0.05, 0.08, 0.03)

    def binary(kind, picked, labels=few, pair=(weak, strong), **more):
        return kind(source, "binary", *pair, picked, labels, flagged=flagged, **more)

    def rare(kind, picked, **more):
        return kind(source, "rare", logistic, boosting, picked, many, rows=50_000, flagged=0.01, **more)

    def multiclass(kind, picked, labels=many):
        return kind(source, "multiclass", logistic, forest, picked, labels, rows=10_000)

    yield from (binary(Guard, "at random", labels) for labels in (50, 400, 4_000, 18_000))
    yield from (binary(Guard, f"5 times{how}", 400) for how in (" by flag", " by score", ", gradually"))
    yield from (rare(Guard, "at random"), rare(Guard, "5 times by flag"))
    yield from (multiclass(Guard, picked, 400) for picked in ("at random", "5 times by score"))

    by_stratum = ["half flagged", "by score band", half.pick("half flagged by either", "mostly flagged")]
    others = half.pick(("at random", "5 times by flag"), ("near the threshold", "half disagreements"))
    for picked in [*by_stratum, "in proportion to the score", "by a judge", *others]:
        yield binary(Comparison, picked)
    yield binary(Comparison, "half flagged", many, (strong, weak))
    yield from (rare(Comparison, picked) for picked in ("half flagged", "in proportion to the score"))
    yield from (binary(Comparison, picked, is_weighted=True) for picked in [*by_stratum, "by a judge"])
    yield rare(Comparison, "half flagged", is_weighted=True)
    for picked in "at random", "by predicted class", half.pick("half least confident", "mostly disagreements"):
        yield multiclass(Comparison, picked)
    yield from (binary(EqualModels, "half flagged", is_weighted=is_weighted) for is_weighted in (False, True))
    yield from (rare(EqualModels, "half flagged"), multiclass(EqualModels, "by predicted class"))
    yield from (binary(Probabilities, picked) for picked in ("half flagged", "in proportion to the score"))
    yield rare(Probabilities, "half flagged")
