"""A request made ready: its rows and classes settled, its options checked, its work priced."""

from dataclasses import dataclass

from rocserve.core.arrays import Ints
from rocserve.core.choice import Goal
from rocserve.core.metrics import Metric, metrics
from rocserve.core.roc import Range
from rocserve.core.sample import Sample
from rocserve.limits import Limits
from rocserve.planning.columns import check_shapes, option, sources_of
from rocserve.planning.conflicts import Asked, check_conflicts
from rocserve.planning.naming import Partition, check_lengths, partition
from rocserve.planning.outputs import Output, goal_of, outputs_of
from rocserve.planning.price import Price, count_values, price_of
from rocserve.planning.truth import Truth, resolve
from rocserve.planning.usable import Usable, sample_of, usable_rows
from rocserve.refusal import echo, echo_all, invalid
from rocserve.schemas.requests import Request, RocRequest
from rocserve.spelling import natural_order


@dataclass(frozen=True, eq=False)
class Plan:
    """Every array here has the kept rows only. Nothing after a plan refuses a request."""

    request: Request
    asked: Asked
    rows: int
    """As sent."""
    dropped: int
    sample: Sample
    truth: Truth
    outputs: list[Output]
    arms: Partition | None
    segments: dict[str, Partition]
    groups: Ints | None
    metrics: dict[str, Metric]
    goal: Goal | None
    price: Price

    @property
    def prevalence(self) -> float | None:
        """No ROC figure depends on it."""
        return None if isinstance(self.request, RocRequest) else self.request.prevalence

    @property
    def partial_range(self) -> Range | None:
        of_fpr, of_tpr = self.asked["fpr_range"], self.asked["tpr_range"]
        return Range(*of_fpr) if of_fpr else Range(of_tpr[0], of_tpr[1], of_tpr=True) if of_tpr else None


def make_plan(request: Request, limits: Limits) -> Plan:
    sources = sources_of(request)
    values = count_values(sources, limits)
    rows = check_shapes(request, sources)
    usable = usable_rows(request, sources, rows)
    sample = sample_of(request, usable, rows)
    truth = resolve(request, sources, usable, limits)
    asked = Asked(request, truth.kind, sources)

    arms = _arms(request, usable, limits)
    names = [source.name for source in sources] if arms is None else [str(value) for value in arms.values]
    segments = _segments(request, usable, limits)
    price = price_of(asked, truth, values, len(names), list(segments.values()), limits)
    check_conflicts(asked)
    if asked.compares:
        check_lengths(("models",), names, limits)
        _check_baseline(asked, names)
    _check_classes(asked, truth, usable)

    register = metrics(asked["beta"], asked["cost_fp"], asked["cost_fn"]) if asked.decisions else {}
    dropped = usable.dropped.size if request.counts is None else int(request.counts[usable.dropped].sum())
    groups = None if asked["groups"] is None else usable.of(asked["groups"])
    outputs = outputs_of(asked, truth, usable, None if arms is None else names)
    goal = goal_of(asked, register) if asked.decisions else None
    return Plan(request, asked, rows, dropped, sample, truth, outputs, arms, segments, groups, register, goal, price)


def _arms(request: Request, usable: Usable, limits: Limits) -> Partition | None:
    if (column := option(request, "arms")) is None:
        return None
    return partition(("arms",), column, usable, request.counts, limits, "max_models", str)


def _segments(request: Request, usable: Usable, limits: Limits) -> dict[str, Partition]:
    columns = request.segments or {}
    if len(columns) > limits.max_results:
        raise limits.exceeded("max_results", ("segments",), f"There are {len(columns):,} columns", "Send fewer.")
    check_lengths(("segments",), columns, limits)
    return {
        name: partition(("segments", name), column, usable, request.counts, limits, "max_results", natural_order)
        for name, column in columns.items()
    }


def _check_baseline(asked: Asked, names: list[str]) -> None:
    if len(names) < 2:
        raise invalid(("arms",), f"Every row is of {echo(names[0])}. Send the rows of at least two arms.")
    if asked["baseline"] is None and asked.has("arms"):
        raise invalid(("baseline",), f"With `arms`, say which is the `baseline`: one of {echo_all(names)}.")
    if asked.has("baseline") and asked["baseline"] not in names:
        raise invalid(("baseline",), f"No model is named {echo(asked['baseline'])}. Send one of {echo_all(names)}.")


def _check_classes(asked: Asked, truth: Truth, usable: Usable) -> None:
    if (asked["top_k"] or 0) > len(truth.classes):
        raise invalid(("top_k",), f"There are only {len(truth.classes)} classes. Send that many at most.")
    if asked["average"] == "one_vs_one" and truth.kind == "multilabel":
        not_one = truth.actual.sum(axis=1) != 1
        if not_one.any():
            message = "`one_vs_one` needs exactly one class in each row. Correct this row, or use another `average`."
            raise invalid(("label_matrix", *usable.first(not_one)), message)
