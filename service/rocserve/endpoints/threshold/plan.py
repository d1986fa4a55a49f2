"""Validation and planning for `/metrics/threshold`."""

from rocserve.dataset.dataset import Context, dataset_of
from rocserve.endpoints.threshold.schema import ThresholdRequest
from rocserve.planning.conflicts import conflict, needs_scores, not_for_multiclass, reject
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
    return make_plan(request, options, context)


needs_scores(ThresholdRequest, "thresholds threshold_sweep")
not_for_multiclass(ThresholdRequest, "thresholds threshold_sweep")
reject(ThresholdRequest, "max_points", lambda r, _: r.max_points == 1, "A curve has two ends. Send 2 or more, or 0.")
conflict(
    ThresholdRequest,
    "max_points",
    lambda _, o: not o.has_confidences,
    "is for the `coverage_curve` of a multiclass model",
    "send `confidences` or a `score_matrix`",
)
conflict(
    ThresholdRequest,
    "thresholds",
    lambda r, o: r.threshold is not None or o.task != "multilabel",
    "takes the place of `threshold`, and only with a `label_matrix`",
    "send it with a `label_matrix` and no `threshold`",
)
