"""What the page chooses by itself, what it asks, and the controls that it offers for each kind of table."""

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

from tests.formats.test_tables_workbook import workbook
from tests.page.using import (
    ADVICE_FOR_PROGRAMS,
    EXAMPLE,
    FRAUD,
    await_report,
    estimate,
    make_report,
    tick,
    unfold,
    upload,
)

pytestmark = pytest.mark.system("Chromium")

SCORE, TRUTH = EXAMPLE["new_model"].to_numpy(), FRAUD.astype(int)


def choose(page, table):
    """Uploads a table and holds back its report. Returns whether the page asked for one."""
    from playwright.sync_api import expect

    page.route("**/report?*", lambda route: route.fulfill(body='<main><section id="findings"></section></main>'))
    name = f"{len(page.uploads)}.csv"
    upload(page, pl.DataFrame(table), name)
    expect(page.locator("#file-name")).to_contain_text(name)
    expect(page.locator("#progress")).to_be_hidden()
    page.unroute_all()
    return "/report" in page.uploads[-1]


def test_columns_are_chosen_when_they_are_clear_and_asked_about_when_they_are_guessed(page, expect):
    rng, digit = np.random.default_rng(0), np.arange(800) % 3
    features = {"age": rng.integers(18, 90, 800), "kids": digit, **{f"x_{at}": rng.random(800) * 9 for at in range(3)}}
    by_digit = {f"prob_{at}": rng.random(800) for at in range(3)}
    misspelled = np.where(np.arange(800) % 200 == 0, "genuin", EXAMPLE["outcome"])
    credit, animal = rng.integers(300, 850, 800), np.array(["cat", "dog", "fox"])[digit]
    for columns, labels, outputs, guessed in [
        ({"died": TRUTH, "new": SCORE, "old": EXAMPLE["old_model"]}, "died", ["new", "old"], []),
        ({"churned": np.where(FRAUD, "Yes", "No"), "riskScore": SCORE}, "churned", ["riskScore"], []),
        ({"target": TRUTH, "proba_0": 1 - SCORE, "proba_1": SCORE}, "target", ["proba_1"], []),
        ({"is_spam": TRUTH, "pred": TRUTH[::-1]}, "is_spam", ["pred"], []),
        ({"kids": digit + 5, "digit": digit, **by_digit}, "digit", list(by_digit), []),
        ({"died": TRUTH, "smokes": np.where(digit, "yes", "no"), "score": SCORE}, "died", ["score"], []),
        ({"label": animal, "prediction": animal[::-1], "score": SCORE}, "label", ["prediction"], []),
        ({"fell": TRUTH, "forest": SCORE}, "fell", ["forest"], ["outputs"]),
        ({"fell": TRUTH, "smokes": np.where(digit, "yes", "no"), "score": SCORE}, "smokes", ["score"], ["labels"]),
        ({"status": misspelled, "mobile": digit % 2, "score": SCORE}, "status", ["score"], ["labels"]),
        ({"kind": animal, "mobile": digit % 2, "score": SCORE}, "mobile", ["score"], ["labels"]),
        ({"class": animal, "survived": TRUTH, "score": SCORE}, "class", ["score"], ["labels"]),
        ({"label": TRUTH, "credit_score": credit, "xgb": SCORE}, "label", ["xgb"], ["outputs"]),
        ({"label": TRUTH, "credit_score": credit, "xgb": np.log(SCORE + 0.01)}, "label", ["credit_score"], ["outputs"]),
        ({"label": TRUTH, "score": credit, "xgb": SCORE}, "label", ["score"], ["outputs"]),
        ({"label": animal, "small": animal[::-1], "large": animal}, "label", ["small", "large"], ["outputs"]),
    ]:
        assert choose(page, features | columns) == (not guessed), list(columns)
        expect(page.locator("#labels")).to_have_value(labels)
        expect(page.locator("#outputs label:has(:checked)")).to_have_text(outputs)
        assert page.locator(".guess:visible").evaluate_all("(all) => all.map(({ id }) => id.split('-')[0])") == guessed
        if "old" in outputs:
            assert "baseline=old" in page.uploads[-1]


def test_a_weak_slice_is_found_with_nothing_ticked(page, expect):
    rng = np.random.default_rng(0)
    device, country = rng.choice(["phone", "tablet", "desktop"], 6000), rng.choice(["US", "DE", "BR"], 6000)
    risk = 1 / (1 + np.exp(-rng.normal(-1, 2, 6000)))
    score = np.where((device == "tablet") & (country == "DE"), rng.permutation(risk), risk)
    others = {"id": [f"row {at}" for at in range(6000)], "device": device, "country": country}
    upload(page, pl.DataFrame({**others, "is_fraud": rng.random(6000) < risk, "score": score}))
    expect(page.locator(".findings li").first).to_contain_text("where device = tablet and country = DE")
    assert len(page.uploads) == 2


