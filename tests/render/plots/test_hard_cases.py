"""Requests that are legal but awkward to draw. matplotlib's warnings are errors here."""

import io
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score

from tests.render.plots.drawing import PNG, SVG, Picture, as_models, binary, draw, multiclass

ROC, PR, THRESHOLD, COMPARE = "/curves/roc", "/curves/pr", "/metrics/threshold", "/compare"
CALIBRATION, GAIN = "/curves/calibration", "/curves/gain"
PATHS = [ROC, PR, THRESHOLD, COMPARE, CALIBRATION, GAIN]
ROWS = binary(60)
NAMES = ["<b>&amp;</b>", "$x^2$ and \\$", "_hidden", "模型甲", "a  b", "]]>--><!--", "\U0001f600 \u0e01"]


def body_for(path, body):
    return as_models(body) if path == COMPARE else body


@pytest.mark.parametrize("path", PATHS)
def test_one_class_is_explained(path):
    picture = Picture(path, body_for(path, {"labels": np.ones(3, int), "scores": np.array([0.2, 0.5, 0.9])}))
    assert any("one_class" in text for text in picture.texts)


@pytest.mark.parametrize("path", [ROC, PR])
def test_a_curve_of_no_points_leaves_the_figures(path):
    picture = Picture(path, {**ROWS, "max_points": 0})
    assert (picture.plots, "All rows" in picture.texts) == ([], True)


def threshold_at(scores, **options):
    return THRESHOLD, {"labels": [0, 1, 0, 1], "scores": scores, "optimize": "f1", **options}


HARD_MODELS = [
    {"name": "rule", "predictions": ROWS["labels"][::-1].copy()},
    {"name": "model", "scores": ROWS["scores"]},
]
MULTILABEL = {
    "label_matrix": np.eye(3, dtype=int)[np.arange(30) % 3],
    "score_matrix": multiclass(3, 30)["score_matrix"],
}
AWKWARD = {
    "only the sweep": (PR, {**ROWS, "max_points": 0, "prevalence_sweep": [1e-12, 0.5]}, "Prevalence"),
    "a sweep of one": (PR, {**ROWS, "prevalence_sweep": [0.5]}, "Prevalence"),
    "only the deciles": (GAIN, {**ROWS, "max_points": 0}, "Lift"),
    "only the differences": (COMPARE, {**as_models(ROWS), "max_points": 0, "margin": 1e300}, "Model minus baseline"),
    "a hard model": (COMPARE, {"labels": ROWS["labels"], "models": HARD_MODELS, "threshold": 0.5}, "F1"),
    "arms": (COMPARE, {**ROWS, "arms": ["a", "b"] * 30, "baseline": "a"}, "b \N{MINUS SIGN} a"),
    "classes compared": (COMPARE, as_models(multiclass(3, 60)), "F1 by class"),
    "one against one": (ROC, {**multiclass(3, 60), "average": "one_vs_one"}, "One-vs-one average"),
    "an absent class": (PR, {**multiclass(3, 60), "labels": np.arange(60) % 2}, "undefined"),
    "multilabel": (THRESHOLD, MULTILABEL, "Precision and recall by class"),
    "predictions": (THRESHOLD, {"labels": [0, 1, 1], "predictions": [0, 0, 0]}, "True negatives"),
    "unmet": (*threshold_at([4, 3, 2, 1], min_precision=0.9), "No counts: see the warnings."),
    "constant scores": (*threshold_at([0, 0, 0, 0]), "Threshold"),
    "huge scores": (*threshold_at([-1.7e308, 0, 1, 1.7e308]), "Threshold, in units of 1e+308"),
    "tiny scores": (*threshold_at([0, 5e-324, 1e-323, 2e-323]), "Threshold, in units of 1e-300"),
    "a chosen interval": (THRESHOLD, {**ROWS, "optimize": "f1", "bootstrap": 20}, "Its interval"),
    "huge weights": (*threshold_at([1, 2, 3, 4], weights=[1e200] * 4), "2e+200"),
    "a thousand bins": (CALIBRATION, {**binary(3000), "bins": 1000}, "Brier score"),
    "a very narrow range": (ROC, {**ROWS, "tpr_range": [0.5, 0.5 + 1e-8]}, "ROC curve"),
    "tiny probabilities": (CALIBRATION, {"labels": [0, 0], "scores": [5e-324, 1e-300]}, "Brier score"),
    "no limit on drift": ("/monitor", {**ROWS, "times": 1.7e9 + 1e4 * np.arange(60), "max_psi": 1.7e308}, "PSI"),
    "a null segment": (GAIN, {**ROWS, "segments": {"s": [None, "a"] * 30}}, "(null)"),
}


