"""A summary as GitHub Flavored Markdown: the conclusion, its reasons, the tables, and the rest folded away."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

from rocserve.render.presenter import Node, common, sections
from rocserve.render.text.blocks import Block, Paragraph, Table
from rocserve.render.wording import printable
from rocserve.schemas.responses import Outcome

# A word that may be a mention, a reference, a link, an emoji, a formula or a tag. GitHub finds most of these after
# it has removed the backslashes, so only a code span keeps them as text.
_ACTIVE = r"(?<![^\s`|])(?=[^\s`|]*?(?:[@#$]|://|(?i:www\.|gh-\d)|:[\w+-]{1,40}:|<[^\s=]))[^\s`|]+"
_IN_A_CELL = re.compile(f"({_ACTIVE})")
_IN_A_SENTENCE = re.compile(f"(`[^`]+`|{_ACTIVE})")
# The opening bracket of an interval, an underscore within a word and a spaced sign are no markup, and stay readable.
_MARKUP = re.compile(r"[\\`*~|&]|<(?![ =])|\[(?![-+.\de]+, [-+.\w]+\](?![(\[:]))|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(?=[-+>=])|^\d+(?=[.)](?: |$))")


def as_markdown(title: str, response: Node, blocks: Iterable[Block]) -> str:
    """The document. Its first line has the verdict, the alarms and the targets, or else the `title`."""
    leading, shown, folded = list[Paragraph](), list[Block](), list[Block]()
    chapters = 0
    for block in blocks:
        chapters += isinstance(block, Paragraph) and block.opens_chapter
        if isinstance(block, Paragraph) and block.leads and not chapters:
            leading.append(block)
        else:
            (folded if chapters > 1 or (isinstance(block, Paragraph) and block.folds) else shown).append(block)
    headline = ". ".join(_conclusions(response, leading)) or title
    parts = [f"### {_sentence(headline)}"]
    for at, block in enumerate(leading):
        parts += _paragraph(block, with_heading=at > 0 or block.heading.rstrip(".") not in headline)
    parts += _laid_out(shown)
    if folded:
        has_warnings = any(isinstance(block, Paragraph) and block.heading == "Warnings" for block in folded)
        opening = f"<details><summary>Details{' and warnings' * has_warnings}</summary>"
        parts += opening, *_laid_out(folded), "</details>"
    return "\n\n".join(parts) + "\n"


def _conclusions(response: Node, leading: Sequence[Paragraph]) -> list[str]:
    own, found = [block.heading.rstrip(".") for block in leading[:1]], []
    if "ongoing" in response:  # A monitor's own headline also says since when, or why it cannot tell.
        return own
    for part in (common(response), *sections(response).values()):
        if "verdict" in part:
            found.append(f"Verdict: {part['verdict'].replace('_', '-')}")
        if part.get("ongoing"):
            found.append(f"Alarm: {' and '.join(part['ongoing'])}")
    if outcomes := (common(response).get("targets") or {}).values():
        found.append(f"Targets: {min(outcomes, key=get_args(Outcome).index)}")
    return found or own


def _laid_out(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        yield from _table(block) if isinstance(block, Table) else _paragraph(block)


def _paragraph(paragraph: Paragraph, with_heading: bool = True) -> Iterator[str]:
    if with_heading and paragraph.heading:
        yield f"#### {_sentence(paragraph.heading)}"
    if not paragraph.heading:
        yield from map(_sentence, paragraph.lines)
    elif sentences := paragraph.lines:
        is_numbered = all(text.startswith(f"{at}. ") for at, text in enumerate(sentences, 1))
        items = (text.split(" ", 1) if is_numbered else ["-", text] for text in sentences)
        yield "\n".join(f"{mark} {_sentence(text)}" for mark, text in items)


def _table(table: Table) -> Iterator[str]:
    width = max(map(len, [table.header, *table.rows]))
    header = table.header or ["Metric", "Value", "Confidence interval"][:width]
    cells = ([_escaped(cell, _IN_A_CELL) for cell in row] for row in (header, ["---"] * width, *table.rows))
    if table.rows:
        yield "\n".join(f"| {' | '.join(row + [''] * (width - len(row)))} |" for row in cells)
    if table.note:
        yield _sentence(table.note)


def _sentence(text: str) -> str:
    return _BLOCK_START.sub(r"\g<0>\\", _escaped(text.strip(), _IN_A_SENTENCE))


def _escaped(text: str, as_code: re.Pattern[str]) -> str:
    pieces = as_code.split(printable(text))
    pieces[1::2] = (f"`{code.strip('`')}`" for code in pieces[1::2])
    pieces[::2] = (_MARKUP.sub(r"\\\g<0>", plain) for plain in pieces[::2])
    # Two code spans that touch would be read as one run of backticks.
    pieces[2:-1:2] = (plain or " " for plain in pieces[2:-1:2])
    return "".join(pieces)
