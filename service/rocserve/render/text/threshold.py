"""The threshold, the confusion counts and the main metrics."""

from collections.abc import Iterator

from rocserve.render import wording
from rocserve.render.text import figures
from rocserve.render.text.blocks import Block, Paragraph, Table
from rocserve.render.wording import Result
from rocserve.schemas.threshold import ThresholdRequest

_MAIN = ("precision", "recall", "fpr", "f1", "accuracy", "balanced_accuracy", "mcc", "flagged_rate", "top_k_accuracy")
_SWEEP = {"thresholds": "Threshold", "precision": "Precision", "recall": "Recall", "fpr": "FPR", "f1": "F1"}
_MOST_CLASSES_IN_A_MATRIX = 10


def blocks(request: ThresholdRequest, answer: Result) -> Iterator[Block]:
    yield from overall(request, answer)
    if sweep := answer.get("threshold_sweep"):
        yield figures.columns(sweep, _SWEEP)
    yield from figures.parts(answer, ["metrics/f1", "metrics/precision", "metrics/recall"])


def overall(request: ThresholdRequest, answer: Result) -> Iterator[Block]:
    if answer.get("metrics") is None:
        yield Paragraph("No threshold qualifies.")
    else:
        if answer.get("threshold") is not None:
            yield Paragraph(f"Threshold: {_in_use(answer)}")
        yield from _counts(answer)
        found = figures.estimates(answer)
        yield figures.listing({path: found[path] for name in shown(request) if (path := f"metrics/{name}") in found})


def _in_use(decision: Result) -> str:
    """The threshold with every digit, since a rounded one would flag other rows, and its interval."""
    low, high = ((decision.get("threshold_interval") or {}).get(end) for end in ("low", "high"))
    return str(decision["threshold"]) + ("" if low is None or high is None else f" [{low:.4g}, {high:.4g}]")


def shown(request: ThresholdRequest) -> list[str]:
    """The main metrics, and any other that the request shows an interest in."""
    sent = request.model_fields_set
    costs = ["cost", "savings"] if any(name.startswith("cost") for name in sent) else []
    targets = getattr(request, "targets", None) or ()
    return [*_MAIN, *filter(None, [request.optimize]), *(["f_beta"] if "beta" in sent else []), *costs, *targets]


def _counts(answer: Result) -> Iterator[Table]:
    if counts := answer.get("confusion"):
        tp, fn, fp, tn = (wording.count(counts[name]) for name in ("tp", "fn", "fp", "tn"))
        yield Table(["", "Flagged", "Not flagged"], [["Positive", tp, fn], ["Negative", fp, tn]])
    elif (matrix := answer.get("matrix")) and len(matrix["classes"]) <= _MOST_CLASSES_IN_A_MATRIX:
        names = [wording.short_name(name, 12) for name in matrix["classes"]]
        rows = [[name, *map(wording.count, row)] for name, row in zip(names, matrix["rows"], strict=True)]
        yield Table(["Actual \\ predicted", *names], rows)
