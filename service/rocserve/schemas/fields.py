"""The one table of the request fields that are columns. Readers and planning derive their lists from it."""

from enum import Enum, auto

from rocserve.frozen import frozen


class Kind(Enum):
    """The type of a column's cells, which tells a reader how to convert them."""

    SCORES = auto()
    NUMBERS = auto()
    LABELS = auto()
    NAMES = auto()
    TIMES = auto()
    SCORE_MATRIX = auto()
    LABEL_MATRIX = auto()
    LABEL_SETS = auto()

    @property
    def is_categorical(self) -> bool:
        return self in (Kind.LABELS, Kind.NAMES)

    @property
    def is_matrix(self) -> bool:
        return self in (Kind.SCORE_MATRIX, Kind.LABEL_MATRIX)


@frozen
class ColumnField:
    """A request field with one entry for each row."""

    kind: Kind
    named: bool = False
    """Whether the field is a mapping from the caller's names to such columns."""
    per_model: bool = False
    """Whether the field is a model's output, which each of `models` has separately."""


COLUMN_FIELDS = {
    "labels": ColumnField(Kind.LABELS),
    "label_matrix": ColumnField(Kind.LABEL_MATRIX),
    "label_sets": ColumnField(Kind.LABEL_SETS),
    "scores": ColumnField(Kind.SCORES, per_model=True),
    "score_matrix": ColumnField(Kind.SCORE_MATRIX, per_model=True),
    "predictions": ColumnField(Kind.LABELS, per_model=True),
    "prediction_sets": ColumnField(Kind.LABEL_SETS, per_model=True),
    "confidences": ColumnField(Kind.NUMBERS),
    "weights": ColumnField(Kind.NUMBERS),
    "counts": ColumnField(Kind.NUMBERS),
    "costs_fp": ColumnField(Kind.NUMBERS),
    "costs_fn": ColumnField(Kind.NUMBERS),
    "clusters": ColumnField(Kind.NAMES),
    "ids": ColumnField(Kind.NAMES),
    "groups": ColumnField(Kind.NAMES),
    "times": ColumnField(Kind.TIMES),
    "strata": ColumnField(Kind.NAMES),
    "arms": ColumnField(Kind.NAMES),
    "segments": ColumnField(Kind.NAMES, named=True),
    "numeric_segments": ColumnField(Kind.NUMBERS, named=True),
    "features": ColumnField(Kind.NAMES, named=True),
    "numeric_features": ColumnField(Kind.NUMBERS, named=True),
}
TRUTH_FIELDS = ("labels", "label_matrix", "label_sets")
OUTPUT_FIELDS = tuple(name for name, field in COLUMN_FIELDS.items() if field.per_model)
