"""The options for rows without a label, and the result of estimating for them. `partial_labels.py` does the work."""

from rocserve.core.counting.sample import Sample
from rocserve.dataset.rows import RowFilter
from rocserve.dataset.truth import Truth
from rocserve.errors import invalid
from rocserve.frozen import frozen
from rocserve.schemas.labelling import LabellingFields
from rocserve.schemas.requests import Request, fields_of, is_changed
from rocserve.schemas.responses import Stratum

# The fields that `estimate` goes with. The study `labels` measures those that change an interval; a field that is not
# listed, as a new one is not, is rejected.
_WITH_ESTIMATE = {
    *("unlabelled", "strata", "labels", "label_matrix", "scores", "score_matrix", "predictions", "confidences"),
    *("models", "counts", "positive_label", "classes", "task", "drop_missing", "confidence", "direction", "directions"),
    *("segments", "numeric_segments", "segment_bins", "segment_edges", "cross", "max_points", "bins", "binning"),
    *("threshold", "thresholds", "threshold_sweep", "beta", "cost_fp", "cost_fn", "baseline", "margin", "margins"),
    *("class_margin", "decide_on", "targets", "gate_segments", "examples", "ids"),
}
_REMEDIES = {
    "weights": "If they are the inverse probabilities of being labelled, set `unlabelled` to `drop`",
    "ignore_labels": "Make those labels null if they mark unlabelled rows, or else filter those rows first",
}


@frozen
class Labelling:
    """The labelled rows, weighted to stand for the unlabelled ones too."""

    row_filter: RowFilter
    sample: Sample
    unlabelled: int
    strata: list[Stratum]


def check_labelling(request: Request) -> None:
    """Rejects the options whose confidence intervals have not been shown to hold under `estimate`."""
    fields = fields_of(request, LabellingFields)
    if fields.unlabelled != "estimate":
        if fields.strata is not None:
            raise invalid(("strata",), "`strata` needs `unlabelled: estimate`. Leave it out, or send that too.")
        return
    for name in sorted(request.model_fields_set - _WITH_ESTIMATE):
        if is_changed(getattr(request, name), type(request).model_fields[name].default):
            remedy = _REMEDIES.get(name, "Leave it out, or set `unlabelled` to `drop` for the labelled rows alone")
            raise invalid((name,), f"`{name}` has not been shown to hold with `unlabelled: estimate`. {remedy}.")


def is_partly_labelled(request: Request, truth: Truth, row_filter: RowFilter) -> bool:
    """Whether unlabelled rows are to be estimated for, or `drop_missing` drops some, which may bias the metrics."""
    if choice := fields_of(request, LabellingFields).unlabelled:
        if choice == "estimate" and truth.kind == "multilabel":
            raise invalid(("unlabelled",), "`estimate` is for binary and multiclass problems. Send `drop` instead.")
        return choice == "estimate"
    return row_filter.unlabelled.size > 0 and truth.kind != "multilabel" and isinstance(request, LabellingFields)
