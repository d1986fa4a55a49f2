"""Composite join keys, and ids that spreadsheets, R and retries have damaged."""

import numpy as np
import pandas as pd
import pytest

import rocserve
from tests.answers import codes

LOG = b"id,score\n1,0.9\n2,0.7\n3,0.4\n4,0.2\n"
SHOWN = b"user,item,score\n1,1,0.9\n1,2,0.2\n2,1,0.3\n2,3,0.8\n3,2,0.1\n3,3,0.4\n"
POSITIVES = {"positive_label": "fraud", "unmatched_label": "genuine"}


def error(rows, truth, **fields):
    with pytest.raises(rocserve.InputError) as raised:
        rocserve.roc(rows, truth=truth, **{"join": "id"} | fields)
    return str(raised.value)


@pytest.mark.parametrize("columns", [["a", "b"], ["a", "b", "c"]])
def test_a_composite_key_gives_what_a_pandas_merge_gives(columns):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({name: random.integers(0, 12, 300) for name in columns}).drop_duplicates()
    rows = rows.assign(b="x" + rows.b.astype(str), score=random.random(len(rows)))
    truth = rows.sample(frac=0.7, random_state=1).assign(
        label=lambda some: some.pop("score") > random.random(len(some))
    )
    merged = rows.merge(truth, on=columns).assign(label=lambda some: some.label.astype(bool))
    found = rocserve.roc(rows, truth=truth.to_csv().encode(), join=columns, drop_missing=True)
    assert (found.auc.value, found.join.matched) == (rocserve.roc(merged).auc.value, len(truth))
    assert found.columns_used["join"] == columns


def test_a_null_in_any_column_of_a_key_matches_nothing():
    rows, truth = b"a,b,score\n1,,0.9\n1,1,0.7\n2,1,0.2\n", b"a,b,label\n1,,0\n1,1,1\n2,1,0\n"
    assert rocserve.roc(rows, truth=truth, join=["a", "b"], drop_missing=True).join.matched == 2


@pytest.mark.parametrize(
    ("rows", "truth", "names"),
    [
        (LOG, b"key,label\n1,1\n3,1\n", ["id", "key"]),
        (LOG, b"id,key,label\n2,1,1\n4,3,1\n", ["id", "key"]),
        (b"id,key,score\n1,4,0.9\n2,3,0.7\n3,2,0.4\n4,1,0.2\n", b"key,label\n1,1\n3,1\n", ["id", "key"]),
        (
            b"\n".join(b'{"r": {"id": %d}, "score": -%d}' % (at, at) for at in range(1, 5)),
            b'{"r": {"key": 1}, "label": 1}\n{"r": {"key": 3}, "label": 1}',
            ["/r/id", "/r/key"],
        ),
    ],
)
def test_two_names_are_a_rename_unless_both_tables_have_both(rows, truth, names):
    assert rocserve.roc(rows, truth=truth, join=names, unmatched_label=0).auc.value == 0.75


def test_a_column_of_a_key_that_truth_lacks_is_named():
    assert "no column 'item'" in error(SHOWN, b"user,label\n1,1\n", join=["user", "item"])


@pytest.mark.parametrize("truth", [b"user,item,label\n1,1,1\n2,3,1\n", b"user,item,label\n1,7,1\n2,7,1\n"])
def test_groups_that_disagree_belong_in_the_key(truth):
    assert "Add 'user' to `join`" in error(SHOWN, truth, join="item", groups="user", unmatched_label=0)


def test_groups_agree_however_their_numbers_are_written():
    rows, truth = b"id,g,score\n1,100000,0.9\n2,100000,0.1\n", b"id,g,label\n1,1e+05,1\n2,,0\n"
    assert rocserve.roc(rows, truth=truth, join="id", groups="g").within_groups.auc.value == 1


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["fraud", "fraud", "Genuine"], POSITIVES),
        (["fraud", "fraud", "reversed"], POSITIVES),
        ([2, 1, 0], {"positive_label": 1, "unmatched_label": 0}),
        ([True, True, False], {"positive_label": 1, "unmatched_label": 0}),
    ],
)
def test_a_truth_with_a_column_of_outcomes_is_no_list_of_positives(cells, labels):
    truth = pd.DataFrame({"id": [1, 3, 4], "outcome": cells})
    for table in truth, truth.to_csv().encode(), truth.to_json(orient="records").encode(), truth.to_parquet():
        assert "its column 'outcome' holds" in error(LOG, table, **labels)


