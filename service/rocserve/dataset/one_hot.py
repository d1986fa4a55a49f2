"""Detection of a one-hot label matrix, which is decoded to a column of labels."""

import numpy as np

from rocserve.core.arrays import Bools, Floats, count_by_row
from rocserve.dataset.columns import OutputColumn, SentColumn
from rocserve.dataset.rows import weighted_rows
from rocserve.errors import invalid
from rocserve.schemas.categories import Categories
from rocserve.schemas.cells import first_true
from rocserve.schemas.requests import DecisionFields, Request, fields_of

# Probabilities saved with two decimals may miss 1 by 0.01, and their sum in binary by a little more.
_SUM_TOLERANCE = 0.01 + 1e-7
_GLANCE = 1000


def not_normalized(scores: Floats) -> Bools:
    """The rows of a matrix that do not add up to 1. A row with a null is not among them."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.asarray(np.abs(np.einsum("ij->i", scores) - 1) > _SUM_TOLERANCE)


def decode_one_hot(request: Request, truth: SentColumn, outputs: list[OutputColumn]) -> SentColumn:
    """The truth as a column of labels if it is one-hot, and otherwise as it was sent."""
    flags = truth.column
    if not isinstance(flags, np.ndarray) or request.task == "multilabel":
        return truth
    if request.task is None and (flags.shape[1] < 2 or fields_of(request, DecisionFields).has_threshold_option):
        return truth

    present = weighted_rows(request)
    # The first rows are enough to rule out most multilabel matrices.
    if request.task is None and present is None and (flags[:_GLANCE].sum(axis=1) > 1).any():
        return truth

    # A row that is null or ignored throughout has no label, and says nothing about the others.
    width = flags.shape[1]
    ones, blanks = (count_by_row(cells) for cells in (flags > 0, flags < 0))
    labelled = blanks < width if present is None else (blanks < width) & present
    is_invalid = labelled & ((blanks > 0) | (ones != 1))
    if request.task is None:
        matrices = (output.scores for output in outputs if output.scores is not None)
        if is_invalid.any() or any((not_normalized(scores) & labelled).any() for scores in matrices):
            return truth
    elif is_invalid.any() or width < 2:
        message = f"`task: {request.task}` needs two or more columns, with one 1 in each row and 0 in the others."
        raise invalid((*truth.path, *first_true(is_invalid)), f"{message} Correct this row, or leave `task` out.")

    classes = request.classes or [str(column) for column in range(width)]
    return SentColumn(truth.path, Categories(np.where(ones > 0, flags.argmax(axis=1), -1), classes))
