"""The templates in this folder. They escape all text."""

import re
from collections.abc import Iterable
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from rocserve.render.text import Block
from rocserve.render.wording import printable

_INTERVAL = re.compile(r"(.*?) ?(\[[-+\d.]+, [-+\d.]+\](?: \*)?)?", re.DOTALL)

TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
    finalize=lambda value: printable(value) if type(value) is str else value,
)
TEMPLATES.filters["value_and_interval"] = lambda cell: re.fullmatch(_INTERVAL, cell).groups()  # type: ignore[union-attr]


def for_notebook(blocks: Iterable[Block]) -> str:
    # A notebook reads what stands between two dollar signs as mathematics, unless a tag parts them.
    return TEMPLATES.get_template("notebook.html").render(blocks=blocks).replace("$", "<span>$</span>")
