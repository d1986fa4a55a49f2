"""The page in Chromium, against a real server. Expected values come from scikit-learn."""

import gzip
import io
import re
import subprocess

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

from tests.page.using import (
    ADVICE_FOR_PROGRAMS,
    EXAMPLE,
    FRAUD,
    PHONE,
    SMALL,
    await_report,
    estimate,
    make_report,
    matrix_on_show,
    say,
    threshold_on_show,
    tick,
    try_example,
    unfold,
    upload,
)

pytestmark = pytest.mark.system("Chromium")


def area(column, truth=FRAUD):
    return f"{metrics.roc_auc_score(truth, EXAMPLE[column]):.3f}"


def assert_matrix_fits_threshold(page, column):
    flagged = EXAMPLE[column].to_numpy() >= threshold_on_show(page)
    assert matrix_on_show(page) == metrics.confusion_matrix(FRAUD, flagged).ravel().tolist()
    return flagged


def test_the_example_by_keyboard_takes_two_uploads_and_shows_each_estimate_once(page, expect):
    def tab_to(name):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.id") == name:
                return
        pytest.fail(f"Tab does not reach #{name}")

    tab_to("example")
    page.keyboard.press("Enter")
    await_report(page)
    expect(page.locator(".findings li").first).to_contain_text("new_model is better than old_model")
    for model in ("old_model", "new_model"):
        expect(estimate(page, model)).to_contain_text(f"{area(model)} [")
        expect(page.get_by_role("cell", name=f"{area(model)} [")).to_have_count(1)
    drawn = page.evaluate("[...document.images].map((image) => atob(image.src.split(',')[1]))")
    assert len(drawn) >= 4
    assert not any(re.search(r">[^<]*\d\.\d{3}[^<]*</text>", plot) for plot in drawn)
    page.evaluate("Promise.all([...document.images].map((image) => image.decode()))")
    start = assert_matrix_fits_threshold(page, "new_model")
    precision, recall, _ = metrics.precision_recall_curve(FRAUD, EXAMPLE["new_model"])
    best = np.max(2 * precision * recall / (precision + recall + 1e-99))
    assert metrics.f1_score(FRAUD, start) == pytest.approx(best)

    tab_to("slider")
    for _ in range(12):
        page.keyboard.press("ArrowRight")
    flagged = assert_matrix_fits_threshold(page, "new_model")
    assert flagged.sum() > start.sum()
    expect(estimate(page, "Precision", "#decision")).to_have_text(f"{metrics.precision_score(FRAUD, flagged):.3f}")
    specificity = metrics.recall_score(~FRAUD, ~flagged)
    expect(estimate(page, "Specificity", "#decision")).to_have_text(f"{specificity:.3f}")
    assert [url.split("/")[3].partition("?")[0] for url in page.uploads] == ["columns", "report"]

    page.get_by_role("button", name="Update the report").click()
    expect(page.locator("#reported")).to_be_visible()
    assert (assert_matrix_fits_threshold(page, "new_model") == flagged).all()


def test_a_recall_or_a_precision_can_be_asked_for_without_an_upload(page, expect):
    try_example(page)
    precision, recall, _ = metrics.precision_recall_curve(FRAUD, EXAMPLE["new_model"])
    page.locator("#aim-at").fill("90%")
    expect(estimate(page, "Precision", "#decision")).to_have_text(f"{precision[recall >= 0.9].max():.3f}")
    page.locator("#aim-by").select_option(label="Precision of at least")
    page.locator("#aim-at").fill("0,7")
    expect(estimate(page, "Recall", "#decision")).to_have_text(f"{recall[precision >= 0.7].max():.3f}")
    flagged = assert_matrix_fits_threshold(page, "new_model")
    assert len(page.uploads) == 2

    page.keyboard.press("Enter")
    expect(page.locator("#command")).to_contain_text("min_precision=0.7")
    assert assert_matrix_fits_threshold(page, "new_model")[FRAUD].sum() == flagged[FRAUD].sum()
    page.locator("#aim-at").fill("70")
    page.keyboard.press("Enter")
    expect(page.locator("#aim-error")).to_contain_text("from 0 to 1")


