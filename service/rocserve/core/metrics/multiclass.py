"""Multiclass and multilabel metrics that are not averages over the classes."""

from dataclasses import replace
from functools import partial
from typing import Protocol

import numpy as np

from rocserve.core.arrays import Bools, Floats, Ints, clipped, sums_by_code, sums_elsewhere
from rocserve.core.counting.cells import Cells, DistinctRows
from rocserve.core.counting.sample import Sample
from rocserve.core.counting.tally import Counts
from rocserve.core.inference import corrections
from rocserve.core.inference.influence import Influence
from rocserve.core.inference.statistic import NON_NEGATIVE, UNIT, Statistic, mean_over_rows
from rocserve.core.metrics.confusion import BinaryConfusion
from rocserve.core.metrics.count_formulas import FLAGGED_RATE, PRECISION, RECALL, CountFormula
from rocserve.frozen import frozen
from rocserve.lazy import lazy


class PredictedRows(Protocol):
    """One model's predictions for some rows, as the metrics of whole rows read them."""

    @property
    def sample(self) -> Sample: ...
    @property
    def is_right(self) -> Bools: ...
    @property
    def is_in_top_k(self) -> Bools: ...
    @property
    def matrix(self) -> "ConfusionMatrix": ...
    @property
    def answers(self) -> BinaryConfusion:
        """The confusion of "the best guess is right" against "it is given as an answer"."""

    @property
    def counts(self) -> Counts:
        """In a multilabel problem, each row's own numbers of true, missed and false labels."""

    def macro_average(self, metric: str) -> Statistic: ...


def accuracy(rows: PredictedRows) -> Statistic:
    return fraction_of_rows(rows.sample, rows.is_right)


def top_k_accuracy(rows: PredictedRows) -> Statistic:
    return fraction_of_rows(rows.sample, rows.is_in_top_k)


def coverage(rows: PredictedRows) -> Statistic:
    return rows.answers.statistic(FLAGGED_RATE)


def selective_accuracy(rows: PredictedRows) -> Statistic:
    return replace(rows.answers.statistic(PRECISION), reason="no row is answered")


def exact_match(rows: PredictedRows) -> Statistic:
    return fraction_of_rows(rows.sample, rows.counts.fn + rows.counts.fp == 0)


def hit_rate(rows: PredictedRows) -> Statistic:
    return fraction_of_rows(rows.sample, rows.counts.tp > 0)


def set_size(rows: PredictedRows) -> Statistic:
    return mean_over_rows(rows.sample, rows.counts.tp + rows.counts.fp, NON_NEGATIVE)


def samples_average(rows: PredictedRows, metric: CountFormula) -> Statistic:
    """The mean of each row's own metric. An undefined one counts as 0, as with scikit-learn's `zero_division=0`."""
    mean = mean_over_rows(rows.sample, np.nan_to_num(metric(rows.counts)), UNIT)
    # The precision of top-k lists that all hit is 1 / k in every row, which shows no spread.
    least = partial(
        corrections.limits_without_spread, mean.value, mean.size.observations, corrections.PSEUDO_COUNT_OF_COUNTS
    )
    return mean.corrected(least_interval=least)


def fraction_of_rows(sample: Sample, holds: Bools) -> Statistic:
    """The weighted fraction of rows where `holds` is true, with the confidence interval of a proportion."""
    recall = BinaryConfusion.of_rows(sample, np.ones(sample.rows, bool), holds).statistic(RECALL)
    return replace(recall, reason="there are no rows")


def among_best(scores: Floats, actual: Ints, best: int, higher_is_better: bool) -> Bools:
    """Whether each row's class is among its `best` scores. Of equal scores the earlier column wins, as in argmax."""
    own = np.take_along_axis(scores, actual[:, None], axis=1)
    ahead = scores > own if higher_is_better else scores < own
    ahead |= (scores == own) & (np.arange(scores.shape[1]) < actual[:, None])
    return np.count_nonzero(ahead, axis=1) < best  # type: ignore[no-any-return, unused-ignore]


