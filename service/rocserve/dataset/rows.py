"""The selection of the evaluated rows: those with weight, a label that is not ignored, and no missing value."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocserve.core.arrays import Bools, Ints
from rocserve.core.counting.sample import Sample
from rocserve.dataset.columns import Column, OutputColumn, TruthColumn
from rocserve.errors import Fault, Path, RequestError, invalid
from rocserve.schemas.categories import Categories, by_first_appearance
from rocserve.schemas.cells import LARGEST_EXACT, first_true
from rocserve.schemas.label_sets import LabelSets
from rocserve.schemas.labelling import FOR_NULL_LABELS, FOR_NULLS, LabellingFields
from rocserve.schemas.quantities import IGNORED_CELL, NULL_CELL
from rocserve.schemas.requests import MatrixFields, Request, fields_of
from rocserve.spelling import canonical, folded

# Any wider, and the square of a light weight would underflow.
_WIDEST_WEIGHTS = 1e100
_MOST_FAULTS = 5


@dataclass(frozen=True, eq=False)
class RowFilter:
    """Which of the rows sent are evaluated, and which are counted as dropped."""

    kept: Ints | None
    """Positions in the request; None if every row is kept."""
    dropped: Ints
    """The positions of the rows dropped for a missing value or an ignored label. Rows without weight are in neither."""
    known: Bools | None = None
    """For a multilabel problem: which cells of the kept rows count. None if all do."""
    unlabelled: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    """The positions of the rows that lack only a label. They count as dropped, unless they are estimated for."""
    has_pending: bool = False
    """Whether some of the dropped rows are too recent to count."""

    def of(self, column: NDArray[Any]) -> NDArray[Any]:
        return column if self.kept is None else column[self.kept]

    def ids(self, column: Ints) -> Ints:
        """The kept rows' ids, numbered as if the other rows had not been sent."""
        return column if self.kept is None else by_first_appearance(column[self.kept], column.size)

    def first(self, where: Bools) -> tuple[int, ...]:
        """The place in the request of the first true entry among the kept rows."""
        row, *column = first_true(where)
        return (row if self.kept is None else int(self.kept[row]), *column)


_ALL = RowFilter(None, np.empty(0, np.intp))


def filter_rows(request: Request, truth: TruthColumn, outputs: list[OutputColumn], pending: Bools | None) -> RowFilter:
    """The rows to evaluate. Raises for a null that may not be dropped. `pending` rows are always dropped."""
    columns = [(truth.path, truth.column)] if request.needs_labels else []
    if (times := getattr(request, "times", None)) is not None:
        columns.append((("times",), times.seconds))
    nulls = [(path, null) for path, column in columns if (null := nulls_of(column)) is not None]
    nulls += [(path, null) for output in outputs for path, null in missing_outputs(output) if null.any()]
    present, ignored = weighted_rows(request), _ignored(request, truth.column)
    if present is None and ignored is None and pending is None and not nulls:
        return _ALL

    # In a multilabel problem each cell is missing or not for itself; otherwise the whole row is.
    shape = truth.column.shape if isinstance(truth.column, np.ndarray) else (len(truth.column),)
    present = np.ones(shape[0], bool) if present is None else present
    left_out = np.zeros(shape, bool) if ignored is None else ignored
    if pending is not None:
        if len(pending) != shape[0]:
            message = (
                f"This has {len(pending)} rows, but `{truth.path[0]}` has {shape[0]}. Send one value for each row."
            )
            raise invalid(("times",), message)
        left_out = left_out | _along_rows(pending, left_out)
    missing, no_label, faults = left_out.copy(), np.zeros(shape, bool), []
    choice = fields_of(request, LabellingFields).unlabelled
    for path, null in nulls:
        null &= _along_rows(present, null) & ~_along_rows(left_out, null)
        is_label = path == truth.path and request.needs_labels
        (no_label if is_label else missing)[...] |= null if null.ndim == missing.ndim else null.any(axis=1)
        if not (request.drop_missing or (is_label and choice)) and null.any():
            faults.append(_null_fault(path, null, is_label and isinstance(request, LabellingFields)))
    if faults:
        raise RequestError(422, "invalid_request", faults[:_MOST_FAULTS])
    unlabelled = np.flatnonzero(no_label & ~missing) if missing.ndim == 1 else _ALL.unlabelled
    unknown = missing | no_label
    lost = unknown if unknown.ndim == 1 else unknown.all(axis=1)
    if not (kept := np.flatnonzero(present & ~lost)).size:
        causes = [((*path, *first_true(null)), "a missing value") for path, null in nulls if null.any()]
        causes += [(("ignore_labels",), "an ignored label")] * (ignored is not None)
        path, cause = next(iter(causes), (("times",), "a time whose labels are not final"))
        raise invalid(path, f"Every row has {cause}, so none is left. Send at least one whole row.")
    known = ~unknown[kept]
    dropped = np.flatnonzero(present & (missing if choice == "estimate" and missing.ndim == 1 else lost))
    return RowFilter(kept, dropped, None if known.all() else known, unlabelled, pending is not None)


