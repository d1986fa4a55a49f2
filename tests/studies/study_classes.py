"""Coverage of averages over classes, some of them rare."""

from dataclasses import dataclass
from itertools import cycle

import numpy as np
from sklearn import metrics

from tests.studies.asking import as_segments
from tests.studies.findings import coverage
from tests.studies.populations import class_rows
from tests.studies.truth import Truth, metrics_at, surprise

_MULTILABEL_THRESHOLD = 0.3


@dataclass(frozen=True)
class Classes:
    population: str
    shift: float
    classes: int
    imbalance: float
    rarest: int
    """The rows of the rarest class, on average."""
    average: str = "macro"
    multilabel: bool = False
    samples = 400

    def findings(self, random, samples):
        labels, scores = class_rows(self.population, self.classes, self.imbalance, self.shift)
        actual = labels[:, None] == np.arange(self.classes)
        rows = round(self.rarest / actual.mean(axis=0).min())
        if self.multilabel:
            # Half of the columns come from another row, so a row has no label, one or two.
            actual, scores = (np.where(np.arange(self.classes) % 2, each, each[::-1]) for each in (actual, scores))
        columns = {"label_matrix": actual.astype(int)} if self.multilabel else {"labels": labels}
        columns["score_matrix"] = scores
        picks = random.integers(labels.size, size=(samples, rows))
        drawn = [{name: each[picked] for name, each in columns.items()} for picked in picks]

        def ask(endpoint, **options):
            return as_segments(endpoint, drawn, classes=list(range(self.classes)), **options)

        answers = [ask("roc", average=self.average, max_points=0)]
        if self.average != "one_vs_one":
            deciding = {"threshold": _MULTILABEL_THRESHOLD} if self.multilabel else {"top_k": 2}
            answers.append(ask("pr", average=self.average, max_points=0))
            answers.append([each["metrics"] or {} for each in ask("threshold", average=self.average, **deciding)])
            answers.append(ask("calibration", bins=1, **({"average": self.average} if self.multilabel else {})))
        for name, true in true_averages(labels, actual, scores, self.average, self.multilabel).items():
            for of_endpoint in answers:
                yield from coverage(name, [answer.get(name) for answer in of_endpoint], true, width=self.rarest >= 100)


def true_averages(labels, actual, scores, average, multilabel=False):
    if average == "one_vs_one":
        return {"auc": metrics.roc_auc_score(labels, scores, multi_class="ovo")}
    predicted = scores.argmax(axis=1)
    flagged = scores >= _MULTILABEL_THRESHOLD if multilabel else predicted[:, None] == np.arange(scores.shape[1])
    columns = [each.reshape(1, -1) if average == "micro" else each.T for each in (actual, scores, flagged)]
    of_classes = [_of_class(*each) for each in zip(*columns, strict=True)]
    weights = actual.sum(axis=0) if average == "weighted" else None
    true = {name: np.average([each[name] for each in of_classes], weights=weights) for name in of_classes[0]}
    if multilabel:
        return true
    return true | {
        "accuracy": np.mean(predicted == labels),
        "balanced_accuracy": metrics.balanced_accuracy_score(labels, predicted),
        "mcc": metrics.matthews_corrcoef(labels, predicted),
        "kappa": metrics.cohen_kappa_score(labels, predicted),
        "top_k_accuracy": np.mean((np.argsort(-scores, kind="stable")[:, :2] == labels[:, None]).any(axis=1)),
        "brier": np.square(scores - actual).sum(axis=1).mean(),
        "log_loss": surprise(scores[actual]).mean(),
    }


def _of_class(positive, scores, flagged):
    truth = Truth.of_rows(positive, scores)
    decided = metrics_at(flagged[positive].mean(), flagged[~positive].mean(), truth.prevalence)
    return truth.areas() | truth.losses() | decided | {"precision": np.nan_to_num(decided["precision"])}


def designs(half):
    sizes = half.pick(
        ((3, 1, 10), (5, 15, 5), (5, 15, 18), (10, 5, 10), (3, 3, 100)),
        ((4, 1, 12), (6, 12, 6), (4, 20, 15), (12, 4, 8), (3, 2, 150)),
    )
    averages = ["macro"] * 10 + ["weighted"] * 4 + ["micro", "one_vs_one"] * 2
    populations, shifts = cycle(half.models + half.shapes[:2]), cycle(half.shifts[1:] + half.shifts)
    for average, size in zip(averages, cycle(sizes)):
        yield Classes(next(populations), half.shifts[half.random(f"{average} {size}").integers(3)], *size, average)
    for average, size in zip(("macro", "macro", "weighted", "micro"), sizes, strict=False):
        yield Classes(next(populations), next(shifts), *size, average, multilabel=True)
