"""The selection of the evaluated rows: those with weight, a label that is not ignored, and no missing value."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocserve.core.arrays import Bools, Floats, Ints
from rocserve.core.threads import scan
from rocserve.dataset.columns import Column, OutputColumn, SentColumn, wrong_length
from rocserve.errors import Fault, Path, RequestError, invalid
from rocserve.frozen import frozen
from rocserve.schemas.categories import Categories, by_first_appearance
from rocserve.schemas.cells import first_true
from rocserve.schemas.label_sets import LabelSets
from rocserve.schemas.labelling import FOR_NULL_LABELS, FOR_NULLS, LabellingFields
from rocserve.schemas.quantities import IGNORED_CELL, NULL_CELL
from rocserve.schemas.requests import MatrixFields, Request, fields_of
from rocserve.spelling import canonical, folded

NO_ROWS: Ints = np.empty(0, np.intp)
_MOST_FAULTS = 5


@frozen
class RowFilter:
    """Which of the rows sent are evaluated, and which are counted as dropped."""

    kept: Ints | None
    """Positions in the request; None if every row is kept."""
    dropped: Ints
    """The positions of the rows dropped for a missing value or an ignored label. Rows without weight are in neither."""
    unlabelled: Ints
    """The positions of the rows that lack only a label. They count as dropped, unless they are estimated for."""
    counts_of_dropped: Floats | None = None
    known: Bools | None = None
    """For a multilabel problem: which cells of the kept rows count. None if all do."""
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


def filter_rows(request: Request, truth: SentColumn, outputs: list[OutputColumn], pending: Bools | None) -> RowFilter:
    """The rows to evaluate. Raises for a null that may not be dropped. `pending` rows are always dropped."""
    label_path = truth.path if request.needs_labels else None
    columns = {label_path: truth.column} if label_path else {}
    if (times := vars(request).get("times")) is not None:
        columns["times",] = times.seconds
    nulls = {path: null for path, column in columns.items() if (null := nulls_of(column)) is not None}
    for output in outputs:
        nulls.update(missing_outputs(output))
    present, ignored = weighted_rows(request), _ignored(request, truth.column)
    if present is None and ignored is None and pending is None and not nulls:
        return RowFilter(None, NO_ROWS, NO_ROWS)

    # In a multilabel problem each cell is missing or not for itself; otherwise the whole row is.
    shape = truth.column.shape if isinstance(truth.column, np.ndarray) else (len(truth.column),)
    present = np.ones(shape[0], bool) if present is None else present
    missing, no_label = np.zeros(shape, bool) if ignored is None else ignored, np.zeros(shape, bool)
    if pending is not None:
        if len(pending) != shape[0]:
            raise wrong_length(("times",), len(pending), truth)
        missing |= _like(missing, pending)
    # A null does not matter where there is no weight, or where the label is ignored or pending.
    matters = _like(missing, present) & ~missing
    for path, null in nulls.items():
        null &= _like(null, matters)
        (no_label if path == label_path else missing)[...] |= _like(missing, null)
    _check_nulls(request, nulls, label_path)

    unknown = missing | no_label
    lost = unknown if unknown.ndim == 1 else unknown.all(axis=1)
    if not (kept := np.flatnonzero(present & ~lost)).size:
        causes = [((*path, *first_true(null)), "a missing value") for path, null in nulls.items() if null.any()]
        causes += [(("ignore_labels",), "an ignored label")] * (ignored is not None)
        path, cause = next(iter(causes), (("times",), "a time whose labels are not final"))
        raise invalid(path, f"Every row has {cause}, so none is left. Send at least one whole row.")
    unlabelled = np.flatnonzero(no_label & ~missing) if missing.ndim == 1 else NO_ROWS
    is_estimated = fields_of(request, LabellingFields).unlabelled == "estimate" and missing.ndim == 1
    dropped, known = np.flatnonzero(present & (missing if is_estimated else lost)), ~unknown[kept]
    counts = None if request.counts is None else request.counts[dropped]
    return RowFilter(kept, dropped, unlabelled, counts, None if known.all() else known, pending is not None)


def _like(other: Bools, flags: Bools) -> Bools:
    """Flags of rows or of cells, to be combined with `other`. A row has a flag if any of its cells has."""
    if flags.ndim == other.ndim:
        return flags
    return flags[:, None] if flags.ndim == 1 else np.asarray(flags.any(axis=1))


def _check_nulls(request: Request, nulls: dict[Path, Bools], label_path: Path | None) -> None:
    """Rejects the nulls that no option allows."""
    faults = []
    for path, null in nulls.items():
        is_label = path == label_path and isinstance(request, LabellingFields)
        if request.drop_missing or (is_label and fields_of(request, LabellingFields).unlabelled) or not null.any():
            continue
        others = int(np.count_nonzero(null)) - 1
        also = f", as are {others} more" if others > 1 else ", as is 1 more" if others else ""
        message = f"This value is null or missing{also}. Fill it in, or {FOR_NULL_LABELS if is_label else FOR_NULLS}."
        if str(path[-1]).endswith("_sets"):
            message += " A row without any label has an empty list."
        if path[-1] == "predictions":
            message += " If the model gave no answer, list null in `abstain` instead."
        faults.append(Fault((*path, *first_true(null)), message))
    if faults:
        raise RequestError(422, "invalid_request", faults[:_MOST_FAULTS])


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
        if not cells.any() and any(is_listed(request.classes or (), request.ignore_labels, request.classes)):
            message = "With a `label_matrix`, this lists values of cells, such as -100, and not classes."
            raise invalid(("ignore_labels",), f"{message} Send `labels`, or remove the class from the matrices.")
        return np.asarray(cells.any(axis=1)) if isinstance(truth, Categories) else cells
    if isinstance(truth, LabelSets):
        entries = _ignored(request, truth.entries)
        return np.bincount(truth.row_of_entry[entries], minlength=len(truth)) > 0
    assert isinstance(truth, Categories)
    positive = request.positive_label
    if positive is not None and canonical(positive) in map(canonical, request.ignore_labels):
        raise invalid(("ignore_labels",), "This lists the `positive_label`, so no positive would be left. Take it out.")
    return np.array([*is_listed(truth.names, request.ignore_labels, request.classes), False]).take(truth.codes)


def is_listed(names: Iterable[str], labels: Iterable[str], classes: Iterable[str] | None) -> list[bool]:
    """Whether each name is among the labels. Case and spaces do not count, unless `classes` has that very spelling."""
    exactly = set(map(canonical, labels))
    alike, distinct = set(map(folded, exactly)), set(map(canonical, classes or ()))
    return [name in exactly or (name not in distinct and folded(name) in alike) for name in map(canonical, names)]


def missing_outputs(output: OutputColumn) -> list[tuple[Path, Bools]]:
    """The nulls of each of a model's columns that has any. An abstention is not a missing value."""
    nulls = [(path, null) for path, column in output.parts.items() if (null := nulls_of(column)) is not None]
    if output.abstained is not None:
        nulls = [(path, null & ~output.abstained) for path, null in nulls]
    return [(path, null) for path, null in nulls if null.any()]


def nulls_of(column: Column) -> Bools | None:
    """A mask of the column's nulls; None if it is known to have none."""
    column = column.lengths if isinstance(column, LabelSets) else column
    values = column.codes if isinstance(column, Categories) else column
    least = -np.inf if values.dtype.kind == "f" else 0
    if all(scan(lambda part: part.min() >= least, values)):  # The minimum of floats is NaN if any is.
        return None
    return np.isnan(values) if values.dtype.kind == "f" else np.asarray(values == NULL_CELL)