def test_a_workbook_with_several_sheets_asks_which(page, expect):
    rows = [["label", "score"], [1, 0.9], [0, 0.7], [1, 0.4], [0, 0.2]]
    upload(page, workbook(train=rows[:3], test=rows), "models.xlsx")
    expect(page.locator("#sheet-error")).to_contain_text("sheets. Is “train” the one")
    assert len(page.uploads) == 1
    page.get_by_label("Sheet", exact=True).select_option("test")
    await_report(page)
    expect(estimate(page, "ROC AUC")).to_have_text("0.750")
    expect(page.locator("#findings")).to_contain_text("sheet test")


def test_the_period_is_the_shortest_that_holds_enough_positives(page, expect):
    rng = np.random.default_rng(0)

    def table(rows, days, unit="s", name="timestamp"):
        times = np.datetime64("2026-01-01") + rng.integers(days * 86_400, size=rows).astype("m8[s]")
        return {
            "label": rng.random(rows) < 0.2,
            "score": rng.random(rows),
            name: times.astype(f"M8[{unit}]").astype(str),
        }

    epoch = {"ts": rng.integers(1_767_000_000, 1_767_000_000 + 90 * 86_400, 5000)}
    for columns, period in [
        (table(5000, 10), "day"),
        (table(5000, 90), "week"),
        (table(5000, 360, "D"), "month"),
        (table(5000, 1), "hour"),
        (table(300, 60), "week"),
        ({"label": rng.random(5000) < 0.2, "score": rng.random(5000), **epoch}, "week"),
    ]:
        assert choose(page, columns)
        assert f"period={period}" in page.uploads[-1]
        expect(page.get_by_label("Period", exact=True)).to_be_visible()

    assert choose(page, table(5000, 90, name="date_of_birth"))
    assert "times" not in page.uploads[-1]
    page.get_by_label("Time of each row").select_option("date_of_birth")
    expect(page.get_by_label("Period", exact=True)).to_have_value("week")


def test_spellings_that_differ_by_case_are_one_class_unless_the_user_says_otherwise(page, expect):
    rng = np.random.default_rng(0)
    truth, names = rng.integers(3, size=300), np.array(["cat", "dog", "reset"])
    odds = np.exp(rng.normal(np.eye(3)[truth]))
    written = np.where((truth == 0) & (rng.random(300) < 0.3), "Cat", names[truth])
    predicted = names[odds.argmax(axis=1)]
    for outputs in dict(zip(names, odds.T / odds.sum(axis=1), strict=True)), {"predicted": predicted}:
        upload(page, pl.DataFrame({"label": written, **outputs}))
        expect(page.locator("#file-name")).to_contain_text(f"{len(outputs) + 1} columns")
        await_report(page)
        expect(page.locator("#meanings label", has_text="cat, Cat")).to_contain_text(f"{np.sum(truth == 0)} rows")
        expect(estimate(page, "Accuracy")).to_have_text(f"{np.mean(predicted == names[truth]):.3f}")
    page.get_by_label("Capitals and spaces make different labels").check()
    make_report(page)
    expect(estimate(page, "Accuracy")).to_have_text(f"{np.mean(predicted == written):.3f}")

    upload(page, pl.DataFrame({"label": np.where(FRAUD, rng.choice(["yes", "Yes "], 800), "no"), "score": SCORE}))
    expect(estimate(page, "ROC AUC")).to_have_text(f"{metrics.roc_auc_score(FRAUD, SCORE):.3f}")


def test_blank_weights_leave_a_way_on(page, expect):
    upload(page, pl.DataFrame({"label": TRUTH, "score": SCORE, "w": [None, *range(2, 801)]}))
    await_report(page)
    unfold(page, "Segments, weights and more")
    page.get_by_label("Weights", exact=True).select_option("w")
    page.get_by_role("button", name="Make the report").click()
    expect(page.locator("#weights-error")).to_contain_text("“w” is blank in 1 row")
    page.get_by_role("button", name="Go on without this column").click()
    expect(estimate(page, "ROC AUC")).to_have_text(f"{metrics.roc_auc_score(FRAUD, SCORE):.3f}")


def test_blank_labels_are_estimated_or_left_out_as_the_user_chooses(page, expect):
    is_labelled = (SCORE > 0.3) | (np.arange(800) % 3 == 0)
    labels = pl.Series(np.where(is_labelled, TRUTH, np.nan)).fill_nan(None).cast(int)
    upload(page, pl.DataFrame({"label": labels, "score": SCORE, "audited": SCORE > 0.3}))
    expect(page.locator("#unlabelled-error")).to_contain_text(f"blank in {np.sum(~is_labelled)} rows")
    page.get_by_label("Rows without a label").select_option(label="evaluate the labelled rows alone")
    make_report(page)
    expect(estimate(page, "ROC AUC")).to_have_text(
        f"{metrics.roc_auc_score(TRUTH[is_labelled], SCORE[is_labelled]):.3f}"
    )

    page.get_by_label("Rows without a label").select_option(label="estimate the metrics for all rows")
    page.get_by_label("Rows were also picked by").select_option("audited")
    make_report(page)
    expect(page.locator("#command")).to_contain_text("unlabelled=estimate&strata=audited")
    weighted = metrics.roc_auc_score(
        TRUTH[is_labelled], SCORE[is_labelled], sample_weight=np.where(SCORE > 0.3, 1, 3)[is_labelled]
    )
    assert float(estimate(page, "ROC AUC").inner_text()) == pytest.approx(weighted, abs=0.005)
    page.locator("#aim-at").fill("0.8")
    page.keyboard.press("Enter")
    expect(page.locator("#reported")).to_be_visible()
    assert float(estimate(page, "Recall", "#reported").inner_text()) >= 0.8


