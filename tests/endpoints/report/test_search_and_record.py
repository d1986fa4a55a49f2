"""The report searches a table by itself, says what a colleague would, and records how it was made."""

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import rocserve
from rocserve.endpoints.report import ENDPOINT
from rocserve.limits import Limits
from rocserve.pipeline import read
from tests.answers import codes, saved
from tests.endpoints.report.rows import drawn, probabilities, report, told

RANDOM, LABELS, OTHERS = drawn(6000)
GOOD, WEAK = probabilities(RANDOM, LABELS), probabilities(RANDOM, LABELS, 1.0)
IN_PERU = OTHERS["country"] == "Peru"
BROKEN = np.where(IN_PERU, RANDOM.permutation(GOOD), GOOD)
TABLE = pl.DataFrame({"label": LABELS, "score": BROKEN, **OTHERS})


def of_table(table, **fields):
    return rocserve.report(table, **fields).to_dict()


def test_a_table_is_searched_in_its_other_columns_and_no_other_section_sees_them():
    found = of_table(TABLE)
    assert found["findings"][0]["code"] == "weak_slice"
    assert f"country = Peru ({IN_PERU.sum():,} rows)" in found["findings"][0]["message"]
    assert found["slices"]["slices"] == rocserve.slices(TABLE).to_dict()["slices"]
    assert found["columns_used"] == {"labels": ["label"], "scores": ["score"]}
    assert found["roc"] == rocserve.roc(labels=LABELS, scores=BROKEN).to_dict()


def test_named_segments_limit_the_search_and_no_slices_turn_it_off():
    assert of_table(TABLE, segments=["device"])["slices"]["searched"] == 2
    for table, fields in [(TABLE, {"max_slices": 0}), (TABLE, {"max_slices": 0, "segments": ["country"]})]:
        assert "slices" not in of_table(table, **fields)
    bare = of_table(TABLE.select("label", "score", id=np.arange(6000)), max_slices=2)
    assert ("slices" in bare, bare["left_out"]) == (False, {})


def test_the_search_never_makes_the_report_fail():
    too_wide = pl.DataFrame(
        {"label": [0, 1, 1], "score": [0.1, 0.7, 0.8]} | {f"x{at}": [1, 2, 3] for at in range(10_001)}
    )
    with pytest.raises(rocserve.InputError, match="10,000 columns"):
        rocserve.slices(too_wide)
    result = rocserve.report(too_wide)
    assert result.roc.auc.value == 1
    assert "There was no search for slices" in str(result)

    options = {"content_type": "text/csv", "content_encoding": "", "query_string": b""}
    found = read(ENDPOINT, TABLE.write_csv().encode(), **options, limits=Limits(max_results=10)).response
    assert ("roc" in found, "ROCSERVE_MAX_RESULTS" in found["left_out"]["slices"]) == (True, True)


def test_an_error_in_a_named_column_is_still_the_reports_error():
    for table in (TABLE, pa.RecordBatchReader.from_stream(TABLE)):
        with pytest.raises(rocserve.InputError, match="Column 'country'"):
            rocserve.report(table, scores="country")


def test_a_slice_in_which_both_models_are_random_is_named():
    table = TABLE.with_columns(old=np.where(IN_PERU, RANDOM.permutation(WEAK), WEAK))
    found = told(of_table(table, models=["old", "score"]))
    assert "`score` ranks worse than its scores predict where country = Peru" in found["weak_slice"]


def test_a_sicker_group_of_a_calibrated_model_is_no_fault():
    is_sick = OTHERS["day"] < 3
    labels = RANDOM.random(6000) < np.where(is_sick, 0.6, 0.15)
    risk = probabilities(RANDOM, labels, prevalence=np.where(is_sick, 0.6, 0.15))
    found = told(report(labels=labels, scores=risk, segments={"sick": is_sick}, threshold=0.3, gaps=True))
    assert list(found) == ["selection_gap", "ranking", "calibrated", "at_threshold", "net_benefit", "segment_gap"]
    assert "may differ in risk, which need not make this fair" in found["segment_gap"]
    assert "well calibrated" in found["calibrated"]
    assert f"specificity of {np.mean(risk[~labels] < 0.3):.1%}" in found["at_threshold"]
    assert f"NPV {np.mean(~labels[risk < 0.3]):.1%}" in found["at_threshold"]
    assert "no significant miscalibration" in told(report(labels=labels[:150], scores=risk[:150]))["calibrated"]


@pytest.mark.parametrize(
    ("selected", "references", "rates", "ratio"),
    [
        (150, None, "30.0% where group = b, against 60.0% elsewhere", "a ratio of 0.500 (0.4"),
        (150, {"group": "b"}, "60.0% where group = a, against 30.0% in the reference", "a ratio of 2.00"),
        (0, None, "where group = b, against 60.0% elsewhere", "a ratio of 0.0"),
        (0, {"group": "b"}, "60.0% where group = a", None),
    ],
)
def test_a_gap_in_selection_rates_is_stated_on_either_side(selected, references, rates, ratio):
    predictions = np.append(np.arange(500) < 300, np.arange(500) < selected)
    fields = {"segments": {"group": np.repeat(["a", "b"], 500)}, "gaps": True, "references": references}
    message = told(report(labels=LABELS[:1000], predictions=predictions, **fields))["selection_gap"]
    assert rates in message
    assert ratio in message if ratio else "ratio" not in message