def test_every_column_of_a_wide_file_is_listed_and_searchable_and_the_likely_ones_are_chosen(page, expect):
    features = {f"a_rather_long_name_of_a_feature_{at}": EXAMPLE["old_model"] + at for at in range(120)}
    upload(page, pl.DataFrame({**features, "label": FRAUD.astype(int), "score": EXAMPLE["new_model"]}))
    await_report(page)
    expect(estimate(page, "ROC AUC")).to_have_text(area("new_model"))
    expect(page.locator("#outputs").get_by_role("checkbox")).to_have_count(122)
    expect(page.locator("#labels option")).to_have_count(123)
    page.get_by_label("Find a column").fill("FEATURE_119")
    expect(page.locator("#outputs label:visible")).to_have_text(["score", "a_rather_long_name_of_a_feature_119"])
    expect(page.locator("#report")).to_be_visible()


def test_a_third_label_is_counted_and_the_user_says_what_it_is(page, expect):
    slips = FRAUD & (np.arange(800) % 3 == 0)
    labels, scores = np.where(slips, "fruad", EXAMPLE["outcome"]), EXAMPLE["new_model"].to_numpy()
    upload(page, pl.DataFrame({"label": labels, "score": scores}))
    expect(page.locator("#meanings label", has_text="fruad")).to_contain_text(f"{slips.sum()} rows")
    say(page, "fraud", "positive")
    say(page, "genuine", "negative")
    page.get_by_role("button", name="Make the report").click()
    expect(page.locator("#meanings-error")).to_contain_text("fruad")
    assert len(page.uploads) == 1
    for meaning, truth, kept in [
        ("positive", FRAUD, slice(None)),
        ("negative", FRAUD & ~slips, slice(None)),
        ("left out", FRAUD, ~slips),
    ]:
        say(page, "fruad", meaning)
        make_report(page)
        expected = metrics.average_precision_score(truth[kept], scores[kept])
        expect(estimate(page, "Average precision")).to_have_text(f"{expected:.3f}")


def test_what_is_no_table_is_explained_in_the_pages_words_beside_the_file(page, expect, tmp_path):
    page.may_fail = True
    image = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
    for content, name, media_type, words in [
        (image, "roc.png", "image/png", "This is an image"),
        (b"", "rows.csv", "text/csv", "This file is empty"),
        (image, "rows.csv", "text/csv", "The page reads a table"),
        (b"label,score\n", "rows.csv", "text/csv", "no rows"),
        (b"label,score\n1,0.5\n", "rows.parquet", "", "not a Parquet file"),
    ]:
        upload(page, content, name, media_type)
        expect(page.locator("#file-error")).to_contain_text(words)
        expect(page.locator("#file-error")).not_to_contain_text(ADVICE_FOR_PROGRAMS)

    (tmp_path / "part-0.csv").write_text(SMALL)
    dragged = {"x": 100, "y": 100, "data": {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}}
    session = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, **dragged})
    expect(page.locator("#file-error")).to_contain_text("This is a folder")
    dragged["data"]["files"] = [str(tmp_path / "part-0.csv")]
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, **dragged})
    expect(estimate(page, "ROC AUC")).to_have_text("0.889")


def test_a_blank_or_a_slip_in_a_cell_is_explained_beside_the_control_that_settles_it(page, expect):
    upload(page, SMALL + "1,\n")
    expect(page.locator("#blanks-error")).to_contain_text("“score” is blank in 1 row")
    page.get_by_label("Rows with a blank").select_option(label="leave them out")
    make_report(page)
    expect(estimate(page, "ROC AUC")).to_have_text("0.889")
    expect(page.locator(".findings")).to_contain_text("1 of 7 rows")

    page.may_fail = True
    upload(page, SMALL + "1,high\n")
    expect(page.locator("#outputs-error")).to_contain_text(re.compile("row 7.*high.*Choose another", re.IGNORECASE))
    expect(page.locator("#outputs-error")).not_to_contain_text(ADVICE_FOR_PROGRAMS)


