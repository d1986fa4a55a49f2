"""Which fields of a request hold a column, and what a reader has to make of each."""

from enum import Enum, auto


class Kind(Enum):
    SCORES = auto()
    AMOUNTS = auto()
    LABELS = auto()
    NAMES = auto()
    SCORE_MATRIX = auto()
    LABEL_MATRIX = auto()

    @property
    def is_categorical(self) -> bool:
        return self in (Kind.LABELS, Kind.NAMES)

    @property
    def is_matrix(self) -> bool:
        return self in (Kind.SCORE_MATRIX, Kind.LABEL_MATRIX)


# `segments` is an object of NAMES, and each of `models` has some of these fields.
COLUMNS = {
    "labels": Kind.LABELS,
    "predictions": Kind.LABELS,
    "scores": Kind.SCORES,
    "weights": Kind.AMOUNTS,
    "counts": Kind.AMOUNTS,
    "clusters": Kind.NAMES,
    "groups": Kind.NAMES,
    "arms": Kind.NAMES,
    "score_matrix": Kind.SCORE_MATRIX,
    "label_matrix": Kind.LABEL_MATRIX,
}
