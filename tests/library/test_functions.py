import doctest
import inspect
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

import rocserve
from tests.answers import refusal
from tests.contract import ENDPOINTS
from tests.library.rows import predictions

FRAME = predictions()
LABELS, SCORES = FRAME["label"].to_numpy(), FRAME["new"].to_numpy()
AREA = pytest.approx(roc_auc_score(LABELS, SCORES), abs=1e-12)


class Tensor:
    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return np.asarray(self.values, dtype)


@pytest.mark.parametrize(
    "column",
    [np.ndarray.tolist, list, tuple, np.array, pd.Series, pl.Series, pa.array, lambda a: pa.chunked_array([a]), Tensor],
)
def test_any_kind_of_column_gives_the_area(column):
    assert rocserve.roc(labels=column(LABELS), scores=column(SCORES)).auc.value == AREA


@pytest.mark.parametrize("table", [FRAME, FRAME.lazy(), FRAME.to_pandas(), FRAME.to_arrow()], ids=type)
def test_fields_name_the_columns_of_a_frame(table):
    result = rocserve.roc(table, scores="new", segments="region")
    assert result.auc.value == AREA
    assert [segment.value for segment in result.segments] == ["north", "south", "west"]


def test_paths_are_read_end_to_end(tmp_path):
    FRAME[:100].write_csv(tmp_path / "first.csv")
    FRAME[100:].write_parquet(tmp_path / "second.parquet")
    assert rocserve.roc([str(tmp_path / "first.csv"), tmp_path / "second.parquet"], scores="new").auc.value == AREA


def test_options_may_be_numpys():
    ours = rocserve.roc(labels=LABELS, scores=SCORES, max_points=np.int64(5), fpr_range=np.array([0, 0.5]))
    assert ours == rocserve.roc(labels=LABELS, scores=SCORES, max_points=5, fpr_range=[0, 0.5])
    assert len(ours.curve.fpr) <= 5


def test_models_may_be_a_mapping():
    result = rocserve.compare(labels=LABELS, models={"old": FRAME["old"], "new": SCORES}, baseline="old")
    assert (result.verdict, result.models[1].auc.value) == ("better", AREA)


def test_models_of_a_mapping_may_be_matrices():
    matrix = np.random.default_rng(0).dirichlet([1, 1, 1], 60)
    result = rocserve.compare(labels=np.arange(60) % 3, models={"a": matrix, "b": matrix.tolist()})
    assert (len(result.classes), result.comparisons[0].auc.value) == (3, 0)


def test_the_callers_arrays_are_left_as_they_were():
    labels, scores = LABELS.copy(), SCORES.copy()
    for function in (rocserve.roc, rocserve.pr, rocserve.threshold, rocserve.calibration, rocserve.gain):
        function(labels=labels, scores=scores)
    assert (labels == LABELS).all()
    assert (scores == SCORES).all()
    assert scores.flags.writeable


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"labels": [0, 1], "scores": [0.1]}, "scores"),
        ({"labels": [0, 1], "scores": [0.1, np.nan]}, r"scores\[1\].*drop_missing"),
        ({"y_true": [0, 1], "scores": [0.1, 0.2]}, "nearest.*`labels`"),
        ({"labels": [0, 1], "scores": [0.1, 0.2], "truth": [0, 1]}, "use `labels`"),
        ({}, "labels|scores"),
    ],
)
def test_bad_input_is_a_value_error_that_names_the_cause(fields, message):
    with pytest.raises(rocserve.InputError, match=message) as raised:
        rocserve.roc(**fields)
    assert isinstance(raised.value, ValueError)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_a_threshold_of_none_is_not_taken_for_the_default():
    """It is what a result holds when no threshold qualified."""
    with pytest.raises(rocserve.InputError, match="null"):
        rocserve.threshold(labels=LABELS, scores=SCORES, threshold=None)
    with pytest.raises(rocserve.InputError, match="null"):
        rocserve.threshold(FRAME, scores="new", threshold=None)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(rocserve.InputError, match=r"absent\.csv"):
        rocserve.roc(tmp_path / "absent.csv")


