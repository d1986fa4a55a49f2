"""Single panels on a caller's axes, and the histogram under a calibration curve."""

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.patches import StepPatch
from matplotlib.text import Text

import rocserve
from tests.render.outputs.results import FRAME, case


def texts(axes):
    return {text.get_text() for text in axes.findobj(Text)}


@pytest.mark.parametrize(
    ("name", "panel", "text"),
    [
        ("worse", "roc", "True positive rate"),
        ("worse", "pr", "Precision"),
        ("worse", "differences", "north"),
        ("gaps", "confusion", "True positives"),
        ("gaps", "thresholds", "Threshold"),
        ("gaps", "gaps", "region = west"),
        ("classes", "confusion", "3"),
        ("gain", "lift", "Lift"),
        ("benefits", "decision", "Treat all"),
        ("calibration", None, "Perfect calibration"),
    ],
)
def test_one_panel_is_drawn_and_nothing_else(name, panel, text):
    figure = Figure()
    axes, other = figure.subplots(1, 2)
    assert case(name).plot(panel, ax=axes) is axes
    assert text in texts(axes)
    assert not any("worse" in each or "Verdict" in each for each in texts(figure))
    assert (figure.axes, figure.texts, other.has_data()) == ([axes, other], [], False)


def test_a_panel_has_the_curves_their_metric_and_the_callers_style():
    result = rocserve.compare(labels=FRAME["label"], models={"_$a$": FRAME["old"], "b": FRAME["new"]})
    with matplotlib.rc_context({"font.size": 24}):
        [axes] = result.plot("roc").axes
    name = axes.get_legend().get_texts()[0]
    assert name.get_text().startswith(f"_$a$: {result.models[0].auc.value:.3f} [")
    assert (name.get_parse_math(), name.get_size()) == (False, pytest.approx(20, abs=0.1))
    areas = [np.trapezoid(line.get_ydata(), line.get_xdata()) for line in axes.lines]
    assert areas == pytest.approx([0.5, *(model.auc.value for model in result.models)], abs=1e-3)


def test_an_unknown_panel_lists_the_known():
    with pytest.raises(rocserve.InputError, match="It has: roc, pr, differences"):
        case("worse").plot("lift", ax=(axes := Figure().add_subplot()))
    assert not axes.has_data()


@pytest.mark.parametrize("scale", [1, 0.003])
def test_the_histogram_counts_the_risks_of_each_outcome(scale):
    random = np.random.default_rng(0)
    risks, counts = scale * random.beta(2, 5, 5000), random.integers(1, 9, 5000)
    labels = random.random(5000) < risks
    [axes] = rocserve.calibration(labels=labels, scores=risks, counts=counts).plot("calibration").axes
    halves = [patch.get_data() for patch in axes.findobj(StepPatch)]
    for outcome, (heights, edges, middle) in zip([False, True], halves, strict=True):
        expected = np.histogram(risks[labels == outcome], edges, weights=counts[labels == outcome])[0]
        drawn, tall = np.abs(heights - middle), expected > 0.04 * expected.max()
        assert drawn[tall] / drawn.max() == pytest.approx(expected[tall] / expected.max())
        assert np.array_equal(drawn > 0, expected > 0)
        assert heights.max() < 0
        assert 30 <= (edges < axes.get_xlim()[1]).sum() <= 70
