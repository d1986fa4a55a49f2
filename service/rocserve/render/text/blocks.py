"""The blocks of a summary, and their layout as text. Each format escapes the text, so a summary need not."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rocserve.render.wording import Interval, printable

WIDTH = 100


class Paragraph(NamedTuple):
    """Sentences, each on a line of its own, under a heading if there is one."""

    heading: str = ""
    sentences: Sequence[str] = ()
    digits: str = ""
    """The heading's number in full, if that is rounded. A page folds it away."""
    leads: bool = False
    """Whether this is the conclusion, such as a verdict with its reasons. Markdown puts it first."""
    folds: bool = False
    """Whether this is background, which Markdown folds away."""
    opens_chapter: bool = False
    """Whether the heading is that of the blocks that follow."""

    @property
    def lines(self) -> Sequence[str]:
        return [f"Every digit: {self.digits}", *self.sentences] if self.digits else self.sentences


class Table(NamedTuple):
    """Rows of text. A row may have fewer cells than the header, and an empty header is not shown."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    estimates: Sequence[Interval | None] = ()
    """The response's own estimates that the table prints. A summary leaves out the warnings about any others."""


Block = Paragraph | Table


def as_text(blocks: Iterable[Block]) -> str:
    parts = (_table_lines(block) if isinstance(block, Table) else _paragraph_lines(block) for block in blocks)
    return "\n\n".join("\n".join(lines) for lines in parts) + "\n"


def _paragraph_lines(paragraph: Paragraph) -> Iterator[str]:
    yield from _wrapped(f"== {paragraph.heading} ==" if paragraph.opens_chapter else paragraph.heading)
    for sentence in paragraph.lines:
        yield from _wrapped(sentence, "  " if paragraph.heading else "")


def _wrapped(text: str, indent: str = "") -> list[str]:
    wrapper = textwrap.TextWrapper(WIDTH, indent, subsequent_indent=indent + "  ", break_on_hyphens=False)
    return wrapper.wrap(printable(text))


def _width(text: str) -> int:
    """The number of terminal cells that the text takes."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _table_lines(table: Table) -> Iterator[str]:
    rows = [[printable(cell) for cell in row] for row in (table.header, *table.rows) if row]
    widths = [max(_width(row[at]) for row in rows if at < len(row)) for at in range(max(map(len, rows)))]
    for row in rows:
        padded = (cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=False))
        yield "  ".join(padded).rstrip()
    yield from _wrapped(table.note)
