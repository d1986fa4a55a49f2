"""The blocks of a page that other tests run: programs, SQL and commands that do not call the service."""

from itertools import pairwise

from markdown_it import MarkdownIt


def code_blocks(page, heading):
    """The text of each fenced block between `heading` and the next heading."""
    tokens = MarkdownIt().parse(page.read_text("utf-8"))
    blocks, current = [], None
    for before, token in pairwise(tokens):
        if before.type == "heading_open":
            current = token.content
        elif token.type == "fence" and current == heading:
            blocks.append(token.content)
    return blocks
