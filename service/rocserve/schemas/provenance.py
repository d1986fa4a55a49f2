"""What reading a table has learned about a request's rows that the request's own fields cannot hold."""

from dataclasses import field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocserve.frozen import frozen
from rocserve.schemas.categories import Categories


@frozen
class Judgments:
    """Every row of a joined `truth`, also those that match no row, as in the relevance judgments (qrels) of TREC."""

    labels: NDArray[Any]
    """The labels as codes of the request's `labels`, or as a label matrix. Null for a repeated or null id."""
    groups: NDArray[np.intp]
    """Each judgment's group, or -1 if `truth` does not give it."""
    row_groups: NDArray[np.intp]
    """The group of each of the request's rows, in the same numbering."""
    matches: NDArray[np.intp]
    """The judgment of each of the request's rows, or -1."""


@frozen
class UnusedColumns:
    """The columns of a table that the request does not name, by their use in the search for slices."""

    segments: dict[str, Categories] = field(default_factory=dict)
    numeric_segments: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    ids: dict[str, NDArray[np.intp]] = field(default_factory=dict)
    """The codes of each column that is named like an id and has repeated values. Each null has a code of its own."""
    dates: dict[str, NDArray[np.intp]] = field(default_factory=dict)
    """Codes like those of `ids`, for the days of each column of dates or times."""
    skipped: dict[str, str] = field(default_factory=dict)
    """The reason for each column that cannot be searched."""
    error: str = ""
    """Why the columns could not be read, in a report that goes on without them."""


@frozen
class Provenance:
    repeated_ids: int = 0
    """The number of join ids that occur in more than one row."""
    judgments: Judgments | None = None
    """Present if a request with `groups` and `k` has a `truth`."""
    has_named_scores: bool = False
    """Whether the columns of its score matrices were matched to the classes by name."""
    unused: UnusedColumns | None = None
    """Present if a table was read for a search."""
    files: tuple[str, ...] = ()
    """The names of the files that were read, without their folders."""


NO_PROVENANCE = Provenance()
