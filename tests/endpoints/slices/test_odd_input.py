"""Whatever the rows and columns, a search gives an error in plain words, or slices whose numbers agree."""

from datetime import time, timedelta
from decimal import Decimal

import numpy as np
import polars as pl
import pytest

import rocserve
from tests.answers import saved


def odd_request(random):
    rows = int(random.choice([1, 3, 45, 120, 400]))
    shop, classes = random.integers(3, size=rows), int(random.choice([2, 2, 3]))
    labels = np.where(random.random(rows) < random.choice([0.05, 0.5, 1]), random.integers(classes, size=rows), 0)

    def output():
        good = labels + random.choice([0, 0.01, 1]) * random.standard_normal(rows)
        scores = np.where(shop == 0, [good, -good, 0.3, 1e300 * good.clip(-1, 1), good[::-1]][random.integers(5)], good)
        if random.random() < 0.3:
            return {"predictions": scores.clip(0, classes - 1).round()}
        return {"scores": scores} if classes == 2 else {"score_matrix": -np.abs(scores[:, None] - np.arange(3))}

    options = [
        {"weights": 10.0 ** random.uniform(-40, 40, rows)},
        {"weights": np.where(labels, 1, 1000)},
        {"counts": random.integers(10**12, size=rows)},
        {"counts": np.full(rows, 30)},
        {"clusters": random.integers(random.choice([1, 2, 40]), size=rows)},
        {"numeric_segments": {"x": np.where(shop == 1, np.nan, random.random(rows))}},
        {"threshold": 0.5},
        {"confidence": random.choice([1e-6, 1 - 1e-9])},
    ]
    fields = {"labels": labels, "segments": {"shop": shop}}
    fields |= output() if random.random() < 0.6 else {"models": [{"name": name} | output() for name in "ab"]}
    for at in random.choice(len(options), random.integers(4), replace=False):
        fields |= options[at]
    return fields


@pytest.mark.parametrize("seed", range(2))
def test_no_request_fails(seed):
    random, found = np.random.default_rng(seed), []
    for _ in range(150):
        try:
            result = rocserve.slices(**odd_request(random))
        except rocserve.InputError:
            continue
        assert saved(result, "txt")
        found += result.to_dict()["slices"]
    assert len(found) > 10
    for each in found:
        difference = each["difference"]
        assert difference["value"] == pytest.approx(each["estimate"]["value"] - each["reference"], abs=1e-9)
        assert difference["low"] - 1e-9 <= difference["value"] <= difference["high"] + 1e-9
        assert difference["low"] > 0 or difference["high"] < 0, each


def test_no_type_of_column_makes_a_report_fail():
    values = np.arange(60) % 3
    columns = {
        "decimal": pl.Series([Decimal(f"{value}.5") for value in values]),
        "bytes": pl.Series([bytes([255, value]) for value in values]),
        "time": pl.Series([time(value) for value in values]),
        "duration": pl.Series([timedelta(int(value)) for value in values]),
        "instant": pl.Series(values * 10**11).cast(pl.Datetime("us", "Asia/Tokyo")),
        "far date": pl.Series(values * 10**9).cast(pl.Date),
        "null": pl.Series([None] * 60),
        "list": pl.Series([[value] for value in values]),
        "struct": pl.Series([{"a": value} for value in values]),
        "infinite": pl.Series(np.where(values, np.arange(60), np.inf)),
        "nan": pl.Series(np.where(values, 1.5, np.nan)),
        "huge": pl.Series(values.astype(np.uint64) + np.uint64(2**63)),
        "category": pl.Series(values.astype(str), dtype=pl.Categorical),
        "empty": pl.Series([""] * 30 + [None] * 30),
    }
    columns |= {f"{name} id": column for name, column in columns.items()}
    table = pl.DataFrame({"label": np.arange(60) % 2, "score": np.linspace(0, 1, 60), **columns})
    found = rocserve.report(table).to_dict()
    listed = {each["name"] for each in found["slices"]["skipped_columns"]}.union(
        *found["slices"]["columns_used"].values()
    )
    assert (listed, found["left_out"]) == (columns.keys(), {})


def test_a_copy_of_the_predictions_is_searched_only_if_it_is_named():
    random, names = np.random.default_rng(0), np.array(["a", "b", "c"])
    scores = random.dirichlet([1, 1, 1], 3000)
    predicted = scores.argmax(axis=1)
    is_right = random.random(3000) < np.where(predicted == 2, 0.45, 0.75)
    labels = names[np.where(is_right, predicted, (predicted + 1) % 3)]
    table = pl.DataFrame(scores, list(names)).with_columns(
        label=labels, pred=names[predicted], other=random.choice(names, 3000)
    )
    fields = {"labels": "label", "score_matrix": list(names), "classes": list(names)}
    result = rocserve.slices(table, **fields)
    assert [each.name for each in result.skipped_columns] == ["pred"]
    assert (result.searched, result.slices) == (3, [])
    assert rocserve.slices(table, segments="pred", **fields).slices[0].conditions[0].value == "c"
