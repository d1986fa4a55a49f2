"""The checks of `/slices`, and the columns that it searches."""

from dataclasses import replace

from rocserve.dataset.dataset import Context, dataset_of
from rocserve.endpoints.slices.schema import SlicesRequest
from rocserve.errors import invalid
from rocserve.planning.conflicts import NEEDS_SCORES, NOT_FOR_MULTICLASS, check_unset, conflicting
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
    checked = make_plan(request, Options(request, replace(data, segments=[])), context, _check_conflicts)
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


def _check_conflicts(request: SlicesRequest, options: Options) -> None:
    if request.models is None:
        check_unset(options, ("baseline", "thresholds", "directions"), "needs two `models`", "send those too")
    for each, common in ("thresholds", "threshold"), ("directions", "direction"):
        if each in options.sent and common in options.sent:
            raise conflicting(each, f"cannot go with `{common}`", f"leave out `{common}`")
    if request.thresholds and not options.has_scores:
        raise conflicting("thresholds", *NEEDS_SCORES)
    if request.thresholds and options.task == "multiclass":
        raise conflicting("thresholds", *NOT_FOR_MULTICLASS)
    if "margin" in options.sent and options.task != "binary":
        raise invalid(("margin",), "`margin` is in ROC AUC, for binary problems. Leave it out.")
    for name in "prevalence", "average":
        if name in options.sent:
            raise invalid((name,), f"`{name}` changes nothing in the search. Leave it out.")
    if request.cross:
        raise invalid(("cross",), "`cross` adds nothing, since pairs are always searched. Leave it out.")
