"""The rows that a model gets wrong: the shares on which two models differ, and examples for review."""

from dataclasses import replace
from typing import Any

import numpy as np

from rocserve.core.arrays import Bools, Floats, Ints
from rocserve.core.inference.statistic import Statistic
from rocserve.core.metrics.confusion import BinaryConfusion
from rocserve.core.metrics.count_formulas import FLAGGED_RATE
from rocserve.core.metrics.multiclass import fraction_of_rows
from rocserve.evaluation.decisions import class_thresholds, counts_by_row, decision_of, predicted_sets
from rocserve.evaluation.views import BinaryView, View
from rocserve.metrics import METRICS, OfPair
from rocserve.schemas.categories import Categories

_NO_PREDICTIONS = "a model has no predictions"


def right_rows(view: View) -> Bools | None:
    """The rows that the model gets right; None if it predicts nothing. Call it through `View.once`.

    A set is right if it is the true set. Where each row has one true label, as for a top-k list, it need only hold it.
    """
    if view.is_class:
        return None
    if isinstance(view, BinaryView):
        flagged = view.once(decision_of).flagged
        return None if flagged is None else flagged == view.truth.positive
    if view.plan.truth.kind == "multiclass":
        return view.model.is_right
    if view.once(predicted_sets) is None:
        return None
    counts = view.once(counts_by_row)
    is_right: Bools = counts.tp > 0 if isinstance(view.plan.labels.column, Categories) else counts.fn + counts.fp == 0
    return is_right


def share_of_pair(name: str, model: View, baseline: View) -> Statistic:
    """A metric such as `broken`, of two models on the same rows. Any tuned threshold is taken as fixed."""
    formula, own, other = METRICS[name].formula, model.once(right_rows), baseline.once(right_rows)
    assert isinstance(formula, OfPair)
    if own is None or other is None:
        return Statistic.undefined(model.slices, _NO_PREDICTIONS)
    rows, prevalence = model.rows, model.model.prevalence
    if prevalence is None:
        return fraction_of_rows(rows.sample, formula.holds(own, other))
    share = BinaryConfusion.of_rows(rows.sample, rows.actual, formula.holds(own, other), prevalence).statistic(
        FLAGGED_RATE
    )
    return share.only(rows.classes[0].has_both_classes, "there is only one class")


def baseline_of(view: View) -> View:
    """The view of the baseline, or else of the first model, on the same rows. Call it through `View.once`."""
    plan = view.plan
    output = plan.outputs[plan.names.index(plan.options.baseline or plan.names[0])]
    return replace(view, model=replace(view.model, output=output), whole=view.whole and view.whole.once(baseline_of))


def examples_of(view: View, baseline: View | None = None) -> list[list[dict[str, Any]]] | None:
    """The most confident errors, among the rows that any `baseline` gets right. Only the top level has them."""
    if not (most := view.plan.options.predicting.examples) or not view.is_overall:
        return None
    is_right, is_listed = view.once(right_rows), np.True_ if baseline is None else baseline.once(right_rows)
    if is_right is None or is_listed is None:
        return [[]]
    rows = np.flatnonzero(~is_right & is_listed)
    keys = -_confidences(view, rows)
    if rows.size > most:
        is_kept = keys <= np.partition(keys, most - 1)[most - 1]
        rows, keys = rows[is_kept], keys[is_kept]
    return [_described(view, rows[keys.argsort(kind="stable")[:most]])]


def _confidences(view: View, rows: Ints) -> Floats:
    """A number that orders some wrong rows. For a score it is the distance from the threshold."""
    output, kind = view.output, view.plan.truth.kind
    if kind == "multiclass":
        own = 0.0 if output.confidences is None else view.rows.sample.of(output.confidences)[rows]
        is_answered = view.model.predicted[rows] < len(view.plan.truth.classes)
        return np.where(is_answered, own if output.higher_is_positive else -own, -np.inf)
    if output.scores is None:
        return np.zeros(rows.size)
    if isinstance(view, BinaryView):
        return np.abs(view.model.scores[rows] - view.once(decision_of).threshold)  # type: ignore[no-any-return]
    distances = np.abs(view.model.scores[rows] - class_thresholds(view))
    is_wrong = view.once(predicted_sets)[rows] != view.rows.actual[rows]  # type: ignore[index]
    return distances.max(axis=1, where=is_wrong, initial=0)  # type: ignore[no-any-return]


def _described(view: View, rows: Ints) -> list[dict[str, Any]]:
    plan, output, sample = view.plan, view.output, view.rows.sample
    kept = rows if sample.origin is None else sample.origin[rows]
    sent = kept if plan.row_filter.kept is None else plan.row_filter.kept[kept]
    names = np.array([*plan.truth.classes, None], object)
    columns: dict[str, list[Any]] = {"row": sent.tolist()}
    if (ids := plan.options.predicting.ids) is not None:
        columns["id"] = _as_sent(ids, sent)
    if plan.truth.kind == "multiclass":
        columns["label"] = names[view.rows.actual[rows]].tolist()
        columns["prediction"] = names[view.model.predicted[rows]].tolist()
        if output.confidences is not None:
            columns["confidence"] = [None if np.isnan(each) else each for each in output.confidences[kept].tolist()]
    elif isinstance(plan.labels.column, Categories):
        columns["label"] = _as_sent(plan.labels.column, sent)
    else:
        columns["label_set"] = _as_lists(view.rows.actual, rows, names)
    if plan.truth.kind == "multilabel":
        columns["prediction_set"] = _as_lists(view.once(predicted_sets), rows, names)
    elif plan.truth.kind == "binary" and output.scores is not None:
        columns["score"] = output.scores[kept].tolist()
    elif plan.truth.kind == "binary":
        column = next((each for each in plan.columns if each.name == output.name), plan.columns[0]).column
        assert isinstance(column, Categories)
        columns["prediction"] = _as_sent(column, sent)
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def _as_lists(flags: Any, rows: Ints, names: Any) -> list[list[str]]:
    return [names[:-1][row].tolist() for row in np.asarray(flags[rows])]


def _as_sent(column: Categories, rows: Ints) -> list[str | None]:
    return [None if code < 0 else column.names[code] for code in column.codes[rows].tolist()]
