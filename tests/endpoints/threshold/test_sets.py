"""Sets of labels: their metrics against scikit-learn, and every form in which they arrive."""

import io

import numpy as np
import orjson
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics as sk

import rocserve
from tests.answers import answer, class_rows, close_to, codes, posted, refusal

TAGS = [["a", "b c"], ["b c"], ['it\'s, \\ "é"', "a"], ["d"], ["a"]]
PREDICTED = [["a", "b c"], ["b c", "d"], ["a"], [], ["a"]]
ROWS = {"label_sets": TAGS, "prediction_sets": PREDICTED}
NAMED = {"label_sets": "tags", "prediction_sets": "said"}


def as_lists(flags):
    return [np.flatnonzero(row).tolist() for row in flags]


def csv_of(write, tags=TAGS, said=PREDICTED):
    return pl.DataFrame({"tags": list(map(write, tags)), "said": list(map(write, said))}).write_csv().encode()


def metrics_of(*table, **fields):
    return rocserve.threshold(*table, **fields).to_dict()["metrics"]


@pytest.mark.parametrize("average", ["macro", "weighted", "micro", "samples"])
def test_metrics_equal_those_of_scikit_learn_in_each_segment(average):
    rows, weights, halves = class_rows(3, multilabel=True), np.arange(300) % 3 + 1, np.arange(300) % 2
    actual, predicted = rows["label_matrix"] > 0, rows["score_matrix"] > 0.3
    options = {"weights": weights, "average": average, "beta": 2, "segments": {"half": halves}}
    found = answer("threshold", label_sets=as_lists(actual), prediction_sets=as_lists(predicted), **options)
    assert found["task"] == "multilabel"
    for part, at in zip([found, *found["segments"]], [halves >= 0, halves == 0, halves == 1], strict=True):
        pair, weighted = (actual[at], predicted[at]), {"sample_weight": weights[at]}
        averaged = weighted | {"average": average, "zero_division": 0}
        expected = dict(
            zip(("precision", "recall", "f1"), sk.precision_recall_fscore_support(*pair, **averaged), strict=False)
        )
        expected |= {
            "f_beta": sk.fbeta_score(*pair, beta=2, **averaged),
            "exact_match": sk.accuracy_score(*pair, **weighted),
            "hit_rate": np.average((pair[0] & pair[1]).any(axis=1), weights=weights[at]),
            "set_size": np.average(pair[1].sum(axis=1), weights=weights[at]),
        }
        assert {name: part["metrics"][name]["value"] for name in expected} == close_to(expected)
    of_scores = answer(
        "threshold", label_sets=as_lists(actual), score_matrix=rows["score_matrix"], threshold=0.3, **options
    )
    assert of_scores["metrics"] == close_to({name: found["metrics"][name] for name in of_scores["metrics"]})


@pytest.mark.parametrize(
    "options",
    [
        {"average": "micro", "weights": np.arange(400) % 3 + 1},
        {"average": "samples", "clusters": np.arange(400) % 37},
        {"average": "weighted", "arms": np.arange(400) % 2},
    ],
)
def test_sets_of_many_classes_are_sparse_and_give_the_results_of_dense_ones(options, monkeypatch):
    random = np.random.default_rng(0)
    tags, old, new = (random.integers(150, size=(400, 4)) for _ in range(3))
    old[::2], new[:, :2] = tags[::2], tags[:, :2]
    new = [[] if at % 9 == 0 else row for at, row in enumerate(new.tolist())]
    sets = (
        {"prediction_sets": new, "baseline": "0"}
        if "arms" in options
        else {"prediction_sets": {"old": old, "new": new}}
    )
    fields = {"label_sets": tags, **sets, "examples": 3, "segments": {"third": np.arange(400) % 3 > 0}, **options}
    sparse = answer("compare", **fields)
    monkeypatch.setattr("rocserve.dataset.truth._MOST_DENSE_CLASSES", 1000)
    assert sparse == answer("compare", **fields)


def test_the_hit_rate_of_a_top_k_list_is_its_top_k_accuracy():
    rows = class_rows(0, classes=6)
    found = metrics_of(labels=rows["labels"], prediction_sets=np.argsort(-rows["score_matrix"])[:, :3])
    assert found["hit_rate"]["value"] == close_to(sk.top_k_accuracy_score(rows["labels"], rows["score_matrix"], k=3))
    assert found["set_size"]["value"] == 3


def test_lists_that_all_hit_still_have_an_interval_for_their_precision():
    precision = metrics_of(labels=[0, 1, 2] * 20, prediction_sets=[[0, 1, 2]] * 60, average="samples")["precision"]
    assert precision["low"] < 0.95 * precision["value"]


