"""The rows that count: those with weight, and without missing values."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocserve.core.arrays import Bools, Ints
from rocserve.core.sample import Sample
from rocserve.planning.columns import Column, Source, option, truth_of
from rocserve.refusal import Fault, Path, Refusal, invalid
from rocserve.schemas.cells import LARGEST_EXACT, first_true
from rocserve.schemas.columns import Categories
from rocserve.schemas.requests import Request

# Any wider, and the square of a light weight would underflow.
_WIDEST_WEIGHTS = 1e100
_MOST_FAULTS = 5


@dataclass(frozen=True, eq=False)
class Usable:
    kept: Ints | None
    """Positions in the request; None if every row is kept."""
    dropped: Ints
    """The positions of the rows dropped for a missing value. Rows without weight are in neither."""

    def of(self, column: NDArray[Any]) -> NDArray[Any]:
        return column if self.kept is None else column[self.kept]

    def first(self, where: Bools) -> tuple[int, ...]:
        """The place in the request of the first true entry among the kept rows."""
        row, *column = first_true(where)
        return (row if self.kept is None else int(self.kept[row]), *column)


_ALL = Usable(None, np.empty(0, np.intp))


def usable_rows(request: Request, sources: list[Source], rows: int) -> Usable:
    if (arms := option(request, "arms")) is not None and (null := _nulls(arms)) is not None:
        raise invalid(("arms", *first_true(null)), "Found null. Name each row's model; `drop_missing` does not apply.")
    amounts = [column for column in (request.weights, request.counts) if column is not None and not column.all()]
    columns = [truth_of(request), *((source.path, source.column) for source in sources)]
    nulls = [(path, null) for path, column in columns if (null := _nulls(column)) is not None]
    if not amounts and not nulls:
        return _ALL

    present = np.ones(rows, bool)
    for amount in amounts:
        present &= amount > 0
    if not present.any():
        field = "weights" if amounts[0] is request.weights else "counts"
        raise invalid((field,), "No row has a weight and a count above 0, so there are no rows. Send at least one.")
    missing, faults = np.zeros(rows, bool), []
    for path, null in nulls:
        null &= present if null.ndim == 1 else present[:, None]
        missing |= null if null.ndim == 1 else null.any(axis=1)
        if null.any():
            faults.append(_null_fault(path, null))
    if faults and not request.drop_missing:
        raise Refusal(422, "invalid_request", faults[:_MOST_FAULTS])
    if missing[present].all():
        raise invalid(faults[0].path, "Every row has a missing value, so none is left. Send at least one whole row.")
    return Usable(np.flatnonzero(present & ~missing), np.flatnonzero(missing))


def _nulls(column: Column) -> Bools | None:
    values = column.codes if isinstance(column, Categories) else column
    if values.min() >= (-np.inf if values.dtype.kind == "f" else 0):  # The least of floats is NaN if any is.
        return None
    return np.isnan(values) if values.dtype.kind == "f" else values < 0


def _null_fault(path: Path, null: Bools) -> Fault:
    others = int(np.count_nonzero(null)) - 1
    also = f", as are {others} more" if others > 1 else ", as is 1 more" if others else ""
    message = f"This value is null or missing{also}. Fill it in, or set `drop_missing` to true to leave such rows out."
    return Fault((*path, *first_true(null)), message)


def sample_of(request: Request, usable: Usable, rows: int) -> Sample:
    if request.counts is not None and _exact_total(request.counts) > LARGEST_EXACT:
        raise invalid(("counts",), "The counts add up to more than 2^53. Send fewer, or use `weights`.")
    counts, clusters = (None if column is None else usable.of(column) for column in (request.counts, request.clusters))
    sample = Sample(rows if usable.kept is None else usable.kept.size, counts=counts, clusters=clusters)
    if request.weights is None:
        return sample
    weights = usable.of(request.weights)
    lightest, heaviest = float(weights.min()), float(weights.max())
    if lightest * _WIDEST_WEIGHTS < heaviest:
        message = "This weight is less than 1e-100 of the largest. Set it to 0, or narrow the range of the weights."
        raise invalid(("weights", *usable.first(weights == lightest)), message)
    sample = sample.weighted(weights)
    # Half the largest number, so that the order of a sum cannot tip it over.
    if not math.isfinite(2 * sample.unit * float(sample.filled(sample.mass).sum())):
        raise invalid(("weights",), "The weights add up to more than a number can hold. Divide them all by a constant.")
    return sample


def _exact_total(counts: NDArray[np.float64]) -> float:
    total = float(counts.sum())
    return int(counts.astype(np.int64).sum()) if LARGEST_EXACT / 2 < total < LARGEST_EXACT * 2 else total
