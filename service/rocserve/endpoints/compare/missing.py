"""The guard against a challenger whose outputs are not missing at random. It runs after planning."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import numpy as np

from rocserve.core.arrays import Bools, Ints
from rocserve.core.sampling.missingness import drops_few, is_biased
from rocserve.dataset.columns import Column, OutputColumn, columns_of
from rocserve.dataset.rows import missing_outputs
from rocserve.endpoints.compare.gate import Gate
from rocserve.endpoints.compare.schema import CompareRequest
from rocserve.errors import echo, invalid
from rocserve.evaluation.compared import statistic_at
from rocserve.evaluation.rows import Rows
from rocserve.evaluation.views import views_of
from rocserve.planning.plan import Plan, PlanFor
from rocserve.schemas.categories import Categories
from rocserve.schemas.label_sets import LabelSets


@np.errstate(all="ignore")
def check_challengers(plan: PlanFor[CompareRequest], gate: Gate, replan: Callable[[CompareRequest], Plan]) -> None:
    """A challenger that is null on the hard rows would win, because the baseline loses those rows too."""
    columns = plan.columns
    baseline = [column.name for column in columns].index(gate.baseline) if gate.baseline else 0
    challengers = columns[:baseline] + columns[baseline + 1 :]
    found = {each: [null for _, null in missing_outputs(each) if null.any()] for each in challengers}
    nulls = {each: reduce(np.logical_or, masks) for each, masks in found.items() if masks}
    if not nulls:
        return
    restored = replan(_with_placeholders(plan.request, nulls, plan))
    nulls = {column: restored.row_filter.of(null) for column, null in nulls.items()}
    is_multilabel = isinstance(restored.labels.column, np.ndarray)
    silent = np.logical_or.reduce([null if is_multilabel else _by_row(null) for null in nulls.values()])
    full = Rows.of_plan(restored)
    kept = _without(full, silent)
    if drops_few(*(np.hstack([each.observations for each in rows.classes]) for rows in (kept, full))):
        return
    views = [views_of(rows)[baseline] for rows in (kept, full)]
    for metric in gate.deciding:
        after, before = (view.once(statistic_at, gate.path(metric)) for view in views)
        if is_biased(after, before, gate.margin(metric), len(gate.deciding)):
            rows = {each: full.sample.total_where(_by_row(null), full.sample.counts)[0] for each, null in nulls.items()}
            worst = max(rows, key=rows.__getitem__)
            message = (
                f"{echo(worst.name)} has nulls in {rows[worst]:,.0f} of {full.sample.observations[0]:,.0f} rows, and "
                f"they are not missing at random: without them, the baseline's `{metric}` is {after.value[0]:.3f} "
                f"instead of {before.value[0]:.3f}. Fill in the fallback that production would serve, or filter the "
                "rows first."
            )
            if isinstance(worst.column, Categories):
                message += " If the model gave no answer, list null in `abstain`, which keeps those rows."
            raise invalid(worst.path, message)


def _by_row(null: Bools) -> Bools:
    return null if null.ndim == 1 else np.asarray(null.any(axis=1))


def _with_placeholders(request: CompareRequest, nulls: dict[OutputColumn, Bools], plan: Plan) -> CompareRequest:
    """The request with any valid output in place of these nulls, so that planning keeps their rows."""
    assert plan.row_filter.kept is not None
    models, kept_row = list(request.models or ()), plan.row_filter.kept[0]
    for output, null in nulls.items():
        source = np.where(_by_row(null), kept_row, np.arange(len(null)))
        index = int(output.path[1])
        filled = {field: _at_rows(column, source) for field, column in columns_of(models[index]).items()}
        models[index] = models[index].model_copy(update=filled)
    return request.model_copy(update={"models": models})


def _at_rows(column: Column, rows: Ints) -> Column:
    if isinstance(column, Categories):
        return replace(column, codes=column.codes[rows])
    if isinstance(column, LabelSets):
        return column.take(rows)
    return np.nan_to_num(column[rows])  # A multilabel problem keeps rows that have some null cells.


def _without(rows: Rows, missing: Bools) -> Rows:
    """The rows without some of them, or without some cells of a multilabel problem."""
    if missing.ndim == 1:
        return replace(rows, sample=rows.sample.take(np.flatnonzero(~missing)))
    truth = rows.plan.truth
    known = ~missing if truth.known is None else truth.known & ~missing
    return replace(rows, plan=replace(rows.plan, truth=replace(truth, known=known, actual=truth.actual & known)))