def test_one_prediction_may_be_any_of_several_labels():
    assert metrics_of(label_sets=TAGS, predictions=["a", "a", "a", "d", "d"])["hit_rate"]["value"] == 0.6


def test_exact_match_at_tuned_thresholds_skips_unknown_cells():
    rows = class_rows(1, multilabel=True)
    labels = np.where(np.arange(1200).reshape(300, 4) % 7, rows["label_matrix"], -100)
    found = answer("threshold", **rows | {"label_matrix": labels}, optimize="f1", ignore_labels=[-100])
    flagged = rows["score_matrix"] >= [part["threshold"] for part in found["classes"]]
    assert found["metrics"]["exact_match"]["value"] == close_to(((flagged == labels) | (labels < 0)).all(axis=1).mean())


def test_rows_without_any_label_are_named_as_lowering_the_samples_average():
    assert "empty_sets" in codes(
        answer("threshold", label_sets=[["a"], []], prediction_sets=[["a"], []], average="samples")
    )


def postgres(names):
    return "{" + ",".join(name if name.isalpha() else orjson.dumps(name).decode() for name in names) + "}"


WRITERS = {
    "json": lambda names: orjson.dumps(names).decode(),
    "list": repr,
    "set": lambda names: repr(set(names)),
    "tuple": lambda names: repr(tuple(names)),
    "numpy": lambda names: str(np.array(names)),
    "numpy scalars": lambda names: repr(list(np.array(names))),
    "postgres": postgres,
}


@pytest.mark.parametrize("writer", WRITERS)
def test_lists_in_csv_cells(writer):
    assert metrics_of(csv_of(WRITERS[writer]), **NAMED) == metrics_of(**ROWS)


@pytest.mark.parametrize(
    "write", [repr, lambda numbers: str(np.array(numbers)), lambda numbers: repr(list(np.array(numbers)))]
)
def test_lists_of_numbers_in_csv_cells(write):
    tags, said = [[1, 20], [3], [20, 3, 1]], [[1], [], [3, 20]]
    assert metrics_of(csv_of(write, tags, said), **NAMED) == metrics_of(label_sets=tags, prediction_sets=said)


def test_frames_files_and_python_sets():
    frame, parquet, expected = pl.DataFrame({"tags": TAGS, "said": PREDICTED}), io.BytesIO(), metrics_of(**ROWS)
    frame.write_parquet(parquet)
    of_sets = pd.DataFrame({"tags": list(map(set, TAGS)), "said": list(map(frozenset, PREDICTED))})
    files = parquet.getvalue(), frame.write_ndjson().encode(), frame.write_json().encode()
    for table in (frame, frame.to_pandas(), frame.to_arrow(), of_sets, [frame[:3], frame[3:4], frame[4:]], *files):
        assert metrics_of(table, **NAMED) == expected
    for columns in (frame, of_sets, of_sets.to_dict("list")):
        assert metrics_of(label_sets=columns["tags"], prediction_sets=columns["said"]) == expected


def test_large_bodies_agree_with_counts():
    times, expected = 9_000, close_to(metrics_of(**ROWS, counts=[9_000] * 5)["f1"])
    assert (
        posted("threshold", label_sets=TAGS * times, prediction_sets=PREDICTED * times).json()["metrics"]["f1"]
        == expected
    )
    lines = pl.DataFrame({"tags": TAGS, "said": PREDICTED}).write_ndjson().encode() * times
    assert metrics_of(lines, **NAMED)["f1"] == expected


def test_a_joined_truth_may_repeat_a_set_but_not_contradict_it():
    rows, ids = pl.DataFrame({"id": range(5), "said": PREDICTED}), [4, 3, 2, 1, 0, 0]
    truth = pl.DataFrame({"id": ids, "tags": [*TAGS[::-1], TAGS[0][::-1]]})
    assert metrics_of(rows, truth=truth, join="id", **NAMED) == metrics_of(**ROWS)
    with pytest.raises(rocserve.InputError, match="another label"):
        metrics_of(rows, truth=pl.DataFrame({"id": ids, "tags": [*TAGS[::-1], ["a"]]}), join="id", **NAMED)


def test_null_and_ignored_rows_are_dropped_with_their_classes():
    sent = {"label_sets": [["x"], ["skip", "a"], *TAGS], "prediction_sets": [None, ["y"], *PREDICTED]}
    found = answer("threshold", **sent, drop_missing=True, ignore_labels=["skip"])
    assert (found["data"]["dropped"], len(found["classes"]), found["metrics"]) == (2, 4, metrics_of(**ROWS))


