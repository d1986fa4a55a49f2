"""The rows on which a model abstains, according to `abstain`."""

from dataclasses import replace

import numpy as np

from rocserve.dataset.columns import OutputColumn
from rocserve.dataset.rows import is_listed
from rocserve.errors import invalid
from rocserve.schemas.categories import Categories
from rocserve.schemas.requests import AbstainFields, Request, fields_of

# A query string has only text, so these stand for null too.
_NULL_WORDS = (None, "", "null")


def with_abstentions(request: Request, outputs: list[OutputColumn]) -> list[OutputColumn]:
    """The outputs, with the predictions that are listed in `abstain` marked and made null."""
    if (listed := fields_of(request, AbstainFields).abstain) is None:
        return outputs
    if not any(isinstance(output.column, Categories) for output in outputs):
        remedy = "For scores, send `min_confidence`; in `prediction_sets`, an empty list is no answer."
        raise invalid(("abstain",), f"This lists values of `predictions`, and there are none. {remedy}")
    words, lists_null = [word for word in listed if word is not None], any(word in _NULL_WORDS for word in listed)

    def marked(output: OutputColumn) -> OutputColumn:
        if not isinstance(column := output.column, Categories):
            return output
        abstained = np.array([*is_listed(column.names, words, request.classes), lists_null]).take(column.codes)
        return replace(output, column=replace(column, codes=np.where(abstained, -1, column.codes)), abstained=abstained)

    return list(map(marked, outputs))
