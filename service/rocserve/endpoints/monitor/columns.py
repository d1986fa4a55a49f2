"""The model's outputs and its features, each in a few bins that the reference defines. Drift is measured on these."""

from collections.abc import Sequence

import numpy as np

from rocserve.core.arrays import Amount, Floats, Ints, sums_by_code
from rocserve.core.contrasts.alarms import Subject
from rocserve.core.contrasts.drift import NULL_BIN, OTHERS_BIN, VALUE_BINS, Histogram
from rocserve.core.counting.quantiles import quantile_edges, range_of
from rocserve.core.threads import shared_map
from rocserve.endpoints.monitor.periods import Periods
from rocserve.endpoints.monitor.plan import MonitorPlan
from rocserve.frozen import frozen
from rocserve.lazy import lazy
from rocserve.schemas.categories import Categories, DistinctNames, recode, to_categories

# Of categories that tie, this many are spelled to choose among them by name, so that the order of rows plays no part.
_CANDIDATES = 100
_LARGEST = np.finfo(np.float32).max


@frozen
class BinnedColumn:
    periods: Periods
    about: Subject
    """The members by which an alarm names this column."""
    bin_of_row: Ints
    categories: Sequence[str] | None = None
    """The names of the first bins; None if the column is numeric."""

    @lazy
    def by_period(self) -> Histogram:
        return Histogram(self.periods.rows, self.bin_of_row)

    @lazy
    def in_reference(self) -> Histogram:
        return Histogram(self.periods.reference_rows, self.periods.reference_rows.of(self.bin_of_row))


def binned_outputs(plan: MonitorPlan) -> list[BinnedColumn]:
    """The scores of a binary problem; or else the predictions, and their confidences if there are any."""
    (output,), truth, periods = plan.outputs, plan.truth, plan.periods
    if truth.kind == "binary" and output.scores is not None:
        return [_numeric(periods, {"output": "scores"}, output.scores)]
    names = truth.classes if truth.kind != "binary" else ["", *truth.classes]
    # An abstention is a null prediction.
    codes = np.append(np.arange(len(names)), -1).take(output.predicted)
    columns = [_categorical(periods, {"output": "predictions"}, Categories(codes, DistinctNames(names)))]
    if output.confidences is not None:
        columns.append(_numeric(periods, {"output": "confidences"}, output.confidences))
    return columns


def binned_flags(plan: MonitorPlan) -> BinnedColumn | None:
    """Whether each row of a binary problem is predicted positive, if any threshold or prediction says so."""
    if plan.truth.kind != "binary" or not plan.options.has_decisions:
        return None
    return BinnedColumn(plan.periods, {"output": "predictions"}, plan.outputs[0].predicted.view(np.int8))


def binned_features(plan: MonitorPlan) -> list[BinnedColumn]:
    kept = plan.row_filter.of
    features: dict[str, Categories | Floats] = {
        **(plan.request.features or {}),
        **(plan.request.numeric_features or {}),
    }

    def binned(name: str) -> BinnedColumn:
        if isinstance(values := features[name], Categories):
            column = _categorical(plan.periods, {"feature": name}, Categories(kept(values.codes), values.names))
        else:
            column = _numeric(plan.periods, {"feature": name}, kept(values))
        column.by_period.mass  # noqa: B018 (counted here, on this thread)
        return column

    return shared_map(binned, list(features), plan.sample.rows)


def _numeric(periods: Periods, about: Subject, values: Floats) -> BinnedColumn:
    # At float32 precision, a change of storage type is no drift.
    single: Amount = values.astype(np.float32)
    usual = periods.reference_rows.of(single).clip(-_LARGEST, _LARGEST).astype(np.float64)
    is_known = ~np.isnan(usual)
    edges = quantile_edges(periods.reference_rows, usual, VALUE_BINS, None if is_known.all() else is_known)
    if not edges.size and is_known.any():
        # The reference has a single value, and others lie to either side of it.
        only = np.float32(usual[is_known.argmax()])
        edges = np.array([np.nextafter(only, -np.inf), only], np.float64)
    bins = range_of(single, edges)
    np.putmask(bins, np.isnan(single), NULL_BIN)
    return BinnedColumn(periods, about, bins)


def _categorical(periods: Periods, about: Subject, column: Categories) -> BinnedColumn:
    if not isinstance(column.names, DistinctNames):
        column = recode(column.codes, to_categories(list(column.names)))
    names, reference = column.names, periods.reference_rows
    mass = sums_by_code(reference.of(column.codes).astype(np.intp) + 1, reference.mass, len(names) + 1)[1:]
    candidates = [code for code in np.argsort(-mass, kind="stable")[:_CANDIDATES].tolist() if mass[code]]
    commonest = sorted(candidates, key=lambda code: (-mass[code], names[code]))[:VALUE_BINS]
    bin_of_code = np.full(len(names) + 1, OTHERS_BIN, np.uint8)
    bin_of_code[commonest], bin_of_code[-1] = np.arange(len(commonest)), NULL_BIN
    return BinnedColumn(periods, about, bin_of_code.take(column.codes), [names[code] for code in commonest])
