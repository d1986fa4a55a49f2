"""A view's curve as the response has it."""

from typing import Any

from rocserve.core import curves
from rocserve.core.curves import Axes, Band
from rocserve.core.mean_curves import Weighted, mean_curve
from rocserve.reports.scope import Scope
from rocserve.reports.views import Average, Binary, View

_NAMES = {curves.ROC: ("fpr", "tpr"), curves.PR: ("recall", "precision"), curves.GAIN: ("flagged_rate", "gain")}


def weighted_tallies(view: View) -> Weighted:
    return [(view.weight(member), member.problem.tally) for member in view.ranked]


def curve(scope: Scope, view: View, axes: Axes) -> Any:
    """None if the view has no curve. A band is added once the bootstrap has run."""
    if not (ranked := view.ranked):
        return None
    (x, y), most = _NAMES[axes], scope.plan.asked["max_points"]
    if isinstance(view, Average) and view.method != "micro":
        path, thinned = mean_curve(weighted_tallies(view), axes, most)
        return {x: path.x, y: path.y, "thinned": thinned}

    problem = ranked[0].problem
    points = curves.points(problem, axes, most)
    result = {**coordinates(points, axes), "thinned": points.thinned}
    if isinstance(view, Binary) and (bootstrap := scope.shared.bootstrap) is not None:
        band = Band(problem, axes, result[x], bootstrap)
        scope.after_bootstrap(lambda: result.update(zip(("low", "high"), band.limits(scope.confidence), strict=True)))
    return result


def coordinates(points: curves.Points, axes: Axes) -> dict[str, Any]:
    x, y = _NAMES[axes]
    return {"thresholds": points.thresholds, x: axes.x.formula(points.counts), y: axes.y.formula(points.counts)}
