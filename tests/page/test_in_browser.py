"""The page in Chromium, against a real server. Expected figures come from scikit-learn."""

import base64
import gzip
import io
import json
import subprocess
from importlib.resources import files

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

pytestmark = pytest.mark.system("Chromium")

EXAMPLE = pl.read_csv((files("rocserve.web") / "static/example.csv").read_bytes())
FRAUD = (EXAMPLE["outcome"] == "fraud").to_numpy()
SUMMARY = f"800 rows, {FRAUD.sum()} positive"
SMALL = "label,score\n1,0.9\n1,0.8\n0,0.7\n1,0.4\n0,0.3\n0,0.1\n"


def area(column, truth=FRAUD):
    return metrics.roc_auc_score(truth, EXAMPLE[column])


def upload(page, text, name="rows.csv"):
    page.locator("#file").set_input_files({"name": name, "mimeType": "", "buffer": text.encode()})


def figure(page, name):
    return page.locator("tr", has=page.get_by_role("rowheader", name=name, exact=True)).locator("td").first


def assert_matrix_fits_threshold(page, column):
    flagged = EXAMPLE[column].to_numpy() >= float(page.locator("#threshold").input_value())
    shown = [int(page.locator(f"#{cell}").inner_text()) for cell in ("tn", "fp", "fn", "tp")]
    assert shown == metrics.confusion_matrix(FRAUD, flagged).ravel().tolist()
    return flagged


def copied_answers(page, expect, folder):
    """What each copied curl command prints."""
    answers = []
    for button in page.get_by_role("button", name="Copy the curl command").all():
        button.click()
        expect(page.get_by_text("Copied.")).to_have_count(len(answers) + 1)
        command = page.evaluate("navigator.clipboard.readText()")
        answers.append(json.loads(subprocess.run(["sh", "-c", command], cwd=folder, capture_output=True).stdout))
    return answers


def test_the_example_by_keyboard_alone(page, expect):
    def tab_to(name):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.id") == name:
                return
        pytest.fail(f"Tab does not reach #{name}")

    tab_to("example")
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_contain_text(SUMMARY)
    expect(page.locator(".verdict")).to_contain_text("Verdict: better")
    for model in ("old_model", "new_model"):
        expect(figure(page, model)).to_contain_text(f"{area(model):.3f} [")
    start = assert_matrix_fits_threshold(page, "new_model")
    precision, recall, _ = metrics.precision_recall_curve(FRAUD, EXAMPLE["new_model"])
    assert metrics.f1_score(FRAUD, start) == pytest.approx(
        np.max(2 * precision * recall / (precision + recall + 1e-99))
    )

    tab_to("slider")
    for _ in range(12):
        page.keyboard.press("ArrowRight")
    flagged = assert_matrix_fits_threshold(page, "new_model")
    assert flagged.sum() > start.sum()
    expect(figure(page, "Precision")).to_contain_text(f"{metrics.precision_score(FRAUD, flagged):.3f} [")

    page.keyboard.press("Tab")
    page.keyboard.type("0.25\n")
    expect(page.locator("#metrics pre")).to_contain_text("threshold=0.25'")
    assert_matrix_fits_threshold(page, "new_model")

    tab_to("model")
    page.keyboard.press("ArrowUp")
    expect(page.locator("#metrics pre")).to_contain_text("scores=old_model")
    assert_matrix_fits_threshold(page, "old_model")
    assert (
        page.evaluate("Promise.all([...document.images].map((image) => image.decode())).then((all) => all.length)") == 2
    )


