"""A binary classification problem: a sample, its labels and its scores."""

from dataclasses import replace

import numpy as np

from rocserve.core.arrays import Amount, Bools, Floats, Ints, sort_with_order
from rocserve.core.counting.cells import ClassCells
from rocserve.core.counting.ranking import Ranking, rank_keys, rank_rows
from rocserve.core.counting.sample import Sample
from rocserve.core.counting.tally import Tally
from rocserve.frozen import frozen
from rocserve.lazy import lazy


@frozen
class Scores:
    """A score for each row, and the direction of the scale. Problems that share an instance share one sort."""

    values: Floats
    higher_is_positive: bool = True
    keeps_sort: bool = True
    """Whether to cache the sort. At 16 bytes a score, that is too much for many classes that are each ranked once."""

    def to_sort_keys(self, values: Amount) -> Amount:
        """Scores converted to sort keys, in which the strictest is least, or keys back to scores. Never -0.0."""
        return np.subtract(0.0, values) if self.higher_is_positive else np.add(0.0, values)

    def flagged_at(self, threshold: float | Floats) -> Bools:
        return self.values >= threshold if self.higher_is_positive else self.values <= threshold

    @property
    def in_order(self) -> tuple[Floats, Ints]:
        """The keys in ascending order, and their row indices."""
        return self._kept_order if self.keeps_sort else self._sorted()

    @lazy
    def _kept_order(self) -> tuple[Floats, Ints]:
        return self._sorted()

    def _sorted(self) -> tuple[Floats, Ints]:
        return sort_with_order(self.to_sort_keys(self.values))


@frozen
class BinaryProblem:
    """A sample with binary labels and scores, and optionally a prevalence to reweight its classes to.

    >>> from rocserve.core.metrics import roc
    >>> problem = BinaryProblem(Sample(4), np.array([True, False, True, False]), Scores(np.array([0.9, 0.7, 0.4, 0.2])))
    >>> roc.area(problem.tally).tolist()
    [0.75]
    """

    sample: Sample
    positive: Bools
    scores: Scores
    prevalence: Amount | None = None
    keeps_row_order: bool = False
    """Whether its statistics will be paired, row by row, with another problem's."""
    ranked_as: "BinaryProblem | None" = None
    """A problem that differs only in its prevalence, whose ranking is then reused."""

    @lazy
    def ranking(self) -> Ranking:
        if self.ranked_as is not None:
            return replace(self.ranked_as.ranking, cells=replace(self.ranked_as.cells, prevalence=self.prevalence))
        sample = self.sample
        is_plain = sample.mass is None and sample.clusters is None and sample.slices == 1 and not sample.entries_of
        if is_plain and not self.keeps_row_order:
            return rank_keys(sample, self.positive, self.scores.to_sort_keys(self.scores.values), self.prevalence)
        return rank_rows(sample, self.positive, *self.scores.in_order, self.prevalence)

    @property
    def cells(self) -> ClassCells:
        return self.ranking.cells

    @property
    def tally(self) -> Tally:
        return self.ranking.cells.tally
