"""The manual's own SQL, run by DuckDB and posted as the manual says."""

import re

import httpx
import numpy as np
import pyarrow as pa
import pytest

from tests.docs.manual import ROOT
from tests.docs.sections import code_blocks
from tests.spark.rows import ROUNDING, areas, confusion, scored

pytestmark = pytest.mark.system("DuckDB")

EXACT, _, _, MERGING, BOUNDS = code_blocks(ROOT / "docs/large-data.md", "SQL")


@pytest.fixture
def database():
    import duckdb

    with duckdb.connect() as connection:
        yield connection


@pytest.fixture
def post(database, server, tmp_path):
    def post(path, **options):
        database.table("counts").write_csv(str(tmp_path / "counts.csv"))
        response = httpx.post(
            server.url + path,
            params={"counts": "n", **options},
            content=(tmp_path / "counts.csv").read_bytes(),
            headers={"Content-Type": "text/csv"},
            timeout=60,
        )
        assert response.status_code == 200, response.text
        return response.json()

    return post


def served_areas(post, **options):
    return post("/curves/roc", **options)["auc"]["value"], post("/curves/pr", **options)["average_precision"]["value"]


def test_plain_counts_are_exact(database, post):
    labels, scores = scored(50_000, 0.05)
    database.register("predictions", pa.table({"label": labels, "score": scores.round(3)}))
    database.execute(EXACT)
    assert served_areas(post) == pytest.approx(areas(labels, scores.round(3)), abs=ROUNDING)


@pytest.mark.parametrize(("direction", "sign"), [("higher", 1), ("lower", -1)])
def test_merged_counts_are_within_their_bounds(database, post, direction, sign):
    def turned(sql):
        return sql if direction == "higher" else sql.replace("DESC", "ASC").replace("MIN", "MAX")

    labels, scores = scored(800_000, 0.4)
    scores[::5] = 0.4  # Merged with a neighbour, so large a tie would blow up the bounds.
    rows = {"label": [*labels.tolist(), None, 1], "score": [*(sign * scores).tolist(), 0.7, None]}
    database.register("predictions", pa.table(rows))
    database.execute(turned(MERGING))
    bounds = np.array(database.execute(turned(BOUNDS)).fetchall()[0])

    assert len(database.table("bins")) <= 200_001
    assert (bounds > 0).all()
    assert (bounds < [1e-5, 1e-4]).all()
    assert (abs(served_areas(post, direction=direction) - areas(labels, scores)) <= bounds).all()
    chosen = post("/metrics/threshold", direction=direction, optimize="f1")
    assert chosen["confusion"] == confusion(labels, scores >= sign * chosen["threshold"])


@pytest.mark.parametrize("label", [0, 1])
def test_one_class_divides_nothing_by_zero(database, label):
    # DuckDB then gives NaN, where most databases fail.
    rows = 300_000
    database.register("predictions", pa.table({"label": np.full(rows, label), "score": np.arange(rows) / rows}))
    database.execute(MERGING)
    assert len(database.table("bins")) >= 20_000
    assert database.execute("SELECT SUM(n) FROM counts").fetchall() == [(rows,)]
    assert np.isfinite(database.execute(BOUNDS).fetchall()).all()


def test_every_running_sum_has_the_frame_that_redshift_needs():
    windows = re.findall(r"OVER \((ORDER BY.*?)\)", MERGING + BOUNDS)
    assert windows
    assert all(window.endswith("ROWS UNBOUNDED PRECEDING") for window in windows)
