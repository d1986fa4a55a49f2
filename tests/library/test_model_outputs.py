"""A model's kind of output is recognized in every container, however many of its first rows are missing."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rocserve

ROWS, MISSING = 1400, 1100
RANDOM, NAMES = np.random.default_rng(0), np.array(["x", "y", "z"])
ACTUAL = RANDOM.integers(0, 3, ROWS)
GUESS = np.where(RANDOM.random(ROWS) < 0.7, ACTUAL, 0)
KINDS = {
    "names": ("predictions", NAMES[ACTUAL], NAMES[GUESS]),
    "numbers": ("predictions", ACTUAL, GUESS),
    "booleans": ("predictions", ACTUAL == 0, GUESS == 0),
    "sets": ("prediction_sets", NAMES[ACTUAL], NAMES[GUESS, None]),
    "scores": ("scores", ACTUAL == 0, RANDOM.random(ROWS)),
    "matrix": ("score_matrix", ACTUAL, RANDOM.dirichlet([1, 1, 1], ROWS)),
}


def case(kind):
    """The labels, two models of which the second starts late, and their comparison with the field spelled out."""
    field, labels, output = KINDS[kind]
    models = {"old": output.tolist(), "new": [None] * MISSING + output[MISSING:].tolist()}
    explicit = [{"name": name, field: output[MISSING:].tolist()} for name in models]
    return labels, models, outcome(labels=labels[MISSING:], models=explicit)


def outcome(*rows, **fields):
    found = rocserve.compare(*rows, **fields, drop_missing=True, margin=0.5).to_dict()
    return found["task"], found["data"]["rows"], found["comparisons"]


@pytest.mark.parametrize("container", [list, pd.Series, pl.Series, pa.array])
@pytest.mark.parametrize("kind", KINDS)
def test_in_memory(kind, container):
    labels, models, expected = case(kind)
    if kind == "matrix" and container is list:
        models["new"][:MISSING] = [[None] * 3] * MISSING
    assert outcome(labels=labels, models={name: container(each) for name, each in models.items()}) == expected


@pytest.mark.parametrize("null", ["", "NA"])
@pytest.mark.parametrize("kind", sorted(KINDS.keys() - {"booleans"}))
def test_in_csv(tmp_path, kind, null):
    labels, models, expected = case(kind)
    pd.DataFrame({"label": labels, **models}).to_csv(file := tmp_path / "rows.csv", index=False, na_rep=null)
    assert outcome(file, models=["old", "new"]) == expected
