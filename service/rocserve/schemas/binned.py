"""The request and response fields for binned scores."""

from typing import Annotated, NotRequired

from typing_extensions import TypedDict

from rocserve.schemas.numbers import Number
from rocserve.schemas.requests import Fields
from rocserve.schemas.responses import doc


class BinnedFields(Fields):
    binned: bool = False
    """Declares that each score is the lower edge of a bin, as from `bin_scores`. Adds `error_bound`."""


class ErrorBound(TypedDict):
    """The largest possible difference from each metric on the raw scores, for any order within the bins."""

    auc: Annotated[Number | None, doc("For the ROC AUC.")]
    average_precision: Annotated[Number | None, doc("For average precision.")]


class WithErrorBound(TypedDict):
    error_bound: NotRequired[
        Annotated[ErrorBound, doc("With `binned`: bounds on the error from binning. They hold for every model.")]
    ]