def test_the_finding_on_calibration_agrees_with_the_intervals_that_it_prints():
    # Both probabilities are too near to 0.5, by an amount that more rows make ever clearer.
    seen = set()
    for times in range(2, 9):
        counts = times * np.array([15, 85, 85, 15])
        found = report(labels=[1, 0, 1, 0], scores=[0.18, 0.18, 0.82, 0.82], counts=counts)
        if message := told(found).get("calibrated"):
            seen.add(excludes_1 := found["calibration"]["slope"]["low"] > 1)
            assert ("no significant" in message, "may be miscalibrated" in message) == (not excludes_1, excludes_1)
    assert seen == {False, True}


def test_a_baseline_that_overpredicts_is_mentioned():
    found = report(labels=LABELS, models={"new": GOOD, "old": 4 * WEAK / (1 + 3 * WEAK)}, baseline="old")
    assert (
        found["baseline_calibration"] == rocserve.calibration(labels=LABELS, scores=4 * WEAK / (1 + 3 * WEAK)).to_dict()
    )
    assert told(found)["miscalibrated"].startswith("The probabilities of the baseline `old` are too high")
    assert "`new` are well calibrated" in told(found)["calibrated"]


def test_scores_that_are_no_probabilities_of_the_positive_label_get_no_finding_about_probabilities():
    result = rocserve.report(labels=LABELS, scores=(GOOD > 0.6) * 1.0)
    assert list(told(result.to_dict())) == ["hard_scores", "at_threshold"]
    assert "robabilities" not in str(result)
    assert list(told(report(labels=LABELS, scores=1 - GOOD))) == ["worse_than_chance", "at_threshold"]


def test_without_scores_a_slice_follows_the_overall_results():
    found = told(of_table(TABLE.with_columns(score=pl.col("score") > 0.4), predictions="score"))
    assert list(found) == ["at_threshold", "weak_slice"]
    assert "need not be the model's fault" in found["weak_slice"]


def test_a_leak_is_named():
    assert "outcome = true" in told(of_table(TABLE.with_columns(outcome="label")))["possible_leak"]


def test_repeated_patients_are_counted_and_warned_of():
    patient = np.arange(6000) % 300
    table = pl.DataFrame({"label": LABELS[patient], "score": GOOD[patient] + 1e-6 * WEAK, "patient_id": patient})
    found = of_table(table)
    assert "300 values of 'patient_id'" in told(found)["maybe_clustered"]
    assert ("maybe_clustered" in codes(found["roc"]), "clusters_assumed" in codes(found["slices"])) == (True, True)
    assert "clusters" not in found["data"]
    result = rocserve.report(table, clusters="patient_id")
    assert (result.data.clusters, "maybe_clustered" in told(result.to_dict())) == (300, False)
    assert str(result).startswith("6,000 rows in 300 clusters")


def test_each_segment_and_class_has_its_number_of_clusters():
    rows = {"labels": [0, 1, 2] * 4, "predictions": [0, 1, 1] * 4, "clusters": [*"aabbccddeeee"]}
    found = rocserve.threshold(**rows, segments={"half": [0] * 6 + [1] * 6}).to_dict()
    assert [part["data"]["clusters"] for part in (found, *found["classes"], *found["segments"])] == [5] * 4 + [3, 2]


def test_a_saved_report_says_how_it_was_made(tmp_path):
    labels = np.where(LABELS, np.where(IN_PERU, "fruad", "fraud"), np.where(IN_PERU, "Fine", "fine"))
    age = RANDOM.integers(9000, 30_000, 6000) / 365.25
    pl.DataFrame({"label": labels, "score": GOOD, "age": age}).write_csv(path := tmp_path / "<b>march.csv")
    options = {"positive_label": "fraud", "also_positive": ["fruad"], "min_recall": 0.8, "optimize": "f1"}
    result = rocserve.report(path, **options, numeric_segments=["age"])
    assert result.to_dict()["merged_labels"] == {"negative": ["Fine", "fine"], "positive": ["fraud", "fruad"]}
    page = saved(result, "html").decode()
    for words in (
        "<title>Evaluation of score on &lt;b&gt;march.csv</title>",
        "Counted as positive: fraud, fruad.",
        "chosen for the best F1 with a recall of at least 0.8",
        "min_recall = 0.8",
        "Negative predictive value",
    ):
        assert words in page
    assert str(tmp_path) not in page
    assert max(len(str(segment["conditions"][0]["at_most"])) for segment in result.to_dict()["roc"]["segments"]) <= 7
