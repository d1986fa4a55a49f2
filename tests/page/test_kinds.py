"""The page's controls for lists of labels, abstention and errors to review. Expected values are counted directly."""

import numpy as np
import polars as pl
import pytest

from tests.page.using import await_report, estimate, make_report, say, unfold, upload

pytestmark = pytest.mark.system("Chromium")

RNG, NAMES = np.random.default_rng(0), np.array(["billing", "refund", "shipping", "other"])
TRUTH = RNG.integers(4, size=400)
ODDS = np.exp(RNG.normal(1.5 * np.eye(4)[TRUTH]))
RANKED, CONFIDENCE = np.argsort(-ODDS, axis=1), ODDS.max(axis=1) / ODDS.sum(axis=1)
IS_RIGHT = RANKED[:, 0] == TRUTH


def lists(codes):
    return [str(NAMES[np.unique(row)].tolist()) for row in codes]


def test_top_k_lists_and_tags(page, expect):
    upload(page, pl.DataFrame({"label": NAMES[TRUTH], "top2": lists(RANKED[:, :2])}))
    expect(page.locator("#kind option:checked")).to_contain_text("a list of labels")
    make_report(page)
    expect(estimate(page, "Hit rate")).to_have_text(f"{np.mean((RANKED[:, :2] == TRUTH[:, None]).any(axis=1)):.3f}")

    tags, predicted = lists(np.c_[TRUTH, RANKED[:, 1]]), lists(RANKED[:, :2])
    upload(page, pl.DataFrame({"tags": tags, "predicted_tags": predicted}))
    expect(estimate(page, "Exact match")).to_have_text(f"{np.mean(np.equal(tags, predicted)):.3f}")


def test_words_and_blanks_can_mean_no_answer(page, expect):
    answers = np.select(
        [CONFIDENCE < 0.4, CONFIDENCE < 0.45, CONFIDENCE < 0.5], ["unknown", "pass", ""], NAMES[RANKED[:, 0]]
    )
    upload(page, pl.DataFrame({"label": NAMES[TRUTH], "prediction": answers}))
    expect(page.locator("#blanks-error")).to_contain_text("“prediction” is blank")
    page.get_by_label("Rows with a blank").select_option(label="the model gave no answer")
    expect(page.get_by_label("Label unknown").locator(":checked")).to_have_text("no answer")
    say(page, "pass", "no answer")
    make_report(page)
    expect(estimate(page, "Accuracy")).to_have_text(f"{np.mean(IS_RIGHT & (CONFIDENCE >= 0.5)):.3f}")
    expect(estimate(page, "Coverage")).to_have_text(f"{np.mean(CONFIDENCE >= 0.5):.3f}")


def test_an_accuracy_to_reach_and_errors_to_review(page, expect):
    rows = {"ticket": [f"T-{at}" for at in range(400)], "label": NAMES[TRUTH], "prediction": NAMES[RANKED[:, 0]]}
    upload(page, pl.DataFrame({**rows, "confidence": CONFIDENCE}))
    await_report(page)
    unfold(page, "Segments, weights and more")
    page.get_by_label("Accuracy to reach by abstaining").fill("80")
    page.get_by_role("button", name="Make the report").click()
    expect(page.locator("#min-accuracy-error")).not_to_be_empty()
    assert len(page.uploads) == 2

    page.get_by_label("Errors to list for review").fill("3")
    page.get_by_label("Accuracy to reach by abstaining").fill("0.8")
    page.get_by_label("Identify them by").select_option("ticket")
    make_report(page)
    order = np.argsort(-CONFIDENCE)
    answered = np.flatnonzero(IS_RIGHT[order].cumsum() >= 0.8 * np.arange(1, 401))[-1] + 1
    expect(estimate(page, "Coverage")).to_have_text(f"{answered / 400:.3f}")
    expect(page.locator("#report").get_by_text("T-")).to_have_text([f"T-{at}" for at in order[~IS_RIGHT[order]][:3]])
