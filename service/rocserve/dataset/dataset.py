"""The dataset of a request. Every endpoint's plan starts from it."""

from typing import TYPE_CHECKING

from rocserve.core.arrays import Bools, Ints
from rocserve.core.counting.sample import Sample
from rocserve.dataset.abstention import with_abstentions
from rocserve.dataset.columns import OutputColumn, SentColumn, check_shapes, columns_of, output_columns, truth_column
from rocserve.dataset.models import arms_of, check_count, rules_of
from rocserve.dataset.naming import Partition
from rocserve.dataset.one_hot import decode_one_hot
from rocserve.dataset.rows import RowFilter, filter_rows
from rocserve.dataset.segments import Segmentation, segmentations
from rocserve.dataset.truth import Truth, truth_of
from rocserve.dataset.unlabelled import Labelling, check_labelling, is_partly_labelled
from rocserve.dataset.weights import sample_of, with_design
from rocserve.frozen import frozen
from rocserve.limits import Limits
from rocserve.schemas.labelling import LabellingFields
from rocserve.schemas.provenance import NO_PROVENANCE, Provenance
from rocserve.schemas.requests import Request, TopKFields, fields_of

if TYPE_CHECKING:
    from rocserve.dataset.retrieval import Unretrieved


@frozen
class Context:
    """What planning needs to know besides the request."""

    limits: Limits
    provenance: Provenance = NO_PROVENANCE
    for_plot: bool = False
    """Whether the caller asked for a plot, so that a request with nothing to draw is rejected."""
    pending: Bools | None = None
    """The rows that are too recent to be evaluated. They are dropped and counted."""
    labelling: Labelling | None = None
    """In a report: the weights that an earlier section found, from the outputs of all models."""


@frozen
class Dataset:
    """The rows that are evaluated, with their labels, models and segments."""

    rows: int
    """The number of rows that were sent."""
    labels: SentColumn
    columns: list[OutputColumn]
    """The models' outputs. Like `labels`, they have all rows that were sent; all later members have the kept rows."""
    row_filter: RowFilter
    dropped: int
    sample: Sample
    truth: Truth
    names: list[str]
    """The name of each model, or of each arm."""
    arms: Partition | None
    segments: list[Segmentation]
    groups: Ints | None
    provenance: Provenance
    unretrieved: "Unretrieved | None"
    """With `k` and a joined `truth`: its positives that no row has."""
    labelling: Labelling | None
    """Set under `unlabelled: estimate`, where `sample` has its weights."""
    has_scores: bool
    """Whether any model has scores."""
    has_predictions: bool
    """Whether any model has only predicted labels."""

    @property
    def segment_count(self) -> int:
        return sum(len(column.conditions) for column in self.segments)


def dataset_of(request: Request, context: Context) -> Dataset:
    """The request's dataset. Raises a `RequestError` if its columns are invalid."""
    limits, sent = context.limits, columns_of(request)
    check_labelling(request)
    columns = output_columns(request, sent)
    _check_size(columns, limits)
    labels = truth_column(sent, None if request.needs_labels else columns[0])
    rows = check_shapes(request, sent, labels, columns)
    columns = with_abstentions(request, columns)
    labels = decode_one_hot(request, labels, columns)
    labelling = context.labelling
    row_filter = labelling.row_filter if labelling else filter_rows(request, labels, columns, context.pending)
    sample = sample_of(request, row_filter, rows)
    truth = truth_of(request, labels, columns, row_filter, limits)
    arms = arms_of(sent["arms"], row_filter, limits) if "arms" in sent else None
    names = [column.name for column in columns] if arms is None else [str(value) for value in arms.values]
    if not labelling and is_partly_labelled(request, truth, row_filter):
        from rocserve.dataset.partial_labels import PartialLabels  # Few requests need it, and it is slow to import.

        partial = PartialLabels(request, columns, rules_of(request, len(names)), truth, row_filter, sample)
        if fields_of(request, LabellingFields).unlabelled == "estimate":
            labelling = partial.estimate(limits)
        else:
            partial.check_dropping(arms)
    if labelling:
        sample = labelling.sample
    elif request.needs_labels:
        sample = with_design(sample, truth.actual)
    segments, unretrieved = segmentations(request, row_filter, sample, limits), None
    if (judgments := context.provenance.judgments) and fields_of(request, TopKFields).k:
        from rocserve.dataset.retrieval import find_unretrieved  # Few requests need it.

        unretrieved = find_unretrieved(request, judgments, truth, row_filter)

    has_scores = [column.has_scores(truth.kind) for column in columns]
    return Dataset(
        rows=rows,
        labels=labels,
        columns=columns,
        row_filter=row_filter,
        dropped=row_filter.dropped.size if request.counts is None else int(request.counts[row_filter.dropped].sum()),
        sample=sample,
        truth=truth,
        names=names,
        arms=arms,
        segments=segments,
        groups=row_filter.ids(sent["groups"]) if "groups" in sent else None,
        provenance=context.provenance,
        unretrieved=unretrieved,
        labelling=labelling,
        has_scores=any(has_scores),
        has_predictions=not all(has_scores),
    )


def _check_size(columns: list[OutputColumn], limits: Limits) -> None:
    """The limits that can be checked without a pass over the rows."""
    check_count(len(columns), "models", limits)
    if (values := sum(column.size for column in columns)) > limits.max_values:
        remedy = "Merge equal rows into `counts`, or send fewer."
        raise limits.exceeded("max_values", (), f"The request has {values:,} scores and predictions", remedy)
