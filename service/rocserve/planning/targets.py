"""Absolute targets: which metrics an endpoint can hold to one, and whether a request's make sense."""

from rocserve.metrics import AT_K, DIRECTED, LOSSES, METRICS, THRESHOLD_METRICS
from rocserve.planning.conflicts import conflict
from rocserve.planning.gate import why_unavailable
from rocserve.planning.options import Options, fields_of
from rocserve.refusal import echo, invalid
from rocserve.schemas.requests import TargetFields

REPORTED = {
    "/curves/roc": {"auc", "partial_auc_standardized"},
    "/curves/pr": {"average_precision", *AT_K},
    "/metrics/threshold": {*THRESHOLD_METRICS} & {*DIRECTED},
    "/curves/calibration": {*LOSSES},
    "/compare": {*DIRECTED},
}


def targets_of(options: Options) -> dict[str, float]:
    """The value that each metric must reach, or stay under if less is better."""
    targets = fields_of(options.request, TargetFields).targets or {}
    for metric, target in targets.items():
        path = "targets", metric
        if metric not in REPORTED[options.request.endpoint]:
            raise invalid(path, _elsewhere(metric, options.request.endpoint))
        if why := why_unavailable(metric, options):
            raise invalid(path, f"`{metric}` {why}, or leave this target out.")
        if METRICS[metric].is_bounded and abs(target) > METRICS[metric].bounds[1]:
            raise invalid(path, f"`{metric}` is at most 1, and this is {target:g}. Send 0.8 for 80%.")
    return targets


def _elsewhere(metric: str, endpoint: str) -> str:
    if others := [path for path, metrics in REPORTED.items() if metric in metrics]:
        return f"This endpoint does not report `{metric}`. Send the target to {' or '.join(others)}."
    known = ", ".join(f"`{each}`" for each in sorted(REPORTED[endpoint]))
    return f"{echo(metric)} is no metric with a better side. Use one of {known}."


conflict(
    TargetFields,
    "gate_segments",
    lambda _, o: not (o.request.segments or o.request.numeric_segments),
    "needs `segments` or `numeric_segments`",
    "send one of those",
)
conflict(
    TargetFields,
    "gate_segments",
    lambda r, o: not r.targets and o.request.endpoint != "/compare",
    "needs `targets`",
    "send those too",
)
