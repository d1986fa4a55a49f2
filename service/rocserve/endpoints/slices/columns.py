"""The columns of a search: those that are searched, those that are skipped, and those that act as clusters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import Bools, Ints, renumber, sums_by_code
from rocserve.core.search.bins import FEWEST_ROWS, BinnedScores
from rocserve.core.search.leaks import leaking_condition
from rocserve.core.search.levels import Levels
from rocserve.core.search.splits import design_effect_of_residuals
from rocserve.core.threads import shared_map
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


class SearchedColumn(NamedTuple):
    """A searched column, with those of its conditions that have enough rows."""

    source: Segmentation
    levels: Levels
    compacted: Levels
    """The same conditions on fewer levels, as the search takes them."""

    def condition(self, index: int) -> Condition:
        (first,) = self.source.conditions[int(self.levels.starts[index])]
        (last,) = self.source.conditions[int(self.levels.stops[index]) - 1]
        return first if first is last else first | {"at_most": last["at_most"]}

    def holds_for_dropped(self, index: int) -> Bools:
        return self.levels.holds(index, self.source.partition.value_of_dropped)


class HiddenClusters(NamedTuple):
    """An unused column whose values' rows have correlated residuals."""

    name: str
    ids: Ints
    design_effect: float
    is_assumed: bool
    """Whether the search takes it as clusters. Clustering by date would hide a fault that begins on some day."""


def hidden_clusters(plan: Plan, model: BinnedScores) -> list[HiddenClusters]:
    """The unused ids and dates with a large design effect, the largest first. None if `clusters` is sent."""
    unused, found = plan.provenance.unused or UnusedColumns(), []
    for name, codes in (unused.ids | unused.dates).items() if plan.sample.clusters is None else ():
        ids = renumber(plan.row_filter.of(codes))[1]
        if (effect := design_effect_of_residuals(model, ids, name in unused.segments)) > _CLUSTERED:
            found.append(HiddenClusters(name, ids, effect, name in unused.ids))
    return sorted(found, key=lambda each: -each.design_effect)


def _holds_predictions(plan: Plan, source: Segmentation) -> bool:
    """Whether a column repeats the classes that one of the multiclass models predicts."""
    if plan.truth.kind != "multiclass":
        return False
    place = {canonical(name): at for at, name in enumerate(plan.truth.classes)}
    of_value = np.array([-1 if name is None else place.get(canonical(name), -1) for name in source.partition.values])
    classes = of_value.take(source.partition.value_of_row)
    return any(np.mean(classes == output.best) >= _NEARLY_ALL for output in plan.outputs)


def columns_to_search(
    plan: Plan, models: Sequence[BinnedScores], clusters: Sequence[HiddenClusters]
) -> tuple[list[SearchedColumn], list[SkippedColumn]]:
    unused = plan.provenance.unused or UnusedColumns()
    copies = (each.by for each in plan.segments if each.by in unused.segments and _holds_predictions(plan, each))
    reasons = unused.skipped | dict.fromkeys(copies, "It repeats the predictions. To search it, name it in `segments`.")
    reasons |= {each.name: "It is used as `clusters`." for each in clusters if each.is_assumed}
    sources = [source for source in plan.segments if source.by not in reasons]
    columns = shared_map(lambda source: _column(plan, source, models), sources, plan.sample.rows)
    skipped = [SkippedColumn(name=name, reason=reason) for name, reason in reasons.items()]
    skipped += [each for each in columns if not isinstance(each, SearchedColumn)]
    return [each for each in columns if isinstance(each, SearchedColumn)], skipped


def _column(plan: Plan, source: Segmentation, models: Sequence[BinnedScores]) -> SearchedColumn | SkippedColumn:
    ranges = 0 if source.edges is None else source.edges.size + 1
    levels = Levels.of(source.partition.value_of_row, len(source.conditions), ranges)
    rows = levels.summed(sums_by_code(levels.of_row, plan.sample.counts, levels.count))
    levels = levels.only(np.minimum(rows, plan.sample.observations - rows) >= FEWEST_ROWS)
    if not levels.starts.size:
        few = f"It has no value with {FEWEST_ROWS} rows, and as many outside it."
        return SkippedColumn(name=source.by, reason=few if levels.count > 1 else "It is the same in every row.")
    column = SearchedColumn(source, levels, levels.compacted())
    for model in models:
        if (index := leaking_condition(model, column.compacted, plan.truth.kind != "binary")) is not None:
            reason = "It nearly gives away the label, or the model's errors."
            return SkippedColumn(name=source.by, reason=reason, leak=column.condition(index))
    return column
