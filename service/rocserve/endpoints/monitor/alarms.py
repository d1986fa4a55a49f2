"""The alarms of `/monitor`: everything that is watched, put through the one rule."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rocserve.core.arrays import Bools, Floats, Ints, sums_by_code
from rocserve.core.contrasts import drift, outages
from rocserve.core.contrasts.alarms import (
    FEWEST_PERIODS,
    CriticalValues,
    Series,
    find_episodes,
    shows_fall_to_chance,
    usual_size,
)
from rocserve.core.counting.sample import Sample
from rocserve.endpoints.monitor.columns import BINS, BinnedColumn, Binning
from rocserve.endpoints.monitor.performance import Performance, labelled_view
from rocserve.endpoints.monitor.plan import MonitorPlan, predicts_classes
from rocserve.endpoints.monitor.watching import Found, Subject, Watched
from rocserve.lazy import lazy

# With a short reference, the share that is predicted positive may not change by this factor: deciles miss the tail.
_FLAGGED_FACTOR = 2
_ON_VALUES = ("mean_rank", "rank_spread", "share")


@dataclass(frozen=True, eq=False)
class Monitor:
    """A plan's rows by period, and what follows from them."""

    plan: MonitorPlan

    @lazy
    def binning(self) -> Binning:
        plan, periods = self.plan, self.plan.periods
        by_period = plan.sample.sliced(periods.partition.value_of_row, periods.count)
        return Binning(plan, by_period, plan.sample.take(np.flatnonzero(periods.reference_rows)))

    @property
    def rows(self) -> Sample:
        return self.binning.by_period

    @lazy
    def outputs(self) -> list[BinnedColumn]:
        return list(self.binning.outputs())

    @lazy
    def flags(self) -> BinnedColumn | None:
        return self.binning.flags()

    @lazy
    def features(self) -> list[BinnedColumn]:
        return self.binning.features()

    @lazy
    def labels_lag(self) -> Bools:
        """The later periods in which some range of the scores, or some predicted class, lacks its usual labels."""
        rows, periods, is_labelled = self.rows, self.plan.periods, self.plan.is_labelled
        lags = np.zeros(periods.count, bool)
        if is_labelled is None:
            return lags
        for column in self.outputs:
            codes = rows.codes_by_slice(2 * column.periods.bin_of_row + is_labelled)
            counts = sums_by_code(codes, rows.counts, 2 * BINS * periods.count).reshape(BINS, 2, -1)
            lags |= drift.labels_lag(counts[:, 1], counts.sum(axis=1), periods.reference)
        return lags & periods.is_later

    @property
    def has_deadline(self) -> bool:
        """Whether the request says by when labels have come."""
        return self.plan.request.labelled_until is not None or self.plan.request.label_delay is not None

    @lazy
    def performance(self) -> Performance:
        periods = self.plan.periods
        has_final_labels = periods.labels_are_due & (self.has_deadline | ~self.labels_lag)
        return Performance(self.plan, labelled_view(self.plan, self.rows, periods.partition.dropped), has_final_labels)

    @lazy
    def overall(self) -> Watched:
        """The metrics of all rows."""
        own, metrics = self.performance, self.plan.gate.metrics
        return Watched.joined([Watched(own.series(name), [{"kind": "degraded", "metric": name}]) for name in metrics])

    @lazy
    def classes(self) -> list[Watched]:
        return list(self.performance.of_classes())

    @lazy
    def judged(self) -> Bools:
        """The later periods that are judged on their labels."""
        has_value, later = self.overall.series.size > 0, self.plan.periods.is_later
        return later & has_value[has_value[:, ~later].any(axis=1)].any(axis=0)  # type: ignore[no-any-return, unused-ignore]

    @lazy
    def reference_with_labels(self) -> int:
        return int(np.count_nonzero(self.overall.series.size[:, : self.plan.periods.reference], axis=1).max())

    @lazy
    def reference_with_rows(self) -> int:
        return int(np.count_nonzero(self.rows.observations[: self.plan.periods.reference]))

    @lazy
    def watched(self) -> tuple[Watched, Ints]:
        """All series, and for each the position of the column whose PSI must confirm its alarms, or -1."""
        parts = [self.overall, *self.classes]
        if self.reference_with_labels:
            parts += self.performance.of_segments()
        owners = [-1] * sum(len(part.subjects) for part in parts)
        if self.reference_with_rows >= FEWEST_PERIODS:
            for at, column in enumerate(self._drifting):
                for part in self._series_of(column):
                    parts.append(part)
                    owners += [at if each["metric"] in _ON_VALUES else -1 for each in part.subjects]
        return Watched.joined(parts), np.array(owners)

    @lazy
    def _drifting(self) -> list[BinnedColumn]:
        # A binary problem's predictions have only the share that is positive, which `flags` covers.
        outputs = [] if self.plan.truth.kind == "binary" and self.plan.has_predictions else self.outputs
        return [*outputs, *self.features, *filter(None, [self.flags])]

    def _series_of(self, column: BinnedColumn) -> Iterator[Watched]:
        reference, mass = self.plan.periods.reference, column.periods.mass
        size = np.nan_to_num(column.periods.size) * self.plan.periods.is_finished
        if column is self.flags:
            yield Watched(drift.flagged_series(mass, size, reference), [_drifted(column, "flagged_rate")])
            return
        if "feature" in column.about or (column.categories is not None and self.plan.request.abstains):
            yield Watched(drift.null_series(mass, size), [_drifted(column, "null_rate")])
        if column.categories is None:
            subjects = [_drifted(column, "mean_rank"), _drifted(column, "rank_spread")]
            yield Watched(drift.rank_series(mass, size, reference), subjects)
            return
        member = "category" if "feature" in column.about else "label"
        subjects = [{**_drifted(column, "share"), member: name} for name in column.categories]
        used = np.array([*range(len(subjects)), BINS - 2])
        yield Watched(drift.share_series(mass, size, reference).take(used), [*subjects, _drifted(column, "share")])

    @lazy
    def _critical_values(self) -> CriticalValues:
        return self.watched[0].series.critical_values(self.plan.periods.reference)

    @lazy
    def _cumulative_counts(self) -> Floats:
        """The weight in each bin of values up to each period, as bins by columns by periods. A typical row weighs 1."""
        counts = np.zeros((BINS - 1, len(self._drifting), self.plan.periods.count + 1))
        for at, column in enumerate(self._drifting):
            if column is not self.flags:
                counts[:, at, 1:] = column.periods.mass[:-1]
        reference = self.binning.reference
        counts *= reference.observations / reference.total(reference.mass)
        return counts.cumsum(axis=2)

    def _exceeds_psi(self, series: Ints, start: Ints, end: Ints) -> Bools:
        column = self.watched[1][series]
        if not (is_needed := column >= 0).any():
            return ~is_needed
        counts = self._cumulative_counts
        window, reference = (
            counts[:, column, end] - counts[:, column, start],
            counts[:, column, self.plan.periods.reference],
        )
        return ~is_needed | (drift.stability_of_counts(window, reference) > self.plan.request.max_psi)

    @lazy
    def alarms(self) -> Found:
        watched, reference = self.watched[0], self.plan.periods.reference
        parts = [
            Found(find_episodes(watched.series, reference, self._critical_values, self._exceeds_psi), watched.subjects)
        ]
        if self.reference_with_rows < FEWEST_PERIODS:
            parts += self._drift_of_single_periods()
        return Found.joined([*parts, self._outages()])

    def _drift_of_single_periods(self) -> Iterator[Found]:
        """Drift by sampling error alone, since a short reference does not show how much periods ordinarily vary."""
        periods, columns, most = self.plan.periods, self._drifting, self.plan.request.max_psi
        is_due = periods.is_later & periods.is_finished & (self.rows.observations > 0)
        alpha = self.plan.alpha / max(int(np.count_nonzero(is_due)) * (1 + len(self.features)), 1)
        # The first minutes of a day do not end the alarm of the day before.
        sizes = self.rows.observations[None]
        is_large = sizes >= usual_size(sizes[:, : periods.reference]) / 2
        for column in columns if self.reference_with_rows else ():
            if column is self.flags:
                now, usual = (drift.flagged_share(each, alpha) for each in (column.periods, column.reference))
                moved = np.logical_or(
                    *(drift.is_significant_multiple(*pair, _FLAGGED_FACTOR) for pair in ((now, usual), (usual, now)))
                )
                metric, before, is_back = "flagged_rate", usual.value, is_large
            else:
                now = drift.stability_index(column.periods, column.reference, alpha)
                metric, before, moved, is_back = "psi", np.zeros(1), now.low > most, is_large | (now.high <= most)
            raises = (is_due & moved)[None]
            ends = is_due & is_back & ~raises
            yield Found(
                outages.episodes_between(raises, ends, raises, before, now.value[None]), [_drifted(column, metric)]
            )

    def _outages(self) -> Found:
        periods = self.plan.periods
        amounts = np.array([self.rows.observations, self.performance.view.rows.sample.observations])
        # Labels that are few only because the rows are few are not a second outage.
        (rows, labels), (few_rows, few_labels) = amounts, outages.is_low(amounts, periods.reference)
        usual_rows, usual_labels = amounts[:, : periods.reference].sum(axis=1)
        is_explained = few_rows | (few_labels & (labels / rows > usual_labels / usual_rows / 2))
        is_due = np.array([periods.is_finished, periods.labels_are_due & ~is_explained & self.has_deadline])
        may_raise = periods.is_later.copy()
        may_raise[-1] = False  # Without `as_of`, it may still be unfinished.
        episodes = outages.find_outages(amounts, is_due, may_raise, periods.reference)
        return Found(episodes, [{"kind": "missing", "metric": metric} for metric in ("rows", "labels")])

    def shows_fall_to_chance(self) -> bool:
        """Whether the judged periods are many and large enough for a model that guesses to have raised an alarm."""
        plan, metrics = self.plan, self.plan.gate.metrics
        headline = "accuracy" if predicts_classes(plan) else "auc"
        parts: Sequence[Series] = [self.performance.series(headline), *(each.series for each in self.classes)]
        has_collapse_rule = headline in metrics or bool(self.classes) or np.isfinite(self.overall.series.chance).any()
        # The periods of an episode that has ended say nothing about the model as it is now.
        is_calm, episodes = np.ones(plan.periods.count, bool), self.alarms.episodes
        for at in np.flatnonzero(episodes.series < len(metrics)).tolist():
            is_calm[episodes.since[at] : episodes.until[at]] = False
        can_alarm = has_collapse_rule or self.reference_with_labels >= FEWEST_PERIODS
        return bool(can_alarm) and shows_fall_to_chance(
            Series.joined(parts), is_calm, plan.periods.reference, self._critical_values
        )


def _drifted(column: BinnedColumn, metric: str) -> Subject:
    return {"kind": "drifted", "metric": metric, **column.about}
