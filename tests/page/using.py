"""What a person does on the page, and where they look."""

import re
from importlib.resources import files

import polars as pl
import pytest

EXAMPLE = pl.read_csv((files("rocserve.web") / "static/example.csv").read_bytes())
FRAUD = (EXAMPLE["outcome"] == "fraud").to_numpy()
SMALL = "label,score\n1,0.9\n1,0.8\n0,0.7\n1,0.4\n0,0.3\n0,0.1\n"
ADVICE_FOR_PROGRAMS = re.compile(r"Content-Type|curl|drop_missing|reference_until|label_delay|`|[Ss]end (an? \w+ )?“")
PHONE = {"width": 360, "height": 640}


def upload(page, table, name="rows.csv", media_type=""):
    text = table.write_csv() if isinstance(table, pl.DataFrame) else table
    content = text.encode() if isinstance(text, str) else text
    page.locator("#file").set_input_files({"name": name, "mimeType": media_type, "buffer": content})


def await_report(page):
    from playwright.sync_api import expect

    expect(page.locator("#status")).to_have_text("The report is ready.")


def make_report(page):
    page.get_by_role("button", name="Make the report").click()
    await_report(page)


def try_example(page):
    page.get_by_role("button", name="Try the example").click()
    await_report(page)


def say(page, label, meaning):
    page.get_by_label(f"Label {label}", exact=True).select_option(label=meaning)


def tick(page, group, name):
    page.locator(f"#{group}").get_by_role("checkbox", name=name, exact=True).check()


def unfold(page, title):
    page.get_by_text(title, exact=True).click()


def estimate(page, name, within="#report"):
    """The first cell on show in the row of this name."""
    rows = page.locator(within).get_by_role("row").filter(has=page.get_by_role("rowheader", name=name, exact=True))
    return rows.locator("td").first


def threshold_on_show(page):
    """With every digit. The heading has at most a few."""
    heading = page.locator("#decision strong:visible").inner_text().removeprefix("Threshold: ").split(" [")[0]
    assert len(heading.removeprefix("about ")) <= 10
    if not heading.startswith("about "):
        return float(heading)
    exact = float(page.locator("#decision details:visible").text_content().removeprefix("Every digit"))
    assert float(heading.removeprefix("about ")) == pytest.approx(exact, rel=1e-3)
    return exact


def matrix_on_show(page):
    """In scikit-learn's order."""
    tp, fn, fp, tn = page.locator("#decision table:visible").first.locator("tbody td").all_inner_texts()
    return [int(count.replace(",", "")) for count in (tn, fp, fn, tp)]
