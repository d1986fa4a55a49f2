"""The checks of `/monitor`, and what it settles beyond the other endpoints: its periods and what it watches."""

from dataclasses import replace

from rocserve.core.arrays import Bools
from rocserve.dataset.dataset import Context, Dataset, dataset_of
from rocserve.dataset.naming import check_lengths
from rocserve.dataset.rows import nulls_of
from rocserve.dataset.segments import segmentations
from rocserve.endpoints.compare.gate import Gate
from rocserve.endpoints.compare.plan import checked_gate, options_of
from rocserve.endpoints.compare.schema import CompareRequest
from rocserve.endpoints.monitor.periods import Periods, Timeline, periods_of
from rocserve.endpoints.monitor.schema import MonitorRequest
from rocserve.errors import invalid
from rocserve.frozen import frozen
from rocserve.limits import Limits
from rocserve.planning.plan import PlanFor, make_plan

# A watched value takes about as much memory as this many numbers in a response.
_NUMBERS_PER_VALUE = 4
_SERIES_PER_FEATURE, _SERIES_PER_NUMERIC_FEATURE = 12, 3


@frozen
class MonitorPlan(PlanFor[MonitorRequest]):
    periods: Periods
    gate: Gate
    is_labelled: Bools | None
    """For each kept row; None if all are. `truth` means nothing at the other rows."""


def plan(request: MonitorRequest, context: Context) -> MonitorPlan:
    timeline, limits = Timeline(request), context.limits
    data = dataset_of(request, replace(context, pending=timeline.rows_from(timeline.end, "as_of")))
    _check_task(request, data)
    periods = periods_of(timeline, data, predicts_classes(data) or request.threshold is not None, limits)
    if request.numeric_segments:
        # Ranges that moved as rows accrue would change past alarms.
        in_reference = periods.of_row < periods.reference
        data = replace(data, segments=segmentations(request, data.row_filter, data.sample, limits, in_reference))
    comparison = _as_comparison(request, data)
    # The response has no result for a segment, so segments do not count against the limits on results.
    shared = make_plan(request, options_of(comparison, replace(data, segments=[])), context)
    gate = checked_gate(comparison, shared)
    _check_features(request, limits)
    _check_size(request, data, periods.count, len(gate.metrics), limits)
    unlabelled = nulls_of(data.labels.column)
    is_labelled = None if unlabelled is None else ~data.row_filter.of(unlabelled)
    shared = replace(shared, segments=data.segments)
    return MonitorPlan(**vars(shared), periods=periods, gate=gate, is_labelled=is_labelled)


def predicts_classes(data: Dataset) -> bool:
    """Whether the model is judged on its predicted classes, as against a binary problem's scores."""
    return data.has_predictions or data.truth.kind != "binary"


def _as_comparison(request: MonitorRequest, data: Dataset) -> CompareRequest:
    """The request as one to `/compare`, where the shared options mean the same and are checked."""
    shared = MonitorRequest.model_fields.keys() & CompareRequest.model_fields.keys()
    fields = {name: getattr(request, name) for name in shared}
    if predicts_classes(data):
        fields["decide_on"] = request.decide_on or ["accuracy", "f1"]
    return CompareRequest.model_construct(request.model_fields_set & shared - {"class_margin"}, **fields)


def _check_task(request: MonitorRequest, data: Dataset) -> None:
    if data.truth.kind == "multilabel":
        message = "Multilabel problems are not monitored. Send one label's column as `labels`, with its `scores`."
        raise invalid(data.labels.path, message)
    if request.class_margin is not None and not predicts_classes(data):
        message = "`class_margin` is for `predictions` and multiclass problems. Leave it out, or send `margins`."
        raise invalid(("class_margin",), message)


def _check_features(request: MonitorRequest, limits: Limits) -> None:
    for field in ("features", "numeric_features"):
        check_lengths((field,), getattr(request, field) or (), limits)
    if twice := [name for name in request.numeric_features or () if name in (request.features or ())]:
        raise invalid(("numeric_features", twice[0]), "This column is among `features` too. Send it as one of the two.")


def _check_size(request: MonitorRequest, data: Dataset, periods: int, metrics: int, limits: Limits) -> None:
    series = (1 + data.segment_count) * max(len(data.truth.classes), metrics)
    series += _SERIES_PER_FEATURE * len(request.features or ())
    series += _SERIES_PER_NUMERIC_FEATURE * len(request.numeric_features or ())
    if (numbers := _NUMBERS_PER_VALUE * series * periods) > limits.max_numbers:
        found = f"Watching {series:,} series over {periods:,} {request.period}s takes {numbers:,} numbers"
        raise limits.exceeded("max_numbers", (), found, "Send a longer `period`, or fewer segments and features.")
    if (work := len(data.segments) * data.columns[0].size) > limits.max_work:
        raise limits.exceeded("max_work", (), f"Scores x segment columns make {work:,} steps", "Send fewer columns.")
