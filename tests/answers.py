"""Answers in process, by the same steps as over HTTP."""

from fractions import Fraction

import numpy as np
import orjson
import pytest

from rocserve.endpoints import ENDPOINTS
from rocserve.formats.validation import validate
from rocserve.limits import Limits
from rocserve.planning.plan import make_plan
from rocserve.refusal import Refusal

BY_NAME = {endpoint.path.rsplit("/", 1)[1]: endpoint for endpoint in ENDPOINTS}
DEFAULT_LIMITS = Limits()


def result(name, limits=DEFAULT_LIMITS, **fields):
    """The result of the endpoint whose path ends in `name`, with its arrays as they are."""
    endpoint = BY_NAME[name]
    return endpoint.answer(make_plan(validate(endpoint.request, fields), limits))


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


def leaves(node, pointer=""):
    """Every number, text and null of a response, by its JSON Pointer."""
    if not isinstance(node, dict | list):
        return {pointer: node}
    members = node.items() if isinstance(node, dict) else enumerate(node)
    return {at: leaf for key, member in members for at, leaf in leaves(member, f"{pointer}/{key}").items()}


def close_to(expected, tolerance=1e-11):
    """Equal but for rounding, at any depth."""
    if isinstance(expected, dict):
        return {name: close_to(member, tolerance) for name, member in expected.items()}
    if isinstance(expected, list):
        return [close_to(member, tolerance) for member in expected]
    if expected is None or isinstance(expected, str | bool):
        return expected
    return pytest.approx(float(expected) if isinstance(expected, Fraction) else expected, tolerance, tolerance / 10)


def scored_rows(seed, rows=400, prevalence=0.3, shift=1.2, decimals=None):
    """Labels, and probabilities that follow from normal scores."""
    random = np.random.default_rng(seed)
    labels = (random.random(rows) < prevalence).astype(int)
    scores = 1 / (1 + np.exp(shift / 2 - random.standard_normal(rows) - shift * labels))
    return {"labels": labels, "scores": scores if decimals is None else scores.round(decimals)}


def class_rows(seed, rows=300, classes=4, multilabel=False):
    """Classes of unequal size, and probabilities with a few ties."""
    random = np.random.default_rng(seed)
    shares = np.arange(2, classes + 2) / np.arange(2, classes + 2).sum()
    labels = random.choice(classes, rows, p=shares)
    truth = random.random((rows, classes)) < shares if multilabel else labels[:, None] == np.arange(classes)
    odds = np.exp(random.standard_normal((rows, classes)) + 1.3 * truth)
    scores = odds / odds.sum(axis=1, keepdims=True)
    scores[: rows // 5] = scores[rows // 5 : 2 * (rows // 5)]
    return {"score_matrix": scores} | ({"label_matrix": truth.astype(int)} if multilabel else {"labels": labels})