def test_advice_on_a_short_reference_leads_to_the_control_that_lengthens_it(page, expect):
    days = (np.datetime64("2026-03-01") + (np.arange(800) // 20).astype("m8[D]")).astype(str)
    upload(page, pl.DataFrame({"label": TRUTH, "score": SCORE, "date": days}))
    await_report(page)
    unfold(page, "Reference, late labels and drift")
    page.get_by_label("Period", exact=True).select_option("day")
    page.get_by_label("End of the reference").fill("2026-03-02T00:00")
    make_report(page)
    unfold(page, "Reference, late labels and drift")
    assert not ADVICE_FOR_PROGRAMS.search(" ".join(page.locator(".findings, #below").all_inner_texts()))
    expect(page.locator("#findings")).to_contain_text("reference_until = 2026-03-02T00:00:00.")
    page.get_by_role("link", name="“End of the reference”").first.click()
    expect(page.get_by_label("End of the reference")).to_be_focused()
    expect(page.get_by_label("End of the reference")).to_be_in_viewport()


def test_several_classes_are_monitored_with_features_late_labels_and_an_outage(page, expect):
    rng, day = np.random.default_rng(0), np.arange(6000) // 200
    truth, names = rng.integers(3, size=6000), np.array(["cat", "dog", "fox"])
    predicted = np.where(rng.random(6000) < np.where(day >= 27, 0.8, 0.2), rng.integers(3, size=6000), truth)
    size = pl.Series(np.where(day >= 20, np.nan, rng.random(6000) * 9)).fill_nan(None)
    dates = (np.datetime64("2026-03-01") + day.astype("m8[D]")).astype(str)
    upload(page, pl.DataFrame({"label": names[truth], "prediction": names[predicted], "date": dates, "size": size}))
    expect(page.locator("#monitor")).to_contain_text("degraded")

    unfold(page, "Reference, late labels and drift")
    page.get_by_label("Days until a label is final").fill("12")
    page.get_by_label("Time of the export").fill("2026-04-07T00:00")
    tick(page, "feature-columns", "size")
    make_report(page)
    expect(page.locator("#monitor")).not_to_contain_text("degraded")
    expect(page.locator("#monitor")).to_contain_text("missing")
    expect(page.locator(".findings li", has_text="drifted").first).to_contain_text("size")


def test_a_model_that_is_named_like_a_request_field_keeps_its_name(page, expect):
    upload(page, pl.DataFrame({"label": TRUTH, "baseline": EXAMPLE["old_model"], "candidate": SCORE}))
    expect(page.locator(".findings li").first).to_contain_text("candidate is better than baseline")


def test_a_wide_table_takes_few_tab_stops_and_the_arrow_keys_reach_every_column(page, expect):
    features = {f"feature_{at}": SCORE + at + 1 for at in range(123)}
    assert choose(page, {**features, "label": TRUTH, "score": SCORE})
    unfold(page, "Segments, weights and more")
    page.get_by_label("Find a column").focus()
    stops = []
    while not stops or stops[-1] != "submit":
        page.keyboard.press("Tab")
        stops.append(page.evaluate("document.activeElement.closest('[id]').id"))
        assert len(stops) <= 16, stops
    assert stops.count("outputs") == stops.count("segment-columns") == 1

    page.get_by_label("The model gives").focus()
    for key in ("Tab", "End", "ArrowUp", "ArrowUp", "Space", "Tab", "Shift+Tab"):
        page.keyboard.press(key)
    expect(page.locator("#outputs label:has(:checked)")).to_have_text(["score", "feature_121"])
    expect(page.locator("#outputs").get_by_label("feature_121")).to_be_focused()


def test_every_segment_that_is_offered_can_be_ticked(page, expect):
    ids = {"id": [f"row {at}" for at in range(800)], "nested": ["[1, 2]"] * 800}
    others = {"site": np.arange(800) % 3, "age": np.arange(800) % 70, "ratio": np.r_[np.inf, np.arange(799)]}
    assert choose(page, {"label": TRUTH, "score": SCORE, **ids, **others})
    unfold(page, "Segments, weights and more")
    expect(page.locator("#segment-columns label")).to_have_text(list(others))
    for name in others:
        tick(page, "segment-columns", name)
    page.may_fail = True
    page.get_by_role("button", name="Make the report").click()
    expect(page.locator("#segment-columns-error")).to_contain_text("'ratio'")
    page.locator("#segment-columns").get_by_label("ratio").uncheck()
    make_report(page)
