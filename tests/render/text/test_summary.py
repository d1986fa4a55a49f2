import re

import numpy as np
import polars as pl
import pytest
from rich.cells import cell_len
from sklearn import metrics

import rocserve
from tests.library.rows import predictions

FRAME = predictions()


def cells(result, start):
    """The cells of the line that starts so."""
    [line] = (line for line in str(result).splitlines() if line.startswith(f"{start}  "))
    return re.split(r"  +", line)[1:]


def test_the_threshold_can_be_copied_and_gives_the_counts_shown():
    summary = str(rocserve.threshold(FRAME, scores="new", optimize="f1"))
    flagged = FRAME["new"] >= float(re.search(r"Threshold: about .*\n  Every digit: (\S+)", summary)[1])
    (tn, fp), (fn, tp) = metrics.confusion_matrix(FRAME["label"], flagged)
    assert cells(summary, "Positive") + cells(summary, "Negative") == [str(count) for count in (tp, fn, fp, tn)]
    assert cells(summary, "F1")[0] == f"{metrics.f1_score(FRAME['label'], flagged):.3f}"


def test_a_metric_that_the_request_is_about_is_shown():
    assert "Cost" not in str(rocserve.threshold(FRAME, scores="new"))
    result = rocserve.threshold(FRAME, scores="new", cost_fn=5)
    assert cells(result, "Cost")[0] == f"{result.metrics.cost.value:.3f}"


def test_no_qualifying_threshold_is_said():
    result = rocserve.threshold(labels=[1, 0], scores=[0.1, 0.9], min_precision=0.9, min_recall=0.9)
    assert "No threshold qualifies." in str(result)


def test_figures_come_before_the_verdict_and_warnings_after():
    summary = str(rocserve.compare(FRAME[:20], models=["old", "new"]))
    assert 0 < summary.index("new - old") < summary.index("Verdict: ") < summary.index("few_positives")


def test_of_many_segments_the_weakest_are_shown_and_like_warnings_are_one():
    result = rocserve.roc(FRAME.with_columns(shop=np.arange(len(FRAME)) % 50), scores="new", segments="shop")
    weakest = min((part for part in result.segments if part.auc.value is not None), key=lambda part: part.auc.value)
    shown = re.findall(r"^shop = (\d+)  ", str(result), re.MULTILINE)
    assert (len(shown), shown[0]) == (20, weakest.value)
    assert str(result).count("few_positives") == 1


def test_wide_letters_keep_the_columns_straight():
    result = rocserve.roc(
        FRAME.with_columns(pl.col("region").replace("west", "日本語")), scores="new", segments="region"
    )
    rows = [line for line in str(result).splitlines() if line.startswith("region = ")]
    assert len({cell_len(line.partition("[")[0]) for line in rows}) == 1


@pytest.mark.parametrize("name", ["\x1b[2J", "\x9b2J", "a\rb", "a\nVerdict: better", "\u202eab"])
def test_a_name_cannot_steer_the_terminal_or_forge_a_line(name):
    labels = np.where(FRAME["label"], f"x{name}", "no")
    result = rocserve.compare(
        labels=labels,
        positive_label=f"x{name}",
        models={f"x{name}": FRAME["new"], "b": FRAME["old"]},
        segments={name: labels},
    )
    assert all(line.isprintable() for line in str(result).split("\n"))
    assert "\nVerdict: better" not in str(result)


def verdict_of(result):
    return " ".join(str(result).partition("Verdict: ")[2].partition("\n\n")[0].split())


def test_a_veto_is_told_with_its_segment_and_models():
    rows = predictions(3000).with_columns(
        flawed=pl.when(region="south").then(pl.col("old") ** 0.5 * 0.7).otherwise("new")
    )
    rows = rows.with_columns(before=pl.when(region="south").then("new").otherwise("old"))
    result = rocserve.compare(
        rows, models=["before", "flawed", "new"], baseline="before", segments="region", decide_on="auc"
    )
    value = result.segments[1].comparisons[0].auc.value
    assert verdict_of(result).startswith(
        f"worse flawed is worse than before in ROC AUC for region = south: {value:+.3f} ["
    )
    assert "new is better than before." in verdict_of(result)
    assert "flawed is better" not in verdict_of(result)


def test_a_loss_is_told_with_its_better_side_and_its_own_margin():
    result = rocserve.compare(FRAME, models=["new", "old"], decide_on="log_loss", margins={"log_loss": 0.02})
    assert cells(result, "old - new  Log loss (lower is better)")[-1] == "worse"
    assert "old is worse than new in log loss: +" in verdict_of(result)
    assert "Decided on: log loss (margin 0.02)." in verdict_of(result)


def test_areas_within_groups_are_shown_and_decide():
    result = rocserve.compare(FRAME, models=["old", "new"], groups="region")
    assert cells(result, "new")[0].startswith(f"{result.models[1].within_groups.auc.value:.3f} [")
    assert "Decided on: ROC AUC within groups, average precision within groups." in verdict_of(result)


def test_a_model_that_cannot_meet_the_constraints_is_named():
    result = rocserve.compare(FRAME, models=["new", "old"], min_precision=0.7, min_recall=0.7)
    assert "No threshold meets the constraints for model old." in verdict_of(result)


def test_what_to_expect_stands_beside_a_chosen_thresholds_figure():
    result = rocserve.threshold(FRAME, scores="new", optimize="f1")
    assert "Expected on new rows" in str(result)
    assert cells(str(result), "F1")[2] == f"{result.metrics.f1.expected:.3f}" != f"{result.metrics.f1.value:.3f}"


