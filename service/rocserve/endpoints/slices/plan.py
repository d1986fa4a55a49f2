"""The checks of `/slices`."""

from rocserve.dataset.dataset import Context, dataset_of
from rocserve.endpoints.slices.schema import SlicesRequest
from rocserve.errors import invalid
from rocserve.planning.conflicts import conflict, unfit
from rocserve.planning.options import Options
from rocserve.planning.plan import PlanFor, make_plan


def plan(request: SlicesRequest, context: Context) -> PlanFor[SlicesRequest]:
    checked = make_plan(request, Options(request, dataset_of(request, context)), context)
    if checked.truth.kind != "binary":
        message = "The search is for binary problems. Send one class's `scores`, with that class as `positive_label`."
        raise invalid(("labels" if request.label_matrix is None else "label_matrix",), message)
    for index, model in enumerate(request.models or ()):
        if model.predictions is not None:
            raise invalid(("models", index, "predictions"), "The search ranks the rows. Send this model's `scores`.")
    if request.segments is None and request.numeric_segments is None:
        message = "There is nothing to search. Send `segments` or `numeric_segments`, or a table with other columns."
        raise invalid(("segments",), message)
    return checked


conflict(SlicesRequest, "baseline thresholds", lambda r, _: r.models is None, "needs two `models`", "send those too")
conflict(
    SlicesRequest,
    "thresholds",
    lambda r, _: r.threshold is not None,
    "cannot go with `threshold`",
    "leave out `threshold`",
)
unfit(SlicesRequest, "prevalence", lambda *_: True, "{} changes none of the metrics that are searched. Leave it out.")
unfit(SlicesRequest, "cross", lambda *_: True, "{} adds nothing, since pairs are always searched. Leave it out.")