def test_what_is_saved_and_copied_is_at_the_threshold_on_the_screen(page, expect):
    def save():
        with page.expect_download() as saving:
            page.get_by_role("button", name="Save the report").click()
        return saving.value.path().read_text()

    try_example(page)
    first = save()
    assert len(page.uploads) == 2
    page.locator("#aim-at").fill("0.8")
    expect(page.locator("#command")).to_contain_text("min_recall=0.8")
    threshold = threshold_on_show(page)
    assert f"Threshold: {threshold}" not in first
    assert f"Threshold: {threshold}" in save()
    assert threshold_on_show(page) == threshold

    page.locator("#slider").fill("5")
    threshold = threshold_on_show(page)
    expect(page.locator("#command")).to_contain_text(f"threshold={threshold}")
    assert f"Threshold: {threshold}" in save()

    page.locator("#aim-by").select_option("threshold")
    page.locator("#aim-at").fill("0.12345")
    assert threshold_on_show(page) == pytest.approx(0.12345, abs=0.01)
    expect(page.locator("#reported")).to_contain_text("0.12345")
    assert threshold_on_show(page) == 0.12345
    assert_matrix_fits_threshold(page, "new_model")


def test_eight_long_class_names_are_whole_on_paper_and_on_a_phone(page, expect):
    rng = np.random.default_rng(0)
    names = np.array([f"{topic}_question_about_an_order" for topic in ("billing", "shipping", *"cdefgh")])
    truth = rng.integers(8, size=400)
    odds = np.exp(rng.normal(2 * np.eye(8)[truth]))
    upload(page, pl.DataFrame({"label": names[truth], **dict(zip(names, odds.T / odds.sum(axis=1), strict=True))}))
    await_report(page)
    for media, size in [("screen", PHONE), ("print", {"width": 680, "height": 960})]:
        page.emulate_media(media=media)
        page.set_viewport_size(size)
        matrix = page.locator("#threshold table").first
        expect(matrix.get_by_role("rowheader")).to_contain_text(names.tolist())
        assert page.evaluate("document.documentElement.scrollWidth") == size["width"]
    assert matrix.evaluate("(it) => it.getBoundingClientRect().right") <= size["width"]
    plots = page.evaluate("[...document.images].map((it) => atob(it.src.split(',')[1]))")
    assert "…" not in page.locator("#report").inner_text() + "".join(plots).encode("latin-1").decode()


def test_a_tiny_threshold_is_readable_and_typing_is_left_alone(page, expect):
    upload(page, pl.DataFrame({"label": FRAUD.astype(int), "score": EXAMPLE["new_model"] * 1e-6 / 3}))
    await_report(page)
    assert 1e-8 < threshold_on_show(page) < 1e-6
    box, held = page.locator("#aim-at"), []
    page.route("**/report?*", lambda route: held.append(route))
    page.locator("#aim-by").select_option("threshold")
    box.fill("1.2345678901234567e-7")
    assert box.evaluate("(box) => box.scrollWidth <= box.clientWidth")
    page.keyboard.press("Enter")
    expect(page.get_by_role("progressbar")).to_be_visible()
    box.fill("2.5e")
    page.unroute_all()
    await_report(page)
    assert threshold_on_show(page) == 1.2345678901234567e-7
    expect(box).to_have_value("2.5e")
    expect(box).to_be_focused()


