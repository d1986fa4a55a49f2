"""Validation and planning for `/compare`, including its gate."""

from rocserve.dataset.dataset import Context, Dataset, dataset_of
from rocserve.dataset.scores import are_probabilities, as_probabilities, scores_of
from rocserve.endpoints.compare.gate import Gate, gate_of, predicts
from rocserve.endpoints.compare.missing import check_challengers
from rocserve.endpoints.compare.schema import CompareRequest
from rocserve.errors import invalid
from rocserve.frozen import frozen
from rocserve.metrics import LOSSES, METRICS, PAIR_METRICS, THRESHOLD_METRICS
from rocserve.planning.conflicts import NEEDS_SCORES, NOT_FOR_MULTICLASS, check_unset, conflicting
from rocserve.planning.options import Options
from rocserve.planning.plan import Plan, PlanFor, make_plan


@frozen
class ComparePlan(PlanFor[CompareRequest]):
    gate: Gate


def plan(request: CompareRequest, context: Context) -> ComparePlan:
    checked = _plan(request, context)
    if request.drop_missing and request.models:
        check_challengers(checked, checked.gate, lambda restored: _plan(restored, context))
    return checked


def _plan(request: CompareRequest, context: Context) -> ComparePlan:
    if request.models is None and request.arms is None:
        raise invalid(("models",), "Send `models` scored on the same rows, or `scores` with `arms`.")
    shared = make_plan(request, options_of(request, dataset_of(request, context)), context, _check_conflicts)
    return ComparePlan(**vars(shared), gate=checked_gate(request, shared))


def options_of(request: CompareRequest, data: Dataset) -> Options:
    has_decisions = predicts(request, data) or bool(request.examples) or _has_target_at_default_threshold(request, data)
    return Options(request, data, has_decisions=has_decisions, has_roc_auc=True)


def _has_target_at_default_threshold(request: CompareRequest, data: Dataset) -> bool:
    """Such a target binds every challenger, as it does a single model, whether or not `examples` are listed."""
    is_asked = any(metric in THRESHOLD_METRICS + PAIR_METRICS for metric in request.targets or ())
    if not is_asked or "lower" in (request.directions or [request.direction]):
        return False
    columns = (scores_of(column, data.truth, data.row_filter) for column in data.columns)
    return all(scores is not None and are_probabilities(scores) for scores in columns)


def checked_gate(request: CompareRequest, shared: Plan) -> Gate:
    """The gate, after checking that the scores are probabilities if a loss decides or has a target."""
    gate = gate_of(request, shared.options, shared.costs)
    if losses := sorted({*LOSSES} & {*gate.deciding, *shared.targets}):
        for column, output in zip(shared.columns, shared.outputs, strict=False):
            assert output.scores is not None
            as_probabilities(output.scores, column.path, shared.row_filter, f"`{losses[0]}` needs probabilities")
    return gate


def _check_conflicts(request: CompareRequest, options: Options) -> None:
    if request.groups is not None and options.has_predictions:
        why = "is for areas, which a model with `predictions` does not have"
        raise conflicting("groups", why, "send that model's scores")
    if request.class_margin is not None and options.task == "binary":
        why = "is for multiclass and multilabel problems"
        raise conflicting("class_margin", why, "send `task: multiclass` to judge both classes")
    if not options.has_scores:
        check_unset(options, ("thresholds", "directions"), *NEEDS_SCORES)
    if request.thresholds and options.task == "multiclass":
        raise conflicting("thresholds", *NOT_FOR_MULTICLASS)
    if request.thresholds and request.threshold is not None:
        raise conflicting("thresholds", "takes the place of `threshold`, which is given too", "leave out `threshold`")
    if request.directions and request.direction == "lower":
        raise conflicting("direction", "is overridden by `directions`", "leave out `directions`")
    if request.sequential:
        _check_sequential(request, options)


def _check_sequential(request: CompareRequest, options: Options) -> None:
    is_unbounded = not all(METRICS[metric].is_bounded for metric in request.decide_on or ())
    for applies, where, remedy in (
        (request.weights is not None, "with `weights`", "send `counts` or `prevalence` in their place"),
        (request.chooses_threshold, "at a threshold that is chosen anew at each look", "send a `threshold`"),
        (request.groups is not None, "within `groups`", "send them as `clusters`"),
        (bool(request.targets), "for `targets`", "leave out `targets`"),
        (options.task == "multilabel", "for a multilabel problem", "compare one class's `scores`"),
        (request.min_accuracy is not None, "at a cut-off that is chosen anew at each look", "send `min_confidence`"),
        (is_unbounded, "for a metric that is not bounded by 1", "name a bounded one in `decide_on`"),
    ):
        if applies:
            raise conflicting("sequential", f"has not been shown to hold {where}", remedy)
