import numpy as np

from tests.answers import answer, codes, scored_rows

ROWS = scored_rows(1)


def test_values_are_in_natural_order_with_null_last():
    found = answer("roc", labels=[1] * 5, scores=[1] * 5, segments={"shop": [10, None, "b", 9, "B"], "day": [1] * 5})
    values = [(segment["by"], segment["value"]) for segment in found["segments"]]
    assert values == [*(("shop", value) for value in ("9", "10", "B", "b", None)), ("day", "1")]


def test_segments_use_the_threshold_chosen_on_all_rows():
    rows = ROWS | {"segments": {"half": np.arange(400) % 2}}
    chosen = answer("threshold", **rows, optimize="f1")
    given = answer("threshold", **rows, threshold=chosen["threshold"])
    assert [each["confusion"] for each in chosen["segments"]] == [each["confusion"] for each in given["segments"]]


def test_each_segment_counts_its_own_dropped_rows():
    rows = {"labels": [1, 0, None, 1], "scores": [1, 0, 1, None], "counts": [1, 1, 5, 2], "drop_missing": True}
    found = answer("roc", **rows, segments={"shop": ["a", "b", "a", "gone"]})
    assert found["data"]["dropped"] == 7
    assert [(segment["value"], segment["data"]["dropped"]) for segment in found["segments"]] == [("a", 5), ("b", 0)]


def test_a_segment_that_an_arm_never_saw_has_no_verdict():
    arms = np.arange(400) % 2
    found = answer("compare", **ROWS, arms=arms, baseline="0", threshold=0.5, segments={"arm": arms})
    assert [segment["verdict"] for segment in found["segments"]] == ["inconclusive"] * 2
    assert [model["data"]["rows"] for model in found["segments"][0]["models"]] == [200, 0]


def test_warnings_about_all_rows_survive_a_flood_from_segments():
    found = answer("roc", **ROWS, direction="lower", segments={"id": np.arange(400)})
    assert len(found["warnings"]) == 100
    assert (found["warnings"][0]["code"], found["warnings"][-1]["code"]) == ("worse_than_chance", "more_warnings")
    assert "one_class" in codes(found)