def test_nothing_stale_stays_when_the_server_is_down_or_another_file_comes(page, expect):
    try_example(page)
    page.may_fail = True
    page.context.set_offline(True)
    page.locator("#baseline").select_option("new_model")
    expect(page.get_by_role("table")).to_have_count(0)
    page.get_by_role("button", name="Make the report").click()
    expect(page.locator("#submit-error")).to_contain_text("did not answer")
    expect(page.get_by_role("table")).to_have_count(0)
    page.context.set_offline(False)
    make_report(page)
    expect(page.locator("#decision-title")).to_contain_text("old_model")
    assert_matrix_fits_threshold(page, "old_model")

    page.locator("#aim-at").fill("0.9")
    page.get_by_label("Positives score").select_option(label="lower")
    upload(page, SMALL)
    await_report(page)
    expect(page.locator("#direction option:checked")).to_have_text("higher")
    expect(page.locator("#aim-at")).to_be_empty()
    expect(estimate(page, "ROC AUC")).to_have_text("0.889")


def test_on_a_phone_the_progress_and_the_whole_of_each_plot_are_in_view(open_page, server, expect):
    page = open_page(f"{server.url}/", viewport=PHONE)
    try_example(page)
    expect(page.locator(".findings li").first).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    for image in page.get_by_role("img").all():
        image.scroll_into_view_if_needed()
        expect(image).to_be_in_viewport(ratio=0.99)
        assert image.evaluate("(image) => image.width / image.naturalWidth") > 0.8

    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 200_000}
    page.context.new_cdp_session(page).send("Network.emulateNetworkConditions", slow)
    page.locator("#aim-at").fill("0.9")
    page.keyboard.press("Enter")
    bar = page.get_by_role("progressbar")
    expect(bar).to_be_in_viewport(ratio=1)
    upload(page, SMALL + "0,0.5\n" * 300_000)
    page.wait_for_function("() => document.querySelector('progress').value > 0")
    expect(bar).to_be_in_viewport(ratio=1)
    upload(page, SMALL)
    expect(estimate(page, "ROC AUC")).to_have_text("0.889")
    expect(bar).to_be_hidden()


def test_segments_times_and_weights_reach_the_report(page, expect):
    rng = np.random.default_rng(0)
    labels, site = rng.random(4000) < 0.3, rng.choice(["north", "south", "east"], 4000)
    scores, weights = rng.normal(2.0 * labels * (site != "east")), rng.uniform(1, 3, 4000)
    days = (np.datetime64("2026-03-01") + rng.integers(8, size=4000).astype("m8[D]")).astype(str)
    others = {"site": site, "age": rng.integers(18, 90, 4000), "day": days, "w": weights}
    upload(page, pl.DataFrame({"label": labels, "score": scores, **others}))
    await_report(page)
    unfold(page, "Segments, weights and more")
    tick(page, "segment-columns", "site")
    tick(page, "segment-columns", "age")
    expect(page.get_by_label("Time of each row")).to_have_value("day")
    page.get_by_label("Weights", exact=True).select_option("w")
    make_report(page)
    expected = metrics.roc_auc_score(labels, scores, sample_weight=weights)
    expect(estimate(page, "ROC AUC")).to_have_text(f"{expected:.3f}")
    expect(page.locator(".findings")).to_contain_text("ranks worse than its scores predict where site = east")
    expect(page.locator("#segments").get_by_role("rowheader", name="age")).to_have_count(5)
    expect(page.locator("#monitor")).to_contain_text("2026-03-08")
    page.set_viewport_size(PHONE)
    for table in page.locator(".scrolling").all():
        assert table.evaluate("(it) => it.scrollWidth <= it.clientWidth"), table.inner_text()


