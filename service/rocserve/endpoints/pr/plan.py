"""Validation and planning for `/curves/pr`."""

from rocserve.dataset.dataset import Context, dataset_of
from rocserve.endpoints.pr.schema import PrRequest
from rocserve.planning.conflicts import only_for_binary
from rocserve.planning.options import Options
from rocserve.planning.plan import PlanFor, check_has_curve, make_plan


def plan(request: PrRequest, context: Context) -> PlanFor[PrRequest]:
    options = Options(request, dataset_of(request, context), numbers_per_result=3 * len(request.prevalence_sweep or ()))
    checked = make_plan(request, options, context)
    if not request.prevalence_sweep:
        check_has_curve(checked, context)
    return checked


only_for_binary(PrRequest, "prevalence_sweep")
