"""Array types, and sorting and grouping operations that numpy lacks or does slowly."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocserve.core.threads import is_worth_a_thread, on_two_cores

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
# A number or an array, real or complex.
Amount = Any

# The relative error from summing in a different order. Proportions this close count as equal.
ROUNDING = 1e-13
# A floor for a denominator that is 0 only where its numerator is.
TINY = 1e-280

_FEW = 2_000


def sort_in_place(values: NDArray[Any]) -> None:
    """Sorts `values`. A long array is partitioned at its median, and the halves are sorted in parallel."""
    if is_worth_a_thread(values.size):
        values.partition(half := values.size // 2)
        on_two_cores(np.ndarray.sort, [values[:half], values[half:]])
    else:
        values.sort()


def sort_with_order(keys: Floats) -> tuple[Floats, Ints]:
    """The finite `keys` sorted, and their `np.argsort`, in about half its time.

    Each key's index replaces its lowest bits, so that a plain sort carries the index along. The few keys that differ
    only in those bits are sorted again afterwards.
    """
    if keys.size < _FEW:
        order = keys.argsort()
        return keys[order], order
    low_bits = (1 << keys.size.bit_length()) - 1
    order = keys.view(np.int64) & ~low_bits
    order |= np.arange(keys.size)
    sort_in_place(order.view(np.float64))
    order &= low_bits
    ordered = keys[order]

    if any_of(is_misplaced := ordered[1:] < ordered[:-1]):
        alike = np.unique(ordered[:-1][is_misplaced].view(np.int64) & ~low_bits)
        ends = np.sort(np.stack([alike, alike | low_bits]).view(np.float64), axis=0)
        starts, stops = ordered.searchsorted(ends[0]), ordered.searchsorted(ends[1], "right")
        sizes = stops - starts
        places = np.sort(np.arange(sizes.sum()) + np.repeat(stops - sizes.cumsum(), sizes))
        places = places[run_starts(places)]
        sources = places[ordered[places].argsort()]
        ordered[places], order[places] = ordered[sources], order[sources]
    return ordered, order


def stable_order(codes: Ints) -> Ints:
    """A stable `np.argsort` of non-negative integer codes."""
    if codes.size == 0 or codes.max() < 2**8:
        return codes.astype(np.uint8, copy=False).argsort(kind="stable")
    position_bits = codes.size.bit_length()
    packed = codes.astype(np.int64) << position_bits
    packed |= np.arange(codes.size)
    sort_in_place(packed)
    return packed & ((1 << position_bits) - 1)


def rows_by_code(codes: Ints, distinct: int) -> list[Ints]:
    """For each code from 0 to `distinct` - 1, the positions that hold it."""
    order = stable_order(codes)
    ends = np.bincount(codes, minlength=distinct).cumsum().tolist()
    return [order[start:end] for start, end in pairwise([0, *ends])]


def run_starts(values: NDArray[Any]) -> Bools:
    """A mask of the values that differ from their predecessor."""
    starts = np.empty(values.size, bool)
    starts[:1] = True
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def distinct_sorted(*arrays: Floats) -> Floats:
    merged = np.concatenate(arrays)
    merged.sort()
    return merged[run_starts(merged)]


def renumber(ids: Ints) -> tuple[Ints, Ints]:
    """The distinct ids in order, and each id's position among them."""
    if ids.size == 0 or ids.max() > 8 * ids.size:
        return np.unique(ids, return_inverse=True)
    seen = np.zeros(int(ids.max()) + 1, bool)
    seen[ids] = True
    return np.flatnonzero(seen), ids if seen.all() else (seen.cumsum() - 1)[ids]


def combined(columns: Sequence[Ints | Bools]) -> Ints:
    """A code for each distinct combination of some columns' codes, from 0 and in their lexicographic order."""
    codes: Ints = np.zeros(columns[0].size, np.intp)
    for column in columns:
        codes = renumber(codes * (int(column.max(initial=0)) + 1) + column)[1]
    return codes


def sums_by_code(codes: Ints, values: Floats | None, distinct: int) -> Floats:
    """The sum of the values for each code, along their last axis; without values, each code's frequency."""
    if values is not None and values.ndim > 1:
        return np.array([sums_by_code(codes, each, distinct) for each in values])
    return np.bincount(codes, values, distinct).astype(np.float64, copy=False)


def concatenated_ranges(starts: Ints, lengths: Ints) -> Ints:
    """The positions of each range in turn."""
    return np.arange(lengths.sum()) + (starts + lengths - lengths.cumsum()).repeat(lengths)  # type: ignore[no-any-return, unused-ignore]


def count_by_row(cells: Bools) -> Ints:
    """`cells.sum(axis=1)`, several times as quickly on short rows."""
    return np.asarray(np.einsum("ij->i", cells.view(np.int8), dtype=np.int32))


def sums_elsewhere(values: Floats) -> Floats:
    """The leave-one-out sums along the last axis. Subtracting from the total could suffer from cancellation."""
    others = np.zeros(values.shape)
    others[..., 1:] = values[..., :-1].cumsum(axis=-1)
    others[..., :-1] += values[..., :0:-1].cumsum(axis=-1)[..., ::-1]
    return others


def clipped(values: Amount, least: Amount, most: Amount) -> Floats:
    """`np.clip`, in a third of its time on short arrays. NaN stays NaN."""
    return np.minimum(np.maximum(values, least), most)  # type: ignore[no-any-return]


def any_of(flags: Amount) -> bool:
    """`np.any`, in at most a sixth of its time on short arrays."""
    return bool(flags if isinstance(flags, bool) or getattr(flags, "size", 0) == 1 else np.count_nonzero(flags))
