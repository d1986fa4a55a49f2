"""Abstention, sets of labels, and a multiclass gate that is polled, on real populations."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from sklearn.metrics import f1_score, precision_score, recall_score

from rocserve.dataset.dataset import Context
from rocserve.endpoints.compare.evaluate import compare_models
from rocserve.endpoints.compare.plan import plan
from rocserve.endpoints.compare.schema import CompareRequest
from rocserve.formats.validation import validate
from rocserve.library.running import NO_LIMITS
from tests.answers import result
from tests.studies.batches import Separately
from tests.studies.findings import Claim, Finding, column, coverage
from tests.studies.real_data import LEARNERS, Model, Problem

ASSURED_FAILS = Claim("An `assured` accuracy fails on the population", most=0.06)
PLAIN_FAILS = Claim("Without `assured`, the accuracy fails on the population")
EVER_DIFFERENT = Claim("Equal multiclass models are ever called different in 100 looks", most=0.05)
EVER_VETOED = Claim("A lost class has vetoed by the last of 100 looks")
EVER_FOUND = Claim("A forest has been told from a logistic model by the last of 100 looks")

LOOKS, _RUNS_AT_ONCE = 100, 10


def _macro_f1(labels, predicted, weights=None):
    return f1_score(labels, predicted, labels=np.unique(labels), average="macro", sample_weight=weights)


@dataclass(frozen=True)
class _Answering:
    """A model's predictions and confidences for a whole population."""

    labels: np.ndarray
    predictions: np.ndarray
    confidences: np.ndarray

    @classmethod
    def of(cls, problem, learner, decimals):
        scores = problem.scores(Model(learner))
        return cls(problem.labels, scores.argmax(axis=1), scores.max(axis=1).round(decimals))

    def curve(self):
        """The distinct confidences from the highest down, with the coverage and the accuracy at each."""
        cutoffs, level = np.unique(-self.confidences, return_inverse=True)
        answered, right = np.bincount(level).cumsum(), np.bincount(level, self.predictions == self.labels).cumsum()
        return -cutoffs, answered / len(level), right / answered

    def lowest_cutoff(self, accuracy):
        cutoffs, _, accuracies = self.curve()
        return cutoffs[accuracies >= accuracy].min(initial=np.inf)

    def metrics(self, cutoff):
        is_answered, is_right = self.confidences >= cutoff, self.predictions == self.labels
        return {
            "coverage": is_answered.mean(),
            "selective_accuracy": is_right[is_answered].mean() if is_answered.any() else np.nan,
            "accuracy": (is_answered & is_right).mean(),
            "f1": _macro_f1(self.labels, np.where(is_answered, self.predictions, -1)),
        }

    def fields(self, rows):
        return {"predictions": self.predictions[rows], "confidences": self.confidences[rows]}


