"""Summaries and plots of many classes, of abstention and of sets."""

import numpy as np
import pytest

import rocserve
from tests.answers import class_rows

NAMES = np.array([f"intent_{at:02}" for at in range(77)])
TRUTH = np.arange(3080) % 77
# The new model takes half of class 60 for class 3, and a quarter of class 10 for class 70.
NEW = np.select([(TRUTH == 60) & (np.arange(3080) < 1540), (TRUTH == 10) & (np.arange(3080) < 770)], [3, 70], TRUTH)
TAGS = {"label_sets": [["a", "b"], ["b"], ["c"]] * 9, "prediction_sets": [["a"], ["b"], ["b", "c"]] * 9}


def first_cells(summary):
    """The first row of each of the summary's tables, in order."""
    return [block.splitlines()[1].split() for block in str(summary).split("\n\n")[1:] if "\n" in block]


def test_a_summary_of_many_classes_leads_with_the_confused_pairs_and_the_weakest_classes():
    pairs, weakest, *_ = first_cells(rocserve.threshold(labels=NAMES[TRUTH], predictions=NAMES[NEW]))
    assert (pairs, weakest[:3]) == (["intent_60", "intent_03", "20", "50.0%"], ["intent_60", "40", "0.667"])


def test_a_comparison_of_many_classes_leads_with_what_has_regressed():
    result = rocserve.compare(labels=NAMES[TRUTH], predictions={"old": NAMES[TRUTH], "new": NAMES[NEW]}, examples=1)
    pairs, regressed, *_ = first_cells(result)
    assert (pairs, regressed[:4]) == (["intent_60", "intent_03", "0", "20"], ["intent_60", "40", "F1", "-0.333"])
    assert "and breaks 1.0% (0.7% to 1.4%)" in " ".join(str(result).split())
    assert ["10", "intent_10", "intent_70"] in first_cells(result)


def test_a_large_matrix_is_drawn_in_part_with_names():
    figure = rocserve.threshold(labels=NAMES[TRUTH], predictions=NAMES[NEW]).plot()
    names = [text.get_text() for text in figure.texts if text.get_text().startswith(("intent", "(other"))]
    assert names[:9] == ["intent_60", "intent_03", "intent_10", "intent_70"] * 2 + ["(other)"]
    assert [text.get_text() for text in figure.axes[0].texts] == ["20", "20", "40", "30", "10", "40"]


def test_the_coverage_plot_has_the_curve_the_chosen_point_and_the_target():
    result = rocserve.threshold(**class_rows(0), min_accuracy=0.85)
    axes = result.plot().axes[0]
    drawn = [np.asarray(line.get_xydata()).tolist() for line in axes.lines]
    assert axes.get_label() == "coverage"
    assert drawn[0][-1] == pytest.approx([1, result.coverage_curve.selective_accuracy[-1]])
    assert [[result.metrics.coverage.value, result.metrics.selective_accuracy.value]] in drawn
    assert [[0, 0.85], [1, 0.85]] in drawn
    assert "chosen for an accuracy of 85%, the model answers" in " ".join(str(result).split())


@pytest.mark.parametrize(
    "options", [{"min_accuracy": 1, "assured": True}, {"min_confidence": 2}, {"min_confidence": 0.5}]
)
def test_segments_and_models_each_get_a_coverage_curve(options):
    rows = class_rows(0)
    models = {"old": rows["score_matrix"], "new": rows["score_matrix"] ** 2}
    for result, names in (
        (rocserve.threshold(**rows, segments={"half": np.arange(300) % 2}, **options), {"All rows", "0", "1"}),
        (rocserve.compare(labels=rows["labels"], models=models, **options), {"old", "new"}),
    ):
        figure = result.plot()
        assert figure.axes[0].get_label() == "coverage"
        assert names <= {text.get_text() for text in figure.texts}
        assert "Coverage" in str(result) or "min_confidence" in options


def test_multilabel_accuracy_is_called_accuracy_per_label():
    sets = {"old": TAGS["label_sets"], "new": TAGS["prediction_sets"]}
    compared = rocserve.compare(label_sets=TAGS["label_sets"], prediction_sets=sets, decide_on=["accuracy"])
    for text in map(str, (rocserve.threshold(**TAGS), compared)):
        assert (
            text.lower().count("accuracy per label")
            == text.lower().replace("balanced accuracy", "").count("accuracy")
            > 0
        )
    assert [axes.get_label() for axes in compared.plot().axes] == ["differences"]
    assert "Exact match" in {text.get_text() for text in rocserve.threshold(**TAGS).plot().texts}
