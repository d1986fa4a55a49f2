"""`Tally`: the positive and negative weight at each step of the scores, from which every curve is computed."""

from typing import Any, NamedTuple

from rocserve.core.arrays import Amount, Floats
from rocserve.core.counting.runs import Runs
from rocserve.frozen import frozen
from rocserve.lazy import lazy


class Counts(NamedTuple):
    """The weighted confusion counts, at one threshold or at many."""

    tp: Amount
    fn: Amount
    fp: Amount
    tn: Amount

    @classmethod
    def of_flagged(cls, tp: Amount, fp: Amount, positives: Amount, negatives: Amount) -> "Counts":
        return cls(tp, positives - tp, fp, negatives - fp)


@frozen
class Tally:
    """`mass[0]` is the positives' weight at each step, strictest first, and `mass[1]` the negatives'.

    A step is one distinct score, or a range of scores that only negatives have, and may be empty. The slices' steps lie
    end to end, in `runs`. Bootstrap replicates lie along an axis before that of the steps.
    """

    mass: Floats
    runs: Runs

    @property
    def positives(self) -> Floats:
        return self.mass[0]  # type: ignore[no-any-return]

    @property
    def negatives(self) -> Floats:
        return self.mass[1]  # type: ignore[no-any-return]

    @lazy
    def of_both_classes(self) -> Floats:
        """The total weight at each step."""
        return self.positives + self.negatives

    @lazy
    def flagged(self) -> Floats:
        """Each class's weight up to and including each step."""
        return self.runs.up_to(self.mass)

    @property
    def tp(self) -> Floats:
        return self.flagged[0]  # type: ignore[no-any-return]

    @property
    def fp(self) -> Floats:
        return self.flagged[1]  # type: ignore[no-any-return]

    @lazy
    def totals(self) -> Floats:
        """Each class's weight in each slice."""
        return self.runs.last(self.flagged)

    @lazy
    def all_positives(self) -> Floats:
        """The weight of the positives in each step's slice."""
        return self.runs.repeat(self.totals[0])  # type: ignore[no-any-return]

    @lazy
    def all_negatives(self) -> Floats:
        return self.runs.repeat(self.totals[1])  # type: ignore[no-any-return]

    @lazy
    def tpr(self) -> Floats:
        return self.tp / self.all_positives

    @lazy
    def fpr(self) -> Floats:
        return self.fp / self.all_negatives

    def counts_at(self, steps: Any) -> Counts:
        """The confusion counts at some steps of a single slice, or at all steps of any number of slices."""
        return Counts.of_flagged(self.tp[..., steps], self.fp[..., steps], self.all_positives, self.all_negatives)

    def mean(self, values: Floats, mass: Floats) -> Floats:
        """Each slice's mean of the values, weighted by `mass`."""
        # Both sums run in the same order, so the mean of ones is exactly 1.
        return self.runs.total(values * mass) / self.runs.total(mass)

    def of_slice(self, index: int) -> "Tally":
        if self.runs.count == 1:
            return self
        mass = self.mass[..., self.runs.span(index)]
        return Tally(mass, Runs.even(1, mass.shape[-1]))
