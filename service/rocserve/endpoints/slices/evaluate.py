"""The response of `/slices`."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from rocserve.core.arrays import Bools
from rocserve.core.counting.problem import Scores
from rocserve.core.metrics.confusion import BinaryConfusion
from rocserve.core.metrics.count_formulas import FPR, RECALL
from rocserve.core.search.bins import BinnedScores, midranks
from rocserve.core.search.faults import WorseThanExpected
from rocserve.core.search.search import FoundSlice, Search
from rocserve.core.search.splits import RemainingRows
from rocserve.endpoints.slices.columns import HiddenClusters, SearchedColumn, columns_to_search, hidden_clusters
from rocserve.endpoints.slices.schema import SkippedColumn, SlicesRequest, WeakSlice
from rocserve.errors import echo
from rocserve.evaluation import checks
from rocserve.evaluation.response import by_slice, response_of
from rocserve.evaluation.results import Evaluation, RowCounts, SlicedResult
from rocserve.evaluation.rows import Rows
from rocserve.evaluation.views import BinaryView, View, views_of
from rocserve.evaluation.warnings import Warnings
from rocserve.frozen import frozen
from rocserve.planning.plan import Plan, PlanFor
from rocserve.render import wording


@frozen
class SlicesMeasures:
    searched: list[int]
    slices: list[list[WeakSlice]]
    skipped_columns: list[list[SkippedColumn]]
    columns_used: list[dict[str, list[str]]] | None


@np.errstate(all="ignore")
def evaluate(plan: PlanFor[SlicesRequest]) -> dict[str, Any]:
    request, warnings = plan.request, Warnings(1, [])
    checks.check_input(warnings, plan)
    views = views_of(Rows.of_plan(plan))[:: request.order]
    models = [_binned(warnings, view) for view in views]
    hidden = hidden_clusters(plan, models[-1])
    clusters = [each.ids for each in hidden if each.is_assumed]
    columns, skipped = columns_to_search(plan, models, hidden)
    if clusters:
        plan = replace(plan, sample=replace(plan.sample, clusters=clusters[0]))
        models = [replace(model, sample=plan.sample) for model in models]
    elif plan.sample.clusters is not None:
        clusters = [plan.sample.clusters]
    elif isinstance(views[-1], BinaryView):
        checks.check_copies(warnings, views[-1])
    data = _data(warnings, Rows.of_plan(plan))
    _check_columns(warnings, skipped, hidden)

    searched, found = 0, []
    if columns:
        by_itself = WorseThanExpected(request.margin, counts_errors=plan.truth.kind != "binary")
        search = Search([each.compacted for each in columns], RemainingRows.of(models, clusters), by_itself, plan.alpha)
        searched = int(np.count_nonzero(search.is_searched))
        found = list(islice(search.slices(), request.max_slices))
        _check_search(warnings, search, found)
    else:
        message = "No column could be searched, so the empty list says nothing about the model. See `skipped_columns`."
        warnings.at("searched").add("nothing_searched", True, message)
    predicted = _predicted_positive(request, views[-1])
    slices = [_weak_slice(plan, columns, each, predicted) for each in found]
    measures = SlicesMeasures([searched], [slices], [skipped], _columns_used(plan, hidden))
    return response_of(Evaluation(plan.truth.kind, SlicedResult(measures, data), warnings.gathered))


def _binned(warnings: Warnings, view: View) -> BinnedScores:
    """The outcome and its scores. With several classes, these are whether a row is wrong, and its low confidence."""
    sample, output = view.plan.sample, view.output
    if not isinstance(view, BinaryView):
        scores = None
        if output.confidences is not None:  # An abstention may have none, and is sure to be an error.
            lowest = np.finfo(float).min / 2
            scores = Scores(np.nan_to_num(output.confidences, nan=lowest), not output.higher_is_positive)
        return BinnedScores.of(sample, ~view.model.is_right, scores)
    scores = Scores(output.predicted.astype(np.float64)) if output.scores is None else view.scores
    binned = BinnedScores.of(sample, view.truth.positive, scores)
    negatives, positives = binned.total.mass
    checks.check_scores(warnings, view, direction=bool(positives @ midranks(negatives) < positives.sum() / 2))
    return binned


def _data(warnings: Warnings, rows: Rows) -> RowCounts:
    return checks.data(warnings, rows, rows.classes[0] if rows.plan.truth.kind == "binary" else None)


def _predicted_positive(request: SlicesRequest, view: View) -> Bools | None:
    """The searched model's predictions in a binary problem, if it has a threshold or only predicts."""
    if not isinstance(view, BinaryView):
        return None
    if view.output.scores is None:
        return view.output.predicted
    threshold = request.thresholds[:: request.order][-1] if request.thresholds else request.threshold
    return None if threshold is None else view.scores.flagged_at(threshold)


