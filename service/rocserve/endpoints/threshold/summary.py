"""The threshold, the confusion counts and the main metrics."""

from collections.abc import Iterator, Sequence

from rocserve.endpoints.threshold import predictions
from rocserve.endpoints.threshold.schema import ThresholdRequest, ThresholdResponse
from rocserve.metrics import ROW_METRICS
from rocserve.render import wording
from rocserve.render.presenter import estimates
from rocserve.render.text import tables
from rocserve.render.text.blocks import Block, Paragraph, Table
from rocserve.schemas.responses import ThresholdInterval

_MAIN = ("precision", "recall", "fpr", "f1", "accuracy", "balanced_accuracy", "mcc", "flagged_rate")
_SWEEP = {"thresholds": "Threshold", "precision": "Precision", "recall": "Recall", "fpr": "FPR", "f1": "F1"}
_OF_CLASSES = ("metrics/f1", "metrics/precision", "metrics/recall")


def blocks(request: ThresholdRequest, response: ThresholdResponse) -> Iterator[Block]:
    classes, most = response.get("classes", ()), predictions.MOST_CLASSES_IN_FULL
    of_classes = [tables.worst_parts("classes", classes, _OF_CLASSES, most)] if classes else []
    yield from overall(request, response, of_classes if len(classes) > most else [])
    if sweep := response.get("threshold_sweep"):
        yield tables.columns(sweep, _SWEEP)
    if len(classes) <= most:
        yield from of_classes
    if segments := response.get("segments"):
        yield tables.worst_parts("segments", segments, _of_segments(response))


def overall(
    request: ThresholdRequest, response: ThresholdResponse, weakest: Sequence[Block] = (), further: Sequence[str] = ()
) -> Iterator[Block]:
    """The blocks on all rows. `weakest` stands between the confusions and the metrics, to which `further` adds."""
    if response.get("metrics") is None:
        yield Paragraph("No threshold qualifies.")
        yield from weakest
        return
    if sentence := predictions.answering("the model", request, response):
        yield Paragraph("", [sentence], leads=True)
    yield from _cutoff("Threshold", response.get("threshold"), response.get("threshold_interval"))
    if request.min_accuracy is not None:
        yield from _cutoff("Minimum confidence", response["min_confidence"], response.get("min_confidence_interval"))
    yield from _counts(response)
    yield from weakest
    found, task = estimates(response), response["task"]
    if task == "multiclass":  # The mean over the classes is only the coverage divided by their number.
        found.pop("metrics/flagged_rate", None)
    paths = (f"metrics/{name}" for name in (*shown(request), *further))
    yield tables.listing({predictions.for_task(path, task): found[path] for path in paths if path in found})
    yield from predictions.example_tables(response.get("examples"), "These are errors, the most confident first.")


def shown(request: ThresholdRequest) -> list[str]:
    """The metrics of whole rows, the main ones, and any other that the request's options concern."""
    sent = request.model_fields_set
    costs = ["cost", "savings"] if any(name.startswith("cost") for name in sent) else []
    targets = getattr(request, "targets", None) or ()
    # Where a row has one true label, a set of several is never an exact match.
    of_rows = [name for name in ROW_METRICS if name != "exact_match" or request.labels is None]
    return [*of_rows, *_MAIN, *filter(None, [request.optimize]), *["f_beta"] * ("beta" in sent), *costs, *targets]


def _of_segments(response: ThresholdResponse) -> Sequence[str]:
    """The paths of the metrics by which segments are listed, worst first."""
    found = estimates(response)
    for first, second in ("selective_accuracy", "coverage"), ("hit_rate", "exact_match"):
        if f"metrics/{first}" in found:
            return ["metrics/f1", f"metrics/{first}", f"metrics/{second}"]
    return _OF_CLASSES


def _cutoff(title: str, value: float | None, limits: ThresholdInterval | None) -> Iterator[Paragraph]:
    if value is not None:
        low, high = (limits["low"], limits["high"]) if limits else (None, None)
        interval, text = "" if low is None or high is None else f" [{low:.4g}, {high:.4g}]", wording.threshold(value)
        yield Paragraph(f"{title}: {text}{interval}", digits=str(value) if text.startswith("about") else "")


def _counts(response: ThresholdResponse) -> Iterator[Table]:
    rows = response["data"]["rows"]
    if counts := response.get("confusion"):
        tp, fn, fp, tn = counts["tp"], counts["fn"], counts["fp"], counts["tn"]
        lines = [["Positive", wording.count(tp), wording.count(fn)], ["Negative", wording.count(fp), wording.count(tn)]]
        yield Table(["", "Flagged", "Not flagged"], lines, predictions.weights_note(tp + fn + fp + tn, rows))
    elif matrix := response.get("matrix"):
        yield from predictions.confusion_tables(matrix, rows)
