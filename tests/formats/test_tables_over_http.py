"""Every format gets JSON's answer from every endpoint, and refusals name the table's places."""

import gzip
import random
from collections import Counter

import httpx
import numpy as np
import polars as pl
import pytest

from tests.formats.binary_tables import EVERY_COLUMN, EVERY_TYPE, WRITERS
from tests.formats.damage import damaged
from tests.formats.helpers import CSV, NDJSON

RNG = np.random.default_rng(0)
ROWS = 60
COPIES = 100
CLASSES = ["cat", "dog", "eel"]
TABLE = pl.DataFrame(
    {
        "label": RNG.integers(2, size=ROWS),
        "score": RNG.random(ROWS),
        "other": RNG.random(ROWS),
        "hard": RNG.random(ROWS) < 0.5,
        "animal": RNG.choice(CLASSES, ROWS),
        **dict(zip(CLASSES, RNG.dirichlet([1, 1, 1], ROWS).T, strict=True)),
        "user": RNG.integers(20, size=ROWS),
        "n": RNG.integers(4, size=ROWS),
    }
)
COLUMN = TABLE.to_dict(as_series=False)
BINARY = {"labels": COLUMN["label"], "scores": COLUMN["score"]}
MATRIX = {"labels": COLUMN["animal"], "score_matrix": TABLE.select(CLASSES).rows(), "classes": CLASSES}
BY_MATRIX = "labels=animal&score_matrix=cat&score_matrix=dog&score_matrix=eel"
CALLS = {
    "/curves/roc?segments=animal&weights=other": BINARY
    | {"segments": {"animal": COLUMN["animal"]}, "weights": COLUMN["other"]},
    f"/curves/roc?{BY_MATRIX}": MATRIX,
    "/curves/pr?groups=user&counts=n": BINARY | {"groups": COLUMN["user"], "counts": COLUMN["n"]},
    "/curves/gain?direction=lower": BINARY | {"direction": "lower"},
    f"/curves/calibration?{BY_MATRIX}": MATRIX,
    "/metrics/threshold?optimize=f1&clusters=user": BINARY | {"optimize": "f1", "clusters": COLUMN["user"]},
    "/compare?arms=animal&baseline=dog": BINARY | {"arms": COLUMN["animal"], "baseline": "dog"},
    "/compare?models=score&predictions=hard&thresholds=0.4&thresholds=": {
        "labels": COLUMN["label"],
        "models": [{"name": "score", "scores": COLUMN["score"]}, {"name": "hard", "predictions": COLUMN["hard"]}],
        "thresholds": [0.4, None],
    },
}
FORMATS = {
    "csv": (CSV, lambda table: pl.from_arrow(table).write_csv().encode()),
    "tsv": ("text/tab-separated-values", lambda table: pl.from_arrow(table).write_csv(separator="\t").encode()),
    "ndjson": (NDJSON, lambda table: pl.from_arrow(table).write_ndjson().encode()),
    **{name: WRITERS[name] for name in ("parquet", "stream", "file in lz4")},
}
every_format = pytest.mark.parametrize(("content_type", "write"), FORMATS.values(), ids=FORMATS)


@pytest.fixture(scope="module")
def client(server):
    with httpx.Client(base_url=server.url, timeout=60, trust_env=False) as client:
        yield client


def leaves(value):
    if isinstance(value, dict | list):
        for item in value.items() if isinstance(value, dict) else enumerate(value):
            yield item[0]
            yield from leaves(item[1])
    else:
        yield value


@every_format
@pytest.mark.parametrize("target", CALLS)
def test_a_table_gets_the_answer_of_json(client, target, content_type, write):
    expected = client.post(target.partition("?")[0], json=CALLS[target]).raise_for_status().json()
    headers = {"Content-Type": content_type, "Content-Encoding": "gzip"}
    found = client.post(target, content=gzip.compress(write(TABLE.to_arrow())), headers=headers).json()
    assert found.pop("columns_used")["labels"] in (["label"], ["animal"])
    assert list(leaves(found)) == pytest.approx(list(leaves(expected)), abs=1e-12)


@every_format
@pytest.mark.parametrize(
    ("target", "pointer", "start"),
    [
        ("/curves/roc?scores=gap", "/scores/1", "Column 'Gap', row 2: This value is null"),
        ("/curves/roc?score_matrix=score&score_matrix=gap", "/score_matrix/1/1", "Column 'Gap', row 2: This value"),
        ("/compare?models=score&models=gap", "/models/1/scores/1", "Column 'Gap', row 2: This value is null"),
        ("/curves/roc?labels=third&positive_label=a", "/labels/3", "Column 'third', row 4: The label 'c' is a third"),
        ("/curves/calibration", "/scores/2", "Column 'score', row 3: "),
        ("/curves/roc?seed=1", "/seed", "Parameter `seed`: "),
    ],
)
def test_a_later_refusal_names_the_column_and_the_row(client, content_type, write, target, pointer, start):
    table = {"label": [1, 0, 1, 0], "score": [0.5, 0.1, 7, 0], "Gap": [1, None, 2, 3], "third": list("abbc")}
    body = write(pl.DataFrame(table, strict=False).to_arrow())
    error = client.post(target, content=body, headers={"Content-Type": content_type}).json()["errors"][0]
    assert (error["pointer"], error["message"][: len(start)]) == (pointer, start)


@every_format
def test_a_missing_column_lists_those_found(client, content_type, write):
    problem = client.post(
        "/curves/roc?scores=p", content=write(TABLE.to_arrow()), headers={"Content-Type": content_type}
    )
    assert (problem.status_code, problem.json()["columns"]) == (422, TABLE.columns)


@pytest.mark.parametrize("writer", ["parquet in groups", "parquet with deltas", "stream", "file in lz4"])
def test_no_damage_gives_a_500_or_ends_the_server(client, writer):
    content_type, write = WRITERS[writer]
    body, headers = write(EVERY_TYPE), {"Content-Type": content_type}
    statuses = Counter()
    for seed in range(COPIES):
        target = "/columns" if seed % 2 else f"/curves/roc?{EVERY_COLUMN}"
        statuses[client.post(target, content=damaged(body, random.Random(seed)), headers=headers).status_code] += 1
    assert statuses.keys() <= {200, 400, 413, 422}
    assert statuses[400] > COPIES / 10
