"""The checks of `/slices`, and the columns that it searches."""

from dataclasses import replace

from rocserve.dataset.dataset import Context, dataset_of
from rocserve.endpoints.slices.schema import SlicesRequest
from rocserve.errors import invalid
from rocserve.planning.conflicts import conflict, needs_scores, not_for_multiclass, reject
from rocserve.planning.options import Options
from rocserve.planning.plan import PlanFor, make_plan


def plan(request: SlicesRequest, context: Context) -> PlanFor[SlicesRequest]:
    with_columns, is_named = request, request.segments is not None or request.numeric_segments is not None
    if (unused := context.provenance.unused) and not is_named:
        if unused.error:
            raise invalid(("segments",), f"The table's other columns could not be read. {unused.error}")
        columns = {"segments": unused.segments, "numeric_segments": unused.numeric_segments}
        with_columns = request.model_copy(update=columns)
    data = dataset_of(with_columns, context)
    # The response has no result for each segment, so the limits on those do not apply.
    checked = make_plan(request, Options(request, replace(data, segments=[]), directions=request.directions), context)
    if data.truth.kind == "multilabel":
        message = "The search needs one class in each row. Send one label's `labels` and `scores` at a time."
        raise invalid(data.labels.path, message)
    if not (unused or is_named):
        message = "There is nothing to search. Send `segments` or `numeric_segments`, or a table with other columns."
        raise invalid(("segments",), message)
    if data.segment_count > context.limits.max_results:
        found = f"The columns have {data.segment_count:,} values"
        raise context.limits.exceeded("max_results", (), found, "Merge rare values, or name fewer columns.")
    return replace(checked, segments=data.segments)


_OF_TWO_MODELS = "baseline thresholds directions"
conflict(SlicesRequest, _OF_TWO_MODELS, lambda r, _: r.models is None, "needs two `models`", "send those too")
conflict(
    SlicesRequest,
    "thresholds",
    lambda r, _: r.threshold is not None,
    "cannot go with `threshold`",
    "leave out `threshold`",
)
conflict(
    SlicesRequest,
    "directions",
    lambda r, _: r.direction != "higher",
    "cannot go with `direction`",
    "leave out `direction`",
)
needs_scores(SlicesRequest, "direction threshold thresholds")
not_for_multiclass(SlicesRequest, "threshold thresholds")
reject(SlicesRequest, "margin", lambda _, o: o.task != "binary", "{} is in ROC AUC, for binary problems. Leave it out.")
reject(SlicesRequest, "prevalence average", lambda *_: True, "{} changes nothing in the search. Leave it out.")
reject(SlicesRequest, "cross", lambda *_: True, "{} adds nothing, since pairs are always searched. Leave it out.")
