"""The result types of an evaluation, which hold arrays along the slices. Later stages only read them.

An endpoint's measures are a dataclass whose members are named as in the response. A member is one of:

- an array or a list, with an entry for each slice, in which NaN and None stand for null;
- a string, which is the same for every slice;
- an `Estimate`, or another dataclass or a dictionary of measures; a tuple of them; or any of those as `Nullable`;
- `Inline`, for measures whose names depend on the request;
- None, if it was not requested.

A member whose name starts with an underscore is omitted from the response.
"""

from dataclasses import field
from typing import Any, Generic, NamedTuple, TypeVar

from rocserve.core.arrays import Bools, Floats, Ints
from rocserve.core.inference.statistic import Estimate
from rocserve.dataset.unlabelled import Labelling
from rocserve.evaluation.warnings import SliceWarning
from rocserve.frozen import frozen
from rocserve.schemas.requests import Task
from rocserve.schemas.responses import Condition

Measures = TypeVar("Measures")

# One slice's named arrays of one length, such as a curve's coordinates.
NamedArrays = dict[str, Any]


@frozen
class Nullable(Generic[Measures]):
    """Measures that only some slices have."""

    measures: Measures | None
    where: Bools


class Inline(dict[str, Measures]):
    """Measures by name, which are merged into the members of the dataclass that holds them."""


@frozen
class RowCounts:
    """The row counts of a result. Those of a positive class are null for an average over classes."""

    rows: Ints
    dropped: Ints
    positives: Floats
    negatives: Floats
    prevalence: Floats
    positive_label: list[str | None]
    clusters: Ints | None = field(default=None, kw_only=True)


@frozen
class ChosenEstimate:
    """An estimate at a threshold that was tuned on the same rows."""

    value: Floats
    low: Floats
    high: Floats
    standard_error: Floats
    expected: Floats


@frozen
class GapEstimate:
    """Each segment's metric minus its reference's."""

    value: Floats
    low: Floats
    high: Floats
    standard_error: Floats
    reference: Floats
    p_value: Floats
    adjusted_p_value: Floats
    ratio: Estimate | None


@frozen
class SlicedResult(Generic[Measures]):
    """An endpoint's measures in some slices: of a binary problem, or of an average together with its classes."""

    measures: Measures
    data: RowCounts
    label: list[str] | None = None
    """In the result of classes: the class of each slice."""
    classes: tuple["SlicedResult[Measures]", ...] | None = None
    """A result for each stack of classes."""
    targets: dict[str, list[str]] | None = None
    gaps: Nullable[dict[str, GapEstimate]] | None = None


class Segments(NamedTuple, Generic[Measures]):
    """The result with a slice for each of a column's segments."""

    by: str
    values: list[str | None]
    conditions: list[list[Condition]]
    result: SlicedResult[Measures]
    warnings: list[SliceWarning]


@frozen
class Evaluation(Generic[Measures]):
    """The results of a request, for all rows and for each segment column."""

    task: Task
    overall: SlicedResult[Measures]
    """All rows, as one slice."""
    warnings: list[SliceWarning]
    segments: list[Segments[Measures]] = field(default_factory=list)
    labelling: Labelling | None = None
