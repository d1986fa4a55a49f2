"""The alarms of `/monitor`: the series that are watched, and their episodes."""

from collections.abc import Iterator

import numpy as np

from rocserve.core.arrays import Bools, Floats, Ints, sums_by_code
from rocserve.core.contrasts import alarms, drift, outages
from rocserve.core.contrasts.alarms import FEWEST_PERIODS, Episode, WatchedSeries
from rocserve.core.contrasts.drift import BINS, NULL_BIN
from rocserve.endpoints.monitor.columns import BinnedColumn, binned_features, binned_flags, binned_outputs
from rocserve.endpoints.monitor.performance import Performance, labelled_view
from rocserve.endpoints.monitor.plan import MonitorPlan, predicts_classes
from rocserve.lazy import lazy

# With a short reference, the share that is predicted positive may not change by this factor: deciles miss the tail.
_FLAGGED_FACTOR = 2
_CONFIRMED_BY_PSI = ("mean_rank", "rank_spread", "share")
_PERIODS_IN_A_CYCLE = {"hour": 24, "day": 7, "week": 1, "month": 1}


class Monitor:
    """A plan's columns and metrics by period, and the alarms that follow from them."""

    def __init__(self, plan: MonitorPlan) -> None:
        request, periods = plan.request, plan.periods
        self.plan, self.periods = plan, periods
        self.outputs, self.features, self.flags = binned_outputs(plan), binned_features(plan), binned_flags(plan)
        # A binary problem's predictions have only the share that is positive, which `flags` covers.
        outputs = [] if plan.truth.kind == "binary" and plan.has_predictions else self.outputs
        self._columns = [*outputs, *self.features, *filter(None, [self.flags])]

        self.has_deadline = request.labelled_until is not None or request.label_delay is not None
        """Whether the request says by when labels have come."""
        has_final_labels = periods.labels_are_due & (self.has_deadline | ~self.labels_lag)
        self.performance = Performance(plan, labelled_view(plan, periods.rows, periods.dropped), has_final_labels)
        self._overall = WatchedSeries.joined([self.performance.series(name) for name in plan.gate.metrics])
        self._classes = list(self.performance.of_classes())

        has_value = self._overall.size > 0
        in_reference = has_value[:, : periods.reference]
        self.judged: Bools = periods.is_later & has_value[in_reference.any(axis=1)].any(axis=0)
        """The later periods that are judged on their labels."""
        self.is_undefined: Bools = self.performance.has_both_classes & ~has_value.any(axis=0)
        """The periods that have labels enough, but no value of any deciding metric."""
        self.reference_with_labels = int(in_reference.sum(axis=1).max())
        self.reference_with_rows = int(np.count_nonzero(periods.rows.observations[: periods.reference]))

        degrading = [self._overall, *self._classes]
        degrading += self.performance.of_segments() if self.reference_with_labels else ()
        drifting = [self._series_of(each) for each in self._columns if self.reference_with_rows >= FEWEST_PERIODS]
        self.watched = WatchedSeries.joined(degrading + drifting)
        self._critical_values = self.watched.critical_values(periods.reference)
        self._column_of_series = np.array(
            [-1] * sum(each.subject.size for each in degrading)
            + [at if of["metric"] in _CONFIRMED_BY_PSI else -1 for at, own in enumerate(drifting) for of in own.subject]
        )
        """The position of the column whose PSI must confirm each series' alarms, or -1."""

    @lazy
    def episodes(self) -> list[Episode]:
        """The alarms in the order in which they were raised."""
        found = alarms.find_episodes(self.watched, self.periods.reference, self._critical_values, self._exceeds_psi)
        if 0 < self.reference_with_rows < FEWEST_PERIODS:
            found += self._drift_of_single_periods()
        return sorted([*found, *self._outages()], key=lambda each: each.raised)

    @lazy
    def labels_lag(self) -> Bools:
        """The later periods in which some range of the scores, or some predicted class, lacks its usual labels."""
        periods, is_labelled = self.periods, self.plan.is_labelled
        lags = np.zeros(periods.count, bool)
        if is_labelled is None:
            return lags
        for column in self.outputs:
            codes = periods.rows.codes_by_slice(2 * column.bin_of_row + is_labelled)
            counts = sums_by_code(codes, periods.rows.counts, 2 * BINS * periods.count).reshape(BINS, 2, -1)
            lags |= drift.labels_lag(counts[:, 1], counts.sum(axis=1), periods.reference)
        return lags & periods.is_later

    def _series_of(self, column: BinnedColumn) -> WatchedSeries:
        about, reference = {"kind": "drifted", **column.about}, self.periods.reference
        mass, size = column.by_period.mass, np.nan_to_num(column.by_period.size) * self.periods.is_finished
        if column is self.flags:
            return drift.flagged_series(about, mass, size, reference)
        if column.categories is None:
            of_values = drift.rank_series(about, mass, size, reference)
        else:
            categories = [{"category" if "feature" in about else "label": name} for name in column.categories]
            of_values = drift.share_series(about, mass, size, reference, categories)
        can_be_null = "feature" in about or (column.categories is not None and self.plan.request.abstains)
        return WatchedSeries.joined([drift.null_series(about, mass, size), of_values]) if can_be_null else of_values

    @lazy
    def _cumulative_counts(self) -> Floats:
        """The cumulative histograms of all earlier periods, with the shape (bins, columns, periods + 1).

        Weights are scaled to a mean of 1 in the reference.
        """
        mass = np.stack([column.by_period.mass[:NULL_BIN] for column in self._columns], axis=1)
        rows = self.periods.reference_rows
        return np.insert(mass * (rows.observations / rows.total(rows.mass)), 0, 0, axis=2).cumsum(axis=2)

    def _exceeds_psi(self, series: Ints, start: Ints, end: Ints) -> Bools:
        column = self._column_of_series[series]
        if not (is_needed := column >= 0).any():
            return ~is_needed
        counts = self._cumulative_counts
        window, reference = counts[:, column, end] - counts[:, column, start], counts[:, column, self.periods.reference]
        return ~is_needed | (drift.stability_of_counts(window, reference) > self.plan.request.max_psi)

    def _drift_of_single_periods(self) -> Iterator[Episode]:
        """Drift by sampling error alone, since a short reference does not show how much periods ordinarily vary."""
        periods, sizes, most = self.periods, self.periods.rows.observations, self.plan.request.max_psi
        is_due = periods.is_later & periods.is_finished & (sizes > 0)
        alpha = self.plan.alpha / max(int(np.count_nonzero(is_due)) * (1 + len(self.features)), 1)
        # The first minutes of a day do not end the alarm of the day before.
        is_large = sizes >= alarms.usual_size(sizes[None, : periods.reference]) / 2
        for column in self._columns:
            if column is self.flags:
                now, usual = (drift.flagged_share(each, alpha) for each in (column.by_period, column.in_reference))
                moved = drift.is_significant_multiple(now, usual, _FLAGGED_FACTOR)
                moved |= drift.is_significant_multiple(usual, now, _FLAGGED_FACTOR)
                metric, before, is_back = "flagged_rate", float(usual.value[0]), is_large
            else:
                now = drift.stability_index(column.by_period, column.in_reference, alpha)
                metric, before, moved, is_back = "psi", 0.0, now.low > most, is_large | (now.high <= most)
            subject = {"kind": "drifted", "metric": metric, **column.about}
            for run, until in outages.runs_until(is_due & moved, is_due & is_back & ~moved):
                yield Episode(subject, run[0], run[0], until, before, float(now.value[run].mean()))

    def _outages(self) -> Iterator[Episode]:
        periods, reference, cycle = self.periods, self.periods.reference, _PERIODS_IN_A_CYCLE[self.plan.request.period]
        rows, labels = periods.rows.observations, self.performance.view.rows.sample.observations
        # Labels that are few only because the rows are few are not a second outage.
        is_in_proportion = labels / rows > labels[:reference].sum() / rows[:reference].sum() / 2
        is_explained = outages.is_low(rows, reference) | (outages.is_low(labels, reference) & is_in_proportion)
        labels_are_due = periods.labels_are_due & ~is_explained & self.has_deadline
        for metric, volume, is_due in (("rows", rows, periods.is_finished), ("labels", labels, labels_are_due)):
            yield from outages.find_outages({"kind": "missing", "metric": metric}, volume, is_due, reference, cycle)

    def shows_fall_to_chance(self) -> bool:
        """Whether the judged periods are many and large enough for a model that guesses to have raised an alarm."""
        has_collapse_rule = self._classes or np.isfinite(self._overall.chance).any()
        if not has_collapse_rule and self.reference_with_labels < FEWEST_PERIODS:
            return False
        # The periods of an episode that has ended say nothing about the model as it is now.
        is_calm, overall = np.ones(self.periods.count, bool), self._overall.subject.tolist()
        for each in self.episodes:
            is_calm[each.since : each.until] &= each.subject not in overall
        headline = self.performance.series("accuracy" if predicts_classes(self.plan) else "auc")
        series = WatchedSeries.joined([headline, *self._classes])
        return alarms.shows_fall_to_chance(series, is_calm, self.periods.reference, self._critical_values)
