"""The search itself: screen all candidates, confirm the strongest on its rows, remove those rows, and repeat."""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import Bools
from rocserve.core.inference.intervals import critical_value
from rocserve.core.search.bins import FEWEST_ROWS
from rocserve.core.search.candidates import Candidates, Part, pairs_to_search
from rocserve.core.search.faults import ConstantScore, Evidence, FaultTest, FoundFault, Regressed, WorseThanExpected
from rocserve.core.search.levels import Levels
from rocserve.core.search.splits import RemainingRows, Split
from rocserve.core.search.tables import ColumnPositions, Layout

# Screening is approximate, so a candidate is tested from this share of the critical value on.
_PROPOSED_FROM = 0.7
# Screening ignores clusters, so it can propose many slices that their rows do not confirm.
_MOST_REJECTIONS = 20
# One of two conditions is dropped if the rows that this adds show this share of the effect, at this z-score. It
# takes twice the share if their effect is significantly smaller.
_SHARED_EFFECT, _SHARED_Z = 0.25, 2


class FoundSlice(NamedTuple):
    parts: list[Part]
    split: Split
    """All rows that meet the conditions, against the other rows that no earlier slice has."""
    finding: FoundFault


class _Confirmed(NamedTuple):
    """A slice that is significant on the remaining rows."""

    parts: list[Part]
    inside: Bools
    split: Split
    evidence: Evidence


class Search:
    """A search of each column and of pairs of columns, for one model or for a baseline and its challenger."""

    def __init__(self, columns: Sequence[Levels], rows: RemainingRows, by_itself: WorseThanExpected, alpha: float):
        self.columns, self.alpha = columns, alpha
        regressed = Regressed(by_itself) if len(rows.models) == 2 else None
        constant = ConstantScore.of(rows.models[-1], by_itself.counts_errors)
        self._faults: list[FaultTest] = [fault for fault in (regressed, constant, by_itself) if fault]

        singles: list[ColumnPositions] = [(at,) for at in range(len(columns))]
        self.pairs, self.all_pairs = pairs_to_search(columns, np.zeros(len(columns))), math.comb(len(columns), 2)
        if len(self.pairs) < self.all_pairs:
            # Not all pairs fit the limits, so the columns that look weakest alone come first.
            alone = Candidates.of(Layout(columns, singles), rows)
            z = np.max([fault.screen(alone) for fault in self._faults], axis=0) * alone.have_enough_rows()
            self.pairs = pairs_to_search(columns, alone.layout.candidates.largest(z))
        self.candidates = Candidates.of(Layout(columns, singles + self.pairs), rows)
        self.is_searched = self.candidates.have_enough_rows()

        counts = np.bincount(self.candidates.is_pair[self.is_searched], minlength=2).clip(1)
        # The data chose the pairs of columns, so those that were left out count too.
        left_out = np.array([1, max(self.all_pairs, 1) / max(len(self.pairs), 1)])
        self._joint_alphas = alpha / 2 / (len(rows.models) + 1) / (counts * left_out)
        """The Bonferroni-adjusted level of a test of one condition, and of two. Each kind gets half of `alpha`."""

    def slices(self) -> Iterator[FoundSlice]:
        """The slices in the order found. Each is also significant without the rows of those before it."""
        candidates = self.candidates
        for fault in self._faults:
            rejected: set[int] = set()
            while found := self._next(fault, candidates, rejected):
                yield found[0]
                candidates = candidates.without(found[1])

    def _next(self, fault: FaultTest, candidates: Candidates, rejected: set[int]) -> tuple[FoundSlice, Split] | None:
        """The next slice, and the split that removes its rows."""
        z, kind = fault.screen(candidates), candidates.is_pair.astype(np.intp)
        least = _PROPOSED_FROM * np.array(list(map(critical_value, self._joint_alphas.tolist())))
        # The largest of n z-scores has a square near 2 ln n by chance, and there are many more pairs than conditions.
        merit = z * z + 2 * np.log(self._joint_alphas)[kind]
        for position, parts in candidates.ranked(merit, self.is_searched & (z > least[kind]), rejected):
            if len(rejected) == _MOST_REJECTIONS:
                break
            if piece := self._confirmed(fault, candidates.remaining, parts):
                for each in (*self._widened(fault, candidates.remaining, piece), piece):
                    if found := self._on_all_its_rows(fault, each):
                        return found, each.split
            rejected.add(position)
        return None

    def _joint_alpha(self, parts: list[Part]) -> float:
        return float(self._joint_alphas[len(parts) - 1])

    def _significant(self, fault: FaultTest, split: Split, parts: list[Part]) -> Evidence | None:
        alpha = self._joint_alpha(parts)
        best = max(fault.test(split), key=lambda each: each.strength(alpha), default=None)
        return best if best and best.strength(alpha) > 1 else None

    def _confirmed(self, fault: FaultTest, rows: RemainingRows, parts: list[Part]) -> _Confirmed | None:
        each = (self.columns[at].holds(condition, self.columns[at].of_row) for at, condition in parts)
        split = rows.split(inside := reduce(np.logical_and, each))
        sizes = (each[-1].class_sizes.sum() for each in (split.tables, split.outside.tables))
        evidence = self._significant(fault, split, parts) if min(sizes) >= FEWEST_ROWS else None
        return _Confirmed(parts, inside, split, evidence) if evidence else None

    def _widened(self, fault: FaultTest, rows: RemainingRows, piece: _Confirmed) -> list[_Confirmed]:
        """The single conditions of a pair whose other rows share its fault, the clearest first.

        Of the many ways to cut a faulty slice, one often looks worse than the whole by chance.
        """
        found = []
        for part in piece.parts if len(piece.parts) == 2 else ():
            if whole := self._confirmed(fault, rows, [part]):
                for added in fault.test(whole.split.with_rows(whole.inside & ~piece.inside & rows.kept)):
                    if added.metric == piece.evidence.metric and self._shares_fault(added, piece):
                        found.append((abs(added.effect) / added.spread.error, whole))
        return [whole for _, whole in sorted(found, key=lambda each: -each[0])]

    def _shares_fault(self, added: Evidence, piece: _Confirmed) -> bool:
        """Whether the added rows have the piece's fault, and not only a milder one of their own."""
        own, share = piece.evidence, added.effect / piece.evidence.effect
        noise = math.hypot(own.spread.error, added.spread.error) * critical_value(self._joint_alpha(piece.parts))
        least = 2 * _SHARED_EFFECT if abs(own.effect - added.effect) > noise else _SHARED_EFFECT
        return share >= least and abs(added.effect) > _SHARED_Z * added.spread.error > 0

    def _on_all_its_rows(self, fault: FaultTest, confirmed: _Confirmed) -> FoundSlice | None:
        """The slice as its conditions define it, which may overlap earlier slices."""
        parts, inside, split, _ = confirmed
        evidence: Evidence | None = confirmed.evidence
        if np.count_nonzero(inside) > split.rows.size:
            split = split.with_rows(inside)
            evidence = self._significant(fault, split, parts)
        finding = evidence and fault.finding(split, evidence, self.alpha, self._joint_alpha(parts))
        return FoundSlice(parts, split, finding) if finding else None
