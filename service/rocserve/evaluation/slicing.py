"""Runs an endpoint's `measure` on all rows and on each segment column, and within those on each class."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rocserve.evaluation import checks
from rocserve.evaluation.gaps import JointGaps
from rocserve.evaluation.results import Evaluation, GapEstimate, Measures, Nullable, Segments, SlicedResult
from rocserve.evaluation.rows import Rows
from rocserve.evaluation.targets import bound_models, lowest_outcomes, with_segments
from rocserve.evaluation.views import AverageView, View, views_of
from rocserve.evaluation.warnings import Warnings
from rocserve.planning.plan import Plan
from rocserve.schemas.gaps import GapFields
from rocserve.schemas.requests import TargetFields, fields_of

# A function from the warnings and a view of each model to the endpoint's measures. Most endpoints have one model.
Measure = Callable[..., Measures]


# Slices that lack a class are computed along with the others, and give NaN.
@np.errstate(all="ignore")
def over_slices(plan: Plan, measure: Measure[Measures]) -> Evaluation[Measures]:
    rows, warnings = Rows.of_plan(plan), Warnings(1, [])
    checks.check_input(warnings, plan)
    wholes = views_of(rows)
    overall = _result(warnings, measure, rows, wholes)
    segments, gaps = [], JointGaps.of(plan) if fields_of(plan.request, GapFields).gaps else None
    for column in plan.segments:
        rows, within = Rows.of_partition(plan, column.partition), Warnings(len(column.conditions), [])
        result = _result(within, measure, rows, views_of(rows, wholes), partial(gaps.measure, column) if gaps else None)
        segments.append(Segments(column.by, column.partition.values, column.conditions, result, within.gathered))
    if gaps:
        gaps.adjust()
    if overall.targets and fields_of(plan.request, TargetFields).gate_segments:
        by_column = [column.result.targets or {} for column in segments]
        overall = replace(overall, targets=with_segments(overall.targets, by_column))
    return Evaluation(plan.truth.kind, overall, warnings.gathered, segments, plan.labelling)


def _result(
    warnings: Warnings,
    measure: Measure[Measures],
    rows: Rows,
    views: Sequence[View],
    gaps_of: Measure[Nullable[dict[str, GapEstimate]]] | None = None,
) -> SlicedResult[Measures]:
    averages = [view for view in views if isinstance(view, AverageView)]
    data = checks.data(warnings, rows, None if averages else rows.classes[0])
    measures = measure(warnings, *views)
    targets = lowest_outcomes(bound_models(views))
    gaps = gaps_of(warnings, *views) if gaps_of else None
    if not averages:
        return SlicedResult(measures, data, targets=targets, gaps=gaps)
    classes = []
    for block, of_classes in enumerate(rows.classes):
        assert of_classes.columns is not None
        own, own_views = warnings.of_classes(of_classes.columns), [view.classes[block] for view in averages]
        own_data, own_measures = checks.data(own, rows, of_classes), measure(own, *own_views)
        own_gaps = gaps_of(own, *own_views) if gaps_of else None
        classes.append(SlicedResult(own_measures, own_data, of_classes.labels, gaps=own_gaps))
    return SlicedResult(measures, data, classes=tuple(classes), targets=targets, gaps=gaps)
