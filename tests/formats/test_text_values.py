"""Cells separated by spaces, numbers in quotes, and values nested too deeply."""

import json

import pytest

import rocserve

ROWS = [(1, 0.9), (0, 0.7), (1, 0.4), (0, 0.2)]


def table(header, row):
    return (header + "".join(row.format(*cells, number) for number, cells in enumerate(ROWS, 1))).encode()


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("label score\n", "{} {}\n"),
        ("  label   score \r\n\r\n", "      {} \t {} \r\n"),
        ("Run of 1 March\nlabel score\n", "{} {}\n"),
        ('"label" "full name" "score"\n', '"{2}" {0} "a  b" {1}\n'),
        ("label note score\n", "{} a,b {}\n"),
    ],
)
def test_spaces_separate_cells_if_nothing_else_does(header, row):
    assert rocserve.roc(table(header, row)).auc.value == 0.75


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (b"label score x\n1 0.9 1\n0  1\n", "Row 2 has 2 cells"),
        (b"label p\n1 0.9\n", "its columns are 'label', 'p'"),
        (b"true label,model score\nnot spam,0 1\n", "its columns are 'true label', 'model score'"),
    ],
)
def test_an_error_is_about_the_separator_that_fits(text, words):
    with pytest.raises(rocserve.InputError, match=words):
        rocserve.roc(text)


def test_a_single_column_of_text_stays_whole():
    assert [column["name"] for column in rocserve.columns(b"full name\nnot spam\n")["columns"]] == ["full name"]
    found = rocserve.roc(
        b"0.9\n0.1\n",
        truth=b"label\nclass 1\nclass 2\n",
        header=False,
        scores=1,
        join="position",
        positive_label="class 1",
    )
    assert found.auc.value == 1


@pytest.mark.parametrize("copies", [1, 2000], ids=["short", "long"])
def test_numbers_in_quotes_are_read_in_json_tables(copies):
    rows = [{"label": label, "score": f"{p}\n", "both": [str(1 - p), p]} for label, p in ROWS] * copies
    for text in json.dumps(rows), "\n".join(map(json.dumps, rows)):
        assert rocserve.roc(text.encode()).auc.value == 0.75
        assert rocserve.roc(text.encode(), score_matrix="both").auc.value == 0.75


def test_an_instant_vector_of_prometheus():
    result = [{"metric": {"y": str(label), "le": str(p)}, "value": [1767225600, "10"]} for label, p in ROWS]
    names = {"labels": "/result/*/metric/y", "scores": "/result/*/metric/le", "counts": "/result/*/value/1"}
    found = rocserve.roc(json.dumps({"result": result}).encode(), **names)
    assert (found.auc.value, found.data.rows) == (0.75, 40)


@pytest.mark.parametrize("text", ["1,5", "1_0", "high"])
def test_other_text_in_quotes_is_no_number(text):
    with pytest.raises(rocserve.InputError, match=f"row 1: Found the text '{text}'"):
        rocserve.roc(json.dumps([{"label": 1, "score": text}]).encode())


def test_a_json_request_takes_no_number_in_quotes():
    with pytest.raises(rocserve.InputError, match="without quotes"):
        rocserve.roc(b'{"labels": [1, 0], "scores": ["0.9", "0.1"]}')


@pytest.mark.parametrize("depth", [1000, 5000])
@pytest.mark.parametrize("lines", [2, 100], ids=["short", "long"])
@pytest.mark.parametrize("brackets", [("[", "]"), ('{"a":', "}")])
def test_a_deeply_nested_line_gets_a_response_or_a_clear_error(depth, lines, brackets):
    text = f'{{"label": 1, "x": {brackets[0] * depth}1{brackets[1] * depth}}}\n'.encode() * lines
    # How deep Python's own JSON functions go depends on its version.
    try:
        outcome = rocserve.columns(text)["columns"][1]["type"]
    except rocserve.InputError as error:
        outcome = str(error)
    assert "nested" in outcome
    for name in "x", "/x" + "/*" * depth:
        with pytest.raises(rocserve.InputError):
            rocserve.roc(text, score_matrix=name)
