"""A model's scores on the kept rows, from whichever form its output was sent in."""

import numpy as np

from rocserve.core.arrays import Bools, Floats
from rocserve.dataset.columns import OutputColumn
from rocserve.dataset.one_hot import not_normalized
from rocserve.dataset.rows import RowFilter
from rocserve.dataset.truth import Truth
from rocserve.errors import Path, invalid

# A low-precision softmax can exceed [0, 1] by this much.
_PROBABILITY_SLACK = 1e-4


def scores_of(output: OutputColumn, truth: Truth, row_filter: RowFilter) -> Floats | None:
    """A score per row for a binary problem, and otherwise a matrix. None if there are only predictions."""
    if output.confidences is not None and truth.kind == "binary":
        confidences = row_filter.of(output.confidences)
        return _of_confidences(confidences, truth.predicted[output], output.confidences_path, row_filter)
    if output.scores is None:
        return None
    scores = row_filter.of(output.scores)
    if truth.known is not None:
        return np.where(truth.known, scores, 0.0)
    if not output.width or truth.kind != "binary":
        return scores
    if output.width == 2 and (is_invalid := not_normalized(scores)).any():
        message = (
            "Two columns are read as a binary problem's probabilities, but this row does not add up to 1. For logits, "
            "send their difference, positive minus negative, as `scores`. To rank each column, send `task: multiclass`."
        )
        raise invalid((*output.path, *row_filter.first(is_invalid)), message)
    return np.ascontiguousarray(scores[:, truth.positive_column])


def _of_confidences(confidences: Floats, flagged: Bools, path: Path, row_filter: RowFilter) -> Floats:
    confidences = as_probabilities(confidences, path, row_filter, "A confidence is a probability")
    if not flagged.all() and confidences[~flagged].max() < 0.5:
        message = (
            "Every negative prediction has a confidence below 0.5, so these look like the probabilities of the "
            "positive class. Send them as `scores`, without `predictions`."
        )
        raise invalid((*path, *row_filter.first(~flagged)), message)
    # A score of exactly 0.5 would be flagged at the default threshold.
    return np.where(flagged, confidences, np.where(confidences == 0.5, np.nextafter(0.5, 0), 1 - confidences))


def are_probabilities(scores: Floats) -> bool:
    return bool(scores.min() >= -_PROBABILITY_SLACK and scores.max() <= 1 + _PROBABILITY_SLACK)


def as_probabilities(scores: Floats, path: Path, row_filter: RowFilter, why: str) -> Floats:
    """The scores clipped to [0, 1]. Raises for any that are further outside than rounding explains."""
    if scores.min() >= 0 and scores.max() <= 1:
        return scores
    if not are_probabilities(scores):
        outside = (scores < -_PROBABILITY_SLACK) | (scores > 1 + _PROBABILITY_SLACK)
        message = f"{why}, and {scores[outside][0]} is not within 0 and 1. Turn the scores into probabilities."
        raise invalid((*path, *row_filter.first(outside)), message)
    return scores.clip(0, 1)
