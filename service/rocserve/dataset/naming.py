"""The distinct values of a categorical column, and the rows that have each."""

from collections.abc import Callable, Iterable
from dataclasses import field
from typing import Any

import numpy as np

from rocserve.core.arrays import Floats, Ints, sums_by_code
from rocserve.dataset.rows import NO_ROWS, RowFilter
from rocserve.errors import Path, echo
from rocserve.frozen import frozen
from rocserve.limits import Limits
from rocserve.schemas.categories import Categories
from rocserve.spelling import composed

_FEW_NAMES = 4
# A name may be spelled as a number and as text, so codes can outnumber names.
_CODES_PER_NAME = 2


def used_codes(codes: Ints, distinct: int) -> Ints:
    """The codes that occur, in order, excluding null."""
    if distinct <= _FEW_NAMES:
        return np.array([code for code in range(distinct) if np.count_nonzero(codes == code)], np.intp)
    seen = np.zeros(distinct + 1, bool)
    seen[codes] = True
    return seen[:-1].nonzero()[0]


def check_lengths(path: Path, names: Iterable[str], limits: Limits) -> None:
    for name in names:
        if (size := len(name.encode())) > limits.max_name_bytes:
            raise limits.exceeded("max_name_bytes", path, f"The name {echo(name)} has {size:,} bytes", "Shorten it.")


@frozen
class Partition:
    """The kept rows by their value in one column: segments, or arms. Null is the last value, if any row has it."""

    values: list[str | None]
    value_of_row: Ints
    dropped: Floats
    """The number of dropped observations with each value."""
    value_of_dropped: Ints = field(default_factory=lambda: NO_ROWS)
    """A value that only dropped rows have gets the place after the last."""
    counts_of_dropped: Floats | None = None

    @classmethod
    def of_codes(cls, values: list[str | None], kept: Ints, dropped: Ints, row_filter: RowFilter) -> "Partition":
        counts = row_filter.counts_of_dropped
        return cls(values, kept, sums_by_code(dropped, counts, len(values) + 1)[:-1], dropped, counts)


def partition(
    path: Path, column: Categories, row_filter: RowFilter, limits: Limits, limit: str, order: Callable[[str], Any]
) -> Partition:
    """The rows by a column's values, sorted by `order`. `limit` names the limit on their number."""
    codes = row_filter.of(column.codes)
    used = used_codes(codes, len(column.names))
    if used.size > _CODES_PER_NAME * getattr(limits, limit):
        raise limits.exceeded(limit, path, f"This column has {used.size:,} values", "Merge rare ones, or send fewer.")
    spelled = [column.names[code] for code in used.tolist()]
    check_lengths(path, spelled, limits)
    if not all(map(str.isascii, spelled)):
        # Names that differ only in their Unicode form are spelled alike. The others stay as sent.
        forms = {composed(name): name for name in sorted(spelled)}
        spelled = [forms[composed(name)] for name in spelled]
    values: list[str | None] = [*sorted(set(spelled), key=order), *[None] * bool(codes.min() < 0)]
    position = {value: index for index, value in enumerate(values)}
    table = np.full(len(column.names) + 1, len(values), np.min_scalar_type(len(values)))
    table[used], table[-1] = [position[name] for name in spelled], position.get(None, len(values))
    return Partition.of_codes(values, table.take(codes), table[column.codes[row_filter.dropped]], row_filter)
