"""The figures of `/slices`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from rocserve.core.arrays import Floats
from rocserve.core.counting.problem import BinaryProblem, Scores
from rocserve.core.inference.statistic import Estimate
from rocserve.core.search.candidates import Candidates, pairs_to_search
from rocserve.core.search.confirmation import SliceTest
from rocserve.core.search.screening import Screen, SearchedMetric, binned_area
from rocserve.core.search.tables import BinnedScores
from rocserve.endpoints.slices.schema import SkippedColumn, SlicesRequest
from rocserve.endpoints.slices.search import Column, Found, column_or_reason, levels_of, weak_slices
from rocserve.evaluation import checks
from rocserve.evaluation.response import response_of
from rocserve.evaluation.results import Evaluation, RowCounts, SlicedResult
from rocserve.evaluation.rows import Rows
from rocserve.evaluation.views import BinaryView, views_of
from rocserve.evaluation.warnings import Warnings
from rocserve.planning.plan import Plan, PlanFor
from rocserve.schemas.responses import Condition


@dataclass(frozen=True, eq=False)
class WeakSlice:
    conditions: list[list[Condition]]
    metric: str
    data: RowCounts
    estimate: Estimate
    reference: Floats
    difference: Estimate


@dataclass(frozen=True, eq=False)
class SlicesMeasures:
    searched: list[int]
    slices: tuple[WeakSlice, ...]
    skipped_columns: list[list[SkippedColumn]]


@np.errstate(all="ignore")
def evaluate(plan: PlanFor[SlicesRequest]) -> dict[str, Any]:
    options, rows, warnings = plan.request, Rows.of_plan(plan), Warnings(1, [])
    checks.check_input(warnings, plan)
    data = checks.data(warnings, rows, rows.classes[0])
    views = [view for view in views_of(rows) if isinstance(view, BinaryView)]
    thresholds: Sequence[float | None] = options.thresholds or [options.threshold] * len(views)
    views, thresholds = views[:: options.order], thresholds[:: options.order]
    models = [view.scores for view in views]
    scores = BinnedScores.of(plan.sample, plan.truth.actual, models, thresholds)
    for view, mass in zip(views, (scores.joint.sum(axis=2), scores.joint.sum(axis=1)), strict=False):
        checks.check_scores(warnings, view, direction=bool(binned_area(mass) < 0.5))

    checks.check_copies(warnings, views[-1])
    names: list[SearchedMetric] = ["auc"] if thresholds[0] is None else ["auc", "recall", "fpr"]
    screens = [Screen(scores, name, options.margin) for name in names]
    columns, skipped = _columns(plan, screens, [view.problem for view in views])
    searched, found = _search(warnings, plan, columns, screens, models, thresholds)
    slices = tuple(_weak_slice(plan, each) for each in found)
    return response_of(
        Evaluation("binary", SlicedResult(SlicesMeasures([searched], slices, [skipped]), data), warnings.gathered)
    )


def _columns(
    plan: Plan, screens: Sequence[Screen], problems: Sequence[BinaryProblem]
) -> tuple[list[Column], list[SkippedColumn]]:
    sources = [column for column in plan.segments if not column.is_pair]
    levels = list(map(levels_of, sources))
    tables = screens[0].scores.tables(levels, [(at,) for at in range(len(levels))])
    columns, skipped = [], list[SkippedColumn]()
    for source, own, table in zip(sources, levels, tables, strict=True):
        if isinstance(column := column_or_reason(source, own, table, screens, problems), str):
            skipped.append({"name": source.by, "reason": column})
        else:
            columns.append(column)
    return columns, skipped


def _search(
    warnings: Warnings,
    plan: PlanFor[SlicesRequest],
    columns: Sequence[Column],
    screens: Sequence[Screen],
    models: Sequence[Scores],
    thresholds: Sequence[float | None],
) -> tuple[int, list[Found]]:
    """How many candidates there were, and the weak ones, the worst first."""
    if not columns:
        message = "No column could be searched, so the empty list says nothing of the model. See `skipped_columns`."
        warnings.at("searched").add("nothing_searched", True, message)
        return 0, []
    levels = [column.levels.compacted() for column in columns]
    pairs, all_pairs = (
        pairs_to_search(levels, np.array([each.largest_z for each in columns])),
        math.comb(len(levels), 2),
    )
    message = (
        "Every column was searched alone, but only {pairs:,} of their {all_pairs:,} pairs: first those of the columns "
        "that look weakest alone, and none with too many values. Name fewer columns to search others."
    )
    warnings.at("searched").add(
        "search_limited", len(pairs) < all_pairs, message, pairs=len(pairs), all_pairs=all_pairs
    )

    wanted = [*((at,) for at in range(len(levels))), *pairs]
    tables = dict(zip(wanted, screens[0].scores.tables(levels, wanted), strict=True))
    candidates = [Candidates(screen, levels, tables) for screen in screens]
    searched = sum(each.count for each in candidates)
    # The pairs were chosen by the data, so those that were left out count among the tests too.
    tests = max(searched, 1) * (len(levels) + all_pairs) / len(wanted)
    test = SliceTest(plan.sample, plan.truth.actual, models, thresholds, plan.alpha, plan.alpha / tests)
    most = plan.request.max_slices
    found = [weak for each in candidates for weak in islice(weak_slices(columns, each, test), most)]
    return searched, sorted(found, key=lambda weak: -weak.finding.shortfall)[:most]


def _weak_slice(plan: Plan, found: Found) -> WeakSlice:
    rows = Rows(plan, plan.sample.take(np.flatnonzero(found.slice.rows)), np.array([found.slice.dropped]))
    data = checks.data(Warnings(1, []), rows, rows.classes[0])
    estimate, reference, difference, _ = found.finding
    return WeakSlice([found.slice.conditions], found.metric, data, estimate, reference, difference)
