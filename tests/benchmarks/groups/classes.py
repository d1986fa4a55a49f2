"""The functions on many classes or labels, and calibration, against scikit-learn, which returns no intervals."""

from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, classification_report, f1_score, log_loss
from sklearn.preprocessing import MultiLabelBinarizer

import rocserve
from tests.benchmarks.cells import rows_of
from tests.benchmarks.checks import agree, expected
from tests.benchmarks.goals import Goal
from tests.benchmarks.timing import in_process

report = partial(classification_report, output_dict=True, zero_division=0)


def named_classes(shape):
    """Lists of class names: the labels, and each model's predictions, of which about 85% are right."""
    random, names = np.random.default_rng(0), np.array([f"intent_{at}" for at in range(shape.classes)])
    truth = random.permutation(shape.rows) % shape.classes
    wrong = random.choice(truth, size=(shape.models, shape.rows))
    return names[truth].tolist(), names[np.where(random.random(wrong.shape) < 0.85, truth, wrong)].tolist()


def on_macro_f1(ours, theirs, truth, predicted):
    """Two contestants. `ours` returns a result with metrics, and `theirs` a classification report."""
    f1 = f1_score(truth, predicted, average="macro")
    return (
        in_process(ours, lambda result: agree(result.metrics.f1.value, f1)),
        in_process(theirs, lambda found: agree(found["macro avg"]["f1-score"], f1)),
    )


def predictions(_, cell):
    labels, (predicted,) = named_classes(cell.shape)
    ours = partial(rocserve.threshold, labels=labels, predictions=predicted)
    return on_macro_f1(ours, partial(report, labels, predicted), labels, predicted)


def two_models(_, cell):
    labels, predicted = named_classes(cell.shape)
    models = [{"name": name, "predictions": each} for name, each in zip("ab", predicted, strict=True)]
    return on_macro_f1(
        lambda: rocserve.compare(labels=labels, models=models).models[0],
        lambda: [report(labels, each) for each in predicted][0],  # noqa: RUF015 (both are timed)
        labels,
        predicted[0],
    )


def tags(_, cell):
    random, size = np.random.default_rng(0), (cell.shape.rows, cell.shape.classes)
    truth, other = (random.random((2, *size)) < 3 / size[1]).astype(int)
    truth[np.arange(size[1]) % size[0], np.arange(size[1])] = 1
    predicted = np.where(random.random(size) < 0.85, truth, other)
    ours = partial(rocserve.threshold, label_matrix=truth, score_matrix=predicted)
    return on_macro_f1(ours, partial(report, truth, predicted), truth, predicted)


def tag_lists(_, cell):
    labels, (first, second) = named_classes(replace(cell.shape, models=2))
    truth, predicted = ([[*pair] for pair in zip(each, second[::-1], strict=True)] for each in (labels, first))
    binarizer = MultiLabelBinarizer(sparse_output=True)

    def binarized():
        return binarizer.fit_transform(truth), binarizer.transform(predicted)

    ours = partial(rocserve.threshold, label_sets=truth, prediction_sets=predicted)
    return on_macro_f1(ours, lambda: report(*binarized()), *binarized())


def score_matrix(_, cell):
    rows = rows_of(cell.shape)
    labels, scores = rows.truth, rows.outputs[0]
    ours = partial(rocserve.threshold, labels=labels, score_matrix=scores)
    return on_macro_f1(ours, lambda: report(labels, scores.argmax(axis=1)), labels, scores.argmax(axis=1))


def calibration(_, cell):
    rows = rows_of(cell.shape)
    pair, check = (rows.truth, rows.outputs[0]), partial(agree, expected=expected(brier_score_loss, cell.shape))
    curve = partial(calibration_curve, n_bins=10, strategy="uniform")
    return (
        in_process(lambda: rocserve.calibration(labels=pair[0], scores=pair[1]).brier.value, check),
        in_process(lambda: (curve(*pair), log_loss(*pair), brier_score_loss(*pair))[2], check),
    )


GOALS = (
    Goal("threshold 1k function classes=10", "classification_report", predictions, times_faster=2),
    Goal("threshold 3080 function classes=77", "classification_report", predictions, times_faster=2),
    Goal("threshold 50k function classes=1000", "classification_report", predictions, times_faster=2),
    Goal("threshold 50k function classes=5000", "classification_report", predictions),
    Goal("compare 3080 function classes=77 models=2", "two such reports", two_models, times_faster=1),
    Goal("compare 50k function classes=1000 models=2", "two such reports", two_models, times_faster=1),
    Goal("threshold 1k function classes=20", "that report, on tags", tags, times_faster=1),
    Goal("threshold 10k function classes=500", "that report, on tags", tags, times_faster=1),
    Goal("threshold 3080 function classes=77", "a binarizer and that report", tag_lists, times_faster=1),
    Goal("threshold 100k function classes=1000", "a binarizer and that report", tag_lists, times_faster=1),
    Goal("threshold 50k function classes=1000", "argmax and that report", score_matrix, times_faster=0.4),
    Goal("calibration 10k function", "calibration_curve and two losses", calibration, times_faster=1),
)