def test_a_dropped_parquet_file_fills_the_lists_and_nothing_is_guessed(page, expect, tmp_path):
    EXAMPLE.write_parquet(tmp_path / "rows.parquet")
    dragged = page.evaluate_handle(
        """(bytes) => {
            const dragged = new DataTransfer();
            dragged.items.add(new File([Uint8Array.from(atob(bytes), (c) => c.charCodeAt())], "rows.parquet"));
            return dragged;
        }""",
        base64.b64encode((tmp_path / "rows.parquet").read_bytes()).decode(),
    )
    page.dispatch_event("main", "drop", {"dataTransfer": dragged})
    expect(page.locator("#labels option:enabled")).to_have_text(EXAMPLE.columns)
    page.get_by_label("True labels", exact=True).select_option("outcome")
    page.get_by_role("checkbox", name="old_model").check()
    expect(page.locator("#status")).to_have_text("Choose the positive label.")
    assert sorted(page.locator("#positive option:enabled").all_inner_texts()) == ["fraud", "genuine"]

    page.get_by_label("Positive label").select_option("genuine")
    expect(figure(page, "ROC area")).to_contain_text(f"{area('old_model', ~FRAUD):.3f} [")
    expect(page.locator(".warnings").first).to_contain_text("direction")
    page.get_by_label("Positives score").select_option("lower")
    expect(figure(page, "ROC area")).to_contain_text(f"{area('old_model'):.3f} [")


def test_usual_names_need_no_choices_and_the_other_label_is_on_offer(page, expect):
    upload(page, SMALL.replace(",", ";").replace(".", ","))
    expect(figure(page, "ROC area")).to_contain_text("0.889 [")
    expect(page.get_by_label("Positive label")).to_have_value("1")
    page.get_by_label("Positive label").select_option("0")
    expect(figure(page, "ROC area")).to_contain_text("0.111 [")


def test_one_of_three_labels_is_taken_against_the_rest(page, expect):
    upload(page, "label,score\ncat,0.9\ndog,0.8\ncat,0.7\nfox,0.1\n")
    page.get_by_label("Positive label").select_option("cat")
    expect(figure(page, "ROC area")).to_contain_text("0.750 [")


def test_one_class_is_explained(page, expect):
    upload(page, "label,score\n1,0.9\n1,0.8\n")
    expect(page.locator("#status")).to_contain_text("2 rows")
    expect(figure(page, "ROC area")).to_have_text("undefined")
    expect(page.locator(".warnings").first).to_be_visible()
    expect(page.locator("#decision")).to_be_hidden()


def test_awkward_names_stay_text_and_the_copied_commands_give_the_same_answers(page, expect, tmp_path):
    name = "it's $(touch made) `touch made` !.csv"
    label, score, positive = "<img src=x> {a,b}", "p's [1-2] & 分+数 #%", "'; touch made; '"
    renamed = EXAMPLE.select(
        pl.col("outcome").replace("fraud", positive).alias(label), pl.col("new_model").alias(score)
    )
    renamed.write_csv(tmp_path / name)
    page.locator("#file").set_input_files(tmp_path / name)
    page.get_by_label("True labels", exact=True).select_option(label)
    page.get_by_role("checkbox", name=score).check()
    page.get_by_label("Positive label").select_option(positive)
    expect(page.locator("#status")).to_have_text(f"{SUMMARY} (label {positive}).")

    roc, pr, decision = copied_answers(page, expect, tmp_path)
    assert roc["auc"]["value"] == pytest.approx(area("new_model"))
    expect(figure(page, "Average precision")).to_contain_text(f"{pr['average_precision']['value']:.3f} [")
    expect(page.locator("#fp")).to_have_text(f"{decision['confusion']['fp']:.0f}")
    assert [file.name for file in tmp_path.iterdir()] == [name]


def test_the_name_of_a_file_gives_its_format_and_compression(page, expect, tmp_path):
    rows = pl.read_csv(io.StringIO(SMALL))
    rows.write_ipc(tmp_path / "rows.feather")
    (tmp_path / "Rows.JSONL.gz").write_bytes(gzip.compress(rows.head(5).write_ndjson().encode()))
    page.locator("#file").set_input_files(tmp_path / "rows.feather")
    expect(page.locator("#status")).to_contain_text("6 rows")
    page.locator("#file").set_input_files(tmp_path / "Rows.JSONL.gz")
    expect(page.locator("#status")).to_contain_text("5 rows")
    assert copied_answers(page, expect, tmp_path)[0]["auc"]["value"] == pytest.approx(5 / 6)


