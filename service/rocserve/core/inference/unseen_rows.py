"""The heavy row that a stratified sample may have missed, and how far it would move a statistic.

A stratum that is sampled thinly often shows no positive, and then no variance, though one positive there outweighs
many elsewhere. So every row gets a hypothetical twin with the other label, and the twin that would move the statistic
most in each direction widens the interval. `corrections.py` has the twin's weight and the rule for the limits.
"""

from dataclasses import field

import numpy as np

from rocserve.core.arrays import Amount, Floats
from rocserve.core.counting.cells import Cells, ClassCells
from rocserve.core.counting.sample import Sample
from rocserve.core.counting.stacking import Stack
from rocserve.core.inference import corrections, intervals
from rocserve.core.inference.influence import Influence
from rocserve.frozen import frozen


@frozen
class UnseenRows:
    """The changes that unseen rows would cause in each slice."""

    changes: Influence = field(default_factory=Influence)
    """The change from each row's twin, per unit of that row's excess weight. Paired models share their twins."""
    squared_fall: Amount = 0.0
    """The changes from unseen rows that no other statistic shares. They add in quadrature."""
    squared_rise: Amount = 0.0

    @classmethod
    def of_cells(cls, cells: ClassCells, gradient: Floats, rows: float) -> "UnseenRows":
        """The twins' changes, from the change per unit of weight that is added to each cell."""
        return cls(Influence({cells: rows * gradient[::-1]}))

    def unpaired(self) -> "UnseenRows":
        """The largest change in each direction, without the rows that it comes from."""
        fall, rise = self.squared_fall, self.squared_rise
        largest: dict[object, Floats] = {}
        for layout, changes in self._changes_by_layout():
            # Arms are parts of one sample, even where each has its own stack of classes.
            whole = layout.base.sample.whole if isinstance(layout, Stack) else layout
            own = [np.atleast_2d(layout.largest(np.fmax(each, 0))).max(axis=0) for each in (-changes, changes)]
            largest[whole] = np.maximum(largest.get(whole, 0), own)
        for down, up in largest.values():
            fall, rise = fall + np.square(down), rise + np.square(up)
        return UnseenRows(Influence(), fall, rise)

    def limits(self, value: Floats, margin: Floats) -> intervals.Interval:
        own = self.unpaired()
        return corrections.limits_with_unseen_rows(value, margin, own.squared_fall, own.squared_rise)

    def _changes_by_layout(self) -> list[tuple[Amount, Floats]]:
        terms: list[tuple[Cells, Floats]] = list(self.changes.terms.items())
        if len(terms) == 1:
            return [(cells.layout, values * cells.largest_excess_weight) for cells, values in terms]
        totals: dict[Sample, Floats] = {}
        for cells, values in terms:
            sample = cells.sample
            rows = slice(None) if sample.origin is None else sample.origin
            total = totals.setdefault(sample.whole, np.zeros(sample.whole.rows))
            total[rows] += cells.by_row(values) * sample.excess_weights
        return list(totals.items())


def heaviest_twins(cells: ClassCells, rows: float) -> Floats:
    """The weight in the tally of each slice's heaviest unseen positive, and of its heaviest unseen negative."""
    return rows * cells.layout.largest(cells.largest_excess_weight)[::-1] * cells.scale
