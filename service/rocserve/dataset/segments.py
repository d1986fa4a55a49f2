"""A request's columns of segments: by value, by range and by pair, each with its conditions and its reference."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import numpy as np

from rocserve.core.arrays import Bools, Floats, Ints, renumber
from rocserve.core.counting.quantiles import quantile_edges, range_of
from rocserve.core.counting.sample import Sample
from rocserve.core.threads import shared_map
from rocserve.dataset.naming import Partition, check_lengths, partition, used_codes
from rocserve.dataset.rows import RowFilter
from rocserve.errors import echo, echo_all, invalid
from rocserve.frozen import frozen
from rocserve.limits import Limits
from rocserve.schemas.gaps import GapFields
from rocserve.schemas.requests import Request, fields_of
from rocserve.schemas.responses import Condition
from rocserve.spelling import canonical, exact, folded, natural_order


@frozen
class Segmentation:
    """The rows by the values of a column, by its ranges, or by the pairs of two columns' segments."""

    by: str
    partition: Partition
    conditions: list[list[Condition]]
    """What each segment's rows have in common."""
    edges: Floats | None = None
    """The edges between the ranges, if the column is numeric."""
    reference: int | None = None
    """The segment that gaps are taken from, if one is named."""

    @property
    def is_pair(self) -> bool:
        return len(self.conditions[0]) > 1


def segmentations(
    request: Request, row_filter: RowFilter, sample: Sample, limits: Limits, among: Bools | None = None
) -> list[Segmentation]:
    """The columns of values, then the numeric ones, then their pairs. Quantiles are of the rows `among`, or of all."""
    named, numeric = request.segments or {}, request.numeric_segments or {}
    if not (named or numeric):
        return []
    for field, columns in (("segments", named), ("numeric_segments", numeric)):
        if len(columns) > limits.max_results:
            raise limits.exceeded("max_results", (field,), f"There are {len(columns):,} columns", "Send fewer.")
        check_lengths((field,), columns, limits)
    if twice := [name for name in numeric if name in named]:
        raise invalid(("numeric_segments", twice[0]), "This column is among `segments` too. Send it as one of the two.")
    singles = []
    for by, column in named.items():
        order = {name: rank for rank, name in enumerate(column.names)}.get if column.is_ordered else natural_order
        values = partition(("segments", by), column, row_filter, limits, "max_results", order)
        singles.append(Segmentation(by, values, [[{"by": by, "value": value}] for value in values.values]))
    own_edges, bins = _own_edges(request), request.segment_bins

    def ranges(by: str) -> Segmentation:
        return _by_range(by, numeric[by], own_edges.get(by, bins), row_filter, sample, among)

    singles += shared_map(ranges, list(numeric), sample.rows)
    names = [column.by for column in singles]
    for by, value in (fields_of(request, GapFields).references or {}).items():
        if (at := _position(by, names)) is None:
            raise invalid(("references", by), f"No column of segments has this name. Send one of {echo_all(names)}.")
        singles[at] = replace(singles[at], reference=_reference(singles[at], by, value))
    return singles + _pairs(singles, row_filter, limits) if request.cross else singles


def _own_edges(request: Request) -> dict[str, Floats]:
    """The caller's cut points, ascending, by the name of their column."""
    names, edges = list(request.numeric_segments or ()), {}
    for by, listed in (request.segment_edges or {}).items():
        if (at := _position(by, names)) is None or names[at] in edges:
            message = f"Name each column once, and only those among `numeric_segments`: {echo_all(names)}."
            raise invalid(("segment_edges", by), message)
        edges[names[at]] = np.unique(listed) + 0.0
    return edges


def _by_range(
    by: str, column: Floats, bins: int | Floats, row_filter: RowFilter, sample: Sample, among: Bools | None
) -> Segmentation:
    """The rows by the ranges of a numeric column. `bins` is a number of quantile bins, or the edges between them."""
    values = row_filter.of(column)
    is_null = np.isnan(values)
    if has_null := bool(is_null.any()):
        among = ~is_null if among is None else among & ~is_null
    # A range without rows is no segment, just as a value without rows is none. A quantile bin always has rows.
    if isinstance(bins, int):
        edges = quantile_edges(sample, values, bins, among)
        used: Ints = np.arange(0 if is_null.all() else edges.size + 1)
    else:
        edges, used = bins, used_codes(range_of(values[~is_null], bins), bins.size + 1)
    bounds = [None, *edges.tolist(), None]
    conditions: list[Condition] = [{"by": by, "above": bounds[at], "at_most": bounds[at + 1]} for at in used]
    names: list[str | None] = [range_name(bounds[at], bounds[at + 1]) for at in used]
    if has_null:
        conditions.append({"by": by, "value": None})
        names.append(None)

    segment_of_range, dropped_values = np.full(edges.size + 1, len(names)), column[row_filter.dropped]
    segment_of_range[used] = np.arange(used.size)
    dropped = np.where(np.isnan(dropped_values), used.size, segment_of_range[range_of(dropped_values, edges)])
    edges = edges[used[:-1]]
    kept = np.where(is_null, used.size, range_of(values, edges)) if has_null else range_of(values, edges)
    return Segmentation(
        by, Partition.of_codes(names, kept, dropped, row_filter), [[each] for each in conditions], edges
    )