@frozen
class ConfusionMatrix:
    """The multiclass confusion matrix of each slice, kept sparse: an actual and a predicted class for each cell.

    An abstention is predicted as `classes`: one more category, which no row truly has.
    """

    rows: DistinctRows
    actual: Ints
    predicted: Ints
    classes: int

    def dense(self) -> tuple[Floats, Floats]:
        """The weighted counts, as slices by actual by predicted classes; and each actual class's abstentions."""
        sample, classes, is_answered = self.rows.cells.sample, self.classes, self.predicted < self.classes
        row, mass = self.rows.slice_of_cell * classes + self.actual, self.rows.cells.mass * sample.unit
        codes = (row * classes + self.predicted)[is_answered]
        counts = sums_by_code(codes, mass[is_answered], sample.slices * classes**2).reshape(-1, classes, classes)
        return counts, sums_by_code(row, mass * ~is_answered, sample.slices * classes).reshape(-1, classes)

    def kappa(self) -> Statistic:
        """Cohen's (1960) kappa: (p_o - p_e) / (1 - p_e), from the observed and the chance agreement."""
        actual, predicted, beyond_chance, gradient = self._agreement
        possible, repeat = _unlike(actual, predicted), self.rows.cells.layout.repeat
        value = beyond_chance / possible
        gradient = (gradient + repeat(value) * self._outer_sum(predicted, actual)) / repeat(possible)
        return self._statistic(value, gradient, "the labels and the predictions are all the same")

    def mcc(self) -> Statistic:
        """The Matthews correlation coefficient, for any number of classes (Gorodkin 2004)."""
        actual, predicted, beyond_chance, gradient = self._agreement
        mixed_actual, mixed_predicted = _unlike(actual, actual), _unlike(predicted, predicted)
        possible, repeat = np.sqrt(mixed_actual * mixed_predicted), self.rows.cells.layout.repeat
        value = beyond_chance / possible
        mixing = self._outer_sum(actual / mixed_actual[:, None], predicted / mixed_predicted[:, None])
        gradient = gradient / repeat(possible) + repeat(value) * mixing
        return self._statistic(value, gradient, "the labels, or the predictions, are all the same")

    def _in_slice(self, classes: Ints) -> Ints:
        return self.rows.slice_of_cell * (self.classes + 1) + classes

    def _totals(self, classes: Ints) -> Floats:
        """The mass of each class in one of the two columns, as slices by classes."""
        cells = self.rows.cells
        totals = sums_by_code(self._in_slice(classes), cells.mass, cells.sample.slices * (self.classes + 1))
        return totals.reshape(-1, self.classes + 1)

    def _outer_sum(self, by_actual: Floats, by_predicted: Floats) -> Floats:
        return by_actual.take(self._in_slice(self.actual)) + by_predicted.take(self._in_slice(self.predicted))

    @lazy
    def _total(self) -> Floats:
        return self.rows.cells.total(self.rows.cells.mass)

    @lazy
    def _agreement(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The true and the predicted class proportions, the numerator of Cohen's kappa, and its gradient."""
        cells, is_right = self.rows.cells, self.actual == self.predicted
        actual, predicted = (self._totals(each) / self._total[:, None] for each in (self.actual, self.predicted))
        beyond_chance = _unlike(actual, predicted) - cells.total(cells.mass * ~is_right) / self._total
        return actual, predicted, beyond_chance, is_right - self._outer_sum(predicted, actual)

    def _statistic(self, value: Floats, gradient: Floats, reason: str) -> Statistic:
        cells, repeat = self.rows.cells, self.rows.cells.layout.repeat
        centred = gradient - repeat(cells.total(gradient * cells.mass) / self._total)
        is_rarer = self.actual != repeat(self._totals(self.actual).argmax(axis=1))
        size = cells.size(is_rarer.astype(np.float64))
        size = size._replace(observations=size.observations + (size.observations == 0))
        influence = Influence({cells: centred / repeat(self._total)})
        return Statistic(clipped(value + 0 * value, -1.0, 1.0), influence, size, (-1.0, 1.0), reason)


def _unlike(first: Floats, second: Floats) -> Floats:
    """The probability that two classes differ, if one is drawn from each of two distributions."""
    return np.vecdot(first, sums_elsewhere(second))  # type: ignore[no-any-return]


@frozen
class BalancedClasses:
    """Rows reweighted to equal class weights. The macro ROC AUC is then that of Hand and Till (2001)."""

    observed: Sample
    actual: Ints

    @lazy
    def _classes(self) -> Ints:
        return self.observed.codes_by_slice(self.actual)

    def _class_totals(self, values: Floats | None) -> Floats:
        """At each row, the total of its class in its slice."""
        return sums_by_code(self._classes, values, 0)[self._classes]

    @lazy
    def sample(self) -> Sample:
        if not self.observed.rows:
            return self.observed
        return self.observed.weighted(
            self.observed.filled(self.observed.weights) / self._class_totals(self.observed.mass)
        )

    def on_observed_rows(self, statistic: Statistic) -> Statistic:
        """A statistic of the balanced rows, with its influence on the observed rows. Class weights are fixed."""
        values, mass = statistic.influence.by_row(self.sample), self.sample.filled(self.sample.mass)
        values -= self._class_totals(values * mass) / self._class_totals(mass)
        values *= mass / self.observed.filled(self.observed.mass)
        return replace(statistic, influence=Influence({Cells.of_rows(self.observed): values}))
