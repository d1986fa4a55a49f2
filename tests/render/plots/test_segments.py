import numpy as np
import pytest

from tests.render.plots.drawing import VERMILLION, Picture, binary, draw, evaluated

ROWS = binary(3000)
SHOP = np.array(["a", "b", "c", "<d>$x$"])[np.arange(3000) % 4]
WEAK = ROWS | {
    "scores": np.where(SHOP == "<d>$x$", 1 - ROWS["scores"], ROWS["scores"]),
    "segments": {"shop": SHOP.tolist()},
}


def ends(estimate):
    return pytest.approx([estimate["low"], estimate["high"]], abs=1e-3)


def test_only_a_gap_beyond_chance_is_in_colour_and_the_reference_is_named():
    body = WEAK | {"gaps": True, "references": {"shop": "a"}, "max_points": 0}
    picture, answer = Picture("/curves/roc", body), evaluated("/curves/roc", body).to_dict()
    ((x, _),) = picture.plots[-1].lines(VERMILLION)
    assert list(x) == ends(answer["segments"][0]["gaps"]["auc"])
    assert "shop = <d>$x$" in picture.texts
    assert any(text.startswith("Gaps are from shop = a.") for text in picture.texts)


def test_of_many_gaps_the_clearest_are_shown():
    body = WEAK | {"segments": {"shop": SHOP.tolist(), "day": np.arange(3000) // 100}, "gaps": True}
    assert "50 of 170 are shown: the clearest of each metric." in Picture("/metrics/threshold", body).texts
    summary = draw("/metrics/threshold", body, "text/plain").decode()
    assert summary.count("These are the clearest 20 of 34.") == 5
    (line, *_) = (line for line in summary.split("Gap in accuracy")[1].splitlines() if "<d>" in line)
    assert " * " in line


def test_a_slice_is_drawn_with_its_condition_size_and_interval():
    picture, (found,) = Picture("/slices", WEAK), evaluated("/slices", WEAK).to_dict()["slices"]
    ((x, _),) = picture.plots[0].lines(VERMILLION)
    assert list(x) == ends(found["difference"])
    assert picture.after("shop = <d>$x$") == "750"


def test_an_empty_search_says_so_and_what_it_skipped():
    texts = Picture("/slices", ROWS | {"segments": {"shop": SHOP.tolist(), "truth": ROWS["labels"]}}).texts
    assert texts[0].startswith("Of 4 slices searched, there is none where the model does significantly worse")
    assert "Skipped truth: It nearly gives away the label, or the model's errors." in texts
