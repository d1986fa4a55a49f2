"""Several files as one table, and labels from a second table."""

import gzip

import httpx
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rocserve.errors import RequestError
from tests.formats.helpers import parse, plain, refusal

LOG = ("rows", "log.csv", "id,score\n1,0.9\n2,0.7\n3,0.4\n")


def form(*parts):
    """The body and its type, as httpx writes them."""
    files = [(field, (name, content, *kind)) for field, name, content, *kind in parts]
    request = httpx.Request("POST", "http://unused.invalid", files=files)
    return request.read(), request.headers["Content-Type"]


def joined(query, *parts):
    parsed = parse(*form(*parts), query)
    return plain(parsed.request) | parsed.notes


def truth(text, name="truth.csv"):
    return "truth", name, text


def test_parts_of_any_format_are_one_table():
    found = joined(
        "segments=day",
        ("rows", "day=mon/a.csv.gz", gzip.compress(b"label,score\n1,1\n")),
        ("rows", "day=mon/part-1.json", ""),
        ("rows", "day=tue/part-2.json", '{"score": 2, "label": 0}'),
        ("rows", "day=tue/b", pd.DataFrame({"Score": [3], "Label": [True]}).to_parquet()),
        ("rows", "day=wed/c.csv", '[{"label": 0, "score": 4}]', "application/json"),
    )
    assert (found["labels"], found["scores"]) == (["1", "0", "true", "0"], [1, 2, 3, 4])
    assert found["segments"] == {"day": ["mon", "tue", "tue", "wed"]}


def test_a_later_refusal_names_the_file_and_its_own_row():
    parts = LOG, ("rows", "more.csv", "id,score\n4,0.1\n5,0.2\n"), truth("id,label\n5,1\n4,0\n")
    place = parse(*form(*parts), "join=id&drop_missing=true").place
    assert place(("scores", 4)) == "File 'more.csv', column 'score', row 2"
    assert place(("labels", 4)) == "File 'truth.csv', column 'label', row 1"


def test_a_saved_request_keeps_its_options():
    found = joined("seed=1", ("rows", "a.json", '{"labels": [1], "scores": [2], "direction": "lower"}'))
    assert (found["direction"], found["seed"]) == ("lower", 1)


ids = st.one_of(st.none(), st.integers(0, 5), st.sampled_from(["1", "01", "a", "A"]))


@settings(max_examples=60, deadline=None)
@given(st.lists(ids, min_size=1, max_size=6), st.lists(st.tuples(ids, st.sampled_from([0, 1, None])), min_size=1))
def test_a_join_is_what_looking_up_each_id_gives(row_ids, labelled):
    rows = pd.DataFrame({"id": row_ids, "score": range(len(row_ids))}, dtype=object).to_json(orient="records")
    labels = pd.DataFrame(labelled, columns=["id", "label"], dtype=object).to_json(orient="records")
    known = {}
    for key, label in labelled:
        if key is not None:
            known.setdefault(str(key), set()).update({str(label)} - {"None"})
    met = [str(key) for key in row_ids if str(key) in known]
    parts = ("rows", "a.json", rows), truth(labels, "b.json")
    if not met or any(len(values) > 1 for values in known.values()):
        with pytest.raises(RequestError):
            joined("join=id&drop_missing=true", *parts)
        return
    found = joined("join=id&drop_missing=true", *parts)
    assert found["scores"] == list(range(len(row_ids)))
    assert found["labels"] == [min(known.get(str(key), ()), default=None) for key in row_ids]
    assert found["join"] == {
        "matched": len(met),
        "rows_without_truth": len(row_ids) - len(met),
        "truth_without_rows": sum(str(key) not in met for key, _ in labelled),
    }


def test_a_whole_number_meets_its_digits_in_any_type():
    labels = pd.DataFrame({"id": [3.0, None, 1.0], "label": ["a", "b", "c"]}).to_parquet()
    found = joined("join=id&unmatched_label=z", LOG, truth(labels, "t.parquet"))
    assert found["labels"] == ["c", "z", "a"]
    assert joined("join=id&unmatched_label=z", LOG, truth("id,label\n3.0,a\n,b\n1.0,c\n")) == found


