"""What the rows behind a result are, and the warnings that they call for."""

from rocserve.core import roc
from rocserve.core.statistic import Statistic
from rocserve.refusal import echo
from rocserve.reports.scope import Scope
from rocserve.reports.views import Binary, View
from rocserve.schemas import responses

_FEW = 10
_FIRST_FEW = 8


def data(scope: Scope, view: View) -> responses.Data:
    sample = view.rows.sample
    described: responses.Data = {
        "rows": sample.observations,
        "dropped": view.rows.dropped,
        "positives": None,
        "negatives": None,
        "prevalence": None,
        "positive_label": None,
    }
    if isinstance(view, Binary):
        positives, negatives = view.masses
        described["positives"], described["negatives"] = positives * sample.unit, negatives * sample.unit
        described["prevalence"] = positives / (positives + negatives) if sample.rows else None
        described["positive_label"] = view.label
        _check_classes(scope, view)
    return described


def _check_classes(scope: Scope, view: Binary) -> None:
    positives, negatives = view.rows.observations[view.column or 0]
    if min(positives, negatives) >= _FEW:
        return
    label = echo(view.label)
    if view.is_class and not positives:
        scope.warn("class_absent", f"The class {label} has no rows, so macro and weighted averages leave it out.")
    elif not positives or not negatives:
        which = "Every" if positives else "No"
        scope.warn("one_class", f"{which} row is {label}, so curves, areas and figures of both classes are null.")
    else:
        for name, count in (("positives", positives), ("negatives", negatives)):
            if count < _FEW:
                message = f"There are under {_FEW} {name} for {label} ({count:.0f}). Go by the intervals."
                scope.at("data", name).warn(f"few_{name}", message)


def check_scores(scope: Scope, view: View, direction: bool = True, auc: Statistic | None = None) -> None:
    """`direction` also checks which way the scores point. That takes their ROC area, unless it is given as `auc`."""
    if not isinstance(view, Binary) or not view.has_curves:
        return
    problem = view.problem
    scores = problem.scores
    if len(set(scores[:_FIRST_FEW].tolist())) <= 2 and ((scores == scores.min()) | (scores == scores.max())).all():
        scope.warn("hard_scores", "The scores have at most two values. If they are predictions, send the raw scores.")
    is_below = direction and (roc.area(problem.tally) if auc is None else auc.value) < 0.5
    if is_below and view.statistic(roc.auc).estimate(scope.confidence).high < 0.5:
        scope.warn("worse_than_chance", "The ROC area is surely below 0.5. Check `direction` and `positive_label`.")
