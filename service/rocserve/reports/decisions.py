"""A view's rows flagged or not, by a threshold or by predictions, and the metrics that follow."""

from dataclasses import dataclass, replace

from rocserve.core.arrays import Bools
from rocserve.core.cells import Split
from rocserve.core.choice import Choice
from rocserve.core.confusion import Confusion, Pool
from rocserve.core.multiclass import among_best, share_right
from rocserve.core.statistic import Statistic, average
from rocserve.reports.views import Average, Binary, View


@dataclass(frozen=True, eq=False)
class Decision:
    """Without a confusion, no threshold qualified or the prevalence could not be reached."""

    threshold: float | None = None
    confusion: Confusion | None = None
    resampled: tuple[Split, ...] = ()
    """What the bootstrap must include to replicate it."""


def choice_of(view: Binary) -> Choice | None:
    """A segment goes by the choice made on all rows."""
    goal = view.plan.goal
    if view.whole is not None:
        return view.whole.once(choice_of)  # type: ignore[no-any-return]
    return None if goal is None or view.output.scores is None else Choice(view.problem, goal)


def is_chosen(view: View) -> bool:
    return view.plan.goal is not None and view.output.scores is not None


def flagged_rows(view: Binary, threshold: float | None) -> Bools:
    if threshold is not None:
        return view.problem.flagged_at(threshold)
    return view.scored.predicted == view.column if view.is_class else view.scored.predicted


def decision_of(view: Binary) -> Decision:
    plan, column = view.plan, view.column or 0
    if plan.truth.kind == "multiclass":
        return Decision(confusion=view.scored.confusions[column])
    threshold = view.output.thresholds[column] if view.output.thresholds else None
    if choice := view.once(choice_of):
        if choice.point is None:
            return Decision()
        threshold = choice.threshold_of(choice.point)
    if plan.prevalence and not min(view.masses):
        return Decision(None if choice else threshold)
    confusion = Confusion.of_rows(view.rows.sample, view.positive, flagged_rows(view, threshold), plan.prevalence)
    if choice and plan.asked["bootstrap"]:
        return Decision(threshold, *choice.rechosen(confusion, view.problem))
    return Decision(threshold, confusion, (confusion.split,))


def deciding(view: View) -> list[Binary]:
    """The binary problems whose decisions make up the view's."""
    if isinstance(view, Average):
        return view.classes if view.method == "micro" else view.present
    return list(view.members)


def metrics_of(view: View) -> dict[str, Statistic] | None:
    members, plan = deciding(view), view.plan
    confusions = [confusion for member in members if (confusion := member.once(decision_of).confusion)]
    if not confusions or len(confusions) < len(members):
        return None
    if not isinstance(view, Average) or view.method == "micro":
        pool = Pool(confusions)
        metrics = {name: pool.statistic(metric) for name, metric in plan.metrics.items()}
    else:
        metrics = {}
    if isinstance(view, Average):
        if plan.truth.kind == "multiclass":
            metrics |= _of_whole_matrix(view)
        for name in plan.metrics.keys() - metrics.keys():
            metrics[name] = view.mean(members, [_part_of_mean(member, name) for member in members])
    return {name: metrics[name] for name in (*plan.metrics, "top_k_accuracy") if name in metrics}


def _part_of_mean(view: Binary, name: str) -> Statistic:
    statistic: Statistic = (view.once(metrics_of) or {})[name]
    if not statistic.reason:
        return statistic
    # A class that is never predicted must not raise the mean precision by dropping out of it.
    return Statistic(0.0) if name == "precision" else replace(statistic, reason=f"for a class, {statistic.reason}")


def _of_whole_matrix(view: Average) -> dict[str, Statistic]:
    matrix, sample = view.scored.matrix, view.rows.sample
    metrics = {
        "accuracy": share_right(sample, matrix.right),
        "balanced_accuracy": average([_part_of_mean(member, "recall") for member in view.present])
        if view.present
        else Statistic.undefined("there are no rows"),
        "mcc": matrix.mcc(),
        "kappa": matrix.kappa(),
    }
    if (best := view.plan.asked["top_k"]) and view.output.scores is not None:
        right = among_best(view.scored.scores, view.rows.actual, best, view.output.higher_is_positive)
        metrics["top_k_accuracy"] = share_right(sample, right)
    return metrics
