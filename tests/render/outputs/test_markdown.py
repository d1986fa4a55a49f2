"""Markdown, as markdown-it reads it with GitHub's extensions."""

import re

import pytest
from markdown_it import MarkdownIt

import rocserve
from tests.answers import saved
from tests.render.outputs.results import CASES, FRAME, NAMES, case, of_segments

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
# GitHub makes mentions, references, links, emoji and formulas of plain text, but not of code.
ACTIVE = re.compile(r"[@#$]|://|www\.|:[a-z]+:|<[!/a-z]")
SHORT = [name for name in NAMES if len(name) < 20]


def read(result):
    """The text of each heading, sentence and cell. There must be no other markup."""
    texts = []
    for block in PARSER.parse(saved(result, "md").decode()):
        assert block.type.split("_")[0] not in ("blockquote", "hr", "code", "fence")
        if block.type == "html_block":
            assert re.fullmatch(r"<details><summary>[\w ]+</summary>\n|</details>\n", block.content)
        if block.type == "inline":
            assert {piece.type for piece in block.children} <= {"text", "code_inline"}
            assert not any(ACTIVE.search(piece.content) for piece in block.children if piece.type == "text")
            texts.append("".join(piece.content for piece in block.children))
    return texts


@pytest.mark.parametrize("name", CASES)
def test_every_interval_of_the_summary_is_there(name):
    intervals = re.findall(r"\[[-+\d.]+, [-+\d.]+\]", str(case(name)))
    text = " ".join(read(case(name)))
    assert all(interval in text for interval in intervals)


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("worse", "Verdict: worse. Targets: missed"),
        ("whole report", "Verdict: worse"),
        ("degraded", "Alarm: degraded"),
        ("report over time", "Alarm: degraded"),
    ],
)
def test_the_conclusion_comes_first(name, start):
    assert saved(case(name), "md").decode().startswith(f"### {start}")


def test_a_result_remembers_the_names_of_its_models():
    searched = rocserve.slices(FRAME, models=["new", "old"], segments="region")
    assert "old has regressed from new" in read(searched)[0]


def test_what_blocks_comes_before_the_tables_and_the_rest_is_folded():
    text = saved(case("worse"), "md").decode()
    assert (
        text.index("old is worse than new") < text.index("| Model |") < text.index("<details>") < text.index("600 rows")
    )


@pytest.mark.parametrize("names", [SHORT[:20], SHORT[20:40], SHORT[40:]])
def test_names_in_cells_stay_text(names):
    cells = read(of_segments(names))
    assert all(f"s = {name}".replace("\n", "\\n").replace("\t", "\\t") in cells for name in names)


@pytest.mark.parametrize("name", SHORT)
def test_names_that_open_a_sentence_stay_text(name):
    result = rocserve.compare(labels=FRAME["label"], models={"new": FRAME["new"], name: FRAME["old"]}, baseline="new")
    shown = name.replace("\n", "\\n").replace("\t", "\\t").replace("`", "").strip()
    assert read(result)[1].replace("`", "").startswith(f"{shown} is worse than new")
