"""The evaluation of `/curves/pr`."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rocserve.core.arrays import Floats, any_of
from rocserve.core.inference.statistic import Estimate
from rocserve.core.metrics import pr
from rocserve.core.metrics.curves import PR
from rocserve.endpoints.pr.schema import PrRequest
from rocserve.evaluation.binned import BinningBounds, error_bound
from rocserve.evaluation.checks import check_scores
from rocserve.evaluation.curves import Curves, curves_of
from rocserve.evaluation.groups import WithinGroups, mean_within_groups, names_at_k, within_groups
from rocserve.evaluation.response import response_of
from rocserve.evaluation.results import NamedArrays
from rocserve.evaluation.slicing import over_slices
from rocserve.evaluation.views import BinaryView, View
from rocserve.evaluation.warnings import Warnings
from rocserve.frozen import frozen
from rocserve.planning.plan import PlanFor


@frozen
class PrMeasures:
    average_precision: Estimate
    auc_integral: Floats
    auc_trapezoid: Floats
    baseline: Floats
    prevalence_sweep: list[NamedArrays] | None
    within_groups: WithinGroups | None
    error_bound: BinningBounds | None
    curve: Curves | None


def evaluate(plan: PlanFor[PrRequest]) -> dict[str, Any]:
    return response_of(over_slices(plan, partial(measure, plan.request)))


def measure(options: PrRequest, warnings: Warnings, view: View) -> PrMeasures:
    plan, name, sweep = view.plan, "average_precision", options.prevalence_sweep
    check_scores(warnings, view)
    return PrMeasures(
        average_precision=warnings.estimate(name, view.statistic(pr.average_precision), plan.alpha, explained=True),
        auc_integral=view.number(pr.integral),
        auc_trapezoid=view.number(pr.trapezoid),
        baseline=_baseline(view),
        prevalence_sweep=_sweep(view, sweep) if sweep and isinstance(view, BinaryView) else None,
        within_groups=None
        if plan.groups is None
        else within_groups(
            warnings, view, {each: mean_within_groups(view, each) for each in (name, *names_at_k(plan))}
        ),
        error_bound=error_bound(warnings, view),
        curve=curves_of(view, PR) if options.max_points else None,
    )


def _baseline(view: View) -> Floats:
    if view.plan.prevalence:
        return np.full(view.slices, view.plan.prevalence)
    if isinstance(view, BinaryView):
        return view.truth.masses[0] / view.truth.masses.sum(axis=0)  # type: ignore[no-any-return]
    return view.number(pr.baseline)


def _sweep(view: BinaryView, prevalences: list[float]) -> list[NamedArrays]:
    areas = np.full((view.slices, 2, len(prevalences)), np.nan)
    for index, prevalence in enumerate(prevalences if any_of(view.has_curves) else ()):
        tally = replace(view.problem.cells, prevalence=prevalence).tally
        areas[:, :, index] = np.where(view.has_curves, [pr.area(tally), pr.integral(tally)], np.nan).T
    asked = np.array(prevalences, np.float64)
    return [{"prevalence": asked, "average_precision": steps, "auc_integral": exact} for steps, exact in areas]