def test_a_warning_is_given_once_and_only_for_figures_on_show(page, expect):
    upload(page, "label,score\n1,0.9\n1,0.8\n0,0.2\n0,0.1\n")
    expect(page.locator("#status")).to_contain_text("4 rows")
    expect(page.locator(".warnings li", has_text="under 10 positives")).to_have_count(1)
    expect(page.locator(".warnings li", has_text="likelihood")).to_have_count(0)
    page.locator("#threshold").fill("2")
    page.keyboard.press("Enter")
    expect(page.locator("#metrics .warnings")).to_contain_text("precision")


def test_the_slider_waits_for_a_newly_chosen_model_and_the_picture_can_be_saved(page, expect):
    page.get_by_role("button", name="Try the example").click()
    expect(page.locator("#status")).to_contain_text(SUMMARY)
    held = []
    page.route("**/*optimize=f1*", lambda route: held.append(route))
    page.locator("#model").select_option("old_model")
    expect(page.locator("#slider")).to_be_disabled()
    page.unroute_all()
    expect(page.locator("#slider")).to_be_enabled()
    assert_matrix_fits_threshold(page, "old_model")
    with page.expect_download() as saving:
        page.get_by_role("link", name="Save the picture").first.click()
    assert saving.value.suggested_filename == "compare.svg"
    assert "Verdict: better" in saving.value.path().read_text("utf-8")


def test_the_policy_stops_markup_and_inline_scripts(browser, server):
    with browser.new_page() as page:
        page.goto(server.url)
        outcomes = page.evaluate(
            """() => [
                () => (document.body.innerHTML = "<b>bold</b>"),
                () => (document.createElement("script").text = "1"),
            ].map((attempt) => { try { return attempt(); } catch (error) { return error.name; } })"""
        )
    assert outcomes == ["TypeError", "TypeError"]


def test_errors_appear_by_the_control_that_mends_them(page, expect):
    upload(page, "not parquet", "rows.parquet")
    expect(page.locator("#file-error")).to_contain_text("Parquet")
    upload(page, SMALL + "1,\n")
    expect(page.locator("#scores-error")).to_contain_text("row 7", ignore_case=True)
    expect(page.locator("#file-error")).to_be_empty()
    page.get_by_label("Drop rows").check()
    expect(figure(page, "ROC area")).to_contain_text("0.889 [")
    expect(page.locator("#scores-error")).to_be_empty()

    expect(page.locator("#status")).to_contain_text("6 rows")
    page.context.set_offline(True)
    page.get_by_label("Positives score").select_option("lower")
    expect(page.locator("#answers-error")).to_contain_text("The upload failed")


def test_a_slow_upload_shows_its_progress_and_gives_way_to_a_newer_file(page, expect):
    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 200_000}
    page.context.new_cdp_session(page).send("Network.emulateNetworkConditions", slow)
    upload(page, SMALL + "0,0.5\n" * 300_000)
    bar = page.get_by_role("progressbar")
    expect(bar).not_to_have_js_property("value", 0)
    assert 0 < bar.evaluate("(bar) => bar.value") < 1
    upload(page, SMALL)
    expect(page.locator("#status")).to_contain_text("6 rows")
    expect(bar).to_be_hidden()


def test_a_narrow_screen_needs_no_sideways_scrolling(open_page, server, expect):
    page = open_page(f"{server.url}/", viewport={"width": 320, "height": 640})
    page.get_by_role("button", name="Try the example").click()
    expect(page.locator("#status")).to_contain_text(SUMMARY)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    # At that width a table scrolls within its frame. On a usual phone it fits.
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.evaluate(
        "[...document.querySelectorAll('table')].every((t) => t.offsetWidth <= t.parentNode.offsetWidth)"
    )
