"""Validation and planning for `/curves/decision`."""

from rocserve.dataset.dataset import Context, dataset_of
from rocserve.endpoints.decision.schema import DEFAULT_THRESHOLDS, DecisionRequest
from rocserve.errors import invalid
from rocserve.planning.conflicts import conflict
from rocserve.planning.options import Options
from rocserve.planning.plan import PlanFor, make_plan


def plan(request: DecisionRequest, context: Context) -> PlanFor[DecisionRequest]:
    data = dataset_of(request, context)
    if data.truth.kind != "binary":
        message = "A decision curve needs a binary problem. Send one class's probabilities, and its `positive_label`."
        raise invalid(("models",) if request.models else ("task",), message)
    numbers = 5 * len(request.thresholds or DEFAULT_THRESHOLDS)
    options = Options(
        request, data, needs_probabilities="A decision curve needs probabilities", numbers_per_result=numbers
    )
    return make_plan(request, options, context)


conflict(DecisionRequest, "baseline", lambda r, _: r.models is None, "needs `models`", "send those too")
