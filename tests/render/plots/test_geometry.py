"""What is drawn, measured back from the SVG, against scikit-learn."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

from tests.render.plots.drawing import (
    BLUE,
    GREEN,
    GUIDE,
    SHADE,
    VERMILLION,
    Picture,
    as_models,
    binary,
    evaluated,
    multiclass,
)

ROWS = binary()
LABELS, SCORES = ROWS["labels"], ROWS["scores"]


def near(expected, within=1e-3):
    return pytest.approx(expected, abs=within)


@pytest.mark.parametrize("decimals", [1, 9])
def test_the_area_under_the_roc_line_is_the_one_in_the_legend(decimals):
    scores = SCORES.round(decimals)
    picture = Picture("/curves/roc", {"labels": LABELS, "scores": scores})
    [(x, y)] = picture.plots[0].lines(BLUE)
    area = metrics.roc_auc_score(LABELS, scores)
    assert np.trapezoid(y, x) == near(area)
    assert picture.after("All rows").startswith(f"{area:.3f} [")
    assert np.ravel(picture.plots[0].lines(GUIDE)) == near([0, 1, 0, 1])


@pytest.mark.parametrize(("option", "axis"), [("fpr_range", 0), ("tpr_range", 1)])
def test_a_partial_range_is_shaded(option, axis):
    [shade] = Picture("/curves/roc", {**ROWS, option: [0.1, 0.35]}).plots[0].shapes(f"fill: {SHADE}")
    assert (shade[axis].min(), shade[axis].max()) == near((0.1, 0.35))


@pytest.mark.parametrize("path", ["/curves/roc", "/compare"])
def test_a_narrow_range_is_enlarged_with_its_detail(path):
    rows = binary(20_000)
    models = {"labels": rows["labels"], "models": [{"name": name, "scores": rows["scores"]} for name in "ab"]}
    body = {**(models if path == "/compare" else rows), "fpr_range": [0, 0.001], "max_points": 10**6}
    enlarged = Picture(path, body).plots[1]
    assert "0.001" in enlarged.texts
    fpr, tpr, _ = metrics.roc_curve(rows["labels"], rows["scores"])
    between_negatives = (np.arange(10) + 0.5) / (rows["labels"] == 0).sum()
    drawn = np.interp(between_negatives, *enlarged.lines(BLUE)[0])
    assert drawn == near(np.interp(between_negatives, fpr, tpr))


@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_precision_is_drawn_as_steps_whose_area_is_average_precision(decimals):
    scores = SCORES.round(decimals)
    [plot] = Picture("/curves/pr", {"labels": LABELS, "scores": scores}).plots
    [(x, y)] = plot.lines(BLUE)
    assert np.trapezoid(y, x) == near(metrics.average_precision_score(LABELS, scores))
    assert np.minimum(abs(np.diff(x)), abs(np.diff(y))).max() < 2e-3
    [(_, baseline)] = plot.lines(GUIDE)
    assert baseline == near(LABELS.mean())


def test_a_curve_of_very_many_points_keeps_its_shape_in_a_small_file():
    rows = binary(60_000)
    [(x, y)] = Picture("/curves/pr", {**rows, "max_points": 10**6}).plots[0].lines(BLUE)
    assert np.trapezoid(y, x) == near(metrics.average_precision_score(rows["labels"], rows["scores"]))
    assert len(x) < 10_000


@pytest.mark.parametrize("path", ["/curves/roc", "/curves/pr", "/curves/gain"])
def test_there_is_a_band_only_under_bootstrap(path):
    def bands(body):
        paths = Picture(path, body).plots[0].group.iter()
        return [shape for shape in paths if f"fill: {BLUE}; fill-opacity" in shape.get("style", "")]

    assert (len(bands(ROWS)), len(bands({**ROWS, "bootstrap": 20}))) == (0, 1)


def test_in_a_crowd_only_the_whole_has_a_band():
    [plot] = Picture("/curves/roc", {**ROWS, "segments": {"s": np.arange(300) % 11}, "bootstrap": 20}).plots
    bands = [shape.get("style") for shape in plot.group.iter() if "fill-opacity" in shape.get("style", "")]
    assert [style.split(";")[0] for style in bands] == ["fill: #1a1a1a"]


def test_each_class_has_its_own_curve():
    body = multiclass(3)
    [plot] = Picture("/curves/roc", body).plots
    for label, colour in enumerate([BLUE, VERMILLION, GREEN]):
        [(x, y)] = plot.lines(colour)
        assert np.trapezoid(y, x) == near(
            metrics.roc_auc_score(body["labels"] == label, body["score_matrix"][:, label])
        )


@pytest.mark.parametrize(("direction", "sign"), [("higher", 1), ("lower", -1)])
def test_the_threshold_picture_has_the_counts_the_metrics_and_the_ks_gap(direction, sign):
    scores = SCORES.round(1)
    body = {"labels": LABELS, "scores": sign * scores, "threshold": sign * 0.45, "direction": direction}
    matrix, profile = Picture("/metrics/threshold", body).plots
    tn, fp, fn, tp = metrics.confusion_matrix(LABELS, scores >= 0.45).ravel()
    for title, count in {
        "True positives": tp,
        "False positives": fp,
        "False negatives": fn,
        "True negatives": tn,
    }.items():
        assert matrix.texts[matrix.texts.index(title) + 1] == str(count)

    for colour, metric in [(BLUE, metrics.precision_score), (VERMILLION, metrics.recall_score)]:
        [(x, y)] = profile.lines(colour)
        between_scores = np.interp(0.45, sign * x[::-1].round(4), y[::-1])
        assert between_scores == near(metric(LABELS, scores >= 0.45))

    [(in_use, _)] = profile.lines("#1a1a1a")
    assert in_use == near(sign * 0.45)
    fpr, tpr, thresholds = metrics.roc_curve(LABELS, scores)
    widest = np.argmax(tpr - fpr)
    [(x, y)] = profile.lines("#f0e442")
    assert [x[0], *y] == near([sign * thresholds[widest], fpr[widest], tpr[widest]])


def test_the_multiclass_matrix_has_actual_classes_as_rows():
    body = multiclass(3)
    expected = metrics.confusion_matrix(body["labels"], body["score_matrix"].argmax(axis=1))
    matrix = Picture("/metrics/threshold", body).plots[0]
    cells = [text for text in matrix.group.iterfind(".//{*}text") if text.text.isdigit()]
    cells.sort(key=lambda text: (round(float(text.get("y"))), float(text.get("x"))))
    assert [int(text.text) for text in cells] == expected.ravel().tolist()


def test_the_reliability_curve_is_scikit_learns():
    observed, predicted = calibration_curve(LABELS, SCORES, n_bins=10, strategy="uniform")
    x, y = Picture("/curves/calibration", ROWS).plots[0].markers(BLUE)
    assert [*x, *y] == near([*predicted, *observed])


def test_calibration_of_rare_positives_fills_its_plot():
    body = {"labels": [1, 0, 1, 0], "scores": [0.001, 0.001, 0.004, 0.004], "counts": [2, 998, 3, 997], "bins": 1000}
    reliability = Picture("/curves/calibration", body).plots[0]
    assert np.ravel(reliability.lines(BLUE)[0]) == near([0.001, 0.004, 0.002, 0.003], 1e-6)
    assert max(float(text) for text in reliability.texts if text[0].isdigit()) < 0.01


def test_multiclass_calibration_is_not_called_an_average():
    texts = Picture("/curves/calibration", multiclass(3)).texts
    assert "All classes" in texts
    assert not any("average" in text for text in texts)


def test_gain_and_lift_at_the_top_fifth():
    found = LABELS[np.argsort(-SCORES)[:60]].sum() / LABELS.sum()
    gain, lift = Picture("/curves/gain", ROWS).plots
    assert np.interp(0.2, *gain.lines(BLUE)[0]) == near(found)
    assert np.interp(0.2, *lift.lines(BLUE)[0]) == near(found / 0.2, 0.01)


def test_the_prevalence_sweep_is_drawn_in_order():
    shares = [0.5, 0.1, 0.3]
    x, y = Picture("/curves/pr", {**ROWS, "prevalence_sweep": shares}).plots[1].lines(BLUE)[0]
    weights = [np.where(LABELS, share / LABELS.mean(), (1 - share) / (1 - LABELS.mean())) for share in sorted(shares)]
    assert x == near(sorted(shares))
    assert y == near([metrics.average_precision_score(LABELS, SCORES, sample_weight=w) for w in weights])


def test_a_comparison_has_both_curves_then_the_differences_and_the_margin():
    body = {**as_models(ROWS), "margin": 0.02}
    picture = Picture("/compare", body)
    roc, pr, forest = picture.plots
    for model, colour in zip(body["models"], [BLUE, VERMILLION], strict=True):
        assert np.trapezoid(*roc.lines(colour)[0][::-1]) == near(metrics.roc_auc_score(LABELS, model["scores"]))
        assert np.trapezoid(*pr.lines(colour)[0][::-1]) == near(
            metrics.average_precision_score(LABELS, model["scores"])
        )
    [comparison] = evaluated("/compare", body).to_dict()["comparisons"]
    [(ends, _)] = forest.lines(VERMILLION)
    assert ends == near([comparison[area][end] for area in ("auc", "average_precision") for end in ("low", "high")])
    shaded = [end for margin, _ in forest.shapes(f"fill: {SHADE}") for end in (margin.min(), margin.max())]
    assert shaded == near([-0.02, 0] * 2)
    assert "Differences. Verdict: better" in picture.texts


def test_where_lower_is_better_the_margin_lies_above_zero_and_the_reason_is_told():
    body = {**as_models(ROWS), "baseline": "new", "threshold": 0.5, "decide_on": ["fpr"], "margins": {"fpr": 0.01}}
    picture = Picture("/compare", body)
    [(margin, _)] = picture.plots[-1].shapes(f"fill: {SHADE}")
    assert (margin.min(), margin.max()) == near((0, 0.01))
    assert "False positive rate (lower is better)" in picture.texts
    assert any(text.startswith("old is worse than new in false positive rate: +") for text in picture.texts)
