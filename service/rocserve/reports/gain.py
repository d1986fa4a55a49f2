"""`/curves/gain`."""

from typing import Any

import numpy as np

from rocserve.core.curves import GAIN, Points
from rocserve.reports.cautions import check_scores
from rocserve.reports.curves import coordinates, curve
from rocserve.reports.scope import Scope
from rocserve.reports.views import Binary
from rocserve.schemas import responses


def report(scope: Scope, view: Binary) -> responses.GainResult:
    check_scores(scope, view)
    result: responses.GainResult = {"quantiles": None}
    if view.has_curves:
        bins = scope.plan.asked["bins"]
        keys = view.problem.ranking.first_flagging(np.arange(1, bins + 1) / bins)
        result["quantiles"] = _with_lift(coordinates(Points.at(view.problem, keys), GAIN))
    if scope.plan.asked["max_points"]:
        result["curve"] = _with_lift(curve(scope, view, GAIN)) if view.has_curves else None
    return result


def _with_lift(points: dict[str, Any]) -> Any:
    points["lift"] = points["gain"] / points["flagged_rate"]
    return points
