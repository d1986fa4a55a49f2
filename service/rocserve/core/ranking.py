"""Each class's scores in order, and the steps and operating points that follow from them.

A key is a score turned so that the strictest threshold is the least: a row is flagged when its key is at most the
threshold's. Sorting the classes apart needs no labels to be carried along.
"""

from dataclasses import dataclass

import numpy as np

from rocserve.core.arrays import ROUNDING, Bools, Floats, Ints, run_starts, sort_with_order, sums_by_code
from rocserve.core.cells import Placement, Split
from rocserve.core.sample import Sample
from rocserve.core.tally import Counts
from rocserve.lazy import lazy


@dataclass(frozen=True, eq=False)
class Ranked:
    """One class's keys in ascending order. `entries`, if known, says where each came from."""

    keys: Floats
    entries: Ints | None = None
    mass: Floats | None = None
    squares: Floats | None = None

    @lazy
    def _cumulative(self) -> Floats:
        assert self.mass is not None
        cumulative = np.zeros(self.mass.size + 1)
        self.mass.cumsum(out=cumulative[1:])
        return cumulative

    @lazy
    def total(self) -> float:
        return float(self.keys.size if self.mass is None else self._cumulative[-1])

    def flagged_by(self, keys: Floats) -> Floats:
        ends = self.keys.searchsorted(keys, "right")
        return ends.astype(np.float64) if self.mass is None else self._cumulative[ends]

    def first_reaching(self, mass: Floats) -> Floats:
        """The least keys that flag this much of the class, or else its last."""
        ends = np.ceil(mass).astype(np.intp) if self.mass is None else self._cumulative.searchsorted(mass)
        return self.keys.take(ends - 1, mode="clip")


@dataclass(frozen=True, eq=False)
class Ranking:
    """Step 0 is empty. Each odd step is a mark, and each even one holds the negatives between two marks.

    The marks are the positives' keys and the least key of all, since areas and best thresholds depend on no others.
    """

    positives: Ranked
    negatives: Ranked
    marks: Floats
    split: Split

    def counts_at(self, keys: Floats) -> Counts:
        tp, fp = self.positives.flagged_by(keys), self.negatives.flagged_by(keys)
        counts = Counts.of_flagged(tp, fp, self.positives.total, self.negatives.total)
        if self.split.prevalence is None:
            return counts
        return Counts(*(count * scale for count, scale in zip(counts, self.split.scale.repeat(2), strict=True)))

    def key_of(self, step: int) -> float:
        """The last key up to the end of a step that is not the first."""
        if step % 2:
            return float(self.marks[step // 2])
        before = self.negatives.keys.searchsorted(self.marks[step // 2]) if step // 2 < self.marks.size else None
        return max([float(self.marks[step // 2 - 1]), *self.negatives.keys[:before][-1:].tolist()])

    def first_flagging(self, shares: Floats) -> Floats:
        """The least keys that flag these shares of all weight. Both classes must have rows."""
        tally = self.split.tally
        flagged = tally.tp + tally.fp
        wanted = shares * (flagged[-1] * (1 - ROUNDING))
        steps = flagged.searchsorted(wanted)
        between = self.negatives.first_reaching((wanted - tally.tp[steps]) / self.split.scale[1])
        return np.where(steps % 2, self.marks.take(steps // 2, mode="clip"), between)


def rank(sample: Sample, positive: Bools, keys: Floats, prevalence: float | None, traced: bool) -> Ranking:
    """Ranks one key per row, or several if the arrays have a second axis. `keys` is used up.

    Only a `traced` ranking can say which rows lie in which cell; that makes its sort half as fast.
    """
    shape, per_row = keys.shape, 1 if keys.ndim == 1 else keys.shape[1]
    if traced or sample.mass is not None:
        classes = [_rank_traced(sample, keys.ravel(), np.flatnonzero(side), per_row) for side in (positive, ~positive)]
    else:
        classes = _rank_plain(keys.ravel(), np.flatnonzero(positive))
    marks, sizes = _steps(classes[0].keys, classes[1].keys)
    steps = sizes.shape[1]

    def step_of_entry(side: int) -> Ints:
        return np.arange(steps).repeat(sizes[side])

    def place() -> Placement:
        cells = np.empty(shape, np.intp)
        for side, ranked in enumerate(classes):
            assert ranked.entries is not None, "the ranking was not traced"
            cells.ravel()[ranked.entries] = step_of_entry(side) + side * steps
        return Placement(cells)

    if sample.mass is None:
        mass = squares = sizes.astype(np.float64)
    else:
        mass, squares = np.empty((2, 2, steps))
        for side, ranked in enumerate(classes):
            step = step_of_entry(side)
            mass[side] = sums_by_code(step, ranked.mass, steps)
            squares[side] = mass[side] if sample.weights is None else sums_by_code(step, ranked.squares, steps)
    return Ranking(classes[0], classes[1], marks, Split(sample, mass, squares, place, len(shape) > 1, prevalence))


def _rank_plain(keys: Floats, positives: Ints) -> list[Ranked]:
    positive_keys = keys[positives]
    positive_keys.sort()
    keys[positives] = np.inf  # Sorting them to the end is cheaper than copying the negatives out.
    keys.sort()
    return [Ranked(positive_keys), Ranked(keys[: keys.size - positives.size])]


def _rank_traced(sample: Sample, keys: Floats, entries: Ints, per_row: int) -> Ranked:
    ordered, order = sort_with_order(keys[entries])
    entries = entries[order]
    if sample.mass is None:
        return Ranked(ordered, entries)
    rows = entries if per_row == 1 else entries // per_row
    mass = sample.mass[rows]
    if sample.weights is None:
        return Ranked(ordered, entries, mass)
    return Ranked(ordered, entries, mass, mass * (mass if sample.counts is None else sample.weights[rows]))


def _steps(positives: Floats, negatives: Floats) -> tuple[Floats, Ints]:
    """The marks, and how many entries of each class lie in each step."""
    starts = np.flatnonzero(run_starts(positives))
    marks = positives if starts.size == positives.size else positives[starts]
    if negatives.size and (not marks.size or negatives[0] < marks[0]):
        marks, starts = np.concatenate([negatives[:1], marks]), np.concatenate([[0], starts])

    ends = np.zeros((2, 2 * marks.size + 2), np.intp)
    ends[0, 1:-1:2], ends[0, 2:-2:2], ends[0, -2:] = starts, starts[1:], positives.size
    if negatives.size:
        before = negatives.searchsorted(marks)
        tied = np.flatnonzero(negatives.take(before, mode="clip") == marks)
        ends[1, 1:-1:2] = before
        before[tied] = negatives.searchsorted(marks[tied], "right")
        ends[1, 2::2], ends[1, -1] = before, negatives.size
    return marks, ends[:, 1:] - ends[:, :-1]
