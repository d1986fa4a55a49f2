import pytest

from tests.answers import answer, codes, refusal

SCORES = [0.9, 0.7, 0.4, 0.2]


@pytest.mark.parametrize(
    ("labels", "options", "positive"),
    [
        ([True, False, True, False], {}, "1"),
        ([1.0, -1.0, 1.0, -1.0], {}, "1"),
        ([1, "0", "TRUE", False], {}, "1"),
        (["1.0", " 0", True, 0.0], {}, "1"),
        ([0, 1, 0, 1], {"positive_label": False}, "0"),
        ([2, 1, "2", 1], {"positive_label": 2.0}, "2"),
        (["fraud", "ok", "fraud", "ok"], {"positive_label": "fraud"}, "fraud"),
        (["Yes", "no", "yes ", "NO"], {"positive_label": "yes"}, "yes"),
        (["007", "7", "007", 7], {"positive_label": "007"}, "007"),
        (["a", "A", "a", "A"], {"positive_label": "a", "classes": ["a", "A"]}, "a"),
        (["cat", "dog", "cat", "eel"], {"positive_label": "cat", "classes": ["cat", "dog", "eel"]}, "cat"),
    ],
)
def test_spellings_of_the_same_truth(labels, options, positive):
    found = answer("roc", labels=labels, scores=SCORES, **options)
    assert (found["auc"]["value"], found["data"]["positive_label"]) == (0.75, positive)


@pytest.mark.parametrize(
    ("labels", "options", "pointer", "words"),
    [
        (["cat", "dog", "cat", "dog"], {}, "/positive_label", ["cat", "dog"]),
        ([1, 2, 1, 2], {}, "/positive_label", ["positive_label"]),
        (["cat", "dog", "cat", "dog"], {"positive_label": "cow"}, "/positive_label", ["cow", "cat"]),
        (["spam", "ham", "hma", "ham"], {"positive_label": "spam"}, "/labels/2", ["hma", "classes"]),
        (["Yes", "yes", "Yes", "yes"], {"positive_label": "Yes"}, "/labels/1", ["Yes", "yes"]),
        ([1, 0, 2, 0], {"classes": [0, 1]}, "/labels/2", ["classes"]),
        ([1, 0, 1, 0], {"classes": [0, 1, "true"]}, "/classes/2", ["twice"]),
    ],
)
def test_nothing_about_labels_is_guessed(labels, options, pointer, words):
    status, at, message = refusal("roc", labels=labels, scores=SCORES, **options)
    assert (status, at) == (422, pointer)
    assert all(word in message for word in words)


def test_a_positive_label_that_no_row_has_yet_is_one_class():
    assert "one_class" in codes(answer("roc", labels=["ok"] * 4, scores=SCORES, positive_label="fraud"))


def test_a_row_without_weight_brings_no_label():
    found = answer("roc", labels=[1, 0, "typo", None], scores=SCORES, weights=[1, 1, 0, 0])
    assert (found["auc"]["value"], found["data"]["rows"], found["data"]["dropped"]) == (1, 2, 0)


def test_classes_give_the_order_of_the_columns():
    found = answer(
        "threshold", labels=["b", "a", "B "], classes=["b", "a"], score_matrix=[[2, 1]] * 3, task="multiclass"
    )
    assert found["matrix"] == {"classes": ["b", "a"], "rows": [[2, 0], [1, 0]]}


def test_inferred_classes_are_in_natural_order():
    found = answer("threshold", labels=[10, 2, "x"], predictions=[2, 2, -1])
    assert found["matrix"]["classes"] == ["-1", "2", "10", "x"]


@pytest.mark.parametrize(("options", "pointer"), [({}, "/times/1"), ({"drop_missing": True}, "/label_matrix")])
def test_a_null_time_beside_a_label_matrix_is_a_clear_error(options, pointer):
    rows = {"label_matrix": [[1, 1], [0, 1], [0, 0]], "score_matrix": [[0.9, 0.8], [0.2, 0.7], [0.1, 0.3]]}
    assert refusal("monitor", **rows, times=[1.7e9, None, 1.7e9], **options)[:2] == (422, pointer)