def _along_rows(flags: Bools, like: Bools) -> Bools:
    return flags if flags.ndim == like.ndim else flags[:, None]


def weighted_rows(request: Request) -> Bools | None:
    """The rows whose weight and count are above 0; None if all are."""
    amounts = [column for column in (request.weights, request.counts) if column is not None and not column.all()]
    if not amounts:
        return None
    present: Bools = np.logical_and.reduce([amount > 0 for amount in amounts])
    if not present.any():
        field = "weights" if amounts[0] is request.weights else "counts"
        raise invalid((field,), "No row has a weight and a count above 0, so there are no rows. Send at least one.")
    return present


def _ignored(request: Request, truth: Column) -> Bools | None:
    """The rows, or the cells of a label matrix, whose label is in `ignore_labels`."""
    if not request.ignore_labels:
        return None
    if (flags := fields_of(request, MatrixFields).label_matrix) is not None:
        cells: Bools = flags == IGNORED_CELL
        return np.asarray(cells.any(axis=1)) if isinstance(truth, Categories) else cells
    if isinstance(truth, LabelSets):
        entries = _ignored(request, truth.entries)
        return np.bincount(truth.row_of_entry[entries], minlength=len(truth)) > 0
    assert isinstance(truth, Categories)
    if request.positive_label is not None and canonical(request.positive_label) in map(
        canonical, request.ignore_labels
    ):
        raise invalid(("ignore_labels",), "This lists the `positive_label`, so no positive would be left. Take it out.")
    return np.array([*is_listed(truth.names, request.ignore_labels, request.classes), False]).take(truth.codes)


def is_listed(names: Iterable[str], labels: Iterable[str], classes: Iterable[str] | None) -> list[bool]:
    """Whether each name is among the labels. Case and spaces do not count, unless `classes` has that very spelling."""
    exactly = set(map(canonical, labels))
    alike, distinct = set(map(folded, exactly)), set(map(canonical, classes or ()))
    return [name in exactly or (name not in distinct and folded(name) in alike) for name in map(canonical, names)]


def missing_outputs(output: OutputColumn) -> Iterator[tuple[Path, Bools]]:
    """The nulls of each of a model's columns that may have any. An abstention is not a missing value."""
    for path, column in (output.path, output.column), (output.confidences_path, output.confidences):
        if column is not None and (null := nulls_of(column)) is not None:
            yield path, null if output.abstained is None else null & ~output.abstained


def nulls_of(column: Column) -> Bools | None:
    """A mask of the column's nulls; None if it is known to have none."""
    column = column.lengths if isinstance(column, LabelSets) else column
    values = column.codes if isinstance(column, Categories) else column
    if values.min() >= (-np.inf if values.dtype.kind == "f" else 0):  # The least of floats is NaN if any is.
        return None
    return np.isnan(values) if values.dtype.kind == "f" else np.asarray(values == NULL_CELL)


def _null_fault(path: Path, null: Bools, is_label: bool) -> Fault:
    others = int(np.count_nonzero(null)) - 1
    also = f", as are {others} more" if others > 1 else ", as is 1 more" if others else ""
    message = f"This value is null or missing{also}. Fill it in, or {FOR_NULL_LABELS if is_label else FOR_NULLS}."
    if str(path[-1]).endswith("_sets"):
        message += " A row without any label has an empty list."
    if path[-1] == "predictions":
        message += " If the model gave no answer, list null in `abstain` instead."
    return Fault((*path, *first_true(null)), message)


def sample_of(request: Request, row_filter: RowFilter, rows: int) -> Sample:
    if request.counts is not None and _exact_total(request.counts) > LARGEST_EXACT:
        raise invalid(("counts",), "The counts add up to more than 2^53. Send fewer, or use `weights`.")
    counts = None if request.counts is None else row_filter.of(request.counts)
    clusters = None if request.clusters is None else row_filter.ids(request.clusters)
    sample = Sample(rows if row_filter.kept is None else row_filter.kept.size, counts=counts, clusters=clusters)
    if request.weights is None:
        return sample
    weights = row_filter.of(request.weights)
    lightest, heaviest = float(weights.min()), float(weights.max())
    if lightest * _WIDEST_WEIGHTS < heaviest:
        message = "This weight is less than 1e-100 of the largest. Set it to 0, or narrow the range of the weights."
        raise invalid(("weights", *row_filter.first(weights == lightest)), message)
    sample = sample.weighted(weights)
    # Half the largest float, so that the sum cannot overflow in any order.
    if not math.isfinite(2 * sample.unit * float(sample.filled(sample.mass).sum())):
        raise invalid(("weights",), "The weights add up to more than a number can hold. Divide them all by a constant.")
    return sample


def _exact_total(counts: NDArray[np.float64]) -> float:
    total = float(counts.sum())
    return int(counts.astype(np.int64).sum()) if LARGEST_EXACT / 2 < total < LARGEST_EXACT * 2 else total
