"""Each class's scores sorted within each slice, and the steps and operating points that follow from them.

A key is a score, negated if necessary so that the strictest threshold is the least: a row is predicted positive when
its key is at most the threshold's. The classes are sorted separately, so no labels need to be carried along.
"""

import numpy as np
from numpy.typing import DTypeLike

from rocserve.core.arrays import (
    ROUNDING,
    Amount,
    Bools,
    Floats,
    Ints,
    run_starts,
    sort_in_place,
    stable_order,
    sums_by_code,
)
from rocserve.core.counting.cells import ClassCells
from rocserve.core.counting.runs import Runs
from rocserve.core.counting.sample import Sample
from rocserve.core.counting.tally import Counts, Tally
from rocserve.frozen import frozen
from rocserve.lazy import lazy


@frozen
class RankedClass:
    """One class's keys, in ascending order within each slice. `rows`, if known, holds their row indices."""

    keys: Floats
    runs: Runs
    rows: Ints | None = None
    mass: Floats | None = None


@frozen
class Ranking:
    """Both classes' keys, merged into steps at the marks: the positives' distinct keys, and the least key of all.

    Step 0 is empty, odd steps are marks, and even steps hold the negatives between. No AUC or optimum needs more.
    """

    positives: RankedClass
    negatives: RankedClass
    marks: Floats
    negatives_before: Ints
    """The number of negatives before each step, with the total last."""
    cells: ClassCells

    def keys_at(self, steps: Ints) -> Floats:
        """The last key up to the end of `steps`, which has one step for each slice, and never step 0."""
        runs, before = self.cells.layout, self.negatives_before
        keys = self.marks.take((steps - np.arange(1, runs.count + 1)) // 2, mode="clip")
        if self.negatives.keys.size:
            last_negatives = self.negatives.keys.take(before[steps + 1] - 1, mode="clip")
            keys = np.where(before[steps + 1] > before[steps], last_negatives, keys)
        return keys

    def of_slice(self, index: int) -> "OperatingPoints":
        cells = self.cells
        steps = cells.layout.span(index)
        positives, negatives = (
            _Cumulative(ranked.keys[span], None if ranked.mass is None else ranked.mass[span])
            for ranked in (self.positives, self.negatives)
            for span in [ranked.runs.span(index)]
        )
        marks = self.marks[(steps.start - index) // 2 : (steps.stop - index) // 2]
        sizes = [float(size.observations[index]) for size in cells.class_sizes]
        scale = None if cells.prevalence is None else cells.scale[:, index]
        return OperatingPoints(positives, negatives, marks, sizes, scale)


@frozen
class _Cumulative:
    """One class's keys in one slice, with their cumulative weight."""

    keys: Floats
    mass: Floats | None

    @lazy
    def _sums(self) -> Floats:
        assert self.mass is not None
        sums = np.zeros(self.mass.size + 1)
        self.mass.cumsum(out=sums[1:])
        return sums

    @property
    def total(self) -> float:
        return float(self.keys.size if self.mass is None else self._sums[-1])

    def flagged_by(self, keys: Floats) -> Floats:
        ends = self.keys.searchsorted(keys, "right")
        return ends.astype(np.float64) if self.mass is None else self._sums[ends]

    def first_reaching(self, mass: Floats) -> Floats:
        """The least keys at which the cumulative weight reaches `mass`; the last key if it never does."""
        ends = np.ceil(mass).astype(np.intp) if self.mass is None else self._sums.searchsorted(mass)
        return self.keys.take(ends - 1, mode="clip")


@frozen
class OperatingPoints:
    """The confusion counts of one slice at any threshold."""

    positives: _Cumulative
    negatives: _Cumulative
    marks: Floats
    class_sizes: list[float]
    scale: Floats | None
    """The factor on each class's weights, if a prevalence is stated."""

    def counts_at(self, keys: Floats) -> Counts:
        tp, fp = self.positives.flagged_by(keys), self.negatives.flagged_by(keys)
        counts = Counts.of_flagged(tp, fp, self.positives.total, self.negatives.total)
        if self.scale is None:
            return counts
        return Counts(*(count * scale for count, scale in zip(counts, self.scale.repeat(2), strict=True)))

    def first_flagging(self, tally: Tally, shares: Floats) -> Floats:
        """The least keys whose predicted positive rates reach `shares`. `tally` is the slice's, with both classes."""
        flagged = tally.tp + tally.fp
        wanted = shares * (flagged[-1] * (1 - ROUNDING))
        steps = flagged.searchsorted(wanted)
        between = self.negatives.first_reaching(
            (wanted - tally.tp[steps]) / (1 if self.scale is None else self.scale[1])
        )
        return np.where(steps % 2, self.marks.take(steps // 2, mode="clip"), between)


def rank_keys(sample: Sample, positive: Bools, keys: Floats, prevalence: Amount) -> Ranking:
    """The ranking of one unweighted slice. It keeps no row indices, which makes it twice as fast as `rank_rows`.

    `keys` is overwritten.
    """
    (positives,) = positive.nonzero()
    positive_keys = keys[positives]
    sort_in_place(positive_keys)
    keys[positives] = np.inf  # Sorting them to the end is cheaper than copying the negatives out.
    sort_in_place(keys)
    classes = [
        RankedClass(of, Runs(np.array([0, of.size]))) for of in (positive_keys, keys[: keys.size - positives.size])
    ]
    return _ranking(sample, classes[0], classes[1], prevalence)


def rank_rows(sample: Sample, positive: Bools, keys: Floats, order: Ints, prevalence: Amount) -> Ranking:
    """The ranking of any sample, from all keys in ascending order and their row indices."""
    if sample.slice_of_row is None:
        in_order = positive[order]
        places = [np.flatnonzero(in_order), np.flatnonzero(~in_order)]
        lengths = np.array([[places[0].size], [places[1].size]])
    else:
        small = np.min_scalar_type(2 * sample.slices)
        codes = (~positive).astype(small) * sample.slices + sample.slice_of_row.astype(small)
        lengths = np.bincount(codes, minlength=2 * sample.slices).reshape(2, -1)
        places = np.split(stable_order(codes[order]), [lengths[0].sum()])
    classes = []
    for place, of_class in zip(places, lengths, strict=True):
        rows = order[place]
        mass = None if sample.mass is None else sample.mass[rows]
        classes.append(RankedClass(keys[place], Runs.of_lengths(of_class), rows.astype(_index_type(keys.size)), mass))
    return _ranking(sample, classes[0], classes[1], prevalence)


def _ranking(sample: Sample, positives: RankedClass, negatives: RankedClass, prevalence: Amount) -> Ranking:
    marks, runs, before = _steps(positives, negatives)
    steps = before.shape[1] - 1

    def step_of_key(side: int, first: int = 0, kind: DTypeLike = np.intp) -> Ints:
        return np.arange(first, first + steps, dtype=kind).repeat(before[side, 1:] - before[side, :-1])

    def place() -> Ints:
        cells = np.empty(sample.rows, np.min_scalar_type(-2 * steps - 1))
        for side, ranked in enumerate((positives, negatives)):
            assert ranked.rows is not None, "the ranking does not keep the rows' order"
            cells[ranked.rows] = step_of_key(side, side * steps, cells.dtype)
        return cells

    if sample.mass is None:
        mass = squares = np.subtract(before[:, 1:], before[:, :-1], dtype=np.float64)
    else:
        mass = np.empty((2, steps))
        squares = mass if sample.weights is None else np.empty((2, steps))
        for side, ranked in enumerate((positives, negatives)):
            step = step_of_key(side)
            mass[side] = sums_by_code(step, ranked.mass, steps)
            if sample.weights is not None and ranked.mass is not None:
                weights = ranked.mass if sample.counts is None else sample.weights[ranked.rows]
                squares[side] = sums_by_code(step, ranked.mass * weights, steps)
    return Ranking(positives, negatives, marks, before[1], ClassCells(sample, mass, squares, place, runs, prevalence))


def _steps(positives: RankedClass, negatives: RankedClass) -> tuple[Floats, Runs, Ints]:
    """The marks, each slice's steps, and each class's number of keys before each step, with the total last."""
    slices, edges, keys = positives.runs.count, positives.runs.edges, negatives.keys
    is_first = run_starts(positives.keys)
    if slices > 1:
        is_first[edges[edges < is_first.size]] = True
    (starts,) = is_first.nonzero()
    marks = positives.keys if starts.size == is_first.size else positives.keys[starts]
    mark_edges = starts.searchsorted(edges)

    least_positive, least_negative = _least(positives), _least(negatives)
    if (leading := (least_negative < least_positive).nonzero()[0]).size:
        marks = _inserted(marks, mark_edges[leading], least_negative[leading])
        starts = _inserted(starts, mark_edges[leading], edges[leading])
        mark_edges = mark_edges + leading.searchsorted(np.arange(slices + 1))

    runs = Runs(2 * mark_edges + np.arange(slices + 1))
    of_mark: Amount = 0
    at_marks: Amount = slice(1, -1, 2)
    after_marks: Amount = slice(2, None, 2)
    if slices > 1:
        of_mark = np.arange(slices).repeat(np.diff(mark_edges))
        at_marks = 2 * np.arange(marks.size) + of_mark + 1
        after_marks = at_marks + 1
    before = np.zeros((2, runs.edges[-1] + 1), _index_type(keys.size + is_first.size))
    before[0, runs.edges], before[1, runs.edges] = edges, negatives.runs.edges
    before[0, at_marks] = starts
    before[0, after_marks] = np.concatenate([starts, edges[-1:]])[1:]
    if keys.size:
        stricter = negatives.runs.searchsorted(keys, marks, of_mark, "left")
        before[1, at_marks] = stricter
        if (tied := (keys.take(stricter, mode="clip") == marks).nonzero()[0]).size:
            stricter[tied] = negatives.runs.searchsorted(keys, marks[tied], of_mark[tied] if slices > 1 else 0, "right")
        before[1, after_marks] = stricter
    return marks, runs, before


def _inserted(values: Amount, places: Ints, new: Amount) -> Amount:
    """`np.insert` at ascending places, in a quarter of its time if they are all at the start."""
    return np.insert(values, places, new) if places[-1] else np.concatenate([new, values])


def _index_type(size: int) -> DTypeLike:
    return np.int32 if size < 2**31 else np.intp


def _least(ranked: RankedClass) -> Amount:
    """Each slice's least key; infinity if it has none."""
    if not ranked.keys.size:
        return np.full(ranked.runs.count, np.inf)
    if ranked.runs.count == 1:
        return ranked.keys[:1]
    return np.where(ranked.runs.lengths > 0, ranked.keys.take(ranked.runs.starts, mode="clip"), np.inf)
