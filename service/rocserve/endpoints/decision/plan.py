"""Validation and planning for `/curves/decision`."""

from rocserve.dataset.dataset import Context, dataset_of
from rocserve.endpoints.decision.schema import DEFAULT_THRESHOLDS, DecisionRequest
from rocserve.errors import invalid
from rocserve.planning.conflicts import conflicting
from rocserve.planning.options import Options
from rocserve.planning.plan import PlanFor, make_plan


def plan(request: DecisionRequest, context: Context) -> PlanFor[DecisionRequest]:
    data = dataset_of(request, context)
    if data.truth.kind != "binary":
        message = "A decision curve needs a binary problem. Send one class's probabilities, and its `positive_label`."
        raise invalid(("models",) if request.models else ("task",), message)
    numbers = 5 * len(request.thresholds or DEFAULT_THRESHOLDS)
    why = "A decision curve needs probabilities"
    options = Options(request, data, needs_probabilities=why, numbers_per_result=numbers)
    return make_plan(request, options, context, _check_conflicts)


def _check_conflicts(request: DecisionRequest, _: Options) -> None:
    if request.baseline is not None and request.models is None:
        raise conflicting("baseline", "needs `models`", "send those too")