@pytest.mark.parametrize(("path", "body", "expected"), AWKWARD.values(), ids=AWKWARD)
def test_an_awkward_request_is_drawn(path, body, expected):
    assert expected in Picture(path, body).texts


def test_names_are_text_as_typed():
    compared = Picture(COMPARE, {**as_models(ROWS, NAMES), "baseline": NAMES[0]})
    classes = Picture(THRESHOLD, {"labels": NAMES, "predictions": NAMES})
    assert set(NAMES) <= set(compared.texts)
    assert all(classes.texts.count(name) == 3 for name in NAMES)


def test_control_characters_are_spelled_out_and_long_names_are_wrapped_whole():
    long = "x" * 100 + " y" * 78
    picture = Picture(ROC, {**ROWS, "segments": {"\x00": ["a\nb\x1b\uffff", long] * 30}})
    assert {"ROC curve by \\x00", "a\\nb\\x1b\\uffff"} <= set(picture.texts)
    assert long in "".join(picture.texts)
    assert float(picture.root.get("width").removesuffix("pt")) < 8 * 72


@pytest.mark.system("the Noto CJK fonts")
def test_chinese_names_get_glyphs_of_their_own_in_png():
    # The placeholder for a missing glyph is the same for all of a script, so these two would be equal.
    first, second = (draw(ROC, {**ROWS, "segments": {"s": [name] * 60}}, PNG) for name in "甲乙")
    assert first != second


def test_forty_classes_are_all_listed_in_order_of_area():
    body = {**multiclass(40), "classes": [f"c{label}" for label in range(40)]}
    areas = [roc_auc_score(body["labels"] == label, body["score_matrix"][:, label]) for label in range(40)]
    picture = Picture(ROC, {**body, "labels": [f"c{label}" for label in body["labels"]]})
    listed = [int(text[1:]) for text in picture.texts if text in body["classes"]]
    assert [areas[label] for label in listed] == pytest.approx(sorted(areas))
    assert len(picture.plots[0].lines("#b5b5b5")) == 34


@pytest.mark.parametrize("path", PATHS)
def test_hundreds_of_segments_give_a_picture_of_bounded_size_that_says_so(path):
    picture = Picture(path, body_for(path, {**binary(2000), "segments": {"shop": np.arange(2000) % 120}}))
    assert any(text.startswith("40 of ") for text in picture.texts)
    assert len(picture.texts) < 260


def test_only_the_first_segment_columns_are_drawn():
    picture = Picture(ROC, {**ROWS, "segments": {name: [0, 1] * 30 for name in "abcde"}})
    assert len(picture.plots) == 3
    assert "The first 3 of 5 segment columns are shown." in picture.texts


@pytest.mark.parametrize("media_type", [SVG, PNG])
def test_the_bytes_depend_on_the_request_alone(media_type):
    bodies = [binary(seed=0), binary(seed=1)]
    alone = [draw(ROC, body, media_type) for body in bodies]
    with matplotlib.rc_context({"font.size": 30, "svg.fonttype": "path"}), ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda body: draw(ROC, body, media_type), bodies * 2))
        assert matplotlib.rcParams["font.size"] == 30
    assert together == alone * 2
    assert alone[0] != alone[1]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (COMPARE, {**as_models(ROWS, ["W" * 256, *NAMES[:4]]), "fpr_range": [0, 0.1], "threshold": 0.5}),
        (THRESHOLD, {"labels": NAMES, "predictions": NAMES}),
        (CALIBRATION, multiclass(40)),
        (ROC, {**ROWS, "fpr_range": [0.9999, 0.99995]}),
    ],
    ids=["long names", "matrix", "crowd", "long ticks"],
)
def test_nothing_runs_off_the_edge(path, body):
    pixels = np.asarray(Image.open(io.BytesIO(draw(path, body, PNG))).convert("L"))
    assert pixels.min() < 50
    assert min(edge.min() for edge in (pixels[:4], pixels[-4:], pixels[:, :4], pixels[:, -4:])) == 255
