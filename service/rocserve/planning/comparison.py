"""What `/compare` settles beyond the other endpoints: its arms and its baseline."""

from collections.abc import Callable

from rocserve.limits import Limits
from rocserve.metrics import METRICS
from rocserve.planning.conflicts import conflict, needs_scores, not_for_multiclass
from rocserve.planning.naming import Partition, check_lengths, partition
from rocserve.planning.options import Options
from rocserve.planning.rows import RowFilter, nulls_of
from rocserve.refusal import echo, echo_all, invalid
from rocserve.schemas.cells import first_true
from rocserve.schemas.compare import CompareRequest
from rocserve.schemas.decision import DecisionRequest
from rocserve.schemas.slices import SlicesRequest


def arms_of(request: CompareRequest, row_filter: RowFilter, limits: Limits) -> Partition | None:
    if request.arms is None:
        return None
    if (null := nulls_of(request.arms)) is not None:
        raise invalid(("arms", *first_true(null)), "Found null. Name each row's model; `drop_missing` does not apply.")
    return partition(("arms",), request.arms, row_filter, request.counts, limits, "max_models", str)


def check_names(request: CompareRequest | DecisionRequest | SlicesRequest, names: list[str], limits: Limits) -> None:
    """Refuses models that are too few, or that lack the baseline."""
    check_lengths(("models",), names, limits)
    if len(names) < 2:
        raise invalid(("arms",), f"Every row is of {echo(names[0])}. Send the rows of at least two arms.")
    if request.baseline is None and request.models is None:
        raise invalid(("baseline",), f"With `arms`, say which is the `baseline`: one of {echo_all(names)}.")
    if request.baseline is not None and request.baseline not in names:
        raise invalid(("baseline",), f"No model is named {echo(request.baseline)}. Send one of {echo_all(names)}.")


needs_scores(CompareRequest, "thresholds directions")
not_for_multiclass(CompareRequest, "thresholds")
conflict(
    CompareRequest,
    "thresholds",
    lambda r, _: r.threshold is not None,
    "takes the place of `threshold`, which is given too",
    "leave out `threshold`",
)
conflict(
    CompareRequest,
    "direction",
    lambda r, _: r.directions is not None,
    "is overridden by `directions`",
    "leave out `directions`",
)


def _not_shown_sequential(applies: Callable[[CompareRequest, Options], bool], which: str, remedy: str) -> None:
    conflict(CompareRequest, "sequential", applies, f"has not been shown to hold {which}", remedy)


_not_shown_sequential(
    lambda r, _: r.weights is not None, "with `weights`", "send `counts` or `prevalence` in their place"
)
_not_shown_sequential(
    lambda _, o: o.chooses_threshold, "at a threshold that is chosen anew at each look", "send a `threshold`"
)
_not_shown_sequential(lambda r, _: r.groups is not None, "within `groups`", "send them as `clusters`")
_not_shown_sequential(lambda r, _: bool(r.targets), "for `targets`", "leave out `targets`")
_not_shown_sequential(lambda _, o: o.task != "binary", "for an average over classes", "compare one class's `scores`")
_not_shown_sequential(
    lambda r, _: not all(METRICS[metric].is_bounded for metric in r.decide_on or ()),
    "for a metric that is not bounded by 1",
    "name a bounded one in `decide_on`",
)
