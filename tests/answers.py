"""Answers in process, by the same steps as over HTTP."""

import orjson
import pytest

from rocserve.limits import Limits
from rocserve.refusal import Refusal
from rocserve.reports.endpoints import ENDPOINTS
from rocserve.reports.plan import make_plan

BY_NAME = {endpoint.path.rsplit("/", 1)[1]: endpoint for endpoint in ENDPOINTS}
DEFAULT_LIMITS = Limits()


def result(name, limits=DEFAULT_LIMITS, **fields):
    """The result of the endpoint whose path ends in `name`, with its arrays as they are."""
    endpoint = BY_NAME[name]
    return endpoint.answer(make_plan(endpoint.request(**fields), limits))


def answer(name, **fields):
    """The same, as a caller reads it."""
    return orjson.loads(orjson.dumps(result(name, **fields), option=orjson.OPT_SERIALIZE_NUMPY))


def refusal(name, **fields):
    """The status, and the first fault's pointer and message."""
    with pytest.raises(Refusal) as caught:
        result(name, **fields)
    fault = caught.value.faults[0]
    return caught.value.status, "".join(f"/{step}" for step in fault.path), fault.message


def codes(response):
    return {warning["code"] for warning in response["warnings"]}
