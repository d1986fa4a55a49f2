"""Validation and planning for `/curves/pr`."""

from rocserve.dataset.dataset import Context, dataset_of
from rocserve.endpoints.pr.schema import PrRequest
from rocserve.planning.conflicts import ONLY_FOR_BINARY, conflicting
from rocserve.planning.options import Options
from rocserve.planning.plan import PlanFor, check_has_curve, make_plan


def plan(request: PrRequest, context: Context) -> PlanFor[PrRequest]:
    options = Options(request, dataset_of(request, context), numbers_per_result=3 * len(request.prevalence_sweep or ()))
    checked = make_plan(request, options, context, _check_conflicts)
    if not request.prevalence_sweep:
        check_has_curve(checked, context)
    return checked


def _check_conflicts(request: PrRequest, options: Options) -> None:
    if request.prevalence_sweep and options.task != "binary":
        raise conflicting("prevalence_sweep", *ONLY_FOR_BINARY)
