"""A table gives the result that its columns give as arrays."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rocserve
from rocserve.core.threads import FEWEST_NUMBERS

LABELS, SCORES = [1, 0, 1, 0], [0.9, 0.7, 0.4, 0.2]
FRAME = pd.DataFrame({"label": LABELS, "a": SCORES, "b": SCORES[::-1], "p": LABELS, "q": [1, 1, 0, 0]})


@pytest.mark.parametrize("listing", [list, tuple, np.array])
def test_na_is_a_class_however_the_classes_are_listed(tmp_path, listing):
    (file := tmp_path / "rows.csv").write_text("label,p\nNA,NA\nNA,EU\nEU,EU\nAS,AS\n")
    result = rocserve.threshold(file, predictions="p", classes=listing(["NA", "EU", "AS"]), drop_missing=True)
    assert result.metrics.accuracy.value == 0.75


def test_na_in_truth_is_a_class_if_it_is_the_unmatched_label(tmp_path):
    (file := tmp_path / "truth.csv").write_text("id,label\n0,EU\n1,NA\n2,EU\n")
    options = {"join": "id", "unmatched_label": "NA", "positive_label": "EU", "drop_missing": True}
    assert rocserve.roc(FRAME[["a"]].assign(id=range(4)), scores="a", truth=file, **options).auc.value == 0.75


def test_models_given_as_data_are_not_lost_beside_named_ones():
    with pytest.raises(rocserve.InputError, match="Give all in one way"):
        rocserve.compare(FRAME, models={"a": SCORES}, predictions=["p", "q"])


def test_a_frames_own_index_of_columns_names_them():
    assert rocserve.compare(FRAME, models=FRAME.columns[1:3]) == rocserve.compare(FRAME, models=["a", "b"])


def test_a_model_may_be_an_index_or_a_list_of_booleans():
    result = rocserve.compare(labels=LABELS, models={"a": pd.Index(SCORES), "b": [True, False, True, True]})
    assert [model.metrics.accuracy.value for model in result.models] == [0.5, 0.75]


@pytest.mark.parametrize("option", [{"abstain": [3, None]}, {"classes": [0, 1, 2, 3]}])
def test_a_model_of_class_numbers_may_predict_what_no_label_has(option):
    frame = pl.DataFrame({"label": [0, 1, 2, 2], "a": [0, 1, 2, 3], "b": [0, 1, 2, 2]})
    result = rocserve.compare(frame, models=["a", "b"], **option)
    assert [model.metrics.accuracy.value for model in result.models] == [0.75, 1]


def test_segments_keep_their_order_when_one_comes_from_truth():
    rows, truth = FRAME[["a", "q"]], FRAME[["label", "p"]]
    result = rocserve.roc(rows, truth=truth, join="position", scores="a", segments=["p", "q"])
    assert [segment.by for segment in result.segments] == ["p", "p", "q", "q"]


def test_groups_written_as_floats_agree_in_both_tables(tmp_path):
    frame = FRAME.assign(id=range(4), query=[1.0, 1.0, 2.0, 2.0])
    frame[["id", "query", "a"]].to_csv(rows := tmp_path / "rows.csv")
    frame[["id", "query", "label"]].to_csv(truth := tmp_path / "truth.csv")
    result = rocserve.pr(rows, truth=truth, join="id", scores="a", groups="query", k=1)
    assert result.within_groups.recall_at_k.value == 1


def test_a_nested_field_may_be_null_in_every_row():
    cells = [[{"label": "0", "score": 1 - p, "note": None}, {"label": "1", "score": p, "note": None}] for p in SCORES]
    assert rocserve.roc(pa.table({"label": LABELS, "out": cells}), score_matrix="out").auc.value == 0.75


def test_columns_long_enough_for_two_cores_give_the_same_result_and_the_first_error(tmp_path):
    random, rows = np.random.default_rng(0), FEWEST_NUMBERS + 1
    columns = {"label": random.integers(2, size=rows), "score": random.random(rows).round(3)}
    numbers = {name: random.integers(1000, size=rows) for name in "xyz"}
    frame = pl.DataFrame(columns | numbers)
    frame.write_csv(file := tmp_path / "rows.csv", quote_style="always")
    found = rocserve.roc(file, numeric_segments=list(numbers), max_points=0)
    assert [segment.by for segment in found.segments] == sorted("xyz" * 5)
    for name in numbers:
        alone = rocserve.roc(frame, numeric_segments=name, max_points=0)
        assert [each for each in found.segments if each.by == name] == list(alone.segments)

    frame.with_columns(x=pl.lit("low"), z=pl.lit("high")).write_csv(file)
    with pytest.raises(rocserve.InputError, match="'low'"):
        rocserve.roc(file, numeric_segments=list(numbers))
