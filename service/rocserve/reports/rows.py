"""Some of a plan's rows: their truth, and what one model made of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocserve.core.arrays import Floats, Ints, renumber, sums_by_code, sums_elsewhere
from rocserve.core.confusion import Confusion
from rocserve.core.multiclass import Matrix
from rocserve.core.sample import Sample
from rocserve.lazy import lazy
from rocserve.planning.outputs import Output
from rocserve.planning.plan import Plan


@dataclass(frozen=True, eq=False)
class Rows:
    """Some of a plan's rows, and their truth."""

    plan: Plan
    sample: Sample
    dropped: int

    def of(self, column: NDArray[Any]) -> NDArray[Any]:
        return column if self.sample.origin is None else column[self.sample.origin]

    def take(self, rows: Ints, dropped: float) -> "Rows":
        return Rows(self.plan, self.sample.take(rows), int(dropped))

    @lazy
    def actual(self) -> NDArray[Any]:
        return self.of(self.plan.truth.actual)

    @lazy
    def groups(self) -> tuple[Ints, Ints]:
        """The groups that have rows here, and each row's position among them."""
        assert self.plan.groups is not None
        return renumber(self.of(self.plan.groups))

    @lazy
    def masses(self) -> list[list[float]]:
        """For each class, the mass of its positives and of its negatives."""
        return self.observations if self.sample.weights is None else self._by_class(self.sample.mass)

    @lazy
    def observations(self) -> list[list[float]]:
        return self._by_class(self.sample.counts)

    def _by_class(self, amounts: Floats | None) -> list[list[float]]:
        truth, actual = self.plan.truth, self.actual
        if truth.kind == "multiclass":
            positives = sums_by_code(actual, amounts, len(truth.classes))
            sides = positives, sums_elsewhere(positives)
        elif amounts is not None:
            sides = amounts @ actual, amounts @ ~actual
        elif truth.kind == "binary":
            return [[count := float(np.count_nonzero(actual)), actual.size - count]]
        else:
            sides = (count_each := actual.sum(axis=0, dtype=np.float64)), len(actual) - count_each
        return np.column_stack(sides).tolist()  # type: ignore[no-any-return]


@dataclass(frozen=True, eq=False)
class Scored:
    rows: Rows
    output: Output

    @lazy
    def scores(self) -> Floats:
        assert self.output.scores is not None
        return self.rows.of(self.output.scores)

    @lazy
    def predicted(self) -> NDArray[Any]:
        """As sent, or else each row's best column."""
        if self.output.predicted is not None:
            return self.rows.of(self.output.predicted)
        return self.scores.argmax(axis=1) if self.output.higher_is_positive else self.scores.argmin(axis=1)  # type: ignore[no-any-return]

    @lazy
    def matrix(self) -> Matrix:
        return Matrix(self.rows.sample, self.rows.actual, self.predicted, len(self.rows.plan.truth.classes))

    @lazy
    def confusions(self) -> list[Confusion]:
        return self.matrix.confusions()
