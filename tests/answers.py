"""Responses and errors as a caller gets them, through the public functions and over HTTP."""

from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import orjson
import pytest

import rocserve
from tests.contract import PATHS
from tests.server import shared_server


def answer(name, **fields):
    """The response of the function called `name`, as its JSON would parse."""
    return getattr(rocserve, name)(**fields).to_dict()


def result(name, **fields):
    """The response of the function called `name`, with its curves as numpy arrays."""
    return _unwrapped(getattr(rocserve, name)(**fields))


def _unwrapped(member):
    if isinstance(member, rocserve.Record):
        return {name: _unwrapped(member[name]) for name in member}
    return [_unwrapped(item) for item in member] if isinstance(member, list) else member


def saved(evaluated, ending):
    """The bytes that a `rocserve.Result` saves to a file with this ending, such as `svg`."""
    with TemporaryDirectory() as folder:
        evaluated.save(file := Path(folder, f"result.{ending}"))
        return file.read_bytes()


def posted(name, server=None, **fields):
    """The HTTP response to these fields as JSON, by default from a server with the default settings."""
    body = orjson.dumps(fields, lambda array: array.tolist())
    return (server or shared_server()).client.post(
        PATHS[name], content=body, headers={"content-type": "application/json"}
    )


def refusal(name, server=None, **fields):
    """The status of the error that the service returns, and its first pointer and message."""
    response = posted(name, server, **fields)
    assert response.is_client_error, f"expected an error, but the status is {response.status_code}"
    error = response.json()["errors"][0]
    return response.status_code, error["pointer"], error["message"]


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
