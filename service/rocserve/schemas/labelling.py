"""The request fields for rows without a label."""

from typing import Literal

from rocserve.schemas.columns import SegmentColumn
from rocserve.schemas.requests import Fields

# The remedies that error messages offer. Each says what it assumes.
FOR_NULLS = "set `drop_missing` to true to leave such rows out, which assumes that they are missing at random"
FOR_NULL_LABELS = (
    f"{FOR_NULLS}. If rows were picked for labelling by their scores or predictions, set `unlabelled` to `estimate`"
)


class LabellingFields(Fields):
    unlabelled: Literal["estimate", "drop"] | None = None
    """What to do with null labels. `estimate` gives metrics for all rows, assuming that whether a row has a label
    depends only on its scores, its predictions and `strata`. `drop` gives metrics for the labelled rows alone."""
    strata: SegmentColumn | None = None
    """With `unlabelled: estimate`: a column by which rows were picked for labelling, or a judge's verdict on each."""