def test_a_list_of_positives_may_have_an_amount_of_0():
    truth = pd.DataFrame({"id": [1, 3, *range(10, 40)], "amount": range(32), "reason": "fraud"})
    assert rocserve.roc(LOG, truth=truth, join="id", positive_label=1, unmatched_label=0).auc.value == 0.75


@pytest.mark.parametrize("written", ["1e+05", "1E+05", "1.00E+05", '"1,00E+05"'])
def test_a_short_id_in_scientific_notation_matches_its_digits(written):
    rows, truth = b"id,score\n99999,0.9\n100000,0.3\n7,0.4\n", f"id,label\n99999,1\n{written},1\n".encode()
    assert rocserve.roc(rows, truth=truth, join="id", unmatched_label=0).join.matched == 2


@pytest.mark.parametrize(("written", "other"), [("12e3", "5"), ("12e+3", "5"), ("1e+05", "af")])
def test_other_ids_that_look_like_scientific_notation_stay_text(written, other):
    rows = f"id,score\n{other},0.9\n12000,0.3\n100000,0.1\n".encode()
    truth = f"id,label\n{other},1\n{written},1\n".encode()
    assert rocserve.roc(rows, truth=truth, join="id", unmatched_label=0).join.matched == 1


def test_an_id_that_a_spreadsheet_has_rounded_is_an_error():
    table = b"id,label,score\n1,1,1\n1.23457E+15,0,0\n"
    assert "row 2: The id '1.23457E+15' has lost" in error(LOG, table, unmatched_label=0)
    assert "row 2: The id '1.23457E+15' has lost" in error(table, None, join=None, clusters="id")


@pytest.mark.parametrize(("in_rows", "in_truth"), [("007", "7"), ("ab1", "AB1"), ("A 1", "A1")])
def test_an_id_that_nearly_matches_does_not_get_the_unmatched_label(in_rows, in_truth):
    rows, truth = f"id,score\n1,0.9\n{in_rows},0.7\n3,0.2\n", f"id\n1\n{in_truth}\n".encode()
    assert f"row 2: The id '{in_rows}' would get" in (message := error(rows.encode(), truth, **POSITIVES))
    assert f"'{in_truth}'" in message
    # Two ids of one table that differ only so show that the difference matters.
    assert rocserve.roc(f"{rows}x,0.1\nX,0.1\n".encode(), truth=truth, join="id", **POSITIVES).join.matched == 1


def test_a_row_of_totals_is_an_error():
    assert "row 5: The last row has the id 'Total'" in error(LOG + b"Total,2.2\n", b"id\n1\n", **POSITIVES)


def test_repeated_ids_are_counted_in_a_warning():
    rows, truth = LOG + b"1,0.9\n1,0.9\n4,0.2\n", b"id\n1\n3\n"
    warnings = rocserve.roc(rows, truth=truth, join="id", **POSITIVES)["warnings"]
    assert [each["message"].count(": 2.") for each in warnings if each["code"] == "repeated_ids"] == [1]
    assert "repeated_ids" in codes(rocserve.report(rows, truth=truth, join="id", **POSITIVES)["roc"])
    assert "repeated_ids" not in codes(rocserve.roc(rows, truth=truth, join="id", clusters="id", **POSITIVES))
    assert "repeated_ids" not in codes(rocserve.roc(LOG, truth=truth, join="id", **POSITIVES))


def test_rows_with_only_a_header_are_named(tmp_path):
    (path := tmp_path / "log.csv").write_text("id,score\n")
    assert "log.csv' has a header, but no rows" in error(path, b"id,label\n1,1\n")
