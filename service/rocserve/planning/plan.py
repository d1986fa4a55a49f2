"""A request made ready: its rows and classes settled, and its options checked."""

from dataclasses import dataclass
from typing import TypeVar

from rocserve.core.arrays import Floats, Ints
from rocserve.core.choice import Goal
from rocserve.core.count_formulas import CountFormula
from rocserve.core.sample import Sample
from rocserve.limits import Limits
from rocserve.metrics import Parameters, count_metrics
from rocserve.planning import comparison
from rocserve.planning.columns import check_shapes, columns_of, output_columns, truth_column
from rocserve.planning.conflicts import check_conflicts
from rocserve.planning.decision_curve import check_decision_curve
from rocserve.planning.gate import Gate, gate_of
from rocserve.planning.naming import Partition
from rocserve.planning.one_hot import decode_one_hot
from rocserve.planning.options import Options, fields_of
from rocserve.planning.outputs import Output, goal_of, outputs_of
from rocserve.planning.periods import Periods, as_comparison, periods_of
from rocserve.planning.retrieval import Unretrieved, find_unretrieved
from rocserve.planning.row_costs import costs_of
from rocserve.planning.rows import RowFilter, filter_rows, sample_of
from rocserve.planning.segments import Segmentation, segmentations
from rocserve.planning.size import check_size, count_values
from rocserve.planning.slices import check_search
from rocserve.planning.targets import targets_of
from rocserve.planning.truth import Truth, truth_of
from rocserve.refusal import invalid
from rocserve.schemas.compare import CompareRequest
from rocserve.schemas.decision import DecisionRequest
from rocserve.schemas.gaps import GapFields
from rocserve.schemas.monitor import MonitorRequest
from rocserve.schemas.pr import PrRequest
from rocserve.schemas.provenance import NO_PROVENANCE, Provenance
from rocserve.schemas.requests import CurveFields, GroupFields, Request, TopKFields
from rocserve.schemas.roc import RocRequest
from rocserve.schemas.slices import SlicesRequest

OfEndpoint = TypeVar("OfEndpoint", bound=Request)


@dataclass(frozen=True, eq=False)
class Plan:
    """A checked request, ready to evaluate. Its arrays have the kept rows only."""

    request: Request
    options: Options
    rows: int
    """As sent."""
    row_filter: RowFilter
    dropped: int
    sample: Sample
    truth: Truth
    outputs: list[Output]
    arms: Partition | None
    segments: list[Segmentation]
    groups: Ints | None
    metrics: dict[str, CountFormula]
    goal: Goal | None
    targets: dict[str, float]
    gate: Gate | None
    """On `/compare` and `/monitor`."""
    periods: Periods | None
    """On `/monitor`."""
    costs: Floats | None = None
    """What deciding each row wrongly would cost, if that is not one constant for each class."""
    provenance: Provenance = NO_PROVENANCE
    unretrieved: Unretrieved | None = None
    """With `k` and a joined `truth`: its positives that no row has."""

    @property
    def prevalence(self) -> float | None:
        """The share of positives to report at, if one is asked for. No ROC figure depends on it."""
        return None if isinstance(self.request, RocRequest) else self.request.prevalence

    @property
    def ranks_scores(self) -> bool:
        r = self.request
        return self.options.has_scores and not (
            r.endpoint == "/metrics/threshold" and not r.threshold_sweep
        )

    @property
    def takes_classes_apart(self) -> bool:
        r = self.request
        return bool(
            self.goal
            or self.options.bootstrap
            or self.groups is not None
            or self.truth.known is not None
            or fields_of(r, GapFields).gaps
            or getattr(r, "at_fpr", None)
            or getattr(r, "at_tpr", None)
        )

    @property
    def alpha(self) -> float:
        """The chance that an interval may miss the truth."""
        return 1 - self.request.confidence

    @property
    def segment_count(self) -> int:
        return sum(len(column.conditions) for column in self.segments)

    def request_as(self, kind: type[OfEndpoint]) -> OfEndpoint:
        """The request, for an endpoint that reads its own options."""
        assert isinstance(self.request, kind)
        return self.request


