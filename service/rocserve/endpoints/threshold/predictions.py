"""Tables and sentences on predicted labels, which the summaries, the plots and the report share."""

from collections.abc import Iterator, Sequence
from string import ascii_lowercase

import numpy as np

from rocserve.core.arrays import Floats, Ints
from rocserve.render import wording
from rocserve.render.text import tables
from rocserve.render.text.blocks import Table
from rocserve.schemas.requests import PredictionFields, Task
from rocserve.schemas.responses import Decision, Example, Matrix

NO_ANSWER = "(no answer)"
MOST_CLASSES_IN_FULL = 10
MOST_CONFUSIONS = 8

_WIDEST_MATRIX_HEADER = 50
_MOST_EXAMPLE_LABELS = 4
_EXAMPLE_COLUMNS = {
    "row": "Row",
    "id": "Id",
    "label": "Label",
    "label_set": "Labels",
    "prediction": "Prediction",
    "prediction_set": "Predictions",
    "score": "Score",
    "confidence": "Confidence",
}


def largest_confusions(counts: Floats, most: int) -> tuple[Ints, Ints]:
    """The rows and columns of the largest positive cells off a matrix's diagonal, the largest first."""
    actual, predicted = np.nonzero(counts > 0)
    order = np.argsort(-counts[actual, predicted], kind="stable")
    order = order[actual[order] != predicted[order]][:most]
    return actual[order], predicted[order]


def confusion_tables(matrix: Matrix, rows: int) -> Iterator[Table]:
    """The whole matrix of a few classes, or the most confused pairs of many."""
    counts, classes, abstained = np.asarray(matrix["rows"]), matrix["classes"], matrix.get("abstained")
    cells = counts if abstained is None else np.column_stack([counts, abstained])
    note = weights_note(cells.sum(), rows)
    if len(classes) <= MOST_CLASSES_IN_FULL:
        names, header = _matrix_titles(classes)
        lines = [[name, *map(wording.count, row)] for name, row in zip(names, cells, strict=True)]
        yield Table(["Actual \\ predicted", *header, *[NO_ANSWER] * (abstained is not None)], lines, note)
        return
    lines = [
        [*pair_names(classes, at), wording.count(counts[at]), wording.rate(counts[at] / cells[at[0]].sum())]
        for at in zip(*largest_confusions(counts, MOST_CONFUSIONS), strict=True)
    ]
    if lines:
        header = ["Actual", "Predicted", "Rows", "Of the class"]
        yield Table(header, lines, f"These are the most confused pairs. {note}".strip())


def _matrix_titles(classes: list[str]) -> tuple[list[str], list[str]]:
    """The titles of the rows and of the columns. Names that do not fit side by side are keyed by letter."""
    names = [wording.short_name(name, 40) for name in classes]
    if sum(map(len, names)) <= _WIDEST_MATRIX_HEADER:
        return names, names
    keys = [f"({letter})" for letter in ascii_lowercase[: len(names)]]
    return [f"{key} {name}" for key, name in zip(keys, names, strict=True)], keys


def for_task(path: str, task: Task) -> str:
    """The path from which a metric's title is made. Multilabel accuracy counts cells, and must not be read as rows."""
    return f"{path}_per_label" if task == "multilabel" and path.rpartition("/")[2] == "accuracy" else path


def pair_names(classes: Sequence[str], cell: Sequence[int]) -> list[str]:
    return [wording.short_name(classes[at], 40) for at in cell]


def weights_note(total: float, rows: int) -> str:
    return "" if np.isclose(total, rows) else "Counts are sums of weights."


def answering(subject: str, request: PredictionFields, decided: Decision) -> str:
    """A sentence on how much a model that may abstain answers, and how well; empty for any other model."""
    metrics, cutoff = decided.get("metrics") or {}, decided.get("min_confidence")
    if "coverage" not in metrics:
        return ""
    goal = "" if request.min_accuracy is None else f"an accuracy of {wording.percent(request.min_accuracy)}"
    if goal and cutoff is None:
        return f"No confidence cut-off gives {subject} {goal}{' with assurance' * getattr(request, 'assured', False)}."
    coverage, accuracy = (wording.rate_in_words(metrics[name]) for name in ("coverage", "selective_accuracy"))
    claim = f"{subject} answers {coverage} of the rows"
    claim += f", and is right on {accuracy} of those." if metrics["coverage"]["value"] else "."
    if cutoff is None:
        return claim[:1].upper() + claim[1:]
    return f"From a confidence of {wording.threshold(cutoff)}{goal and f', chosen for {goal}'}, {claim}"


def example_tables(examples: Sequence[Example] | None, what: str) -> Iterator[Table]:
    if examples:
        members = [name for name in _EXAMPLE_COLUMNS if name in examples[0]]
        rows = ([_example_cell(name, each.get(name)) for name in members] for each in examples)
        note = f"{what} Rows count from 0. Check the labels too: they may be the mistake."
        yield tables.first_rows([_EXAMPLE_COLUMNS[name] for name in members], rows, len(examples), note)


def _example_cell(member: str, value: object) -> str:
    if isinstance(value, list):
        return wording.first_few([wording.short_name(name) for name in value], _MOST_EXAMPLE_LABELS) or "(none)"
    if value is None:
        return NO_ANSWER * (member == "prediction")
    return f"{value:.4g}" if isinstance(value, float) else wording.short_name(str(value), 36)