@pytest.mark.parametrize("columns", [(LABELS, SCORES), (LABELS,), (pd.Series(LABELS),)])
def test_unnamed_columns_are_told_their_names(columns):
    with pytest.raises(TypeError, match="labels=y, scores=p"):
        rocserve.roc(*columns)


@pytest.mark.parametrize("frame", [FRAME, FRAME.to_pandas()], ids=type)
def test_series_and_frames_bring_their_own_names(frame):
    expected = rocserve.compare(
        labels=LABELS, models={"old": FRAME["old"], "new": SCORES}, segments={"region": FRAME["region"]}
    )
    assert rocserve.compare(labels=LABELS, models=frame[["old", "new"]], segments=frame["region"]) == expected
    assert rocserve.compare(labels=LABELS, models=[frame["old"], frame["new"]], segments=frame[["region"]]) == expected


def test_one_value_stands_for_a_list_of_one_and_none_for_no_option():
    common = {"labels": LABELS, "models": FRAME["old", "new"]}
    assert rocserve.compare(**common, decide_on="auc", join=None) == rocserve.compare(**common, decide_on=["auc"])


def test_series_whose_indexes_disagree_on_the_order_are_refused():
    labels, scores = pd.Series(LABELS), pd.Series(SCORES)
    with pytest.raises(rocserve.InputError, match="scores: Its pandas index is that of labels in another order"):
        rocserve.roc(labels=labels, scores=scores.sort_values())
    # As after a split: the labels keep their old index, and the scores have a new one.
    assert rocserve.roc(labels=labels.set_axis(labels.index * 2), scores=scores).auc.value == AREA


def test_the_servers_limits_do_not_apply():
    fields = {"labels": ["x" * 1000, "no"], "scores": [1, 0], "positive_label": "x" * 1000}
    assert (refusal("roc", **fields)[0], rocserve.roc(**fields).auc.value) == (413, 1)


def test_neither_a_server_nor_a_plotting_library_is_loaded():
    script = (
        "import sys, rocserve; assert 'numpy' not in sys.modules;"
        "print(rocserve.roc(labels=[0, 1], scores=[0, 1]));"
        "assert not {'fastapi', 'starlette', 'uvicorn', 'rocserve.web', 'matplotlib'} & set(sys.modules);"
        "assert type(rocserve.create_app()).__module__.startswith(('fastapi', 'rocserve.web'))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("endpoint", ENDPOINTS, ids=lambda endpoint: endpoint.name)
def test_each_endpoint_has_a_function_with_its_fields(endpoint):
    function = getattr(rocserve, endpoint.name)
    assert endpoint.name in dir(rocserve)
    assert inspect.signature(function).parameters.keys() >= endpoint.fields.keys()
    assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.parametrize("name", ["__init__", *rocserve.__all__])
def test_the_examples_in_the_docstrings_hold(name):
    documented = rocserve if name == "__init__" else getattr(rocserve, name)
    texts = [documented.__doc__]
    if isinstance(documented, type):
        texts += [method.__doc__ or "" for method in vars(documented).values() if inspect.isfunction(method)]
    examples = doctest.DocTestParser().get_doctest("\n\n".join(texts), {"rocserve": rocserve}, name, None, 0)
    outcome = doctest.DocTestRunner().run(examples)
    assert (outcome.failed, outcome.attempted > 0) == (0, True)


def test_several_columns_of_scores_point_to_models():
    frame = pd.DataFrame({"label": [0, 1], "old": [0.2, 0.7], "new": [0.1, 0.9]})
    with pytest.raises(rocserve.InputError, match="a column for each model in `models`"):
        rocserve.compare(frame, scores=["old", "new"])
