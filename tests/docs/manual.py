"""Reads the manual's pages: their runnable examples, their links and their headings."""

import json
import re
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), *sorted((ROOT / "docs/guides").glob("*.md"))]
IMAGES = ROOT / "docs/images"
DOCUMENTED_URL = "http://127.0.0.1:8000"

_MARKDOWN = MarkdownIt().enable("table")


@dataclass(frozen=True)
class Example:
    """A `sh` block that calls the service, and the `json` block right after it, if there is one."""

    line: int
    script: str
    shown: str | None


def page_id(page):
    return page.relative_to(ROOT).as_posix()


def examples(text):
    blocks = _MARKDOWN.parse(text)
    return [
        Example(block.map[0] + 1, block.content, after.content if after and after.info == "json" else None)
        for block, after in zip(blocks, [*blocks[1:], None], strict=False)
        if block.info == "sh" and DOCUMENTED_URL in block.content
    ]


def fenced(text, language):
    return [block.content for block in _MARKDOWN.parse(text) if block.info == language]


def links(text):
    inlines = (inline for block in _MARKDOWN.parse(text) for inline in block.children or ())
    return [target for inline in inlines if (target := inline.attrGet("href") or inline.attrGet("src"))]


def drawn_and_shown(text):
    """The names of the images that a page both shows and draws: those of `curl -o`, and those of Python's `save`."""
    shown = [Path(link).name for link in links(text) if link.endswith(".png")]
    scripts, session = "".join(example.script for example in examples(text)), "".join(fenced(text, "pycon"))
    return [name for name in shown if f"-o {name}" in scripts], [name for name in shown if f'save("{name}")' in session]


def anchors(text):
    """The fragment that GitHub gives each heading."""
    blocks = _MARKDOWN.parse(text)
    titles = (blocks[at + 1].content for at, block in enumerate(blocks) if block.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def mismatches(shown, output):
    """Where the JSON that a page shows is not part of the JSON that a command printed.

    An object may leave members out, and a list of objects may leave items out. A decimal is right to its last digit.
    If several documents are shown, as many must be printed.
    """
    expected, printed = _documents(shown), _documents(output)
    if len(expected) != len(printed):
        return [f"{len(printed)} documents were printed, not {len(expected)}"]
    return [fault for pair in zip(expected, printed, strict=True) for fault in _mismatches(*pair, "")]


def _documents(text):
    documents = []
    while text := text.lstrip():
        document, end = json.JSONDecoder(parse_float=Decimal).raw_decode(text)
        documents.append(document)
        text = text[end:]
    return documents


def _mismatches(shown, actual, pointer):
    match shown, actual:
        case dict(), dict():
            for name, member in shown.items():
                if name in actual:
                    yield from _mismatches(member, actual[name], f"{pointer}/{name}")
                else:
                    yield f"{pointer}/{name} is not in the output"
        case list(), list() if len(shown) == len(actual):
            for at, pair in enumerate(zip(shown, actual, strict=True)):
                yield from _mismatches(*pair, f"{pointer}/{at}")
        case [dict(), *_], list():
            unread = iter(actual)
            for at, item in enumerate(shown):
                if all(any(_mismatches(item, candidate, "")) for candidate in unread):
                    yield f"{pointer}/{at} is not among the output's items, in this order"
        case Decimal(), Decimal() | int() if not isinstance(actual, bool):
            if abs(shown - actual) > Decimal("0.5").scaleb(shown.as_tuple().exponent):
                yield f"{pointer} is {actual}, not {shown}"
        case _:
            if shown != actual or isinstance(shown, bool) != isinstance(actual, bool):
                yield f"{pointer} is {actual!r:.200}, not {shown!r:.200}"
