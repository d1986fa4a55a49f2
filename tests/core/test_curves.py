import numpy as np
import pytest

from tests.answers import answer, class_rows, close_to, scored_rows

AXES = {"roc": ("fpr", "tpr"), "pr": ("recall", "precision"), "gain": ("flagged_rate", "gain")}
AS_METRIC = {"tpr": "recall", "gain": "recall"}


@pytest.mark.parametrize("name", AXES)
@pytest.mark.parametrize("most", [2, 3, 10, 100, 1000])
@pytest.mark.parametrize("prevalence", [0.002, 0.5])
def test_a_thinned_curve_keeps_real_points_and_both_ends(name, most, prevalence):
    rows = scored_rows(1, 20_000, prevalence)
    whole, thinned = (answer(name, **rows, max_points=points) for points in (10**6, most))
    assert (whole["curve"]["thinned"], thinned["curve"]["thinned"]) == (False, True)
    every, kept = (
        list(zip(*(each["curve"][axis] for axis in ("thresholds", *AXES[name])), strict=True))
        for each in (whole, thinned)
    )
    assert len(kept) <= most
    assert (kept[0], kept[-1]) == (every[0], every[-1])
    chosen = set(kept)
    assert kept == [point for point in every if point in chosen]
    assert whole | {"curve": None} == thinned | {"curve": None}


@pytest.mark.parametrize("prevalence", [0.001, 0.02, 0.5])
def test_thinning_keeps_the_shape_and_the_corner(prevalence):
    rows = scored_rows(2, 200_000, prevalence, shift=2.5)
    found = answer("roc", **rows)
    fpr, tpr = np.array(found["curve"]["fpr"]), np.array(found["curve"]["tpr"])
    assert np.trapezoid(tpr, fpr) == pytest.approx(found["auc"]["value"], abs=1e-4)
    assert max(np.diff(fpr).max(), np.diff(tpr).max()) < 0.01
    assert np.count_nonzero(fpr < 0.001) > 50


@pytest.mark.parametrize("name", AXES)
@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_a_threshold_sent_back_gives_its_point(name, direction):
    rows = scored_rows(3) | {"direction": direction, "weights": np.random.default_rng(4).exponential(size=400)}
    curve = answer(name, **rows, max_points=12)["curve"]
    for at, threshold in list(enumerate(curve["thresholds"]))[name == "roc" :]:
        metrics = answer("threshold", **rows, threshold=threshold)["metrics"]
        for axis in AXES[name]:
            assert metrics[AS_METRIC.get(axis, axis)]["value"] == close_to(curve[axis][at])


@pytest.mark.parametrize("average", ["macro", "weighted"])
def test_a_mean_curve_has_the_mean_area(average):
    rows = class_rows(5) | {"average": average, "max_points": 10_000}
    roc, pr = answer("roc", **rows), answer("pr", **rows)
    assert "thresholds" not in roc["curve"]
    assert np.trapezoid(roc["curve"]["tpr"], roc["curve"]["fpr"]) == close_to(roc["auc"]["value"])
    steps = np.diff(pr["curve"]["recall"], prepend=0) @ pr["curve"]["precision"]
    assert steps == close_to(pr["average_precision"]["value"])


@pytest.mark.parametrize("most", [2, 5, 60])
def test_a_thinned_mean_curve_is_the_mean_height(most):
    rows = class_rows(6)
    curve, classes = answer("roc", **rows, max_points=most)["curve"], answer("roc", **rows)["classes"]
    assert curve["thinned"]
    assert len(curve["fpr"]) <= most
    heights = [np.interp(curve["fpr"][1:], each["curve"]["fpr"], each["curve"]["tpr"]) for each in classes]
    assert curve["tpr"] == close_to([0, *np.mean(heights, axis=0)])


@pytest.mark.parametrize("bins", [1, 4, 10, 1000])
@pytest.mark.parametrize("options", [{}, {"prevalence": 0.05}, {"counts": np.arange(400) % 3 + 1}])
def test_quantiles_are_the_first_points_that_reach_each_share(bins, options):
    found = answer("gain", **scored_rows(7, decimals=2), bins=bins, **options)
    curve = {name: np.array(values) for name, values in found["curve"].items()}
    first = [np.argmax(curve["flagged_rate"] >= share - 1e-12) for share in np.arange(1, bins + 1) / bins]
    assert curve["lift"] == close_to(curve["gain"] / curve["flagged_rate"])
    for name, values in found["quantiles"].items():
        assert values == close_to(curve[name][first].tolist())
