"""A plan's search for weak slices: the columns that are worth searching, and what is found in them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import Bools, Floats, Ints
from rocserve.core.counting.problem import BinaryProblem
from rocserve.core.inference import intervals
from rocserve.core.search import leaks
from rocserve.core.search.candidates import Candidate, Candidates
from rocserve.core.search.confirmation import Finding, SliceTest
from rocserve.core.search.levels import Levels
from rocserve.core.search.screening import FEWEST_ROWS, Screen, SearchedMetric
from rocserve.core.search.tables import CountTable
from rocserve.dataset.naming import Partition
from rocserve.dataset.segments import Segmentation
from rocserve.schemas.responses import Condition

# The tables know nothing of clusters, so they can propose many slices that their rows do not bear out.
_MOST_REJECTIONS = 20
# The z-score from which a level loses more than a leak explains.
_BEYOND_A_LEAK = 3


class Column(NamedTuple):
    """A column that is searched, with those of its conditions that have enough rows."""

    source: Segmentation
    levels: Levels
    largest_z: float
    """The z-score of its weakest condition."""
    narrowing: float
    """The loss of area within its ranges that says nothing of the model."""

    def condition(self, index: int) -> Condition:
        (first,) = self.source.conditions[int(self.levels.starts[index])]
        (last,) = self.source.conditions[int(self.levels.stops[index]) - 1]
        return first if first is last else first | {"at_most": last["at_most"]}


def levels_of(column: Segmentation) -> Levels:
    ranges = 0 if column.edges is None else column.edges.size + 1
    return Levels.of(column.partition.value_of_row, len(column.conditions), ranges)


def column_or_reason(
    source: Segmentation,
    levels: Levels,
    table: CountTable,
    screens: Sequence[Screen],
    problems: Sequence[BinaryProblem],
) -> Column | str:
    """The column as it is searched, or why it is skipped. The first of `screens` is that of the ROC AUC."""
    if levels.count == 1:
        return "It is the same in every row."
    is_numeric, by_level = source.edges is not None, problems[0].sample.sliced(levels.of_row, levels.count)
    is_label = leaks.follows_label(table.mass[0], table.squares[0])
    leak = "It nearly follows from the " + (
        "label." if is_label else "score, and so any model looks weak within its values."
    )
    by_model = zip(table.mass, problems, strict=True)
    if any(leaks.follows_errors(mass, is_numeric, replace(problem, sample=by_level)) for mass, problem in by_model):
        return leak if is_label else "It follows from the score and the label, as whether the model was right does."
    z: Floats = np.fmax.reduce([screen.of([table], [[levels]])[0] for screen in screens])
    if not (is_searched := ~np.isnan(z)).any():
        return leak if is_label else f"It has no value with {FEWEST_ROWS} rows of each class, and as many outside it."
    # Two models are compared on the same rows, which is unfair to one only if its own score selected them.
    suspects = [mass for mass in table.mass if len(problems) == 1 or leaks.is_cut_from_score(mass)]
    if is_label or any(leaks.follows_score(mass, is_numeric) for mass in suspects):
        # A real segment with a high risk looks the same, so the levels that lose more than a leak would are kept.
        beyond = replace(screens[0], margin=max(leaks.largest_loss(mass, is_numeric) for mass in table.mass))
        if not (is_searched := beyond.of([table], [[levels]])[0] > _BEYOND_A_LEAK).any():
            return leak
    narrowing = leaks.narrowing(table.mass[0]) if is_numeric and len(problems) == 1 else 0.0
    return Column(source, levels.only(is_searched), float(z[is_searched].max()), narrowing)


@dataclass(frozen=True, eq=False)
class Slice:
    """The rows that meet a condition on each of one or two columns."""

    parts: list[tuple[Column, int]]

    @classmethod
    def of(cls, columns: Sequence[Column], candidate: Candidate) -> "Slice":
        return cls([(columns[at], condition) for at, condition in zip(*candidate, strict=True)])

    @property
    def conditions(self) -> list[Condition]:
        return [column.condition(index) for column, index in self.parts]

    @property
    def rows(self) -> Bools:
        return self._holds([each.value_of_row for each in self._partitions])

    @property
    def cells(self) -> Ints:
        """A number for each row's levels."""
        levels = [column.levels for column, _ in self.parts]
        return np.ravel_multi_index([each.of_row for each in levels], [each.count for each in levels])

    @property
    def dropped(self) -> float:
        inside = self._holds([each.value_of_dropped for each in self._partitions])
        counts = self._partitions[0].counts_of_dropped
        return float(inside.sum() if counts is None else counts @ inside)

    @property
    def _partitions(self) -> list[Partition]:
        return [column.source.partition for column, _ in self.parts]

    def _holds(self, codes: list[Ints]) -> Bools:
        each = (column.levels.holds(index, of) for (column, index), of in zip(self.parts, codes, strict=True))
        return math.prod(each, start=np.True_)  # type: ignore[return-value, arg-type, unused-ignore]


class Found(NamedTuple):
    slice: Slice
    metric: SearchedMetric
    finding: Finding


def weak_slices(columns: Sequence[Column], candidates: Candidates, test: SliceTest) -> Iterator[Found]:
    """One metric's, the clearest first. Each is also weak without the rows of those before it."""
    metric, margin = candidates.screen.metric, candidates.screen.margin
    least, rejected = intervals.critical_value(test.joint_alpha), set[Candidate]()
    remaining: Bools | None = None

    def holds(proposed: Slice, finding: Finding) -> bool:
        slight = sum(column.narrowing for column, _ in proposed.parts) if metric == "auc" else 0
        return bool(finding.shortfall > margin and abs(finding.difference.value[0]) > slight)

    while True:
        for candidate in (each for each in candidates.weakest(least) if each not in rejected):
            proposed = Slice.of(columns, candidate)
            rows, cells = proposed.rows, proposed.cells
            is_new = remaining is None or holds(proposed, test.finding(metric, rows, cells, remaining))
            if is_new and holds(proposed, finding := test.finding(metric, rows, cells)):
                break
            rejected.add(candidate)
            if len(rejected) == _MOST_REJECTIONS:
                return
        else:
            return
        yield Found(proposed, metric, finding)
        candidates = candidates.without(np.flatnonzero(rows if remaining is None else rows & remaining))
        remaining = ~rows if remaining is None else remaining & ~rows