@pytest.mark.parametrize("cells", [["['a', 'b']", "['b', 'c']"], ["[1, 2]", "[3]"], ["{a}", "{}"], [["a", "b"], ["c"]]])
@pytest.mark.parametrize("field", ["labels", "predictions"])
def test_lists_are_not_read_as_classes(field, cells):
    status, pointer, message = refusal("threshold", **{"labels": ["a", "b"], "predictions": ["a", "b"], field: cells})
    assert (status, pointer.split("/")[1]) == (422, field)
    assert "`label_sets`" in message


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["['a']", "['b']", "['c']"], {}),
        ([["a"], ["b"], ["c"]], {}),
        (["[0, 10]", "(10, 20]", "[other]"], {}),
        (["['a', 'b']", "['b']", "[]"], {"classes": ["['a', 'b']", "['b']", "[]"]}),
    ],
)
def test_some_text_with_brackets_stays_a_label(cells, options):
    assert answer("threshold", labels=cells, predictions=cells, **options)["task"] == "multiclass"


@pytest.mark.parametrize(
    ("fields", "pointer", "word"),
    [
        (ROWS | {"label_sets": [*TAGS[:4], "a"]}, "/label_sets/4", "list of labels"),
        (ROWS | {"label_sets": [*TAGS[:4], ["a", None]]}, "/label_sets/4", "null"),
        (ROWS | {"prediction_sets": [[], [0.5], [], [], []]}, "/prediction_sets/1", "fraction"),
        (ROWS | {"prediction_sets": [[], None, [], [], []]}, "/prediction_sets/1", "empty list"),
        (ROWS | {"classes": ["a", "b c", "d"]}, "/label_sets/2", "`classes`"),
        (ROWS | {"labels": list("aaaaa")}, "/label_sets", "not both"),
        (ROWS | {"task": "multiclass"}, "/task", "multilabel"),
        (ROWS | {"abstain": ["none"]}, "/abstain", "empty list"),
        ({"label_sets": TAGS, "scores": [0.5] * 5}, "/scores", "`score_matrix`"),
        ({"label_matrix": [[1, 1]], "prediction_sets": [["a"]]}, "/prediction_sets", "`label_sets`"),
        ({"label_sets": [[]], "prediction_sets": [[]]}, "/label_sets", "empty"),
        ({"label_sets": [[0, 1, 1], [1, 0, 0]], "prediction_sets": [[1], [0]]}, "/label_sets/0", "`label_matrix`"),
        (class_rows(0) | {"average": "samples"}, "/average", "multilabel"),
    ],
)
def test_errors_name_the_field(fields, pointer, word):
    status, at, message = refusal("threshold", **fields)
    assert (status, at) == (422, pointer)
    assert word in message


@pytest.mark.parametrize(
    "cell", ["a|b", "[['a'], ['b']]", "[1 2 ... 9]", "['a', None]", "{'a': 0.9}", "[0.2, 0.8]", "['a, b]"]
)
def test_a_cell_that_is_no_list_of_labels_is_named(cell):
    with pytest.raises(rocserve.InputError, match="'said', row 3"):
        metrics_of(csv_of(str, [["a"]] * 3, [["a"], ["a"], cell]), **NAMED)


@pytest.mark.parametrize("entry", ["{[]: 1}", "-" * 5000 + "1", "1"], ids=["dict", "deep", "number"])
def test_an_expression_in_a_written_list_is_an_error(entry):
    table = pl.DataFrame({"tags": [rf"[np.str_('\n', {entry}, 'b')]", "['a']"]})
    with pytest.raises(rocserve.InputError, match="which is no label"):
        rocserve.threshold(table, label_sets="tags", prediction_sets="tags")


def test_long_text_in_brackets_is_read_in_linear_time():
    """Backtracking over either cell would take over an hour."""
    with pytest.raises(rocserve.InputError, match="which label is positive"):
        rocserve.threshold(labels=[f"[{' ' * 10**6}]", "a"], predictions=["a", "a"])
    table = pl.DataFrame({"tags": [f"[.{'1' * 10**6}x]", "['a']"]})
    assert len(rocserve.threshold(table, label_sets="tags", prediction_sets="tags").classes) == 2


def test_a_long_run_of_spaces_in_a_models_column_is_rejected_in_linear_time():
    table = pl.DataFrame({"label": [0, 1], "old": [" " * 10**6 + "x", "y"], "new": [0.1, 0.2]})
    with pytest.raises(rocserve.InputError, match="where a number belongs"):
        rocserve.compare(table, models=["old", "new"])
