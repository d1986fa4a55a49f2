"""Columns as pandas, SciPy and PyTorch hold them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import rocserve

LABELS, SCORES = [1, 0, 1, 0], [0.75, 0.5, 0.25, 0.125]
SIZES = pd.Categorical(["large", "small", None, "medium"], ["tiny", "small", "medium", "large"], ordered=True)
FRAME = pd.DataFrame({"label": LABELS, "score": SCORES, "size": SIZES})


def values(*table, **fields):
    return [segment.value for segment in rocserve.roc(*table, **fields).segments]


@pytest.mark.parametrize("matrix", [sparse.csr_matrix, sparse.coo_array])
def test_a_sparse_label_matrix(matrix):
    flags, scores = np.array([[1, 1], [0, 1], [1, 0], [0, 0]]), np.array([SCORES, SCORES]).T
    assert rocserve.roc(label_matrix=matrix(flags), score_matrix=scores).auc.value == (0.75 + 1) / 2


@pytest.mark.parametrize("column", [list, pd.array, pd.Index, pd.Categorical, lambda cells: np.array(cells, object)])
def test_pandas_null_is_null(column):
    labels, scores = column(["a", "b", "a", "b", pd.NA, "a"]), column([*SCORES, 1, pd.NA])
    result = rocserve.roc(labels=labels, scores=scores, positive_label="a", drop_missing=True)
    assert (result.data.rows, result.auc.value) == (4, 0.75)


def test_ordered_categories_keep_their_order_as_segments():
    expected = ["small", "medium", "large", None]
    enum = pl.from_pandas(FRAME).cast({"size": pl.String}).cast({"size": pl.Enum(list(SIZES.categories))})
    for table in FRAME, FRAME.to_parquet(), [FRAME[:1], FRAME[1:]], enum, enum.to_arrow():
        assert values(table, segments="size") == expected
    for column, order in [
        (SIZES, expected),
        (SIZES.as_unordered(), ["large", "medium", "small", None]),
        (pd.Categorical([1, 2, 3, 3], [3, 2, 1], ordered=True), ["3", "2", "1"]),
        (pd.cut([-20, -5, 5, 50], [-30, -10, 0, 100]), ["(-30, -10]", "(-10, 0]", "(0, 100]"]),
    ]:
        assert values(labels=LABELS, scores=SCORES, segments={"x": column}) == order


def test_ordered_categories_are_labels_like_any_other():
    labels = pd.Categorical(LABELS, [2, 1, 0], ordered=True)
    assert rocserve.roc(labels=labels, scores=SCORES).auc.value == 0.75


class Unconvertible:
    def __array__(self, *arguments, **options):
        raise RuntimeError


@pytest.mark.parametrize(
    "scores",
    [Unconvertible(), [Unconvertible()] * 4, iter(SCORES), set(SCORES), pd.Series(SCORES, dtype=complex)],
    ids=range(5),
)
def test_anything_else_is_an_input_error(scores):
    with pytest.raises(rocserve.InputError, match=r"^scores"):
        rocserve.roc(labels=LABELS, scores=scores)


class Tensor:
    """Behaves as a PyTorch tensor with a gradient does. PyTorch itself is too large to install for the tests."""

    def __init__(self, values, dtype, requires_grad=True):
        self.values, self.dtype, self.requires_grad, self.shape = values, dtype, requires_grad, np.shape(values)

    def __array__(self, *arguments, **options):
        if self.requires_grad or self.dtype == "torch.bfloat16":
            raise RuntimeError
        return np.array(self.values)

    def detach(self):
        return Tensor(self.values, self.dtype, requires_grad=False)

    def float(self):
        return Tensor(self.values, "torch.float32", self.requires_grad)

    def is_floating_point(self):
        return "float" in self.dtype

    def element_size(self):
        return {"torch.bool": 1, "torch.bfloat16": 2, "torch.float32": 4}[self.dtype]

    cpu = to_dense = lambda self: self


def test_tensors():
    for scores in Tensor(SCORES, "torch.bfloat16"), [Tensor(score, "torch.float32") for score in SCORES]:
        assert rocserve.roc(labels=LABELS, scores=scores).auc.value == 0.75
    models = {name: Tensor([True, False, flag, False], "torch.bool") for name, flag in [("a", True), ("b", False)]}
    assert [model.metrics.recall.value for model in rocserve.compare(labels=LABELS, models=models).models] == [1, 0.5]
