"""What the endpoints that take binned scores add to their requests and results."""

from typing import Annotated, NotRequired

from typing_extensions import TypedDict

from rocserve.schemas.numbers import Number
from rocserve.schemas.requests import Fields
from rocserve.schemas.responses import doc


class BinnedFields(Fields):
    binned: bool = False
    """Each score is the lower edge of a bin, as in counts that were added up. Adds `error_bound`."""


class ErrorBound(TypedDict):
    """The most by which each area can differ from that of the raw scores, however they lay within their bins."""

    auc: Annotated[Number | None, doc("For the ROC AUC.")]
    average_precision: Annotated[Number | None, doc("For average precision.")]


class WithErrorBound(TypedDict):
    error_bound: NotRequired[
        Annotated[ErrorBound, doc("With `binned`: how far the bins can have moved the areas; of several models, any.")]
    ]
