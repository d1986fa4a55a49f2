"""The labelled rows by period: their metrics, the series that can raise `degraded`, and the changes in each period."""

from collections.abc import Iterator, Sequence

import numpy as np

from rocserve.core.arrays import TINY, Amount, Bools, Floats, Ints, any_of, sums_by_code
from rocserve.core.contrasts.alarms import Subject, WatchedSeries
from rocserve.core.contrasts.comparison import difference, holm
from rocserve.core.contrasts.period_means import mean_over_periods, period_sizes
from rocserve.core.contrasts.significance import DifferenceTest
from rocserve.core.counting.sample import Sample
from rocserve.core.inference.statistic import Statistic
from rocserve.endpoints.compare.differences import Contrast
from rocserve.endpoints.compare.verdicts import Judgement, TestedDifference
from rocserve.endpoints.monitor.plan import MonitorPlan, predicts_classes
from rocserve.errors import Path
from rocserve.evaluation.compared import compared_names, statistic_at
from rocserve.evaluation.rows import Rows
from rocserve.evaluation.views import AverageView, BinaryView, View, views_of
from rocserve.evaluation.warnings import Warnings
from rocserve.frozen import frozen
from rocserve.lazy import lazy
from rocserve.metrics import AREAS, METRICS

_AT_THRESHOLD = ("precision", "recall", "fpr", "f1")


def labelled_view(plan: MonitorPlan, sample: Sample, dropped: Floats, whole: View | None = None) -> View:
    """The model on those rows of a sample that have a label."""
    known = sample if plan.is_labelled is None else sample.take(np.flatnonzero(sample.of(plan.is_labelled)))
    return views_of(Rows(plan, known, dropped), [whole] if whole else None)[0]


def compared_metrics(plan: MonitorPlan) -> list[str]:
    return list(dict.fromkeys([*compared_names(plan, _AT_THRESHOLD), *plan.gate.metrics]))


def margin_of(plan: MonitorPlan, metric: str) -> float:
    return float(plan.gate.margin(metric) if metric in plan.gate.deciding else plan.gate.veto_margin(metric))


