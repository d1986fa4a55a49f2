"""Validation and planning for `/curves/gain`."""

from rocserve.dataset.dataset import Context, dataset_of
from rocserve.endpoints.gain.schema import GainRequest
from rocserve.planning.options import Options
from rocserve.planning.plan import PlanFor, make_plan


def plan(request: GainRequest, context: Context) -> PlanFor[GainRequest]:
    options = Options(request, dataset_of(request, context), numbers_per_result=5 * request.bins)
    return make_plan(request, options, context)
