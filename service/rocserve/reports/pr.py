"""`/curves/pr`."""

from dataclasses import replace

import numpy as np

from rocserve.core import pr
from rocserve.core.curves import PR
from rocserve.reports.cautions import check_scores
from rocserve.reports.curves import curve
from rocserve.reports.groups import within_groups
from rocserve.reports.scope import Scope
from rocserve.reports.views import Binary, View
from rocserve.schemas import responses


def report(scope: Scope, view: View) -> responses.PrResult:
    check_scores(scope, view)
    asked = scope.plan.asked
    result: responses.PrResult = {
        "average_precision": scope.estimate("average_precision", view.statistic(pr.average_precision), explained=True),
        "auc_integral": view.number(pr.integral),
        "auc_trapezoid": view.number(pr.trapezoid),
        "baseline": scope.plan.prevalence or _prevalence(view),
    }
    if isinstance(view, Binary) and asked["prevalence_sweep"]:
        result["prevalence_sweep"] = _sweep(view, asked["prevalence_sweep"])
    if scope.plan.groups is not None:
        result["within_groups"] = within_groups(scope, view, "average_precision", pr.area, pr.area_and_gradient)
    if asked["max_points"]:
        result["curve"] = curve(scope, view, PR)
    return result


def _prevalence(view: View) -> float | None:
    if isinstance(view, Binary):
        return view.masses[0] / sum(view.masses)
    return view.number(pr.baseline)


def _sweep(view: Binary, prevalences: list[float]) -> responses.PrevalenceSweep:
    areas = np.full((2, len(prevalences)), np.nan)
    if view.has_curves:
        for index, prevalence in enumerate(prevalences):
            tally = replace(view.problem.split, prevalence=prevalence).tally
            areas[:, index] = pr.area(tally), pr.integral(tally)
    return {"prevalence": np.array(prevalences, np.float64), "average_precision": areas[0], "auc_integral": areas[1]}
