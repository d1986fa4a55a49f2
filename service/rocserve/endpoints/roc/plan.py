"""Validation and planning for `/curves/roc`."""

from rocserve.dataset.dataset import Context, dataset_of
from rocserve.endpoints.roc.schema import RocRequest
from rocserve.planning.conflicts import check_unset
from rocserve.planning.options import Options
from rocserve.planning.plan import PlanFor, check_has_curve, make_plan


def plan(request: RocRequest, context: Context) -> PlanFor[RocRequest]:
    data, points = dataset_of(request, context), len([*(request.at_fpr or ()), *(request.at_tpr or ())])
    options = Options(
        request,
        data,
        has_roc_auc=True,
        ignores_prevalence=True,
        takes_classes_apart=points > 0,
        numbers_per_result=12 * points,
    )
    checked = make_plan(request, options, context, _check_conflicts)
    check_has_curve(checked, context)
    return checked


def _check_conflicts(request: RocRequest, options: Options) -> None:
    if request.average in ("micro", "one_vs_one"):
        why = "gives each class its own threshold, which this `average` does not"
        check_unset(options, ("at_fpr", "at_tpr"), why, "set `average` to `macro` or `weighted`")
