"""What reading a table has learned about a request's rows that the request's own fields cannot hold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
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


@dataclass(frozen=True, eq=False)
class Provenance:
    repeated_ids: int = 0
    """The number of join ids that occur in more than one row."""
    judgments: Judgments | None = None
    """Present if a request with `groups` and `k` has a `truth`."""
    has_named_scores: bool = False
    """Whether the columns of its score matrices were matched to the classes by name."""


NO_PROVENANCE = Provenance()