def test_columns_are_listed_with_their_commonest_values():
    result = rocserve.columns(pl.DataFrame({"kind": [*"aaabbcde", None]}))
    assert cells(result, "kind") == ["text", "1", "5", "a (3), b (2), c (1), d (1), ..."]


def test_of_many_classes_the_commonest_mistakes_stand_for_the_matrix():
    labels = np.arange(240) % 12
    result = rocserve.threshold(labels=labels, predictions=np.where(labels == 7, 1, labels))
    assert re.search(r"\n7 +1 +20 +100.0%\n", str(result))
    assert "Flagged rate" not in str(result)


def test_weighted_counts_say_so():
    assert "weights" not in str(rocserve.threshold(labels=[1, 0], scores=[0.9, 0.1]))
    assert "sums of weights" in str(rocserve.threshold(labels=[1, 0], scores=[0.9, 0.1], weights=[2, 3]))


def test_opposite_faults_are_not_told_as_alike():
    rows = {"labels": [1, 0] * 3, "scores": [0.3] * 6, "counts": [100, 900, 120, 880, 600, 400]}
    summary = " ".join(str(rocserve.calibration(**rows, segments={"site": list("aabbcc")})).split())
    assert re.search(r"\(site = a\): [^()]*too high[^()]* Likewise for site = b\.", summary)
    assert re.search(r"\(site = c\): [^()]*too low", summary)


def test_a_gate_doubts_a_perfect_model_and_says_when_it_has_no_margin():
    frame = pl.concat([FRAME] * 5).with_columns(leak=pl.col("new") + pl.col("label") * 10, twin="new")
    assert "leak ranks almost perfectly" in str(rocserve.compare(frame, models=["new", "leak"]))
    assert "Without a `margin`" in str(rocserve.compare(frame, models=["new", "twin"]))
    assert not re.search("Without|perfectly", str(rocserve.compare(frame, models=["new", "twin"], margin=0.05)))


def test_a_period_whose_first_labels_are_all_positive_counts_as_not_judged():
    days = [FRAME.with_columns(at=pl.date(2026, 3, day)) for day in (1, 2, 3)]
    days[-1] = days[-1].with_columns(label=pl.when(pl.col("label") == 1).then("label"))
    summary = str(rocserve.monitor(pl.concat(days), scores="new", times="at"))
    assert re.search("^2026-03-03 .* not judged: waiting$", summary, re.MULTILINE)
    assert f"{days[-1]['label'].null_count():,} have no label yet" in summary


def test_a_model_of_booleans_is_one_of_predictions():
    result = rocserve.compare(labels=FRAME["label"], models={"rule": FRAME["old"] > 0.5, "new": FRAME["new"]})
    assert result.models[0].metrics.f1.value == pytest.approx(metrics.f1_score(FRAME["label"], FRAME["old"] > 0.5))


def test_a_truth_that_is_taken_for_a_list_of_positives_is_said_to_be():
    rows = FRAME.select(score="new").with_row_index("id")
    truth, options = pl.DataFrame({"id": [1, 2], "is_fraud": [1, 1]}), {"positive_label": 1, "unmatched_label": 0}
    assert "lists counts as positive" in str(rocserve.roc(rows, truth=truth, join="id", **options))
    assert "lists" not in str(rocserve.roc(rows, truth=truth, join="id", labels="is_fraud", **options))


def test_a_gate_prints_only_the_metrics_that_decide_or_can_veto():
    def metrics_of(**options):
        summary = str(rocserve.compare(FRAME, models=["old", "new"], threshold=0.5, **options))
        return re.findall(r"^new - old  (.+?)  ", summary, re.MULTILINE), "Precision" in summary

    assert metrics_of() == (["ROC AUC", "Average precision", "F1"], False)
    assert metrics_of(decide_on=["recall"], targets={"precision": 0.1}) == (["Precision", "Recall"], True)


@pytest.mark.parametrize(("metric", "scarce"), [("auc", "positives"), ("fpr", "negatives")])
def test_a_verdict_that_lacks_rows_for_its_margin_says_so(metric, scarce):
    models = [{"name": name, "scores": [1, 0, 1, 0]} for name in ("old", "new")]
    rows = {"labels": [1, 1, 0, 0], "counts": [200, 50, 50, 230], "models": models, "threshold": 1}
    for function in (rocserve.compare, rocserve.report):
        summary = " ".join(str(function(**rows, decide_on=[metric], margin=0.01)).split())
        assert f"within the margin, but there are too few {scarce}" in summary
        assert "may be worse" not in summary


@pytest.mark.parametrize("function", [rocserve.threshold, rocserve.report])
def test_warnings_about_metrics_that_are_not_printed_are_left_out(function):
    labels = np.arange(3_000) % 30
    result = function(labels=labels, predictions=labels, segments={"shop": np.arange(3_000) // 600})
    section = result if function is rocserve.threshold else result.threshold
    assert {"undefined", "more_warnings"} <= {each.code for each in section.warnings}
    assert not re.search("undefined|warnings", str(result), re.IGNORECASE)


def test_a_warning_about_a_printed_metric_stays():
    summary = str(rocserve.threshold(FRAME, scores="new", threshold=2))
    assert "`precision` is undefined" in summary
    assert "`lift` is undefined" not in summary


@pytest.mark.parametrize("function", [rocserve.calibration, rocserve.report])
def test_a_huge_ratio_is_printed_in_scientific_notation(function):
    summary = str(function(FRAME.with_columns(pl.col("new") * 1e-50), scores="new", segments="region", gaps=True))
    assert "e+49" in summary
    assert not re.search(r"\d{12}", summary)