def _weak_slice(plan: Plan, columns: Sequence[SearchedColumn], found: FoundSlice, predicted: Bools | None) -> WeakSlice:
    parts, split = [(columns[at], index) for at, index in found.parts], found.split
    is_dropped = np.logical_and.reduce([column.holds_for_dropped(index) for column, index in parts])
    counts = parts[0][0].source.partition.counts_of_dropped
    dropped = np.array([float(is_dropped.sum() if counts is None else counts @ is_dropped)])
    data = _data(Warnings(1, []), Rows(plan, plan.sample.take(split.rows), dropped))

    rates = {}
    if predicted is not None:
        model, sample, predicted = split.model, split.sample, predicted[split.rows]
        confusion = BinaryConfusion.of_rows(sample, model.positive[split.rows], predicted)
        expected = split.expected.take(model.cell[split.rows] % model.bins)
        for name, formula, share in (("recall", RECALL, expected), ("fpr", FPR, 1 - expected)):
            mass = share * sample.filled(sample.mass)
            estimate = confusion.statistic(formula).estimate(plan.alpha)
            rates[name] = estimate._asdict() | {"expected": sample.total(mass * predicted) / sample.total(mass)}
    conditions = [column.condition(index) for column, index in parts]
    first = {"conditions": [conditions], "metric": found.finding.metric, "against": found.finding.against, "data": data}
    weak: WeakSlice = by_slice({**first, **found.finding._asdict(), **rates}, 1)[0]
    return weak


def _columns_used(plan: Plan, hidden: Sequence[HiddenClusters]) -> list[dict[str, list[str]]] | None:
    """The unused columns of a table that the search has given a field."""
    if not (unused := plan.provenance.unused):
        return None
    clusters = [each.name for each in hidden if each.is_assumed]
    segments = [name for name in unused.segments if name not in clusters]
    used = {"segments": segments, "numeric_segments": [*unused.numeric_segments], "clusters": clusters}
    return [listed] if (listed := {field: names for field, names in used.items() if names}) else None


def _check_columns(warnings: Warnings, skipped: Sequence[SkippedColumn], hidden: Sequence[HiddenClusters]) -> None:
    for each in hidden:
        code, message = "maybe_clustered", "Rows of the same day in {name} are correlated"
        remedy = "Slices may be false, and intervals too narrow. To allow for that, send the day as `clusters`."
        if each.is_assumed:
            code, message = "clusters_assumed", "Rows with the same {name} are correlated"
            remedy = "The search takes it as `clusters`. If it is no sampling unit, send it as `segments`."
        message = f"{message}, with a design effect of {{effect:.1f}}. {remedy}"
        warnings.at("data").add(code, True, message, name=echo(each.name), effect=each.design_effect)
    message = (
        "The column {name} is not searched: where {condition}, it nearly gives away the label or the model's errors. "
        "Either it is known only after the outcome, or the model fails badly on those rows."
    )
    for at, column in enumerate(skipped):
        if leak := column.get("leak"):
            names = {"name": echo(column["name"]), "condition": wording.conditions([leak])}
            warnings.at("skipped_columns", at).add("possible_leak", True, message, **names)


def _check_search(warnings: Warnings, search: Search, found: Sequence[FoundSlice]) -> None:
    message = (
        "Every column was searched alone, but only {pairs:,} of their {all_pairs:,} pairs: first those of the columns "
        "that look weakest alone, and none with too many values. Name fewer columns to search others."
    )
    pairs, all_pairs = len(search.pairs), search.all_pairs
    warnings.at("searched").add("search_limited", pairs < all_pairs, message, pairs=pairs, all_pairs=all_pairs)
    message = (
        "Predicted labels do not say how hard each row is, so a slice may only be harder or riskier than the others. "
        "Send scores or `confidences` to tell that from a fault of the model."
    )
    is_unscored = any(each.split.model.bins <= 2 and each.finding.against == "expected" for each in found)
    warnings.at("slices").add("no_scores", is_unscored, message)
