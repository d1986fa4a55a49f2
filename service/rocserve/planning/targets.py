"""Validation of absolute targets, and of whether a metric is available."""

from rocserve.errors import Path, echo, invalid
from rocserve.metrics import AREAS, AT_K, LOSSES, METRICS, PAIR_METRICS, ROW_METRICS, THRESHOLD_METRICS, Requirement
from rocserve.planning.options import Options
from rocserve.schemas.requests import TargetFields, fields_of

_UNMET: dict[Requirement, str] = {
    "top_k": "needs `top_k`, and a `score_matrix` from every model. Send both",
    "abstention": "is for models that may abstain. Send `abstain`, `min_confidence` or `min_accuracy`",
    "multilabel": "is for multilabel problems. Send `label_sets` or a `label_matrix`",
    "sets": "is for predicted sets. Send `prediction_sets`",
}


def path_of(metric: str, within_groups: bool) -> Path:
    """The path in a result of the estimate that a metric is judged by. With groups, that is the within-group mean."""
    is_within = metric in AT_K or (within_groups and metric in ("auc", "average_precision"))
    return ("within_groups", metric) if is_within else (metric,)


def why_unavailable(metric: str, options: Options) -> str | None:
    """The rest of an error message that starts with the metric's name; None if the metric is available."""
    if metric in THRESHOLD_METRICS + PAIR_METRICS and not options.has_decisions:
        return "needs a threshold. Send `threshold`, or choose one with `optimize` or a constraint"
    if metric in AREAS + LOSSES and options.has_predictions:
        return "is an area or a loss, which a model with `predictions` does not have. Send that model's scores"
    if metric == "partial_auc_standardized" and options.partial_range is None:
        return "needs a range. Send `fpr_range` or `tpr_range`"
    if metric in ROW_METRICS and metric not in options.row_metrics:
        return _UNMET[ROW_METRICS[metric]]
    if metric in PAIR_METRICS and len(options.data.columns) < 2:
        return "needs two models' predictions for each row. Send `models` to /compare"
    if metric in AT_K and "k" not in options.sent:
        return "needs `groups` and `k`. Send both"
    if metric in LOSSES and not all(rule.higher_is_positive for rule in options.rules):
        return "needs probabilities, where higher is positive. Send the probabilities of the positive class"
    return None


def targets_of(options: Options) -> dict[str, float]:
    """The value that each metric must reach, or stay under if lower is better."""
    request = fields_of(options.request, TargetFields)
    targets = request.targets or {}
    for metric, target in targets.items():
        path = "targets", metric
        if metric not in request.target_metrics:
            raise invalid(path, _elsewhere(metric, request))
        if why := why_unavailable(metric, options):
            raise invalid(path, f"`{metric}` {why}, or leave this target out.")
        if METRICS[metric].is_bounded and abs(target) > METRICS[metric].bounds[1]:
            raise invalid(path, f"`{metric}` is at most 1, and this is {target:g}. Send 0.8 for 80%.")
    return targets


def _elsewhere(metric: str, request: TargetFields) -> str:
    if others := [kind.endpoint for kind in TargetFields.__subclasses__() if metric in kind.target_metrics]:
        return f"This endpoint does not report `{metric}`. Send the target to {' or '.join(others)}."
    known = ", ".join(f"`{each}`" for each in sorted(request.target_metrics))
    return f"{echo(metric)} is not a metric that can have a target. Use one of {known}."
