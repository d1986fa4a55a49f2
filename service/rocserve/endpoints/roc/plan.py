"""Validation and planning for `/curves/roc`."""

from rocserve.dataset.dataset import Context, dataset_of
from rocserve.endpoints.roc.schema import RocRequest
from rocserve.planning.conflicts import conflict
from rocserve.planning.options import Options
from rocserve.planning.plan import PlanFor, check_has_curve, make_plan


def plan(request: RocRequest, context: Context) -> PlanFor[RocRequest]:
    points = len([*(request.at_fpr or ()), *(request.at_tpr or ())])
    options = Options(
        request,
        dataset_of(request, context),
        has_roc_auc=True,
        ignores_prevalence=True,
        takes_classes_apart=points > 0,
        numbers_per_result=12 * points,
    )
    checked = make_plan(request, options, context)
    check_has_curve(checked, context)
    return checked


conflict(
    RocRequest,
    "at_fpr at_tpr",
    lambda r, _: r.average in ("micro", "one_vs_one"),
    "gives each class its own threshold, which this `average` does not",
    "set `average` to `macro` or `weighted`",
)