def test_a_list_of_positives_with_a_column_of_its_own():
    chargebacks = truth("id,bank\n3,x\n1,y\n1,y\n")
    found = joined("join=id&positive_label=fraud&unmatched_label=ok&segments=bank", LOG, chargebacks)
    assert (found["labels"], found["segments"]) == (["fraud", "ok", "fraud"], {"bank": ["y", None, "x"]})
    assert found["columns_used"] == {"scores": ["score"], "segments": ["bank"], "join": ["id"]}


def test_the_truth_gives_the_labels_whatever_the_rows_call_a_label():
    rows = ("rows", "a.jsonl", '{"request": {"id": 7}, "label": "predicted", "score": 1}')
    assert joined("join=/request/id&join=key", rows, truth("key,label\n7,true\n"))["labels"] == ["true"]


def test_rows_without_ids_or_a_header_are_paired_in_order():
    found = joined("join=position&header=false&scores=1", ("rows", "a.csv.out", "0.9\n0.1\n"), truth("label\nb\na\n"))
    assert (found["labels"], found["scores"]) == (["b", "a"], [0.9, 0.1])


def test_matrices_are_joined_too():
    found = joined("join=id&label_matrix=a&label_matrix=b&drop_missing=1", LOG, truth("id,a,b\n2,1,0\n2,1,0\n1,0,0\n"))
    assert found["label_matrix"] == [[0, 0], [1, 0], [-1, -1]]


@pytest.mark.parametrize(
    ("query", "parts", "words"),
    [
        ("", [LOG, truth("id,label\n1,1\n")], "Parameter `join`: With `truth`, name the column of ids"),
        ("join=id", [LOG], "Parameter `join`: This needs a second table"),
        ("join=id", [LOG, truth("key,label\n1,1\n")], "File 'truth.csv', parameter `join`: The table has no column"),
        ("join=id", [LOG, truth("id,label\n1,1\n")], "no label for 2 of the 3 rows"),
        ("join=id", [LOG, truth("id,label\n01,1\n")], "the rows have '1', '2', and `truth` has '01'"),
        ("join=id", [LOG, truth("id,label\n1,1\n2,0\n1,true\n1,0\n")], "column 'label', row 4: The id '1' has another"),
        ("join=id&weights=w", [LOG, truth("id,label,w\n1,1,2\n1,1,3\n")], "row 2: The id '1' has another value"),
        ("join=id&positive_label=1", [LOG, truth("id,outcome\n1,0\n")], "its columns are 'id', 'outcome'"),
        ("join=id&positive_label=1&unmatched_label=0", [LOG, truth("id,actual\n1,0\n")], "Name the right one"),
        ("join=id", [LOG, truth('{"id": 1.5, "label": 1}', "t.jsonl")], "column 'id', row 1: Found the fraction"),
        ("join=position", [LOG, truth("label\n1\n")], "There are 3 rows and 1 labels"),
        ("labels=id", [LOG, ("rows", "b.csv", "id,score,x\n1,1,1\n")], "File 'b.csv': Its columns differ from those"),
        ("labels=id", [LOG, ("rows", "b.csv", "id,score\n1,1\n2,x\n")], "File 'b.csv', column 'score', row 2: Found"),
        ("labels=id", [LOG, ("rows", "b.csv", "id,score\n1,1,1\n2,2\n")], "File 'b.csv': Row 1 has 3 cells"),
        ("", [("file", "a.csv", "label,score\n")], "Part 1 is named 'file'"),
        ("", [truth("label\n1\n")], "No part is named `rows`"),
    ],
)
def test_a_fault_names_its_file_and_its_cause(query, parts, words):
    status, _, message = refusal(*form(*parts), query)
    assert (status, words in message) == (422, True), message


def test_a_form_that_is_cut_anywhere_is_refused():
    body, content_type = form(("rows", "a.csv", "label,score\n1,1\n"), ("rows", "b.csv", "label,score\n0,1\n"))
    assert {refusal(body[:length], content_type)[0] for length in range(len(body.rstrip()))} == {400}
    assert "`boundary`" in refusal(body, "multipart/form-data")[2]


def test_the_limit_is_on_all_parts_together():
    part = ("rows", "a.csv.gz", gzip.compress(b"label,score,x\n1,1," + b"x" * 3000))
    assert "once decompressed" in refusal(*form(*[part] * 20), max_body_bytes=50_000)[2]
