"""With `binned`: bounds on the difference from the metrics of the raw scores."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from rocserve.core.arrays import Floats
from rocserve.core.metrics.binning import auc_bound, average_precision_bound
from rocserve.evaluation.views import View, for_roc
from rocserve.evaluation.warnings import Warnings
from rocserve.frozen import frozen
from rocserve.schemas.binned import BinnedFields
from rocserve.schemas.requests import fields_of

_COARSE = 0.01


@frozen
class BinningBounds:
    auc: Floats
    average_precision: Floats


def error_bound(warnings: Warnings, view: View) -> BinningBounds | None:
    """The bounds, or None unless the scores are binned. An average's bound is the average of its classes'."""
    if not fields_of(view.plan.request, BinnedFields).binned:
        return None
    # A weight in a table of counts may be a mean of raw weights, so the smallest raw weight is unknown.
    is_unweighted = view.plan.request.weights is None and view.model.prevalence is None
    of_precision = partial(average_precision_bound, lightest=float(is_unweighted))
    bound = BinningBounds(for_roc(view).number(auc_bound), view.number(of_precision))
    message = (
        "The bins may have moved the ROC AUC by {auc:.2g}. Bin with more bits, or spread the scores over their scale."
    )
    warnings.at("error_bound").add("coarse_bins", bound.auc > _COARSE, message, auc=bound.auc)
    return bound


def largest(bounds: Iterable[BinningBounds | None]) -> BinningBounds | None:
    """The largest of several models' bounds, which holds for all of them."""
    found = [(bound.auc, bound.average_precision) for bound in bounds if bound]
    return BinningBounds(*np.fmax.reduce(found)) if found else None
