"""A request that is ready to evaluate: its dataset, with the shared options checked against it."""

from collections.abc import Callable
from typing import Generic, TypeVar

from rocserve.core.arrays import Floats
from rocserve.core.metrics.count_formulas import CountFormula
from rocserve.core.thresholds.choice import Goal
from rocserve.dataset.dataset import Context, Dataset
from rocserve.dataset.models import check_names
from rocserve.errors import invalid
from rocserve.frozen import frozen
from rocserve.metrics import Parameters, count_metrics
from rocserve.planning.conflicts import check_conflicts
from rocserve.planning.cutoffs import with_cutoffs
from rocserve.planning.goals import costs_of, goal_of
from rocserve.planning.options import Options
from rocserve.planning.outputs import Output, outputs_of
from rocserve.planning.size import check_size
from rocserve.planning.targets import targets_of
from rocserve.schemas.requests import ModelFields, Request, fields_of

RequestType = TypeVar("RequestType", bound=Request)
RequestType_co = TypeVar("RequestType_co", bound=Request, covariant=True)


@frozen
class PlanFor(Dataset, Generic[RequestType_co]):
    """A dataset, with what is to be computed on it. An endpoint that plans more extends this class."""

    request: RequestType_co
    options: Options
    outputs: list[Output]
    metrics: dict[str, CountFormula]
    """The formulas of the threshold metrics; empty if the response has none."""
    goal: Goal | None
    targets: dict[str, float]
    costs: Floats | None
    """The cost of misclassifying each row, if that is not one constant for each class."""

    @property
    def prevalence(self) -> float | None:
        """The prevalence at which metrics are reported, if one is asked for."""
        return None if self.options.ignores_prevalence else self.request.prevalence

    @property
    def alpha(self) -> float:
        """The significance level, 1 - `confidence`."""
        return 1 - self.request.confidence

    @property
    def ranks_scores(self) -> bool:
        return self.options.ranks_scores and self.has_scores

    @property
    def takes_classes_apart(self) -> bool:
        """Whether classes cannot be stacked, because each has its own rows, threshold, resampling or reference."""
        options, has_own_rows = self.options, self.truth.known is not None or self.groups is not None
        is_asked = options.takes_classes_apart or self.goal or options.bootstrap
        return has_own_rows or bool(is_asked) or "gaps" in options.sent


Plan = PlanFor[Request]


def make_plan(
    request: RequestType,
    options: Options,
    context: Context,
    check_own: Callable[[RequestType, Options], None] | None = None,
) -> PlanFor[RequestType]:
    """The plan, or the error that says what is wrong with the options. `check_own` has the endpoint's own conflicts."""
    data, decision = options.data, options.decision
    check_size(options, context.limits)
    check_conflicts(options)
    if check_own:
        check_own(request, options)
    if len(data.columns) > 1 or data.arms is not None:
        check_names(fields_of(request, ModelFields), data.names, context.limits)
    costs, targets = costs_of(options), targets_of(options)
    _check_classes(options)
    formulas = (
        count_metrics(Parameters(decision.beta, decision.cost_fp, decision.cost_fn)) if options.has_decisions else {}
    )
    return PlanFor(
        **vars(data),
        request=request,
        options=options,
        outputs=with_cutoffs(options, outputs_of(options)),
        metrics=formulas,
        goal=goal_of(options, formulas),
        targets=targets,
        costs=costs,
    )


def check_has_curve(plan: Plan, context: Context) -> None:
    """Rejects a request for a plot that would be empty."""
    if context.for_plot and not (plan.options.max_points or "gaps" in plan.options.sent):
        raise invalid(("max_points",), "With 0 there is no curve to draw. Leave `max_points` out, or ask for JSON.")


def _check_classes(options: Options) -> None:
    truth = options.data.truth
    if (options.decision.top_k or 0) > len(truth.classes):
        raise invalid(("top_k",), f"There are only {len(truth.classes)} classes. Send that many at most.")
    if options.average == "one_vs_one" and truth.kind == "multilabel":
        not_one = truth.actual.sum(axis=1) != 1
        if truth.known is not None:
            not_one |= ~truth.known.all(axis=1)
        if not_one.any():
            message = "`one_vs_one` needs one class and no missing cell in each row. Correct this, or change `average`."
            raise invalid((*options.data.labels.path, *options.data.row_filter.first(not_one)), message)