@frozen
class Performance:
    """The labelled rows of one group or of several segments. Slice `g * periods + p` is group g in period p."""

    plan: MonitorPlan
    view: View
    has_final_labels: Bools
    """The periods whose labels may be used."""

    @property
    def in_reference(self) -> Bools:
        return self.has_final_labels & ~self.plan.periods.is_later

    @property
    def has_both_classes(self) -> Bools:
        """The periods of a binary problem with final labels of both classes, for all rows as one group."""
        return self.has_final_labels & (isinstance(self.view, BinaryView) and self.view.truth.has_both_classes)

    def _by_group(self, values: Amount) -> Floats:
        return np.broadcast_to(values, self.view.slices).reshape(-1, self.plan.periods.count)

    def _shares(self, classes: Ints) -> Floats:
        """Each class's share of the reference's labels or predictions, as classes by groups. Abstention is last."""
        sample, width = self.view.rows.sample, len(self.plan.truth.classes) + 1
        mass = sums_by_code(sample.codes_by_slice(classes), sample.mass, width * sample.slices)
        by_group: Floats = mass.reshape(width, -1, self.plan.periods.count) @ self.in_reference
        by_group /= by_group.sum(axis=0) + TINY
        return by_group

    @lazy
    def _predicted_shares(self) -> Floats:
        return self._shares(self.view.model.predicted)

    @lazy
    def _prevalence(self) -> Floats:
        """Each group's prevalence in the reference of a binary problem, unless the request sets one."""
        assert isinstance(self.view, BinaryView)
        positives, negatives = (self._by_group(mass) @ self.in_reference for mass in self.view.truth.masses)
        own = np.where((positives > 0) & (negatives > 0), positives / (positives + negatives), 0.5)
        return np.full(own.size, self.plan.prevalence or own)

    @lazy
    def _at_one_prevalence(self) -> View:
        if self.plan.prevalence or not isinstance(self.view, BinaryView):
            return self.view
        return self.view.at_prevalence(self._prevalence.repeat(self.plan.periods.count), None)

    def statistic(self, metric: str) -> Statistic:
        """A metric as it is judged: at the reference's prevalence, so that a season of more positives is no change."""
        view = self._at_one_prevalence if METRICS[metric].depends_on_prevalence else self.view
        return view.once(statistic_at, (metric,))

    def series(self, metric: str, groups: Sequence[Subject] = ({},), margin: float | None = None) -> WatchedSeries:
        """A series for each group. `groups` has the members by which an alarm names them."""
        statistic, about = self.statistic(metric), METRICS[metric]
        value, error, size = map(self._by_group, _summarized(statistic))
        subjects = [{"kind": "degraded", "metric": metric, **group} for group in groups]
        margin, size = margin_of(self.plan, metric) if margin is None else margin, size * self.has_final_labels
        chance = self._chance(metric)
        return WatchedSeries.of(subjects, value, error, size, margin, -about.sign, chance=chance, bounds=about.bounds)

    def _chance(self, metric: str) -> Amount:
        """A metric's value if the same predictions were made at random; NaN if the collapse rule does not apply."""
        is_binary = isinstance(self.view, BinaryView)
        if metric not in ("accuracy", *("recall", "specificity") * is_binary):
            return 0.5 if metric == "auc" else np.nan
        if not is_binary:
            return np.sum(self._shares(self.view.rows.actual) * self._predicted_shares, axis=0)
        specificity, recall = self._predicted_shares
        accuracy = self._prevalence * recall + (1 - self._prevalence) * specificity
        return {"accuracy": accuracy, "recall": recall, "specificity": specificity}[metric]

    def of_classes(self) -> Iterator[WatchedSeries]:
        """The recall of each class, for all rows as one group."""
        view, margin, classes = self.view, self.plan.gate.class_margin, self.plan.truth.classes
        if not predicts_classes(self.plan) or margin >= 1:
            return
        if not isinstance(view, AverageView):
            # The recall of a binary problem's negative class is its specificity.
            for metric, about in {"recall": {"label": classes[0]}, "specificity": {}}.items():
                if metric not in self.plan.gate.metrics:
                    yield self.series(metric, [about], margin)
            return
        recalls = [_summarized(each.once(statistic_at, ("recall",))) for each in view.classes]
        value, error, size = (view.by_class(column).T for column in zip(*recalls, strict=True))
        subjects = [{"kind": "degraded", "metric": "recall", "label": label} for label in classes]
        chance = self._predicted_shares[:-1, 0]
        yield WatchedSeries.of(subjects, value, error, size * self.has_final_labels, margin, chance=chance)

    def of_segments(self) -> Iterator[WatchedSeries]:
        plan, periods = self.plan, self.plan.periods
        for column in plan.segments:
            slices = len(column.conditions) * periods.count
            codes = column.partition.value_of_row.astype(np.intp) * periods.count + periods.of_row
            view = labelled_view(plan, plan.sample.sliced(codes, slices), np.zeros(slices), self.view)
            own = Performance(plan, view, self.has_final_labels)
            for metric in plan.gate.metrics:
                yield own.series(metric, [{"conditions": each} for each in column.conditions])

    def changes(self, judged: Bools) -> dict[str, TestedDifference] | None:
        """Each judged period minus the reference's mean, with intervals that are Bonferroni-adjusted over periods."""
        if not any_of(judged):
            return None
        plan, tests = self.plan, int(np.count_nonzero(judged))
        contrasts: dict[Path, Contrast] = {}
        for metric in compared_metrics(plan):
            if plan.has_scores or metric not in AREAS:
                statistic = self.statistic(metric)
                usual = mean_over_periods(statistic, self.in_reference, judged.size)
                test = DifferenceTest.of(difference(statistic.only(judged, ""), usual), plan.alpha / tests)
                contrasts[metric,] = Contrast(test, test.p_value, holm(test.p_value, tests))
        # The gate's warning that a period is too small to pass is dropped: a period need not pass.
        judgement = Judgement.of(Warnings(judged.size, []), plan.gate, contrasts, misses_constraints=False)
        return {str(path[0]): judgement.difference(path) for path in contrasts}


def _summarized(statistic: Statistic) -> tuple[Floats, Floats, Floats]:
    """All that the alarm rule needs of a statistic: its value, standard error and size."""
    return statistic.value, statistic.standard_error().value, period_sizes(statistic)
