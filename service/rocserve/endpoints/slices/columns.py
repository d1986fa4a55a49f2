"""The columns of a search: those that are searched, those that are skipped, and those that act as clusters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import Bools, Ints, renumber, sums_by_code
from rocserve.core.search import leaks
from rocserve.core.search.bins import FEWEST_ROWS, BinnedScores
from rocserve.core.search.levels import Levels
from rocserve.core.search.splits import design_effect_of_residuals
from rocserve.dataset.segments import Segmentation
from rocserve.endpoints.slices.schema import SkippedColumn
from rocserve.planning.plan import Plan
from rocserve.schemas.provenance import UnusedColumns
from rocserve.schemas.responses import Condition
from rocserve.spelling import canonical

# The design effect from which a column counts as clusters.
_CLUSTERED = 2
# Rounded scores can tie, so a copy of the predictions need not equal their argmax in every row.
_NEARLY_ALL = 0.99


class Column(NamedTuple):
    """A searched column, with those of its conditions that have enough rows."""

    source: Segmentation
    levels: Levels

    def condition(self, index: int) -> Condition:
        (first,) = self.source.conditions[int(self.levels.starts[index])]
        (last,) = self.source.conditions[int(self.levels.stops[index]) - 1]
        return first if first is last else first | {"at_most": last["at_most"]}

    def holds_for_dropped(self, index: int) -> Bools:
        return self.levels.holds(index, self.source.partition.value_of_dropped)


class Clusters(NamedTuple):
    """An unused column whose values' rows have correlated residuals."""

    name: str
    ids: Ints
    design_effect: float
    is_assumed: bool
    """Whether the search takes it as clusters. Clustering by date would hide a fault that begins on some day."""


@dataclass(frozen=True, eq=False)
class Columns:
    searched: list[Column]
    compacted: list[Levels]
    """The levels of each searched column, as the search takes them."""
    skipped: list[SkippedColumn]


def hidden_clusters(plan: Plan, model: BinnedScores) -> list[Clusters]:
    """The unused ids and dates with a large design effect, the largest first. None if `clusters` is sent."""
    unused, found = plan.provenance.unused or UnusedColumns(), []
    for name, codes in (unused.ids | unused.dates).items() if plan.sample.clusters is None else ():
        ids = renumber(plan.row_filter.of(codes))[1]
        if (effect := design_effect_of_residuals(model, ids, name in unused.segments)) > _CLUSTERED:
            found.append(Clusters(name, ids, effect, name in unused.ids))
    return sorted(found, key=lambda each: -each.design_effect)


def _holds_predictions(plan: Plan, source: Segmentation) -> bool:
    """Whether a column repeats the classes that one of the multiclass models predicts."""
    if plan.truth.kind != "multiclass":
        return False
    place = {canonical(name): at for at, name in enumerate(plan.truth.classes)}
    of_value = np.array([-1 if name is None else place.get(canonical(name), -1) for name in source.partition.values])
    classes = of_value.take(source.partition.value_of_row)
    return any(np.mean(classes == output.best) >= _NEARLY_ALL for output in plan.outputs)


def columns_to_search(plan: Plan, models: Sequence[BinnedScores], clusters: Sequence[Clusters]) -> Columns:
    unused = plan.provenance.unused or UnusedColumns()
    copies = (each.by for each in plan.segments if each.by in unused.segments and _holds_predictions(plan, each))
    reasons = unused.skipped | dict.fromkeys(copies, "It repeats the predictions. To search it, name it in `segments`.")
    reasons |= {each.name: "It is used as `clusters`." for each in clusters if each.is_assumed}
    searched, compacted, leaking = [], [], {}
    for source in (each for each in plan.segments if each.by not in reasons):
        ranges = 0 if source.edges is None else source.edges.size + 1
        levels = Levels.of(source.partition.value_of_row, len(source.conditions), ranges)
        rows = levels.summed(sums_by_code(levels.of_row, plan.sample.counts, levels.count))
        column = Column(source, levels.only(np.minimum(rows, plan.sample.observations - rows) >= FEWEST_ROWS))
        if not column.levels.starts.size:
            few = f"It has no value with {FEWEST_ROWS} rows, and as many outside it."
            reasons[source.by] = few if levels.count > 1 else "It is the same in every row."
            continue
        levels = column.levels.compacted()
        tables = (leaks.rows_by_condition(model, levels) for model in models)
        found = (leaks.leaking_condition(*table, plan.truth.kind != "binary") for table in tables)
        if (index := next((each for each in found if each is not None), None)) is not None:
            reasons[source.by] = "It nearly gives away the label, or the model's errors."
            leaking[source.by] = column.condition(index)
            continue
        searched.append(column)
        compacted.append(levels)
    skipped = [SkippedColumn(name=name, reason=reason) for name, reason in reasons.items()]
    for each in skipped:
        if each["name"] in leaking:
            each["leak"] = leaking[each["name"]]
    return Columns(searched, compacted, skipped)
