"""The one primitive: how much positive and negative weight each loosening of the threshold adds."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from rocserve.core.arrays import Floats
from rocserve.lazy import lazy

# One number or an array of them, real or complex: formulas treat them all alike.
Amount = Any


class Counts(NamedTuple):
    """The weight of each outcome, at one threshold or at many."""

    tp: Amount
    fn: Amount
    fp: Amount
    tn: Amount

    @classmethod
    def of_flagged(cls, tp: Amount, fp: Amount, positives: Amount, negatives: Amount) -> "Counts":
        return cls(tp, positives - tp, fp, negatives - fp)


@dataclass(frozen=True, eq=False)
class Tally:
    """`mass[0]` is the positives' weight at each step, strictest first, and `mass[1]` the negatives'.

    A step is one distinct score, or a run of scores that only negatives have. It may be empty. Bootstrap replicates
    lie along an axis before that of the steps.
    """

    mass: Floats

    @property
    def positives(self) -> Floats:
        return self.mass[0]  # type: ignore[no-any-return]

    @property
    def negatives(self) -> Floats:
        return self.mass[1]  # type: ignore[no-any-return]

    @lazy
    def tp(self) -> Floats:
        return self.up_to(self.positives)

    @lazy
    def fp(self) -> Floats:
        return self.up_to(self.negatives)

    @lazy
    def all_positives(self) -> Floats:
        return self.at_end(self.tp)

    @lazy
    def all_negatives(self) -> Floats:
        return self.at_end(self.fp)

    @lazy
    def tpr(self) -> Floats:
        return self.tp / self.all_positives

    @lazy
    def fpr(self) -> Floats:
        return self.fp / self.all_negatives

    def counts_at(self, steps: Any) -> Counts:
        return Counts.of_flagged(self.tp[..., steps], self.fp[..., steps], self.all_positives, self.all_negatives)

    def mean(self, values: Floats, mass: Floats) -> Amount:
        # Both sums run in the same order, so the mean of ones is exactly 1.
        return self.total(values * mass) / self.total(mass)

    # The methods below are all that a tally of many groups, laid end to end, does differently.

    def total(self, values: Floats) -> Amount:
        return values.sum()

    def at_every_step(self, total: Amount) -> Amount:
        return total

    def at_end(self, values: Floats) -> Floats:
        return values[..., -1:]

    def up_to(self, values: Floats) -> Floats:
        """Sums over each step and the stricter ones."""
        return values.cumsum(axis=-1)

    def from_on(self, values: Floats) -> Floats:
        """Sums over each step and the looser ones."""
        return values[::-1].cumsum()[::-1]