@dataclass(frozen=True)
class Abstaining:
    """The target is about the accuracy that the population has at the coverage `answered`."""

    problem: Problem
    learner: str
    rows: int
    answered: float
    decimals: int
    """With 1, the confidences are as coarse as those that a language model states."""
    samples = 300

    def findings(self, random, samples):
        model = _Answering.of(self.problem, self.learner, self.decimals)
        other = _Answering.of(self.problem, LEARNERS[LEARNERS.index(self.learner) - 1], self.decimals)
        cutoffs, shares, accuracies = model.curve()
        target = np.floor(100 * accuracies[shares.searchsorted(self.answered)] - 0.25) / 100
        cutoff, draws = model.lowest_cutoff(target), [self.problem.draw(random, self.rows) for _ in range(samples)]
        truth, shared = model.metrics(cutoff), {"max_points": 0, "classes": range(len(self.problem.classes))}

        def evaluated(**options):
            return [
                result("threshold", labels=model.labels[at], **model.fields(at), **shared, **options) for at in draws
            ]

        given, tuned = evaluated(min_confidence=cutoff), evaluated(min_accuracy=target)
        for name in ("coverage", "selective_accuracy"):
            yield from coverage(f"{name}, given cut-off", [each["metrics"][name] for each in given], truth[name])
        for name, value in truth.items():
            # A sample's macro average leaves out the classes that it lacks.
            if name != "f1" or self.rows * np.bincount(model.labels).min() > 3 * len(model.labels):
                yield from coverage(f"{name}, tuned", [each["metrics"][name] for each in tuned], value, width=True)
        yield from coverage("min_confidence", [each["min_confidence_interval"] for each in tuned], cutoff)

        def on_population(responses):
            chosen = np.nan_to_num(column(responses, "min_confidence"), nan=np.inf)
            at = (-cutoffs).searchsorted(-chosen, "right")
            return np.append(0, shares)[at], np.append(np.nan, accuracies)[at]

        for name, values in zip(("coverage", "selective_accuracy"), on_population(tuned), strict=True):
            yield from coverage(f"{name}, of the sample's cut-off", [each["metrics"][name] for each in tuned], values)
        yield Finding.share(PLAIN_FAILS, "min_accuracy", on_population(tuned)[1] < target)
        assured = on_population(evaluated(min_accuracy=target, assured=True))
        yield Finding.share(ASSURED_FAILS, "min_accuracy", assured[1] < target)

        models = ([{"name": "old", **other.fields(at)}, {"name": "new", **model.fields(at)}] for at in draws)
        pairs = [
            result("compare", labels=model.labels[at], models=each, min_accuracy=target, **shared)["comparisons"][0]
            for at, each in zip(draws[: samples // 2], models, strict=False)
        ]
        gain = truth["coverage"] - other.metrics(other.lowest_cutoff(target))["coverage"]
        yield from coverage("difference in coverage", [each["coverage"] for each in pairs], gain, width=True)


def _as_lists(flags):
    return [np.flatnonzero(row).tolist() for row in flags]


@dataclass(frozen=True)
class Sets:
    problem: Problem
    kind: str
    rows: int
    samples = 300

    def _flags(self, learner):
        scores = self.problem.scores(Model(learner))
        if self.kind == "top 3":
            return (-scores).argsort(axis=1).argsort(axis=1) < 3
        if self.kind == "conformal":
            return scores >= np.quantile(scores[np.arange(len(scores)), self.problem.labels], 0.05)
        return scores >= 0.35

    def findings(self, random, samples):
        labels, classes = self.problem.labels, range(len(self.problem.classes))
        actual = labels[:, None] == classes if labels.ndim == 1 else labels > 0
        old, new = self._flags("logistic"), self._flags("boosting")
        hits, exact = ([rows.any(axis=1) for rows in (old & actual, new & actual)], (actual == [old, new]).all(axis=2))
        was_right, is_right = hits if labels.ndim == 1 else exact
        truth = {"exact_match": exact[1].mean(), "hit_rate": hits[1].mean(), "set_size": new.sum(axis=1).mean()}
        for name, score in (("precision", precision_score), ("recall", recall_score), ("f1", f1_score)):
            truth[name] = score(actual, new, average="samples", zero_division=0)
        of_pair = {
            "fixed": (is_right & ~was_right).mean(),
            "broken": (was_right & ~is_right).mean(),
            "exact_match": truth["exact_match"] - exact[0].mean(),
            "hit_rate": truth["hit_rate"] - hits[0].mean(),
            "set_size": truth["set_size"] - old.sum(axis=1).mean(),
            "f1": truth["f1"] - f1_score(actual, old, average="samples", zero_division=0),
        }

        def compared(at):
            sent = {"labels": labels[at]} if labels.ndim == 1 else {"label_sets": _as_lists(actual[at])}
            sets = {"old": _as_lists(old[at]), "new": _as_lists(new[at])}
            return result("compare", **sent, prediction_sets=sets, classes=classes, average="samples")

        found = [compared(self.problem.draw(random, self.rows)) for _ in range(samples)]
        for name, value in truth.items():
            yield from coverage(f"{name} of sets", [each["models"][1]["metrics"][name] for each in found], value)
        for name, value in of_pair.items():
            yield from coverage(f"{name}, between models", [each["comparisons"][0][name] for each in found], value)


@dataclass(frozen=True)
class TunedTags:
    """Metrics of whole rows, where each class's threshold is tuned on the same rows."""

    problem: Problem
    rows: int
    samples = 150

    def findings(self, random, samples):
        labels, scores = self.problem.labels, self.problem.scores(Model("boosting"))

        def evaluated(at):
            return result(
                "threshold", label_matrix=labels[at], score_matrix=scores[at], optimize="f1", average="samples"
            )

        truth = evaluated(slice(None))["metrics"]
        found = [evaluated(self.problem.draw(random, self.rows))["metrics"] for _ in range(samples)]
        for name in ("exact_match", "f1"):
            yield from coverage(f"{name} at tuned thresholds", [each[name] for each in found], truth[name]["value"])


@dataclass(frozen=True)
class Polled:
    """`twins` are two seeds that swap rows at random. `unlike` mixes two learners to equal a third in one metric."""

    problem: Problem
    models: str
    rows: int
    canary: float | None
    """The new model's share of the traffic; None if both predict every row."""
    samples = 100

    def _cells(self):
        """Each distinct label, old prediction and new prediction, with its share of the population."""
        labels = self.problem.labels

        def predicted(*learner, **options):
            return self.problem.scores(Model(*learner, **options)).argmax(axis=1)

        if self.models == "twins":
            first, second = predicted("forest"), predicted("forest", seed=1)
            parts = (first, second), (second, first)
        elif self.models == "different":
            parts = [(predicted("logistic"), predicted("forest"))] * 2
        elif self.models == "lost class":
            lost = self.problem.classes[np.bincount(labels).argmax()]
            parts = [(predicted("forest"), predicted("forest", lost_class=lost))] * 2
        else:
            worst, middle, best = sorted(map(predicted, LEARNERS), key=lambda each: self._metric(labels, each))
            parts = (middle, worst), (middle, best)
        rows = np.concatenate(
            [np.column_stack([labels, *pair, np.full(len(labels), at)]) for at, pair in enumerate(parts)]
        )
        cells, counts = np.unique(rows, axis=0, return_counts=True)
        labels, old, new, part = cells.T

        def shares(mix):
            return counts * np.where(part, mix, 1 - mix) * 2 / counts.sum()

        def gain(mix):
            return self._metric(labels, new, shares(mix)) - self._metric(labels, old, shares(mix))

        return labels, old, new, shares(brentq(gain, 0, 1) if self.models.startswith("unlike") else 0.5)

    def _metric(self, labels, predicted, weights=None):
        if self.models.endswith("accuracy"):
            return np.average(labels == predicted, weights=weights)
        return _macro_f1(labels, predicted, weights)

    def _looks(self, random, cells, runs):
        labels, old, new, shares = cells
        columns = np.column_stack([labels, old, new])
        if self.canary:
            columns = np.column_stack([np.tile(labels, 2), np.append(old, new), np.repeat([0, 1], len(old))])
            shares = np.outer([1 - self.canary, self.canary], shares).ravel()
        columns, cell = np.unique(columns, axis=0, return_inverse=True)
        arriving = np.bincount(cell, shares) * self.rows / LOOKS
        counts = random.poisson(arriving, (runs, LOOKS, arriving.size)).cumsum(axis=1).reshape(runs * LOOKS, -1)
        look, cell = counts.nonzero()
        labels, first, second = columns[cell].T
        fields = {"labels": labels, "counts": counts[look, cell], "segments": {"look": look}, "baseline": "0"}
        models = [{"name": "0", "predictions": first}, {"name": "1", "predictions": second}]
        fields |= {"predictions": first, "arms": second} if self.canary else {"models": models}
        checked = plan(validate(CompareRequest, fields | {"sequential": True}), Context(NO_LIMITS))
        return compare_models(Separately(**vars(checked))).segments[0].result

    def findings(self, random, samples):
        cells, called = self._cells(), {"accuracy": [], "f1": [], "a class veto": []}
        for _ in range(max(samples // _RUNS_AT_ONCE, 1)):
            looks = self._looks(random, cells, _RUNS_AT_ONCE)
            for name in ("accuracy", "f1"):
                verdicts = looks.measures.comparisons[0].differences[name].verdict
                called[name] += list(np.isin(verdicts, ("better", "worse")).reshape(_RUNS_AT_ONCE, -1).any(axis=1))
            highs = looks.classes[0].measures.comparisons[0].differences["f1"].high
            called["a class veto"] += list((highs < -0.05).reshape(_RUNS_AT_ONCE, -1).any(axis=1))
        traffic = "arms" if self.canary else "paired"
        if self.models == "lost class":
            yield Finding.share(EVER_VETOED, traffic, called["a class veto"])
            return
        for name in {"twins": called, "different": ["accuracy", "f1"]}.get(self.models, self.models.split()[-1:]):
            yield Finding.share(
                EVER_FOUND if self.models == "different" else EVER_DIFFERENT, f"{name}, {traffic}", called[name]
            )


def designs(half):
    source = half.pick("flights", "ratings")
    classes, tags = Problem(source, "multiclass"), Problem(source, "multilabel")
    small, medium, large = half.pick((300, 1_500, 8_000), (400, 2_000, 10_000))
    for rows, shift in zip((small, medium, large), range(3), strict=True):
        for at, answered in enumerate((0.15, 0.4, 0.8)):
            yield Abstaining(classes, LEARNERS[(at + shift) % 3], rows, answered, (6, 1, 2)[(at + 2 * shift) % 3])
    for rows in (small // 4, medium):
        yield from (Sets(tags, "tags", rows), Sets(classes, "top 3", rows), Sets(classes, "conformal", rows))
    yield TunedTags(tags, medium)
    for models, rows, canary in [
        ("twins", large, None),
        ("twins", 20 * large, 0.05),
        ("unlike in f1", large, None),
        ("unlike in f1", 20 * large, 0.05),
        ("unlike in f1", 2 * large, 0.5),
        ("unlike in accuracy", medium, None),
        ("different", large, None),
        ("different", 20 * large, 0.05),
        ("lost class", medium, None),
    ]:
        yield Polled(classes, models, rows, canary)