def test_more_than_two_classes_by_their_scores_or_their_predictions(page, expect):
    rng = np.random.default_rng(0)
    truth, names = rng.integers(3, size=200), np.array(["cat", "dog", "fox"])
    odds = np.exp(rng.normal(np.eye(3)[truth]))
    columns = {f"p_{names[at]}": odds[:, at] / odds.sum(axis=1) for at in (2, 0, 1)}
    upload(page, pl.DataFrame({"actual": names[truth], "predicted": names[odds.argmax(axis=1)], **columns}))
    await_report(page)
    expected = metrics.roc_auc_score(truth, odds / odds.sum(axis=1, keepdims=True), multi_class="ovr")
    accuracy = f"{np.mean(odds.argmax(axis=1) == truth):.3f}"
    expect(estimate(page, "ROC AUC")).to_have_text(f"{expected:.3f}")
    expect(estimate(page, "Accuracy")).to_have_text(accuracy)
    expect(page.locator("#slider")).to_be_hidden()
    upload(page, pl.DataFrame({"actual": names[truth], "predicted": names[odds.argmax(axis=1)]}))
    expect(page.locator("#file-name")).to_contain_text("2 columns")
    expect(estimate(page, "Accuracy")).to_have_text(accuracy)


def test_awkward_names_stay_text_and_the_copied_command_gives_the_saved_report(page, expect, tmp_path):
    name = 'it\'s $(touch made) `touch made` "a",b;c !.csv'
    label, score, positive = "<img src=x> {a,b}", "<i>p's [1-2] & 分+数 #%", "'; touch made; <b>'"
    rows = {label: EXAMPLE["outcome"].replace("fraud", positive), score: EXAMPLE["new_model"]}
    pl.DataFrame(rows).write_csv(tmp_path / name)
    page.locator("#file").set_input_files(tmp_path / name)
    tick(page, "outputs", score)
    say(page, positive, "positive")
    make_report(page)
    expect(page.locator("#findings")).to_contain_text(f"Evaluation of {score}")
    expect(page.locator("#findings")).to_contain_text(positive)
    expect(page.locator("b, i, img[src=x]")).to_have_count(0)

    page.get_by_role("button", name="Copy the curl command").click()
    expect(page.get_by_text("Copied.")).to_be_visible()
    subprocess.run(["sh", "-c", page.evaluate("navigator.clipboard.readText()")], cwd=tmp_path, check=True)
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save the report").click()
    assert saving.value.path().read_bytes() == (tmp_path / "report.html").read_bytes()
    assert {file.name for file in tmp_path.iterdir()} == {name, "report.html"}


def test_the_name_of_a_file_gives_its_format_and_compression(page, expect):
    rows, parquet = pl.read_csv(io.StringIO(SMALL)), io.BytesIO()
    rows.write_parquet(parquet)
    for content, name, expected in [
        (parquet.getvalue(), "rows.parquet", "0.889"),
        (gzip.compress(rows.head(5).write_ndjson().encode()), "Rows.JSONL.gz", "0.833"),
        (SMALL.replace(",", ";").replace(".", ","), "rows.txt", "0.889"),
    ]:
        upload(page, content, name)
        expect(estimate(page, "ROC AUC")).to_have_text(expected)


def test_the_policy_stops_markup_and_inline_scripts(browser, server):
    with browser.new_page() as page:
        page.goto(server.url)
        outcomes = page.evaluate(
            """() => [
                () => (document.body.innerHTML = "<b>bold</b>"),
                () => (document.createElement("script").text = "1"),
                () => trustedTypes.createPolicy("report", {}),
            ].map((attempt) => { try { return attempt(); } catch (error) { return error.name; } })"""
        )
    assert outcomes == ["TypeError"] * 3


def test_in_the_reference_the_example_and_execute_are_on_one_screen(browser, server, expect):
    with browser.new_page(viewport={"width": 1280, "height": 900}) as page:
        page.goto(f"{server.url}/docs")
        operation = page.locator("#operations-evaluation-report")
        operation.locator(".opblock-summary-path").click()
        execute = operation.get_by_role("button", name="Execute")
        expect(execute).to_be_visible()
        operation.evaluate("(operation) => operation.scrollIntoView()")
        expect(operation.locator("textarea")).to_be_in_viewport(ratio=1)
        expect(execute).to_be_in_viewport()
        execute.click()
        expect(operation.locator(".live-responses-table")).to_contain_text("findings")
