"""The metrics that determine a comparison's verdict, and their non-inferiority margins."""

from rocserve.core.arrays import Floats
from rocserve.core.contrasts.sequential import LEAST_EFFECT
from rocserve.dataset.dataset import Dataset
from rocserve.endpoints.compare.schema import CompareRequest
from rocserve.errors import Path, echo, invalid
from rocserve.frozen import frozen
from rocserve.metrics import METRICS
from rocserve.planning.options import Options
from rocserve.planning.targets import path_of, why_unavailable
from rocserve.schemas.requests import TopKFields, fields_of

_LEAST_VETO_MARGIN = 0.01
_LEAST_CLASS_MARGIN = 0.05


@frozen
class Gate:
    """The rule behind a verdict."""

    baseline: str | None
    """The baseline's name. Without one, each model is compared with every earlier one."""
    deciding: tuple[str, ...]
    """The metrics that must all pass."""
    vetoing: tuple[str, ...]
    """The metrics that block only if they are significantly worse. None of them is among `deciding`."""
    segments: bool
    """Whether each segment's deciding and vetoing metrics can veto too."""
    within_groups: bool
    """Whether `auc` and `average_precision` stand for their means within groups."""
    common_margin: float
    own_margins: dict[str, float]
    on_predictions: bool = False
    """Whether the models are judged on predicted labels. Those that only `examples` needs do not count."""
    largest_cost: float = 1
    """The largest cost of one error."""
    is_sequential: bool = False
    """Whether the test may be repeated as rows accrue."""
    calibration: bool = False
    """Whether a loss of calibration can veto, where both models give binary probabilities."""
    class_metric: str | None = None
    """The metric by which a single class can veto, if it is significantly worse by more than `class_margin`."""
    class_margin: float = 1

    @property
    def metrics(self) -> tuple[str, ...]:
        return self.deciding + self.vetoing

    def path(self, metric: str) -> Path:
        """The path of a metric's difference within a comparison."""
        return path_of(metric, self.within_groups)

    def margin(self, metric: str) -> float:
        """A metric's non-inferiority margin."""
        return self.own_margins.get(metric, self.common_margin if METRICS[metric].is_bounded else 0.0)

    def sequential_effect(self, metric: str, of_class: bool = False) -> float | None:
        """The effect size for which a sequential test is tuned; None for a fixed-sample test."""
        margin = self.class_margin if of_class and metric == self.class_metric else self.margin(metric)
        return max(2 * margin, LEAST_EFFECT) if self.is_sequential else None

    def veto_margin(self, metric: str) -> float:
        """The margin by which a vetoing metric, or a segment, must be significantly worse in order to block."""
        return self.own_margins.get(metric, max(self.margin(metric), _LEAST_VETO_MARGIN))

    @property
    def veto_margins(self) -> dict[Path, float]:
        """The margin of each difference that can veto without deciding, by its path."""
        margins = {self.path(metric): self.veto_margin(metric) for metric in self.vetoing}
        return margins | ({("classes", *self.path(self.class_metric)): self.class_margin} if self.class_metric else {})


def predicts(request: CompareRequest, data: Dataset) -> bool:
    """Whether the models are compared on predicted labels, and not only on how they rank the rows."""
    return request.has_threshold_option or data.has_predictions or data.truth.kind == "multiclass"


def gate_of(request: CompareRequest, options: Options, costs: Floats | None) -> Gate:
    by_default: list[str] = ["f1"] if options.has_predictions else ["auc", "average_precision"]
    by_default = by_default if request.min_accuracy is None else ["coverage"]
    deciding = tuple(dict.fromkeys(request.decide_on or by_default))
    for metric in request.decide_on or ():
        if why := why_unavailable(metric, options):
            raise invalid(("decide_on",), f"`{metric}` {why}, or leave this metric out.")
    if deciding == ("fixed",):
        raise invalid(("decide_on",), "Even a far worse model fixes some rows. Add `accuracy` or `broken` to `fixed`.")
    class_margin = max(request.margin, _LEAST_CLASS_MARGIN) if request.class_margin is None else request.class_margin
    on_predictions = predicts(request, options.data)
    class_metric: str = "f1" if on_predictions else "average_precision"
    gate = Gate(
        baseline=request.baseline,
        deciding=deciding,
        vetoing=() if request.decide_on else tuple(metric for metric in _measured(options) if metric not in deciding),
        segments=request.gate_segments and bool(request.segments or request.numeric_segments),
        within_groups=request.groups is not None,
        common_margin=request.margin,
        own_margins=request.margins or {},
        on_predictions=on_predictions,
        largest_cost=max(request.cost_fp, request.cost_fn) if costs is None else float(costs.max()),
        is_sequential=request.sequential,
        calibration=not request.decide_on and request.groups is None,
        class_metric=class_metric if options.task != "binary" and class_margin < 1 else None,
        class_margin=class_margin,
    )
    _check_margins(gate)
    return gate


def _measured(options: Options) -> list[str]:
    """The metrics that the request's other options imply, such as a threshold or a range."""
    metrics: list[str] = []
    if options.gives_threshold or options.predicting.min_confidence is not None:
        metrics.append("f1")
    if options.chooses_threshold:
        metrics.append(options.objective)
    if options.partial_range and not options.has_predictions:
        metrics.append("partial_auc_standardized")
    if fields_of(options.request, TopKFields).k:
        metrics.append("ndcg_at_k")
    return metrics


def _check_margins(gate: Gate) -> None:
    for metric in gate.own_margins:
        if metric not in gate.metrics:
            used = ", ".join(f"`{each}`" for each in gate.metrics)
            message = f"The verdict rests on {used}, not on {echo(metric)}. Correct the name, or add it to `decide_on`."
            raise invalid(("margins", metric), message)
    if "broken" in gate.deciding and not gate.margin("broken"):
        raise invalid(("decide_on",), "`broken` needs a margin: the share of rows that a release may break. Send one.")
    unserved = [metric for metric in gate.deciding if metric not in gate.own_margins]
    if gate.common_margin and unserved and not any(METRICS[metric].is_bounded for metric in unserved):
        message = f"This is for metrics that are bounded by 1, and `{unserved[0]}` is not. Give it one in `margins`."
        raise invalid(("margin",), message)
