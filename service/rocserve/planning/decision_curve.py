"""What `/curves/decision` refuses beyond the other endpoints."""

from rocserve.limits import Limits
from rocserve.planning.comparison import check_names
from rocserve.planning.conflicts import conflict
from rocserve.planning.truth import Truth
from rocserve.refusal import invalid
from rocserve.schemas.decision import DecisionRequest


def check_decision_curve(request: DecisionRequest, truth: Truth, names: list[str], limits: Limits) -> None:
    if truth.kind != "binary":
        message = "A decision curve is of a binary problem. Send one class's probabilities, and its `positive_label`."
        raise invalid(("models",) if request.models else ("task",), message)
    if request.models:
        check_names(request, names, limits)


conflict(DecisionRequest, "baseline", lambda r, _: r.models is None, "needs `models`", "send those too")
