"""The threshold, the confusion counts and the main metrics."""

from collections.abc import Iterator
from string import ascii_lowercase

import numpy as np

from rocserve.core.arrays import Floats
from rocserve.endpoints.threshold.schema import ThresholdRequest
from rocserve.render import wording
from rocserve.render.estimates import estimates
from rocserve.render.text import tables
from rocserve.render.text.blocks import Block, Paragraph, Table
from rocserve.render.wording import JsonObject

_MAIN = ("precision", "recall", "fpr", "f1", "accuracy", "balanced_accuracy", "mcc", "flagged_rate", "top_k_accuracy")
_SWEEP = {"thresholds": "Threshold", "precision": "Precision", "recall": "Recall", "fpr": "FPR", "f1": "F1"}
_MOST_CLASSES_IN_A_MATRIX = 10
_WIDEST_MATRIX_HEADER = 50
_MOST_MISTAKES = 8


def blocks(request: ThresholdRequest, response: JsonObject) -> Iterator[Block]:
    yield from overall(request, response)
    if sweep := response.get("threshold_sweep"):
        yield tables.columns(sweep, _SWEEP)
    yield from tables.parts(response, ["metrics/f1", "metrics/precision", "metrics/recall"])


def overall(request: ThresholdRequest, response: JsonObject) -> Iterator[Block]:
    if response.get("metrics") is None:
        yield Paragraph("No threshold qualifies.")
        return
    if (threshold := response.get("threshold")) is not None:
        low, high = ((response.get("threshold_interval") or {}).get(end) for end in ("low", "high"))
        interval = "" if low is None or high is None else f" [{low:.4g}, {high:.4g}]"
        text = wording.threshold(threshold)
        yield Paragraph(f"Threshold: {text}{interval}", digits=str(threshold) if text.startswith("about") else "")
    yield from _counts(response)
    found = estimates(response)
    if response["task"] == "multiclass":  # Each row gets one class, so the mean share flagged is a constant.
        found.pop("metrics/flagged_rate", None)
    yield tables.listing({path: found[path] for name in shown(request) if (path := f"metrics/{name}") in found})


def shown(request: ThresholdRequest) -> list[str]:
    """The main metrics, and any other that the request shows an interest in."""
    sent = request.model_fields_set
    costs = ["cost", "savings"] if any(name.startswith("cost") for name in sent) else []
    targets = getattr(request, "targets", None) or ()
    return [*_MAIN, *filter(None, [request.optimize]), *(["f_beta"] if "beta" in sent else []), *costs, *targets]


def _counts(response: JsonObject) -> Iterator[Table]:
    if counts := response.get("confusion"):
        tp, fn, fp, tn = (counts[name] for name in ("tp", "fn", "fp", "tn"))
        rows = [["Positive", wording.count(tp), wording.count(fn)], ["Negative", wording.count(fp), wording.count(tn)]]
        yield Table(["", "Flagged", "Not flagged"], rows, _if_weighted(tp + fn + fp + tn, response))
    elif matrix := response.get("matrix"):
        cells = np.asarray(matrix["rows"])
        note = _if_weighted(cells.sum(), response)
        if len(cells) <= _MOST_CLASSES_IN_A_MATRIX:
            names, header = _matrix_titles(matrix["classes"])
            rows = [[name, *map(wording.count, row)] for name, row in zip(names, cells, strict=True)]
            yield Table(["Actual \\ predicted", *header], rows, note)
        elif rows := _commonest_mistakes(matrix["classes"], cells):
            header = ["Actual", "Taken for", "Rows", "Of the class"]
            yield Table(header, rows, f"These are the commonest mistakes. {note}".strip())


def _matrix_titles(classes: list[str]) -> tuple[list[str], list[str]]:
    """The titles of the rows and of the columns. Names that do not fit side by side are keyed by letter."""
    names = [wording.short_name(name, 40) for name in classes]
    if sum(map(len, names)) <= _WIDEST_MATRIX_HEADER:
        return names, names
    keys = [f"({letter})" for letter in ascii_lowercase[: len(names)]]
    return [f"{key} {name}" for key, name in zip(keys, names, strict=True)], keys


def _if_weighted(total: float, response: JsonObject) -> str:
    return "Counts are sums of weights." if not np.isclose(total, response["data"]["rows"]) else ""


def _commonest_mistakes(classes: list[str], cells: Floats) -> list[list[str]]:
    actual, predicted = np.nonzero(cells * ~np.eye(len(classes), dtype=bool))
    counts = cells[actual, predicted]
    return [
        [
            *(wording.short_name(classes[side[at]], 40) for side in (actual, predicted)),
            wording.count(counts[at]),
            wording.rate(counts[at] / cells[actual[at]].sum()),
        ]
        for at in np.argsort(-counts, kind="stable")[:_MOST_MISTAKES]
    ]