def range_name(above: float | None, at_most: float | None) -> str:
    """A range for a person to read.

    >>> range_name(None, 30.0), range_name(30.0, 42.5)
    ('up to 30', 'over 30, up to 42.5')
    """
    ends = (("over", above), ("up to", at_most))
    return ", ".join(f"{word} {exact(end)}" for word, end in ends if end is not None) or "any"


def _pairs(singles: list[Segmentation], row_filter: RowFilter, limits: Limits) -> list[Segmentation]:
    count, rows = math.comb(len(singles), 2), singles[0].partition.value_of_row.size
    remedy = "Cross fewer columns, or let /slices search them."
    if count * rows > limits.max_work:
        raise limits.exceeded("max_work", ("cross",), f"Pairs of columns x rows make {count * rows:,} steps", remedy)
    pairs, segments = [], 0
    for first, second in combinations(singles, 2):
        left, right, width = first.partition, second.partition, len(second.conditions) + 1
        ids, of_row = renumber(left.value_of_row.astype(np.intp) * width + right.value_of_row)
        if (segments := segments + ids.size) > limits.max_results:
            raise limits.exceeded("max_results", ("cross",), f"The pairs make {segments:,} segments or more", remedy)
        dropped = left.value_of_dropped.astype(np.intp) * width + right.value_of_dropped
        place = ids.searchsorted(dropped)
        dropped = np.where(ids.take(place, mode="clip") == dropped, place, ids.size)
        parts = [divmod(each, width) for each in ids.tolist()]
        names: list[str | None] = [f"{_name(first, one)} & {_name(second, other)}" for one, other in parts]
        by_pair = Partition.of_codes(names, of_row.astype(np.min_scalar_type(ids.size)), dropped, row_filter)
        conditions = [first.conditions[one] + second.conditions[other] for one, other in parts]
        reference = _shared_reference(first, second, parts)
        pairs.append(Segmentation(f"{first.by} & {second.by}", by_pair, conditions, reference=reference))
    return pairs


def _name(column: Segmentation, index: int) -> str:
    value = column.partition.values[index]
    return "(null)" if value is None else value


def _shared_reference(first: Segmentation, second: Segmentation, parts: list[tuple[int, int]]) -> int | None:
    if first.reference is None or second.reference is None:
        return None
    if (first.reference, second.reference) not in parts:
        message = (
            f"No row is in the references of both {echo(first.by)} and {echo(second.by)}, so their pairs have none. "
            "Name others, or only one of the two."
        )
        raise invalid(("references",), message)
    return parts.index((first.reference, second.reference))


def _reference(column: Segmentation, by: str, value: str) -> int:
    values = column.partition.values
    if (at := _position(value, values)) is not None:
        return at
    remedy = f"Send one of {echo_all(each for each in values if each is not None)}."
    if column.edges is not None and values[0] is not None:
        remedy = "Send a number, which stands for its range."
        with suppress(ValueError):
            if math.isfinite(number := float(value)):
                [found] = column.conditions[at := int(column.edges.searchsorted(number))]
                above, at_most = found["above"], found["at_most"]
                if (above is None or above < number) and (at_most is None or number <= at_most):
                    return at
                remedy = "Send a number within a range that has rows."
    raise invalid(("references", by), f"No row has the value {echo(value)} here. {remedy}")


def _position(name: str, names: Sequence[str | None]) -> int | None:
    """The index of the name as typed, or else of the only one that differs from it just in case or formatting."""
    if name in names:
        return names.index(name)
    wanted = folded(canonical(name))
    alike = [at for at, each in enumerate(names) if each is not None and folded(canonical(each)) == wanted]
    return alike[0] if len(alike) == 1 else None
