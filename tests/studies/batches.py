"""Many comparisons at once: each request is a segment, and is judged as if it stood alone."""

from itertools import islice

import numpy as np

from rocserve.dataset.dataset import Context
from rocserve.endpoints.compare.evaluate import compare_models
from rocserve.endpoints.compare.plan import ComparePlan, plan
from rocserve.endpoints.compare.schema import CompareRequest
from rocserve.evaluation.response import response_of
from rocserve.formats.validation import validate
from rocserve.limits import Limits
from tests.studies.asking import models

_AT_ONCE = 1_000


class Separately(ComparePlan):
    segment_count = 1


def _evaluated(batch, options):
    fields = {name: np.concatenate([each[name] for each in batch]) for name in batch[0]}
    fields |= models(old=fields.pop("old"), new=fields.pop("new")) if "old" in fields else {"baseline": "0"}
    fields["segments"] = {"request": np.arange(len(batch)).repeat([each["labels"].size for each in batch])}
    checked = plan(validate(CompareRequest, fields | options | {"max_points": 0}), Context(Limits()))
    return compare_models(Separately(**vars(checked)))


def answers(requests, **options):
    """Each request is its columns: `old` and `new`, or `scores` with `arms` of 0 and 1, and any others."""
    return response_of(_evaluated(requests, options))["segments"]


def verdicts(requests, **options):
    """Only the verdicts, of any number of such requests."""
    requests, found = iter(requests), []
    while batch := list(islice(requests, _AT_ONCE)):
        (column,) = _evaluated(batch, options).segments
        own = np.full(len(batch), "inconclusive")
        own[list(map(int, column.values))] = column.result.measures.verdict
        found.append(own)
    return np.concatenate(found)
