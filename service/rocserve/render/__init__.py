"""An answer in each of the forms that a caller can ask for.

An endpoint's summary, picture and page are the modules of its name in `text`, `plots` and `html`. Every endpoint has
JSON and a summary; it offers a picture or a page if that module exists.
"""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import orjson

from rocserve.evaluation.figures import Profile

JSON = "application/json"
TEXT = "text/plain"
SVG = "image/svg+xml"
PNG = "image/png"
HTML = "text/html"

_ENDINGS = {JSON: ".json", TEXT: ".txt", SVG: ".svg", PNG: ".png", HTML: ".html"}
_FOLDERS = {SVG: "plots", PNG: "plots", HTML: "html"}


@cache
def media_types(name: str) -> tuple[str, ...]:
    """What the endpoint of this name offers, JSON first."""
    # The files are looked for, not imported: matplotlib takes a second and some 50 MB, and many deployments never draw.
    here = Path(__file__).parent
    return (JSON, TEXT, *(offer for offer, folder in _FOLDERS.items() if (here / folder / f"{name}.py").exists()))


def endings(name: str) -> dict[str, str]:
    """The same, by the ending of a file's name."""
    return {_ENDINGS[offer]: offer for offer in media_types(name)}


def to_json(answer: object) -> bytes:
    return orjson.dumps(answer, option=orjson.OPT_SERIALIZE_NUMPY)


def render_answer(
    name: str, request: Any, answer: Mapping[str, Any], media_type: str, profile: Profile | None = None
) -> bytes:
    """An endpoint's answer as one of its `media_types`. Of the request, only the options are read."""
    if media_type == JSON:
        return to_json(answer)
    if media_type == TEXT:
        from rocserve.render.text import as_text, summary

        return as_text(summary(name, request, answer)).encode()
    if media_type == HTML:
        page: str = import_module(f"rocserve.render.html.{name}").page(request, answer)
        return page.encode()
    from rocserve.render.plots import draw

    return draw(name, request, answer, media_type, profile)