def make_plan(
    request: Request, limits: Limits, *, picture: bool = False, provenance: Provenance = NO_PROVENANCE
) -> Plan:
    """Settles a request, or refuses it. With `picture`, it also refuses one that leaves nothing to draw."""
    sent = columns_of(request)
    columns = output_columns(request, sent)
    values = count_values(columns, limits)
    labels = truth_column(sent, None if request.needs_labels else columns[0])
    rows = check_shapes(request, sent, labels, columns)
    labels = decode_one_hot(request, labels, columns)
    row_filter = filter_rows(request, labels, columns)
    sample = sample_of(request, row_filter, rows)
    truth = truth_of(request, labels, columns, row_filter, limits)
    scored = [column.has_scores for column in columns]
    effective, periods = request, None
    if isinstance(request, MonitorRequest):
        effective, periods = as_comparison(request), periods_of(request, labels, truth, sample, row_filter, limits)
    options = Options(effective, truth.kind, has_scores=any(scored), has_predictions=not all(scored))

    arms = comparison.arms_of(request, row_filter, limits) if isinstance(request, CompareRequest) else None
    names = [column.name for column in columns] if arms is None else [str(value) for value in arms.values]
    segments = segmentations(request, row_filter, sample, limits)
    check_size(options, truth, values, len(names), [column.partition for column in segments], limits)
    check_conflicts(options)
    if isinstance(request, CompareRequest):
        comparison.check_names(request, names, limits)
    if isinstance(request, SlicesRequest):
        check_search(request, options, names, limits)
    if isinstance(request, DecisionRequest):
        check_decision_curve(request, truth, names, limits)
    costs = costs_of(options.decision, truth, row_filter)
    gate = gate_of(effective, options, costs) if isinstance(effective, CompareRequest) else None
    targets = targets_of(options)
    _check_classes(options, truth, row_filter)
    if picture:
        _check_drawable(request)

    decision, groups = options.decision, fields_of(request, GroupFields).groups
    register = (
        count_metrics(Parameters(decision.beta, decision.cost_fp, decision.cost_fn)) if options.has_decisions else {}
    )
    judgments = provenance.judgments if fields_of(request, TopKFields).k else None
    return Plan(
        request=request,
        options=options,
        rows=rows,
        row_filter=row_filter,
        dropped=row_filter.dropped.size if request.counts is None else int(request.counts[row_filter.dropped].sum()),
        sample=sample,
        truth=truth,
        outputs=outputs_of(options, columns, names, truth, row_filter),
        arms=arms,
        segments=segments,
        groups=None if groups is None else row_filter.ids(groups),
        metrics=register,
        goal=goal_of(options, register),
        targets=targets,
        gate=gate,
        periods=periods,
        costs=costs,
        provenance=provenance,
        unretrieved=find_unretrieved(request, judgments, truth, row_filter) if judgments else None,
    )


def _check_drawable(request: Request) -> None:
    only_curve = isinstance(request, RocRequest) or (isinstance(request, PrRequest) and not request.prevalence_sweep)
    if only_curve and not (fields_of(request, CurveFields).max_points or fields_of(request, GapFields).gaps):
        raise invalid(("max_points",), "With 0 there is no curve to draw. Leave `max_points` out, or ask for JSON.")


def _check_classes(options: Options, truth: Truth, row_filter: RowFilter) -> None:
    if (options.decision.top_k or 0) > len(truth.classes):
        raise invalid(("top_k",), f"There are only {len(truth.classes)} classes. Send that many at most.")
    if options.average == "one_vs_one" and truth.kind == "multilabel":
        not_one = truth.actual.sum(axis=1) != 1
        if truth.known is not None:
            not_one |= ~truth.known.all(axis=1)
        if not_one.any():
            message = "`one_vs_one` needs one class and no missing cell in each row. Correct this, or change `average`."
            raise invalid(("label_matrix", *row_filter.first(not_one)), message)
