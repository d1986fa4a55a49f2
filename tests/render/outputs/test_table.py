"""The long table, as a frame, as CSV and as a flat dictionary."""

import csv
import io
import posixpath
import re

import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import rocserve
from tests.answers import leaves, saved
from tests.render.outputs.results import CASES, FRAME, NAMES, case, of_segments

NUMBERS = ["value", "low", "high", "standard_error"]
OF_CURVES = {"gain", "decision", "benefits", "columns"}


@pytest.mark.parametrize("name", [name for name in CASES if name not in OF_CURVES])
def test_there_is_a_row_for_each_estimate_in_the_json(name):
    table, found = case(name).table(), leaves(case(name).to_dict())
    places = [at.removesuffix("standard_error") for at in found if at.endswith("/standard_error")]
    assert table.columns[:5] == ["metric", *NUMBERS]
    assert table.select(NUMBERS).rows() == [tuple(found[place + number] for number in NUMBERS) for place in places]
    assert not table.drop(NUMBERS).is_duplicated().any()


def test_rows_say_what_they_are_about():
    table = case("worse").table().filter(metric="auc", segment_by="region", segment="west")
    west = FRAME.filter(region="west")
    new, old = (roc_auc_score(west["label"], west[model]) for model in ("new", "old"))
    assert table.sort("baseline", "model").select("model", "baseline", "verdict", "value").rows() == [
        ("new", None, None, pytest.approx(new)),
        ("old", None, None, pytest.approx(old)),
        ("old", "new", "worse", pytest.approx(old - new)),
    ]
    assert case("roc").table().columns == ["metric", *NUMBERS]
    assert {"compare", "roc", "threshold"} <= set(case("whole report").table()["section"])
    assert case("degraded").table().filter(metric="auc")["period"][0] == "reference"


def test_curves_without_estimates_are_tabulated_by_point():
    flagged = FRAME.filter(pl.col("new") >= 0.2)["label"]
    benefit = (flagged.sum() - (flagged == 0).sum() / 4) / len(FRAME)
    assert case("benefits").flat()["model/new/net_benefit/0.2"] == pytest.approx(benefit)
    top = FRAME.sort("new").tail(60)["label"]
    assert rocserve.gain(FRAME, scores="new").flat()["lift/1"] == pytest.approx(top.mean() / FRAME["label"].mean())


@pytest.mark.parametrize("name", [name for name in CASES if name != "names"])
def test_the_csv_is_the_table(name):
    table = case(name).table()
    assert pl.read_csv(saved(case(name), "csv"), schema=table.schema).equals(table)


def test_no_name_becomes_a_formula():
    rows = list(csv.DictReader(io.StringIO(saved(of_segments([*NAMES, "-1"]), "csv").decode())))
    written = {row["segment"] for row in rows[1:]}
    assert len(rows) == len(NAMES) + 2
    assert {text for text in written if text.lstrip().startswith(tuple("=+-@\uff1d")) or text[0] in "\t\r"} == {"-1"}
    assert {"'=1+1", "'@team", "a,b", 'a"b', "é日本"} <= written


@pytest.mark.parametrize("name", CASES)
def test_mlflow_would_accept_every_key(name):
    """The rules are those of `mlflow.utils.validation`, on Windows, and of its file store."""
    flat, table = case(name).flat(), case(name).table()
    folders = {key[:at] for key in flat for at, letter in enumerate(key) if letter == "/"}
    for key, number in flat.items():
        assert re.fullmatch(r"[/\w.\- ]{1,250}", key)
        assert posixpath.normpath(key) == key
        assert not key.startswith(("..", "/"))
        assert key not in folders
        assert type(number) is float
    defined = sum(column.count() for column in table if column.dtype == pl.Float64)
    assert len({key.casefold() for key in flat}) == defined
