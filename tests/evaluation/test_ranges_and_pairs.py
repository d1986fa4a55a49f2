import numpy as np
import pandas as pd
import pytest

from tests.answers import answer, close_to, refusal, scored_rows

ROWS = scored_rows(2) | {"max_points": 0}
RANDOM = np.random.default_rng(20)
AGE, SEX = RANDOM.gamma(9, 5, 400), RANDOM.choice(["f", "m"], 400)


def holds(conditions, columns):
    where = True
    for condition in conditions:
        column = columns[condition["by"]]
        if "value" not in condition:
            above, at_most = condition["above"], condition["at_most"]
            where &= (column > (-np.inf if above is None else above)) & (
                column <= (np.inf if at_most is None else at_most)
            )
        else:
            where &= pd.isna(column) if condition["value"] is None else column == condition["value"]
    return where


def ranges(column, **options):
    rows = {"labels": np.arange(len(column)) % 2, "scores": np.arange(len(column))}
    segments = answer("roc", **rows, numeric_segments={"x": column}, **options)["segments"]
    return [(segment["value"], segment["data"]["rows"]) for segment in segments]


@pytest.mark.parametrize(("rows", "bins"), [(400, 5), (11, 3), (97, 8), (400, 60)])
def test_ranges_are_those_of_qcut(rows, bins):
    assert [size for _, size in ranges(AGE[:rows], segment_bins=bins)] == pd.qcut(
        AGE[:rows], bins
    ).value_counts().tolist()


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ([0] * 8 + [3.5, 4], [("up to 0", 8), ("over 0", 2)]),
        ([1, 2] + [9] * 8, [("up to 2", 2), ("over 2", 8)]),
        ([7, 7, None], [("any", 2), (None, 1)]),
        ([None, None], [(None, 2)]),
        ([1, np.nextafter(1, 2)], [("up to 1", 1), ("over 1", 1)]),
        ([-1 / 3, 1.7e308], [("up to -0.333333", 1), ("over -0.333333", 1)]),
    ],
)
def test_equal_values_stay_together_and_no_range_is_empty(column, expected):
    assert ranges(column, segment_bins=2) == expected


@pytest.mark.parametrize("edges", [[50, 65], [65, 50, 50], [-5, 40, 40.001, 60, 1000]])
def test_own_edges_cut_as_pandas_does(edges):
    age, scores = np.where(np.arange(400) % 9 == 5, np.nan, AGE), np.where(np.arange(400) % 7, ROWS["scores"], np.nan)
    age[7] = 2000  # A dropped row, alone in its range.
    by = {"numeric_segments": {"age": age}, "segment_edges": {"age": edges}, "drop_missing": True}
    *segments, null = answer("roc", labels=ROWS["labels"], scores=scores, **by)["segments"]
    cut = pd.cut(age, [-np.inf, *np.unique(edges), np.inf])
    kept, dropped = (cut[np.isnan(scores) == is_dropped].value_counts() for is_dropped in (False, True))
    assert [
        (each["conditions"][0]["at_most"] or np.inf, each["data"]["rows"], each["data"]["dropped"]) for each in segments
    ] == [(interval.right, rows, dropped[interval]) for interval, rows in kept.items() if rows]
    assert null["data"]["dropped"] == (np.isnan(age) & np.isnan(scores)).sum()


def test_own_edges_in_a_query_and_a_report(server):
    table = pd.DataFrame({"label": ROWS["labels"], "score": ROWS["scores"], "a:ge": AGE}).to_csv(index=False)
    query = "numeric_segments=a:ge&segment_edges=a:ge:50&segment_edges=a:ge:65"
    report = server.client.post(f"/report?{query}", content=table, headers={"content-type": "text/csv"}).json()
    assert [each["value"] for each in report["roc"]["segments"]] == ["up to 50", "over 50, up to 65", "over 65"]


def test_counts_cut_as_repeated_rows_do():
    counts = RANDOM.integers(0, 5, 400)
    assert ranges(AGE, counts=counts) == ranges(AGE.repeat(counts))


def test_every_segment_is_the_rows_that_its_conditions_describe():
    columns = {"sex": SEX, "age": np.where(np.arange(400) % 9, AGE, np.nan)}
    scores = np.where(np.arange(400) % 7, ROWS["scores"], np.nan)
    options = {"drop_missing": True, "max_points": 0}
    by = {"segments": {"sex": SEX}, "numeric_segments": {"age": columns["age"]}, "segment_bins": 3, "cross": True}
    segments = answer("roc", labels=ROWS["labels"], scores=scores, **by, **options)["segments"]
    assert [segment["by"] for segment in segments] == ["sex"] * 2 + ["age"] * 4 + ["sex & age"] * 8
    assert segments[-1]["value"] == "m & (null)"
    for segment in segments:
        rows = holds(segment["conditions"], columns)
        alone = answer("roc", labels=ROWS["labels"][rows], scores=scores[rows], **options)
        assert (segment["auc"], segment["data"]) == (close_to(alone["auc"]), close_to(alone["data"]))


def test_a_range_can_veto_a_comparison():
    worse = np.where(np.quantile(AGE, 0.8) < AGE, 1 - ROWS["scores"], ROWS["scores"])
    models = [{"name": "old", "scores": ROWS["scores"]}, {"name": "new", "scores": worse}]
    found = answer("compare", labels=ROWS["labels"], models=models, numeric_segments={"age": AGE})
    assert "/segments/4/comparisons/0/auc" in found["blocking"]


@pytest.mark.parametrize(
    ("fields", "status", "pointer"),
    [
        ({"segment_bins": 3}, 422, "/segment_bins"),
        ({"segment_edges": {"age": [50]}}, 422, "/segment_edges"),
        ({"numeric_segments": {"age": AGE}, "segment_edges": {"x": [50]}}, 422, "/segment_edges/x"),
        ({"numeric_segments": {"age": AGE}, "segment_edges": {"age": []}}, 422, "/segment_edges/age"),
        (
            {
                "numeric_segments": {"age": AGE},
                "segment_edges": {"age": [-5]},
                "gaps": True,
                "references": {"age": "-9"},
            },
            422,
            "/references/age",
        ),
        ({"segments": {"sex": SEX}, "cross": True}, 422, "/cross"),
        ({"segments": {"age": SEX}, "numeric_segments": {"age": AGE}}, 422, "/numeric_segments/age"),
        ({"numeric_segments": {"sex": SEX.tolist()}}, 422, "/numeric_segments/sex/0"),
        ({"numeric_segments": {"age": AGE[1:]}}, 422, "/numeric_segments/age"),
    ],
)
def test_refusals(fields, status, pointer):
    assert refusal("roc", **ROWS, **fields)[:2] == (status, pointer)


def test_a_dropped_row_with_a_value_is_not_counted_in_the_null_segment():
    fields = {"labels": [1, 0, 1, 0], "scores": [0.9, 0.2, None, None], "drop_missing": True}
    [segment] = answer("roc", **fields, numeric_segments={"age": [None, None, 30, None]})["segments"]
    assert (segment["value"], segment["data"]["dropped"]) == (None, 1)
