"""How far each observation moves a statistic. Every standard error comes from this."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from rocserve.core.arrays import Floats, renumber, sums_by_code
from rocserve.core.cells import Cells
from rocserve.core.sample import Sample


@dataclass(frozen=True, eq=False)
class Influence:
    """A sum of terms, each a value per unit of weight in each of some cells.

    Terms on one sample are lined up row by row. Those on different samples have at most clusters in common.
    """

    terms: Mapping[Cells, Floats]

    @classmethod
    def sum(cls, parts: Iterable[tuple[float, "Influence"]]) -> "Influence":
        terms: dict[Cells, Floats] = {}
        for factor, part in parts:
            for cells, values in part.terms.items():
                scaled = values if factor == 1 else factor * values
                terms[cells] = terms[cells] + scaled if cells in terms else scaled
        return cls(terms)

    @property
    def is_clustered(self) -> bool:
        return any(cells.sample.clusters is not None for cells in self.terms)

    def by_row(self, sample: Sample) -> Floats:
        """The value of each row of a sample that all terms are on."""
        totals = np.zeros(sample.rows)
        shared = sum(cells.add_to_rows(values, totals) for cells, values in self.terms.items())
        return totals + shared if shared else totals

    def independent_variance(self) -> float:
        """The variance, were every observation its own draw."""
        variance = 0.0
        for sample, part in self._by_sample().items():
            (cells, values), *others = part.terms.items()
            squares = cells.squares
            if others or cells.overlap:
                values, squares = part.by_row(sample), sample.filled(sample.squares)
            variance += float(np.vdot(values * squares, values))
        return variance

    def by_cluster(self) -> Floats | None:
        """Each cluster's pull, scaled so that the squares sum to the variance. None if a sample is one cluster."""
        ids, pulls = [], []
        for sample, part in self._by_sample().items():
            clusters = sample.draws[0].size
            if clusters < 2:
                return None
            pull = sum((cells.by_cluster(values) for cells, values in part.terms.items()), np.zeros(clusters))
            ids.append(sample.draws[0])
            pulls.append(pull * math.sqrt(clusters / (clusters - 1)))
        if len(pulls) == 1:
            return pulls[0]
        distinct, position = renumber(np.concatenate(ids))
        return sums_by_code(position, np.concatenate(pulls), distinct.size)

    def _by_sample(self) -> dict[Sample, "Influence"]:
        if len(self.terms) == 1:
            return {cells.sample: self for cells in self.terms}
        terms: dict[Sample, dict[Cells, Floats]] = {}
        for cells, values in self.terms.items():
            terms.setdefault(cells.sample, {})[cells] = values
        return {sample: Influence(part) for sample, part in terms.items()}
