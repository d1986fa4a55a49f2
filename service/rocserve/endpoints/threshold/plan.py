"""Validation and planning for `/metrics/threshold`."""

from rocserve.dataset.dataset import Context, dataset_of
from rocserve.endpoints.threshold.schema import ThresholdRequest
from rocserve.errors import invalid
from rocserve.planning.conflicts import NEEDS_SCORES, NOT_FOR_MULTICLASS, check_unset, conflicting
from rocserve.planning.options import Options
from rocserve.planning.plan import PlanFor, make_plan


def plan(request: ThresholdRequest, context: Context) -> PlanFor[ThresholdRequest]:
    sweep = request.threshold_sweep or ()
    options = Options(
        request,
        dataset_of(request, context),
        has_decisions=True,
        ranks_scores=bool(sweep),
        class_thresholds=request.thresholds,
        numbers_per_result=9 * len(sweep),
    )
    return make_plan(request, options, context, _check_conflicts)


def _check_conflicts(request: ThresholdRequest, options: Options) -> None:
    if not options.has_scores:
        check_unset(options, ("thresholds", "threshold_sweep"), *NEEDS_SCORES)
    if options.task == "multiclass":
        check_unset(options, ("thresholds", "threshold_sweep"), *NOT_FOR_MULTICLASS)
    if request.max_points == 1:
        raise invalid(("max_points",), "A curve has two ends. Send 2 or more, or 0.")
    if "max_points" in options.sent and not options.has_confidences:
        why = "is for the `coverage_curve` of a multiclass model"
        raise conflicting("max_points", why, "send `confidences` or a `score_matrix`")
    if request.thresholds and (request.threshold is not None or options.task != "multilabel"):
        why = "takes the place of `threshold`, and only with a `label_matrix`"
        raise conflicting("thresholds", why, "send it with a `label_matrix` and no `threshold`")
