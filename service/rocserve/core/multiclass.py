"""Figures that belong to all classes at once, where each row has exactly one."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rocserve.core.arrays import Bools, Floats, Ints, clipped, rows_by_code, sums_by_code, sums_elsewhere
from rocserve.core.cells import Cells, ClassCells, Placement
from rocserve.core.confusion import Confusion
from rocserve.core.influence import Influence
from rocserve.core.metrics import RECALL
from rocserve.core.runs import Runs
from rocserve.core.sample import Sample
from rocserve.core.statistic import Statistic
from rocserve.lazy import lazy


def share_right(sample: Sample, right: Bools) -> Statistic:
    """The share of rows that are right: their recall, were all of them positive."""
    return replace(
        Confusion.of_rows(sample, np.ones(sample.rows, bool), right).statistic(RECALL), reason="there are no rows"
    )


def among_best(scores: Floats, actual: Ints, best: int, higher_is_better: bool) -> Bools:
    """Whether each row's class is among its `best`. Of equal scores the earlier column is better, as in predicting."""
    own = np.take_along_axis(scores, actual[:, None], axis=1)
    ahead = scores > own if higher_is_better else scores < own
    ahead |= (scores == own) & (np.arange(scores.shape[1]) < actual[:, None])
    return np.count_nonzero(ahead, axis=1) < best  # type: ignore[no-any-return, unused-ignore]


@dataclass(frozen=True, eq=False)
class ConfusionMatrix:
    """For each slice, a matrix with a row for each actual class and a column for each predicted one."""

    sample: Sample
    actual: Ints
    predicted: Ints
    classes: int

    @lazy
    def cells(self) -> Cells:
        sample, size = self.sample, self.classes**2
        cell = (
            self.actual.astype(np.intp) * self.classes + self.predicted + sample.repeat(np.arange(sample.slices) * size)
        )
        mass, squares = sample.totals_by(cell, sample.slices * size)
        return Cells(sample, mass, squares, lambda: Placement(cell), Runs.even(sample.slices, size))

    @property
    def mass(self) -> Floats:
        """Slices by actual classes by predicted classes."""
        return self.cells.mass.reshape(-1, self.classes, self.classes)

    @lazy
    def right(self) -> Bools:
        return self.actual == self.predicted  # type: ignore[no-any-return, unused-ignore]

    def confusions(self) -> list[Confusion]:
        """Each class against the rest. Its true negatives are never listed, so the work does not grow with classes."""
        mass = _outcomes(self.mass)
        squares = mass if self.sample.weights is None else _outcomes(self.cells.squares.reshape(self.mass.shape))
        runs = Runs.even(self.sample.slices, 2)
        return [
            Confusion(ClassCells(self.sample, mass[of], squares[of], self._placer(of), runs))
            for of in range(self.classes)
        ]

    @lazy
    def _rows(self) -> tuple[list[Ints], list[Ints]]:
        return rows_by_code(self.actual, self.classes), rows_by_code(self.predicted, self.classes)

    def _placer(self, of: int) -> Callable[[], Placement]:
        def place() -> Placement:
            positives, flagged = self._rows[0][of], self._rows[1][of]
            false_alarms = flagged[~self.right[flagged]]
            rows, slice_of_row = np.concatenate([positives, false_alarms]), self.sample.slice_of_row
            cells = np.concatenate([~self.right[positives], np.full(false_alarms.size, 2 * self.sample.slices)])
            return Placement(cells if slice_of_row is None else cells + 2 * slice_of_row[rows], rows)

        return place

    def kappa(self) -> Statistic:
        """Agreement beyond chance, over the most that is possible (Cohen 1960)."""
        actual, predicted, beyond_chance, gradient = self._agreement
        possible = _unlike(actual, predicted)
        value = beyond_chance / possible
        gradient = (gradient + value * _outer_sum(predicted, actual)) / possible
        return self._statistic(value, gradient, "the labels and the predictions are all the same")

    def mcc(self) -> Statistic:
        """Matthews' correlation, for any number of classes (Gorodkin 2004)."""
        actual, predicted, beyond_chance, gradient = self._agreement
        mixed_actual, mixed_predicted = _unlike(actual, actual), _unlike(predicted, predicted)
        possible = np.sqrt(mixed_actual * mixed_predicted)
        value = beyond_chance / possible
        mixing = _outer_sum(actual / mixed_actual[:, 0], predicted / mixed_predicted[:, 0])
        return self._statistic(
            value, gradient / possible + value * mixing, "the labels, or the predictions, are all the same"
        )

    @lazy
    def _agreement(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The classes' actual and predicted shares; the agreement beyond chance, and its gradient in the shares."""
        shares = self.mass / self._total(self.mass)
        actual, predicted, diagonal = shares.sum(axis=2), shares.sum(axis=1), np.eye(self.classes)
        beyond_chance = _unlike(actual, predicted) - self._total(shares * (1 - diagonal))
        return actual, predicted, beyond_chance, diagonal - _outer_sum(predicted, actual)

    @staticmethod
    def _total(matrices: Floats) -> Floats:
        return matrices.sum(axis=(1, 2), keepdims=True)  # type: ignore[no-any-return, unused-ignore]

    def _statistic(self, value: Floats, gradient: Floats, reason: str) -> Statistic:
        mass, total = self.mass, self._total(self.mass)
        influence = Influence({self.cells: ((gradient - self._total(gradient * mass) / total) / total).ravel()})
        is_rarer = np.arange(self.classes) != mass.sum(axis=2).argmax(axis=1)[:, None]
        size = self.cells.size(is_rarer.repeat(self.classes).astype(np.float64))
        size = size._replace(observations=size.observations + (size.observations == 0))
        return Statistic(clipped((value + 0 * value).ravel(), -1.0, 1.0), influence, size, (-1.0, 1.0), reason)


def _unlike(first: Floats, second: Floats) -> Floats:
    """The chance that a class drawn from each of two sets of shares differs, in a shape that fits the matrices."""
    return np.vecdot(first, sums_elsewhere(second))[:, None, None]  # type: ignore[no-any-return]


def _outer_sum(by_row: Floats, by_column: Floats) -> Floats:
    return by_row[:, :, None] + by_column[:, None, :]


def _outcomes(matrices: Floats) -> Floats:
    """For each class, its cells: a row of tp and fn in each slice, and one of fp and tn."""
    other_columns = sums_elsewhere(matrices)
    outcomes = matrices, other_columns, sums_elsewhere(matrices.mT), sums_elsewhere(other_columns.mT)
    by_outcome = np.stack([outcome.diagonal(axis1=1, axis2=2) for outcome in outcomes])
    return by_outcome.reshape(2, 2, *by_outcome.shape[1:]).transpose(3, 0, 2, 1).reshape(matrices.shape[1], 2, -1)


@dataclass(frozen=True, eq=False)
class BalancedClasses:
    """Rows weighted so that every class counts alike. The macro ROC area is then that of Hand and Till (2001)."""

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
        """A statistic of the balanced rows, given that no class's share can vary."""
        values, mass = statistic.influence.by_row(self.sample), self.sample.filled(self.sample.mass)
        values -= self._class_totals(values * mass) / self._class_totals(mass)
        values *= mass / self.observed.filled(self.observed.mass)
        return replace(statistic, influence=Influence({Cells.of_rows(self.observed): values}))
