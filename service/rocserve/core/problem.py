"""A binary problem: some rows, which of them are positive, and their scores."""

from dataclasses import dataclass

import numpy as np

from rocserve.core.arrays import Bools, Floats
from rocserve.core.cells import Split
from rocserve.core.ranking import Ranking, rank
from rocserve.core.sample import Sample
from rocserve.core.tally import Amount, Tally
from rocserve.lazy import lazy


@dataclass(frozen=True, eq=False)
class Problem:
    """With a second axis on `positive` and `scores`, every entry counts alike: that is a micro average."""

    sample: Sample
    positive: Bools
    scores: Floats
    higher_is_positive: bool = True
    prevalence: float | None = None
    traced: bool = False
    """Whether its statistics will be lined up, row by row, with another problem's."""

    def turned(self, values: Amount) -> Amount:
        """Scores as keys, or keys as scores. Neither comes out as -0.0."""
        return np.subtract(0.0, values, order="C") if self.higher_is_positive else np.add(0.0, values, order="C")

    def flagged_at(self, threshold: float) -> Bools:
        return self.scores >= threshold if self.higher_is_positive else self.scores <= threshold

    @lazy
    def ranking(self) -> Ranking:
        traced = self.traced or self.sample.clusters is not None or self.scores.ndim > 1
        return rank(self.sample, self.positive, self.turned(self.scores), self.prevalence, traced)

    @property
    def split(self) -> Split:
        return self.ranking.split

    @property
    def tally(self) -> Tally:
        return self.ranking.split.tally
