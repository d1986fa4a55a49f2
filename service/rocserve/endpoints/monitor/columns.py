"""The model's outputs and its features, each in a few bins that the reference defines. Drift is measured on these."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rocserve.core.arrays import Amount, Floats, Ints, sums_by_code
from rocserve.core.contrasts.drift import Histogram
from rocserve.core.counting.quantiles import quantile_edges, range_of
from rocserve.core.counting.sample import Sample
from rocserve.core.threads import is_worth_a_thread, on_two_cores
from rocserve.endpoints.monitor.plan import MonitorPlan
from rocserve.endpoints.monitor.watching import Subject
from rocserve.lazy import lazy
from rocserve.schemas.categories import Categories, DistinctNames, recode, to_categories

# Deciles or the ten commonest categories, then a bin for all other categories, and last one for nulls.
_VALUES, BINS = 10, 12
_OTHERS, _NULL = _VALUES, BINS - 1
# Of categories that tie, this many are spelled to choose among them by name, so that the order of rows plays no part.
_CANDIDATES = 100
_LARGEST = np.finfo(np.float32).max


@dataclass(frozen=True, eq=False)
class BinnedColumn:
    about: Subject
    """The members by which an alarm names this column."""
    periods: Histogram
    reference_sample: Sample
    categories: Sequence[str] | None = None
    """The names of the first bins; None if the column is numeric."""

    @lazy
    def reference(self) -> Histogram:
        sample = self.reference_sample
        return Histogram(sample, sample.of(self.periods.bin_of_row), self.periods.bins)


@dataclass(frozen=True, eq=False)
class Binning:
    plan: MonitorPlan
    by_period: Sample
    reference: Sample

    def outputs(self) -> Iterator[BinnedColumn]:
        """The scores of a binary problem; or else the predictions, and their confidences if there are any."""
        (output,), truth = self.plan.outputs, self.plan.truth
        if truth.kind == "binary" and output.scores is not None:
            yield self._numeric({"output": "scores"}, output.scores)
            return
        names = truth.classes if truth.kind != "binary" else ["", *truth.classes]
        # An abstention is a null prediction.
        codes = np.append(np.arange(len(names)), -1).take(output.predicted)
        yield self._categorical({"output": "predictions"}, Categories(codes, DistinctNames(names)))
        if output.confidences is not None:
            yield self._numeric({"output": "confidences"}, output.confidences)

    def flags(self) -> BinnedColumn | None:
        """Whether each row of a binary problem is predicted positive, if any threshold or prediction says so."""
        (output,) = self.plan.outputs
        if self.plan.truth.kind != "binary" or not self.plan.options.has_decisions:
            return None
        flags = Histogram(self.by_period, output.predicted.view(np.int8), 2)
        return BinnedColumn({"output": "predictions"}, flags, self.reference)

    def features(self) -> list[BinnedColumn]:
        request, kept = self.plan.request, self.plan.row_filter.of

        def binned(named: tuple[str, Categories | Floats]) -> BinnedColumn:
            name, values = named
            if isinstance(values, Categories):
                column = self._categorical({"feature": name}, Categories(kept(values.codes), values.names))
            else:
                column = self._numeric({"feature": name}, kept(values))
            column.periods.mass  # noqa: B018 (counted here, on this thread)
            return column

        named: list[tuple[str, Categories | Floats]] = [*(request.features or {}).items()]
        named += (request.numeric_features or {}).items()
        is_shared = len(named) > 1 and is_worth_a_thread(self.by_period.rows)
        return list((on_two_cores if is_shared else map)(binned, named))

    def _numeric(self, about: Subject, values: Floats) -> BinnedColumn:
        # At float32 precision, a change of storage type is no drift.
        single: Amount = values.astype(np.float32)
        usual = self.reference.of(single).clip(-_LARGEST, _LARGEST).astype(np.float64)
        is_known = ~np.isnan(usual)
        edges = quantile_edges(self.reference, usual, _VALUES, None if is_known.all() else is_known)
        if not edges.size and is_known.any():
            # The reference has a single value, and others lie to either side of it.
            only = np.float32(usual[is_known.argmax()])
            edges = np.array([np.nextafter(only, -np.inf), only], np.float64)
        bins = range_of(single, edges)
        np.putmask(bins, np.isnan(single), _NULL)
        return self._column(about, bins)

    def _categorical(self, about: Subject, column: Categories) -> BinnedColumn:
        if not isinstance(column.names, DistinctNames):
            column = recode(column.codes, to_categories(list(column.names)))
        names, codes = column.names, self.reference.of(column.codes).astype(np.intp)
        mass = sums_by_code(codes + 1, self.reference.mass, len(names) + 1)[1:]
        candidates = [code for code in np.argsort(-mass, kind="stable")[:_CANDIDATES].tolist() if mass[code]]
        commonest = sorted(candidates, key=lambda code: (-mass[code], names[code]))[:_VALUES]
        bin_of_code = np.full(len(names) + 1, _OTHERS, np.uint8)
        bin_of_code[commonest], bin_of_code[-1] = np.arange(len(commonest)), _NULL
        return self._column(about, bin_of_code.take(column.codes), [names[code] for code in commonest])

    def _column(self, about: Subject, bins: Ints, categories: Sequence[str] | None = None) -> BinnedColumn:
        return BinnedColumn(about, Histogram(self.by_period, bins, BINS), self.reference, categories)
